//! Messages to the shared functions, as typed values.
//!
//! A [`Message`] is the function-specific part of a descriptor, an [`Envelope`] adds the lengths and the header bit,
//! and [`SendFields`] is what the instruction stores. Data is component-major: one GRF per component per 8 lanes.
//! The message sets the layout, and the execution size only supplies the mask.

mod codec;
mod lengths;

use crate::Simd;

/// The surface index of shared local memory.
pub const SURFACE_SHARED: u8 = 254;
/// The stateless surface through which scratch is reached.
pub const SURFACE_SCRATCH: u8 = 253;
/// The coherent stateless surface.
pub const SURFACE_STATELESS: u8 = 255;

/// A shared function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sfid(pub u8);

impl Sfid {
    pub const SAMPLER: Self = Self(2);
    pub const GATEWAY: Self = Self(3);
    pub const RENDER_CACHE: Self = Self(5);
    pub const URB: Self = Self(6);
    pub const SPAWNER: Self = Self(7);
    pub const CONSTANT_CACHE: Self = Self(9);
    pub const DATA_CACHE_0: Self = Self(10);
    pub const INTERPOLATOR: Self = Self(11);
    pub const DATA_CACHE_1: Self = Self(12);
}

/// Where a descriptor comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    Immediate(u32),
    /// That dword of a0. The main descriptor can only be in dword 0.
    Address(u8),
}

impl Descriptor {
    pub const fn immediate(self) -> Option<u32> {
        match self {
            Self::Immediate(bits) => Some(bits),
            Self::Address(_) => None,
        }
    }
}

/// What a send instruction stores about its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SendFields {
    pub sfid: Sfid,
    pub descriptor: Descriptor,
    /// Bits 31:16 of the extended descriptor, in place. From a0, it also supplies the second length.
    pub extended: Descriptor,
    /// GRFs in the second payload.
    pub second_length: u8,
    pub end_of_thread: bool,
}

impl SendFields {
    /// GRFs in the first payload, unless the descriptor is in a0.
    pub fn payload_length(&self) -> Option<u8> {
        self.descriptor.immediate().map(codec::payload_length)
    }

    /// GRFs in the response, unless the descriptor is in a0.
    pub fn response_length(&self) -> Option<u8> {
        self.descriptor.immediate().map(codec::response_length)
    }
}

/// A message with its lengths in GRFs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Envelope {
    pub message: Message,
    /// Whether the payload starts with a header.
    pub header: bool,
    /// The first payload, with the header.
    pub payload_length: u8,
    /// The second payload of a split send, else 0.
    pub second_length: u8,
    pub response_length: u8,
}

/// A descriptor that is none of the known messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("descriptor {descriptor:#010x} for shared function {} is not a message that genlab knows", sfid.0)]
pub struct UnknownMessage {
    pub sfid: Sfid,
    pub descriptor: u32,
}

/// An atomic operation. All return the old value but `PreDecrement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    And,
    Or,
    Xor,
    Exchange,
    Increment,
    Decrement,
    Add,
    Sub,
    ReverseSub,
    SignedMax,
    SignedMin,
    UnsignedMax,
    UnsignedMin,
    /// Operands: the value to compare with, then the new one.
    CompareExchange,
    PreDecrement,
    FloatMax,
    FloatMin,
    FloatCompareExchange,
}

impl AtomicOp {
    /// Data operands after the address.
    pub const fn operands(self) -> u8 {
        match self {
            Self::Increment | Self::Decrement | Self::PreDecrement => 0,
            Self::CompareExchange | Self::FloatCompareExchange => 2,
            _ => 1,
        }
    }
}

/// A sampler operation and its parameters, of which trailing ones may be left off and read as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SamplerOp {
    /// u, v, r, array index
    Sample = 0,
    /// bias, u, v, r, array index
    SampleBias = 1,
    /// lod, u, v, r, array index
    SampleLod = 2,
    /// reference, u, v, r, array index
    SampleCompare = 3,
    /// u, du/dx, du/dy, v, dv/dx, dv/dy, r, dr/dx, dr/dy, array index; SIMD8 only
    SampleGradients = 4,
    /// reference, bias, u, v, r, array index
    SampleBiasCompare = 5,
    /// reference, lod, u, v, r, array index
    SampleLodCompare = 6,
    /// Integers u, v, lod, r
    Load = 7,
    /// u, v, r, array index; the component is in bits 17:16 of header dword 2
    Gather4 = 8,
    /// u, v, r, array index; gives the clamped and the unclamped level of detail
    Lod = 9,
    /// Integer lod; gives width, height, depth and levels
    ResInfo = 10,
    /// Gives the sample count
    SampleInfo = 11,
    /// reference, u, v, r, array index
    Gather4Compare = 16,
    /// u, v, integer offsets u and v, r
    Gather4Offset = 17,
    /// reference, u, v, integer offsets u and v, r
    Gather4OffsetCompare = 18,
    /// reference, then as `SampleGradients`
    SampleGradientsCompare = 20,
    /// u, v, r, array index, at level 0
    SampleLz = 24,
    /// reference, u, v, r, array index, at level 0
    SampleCompareLz = 25,
    /// Integers u, v, r, at level 0
    LoadLz = 26,
    /// Integers sample, two control words, u, v, r
    LoadMultisampleWide = 28,
    /// Integers u, v, r; gives the multisample control words
    LoadMcs = 29,
    /// Integers sample, control word, u, v, r
    LoadMultisample = 30,
}

/// The layout of a render target write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RenderTargetLayout {
    Simd16 = 0,
    /// One colour for 16 pixels, in one GRF.
    Simd16Replicated = 1,
    /// Two colours for lanes 0 to 7.
    DualSourceLow = 2,
    /// Two colours for lanes 8 to 15.
    DualSourceHigh = 3,
    Simd8 = 4,
}

/// Where the pixel interpolator evaluates barycentrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InterpolateAt {
    SharedOffset = 0,
    Sample = 1,
    Centroid = 2,
    PerLaneOffset = 3,
}

/// What a send asks for.
///
/// `surface` is a binding table index, `simd` is 8 or 16, and `components` has a bit for each **enabled** one of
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
            | Self::Sample { surface, .. }
            | Self::RenderTargetWrite { surface, .. } => Some(surface),
            _ => None,
        }
    }

    /// Whether it moves whole GRFs to or from scratch, as spills and fills do.
    pub const fn is_scratch_block(&self) -> bool {
        matches!(
            self,
            Self::ScratchRead { .. }
                | Self::ScratchWrite { .. }
                | Self::BlockRead { surface: SURFACE_SCRATCH, .. }
                | Self::BlockWrite { surface: SURFACE_SCRATCH, .. }
        )
    }
}
