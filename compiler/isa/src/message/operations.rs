//! The choices within a kind of message.

use crate::Simd;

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
    /// This and the next two are only the load/store cache's.
    FloatAdd,
    FloatSub,
    Load,
}

impl AtomicOp {
    /// Data operands after the address.
    pub const fn operands(self) -> u8 {
        match self {
            Self::Increment | Self::Decrement | Self::PreDecrement | Self::Load => 0,
            Self::CompareExchange | Self::FloatCompareExchange => 2,
            _ => 1,
        }
    }
}

/// A sampler operation and its parameters, of which trailing ones may be left off and read as zero.
/// [`Features::packed_sampler_parameters`](crate::Features::packed_sampler_parameters) changes some.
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

impl SamplerOp {
    /// In a packed parameter: the low bits of a level that give way to the index into an array of cubes.
    pub const CUBE_BITS: u32 = 9;
    /// Likewise the low bits of the last parameter of a comparing sample with gradients, which hold its layer.
    pub const LAYER_BITS: u32 = 12;

    /// Whether it gives one component of four texels.
    pub const fn gathers(self) -> bool {
        matches!(self, Self::Gather4 | Self::Gather4Compare | Self::Gather4Offset | Self::Gather4OffsetCompare)
    }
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
    /// Only where a register holds 16 lanes.
    Simd32 = 5,
}

impl RenderTargetLayout {
    /// The plain layout of a width.
    pub const fn of(simd: Simd) -> Self {
        match simd {
            Simd::X8 => Self::Simd8,
            Simd::X16 => Self::Simd16,
            Simd::X32 => Self::Simd32,
        }
    }

    /// The pixels that it writes.
    pub const fn simd(self) -> Simd {
        match self {
            Self::Simd8 | Self::DualSourceLow | Self::DualSourceHigh => Simd::X8,
            Self::Simd16 | Self::Simd16Replicated => Simd::X16,
            Self::Simd32 => Simd::X32,
        }
    }
}

/// Where the pixel interpolator evaluates barycentrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InterpolateAt {
    SharedOffset = 0,
    Sample = 1,
    Centroid = 2,
    PerLaneOffset = 3,
}
