//! What a shader needs from outside: its stage and the resources that its entry point uses.

use cranelift_entity::{PrimaryMap, entity_impl};
use genlab_semantics::{Binding, Dimension, Format, Numeric};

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
}

impl Interface {
    /// The invocations of one workgroup along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        let Stage::Compute { workgroup_size } = self.stage;
        workgroup_size
    }

    /// The invocations of one workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size().into_iter().fold(1, u32::saturating_mul)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stage {
    Compute { workgroup_size: [u32; 3] },
}

#[derive(Clone, Debug, PartialEq)]
pub struct BufferInfo {
    pub name: String,
    pub binding: Binding,
    pub kind: BufferKind,
    pub layout: DataType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferKind {
    Uniform,
    /// A storage buffer whose every view is declared read-only, so its loads may move freely.
    ReadOnly,
    /// Any two of these may be the same memory.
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
}

#[derive(Clone, Debug, PartialEq)]
pub struct SamplerInfo {
    pub name: String,
    pub binding: Binding,
}
