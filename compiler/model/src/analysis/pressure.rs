//! How many slots lane values need at each instruction if nothing is spilled.
//!
//! It is a count: it ignores that tuples must be contiguous, and that a copy may share its source's slot.

use cranelift_entity::EntityRef;

use super::{Liveness, writes};
use crate::problem::{Inst, InstInfo, Problem};

/// The register pressure of a [`Problem`], in slots.
pub struct Pressure(Vec<u32>);

impl Pressure {
    /// Counts the live values at each instruction.
    pub fn new(problem: &Problem, liveness: &Liveness) -> Self {
        let mut needed = Vec::with_capacity(problem.insts.len());
        for (block, info) in &problem.blocks {
            let mut live = liveness.live_in(block).len();
            for inst in info.insts() {
                let (info, ending) = (&problem.insts[inst], liveness.ending_at(inst));
                let defined = writes(problem, inst).count();
                let last_read = ending.iter().filter(|&&value| problem.values[value].def != inst).count();
                let reading = live + repeated_uses(info);
                let writing = defined + if info.early_clobber { reading } else { live - last_read };
                // A parameter that nothing reads is never written.
                let unwritten = if info.defs.is_empty() { ending.len() - last_read } else { 0 };
                needed.push(reading.max(writing - unwritten) as u32);
                live = live + defined - ending.len();
            }
        }
        Pressure(needed)
    }

    /// The slots needed during an instruction, with dead definitions and early clobbers.
    pub fn at(&self, inst: Inst) -> u32 {
        self.0[inst.index()]
    }

    /// The most that any instruction needs.
    pub fn max(&self) -> u32 {
        self.0.iter().copied().max().unwrap_or(0)
    }

    /// By how many slots an instruction exceeds what the budget and its reservations leave.
    pub fn excess(&self, problem: &Problem, inst: Inst) -> u32 {
        self.at(inst).saturating_sub(problem.free_at(inst).len() as u32)
    }

    /// Whether no instruction has an excess.
    pub fn fits(&self, problem: &Problem) -> bool {
        problem.insts.keys().all(|inst| self.excess(problem, inst) == 0)
    }
}

/// The uses that need a second slot for a value which another use reads too.
pub fn repeated_uses(info: &InstInfo) -> usize {
    let repeats = |&index: &usize| {
        let this = &info.uses[index];
        let mut same = info.uses[..index].iter().filter(|earlier| earlier.values == this.values).peekable();
        same.peek().is_some() && same.all(|earlier| info.separate_uses || (earlier.within & this.within).is_empty())
    };
    (1..info.uses.len()).filter(repeats).count()
}
