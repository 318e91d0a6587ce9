//! Rules on what a driver must set up around the code, and on what the shader demands of it.

use super::Rule;
use crate::{Arf, Instruction, Kernel, Opcode, PayloadContent, PayloadEntry, Place, Stage, Target};

/// The first rule that a kernel breaks, given its decoded code.
pub fn check_kernel(kernel: &Kernel, code: &[Instruction], target: &Target) -> Result<(), Rule> {
    let require = |holds: bool, rule| if holds { Ok(()) } else { Err(rule) };
    let needed = kernel.denormals.control_bits(target);
    require(needed & !code.first().map_or(0, control_bits_set) == 0, Rule::DenormalMode)?;

    if let Some(limits) = target.features.push_limits.filter(|_| !matches!(kernel.stage, Stage::Compute { .. })) {
        let (ranges, bytes) = pushed(&kernel.payload);
        require(ranges <= limits.ranges && bytes <= limits.grfs * target.grf_bytes as u32, Rule::PushedRanges)?;
    }
    if let (Some(most), Stage::Compute { .. }) = (target.features.inline_bytes, &kernel.stage) {
        require(pushed(&kernel.payload).1 <= most, Rule::PushedRanges)?;
    }
    let vertices = kernel.payload.iter().filter_map(|it| match it.content {
        PayloadContent::VertexHandles { vertex } => Some(vertex),
        _ => None,
    });
    let skips_one = vertices.zip(0..).any(|(vertex, place)| vertex != place);
    require(!(target.features.all_vertex_handles && skips_one), Rule::VertexHandles)?;

    require(!payload_is_bare(&kernel.stage, kernel.payload.iter().map(|it| &it.content), target), Rule::BarePayload)
}

/// Whether a payload of these parts would break [`Rule::BarePayload`].
pub fn payload_is_bare<'a>(
    stage: &Stage,
    mut parts: impl Iterator<Item = &'a PayloadContent>,
    target: &Target,
) -> bool {
    target.features.bare_payload_hazard
        && matches!(stage, Stage::Fragment { .. })
        && !parts.any(|part| part.is_pushed() || matches!(part, PayloadContent::Planes { .. }))
}

/// The bits of cr0.0 that an instruction is sure to set.
fn control_bits_set(it: &Instruction) -> u32 {
    let sets = it.opcode == Opcode::Or && it.no_mask && it.predicate.is_none();
    match (it.dst.place, it.src[1].place) {
        (Place::Arf { reg: Arf::Control, byte: 0 }, Place::Immediate(bits)) if sets => bits as u32,
        _ => 0,
    }
}

/// The ranges and the bytes of pushed data. A driver gathers the push constants itself, so they are one range.
fn pushed(payload: &[PayloadEntry]) -> (usize, u32) {
    let (mut ranges, mut bytes, mut has_constants) = (0, 0, false);
    let mut continuation = None;
    for entry in payload {
        match entry.content {
            PayloadContent::PushConstants { length, .. } => (bytes, has_constants) = (bytes + length, true),
            PayloadContent::SurfaceBytes { surface, offset, length } => {
                ranges += usize::from(continuation != Some((surface, offset, entry.at)));
                continuation = Some((surface, offset.wrapping_add(length), entry.at + length));
                bytes += length;
            }
            _ => {}
        }
    }
    (ranges + usize::from(has_constants), bytes)
}
