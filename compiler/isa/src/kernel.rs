//! A compiled shader as a driver would hand it to the hardware: code, and what to set up around it.
//!
//! It passes from the compiler to the simulator in memory, and has no stored form.

use crate::{Arf, Destination, Instruction, Opcode, Options, Simd, Source, Target, Type};

/// The pipeline stage, with the state that only it has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Lane L of thread T is invocation T x width + L. The workgroup ID is in r0.1, r0.6 and r0.7.
    Compute { workgroup_size: [u32; 3] },
    /// A vertex to a lane, each with an output record of that many 16-byte slots.
    Vertex { output_slots: u32 },
    /// A primitive to a lane, and a thread for each of their invocations.
    Geometry { invocations: u32, output_slots: u32 },
    /// Quads of one triangle; bit 15 of r0.0 is set for a back face. Render targets are not among the surfaces.
    Fragment { targets: u32 },
}

/// A descriptor of the shader's interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    /// The index in a descriptor array, else 0.
    pub element: u32,
}

/// What lies behind a surface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resource {
    /// Nothing: the entry only keeps later ones in place.
    Unused,
    Buffer(Binding),
    Image(Binding),
    /// A storage image whose normalised or packed texels appear as unsigned integers, which the code converts both
    /// ways. Mesa 22.3 binds them so.
    LoweredImage(Binding),
    /// Likewise for Gen8, where all but 32-bit scalars appear so, in channels of up to 16 bits. An image whose texels
    /// have 16 bytes appears as a buffer.
    IntegerImage(Binding),
    /// A dword: the place of that image's format in the list of all formats.
    ImageFormat(Binding),
    /// Three dwords: the dispatch's workgroup counts.
    WorkgroupCount,
    /// The push constants, as a buffer.
    PushConstants,
    /// Read-only bytes that come with the kernel.
    Constant(Vec<u8>),
}

/// An entry of the binding table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Surface {
    pub resource: Resource,
    /// Where A64 messages find it, if they may.
    pub address: Option<u64>,
}

impl From<Resource> for Surface {
    fn from(resource: Resource) -> Self {
        Self { resource, address: None }
    }
}

/// What a part of the register file holds when a thread starts.
///
/// What the graphics stages get fills whole GRFs. An `input` is four times its slot plus its
/// component, and `half` is 0 for lanes 0 to 15 and 1 for the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PayloadContent {
    /// `length` bytes of the push constants from `offset` on; zero beyond those supplied.
    PushConstants {
        offset: u32,
        length: u32,
    },
    /// `length` bytes of a surface from `offset` on; zero beyond its end.
    SurfaceBytes {
        surface: u8,
        offset: u32,
        length: u32,
    },
    /// A dword: the thread's number in its workgroup.
    ThreadIndex,
    Zeros {
        length: u32,
    },
    Bytes(Vec<u8>),
    /// A qword: the [`Surface::address`] of that binding table entry.
    SurfaceAddress {
        surface: u8,
    },
    /// A word per lane: the local invocation ID along an axis (0 to 2).
    LocalIds {
        axis: u8,
    },
    /// The same, if invocations go down columns of four rows before they move to the right.
    TiledLocalIds {
        axis: u8,
    },
    /// A dword per lane that names its output record.
    UrbHandles,
    /// A dword per lane.
    Attribute {
        input: u32,
    },
    /// A dword per lane.
    VertexIndex,
    /// A dword per lane.
    InstanceIndex,
    /// A dword per lane.
    PrimitiveId,
    /// A dword per lane.
    InvocationId,
    /// A dword per lane that names the inputs of one vertex of its primitive.
    VertexHandles {
        vertex: u32,
    },
    /// The 16-bit x and y of each quad in dwords 2 to 5, and the coverage mask in both words of dword 7.
    /// It has eight dwords, whatever a register has.
    PixelHeader {
        half: u8,
    },
    /// A GRF each of u and v, then the same for the next lanes of the half, if there are more.
    Barycentrics {
        perspective: bool,
        half: u8,
    },
    /// A float per lane.
    Depth {
        half: u8,
    },
    /// A float per lane.
    W {
        half: u8,
    },
    /// The a, b, 0 and c of that input and of the next. Where planes are packed, the c, a and b of that input alone.
    Planes {
        first_input: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PayloadEntry {
    /// The byte address in the register file, after the eight dwords of the standard header.
    pub at: u32,
    pub content: PayloadContent,
}

/// The float types whose denormals a shader needs kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Denormals {
    pub half: bool,
    pub single: bool,
    pub double: bool,
}

impl Denormals {
    /// The bits of cr0.0 that must be set for it.
    pub(crate) fn control_bits(self, target: &Target) -> u32 {
        let bits = u32::from(self.double) << 6 | u32::from(self.single) << 7 | u32::from(self.half) << 10;
        if target.features.flushes_denormals { bits } else { 0 }
    }

    /// The instruction that a thread must start with, if any.
    pub fn setting(self, target: &Target) -> Option<Instruction> {
        let bits = self.control_bits(target);
        let sources = [Source::arf(Arf::Control, 0, Type::UD), Source::ud(bits)];
        let set = Instruction::alu(Opcode::Or, 1, Destination::arf(Arf::Control, 0, Type::UD), &sources).no_mask();
        let options = Options { switch: target.features.control_hazard, ..Options::default() };
        (bits != 0).then_some(Instruction { options, ..set })
    }
}

/// Everything needed to run a shader, and no compiler state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// Machine code, entered at byte 0.
    pub code: Vec<u8>,
    pub simd: Simd,
    pub stage: Stage,
    /// Shared local memory per workgroup.
    pub shared_bytes: u32,
    /// Scratch per thread, with `private_bytes`.
    pub scratch_bytes: u32,
    /// The first bytes of scratch, which start as zeros. The rest starts poisoned.
    pub private_bytes: u32,
    /// The registers that a thread is given at least, though its code may name fewer.
    pub least_grfs: u32,
    /// By binding table index.
    pub surfaces: Vec<Surface>,
    /// An A64 access outside every surface reads zeros or is dropped, as one by a surface's index is. Otherwise it is a fault.
    pub tolerates_strays: bool,
    /// By sampler index.
    pub samplers: Vec<Binding>,
    /// Applied in order, so a later entry overwrites an earlier one. Other bytes start poisoned.
    pub payload: Vec<PayloadEntry>,
    /// What the shader demands. The code must see to it.
    pub denormals: Denormals,
}

impl PayloadContent {
    /// The lanes of a `half`.
    pub const HALF_LANES: u8 = 16;

    /// Whether it is a part of the push constants or of a buffer.
    pub fn is_pushed(&self) -> bool {
        matches!(self, Self::PushConstants { .. } | Self::SurfaceBytes { .. })
    }
}

impl Kernel {
    /// A kernel with no memory, resources or payload beyond r0.
    pub fn new(code: Vec<u8>, simd: Simd, stage: Stage) -> Self {
        Self {
            code,
            simd,
            stage,
            shared_bytes: 0,
            scratch_bytes: 0,
            private_bytes: 0,
            least_grfs: 0,
            surfaces: Vec::new(),
            tolerates_strays: false,
            samplers: Vec::new(),
            payload: Vec::new(),
            denormals: Denormals::default(),
        }
    }
}
