//! Sampler messages and render target writes of 16 and 32 lanes, to descriptors and back.
//!
//! They keep the family's fields, and give some values of those a new meaning.

use super::Target;
use crate::{Descriptor, Envelope, Message, Opcode, RenderTargetLayout, SamplerOp, SendFields, Simd};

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
    let mut narrow = *envelope;
    match &mut narrow.message {
        Message::Sample { simd, .. } => *simd = if *simd == Simd::X32 { Simd::X16 } else { Simd::X8 },
        Message::RenderTargetWrite { layout: layout @ RenderTargetLayout::Simd32, .. } => *layout = AS_SIMD32,
        _ => {}
    }
    let (opcode, mut fields) = target.family.lower_message(&narrow, split);
    let descriptor = fields.descriptor.immediate().unwrap_or(u32::MAX);
    fields.extended = Descriptor::Immediate(extended_descriptor(envelope, target));
    // The encoder refuses a message that would read back as another.
    let fits = read(&fields, descriptor, target) == Some(*envelope);
    fields.descriptor = Descriptor::Immediate(if fits { descriptor } else { u32::MAX });
    (opcode, fields)
}

/// `None` for what these targets have lost, and for a write with more than a colour and a depth.
pub(super) fn read(fields: &SendFields, descriptor: u32, target: &Target) -> Option<Envelope> {
    let mut envelope = target.family.read_message(fields.sfid, descriptor, fields.second_length).ok()?;
    match &mut envelope.message {
        // Their codes now mean other operations.
        Message::Sample { op: SamplerOp::Gather4Offset | SamplerOp::Gather4OffsetCompare, .. } => return None,
        Message::Sample { simd, .. } => *simd = Simd::from_lanes(2 * u32::from(simd.lanes()))?,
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
