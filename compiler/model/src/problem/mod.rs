//! The register allocation problem, and its answer.
//!
//! An allocator sees only **lane values**: one dword per lane, each filling one [`Slot`] of a fixed
//! grid and written only under the execution mask. Every lane therefore follows the control-flow
//! graph like an ordinary program, and textbook liveness is sound. Everything else in the register
//! file has been placed already and appears as [`InstInfo::reserved`].
//!
//! What holds of every [`Problem`]:
//!
//! - It is in SSA form with block parameters, and has no critical edges. Every block is reachable.
//! - Blocks and instructions are numbered in layout order. A block comes after its predecessors,
//!   back edges aside, and the blocks of a loop are adjacent, with the header first.
//! - A block starts with a [`Label`](InstKind::Label), which defines its parameters, and ends with a
//!   [`Jump`](InstKind::Jump), a [`Branch`](InstKind::Branch) or the [`End`](InstKind::End).
//! - A label reserves exactly what the terminators that lead to it reserve, so an assignment that
//!   is legal on one side of an edge is legal on the other.
//! - A value belongs to at most one tuple: all operands of several values that name it are equal.
//!   It may be an operand by itself as well. The parts of a tuple are born and die separately.
//!   No block parameter is part of a tuple.
//! - An instruction's tuple uses share no value with its other uses.

mod allocation;
mod costs;
mod slots;

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use allocation::{Allocation, Edit, Location, SolverReport, SolverStatus, SpillSlot};
pub use costs::{Cache, Cost, Effect, Machine, Port, Residency};
pub use slots::{Slot, SlotSet};

/// The trips that [`BlockInfo::frequency`], and so `spill_cost`, assumes of each loop.
pub const TRIPS_PER_LOOP: f64 = 10.0;
/// The share of a branch's frequency that each of its arms is given.
pub const SHARE_OF_ARM: f64 = 0.5;

/// 128 registers of 32 bytes. A smaller file is numbered as if it had as many.
const LEAST_FILE_DWORDS: usize = 1024;

/// A lane value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

/// An instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Inst(u32);
entity_impl!(Inst, "i");

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// A loop. An outer loop is numbered before those inside it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// What an allocator is asked to solve.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Problem {
    /// The lanes of a thread: 8, 16 or 32.
    pub simd: u32,
    /// The slots that the register budget leaves. They need not be adjacent.
    pub slots: SlotSet,
    /// The register bank of each slot of the grid, for [`InstInfo::bank_pair`].
    pub banks: Vec<u8>,
    /// The basic blocks. The first is the entry.
    pub blocks: PrimaryMap<Block, BlockInfo>,
    /// The instructions of all blocks.
    pub insts: PrimaryMap<Inst, InstInfo>,
    /// The lane values.
    pub values: PrimaryMap<Value, ValueInfo>,
    /// The loops.
    pub loops: PrimaryMap<Loop, LoopInfo>,
    /// Whether a fused partner can take the thread through any arm or trip with no lane. The reservations allow for it.
    pub fused: bool,
    /// What edits cost, and how many threads hide each other's stalls.
    pub machine: Machine,
}

/// A block's place in the control-flow graph.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BlockInfo {
    /// The indices of its instructions.
    pub range: Range<u32>,
    /// They take the locations that the arguments have at the jump, in slots or in spill slots.
    pub params: Vec<Value>,
    /// The blocks that lead here.
    pub predecessors: SmallVec<[Block; 2]>,
    /// After a branch: the `then` arm, which is the next block, and the `else` arm.
    pub successors: SmallVec<[Block; 2]>,
    /// The innermost loop around the block.
    pub in_loop: Option<Loop>,
    /// The block that ends with the innermost branch in one of whose arms this block lies.
    pub guard: Option<Block>,
    /// How often a thread is expected to run the block, by a static estimate or a profile. The entry has 1.
    pub frequency: f64,
}

/// A loop's blocks and nesting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LoopInfo {
    /// The loop's first block, and its only entry.
    pub header: Block,
    /// The loop's last block in layout order.
    pub last: Block,
    /// The innermost loop around it.
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

/// Where a value comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ValueInfo {
    /// The instruction that defines it; for a block parameter, the label.
    pub def: Inst,
    /// [`Edit::Remat`] can compute it again, in one instruction, wherever it is live.
    pub remat: bool,
}

/// An instruction's operands and constraints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct InstInfo {
    /// Its role in control flow and coalescing.
    #[serde(flatten)]
    pub kind: InstKind,
    /// The block that it lies in.
    pub block: Block,
    /// What must be in slots when the instruction starts.
    pub uses: SmallVec<[Operand; 2]>,
    /// What it writes. A value that nothing reads still needs its slot here.
    pub defs: SmallVec<[Operand; 1]>,
    /// No operand may lie here, and no lane value survives the instruction here. Edits before the
    /// instruction may write a slot unless both it and the one before it reserve the slot.
    pub reserved: SlotSet,
    /// No definition may share a slot with a use. Otherwise it may take that of a use that dies.
    pub early_clobber: bool,
    /// No two uses may share a slot, not even where one is a copy of the other.
    pub separate_uses: bool,
    /// Two uses, by index, that cost a cycle or two if they lie in different slots of one bank.
    pub bank_pair: Option<(u8, u8)>,
    /// The time that it takes, without a bank conflict. A copy within one slot takes none.
    #[serde(default)]
    pub cost: Cost,
    /// The reasons behind the reservations. They are for the checker and the cost model, and no part of the supported interface.
    #[doc(hidden)]
    pub thread_accesses: Vec<ThreadAccess>,
}

/// All that an allocator needs to know of what an instruction does. Every allocator must know every kind, so a new
/// one would be a breaking change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum InstKind {
    /// Starts a block. No edit may stand before it.
    Label,
    /// Any computation or message.
    Op,
    /// Copies its one use to its one definition, and costs nothing if they get the same slot.
    /// That slot then holds both values, so they may share it even while both are live.
    Copy,
    /// Goes to the block's one successor. The arguments need no slot: edits before the jump must
    /// bring each to where the successor expects its parameter.
    Jump {
        /// One for each parameter of the successor.
        args: Vec<Value>,
    },
    /// Goes to one of two blocks, which have no parameters and no other predecessor. Its condition
    /// is in a flag, so it has no operands.
    Branch {
        /// Lanes may go different ways.
        divergent: bool,
    },
    /// Ends the thread.
    End,
}

/// One value, or a tuple of values that must lie in consecutive slots.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Operand {
    /// The parts, from the lowest slot up.
    pub values: SmallVec<[Value; 4]>,
    /// Every part must lie in these slots: the end-of-thread range, a fixed place in the thread
    /// payload, or all but the last register for a message's response.
    #[serde(with = "slots::null_if_all")]
    pub within: SlotSet,
}

/// A read or a write of a thread value or a flag, neither of which follows the execution mask.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[doc(hidden)]
#[non_exhaustive]
pub struct ThreadAccess {
    /// Tells thread values apart.
    pub id: u32,
    /// Dwords of the register file, or from [`Problem::file_dwords`] on, flags.
    pub dwords: Range<u16>,
    /// Otherwise it is a read.
    pub write: bool,
}

impl ThreadAccess {
    /// The most flags of 16 bits that a target has. Each counts as one more dword.
    pub(crate) const FLAGS: usize = 8;

    /// A write, or else a read, of the thread value or flag `id`.
    pub fn new(id: u32, dwords: Range<u16>, write: bool) -> Self {
        ThreadAccess { id, dwords, write }
    }
}

impl Problem {
    /// A problem with no code yet, whose slots are all in one bank. `simd` is 8, 16 or 32.
    pub fn new(simd: u32, slots: SlotSet) -> Self {
        let spanned = slots.iter().last().map_or(0, |last| last.index() + 1);
        Problem {
            simd,
            slots,
            banks: vec![0; spanned.max(LEAST_FILE_DWORDS / simd as usize)],
            blocks: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            values: PrimaryMap::new(),
            loops: PrimaryMap::new(),
            fused: false,
            machine: Machine::default(),
        }
    }

    /// The dwords of the register file, as [`ThreadAccess::dwords`] numbers them.
    #[doc(hidden)]
    pub fn file_dwords(&self) -> usize {
        (self.banks.len() * self.simd as usize).max(LEAST_FILE_DWORDS)
    }

    /// The slots that lane values may occupy during an instruction.
    #[inline]
    pub fn free_at(&self, inst: Inst) -> SlotSet {
        self.slots - self.insts[inst].reserved
    }

    /// The slots that edits before an instruction may write. It must not be a label.
    pub fn free_before(&self, inst: Inst) -> SlotSet {
        self.slots - (self.insts[inst].reserved & self.insts[Inst::new(inst.index() - 1)].reserved)
    }

    /// The frequency of the instruction's block.
    #[inline]
    pub fn frequency(&self, inst: Inst) -> f64 {
        self.blocks[self.insts[inst].block].frequency
    }

    /// The number of loops around a block.
    pub fn loop_depth(&self, block: Block) -> u32 {
        self.blocks[block].in_loop.map_or(0, |id| self.loops[id].depth)
    }

    /// The arguments that a block passes to its successor.
    pub fn jump_args(&self, block: Block) -> &[Value] {
        match &self.insts[self.blocks[block].terminator()].kind {
            InstKind::Jump { args } => args,
            _ => &[],
        }
    }
}

impl BlockInfo {
    /// Its instructions, from the label to the terminator.
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = Inst> + ExactSizeIterator + use<> {
        self.range.clone().map(Inst::from_u32)
    }

    /// Its first instruction.
    #[inline]
    pub fn label(&self) -> Inst {
        Inst::from_u32(self.range.start)
    }

    /// Its last instruction.
    #[inline]
    pub fn terminator(&self) -> Inst {
        Inst::from_u32(self.range.end - 1)
    }
}

impl LoopInfo {
    /// A loop that so far has only its header.
    pub fn new(header: Block, parent: Option<Loop>, depth: u32) -> Self {
        LoopInfo { header, last: header, parent, depth }
    }

    /// Whether the block lies in this loop, or in one inside it.
    pub fn contains(&self, block: Block) -> bool {
        (self.header..=self.last).contains(&block)
    }
}

impl ValueInfo {
    /// A value that cannot be rematerialised.
    pub fn new(def: Inst) -> Self {
        ValueInfo { def, remat: false }
    }
}

impl InstInfo {
    /// An instruction with no operands and no reservations. Labels and jumps are free, and the rest have the default cost.
    pub fn new(kind: InstKind, block: Block) -> Self {
        InstInfo {
            cost: if matches!(kind, InstKind::Label | InstKind::Jump { .. }) { Cost::FREE } else { Cost::default() },
            kind,
            block,
            uses: SmallVec::new(),
            defs: SmallVec::new(),
            reserved: SlotSet::EMPTY,
            early_clobber: false,
            separate_uses: false,
            bank_pair: None,
            thread_accesses: Vec::new(),
        }
    }

    /// The uses, then the definitions: the order of [`Allocation::operands`].
    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.uses.iter().chain(&self.defs)
    }

    /// The values that it reads from slots. A jump's arguments are not among them.
    #[inline]
    pub fn used(&self) -> impl Iterator<Item = Value> + '_ {
        self.uses.iter().flat_map(|operand| operand.values.iter().copied())
    }

    /// The values that it writes. A label's parameters are not among them.
    #[inline]
    pub fn defined(&self) -> impl Iterator<Item = Value> + '_ {
        self.defs.iter().flat_map(|operand| operand.values.iter().copied())
    }
}

impl Operand {
    /// An operand that may lie anywhere.
    pub fn new(values: impl IntoIterator<Item = Value>) -> Self {
        Operand { values: values.into_iter().collect(), within: SlotSet::ALL }
    }

    /// The slots at which the operand can start, if `free` is all that it may cover.
    #[inline]
    pub fn starts(&self, free: SlotSet) -> SlotSet {
        (free & self.within).run_starts(self.values.len())
    }
}
