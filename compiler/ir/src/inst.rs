//! Instructions.
//!
//! The lanes of a thread run an instruction together. Where that touches memory they do so in
//! ascending order, each finishing all its components before the next starts.

use genlab_semantics::{AtomicOp, Op};
use smallvec::SmallVec;

use crate::{BufferId, ImageId, SamplerId, Value, Variable};

/// An input of an instruction or of a region's exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operand {
    Value(Value),
    Const(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub kind: InstKind,
    pub operands: SmallVec<[Operand; 3]>,
    pub results: SmallVec<[Value; 2]>,
    /// The source forbids rewrites that change the rounding of this result.
    pub exact: bool,
}

/// What an instruction does. Each variant lists `operands -> results`.
///
/// An image's coordinates are [`ImageInfo::coordinates`](crate::ImageInfo::coordinates) operands,
/// the array layer last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InstKind {
    /// `the operation's operands -> result`.
    Arith(Op),
    /// `-> value`.
    System(SystemValue),
    /// `byte address -> 1 to 4 consecutive dwords`, or one narrower item, zero-extended.
    /// Address bits below the width are ignored, and an item out of bounds reads as zero.
    Load { space: Space, width: Width },
    /// `byte address, 1 to 4 dwords or one narrower item ->`. An item out of bounds is dropped.
    Store { space: Space, width: Width },
    /// `byte address, data -> old value`, or no result if nothing reads it.
    Atomic { space: Space, op: AtomicOp },
    /// `-> size in bytes`.
    BufferSize(BufferId),
    /// `dword index -> value`. The index is unsigned and clamped to the variable.
    LoadVariable(Variable),
    /// `dword index, value ->`, clamped likewise.
    StoreVariable(Variable),
    /// `integer coordinates, level -> r, g, b, a` of a sampled image.
    Fetch(ImageId),
    /// `float coordinates, level of detail -> r, g, b, a`.
    SampleLod { image: ImageId, sampler: SamplerId },
    /// `level -> width, height, depth or layers, levels`, as `Image::query` gives them.
    ImageSize(ImageId),
    /// `integer coordinates -> r, g, b, a` of a storage image.
    ImageLoad(ImageId),
    /// `integer coordinates, r, g, b, a ->`.
    ImageStore(ImageId),
    /// `integer coordinates, data -> old value`, or no result.
    ImageAtomic { image: ImageId, op: AtomicOp },
    /// Waits for every thread of the workgroup. No access to writable memory moves across it.
    Barrier,
    /// Completes earlier accesses to buffers and images, or only to shared memory, before later ones.
    Fence { global: bool },
}

/// Memory with byte addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Space {
    Buffer(BufferId),
    /// The workgroup's shared memory, which starts as zeros.
    Shared,
    /// Push constants; read-only.
    Push,
    /// The shader's own tables; read-only.
    Constant,
}

/// The size of an item in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    Byte,
    Word,
    Dword,
}

impl Width {
    pub fn bytes(self) -> u32 {
        match self {
            Width::Byte => 1,
            Width::Word => 2,
            Width::Dword => 4,
        }
    }
}

/// What the dispatch tells an invocation. Front ends derive the other built-in variables from these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SystemValue {
    /// Thread number in the workgroup × SIMD width + lane.
    LocalIndex,
    /// Along axis 0, 1 or 2.
    WorkgroupId(u8),
    /// Along axis 0, 1 or 2.
    WorkgroupCount(u8),
}
