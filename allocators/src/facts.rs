//! The analyses that both phases of a two-phase allocator read.

use genlab_backend::analysis::{LiveRanges, Liveness, Pressure, repeated_uses};
use genlab_backend::problem::{Inst, Problem, Value};
use smallvec::SmallVec;

pub(crate) struct Facts<'a> {
    pub problem: &'a Problem,
    pub liveness: Liveness,
    pub ranges: LiveRanges,
    pub pressure: Pressure,
}

impl<'a> Facts<'a> {
    pub(crate) fn new(problem: &'a Problem) -> Self {
        let liveness = Liveness::new(problem);
        Facts { problem, pressure: Pressure::new(problem, &liveness), ranges: LiveRanges::new(problem), liveness }
    }

    /// The values that an instruction reads from slots, each once.
    pub(crate) fn used(&self, inst: Inst) -> SmallVec<[Value; 8]> {
        let mut used: SmallVec<[Value; 8]> = self.problem.insts[inst].used().collect();
        used.sort_unstable();
        used.dedup();
        used
    }

    /// The slots that an instruction leaves to other values as it reads, and to all but its results as
    /// it writes. Under an early clobber its uses are not among those either.
    pub(crate) fn room(&self, inst: Inst, used: &[Value]) -> (usize, usize) {
        let (info, free) = (&self.problem.insts[inst], self.problem.free_at(inst).len());
        let reading = free.saturating_sub(used.len() + repeated_uses(info));
        (reading, if info.early_clobber { reading } else { free }.saturating_sub(info.defined().count()))
    }
}
