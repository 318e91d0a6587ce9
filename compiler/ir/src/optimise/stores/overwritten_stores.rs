//! Removes a store that the same lanes overwrite before anything can read it.

use super::cells::cells;
use super::recent::Recent;
use crate::optimise::edit::{children, each_node, each_region};
use crate::optimise::simplify::Findings;
use crate::{ExitKind, InstKind, Interface, Node, Shader};

/// Returns whether a store was removed.
pub fn run(shader: &mut Shader, findings: &Findings) -> bool {
    let (interface, mut changed) = (&shader.interface, false);
    each_region(&mut shader.body, &mut |region| {
        let mut unread = Recent::new();
        // For each store, how many of its dwords have not been overwritten.
        let mut left = vec![usize::MAX; region.nodes.len()];
        for (position, node) in region.nodes.iter().enumerate() {
            observe(node, &mut unread, interface, findings);
            children(node)
                .for_each(|arm| each_node(arm, &mut |inner| observe(inner, &mut unread, interface, findings)));
            if let Node::Inst(inst) = node
                && matches!(inst.kind, InstKind::Store { .. })
            {
                let cells = cells(inst, findings);
                for &cell in &cells {
                    unread.get(cell.place).into_iter().for_each(|earlier| left[earlier] -= 1);
                    unread.set(cell, inst.effects(interface), position);
                    left[position] = cells.len();
                }
            }
        }
        changed |= left.contains(&0);
        let mut left = left.into_iter();
        region.nodes.retain(|_| left.next() != Some(0));
    });
    changed
}

/// Forgets the stores that a node may read, or after which it may keep lanes from going on.
fn observe(node: &Node, unread: &mut Recent<usize>, interface: &Interface, findings: &Findings) {
    match node {
        Node::Inst(inst) if matches!(inst.kind, InstKind::Store { .. }) && !inst.volatile => {}
        Node::Inst(inst) if matches!(inst.kind, InstKind::Arith(_)) => {}
        Node::Inst(inst) => unread.disturb(inst.effects(interface), &cells(inst, findings), interface),
        Node::If(_) if children(node).all(|arm| arm.exit.kind == ExitKind::Yield) => {}
        Node::If(_) | Node::Loop(_) => unread.clear(),
    }
}
