//! Each kind of message, and its payload.

use super::lsc::{Lsc, LscPort, LscSurface};
use super::operations::{AtomicOp, InterpolateAt, RenderTargetLayout, SamplerOp};
use crate::Simd;

/// The surface index of shared local memory.
pub const SURFACE_SHARED: u8 = 254;
/// The stateless surface through which scratch is reached.
pub const SURFACE_SCRATCH: u8 = 253;
/// The coherent stateless surface.
pub const SURFACE_STATELESS: u8 = 255;

/// What a send asks for.
///
/// `surface` is a binding table index, `simd` is one or two registers of lanes, and `components` has a bit for each **enabled** one of
/// R, G, B, A. `high` takes the mask of lanes 8 to 15 of a group of 16, for messages that are SIMD8 only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Message {
    /// Byte offsets; gives the enabled components.
    UntypedRead {
        surface: u8,
        simd: Simd,
        components: u8,
    },
    /// Byte offsets, then the enabled components.
    UntypedWrite {
        surface: u8,
        simd: Simd,
        components: u8,
    },
    /// Byte offsets, then the operands.
    UntypedAtomic {
        surface: u8,
        simd: Simd,
        op: AtomicOp,
        returns: bool,
    },
    /// Up to four coordinates: u, v, r, lod.
    TypedRead {
        surface: u8,
        high: bool,
        components: u8,
    },
    /// Coordinates, then the enabled components.
    TypedWrite {
        surface: u8,
        high: bool,
        components: u8,
    },
    /// Coordinates, then the operands.
    TypedAtomic {
        surface: u8,
        high: bool,
        op: AtomicOp,
        returns: bool,
    },
    /// 64-bit addresses; gives `count` elements of 1, 4 or 8 bytes per lane. Bytes share one slot per lane.
    A64ScatteredRead {
        simd: Simd,
        element_bytes: u8,
        count: u8,
    },
    A64ScatteredWrite {
        simd: Simd,
        element_bytes: u8,
        count: u8,
    },
    A64UntypedRead {
        simd: Simd,
        components: u8,
    },
    A64UntypedWrite {
        simd: Simd,
        components: u8,
    },
    /// SIMD8 only. `wide` data has 64 bits.
    A64Atomic {
        op: AtomicOp,
        wide: bool,
        returns: bool,
    },
    /// The address is the header's first qword.
    A64BlockRead {
        owords: u8,
        aligned: bool,
    },
    A64BlockWrite {
        owords: u8,
    },
    /// Byte offsets; gives 1, 2 or 4 bytes in a dword per lane.
    ByteScatteredRead {
        surface: u8,
        simd: Simd,
        bytes: u8,
    },
    ByteScatteredWrite {
        surface: u8,
        simd: Simd,
        bytes: u8,
    },
    /// Offsets **in dwords**, to which a header adds its dword 2.
    DwordScatteredRead {
        surface: u8,
        simd: Simd,
    },
    DwordScatteredWrite {
        surface: u8,
        simd: Simd,
    },
    /// 1, 2, 4 or 8 units of 16 bytes, from the offset in such units in header dword 2.
    BlockRead {
        surface: u8,
        owords: u8,
    },
    /// Likewise, but the offset is in bytes, a multiple of 4.
    UnalignedBlockRead {
        surface: u8,
        owords: u8,
    },
    BlockWrite {
        surface: u8,
        owords: u8,
    },
    /// [`Message::BlockRead`] through the constant cache.
    ConstantBlockRead {
        surface: u8,
        owords: u8,
    },
    /// [`Message::UnalignedBlockRead`] through the constant cache.
    UnalignedConstantBlockRead {
        surface: u8,
        owords: u8,
    },
    /// 1, 2, 4 or 8 GRFs at `offset` GRFs (below 4096) into scratch, with r0 as the header. In `dword_mode` the
    /// execution mask applies to each dword.
    ScratchRead {
        offset: u16,
        grfs: u8,
        dword_mode: bool,
    },
    ScratchWrite {
        offset: u16,
        grfs: u8,
        dword_mode: bool,
    },
    /// With `commit`, one GRF comes back once earlier writes are visible.
    Fence {
        commit: bool,
    },
    /// Likewise for shared memory, where that has a fence of its own.
    SharedFence {
        commit: bool,
    },
    Lsc(Lsc),
    /// One GRF comes back once the port's earlier writes are visible within `scope`. `flush` says what the L1 does.
    LscFence {
        port: LscPort,
        scope: u8,
        flush: u8,
    },
    /// Dword 2 of the payload holds the barrier ID. `wait n0.0` follows.
    Barrier,
    /// Ends a compute thread. The payload is a copy of r0.
    EndOfThread,
    Sample {
        surface: u8,
        sampler: u8,
        op: SamplerOp,
        simd: Simd,
    },
    /// ld_mcs or ld2dms_w with a word for each lane in each parameter, which takes a GRF. A control word takes two.
    SampleWords {
        surface: u8,
        op: SamplerOp,
        simd: Simd,
    },
    /// Handles, offsets, masks, then 1 to 8 GRFs of data. `offset` counts slots of 16 bytes.
    UrbWrite {
        offset: u16,
        per_lane_offsets: bool,
        channel_masks: bool,
    },
    UrbRead {
        offset: u16,
        per_lane_offsets: bool,
    },
    /// `upper` selects lanes 16 to 31, and `last` marks the thread's last render target.
    RenderTargetWrite {
        surface: u8,
        layout: RenderTargetLayout,
        upper: bool,
        last: bool,
    },
    /// `data` is the sample index or the shared offset. Gives a barycentric set.
    Interpolate {
        at: InterpolateAt,
        simd: Simd,
        perspective: bool,
        upper: bool,
        data: u8,
    },
}

impl Message {
    /// The binding table index or special surface, for messages that name one.
    pub const fn surface(&self) -> Option<u8> {
        match *self {
            Self::UntypedRead { surface, .. }
            | Self::UntypedWrite { surface, .. }
            | Self::UntypedAtomic { surface, .. }
            | Self::TypedRead { surface, .. }
            | Self::TypedWrite { surface, .. }
            | Self::TypedAtomic { surface, .. }
            | Self::ByteScatteredRead { surface, .. }
            | Self::ByteScatteredWrite { surface, .. }
            | Self::DwordScatteredRead { surface, .. }
            | Self::DwordScatteredWrite { surface, .. }
            | Self::BlockRead { surface, .. }
            | Self::UnalignedBlockRead { surface, .. }
            | Self::BlockWrite { surface, .. }
            | Self::ConstantBlockRead { surface, .. }
            | Self::UnalignedConstantBlockRead { surface, .. }
            | Self::Sample { surface, .. }
            | Self::SampleWords { surface, .. }
            | Self::Lsc(Lsc { surface: LscSurface::Table(surface), .. })
            | Self::RenderTargetWrite { surface, .. } => Some(surface),
            Self::Lsc(Lsc { port: LscPort::Shared, .. }) => Some(SURFACE_SHARED),
            _ => None,
        }
    }

    pub const fn is_typed(&self) -> bool {
        matches!(self, Self::TypedRead { .. } | Self::TypedWrite { .. } | Self::TypedAtomic { .. })
    }

    /// Whether it moves whole GRFs to or from scratch, as spills and fills do.
    pub const fn is_scratch_block(&self) -> bool {
        matches!(
            self,
            Self::ScratchRead { .. }
                | Self::ScratchWrite { .. }
                | Self::BlockRead { surface: SURFACE_SCRATCH, .. }
                | Self::BlockWrite { surface: SURFACE_SCRATCH, .. }
                | Self::Lsc(Lsc { surface: LscSurface::SPILLS, .. })
        )
    }
}
