//! What a run cost.
//!
//! Every cycle of every thread's life is either spent issuing or charged to one [`Stall`], so
//! `thread_cycles == issue_cycles + stalls.total()`.

use std::ops::{Index, IndexMut};

/// Why a thread could not issue its next instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stall {
    /// A source was still being computed by arithmetic.
    Dependence,
    /// The sources were ready, but the destination was still being written, or read as a payload; or its token
    /// was still taken.
    FalseDependence,
    /// The registers were ready, but the execution unit was busy.
    Pipe,
    /// Two sources had to be read from one register bank.
    BankConflict,
    /// A buffer, storage image, shared memory, private array, fence, the URB or a render target had
    /// not answered, or its queue was full; or the instruction was not in the cache.
    Memory,
    /// Likewise for a fill or spill.
    Scratch,
    /// Likewise for the sampler.
    Sampler,
    /// Other threads of the workgroup had not reached the barrier, or its reply was on the way.
    Barrier,
}

impl Stall {
    pub const ALL: [Stall; 8] = {
        use Stall::*;
        [Dependence, FalseDependence, Pipe, BankConflict, Memory, Scratch, Sampler, Barrier]
    };

    /// The name in result columns, after `stall_`.
    pub fn name(self) -> &'static str {
        ["dependence", "false_dependence", "pipe", "bank_conflict", "memory", "scratch", "sampler", "barrier"]
            [self as usize]
    }
}

/// Cycles by cause, summed over threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stalls([u64; Stall::ALL.len()]);

impl Stalls {
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl Index<Stall> for Stalls {
    type Output = u64;

    fn index(&self, cause: Stall) -> &u64 {
        &self.0[cause as usize]
    }
}

impl IndexMut<Stall> for Stalls {
    fn index_mut(&mut self, cause: Stall) -> &mut u64 {
        &mut self.0[cause as usize]
    }
}

/// One instruction's share of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct InstructionStats {
    /// The byte offset in the kernel's code.
    pub address: u32,
    /// How often a thread issued it, whatever lanes were enabled. Both threads of a fused pair issue what either runs.
    pub executions: u64,
    /// How long threads took to issue it, without bank conflicts.
    pub issue_cycles: u64,
    /// How long threads waited to issue it.
    pub stalls: Stalls,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// EU cycles on one subslice, until the last thread has ended and the last write has landed. With
    /// [repeats](crate::Options::repeats), the share of the subslice's time that their threads take up.
    pub cycles: u64,
    pub invocations: u64,
    /// Counted once per thread, whatever lanes were enabled.
    pub executed_instructions: u64,
    /// Block writes to scratch.
    pub executed_spills: u64,
    /// Block reads from scratch.
    pub executed_fills: u64,
    /// The sum of all threads' lifetimes.
    pub thread_cycles: u64,
    /// The part of `thread_cycles` spent issuing. The rest is in `stalls`.
    pub issue_cycles: u64,
    pub stalls: Stalls,
    /// The part of the [`Stall::Memory`] stalls that was spent waiting for code.
    pub fetch_stall_cycles: u64,
    /// In the order of the code.
    pub instructions: Vec<InstructionStats>,
}
