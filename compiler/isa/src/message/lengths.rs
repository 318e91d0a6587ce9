//! How long the payload and the response of each message may be.

use std::ops::RangeInclusive;

use super::kinds::Message;
use super::operations::{InterpolateAt, RenderTargetLayout, SamplerOp};
use crate::Simd;

/// The sampler takes no more than this many GRFs, header included.
const SAMPLER_PAYLOAD: u8 = 11;

impl Message {
    /// Whether the header bit must be set or clear; `None` if either will do.
    pub(super) fn header(&self) -> Option<bool> {
        use Message::*;
        match self {
            BlockRead { .. } | UnalignedBlockRead { .. } | BlockWrite { .. } | ConstantBlockRead { .. } => Some(true),
            ScratchRead { .. } | ScratchWrite { .. } | Fence { .. } | UrbWrite { .. } | UrbRead { .. } => Some(true),
            UnalignedConstantBlockRead { .. } | A64BlockRead { .. } | A64BlockWrite { .. } | SharedFence { .. } => {
                Some(true)
            }
            Barrier | EndOfThread | Interpolate { .. } | Lsc(_) | LscFence { .. } => Some(false),
            _ => None,
        }
    }

    /// The GRFs of payload after any header, and of response.
    pub(super) fn lengths(&self, header: bool, grf_bytes: usize) -> (RangeInclusive<u8>, RangeInclusive<u8>) {
        use Message::*;
        let exactly = |payload, response| (payload..=payload, response..=response);
        let grfs = |simd: Simd| simd.grfs(grf_bytes);
        let enabled = |components: u8| components.count_ones() as u8;
        let slots = |bytes: u8, count: u8| if bytes == 1 { count.div_ceil(4) } else { bytes / 4 * count };
        match *self {
            UntypedRead { simd, components, .. } => exactly(grfs(simd), grfs(simd) * enabled(components)),
            UntypedWrite { simd, components, .. } => exactly(grfs(simd) * (1 + enabled(components)), 0),
            UntypedAtomic { simd, op, returns, .. } => {
                exactly(grfs(simd) * (1 + op.operands()), grfs(simd) * u8::from(returns))
            }
            TypedRead { components, .. } => (1..=4, enabled(components)..=enabled(components)),
            TypedWrite { components, .. } => (1 + enabled(components)..=4 + enabled(components), 0..=0),
            TypedAtomic { op, returns, .. } => (1 + op.operands()..=4 + op.operands(), returns.into()..=returns.into()),
            A64ScatteredRead { simd, element_bytes, count } => {
                exactly(2 * grfs(simd), grfs(simd) * slots(element_bytes, count))
            }
            A64ScatteredWrite { simd, element_bytes, count } => {
                exactly(grfs(simd) * (2 + slots(element_bytes, count)), 0)
            }
            A64UntypedRead { simd, components } => exactly(2 * grfs(simd), grfs(simd) * enabled(components)),
            A64UntypedWrite { simd, components } => exactly(grfs(simd) * (2 + enabled(components)), 0),
            A64Atomic { op, wide, returns } => {
                let size = 1 + u8::from(wide);
                exactly(2 + size * op.operands(), size * u8::from(returns))
            }
            ByteScatteredRead { simd, .. } | DwordScatteredRead { simd, .. } => exactly(grfs(simd), grfs(simd)),
            ByteScatteredWrite { simd, .. } | DwordScatteredWrite { simd, .. } => exactly(2 * grfs(simd), 0),
            BlockRead { owords, .. }
            | UnalignedBlockRead { owords, .. }
            | ConstantBlockRead { owords, .. }
            | UnalignedConstantBlockRead { owords, .. }
            | A64BlockRead { owords, .. } => exactly(0, owords.div_ceil(2)),
            BlockWrite { owords, .. } | A64BlockWrite { owords } => exactly(owords.div_ceil(2), 0),
            ScratchRead { grfs, .. } => exactly(0, grfs),
            ScratchWrite { grfs, .. } => exactly(grfs, 0),
            Fence { commit } | SharedFence { commit } => exactly(0, commit.into()),
            Lsc(message) => message.lengths(grf_bytes),
            LscFence { .. } => (1..=1, 0..=1),
            SampleWords { simd, .. } => (1..=SAMPLER_PAYLOAD - u8::from(header), grfs(simd)..=4 * grfs(simd)),
            Barrier | EndOfThread => exactly(1, 0),
            // A response may stop short of the last channels, unless they are a gather's texels.
            Sample { op, simd, .. } => {
                let least = if op == SamplerOp::SampleInfo { 0 } else { grfs(simd) };
                let channels = if op.gathers() { 4 } else { 1 };
                (least..=SAMPLER_PAYLOAD - u8::from(header), channels * grfs(simd)..=4 * grfs(simd))
            }
            UrbWrite { per_lane_offsets, channel_masks, .. } => {
                let control = u8::from(per_lane_offsets) + u8::from(channel_masks);
                (control + 1..=control + 8, 0..=0)
            }
            UrbRead { per_lane_offsets, .. } => (per_lane_offsets.into()..=per_lane_offsets.into(), 1..=8),
            // Alpha, sample mask, depth and stencil are optional.
            RenderTargetWrite { layout, .. } => match layout {
                RenderTargetLayout::Simd8 => (4..=9, 0..=0),
                RenderTargetLayout::Simd16Replicated => (1..=2, 0..=0),
                RenderTargetLayout::Simd32 => (4 * grfs(Simd::X32)..=7 * grfs(Simd::X32), 0..=0),
                _ => (4 * grfs(Simd::X16)..=7 * grfs(Simd::X16), 0..=0),
            },
            Interpolate { at: InterpolateAt::PerLaneOffset, simd, .. } => exactly(2 * grfs(simd), 2 * grfs(simd)),
            Interpolate { simd, .. } => exactly(1, 2 * grfs(simd)),
        }
    }
}
