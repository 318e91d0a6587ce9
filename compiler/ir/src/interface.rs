//! What a shader needs from outside: its stage and the resources that its entry point uses.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use genlab_semantics::{Binding, Dimension, DrawStage, Format, Numeric};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BufferId(u32);
entity_impl!(BufferId, "buffer");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ImageId(u32);
entity_impl!(ImageId, "image");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SamplerId(u32);
entity_impl!(SamplerId, "sampler");

#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub stage: Stage,
    /// Several may be views of one binding.
    pub buffers: PrimaryMap<BufferId, BufferInfo>,
    pub images: PrimaryMap<ImageId, ImageInfo>,
    pub samplers: PrimaryMap<SamplerId, SamplerInfo>,
    /// The layout of the push constants, if any are declared and used.
    pub push: Option<DataType>,
    pub shared_bytes: u32,
    pub outputs: Outputs,
    /// The widths, in bits, of the floats whose denormals must be kept. Others may be flushed to zero.
    pub kept_denormals: Vec<u32>,
}

impl Interface {
    /// The most types that device addresses can lead to, and the most buffers of each.
    pub const REFERENCED_TYPES: u32 = 64;
    pub const REFERENCED_BUFFERS: u32 = 8;

    /// The high dword of a buffer's device address, whose low dword is zero. Only writable buffers have one.
    ///
    /// That of a buffer in [`Binding::REFERENCED_SET`] follows from its binding alone, as workloads hold it.
    pub fn window(&self, buffer: BufferId) -> Option<u32> {
        const FIRST_BOUND: u32 = (Interface::REFERENCED_TYPES + 1) << 8;
        let BufferInfo { binding: Binding { set, binding, element }, kind, .. } = self.buffers[buffer];
        let is_referenced =
            set == Binding::REFERENCED_SET && binding < Self::REFERENCED_TYPES && element < Self::REFERENCED_BUFFERS;
        let window = if is_referenced { (binding + 1) << 8 | element } else { FIRST_BOUND + buffer.as_u32() };
        (kind == BufferKind::Writable).then_some(window)
    }

    /// Each buffer that has a [window](Self::window), after that.
    pub fn windows(&self) -> impl Iterator<Item = (u32, BufferId)> {
        self.buffers.keys().filter_map(|buffer| Some((self.window(buffer)?, buffer)))
    }

    /// The invocations of one workgroup along each axis. Graphics stages count as having one.
    pub fn workgroup_size(&self) -> [u32; 3] {
        if let Stage::Compute { workgroup_size } = self.stage { workgroup_size } else { [1; 3] }
    }

    /// The invocations of one workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size().into_iter().fold(1, u32::saturating_mul)
    }
}

/// The graphics stages list their inputs by slot.
#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    Compute {
        workgroup_size: [u32; 3],
    },
    Vertex {
        inputs: Vec<Varying>,
        output_slots: u32,
    },
    /// `vertices` are those of an input primitive.
    Geometry {
        inputs: Vec<Varying>,
        vertices: u32,
        invocations: u32,
        output_slots: u32,
    },
    /// There is at least one target.
    Fragment {
        inputs: Vec<Varying>,
        targets: u32,
    },
}

impl Stage {
    pub fn name(&self) -> &'static str {
        match self {
            Stage::Compute { .. } => "compute",
            Stage::Vertex { .. } => "vertex",
            Stage::Geometry { .. } => "geometry",
            Stage::Fragment { .. } => "fragment",
        }
    }

    pub fn inputs(&self) -> &[Varying] {
        match self {
            Stage::Compute { .. } => &[],
            Stage::Vertex { inputs, .. } | Stage::Geometry { inputs, .. } | Stage::Fragment { inputs, .. } => inputs,
        }
    }

    /// What a draw needs to know of a graphics stage.
    pub fn draw(&self) -> Option<DrawStage> {
        match *self {
            Stage::Compute { .. } => None,
            Stage::Vertex { output_slots, .. } => Some(DrawStage::Vertex { output_slots }),
            Stage::Geometry { invocations, output_slots, .. } => {
                Some(DrawStage::Geometry { invocations, output_slots })
            }
            Stage::Fragment { targets, .. } => Some(DrawStage::Fragment { targets }),
        }
    }
}

/// A slot of four input dwords.
#[derive(Clone, Debug, PartialEq)]
pub struct Varying {
    pub name: String,
    pub numeric: Numeric,
    /// Not interpolated.
    pub flat: bool,
    /// In the source. A built-in variable has none.
    pub location: Option<u32>,
}

/// What the dwords of a graphics stage's output record stand for. It never changes the code.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outputs {
    pub scalars: Vec<OutputScalar>,
    /// In a geometry shader's record, the slots of the first vertex. The other vertices follow it.
    pub first_vertex: Range<u32>,
}

impl Outputs {
    /// A geometry shader's record starts with its count of vertices. From this slot up to the first
    /// vertex come the cut bits, of which bit `n` says that a strip ends with vertex `n`.
    pub const CUT_BITS_SLOT: u32 = 2;
}

#[derive(Clone, Debug, PartialEq)]
pub struct OutputScalar {
    pub name: String,
    pub numeric: Numeric,
    /// From the start of the record, or in a geometry shader from that of the vertex.
    pub dword: u32,
    /// In the source. A built-in variable has none.
    pub location: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BufferInfo {
    pub name: String,
    pub binding: Binding,
    pub kind: BufferKind,
    /// No other binding is the same memory.
    pub restrict: bool,
    pub layout: DataType,
    /// The dwords that the source initialises, each after its byte address. They hold unless the user gives others.
    pub initial: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferKind {
    Uniform,
    /// A storage buffer whose every view is declared read-only, so its loads may move freely.
    ReadOnly,
    /// Any two of these may be the same memory, unless one is `restrict`.
    Writable,
}

/// The layout of data in memory, which tells a workload what to put there.
/// Vectors and matrices are arrays.
#[derive(Clone, Debug, PartialEq)]
pub enum DataType {
    Scalar {
        numeric: Numeric,
        bytes: u32,
    },
    /// `length` is `None` for an array that runs to the end of its buffer.
    Array {
        element: Box<DataType>,
        stride: u32,
        length: Option<u32>,
    },
    Struct(Vec<Member>),
}

impl DataType {
    /// The bytes that it spans, with nothing for an array that runs to the end of its buffer.
    pub fn size(&self) -> u32 {
        match self {
            DataType::Scalar { bytes, .. } => *bytes,
            DataType::Array { stride, length, .. } => stride.saturating_mul(length.unwrap_or(0)),
            DataType::Struct(members) => {
                members.iter().map(|member| member.offset.saturating_add(member.layout.size())).max().unwrap_or(0)
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub name: String,
    pub offset: u32,
    pub layout: DataType,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ImageInfo {
    pub name: String,
    pub binding: Binding,
    pub dimension: Dimension,
    pub arrayed: bool,
    /// Such an image is 2D and not for storage. It is fetched from by sample, and never filtered.
    pub multisampled: bool,
    pub numeric: Numeric,
    /// Accessed without the sampler, and perhaps written.
    pub storage: bool,
    /// The format, where the shader declares one.
    pub format: Option<Format>,
}

impl ImageInfo {
    /// How many coordinates name a texel, with the layer. A storage cube is an array of faces.
    pub fn coordinates(&self) -> usize {
        let layer = usize::from(self.arrayed);
        match self.dimension {
            Dimension::Buffer | Dimension::D1 => 1 + layer,
            Dimension::D2 => 2 + layer,
            Dimension::Cube if self.storage => 3,
            Dimension::D3 | Dimension::Cube => 3 + layer,
        }
    }

    /// How many coordinates of a sample come before the layer.
    pub fn spatial_coordinates(&self) -> usize {
        self.coordinates() - usize::from(self.arrayed)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SamplerInfo {
    pub name: String,
    pub binding: Binding,
}
