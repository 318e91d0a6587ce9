//! Sampler messages and render target writes of 16 and 32 lanes, to descriptors and back.
//!
//! They keep the family's fields, and give some values of those a new meaning.

use super::Target;
use crate::{Descriptor, Envelope, Message, Opcode, RenderTargetLayout, SamplerOp, SendFields, Sfid, Simd};

/// The sixth bit of a sampler operation, which says that it has an offset for each lane.
const PER_LANE_OFFSETS: u32 = 1 << 31;
/// The gathers without such offsets, and with them.
const GATHERS: [(SamplerOp, SamplerOp); 2] =
    [(SamplerOp::Gather4, SamplerOp::Gather4Offset), (SamplerOp::Gather4Compare, SamplerOp::Gather4OffsetCompare)];
/// The family's layout whose code stands for SIMD32.
const AS_SIMD32: RenderTargetLayout = RenderTargetLayout::Simd16Replicated;

// In the extended descriptor of a render target write.
const HAS_DEPTH: u32 = 1 << 13;
const HAS_NO_TARGET: u32 = 1 << 20;
const TARGET_SHIFT: u32 = 21;

/// A colour takes four values a lane, and a depth one more.
fn extended_descriptor(envelope: &Envelope, target: &Target) -> u32 {
    let Message::RenderTargetWrite { surface, layout, .. } = envelope.message else { return 0 };
    let values = envelope.payload_length.saturating_add(envelope.second_length) / layout.simd().grfs(target.grf_bytes);
    u32::from(surface & 7) << TARGET_SHIFT | if values > 4 { HAS_DEPTH } else { 0 }
}

pub(super) fn lower(envelope: &Envelope, split: bool, target: &Target) -> (Opcode, SendFields) {
    let (mut narrow, mut added) = (*envelope, 0);
    match &mut narrow.message {
        Message::Sample { op, simd, .. } => {
            *simd = if *simd == Simd::X32 { Simd::X16 } else { Simd::X8 };
            if let Some(&(plain, _)) = GATHERS.iter().find(|(_, offset)| offset == op) {
                (*op, added) = (plain, PER_LANE_OFFSETS);
            }
        }
        Message::RenderTargetWrite { layout: layout @ RenderTargetLayout::Simd32, .. } => *layout = AS_SIMD32,
        _ => {}
    }
    let (opcode, mut fields) = target.family.lower_message(&narrow, split);
    let descriptor = fields.descriptor.immediate().map_or(u32::MAX, |bits| bits | added);
    fields.extended = Descriptor::Immediate(extended_descriptor(envelope, target));
    // The encoder refuses a message that would read back as another.
    let fits = read(&fields, descriptor, target) == Some(*envelope);
    fields.descriptor = Descriptor::Immediate(if fits { descriptor } else { u32::MAX });
    (opcode, fields)
}

/// `None` for what these targets have lost, and for a write with more than a colour and a depth.
pub(super) fn read(fields: &SendFields, descriptor: u32, target: &Target) -> Option<Envelope> {
    let has_offsets = fields.sfid == Sfid::SAMPLER && descriptor & PER_LANE_OFFSETS != 0;
    let narrow = if has_offsets { descriptor & !PER_LANE_OFFSETS } else { descriptor };
    let mut envelope = target.family.read_message(fields.sfid, narrow, fields.second_length).ok()?;
    match &mut envelope.message {
        Message::Sample { op, simd, .. } => {
            *simd = Simd::from_lanes(2 * u32::from(simd.lanes()))?;
            if has_offsets {
                *op = GATHERS.iter().find(|(plain, _)| plain == op)?.1;
            } else if GATHERS.iter().any(|(_, offset)| offset == op) {
                return None;
            }
        }
        Message::RenderTargetWrite { layout, .. } => {
            *layout = match *layout {
                AS_SIMD32 => RenderTargetLayout::Simd32,
                RenderTargetLayout::Simd16 => RenderTargetLayout::Simd16,
                _ => return None,
            };
            let extended = fields.extended.immediate()? & !HAS_NO_TARGET;
            return (!envelope.header && extended == extended_descriptor(&envelope, target)).then_some(envelope);
        }
        Message::Barrier => {}
        // The data port and the old form of URB messages are gone.
        _ => return None,
    }
    Some(envelope)
}
