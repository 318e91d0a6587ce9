//! Linear scan with lifetime holes and interval splitting, on SSA form.
//!
//! It follows Wimmer and Mössenböck, *Optimized Interval Splitting in a Linear Scan Register Allocator*
//! (VEE 2005), and Wimmer and Franz, *Linear Scan Register Allocation on SSA Form* (CGO 2010). Intervals
//! get slots in order of their start. One that finds none free takes that of the interval which is used
//! last, or is spilled itself. Splits move out of loops, and the shared resolution places the stores
//! and mends the edges. Reservations play the part of the papers' fixed intervals.
//!
//! The papers have no tuples. Here hints steer the parts into place, and an instruction with constraints
//! pins all its operands at once, splitting whatever lies in the way.

mod intervals;
mod loops;
mod scan;

use genlab_model::analysis::{Facts, LiveRanges, Liveness};
use genlab_model::problem::{Allocation, Problem};
use genlab_model::strategy::{AllocationError, Allocator, Context, Parameter, Strategy};

use crate::assign::Assigner;
use crate::phase::Phase;
use crate::spill::{EvictionBias, SpillPlan};
use crate::switches::Switches;

pub(crate) fn strategy() -> Strategy<dyn Allocator> {
    declare("Wimmer's linear scan, with lifetime holes and interval splitting").map::<dyn Allocator>(|it| it)
}

pub(crate) fn assigner() -> Strategy<dyn Assigner> {
    declare("Scans the intervals that the spiller leaves, and splits what finds no slot").map::<dyn Assigner>(|it| it)
}

fn declare(summary: &'static str) -> Strategy<LinearScan> {
    let hoist = Parameter::switch("hoist", "Move split positions out of loops", true);
    let parameters = Switches::parameters().into_iter().chain(EvictionBias::parameters()).chain([hoist]).collect();
    Strategy::new("linear-scan", summary, parameters, |settings| {
        let (switches, bias) = (Switches::new(settings), EvictionBias::new(settings));
        Box::new(LinearScan { switches, bias, hoist: settings.switch("hoist") })
    })
}

struct LinearScan {
    switches: Switches,
    bias: EvictionBias,
    hoist: bool,
}

impl Allocator for LinearScan {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        let (liveness, ranges) = (Liveness::new(problem), LiveRanges::new(problem));
        let assignment = scan::run(self, problem, &liveness, &ranges, None, context)?;
        Ok(assignment.resolve(problem, &liveness, &self.switches))
    }
}

impl Assigner for LinearScan {
    fn assign(&self, phase: &Phase, plan: &SpillPlan) -> Result<Allocation, AllocationError> {
        let Facts { problem, liveness, ranges, .. } = &phase.facts;
        let assignment = scan::run(self, problem, liveness, ranges, Some(plan), phase.context)?;
        Ok(assignment.resolve(problem, liveness, &self.switches))
    }
}
