//! Leaves off a texel's last channels where nothing reads them, which shortens the sampler's response.
//!
//! It comes last, because two samples become one only if the first has every result of the second.

use super::edit::{count_uses, each_region};
use crate::{InstKind, Node, SampleMode, Shader};

pub fn run(shader: &mut Shader) {
    let uses = count_uses(shader);
    each_region(&mut shader.body, &mut |region| {
        for node in &mut region.nodes {
            let Node::Inst(inst) = node else { continue };
            match inst.kind {
                // A gather's results are texels, and the hardware returns all four.
                InstKind::Sample { mode: SampleMode::Gather(_) | SampleMode::GatherOffset(_), .. } => {}
                InstKind::Sample { .. } | InstKind::Fetch(_) => {
                    let last = inst.results.iter().rposition(|&result| uses[result] > 0);
                    inst.results.truncate(last.unwrap_or(0) + 1);
                }
                _ => {}
            }
        }
    });
}
