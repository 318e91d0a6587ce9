//! The words and defaults that the printer and the parser share.

use genlab_semantics::{AtomicOp, Dimension, Numeric};

use crate::{BufferKind, DataType, ExitKind, FloatMode, InstKind, SampleMode, Space, SystemValue, Width};

pub type Names<T> = &'static [(&'static str, T)];

/// The instructions, other than arithmetic, that name no resource.
pub const PLAIN: Names<InstKind> = &[
    ("local_index", InstKind::System(SystemValue::LocalIndex)),
    ("workgroup_id.x", InstKind::System(SystemValue::WorkgroupId(0))),
    ("workgroup_id.y", InstKind::System(SystemValue::WorkgroupId(1))),
    ("workgroup_id.z", InstKind::System(SystemValue::WorkgroupId(2))),
    ("workgroup_count.x", InstKind::System(SystemValue::WorkgroupCount(0))),
    ("workgroup_count.y", InstKind::System(SystemValue::WorkgroupCount(1))),
    ("workgroup_count.z", InstKind::System(SystemValue::WorkgroupCount(2))),
    ("thread_index", InstKind::System(SystemValue::ThreadIndex)),
    ("thread_count", InstKind::System(SystemValue::ThreadCount)),
    ("lane_index", InstKind::System(SystemValue::LaneIndex)),
    ("subgroup_size", InstKind::System(SystemValue::SubgroupSize)),
    ("vertex_index", InstKind::System(SystemValue::VertexIndex)),
    ("instance_index", InstKind::System(SystemValue::InstanceIndex)),
    ("primitive_id", InstKind::System(SystemValue::PrimitiveId)),
    ("invocation_id", InstKind::System(SystemValue::InvocationId)),
    ("pixel.x", InstKind::System(SystemValue::PixelX)),
    ("pixel.y", InstKind::System(SystemValue::PixelY)),
    ("pixel.depth", InstKind::System(SystemValue::Depth)),
    ("pixel.w", InstKind::System(SystemValue::W)),
    ("front_facing", InstKind::System(SystemValue::FrontFacing)),
    ("barrier", InstKind::Barrier),
    ("fence.global", InstKind::Fence { global: true }),
    ("fence.shared", InstKind::Fence { global: false }),
    ("write_output", InstKind::WriteOutput),
    ("demote", InstKind::Demote),
    ("is_helper", InstKind::IsHelper),
    ("stranded", InstKind::Stranded),
    ("ddx", InstKind::Derivative { y: false, fine: false }),
    ("ddy", InstKind::Derivative { y: true, fine: false }),
    ("ddx.fine", InstKind::Derivative { y: false, fine: true }),
    ("ddy.fine", InstKind::Derivative { y: true, fine: true }),
    ("ballot", InstKind::Ballot),
    ("shuffle", InstKind::Shuffle),
];

pub const SAMPLE_MODES: Names<SampleMode> = &[
    ("sample", SampleMode::Implicit),
    ("sample_bias", SampleMode::Bias),
    ("sample_lod", SampleMode::Lod),
    ("sample_gradients", SampleMode::Gradients),
    ("gather.r", SampleMode::Gather(0)),
    ("gather.g", SampleMode::Gather(1)),
    ("gather.b", SampleMode::Gather(2)),
    ("gather.a", SampleMode::Gather(3)),
    ("gather_offset.r", SampleMode::GatherOffset(0)),
    ("gather_offset.g", SampleMode::GatherOffset(1)),
    ("gather_offset.b", SampleMode::GatherOffset(2)),
    ("gather_offset.a", SampleMode::GatherOffset(3)),
    ("query_lod", SampleMode::QueryLod),
];

pub const ATOMICS: Names<AtomicOp> = &[
    (".add", AtomicOp::Add),
    (".sub", AtomicOp::Sub),
    (".and", AtomicOp::And),
    (".or", AtomicOp::Or),
    (".xor", AtomicOp::Xor),
    (".umin", AtomicOp::UMin),
    (".umax", AtomicOp::UMax),
    (".smin", AtomicOp::SMin),
    (".smax", AtomicOp::SMax),
    (".exchange", AtomicOp::Exchange),
    (".compare_exchange", AtomicOp::CompareExchange),
];

pub const WIDTHS: Names<Width> = &[("", Width::Dword), (".word", Width::Word), (".byte", Width::Byte)];
pub const SPACES: Names<Space> = &[("shared", Space::Shared), ("push", Space::Push), ("constant", Space::Constant)];
pub const EXITS: Names<ExitKind> =
    &[("yield", ExitKind::Yield), ("break", ExitKind::Break), ("continue", ExitKind::Continue)];
/// The default has no name.
pub const FLOAT_MODES: Names<FloatMode> = &[("contract", FloatMode::Contract), ("exact", FloatMode::Exact)];
pub const UNROLL: Names<bool> = &[("unroll", true), ("no_unroll", false)];
pub const BUFFER_KINDS: Names<BufferKind> =
    &[("uniform", BufferKind::Uniform), ("readonly", BufferKind::ReadOnly), ("writable", BufferKind::Writable)];
pub const DIMENSIONS: Names<Dimension> = &[
    ("texels", Dimension::Buffer),
    ("1d", Dimension::D1),
    ("2d", Dimension::D2),
    ("3d", Dimension::D3),
    ("cube", Dimension::Cube),
];
pub const TEXEL_TYPES: Names<Numeric> =
    &[("float", Numeric::Float), ("int", Numeric::Signed), ("uint", Numeric::Unsigned)];
pub const SCALAR_PREFIXES: Names<Numeric> = &[("f", Numeric::Float), ("i", Numeric::Signed), ("u", Numeric::Unsigned)];

/// The descriptor sets of resources that do not say where they are bound.
pub const BUFFER_SET: u32 = 0;
pub const IMAGE_SET: u32 = 1;
pub const SAMPLER_SET: u32 = 2;

pub fn default_layout() -> DataType {
    let element = Box::new(DataType::Scalar { numeric: Numeric::Unsigned, bytes: 4 });
    DataType::Array { element, stride: 4, length: None }
}

/// The name in a table; only IR that fails verification lacks one.
pub fn name_of<T: PartialEq>(names: Names<T>, item: T) -> &'static str {
    names.iter().find(|(_, candidate)| *candidate == item).map_or("<invalid>", |(name, _)| name)
}

pub fn named<T: Copy>(names: Names<T>, word: &str) -> Option<T> {
    names.iter().find(|(name, _)| *name == word).map(|&(_, item)| item)
}
