//! The analyses that both phases of a two-phase allocator read.

use smallvec::SmallVec;

use super::{LiveRanges, Liveness, Pressure, repeated_uses};
use crate::problem::{Inst, Problem, Value};

/// A problem with the analyses that nearly every allocator needs.
#[non_exhaustive]
pub struct Facts<'a> {
    /// What is to be solved.
    pub problem: &'a Problem,
    /// What is live at block boundaries, and what dies where.
    pub liveness: Liveness,
    /// Each value's live range and readers.
    pub ranges: LiveRanges,
    /// The slots needed at each instruction.
    pub pressure: Pressure,
}

impl<'a> Facts<'a> {
    /// Runs the analyses.
    pub fn new(problem: &'a Problem) -> Self {
        let liveness = Liveness::new(problem);
        Facts { problem, pressure: Pressure::new(problem, &liveness), ranges: LiveRanges::new(problem), liveness }
    }

    /// The values that an instruction reads from slots, each once.
    pub fn used(&self, inst: Inst) -> SmallVec<[Value; 8]> {
        let mut used: SmallVec<[Value; 8]> = self.problem.insts[inst].used().collect();
        used.sort_unstable();
        used.dedup();
        used
    }

    /// How many slots an instruction leaves as it reads, and as it writes. `used` is what [`Facts::used`] gives.
    ///
    /// The first count is for values other than its uses. The second is for values other than its results, so
    /// it includes the uses that live on, except under an early clobber, where all uses are subtracted already.
    pub fn room(&self, inst: Inst, used: &[Value]) -> (usize, usize) {
        let (info, free) = (&self.problem.insts[inst], self.problem.free_at(inst).len());
        let reading = free.saturating_sub(used.len() + repeated_uses(info));
        (reading, if info.early_clobber { reading } else { free }.saturating_sub(info.defined().count()))
    }
}
