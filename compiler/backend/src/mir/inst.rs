//! Machine instructions on virtual registers.

use std::ops::Range;

use genlab_ir::LineTag;
use genlab_isa::{Condition, Flag, Form, Message, Opcode, Target, Type};
use smallvec::SmallVec;

use super::Reg;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Inst {
    pub op: Op,
    pub defs: SmallVec<[Reg; 4]>,
    pub srcs: SmallVec<[Src; 3]>,
    /// Whole GRFs for the instruction's own use.
    pub temp: Option<Reg>,
    /// Once flags are placed: the one that it reads if it is predicated, or else writes.
    pub flag: Option<FlagUse>,
    pub line: LineTag,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    /// Starts a block and defines its parameters.
    Label,
    /// Takes registers, and writes nothing.
    Undefined,
    Alu(Alu),
    /// Picks one of two sources. Like a branch, it has its condition as a last source, which holds
    /// if it is not zero, until flags are placed.
    Select {
        invert: bool,
    },
    /// The high dword of a product, by way of the accumulator.
    MulHigh,
    /// Likewise its low dword.
    MulLow,
    /// A float as a half in the low word, with zeros above.
    ToHalf,
    /// Arithmetic on doubles, until `pack_qwords`. A double is two sources or two results: its low dword and its high one,
    /// which has the modifiers. A single source is a dword that is converted.
    Double(Alu),
    /// A thread value with a qword for each of some lanes, from their low dwords and any high ones.
    Pack(Lanes),
    /// One instruction on packed doubles. Its result is packed too: a qword for each lane, whatever its type.
    Packed(Alu, Lanes),
    /// Compares packed doubles. Its sources are two for each register of lanes, or two for all.
    PackedCompare(Condition),
    /// A lane value from the low or high dwords of a packed value for each register of lanes.
    Unpack {
        high: bool,
    },
    /// Lane 0 of a lane value, as a scalar. Only where that lane is active.
    FirstLane,
    /// A thread value of whole GRFs, from another.
    CopyGrfs,
    /// The numbers of the lanes, as words.
    LaneNumbers,
    /// `first` plus four times the number of each of so many lanes.
    LaneOffsets {
        ty: Type,
        lanes: u8,
        first: u32,
    },
    /// The header of messages to private memory, made from r0.
    ScratchHeader,
    /// Constants at a fixed byte offset, read through the constant cache.
    BlockLoad {
        surface: u8,
        offset: u32,
    },
    Send(Send),
    /// A message that takes only one register of lanes at a time, whose payload and response pass through `temp`.
    NarrowSend(Send),
    /// Waits for the workgroup's other threads. Its source is r0.
    Barrier,
    /// Orders memory accesses. With r0 as a source, it also waits until earlier ones are visible.
    Fence,
    /// Likewise for shared memory, with a message of its own.
    SharedFence,
    /// A thread value with a header from the first source, and then the others in one piece of lanes, from `first` on.
    JoinPayload {
        header: Header,
        first: u8,
    },
    /// A sampler message's header: r0, with `control` in dword 2 and the sampler table `state` bytes on. It enables
    /// as many first `channels` as the response has.
    SamplerHeader {
        control: u32,
        state: u32,
        channels: u8,
    },
    /// A render target write's header, from r0 and the pixel header of that `half`. Its mask is of the live pixels, or
    /// comes from a third source.
    TargetHeader {
        target: u32,
        half: u8,
    },
    /// `pln`, of a plane and a barycentric set for each 16 lanes.
    Interpolate,
    /// The u or the v of each lane, from a barycentric set for each 16 lanes.
    Barycentric {
        v: bool,
    },
    /// A lane value from one thread value for each 16 lanes.
    Join,
    /// The pixels' x or y as words, from a pixel header for each 16 lanes.
    PixelCoordinate {
        y: bool,
    },
    /// Starts the flag of live pixels, from a pixel header for each 16 lanes.
    LoadCoverage,
    /// Takes the lanes whose source is not zero out of the live pixels.
    Demote {
        invert: bool,
    },
    /// Sends the quads with no live pixel to the last message.
    Halt,
    /// All ones in the lanes whose pixel is not live.
    IsHelper,
    /// With `temp`, it works on a copy in which inactive lanes are zero, as do the next two.
    Derivative {
        y: bool,
        fine: bool,
    },
    /// Reads a value at a lane index.
    Shuffle,
    Scan(Scan),
    /// A bit for each active lane whose source is not zero. It needs a flag to itself.
    Ballot {
        invert: bool,
    },
    /// Its sources are the arguments.
    Jump,
    Branch {
        invert: bool,
        divergent: bool,
    },
    /// Ends a compute thread.
    End,
}

/// The lanes that a packed value is for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lanes {
    /// As many as it holds, from this one on. It is written under their mask.
    From(u8),
    /// It is uniform, and written without the mask.
    All,
}

/// One arithmetic, logic, move or math instruction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Alu {
    pub opcode: Opcode,
    /// The destination's type.
    pub ty: Type,
    pub saturate: bool,
    pub condition: Option<Condition>,
    /// Of `bfn`.
    pub truth_table: u8,
}

/// A message whose sources are its payload and whose definitions are its response.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Send {
    pub message: Message,
    /// This many first sources are thread values: one header, or a header or the addresses for each 16 lanes.
    pub headers: u8,
    /// How many sources make up the first payload; the others make up the second.
    pub split: u8,
    pub access: Access,
    /// It is the last block's terminator.
    pub ends_thread: bool,
    /// Its payloads are no tuples: each part may lie anywhere, and may be a thread value with a dword for each lane.
    pub gathers: bool,
    /// It writes its header just before its lane data, which has room for that. See `join_payloads`.
    pub joined: Option<Header>,
}

/// How a header is written where the payload needs it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Header {
    Copied,
    /// As by [`Op::SamplerHeader`].
    Sampler {
        control: u32,
        state: u32,
        channels: u8,
    },
    /// It lets all lanes take part in a typed message.
    Typed,
}

/// A scan or a reduction across the lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scan {
    pub alu: Alu,
    pub identity: u32,
    pub exclusive: bool,
    /// For a reduction, the lanes that share a result.
    pub cluster: Option<u8>,
}

/// What an instruction does to memory that anything writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    None,
    Read(Memory),
    /// Atomics and volatile loads too.
    Write(Memory),
    /// Counts as a write to all memory that other threads see.
    Fence,
}

/// Accesses to different memories are independent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Memory {
    /// Writable buffers and images, any of which may be the same memory.
    Global,
    Shared,
    Private(u32),
    /// The invocation's output record.
    Outputs,
    /// Which pixels are live, and the render targets that they write.
    Coverage,
    /// A part of scratch that holds spills, by its offset.
    Spill(u16),
}

/// The flag that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FlagUse {
    pub flag: Flag,
    /// Tells the contents of flags apart, for the checker.
    pub id: u32,
    pub scope: FlagScope,
}

/// Which bits of a flag an instruction writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FlagScope {
    /// Those of the active lanes.
    Active,
    /// Bit 0, from a thread value. That serves only scalar instructions.
    First,
    /// All, from a thread value.
    All,
}

/// A source operand, with its type and modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Src {
    pub origin: Origin,
    pub ty: Type,
    pub negate: bool,
    pub abs: bool,
}

/// Where a source's bits come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    /// `byte` counts from the start of a lane's dword, or of a thread value.
    Reg {
        reg: Reg,
        byte: u16,
    },
    /// A thread value with an element for each lane, `pitch` bytes apart.
    Vector {
        reg: Reg,
        byte: u16,
        pitch: u8,
    },
    Immediate(u32),
}

impl Src {
    pub fn new(origin: Origin) -> Self {
        Src { origin, ty: Type::UD, negate: false, abs: false }
    }

    pub fn at(reg: Reg, byte: u16) -> Self {
        Src::new(Origin::Reg { reg, byte })
    }

    pub fn of(reg: Reg) -> Self {
        Src::at(reg, 0)
    }

    pub fn vector(reg: Reg, ty: Type) -> Self {
        Src::new(Origin::Vector { reg, byte: 0, pitch: ty.bytes() as u8 }).typed(ty)
    }

    pub fn immediate(bits: u32) -> Self {
        Src::new(Origin::Immediate(bits))
    }

    pub fn typed(self, ty: Type) -> Self {
        Src { ty, ..self }
    }

    /// A narrower item, `offset` bytes into the dword.
    pub fn part(self, ty: Type, offset: u16) -> Self {
        let origin = match self.origin {
            Origin::Reg { reg, byte } => Origin::Reg { reg, byte: byte + offset },
            Origin::Immediate(bits) => Origin::Immediate(bits >> (8 * offset)),
            Origin::Vector { reg, byte, pitch } => Origin::Vector { reg, byte: byte + offset, pitch },
        };
        Src { origin, ty, ..self }
    }

    pub fn reg(self) -> Option<Reg> {
        match self.origin {
            Origin::Reg { reg, .. } | Origin::Vector { reg, .. } => Some(reg),
            Origin::Immediate(_) => None,
        }
    }

    /// The register, if the source reads its first dword unchanged.
    pub fn plain(self) -> Option<Reg> {
        match self.origin {
            Origin::Reg { reg, byte: 0 } if !self.negate && !self.abs && self.ty.bytes() == 4 => Some(reg),
            _ => None,
        }
    }

    pub fn is_immediate(self) -> bool {
        self.reg().is_none()
    }

    pub fn rename(&mut self, to: Reg) {
        if let Origin::Reg { reg, .. } | Origin::Vector { reg, .. } = &mut self.origin {
            *reg = to;
        }
    }
}

impl Send {
    /// Whether it starts with a 64-bit address: two lane values, which `pack_qwords` makes thread values.
    pub fn is_a64(self) -> bool {
        use Message::*;
        matches!(
            self.message,
            A64UntypedRead { .. }
                | A64UntypedWrite { .. }
                | A64ScatteredRead { .. }
                | A64ScatteredWrite { .. }
                | Lsc(genlab_isa::Lsc { address_bytes: 8, .. })
        )
    }

    /// The sources that make up each of its payloads of lane values, given how many it has in all.
    pub fn payloads(self, sources: usize) -> impl Iterator<Item = Range<usize>> {
        let split = usize::from(self.split);
        [usize::from(self.headers)..split, split..sources].into_iter().filter(|payload| !payload.is_empty())
    }
}

impl Scan {
    /// Whether a lane's operand must first be moved to that lane, which only an integer instruction may do.
    pub fn shifts_as_integers(self, target: &Target) -> bool {
        target.restrictions.lanes_stay_in_place && (self.alu.ty.is_float() || self.alu.opcode == Opcode::Mul)
    }

    pub fn multiplies_by_words(self, target: &Target) -> bool {
        self.alu.opcode == Opcode::Mul && !self.alu.ty.is_float() && !target.features.dword_multiply
    }
}

impl Alu {
    pub fn new(opcode: Opcode, ty: Type) -> Self {
        Alu { opcode, ty, saturate: false, condition: None, truth_table: 0 }
    }

    pub fn when(self, condition: Condition) -> Self {
        Alu { condition: Some(condition), ..self }
    }
}

impl Inst {
    pub fn new(op: Op, defs: impl IntoIterator<Item = Reg>, srcs: impl IntoIterator<Item = Src>) -> Self {
        let (defs, srcs) = (defs.into_iter().collect(), srcs.into_iter().collect());
        Inst { op, defs, srcs, temp: None, flag: None, line: LineTag::default() }
    }

    pub fn mov(def: Reg, src: Src) -> Self {
        Inst::new(Op::Alu(Alu::new(Opcode::Mov, src.ty)), [def], [src])
    }

    pub fn uses(&self) -> impl Iterator<Item = Reg> + '_ {
        self.srcs.iter().filter_map(|src| src.reg())
    }

    /// Its definitions and its temporary.
    pub fn writes(&self) -> impl Iterator<Item = Reg> + '_ {
        self.defs.iter().copied().chain(self.temp)
    }

    pub fn access(&self) -> Access {
        match self.op {
            Op::Send(send) | Op::NarrowSend(send) => send.access,
            Op::Barrier | Op::Fence | Op::SharedFence => Access::Fence,
            Op::LoadCoverage | Op::Demote { .. } | Op::Halt => Access::Write(Memory::Coverage),
            Op::IsHelper | Op::TargetHeader { .. } => Access::Read(Memory::Coverage),
            _ => Access::None,
        }
    }

    pub fn is_message(&self) -> bool {
        matches!(self.op, Op::Send(_) | Op::NarrowSend(_))
    }

    /// Whether it is one instruction that does not go to the math unit.
    pub fn is_cheap(&self) -> bool {
        matches!(self.op, Op::Alu(alu) if !alu.opcode.is_math())
    }

    pub fn ends_thread(&self) -> bool {
        matches!(self.op, Op::End | Op::Send(Send { ends_thread: true, .. }))
    }

    pub fn is_predicated(&self) -> bool {
        matches!(self.op, Op::Select { .. } | Op::Branch { .. })
    }

    /// Whether it can run once for the thread, given sources that are thread values.
    pub fn is_arithmetic(&self) -> bool {
        matches!(self.op, Op::Alu(_) | Op::Select { .. } | Op::MulHigh | Op::MulLow | Op::ToHalf)
    }

    /// Likewise, but it may have two results.
    pub fn computes(&self) -> bool {
        self.is_arithmetic() || matches!(self.op, Op::Double(_))
    }

    /// The register that it only copies, if it does no more.
    pub fn copied(&self) -> Option<Reg> {
        let moves = match self.op {
            Op::Alu(alu) => alu == Alu::new(Opcode::Mov, self.srcs[0].ty),
            op => op == Op::FirstLane,
        };
        if moves { self.srcs[0].plain() } else { None }
    }

    /// Whether the hardware can take an immediate as this source. Payloads and arguments can: they
    /// are moved into place anyway.
    pub fn takes_immediate(&self, index: usize) -> bool {
        match self.op {
            Op::Alu(Alu { opcode, .. }) => match opcode.form() {
                Form::Unary => opcode == Opcode::Mov,
                Form::Binary => index == 1,
                // Selection gives a constant a type of 16 bits only where the target takes it so.
                Form::Ternary => index != 1 && self.srcs[index].ty.bytes() == 2,
                _ => false,
            },
            Op::Select { .. } | Op::MulHigh | Op::MulLow => index == 1,
            Op::ToHalf | Op::Branch { .. } | Op::Demote { .. } => false,
            _ => true,
        }
    }
}
