//! What allocators that spill first and assign afterwards have in common.

use genlab_model::analysis::Facts;
use genlab_model::problem::{Allocation, Problem, Slot, Value};
use genlab_model::strategy::{AllocationError, Allocator, Context};

use crate::assign::{SlotChoice, tree_scan};
use crate::spill_plan::SpillPlan;
use crate::switches::Switches;

/// What both phases of an allocator that spills first and assigns afterwards work from.
#[non_exhaustive]
pub struct Phase<'a> {
    /// The problem and its analyses.
    pub facts: Facts<'a>,
    /// The parameters that all allocators share.
    pub switches: Switches,
    /// The seed for tie-breaks.
    pub context: &'a Context,
}

impl<'a> Phase<'a> {
    /// Analyses a problem.
    pub fn new(problem: &'a Problem, switches: Switches, context: &'a Context) -> Self {
        Phase { facts: Facts::new(problem), switches, context }
    }

    /// The plan in which the `spilled` values have a slot only where they are defined or used, and all
    /// others have one throughout.
    pub fn spill_everywhere(&self, spilled: impl Fn(Value) -> bool) -> SpillPlan {
        let Facts { problem, liveness, ranges, .. } = &self.facts;
        let mut plan = SpillPlan::default();
        for block in problem.blocks.keys() {
            let kept = liveness.at_entry(problem, block).filter(|&value| !spilled(value));
            kept.for_each(|value| plan.keep_at_entry(block, value));
        }
        for (value, info) in problem.values.iter().filter(|&(value, _)| spilled(value)) {
            plan.release(value, info.def);
            ranges.readers(value).iter().for_each(|&reader| plan.release(value, reader));
        }
        plan
    }

    /// The assigner of `ssa` and `ilp`: a tree scan that meets tuples and reservations with moves.
    pub fn assign(&self, plan: &SpillPlan) -> Result<Allocation, AllocationError> {
        tree_scan(plan, &self.facts, self.switches, self.context, None)
    }

    /// The same scan, where `choose` picks among the slots that need equally few moves now. Panics if it
    /// picks another.
    pub fn assign_choosing(
        &self,
        plan: &SpillPlan,
        choose: impl Fn(&SlotChoice) -> Slot,
    ) -> Result<Allocation, AllocationError> {
        tree_scan(plan, &self.facts, self.switches, self.context, Some(&choose))
    }
}

/// The allocator that analyses each problem, and leaves the rest to `solve`.
pub(crate) fn allocator(
    switches: Switches,
    solve: impl Fn(&Phase) -> Result<Allocation, AllocationError> + Send + Sync + 'static,
) -> Box<dyn Allocator> {
    Box::new(Phased { switches, solve })
}

struct Phased<F> {
    switches: Switches,
    solve: F,
}

impl<F: Fn(&Phase) -> Result<Allocation, AllocationError> + Send + Sync> Allocator for Phased<F> {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        (self.solve)(&Phase::new(problem, self.switches, context))
    }
}
