//! Drops a fence that has nothing to order, because another covers it with no access in between.

use super::edit::{each_region, retain_positions};
use crate::{InstKind, Node, Shader};

pub fn run(shader: &mut Shader) {
    each_region(&mut shader.body, &mut |region| {
        let mut keep = vec![true; region.nodes.len()];
        // The position and reach of the last fence, while nothing has been accessed since.
        let mut previous: Option<(usize, bool)> = None;
        for (position, node) in region.nodes.iter().enumerate() {
            let Node::Inst(inst) = node else {
                previous = None;
                continue;
            };
            match (inst.kind, previous) {
                (InstKind::Fence { global }, Some((_, was_global))) if was_global || !global => keep[position] = false,
                (InstKind::Fence { global }, _) => {
                    if let Some((weaker, _)) = previous.replace((position, global)) {
                        keep[weaker] = false;
                    }
                }
                // A barrier accesses nothing, but a fence before it cannot give way to one after it.
                (InstKind::Barrier, Some((fence, global))) => previous = global.then_some((fence, global)),
                (kind, _) if kind.effects(&shader.interface).is_pure() => {}
                _ => previous = None,
            }
        }
        retain_positions(&mut region.nodes, &keep);
    });
}
