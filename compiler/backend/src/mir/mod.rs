//! Machine IR: Gen instructions on virtual registers, in basic blocks that keep their structure.
//!
//! An instruction stands for all the machine instructions that one operation takes at the shader's
//! width. Whether it runs per lane or once per thread follows from the class of what it defines, so
//! changing a register's class needs no other change.

mod classes;
mod inst;
mod intervals;
mod print;
mod verify;

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use genlab_isa::{Flag, Kernel, PayloadContent, SlotGrid, Target};

use crate::problem::{Block, BlockInfo, Loop, LoopInfo};

pub(crate) use inst::{Access, Alu, FlagScope, FlagUse, Header, Inst, Lanes, Memory, Op, Origin, Scan, Send, Src};
pub(crate) use intervals::{Interval, Intervals, PositionSet};

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Reg(u32);
entity_impl!(Reg, "%");

/// How a register's bytes belong to lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// A lane value: a dword for each lane, written under the execution mask.
    Lane,
    /// A thread value of one dword.
    Scalar,
    /// A thread value of this many whole GRFs.
    Grfs(u8),
}

/// How far lowering has come. Each level adds to what must hold, or takes from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// In SSA form. A value is a scalar if it is uniform, even where it cannot be computed as one.
    Selected,
    /// No scalar is computed from a lane value, or is a message's response.
    ClassesChosen,
    /// Immediates stand only where the hardware takes them.
    ConstantsLoaded,
    /// A predicated instruction has a flag, and no longer its condition as a source.
    FlagsAssigned,
    /// No parameter is a scalar, and a scalar may be written several times.
    ScalarsOutOfSsa,
    /// Payloads and jump arguments are plain lane values, and none is in two different tuples.
    TuplesIsolated,
}

/// A whole shader.
#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub target: &'static Target,
    pub grid: SlotGrid,
    pub level: Level,
    /// All of the kernel but its code and its scratch size.
    pub kernel: Kernel,
    /// The source's names, where the shader has them.
    pub names: Arc<SecondaryMap<Reg, Option<Arc<str>>>>,
    /// In layout order.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub loops: PrimaryMap<Loop, LoopInfo>,
    /// The blocks again, as a tree.
    pub flow: Vec<Flow>,
    pub classes: PrimaryMap<Reg, Class>,
    /// r0. It lives to the end, as spills, fills and the last message need it.
    pub header: Reg,
    /// The rest of the thread payload, in order. The entry block's label defines it.
    pub payload: Vec<(Reg, PayloadContent)>,
    /// Where planes are packed: the fragment inputs that the payload has, in order.
    pub planes: Arc<[u32]>,
    /// The pushed data that left the payload, and whose loads stand at the entry until they move to their uses.
    pub pulled: Vec<Reg>,
    /// The copies of parts of the payload, each with the register at which it must start.
    pub pinned: Vec<(Reg, u8)>,
    /// Where unmasked fills can land before they are moved under the mask. They live to the end too.
    pub staging: Vec<Reg>,
    /// The registers after r0, if spills must pass through them. From their definition on, they live to the end too.
    pub spill_data: Option<Reg>,
    /// If spills have an address for each lane: the lanes' offsets, and then where sums of those can go. Likewise.
    pub spill_addresses: Vec<Reg>,
    /// [`Function::LIVE_PIXELS`] is in use.
    pub tracks_live_pixels: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    /// A label, the body, and a terminator.
    pub insts: Vec<Inst>,
    /// Its edges, nesting and frequency.
    pub info: BlockInfo,
    /// A block that every path to this one passes through, and which lies in no loop but this one's.
    pub dominator: Option<Block>,
    /// Every lane of the thread is active here: none can be parked.
    pub converged: bool,
    /// It is an arm or the join of an `if` that selection added, so no profile has it.
    pub is_added: bool,
}

/// How blocks nest.
#[derive(Clone, Debug)]
pub(crate) enum Flow {
    Block(Block),
    /// The arms of the branch that ends the block before.
    If(Vec<Flow>, Vec<Flow>),
    Loop(Vec<Flow>),
}

/// A jump that leaves the body of its loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopExit {
    Break,
    Continue,
}

impl Function {
    pub const ENTRY: u32 = 0;
    /// The flag that holds the pixels which are covered and not demoted.
    pub const LIVE_PIXELS: Flag = Flag::F1_0;

    /// A function with r0 and no code yet.
    pub fn new(target: &'static Target, kernel: Kernel) -> Self {
        let mut classes = PrimaryMap::new();
        let header = classes.push(Class::Grfs(1));
        Function {
            target,
            grid: target.grid(kernel.simd),
            level: Level::Selected,
            kernel,
            names: Arc::default(),
            blocks: PrimaryMap::new(),
            loops: PrimaryMap::new(),
            flow: Vec::new(),
            classes,
            header,
            payload: Vec::new(),
            planes: Arc::default(),
            pulled: Vec::new(),
            pinned: Vec::new(),
            staging: Vec::new(),
            spill_data: None,
            spill_addresses: Vec::new(),
            tracks_live_pixels: false,
        }
    }

    /// A thread of a draw is a workgroup by itself.
    pub fn workgroup_threads(&self) -> u32 {
        match self.kernel.stage {
            genlab_isa::Stage::Compute { workgroup_size } => {
                workgroup_size.iter().product::<u32>().div_ceil(self.lanes().into())
            }
            _ => 1,
        }
    }

    /// The thread values that spills and fills may need anywhere.
    pub fn ever_live(&self) -> impl Iterator<Item = Reg> {
        let reserved = self.staging.iter().chain(&self.spill_addresses).copied();
        std::iter::once(self.header).chain(reserved).chain(self.spill_data)
    }

    /// The size of the thread payload, with r0.
    pub fn payload_grfs(&self) -> u32 {
        1 + self.payload.iter().map(|&(reg, _)| self.grfs(reg)).sum::<u32>()
    }

    /// Whether the lanes can read different bits.
    pub fn varies(&self, src: Src) -> bool {
        matches!(src.origin, Origin::Vector { .. }) || src.reg().is_some_and(|reg| self.is_lane(reg))
    }

    /// Whether a source is whole registers with a dword for each lane, as a part of a payload must be.
    pub fn fills_registers(&self, src: Src) -> bool {
        match src.origin {
            Origin::Vector { byte, pitch: 4, .. } => {
                u32::from(byte).is_multiple_of(self.grid.grf_bytes()) && src.ty.bytes() == 4 && !src.negate && !src.abs
            }
            _ => src.plain().is_some_and(|reg| self.is_lane(reg)),
        }
    }

    pub fn lanes(&self) -> u8 {
        self.grid.lanes()
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.values_mut().flat_map(|block| &mut block.insts)
    }

    pub fn entry_mut(&mut self) -> &mut Vec<Inst> {
        &mut self.blocks[Block::from_u32(Self::ENTRY)].insts
    }

    /// The dwords of register file that a register takes.
    pub fn dwords(&self, reg: Reg) -> u32 {
        match self.classes[reg] {
            Class::Lane => self.lanes().into(),
            Class::Scalar => 1,
            Class::Grfs(count) => self.grid.grf_dwords() * u32::from(count),
        }
    }

    /// The GRFs that a register touches.
    pub fn grfs(&self, reg: Reg) -> u32 {
        self.grid.grfs_for(self.dwords(reg))
    }

    pub fn is_lane(&self, reg: Reg) -> bool {
        self.classes[reg] == Class::Lane
    }

    /// Whether an instruction runs in each lane, and not once for the thread.
    pub fn runs_per_lane(&self, inst: &Inst) -> bool {
        inst.defs.first().is_none_or(|&def| self.is_lane(def))
    }

    /// Whether each lane's one result follows from that lane's sources alone, wherever it runs.
    pub fn is_lanewise(&self, inst: &Inst) -> bool {
        let computes = inst.is_arithmetic() || inst.op == Op::Interpolate;
        computes && inst.temp.is_none() && matches!(inst.defs[..], [def] if self.is_lane(def))
    }

    /// How many sources name each register.
    pub fn use_counts(&self) -> SecondaryMap<Reg, u32> {
        let mut counts = SecondaryMap::with_capacity(self.classes.len());
        self.insts().flat_map(Inst::uses).for_each(|reg| counts[reg] += 1);
        counts
    }

    /// Adds to `code` an instruction that computes the one result of `original` again, and gives its new register.
    pub fn rematerialise(&mut self, original: &Inst, code: &mut Vec<Inst>) -> Reg {
        let copy = self.classes.push(self.classes[original.defs[0]]);
        code.push(Inst { defs: [copy].into_iter().collect(), ..original.clone() });
        copy
    }

    /// Removes each instruction whose one result is `replaced` and no longer read.
    pub fn remove_unread(&mut self, replaced: impl Fn(Reg) -> bool) {
        let uses = self.use_counts();
        for block in self.blocks.values_mut() {
            block.insts.retain(|inst| !matches!(inst.defs[..], [def] if uses[def] == 0 && replaced(def)));
        }
    }

    /// The parameters that a block's jump defines, each with its argument.
    pub fn passed(&self, block: Block) -> impl Iterator<Item = (Reg, Src)> {
        let data = &self.blocks[block];
        let jump = data.insts.last().filter(|last| last.op == Op::Jump);
        jump.into_iter().flat_map(|jump| {
            let params = &self.blocks[data.info.successors[0]].insts[0].defs;
            params.iter().copied().zip(jump.srcs.iter().copied())
        })
    }

    /// Whether the block ends with a branch that can leave lanes waiting while the thread runs an arm. Where threads are
    /// fused any can, since the partner may go the other way.
    pub fn parks_lanes(&self, head: Block) -> bool {
        let end = self.blocks[head].insts.last().map(|it| it.op);
        matches!(end, Some(Op::Branch { divergent, .. }) if divergent || self.target.features.fused_eus)
    }

    /// Whether a block ends with a `break` or a `continue`.
    pub fn loop_exit(&self, block: Block) -> Option<LoopExit> {
        let (repeat, &[target]) = (self.loops_around(block).next()?, &self.blocks[block].info.successors[..]) else {
            return None;
        };
        if target == repeat.header {
            Some(LoopExit::Continue)
        } else {
            (!repeat.contains(target)).then_some(LoopExit::Break)
        }
    }

    /// The last block that dominates both.
    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.blocks[*later].dominator.expect("only the entry has no dominator");
        }
        a
    }

    /// A copy with other code in its blocks.
    pub fn with_blocks(&self, blocks: impl Iterator<Item = BlockData>) -> Function {
        let Function { loops, flow, classes, payload, .. } = self;
        let (loops, flow, classes, payload) = (loops.clone(), flow.clone(), classes.clone(), payload.clone());
        let (kernel, names) = (self.kernel.clone(), self.names.clone());
        let (pulled, pinned, staging) = (self.pulled.clone(), self.pinned.clone(), self.staging.clone());
        Function {
            blocks: blocks.collect(),
            loops,
            flow,
            classes,
            payload,
            kernel,
            names,
            planes: self.planes.clone(),
            pulled,
            pinned,
            staging,
            spill_addresses: self.spill_addresses.clone(),
            ..*self
        }
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = &LoopInfo> {
        let ids = std::iter::successors(self.blocks[block].info.in_loop, |&id| self.loops[id].parent);
        ids.map(|id| &self.loops[id])
    }
}
