//! Drops a fence that has nothing to order, because another covers it with no access in between.

use super::edit::{each_region, retain_positions};
use crate::{InstKind, Node, Shader};

pub fn run(shader: &mut Shader) {
    each_region(&mut shader.body, &mut |region| {
        let mut keep = vec![true; region.nodes.len()];
        // Whether the last fence is global, while nothing has been accessed since.
        let mut covered = None;
        // Its position, while a stronger one may still take over: a barrier relies on those before it.
        let mut replaceable = None;
        for (position, node) in region.nodes.iter().enumerate() {
            match node {
                Node::Inst(inst) => match inst.kind {
                    InstKind::Fence { global } if covered >= Some(global) => keep[position] = false,
                    InstKind::Fence { global } => {
                        covered = Some(global);
                        if let Some(weaker) = replaceable.replace(position) {
                            keep[weaker] = false;
                        }
                    }
                    InstKind::Barrier => replaceable = None,
                    _ if inst.effects(&shader.interface).is_pure() => {}
                    _ => (covered, replaceable) = (None, None),
                },
                Node::If(_) | Node::Loop(_) => (covered, replaceable) = (None, None),
            }
        }
        retain_positions(&mut region.nodes, &keep);
    });
}
