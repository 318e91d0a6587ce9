//! Exact spilling by integer linear programming, and then assignment.
//!
//! The split into two phases is that of Appel and George, *Optimal Spilling for CISC Machines with Few
//! Registers* (PLDI 2001). The model has one variable for each gap between uses and pays for a store
//! only once, as in Farach-Colton and Liberatore, *On Local Register Allocation* (2000), and extends
//! that over the edges of the control-flow graph. It starts from the plan of the `ssa` allocator, whose
//! assignment it shares, and gives that allocator's answer unless its own is at least as cheap.

mod capacity;
mod costs;
mod model;
mod program;
mod search;
#[cfg(test)]
mod tests;

use genlab_backend::analysis::SpillPlan;
use genlab_backend::problem::{Allocation, Problem, SolverReport, SolverStatus};
use genlab_backend::strategy::{AllocationError, Allocator, Context, Parameter, Strategy};

use crate::facts::Facts;
use crate::ssa::Spiller;
use costs::Prices;
use model::Model;
use search::Budget;

pub(crate) fn strategy() -> Strategy<dyn Allocator> {
    let mut parameters = Spiller::parameters();
    parameters.extend([
        Parameter::integer("whole", "The most choices for which the whole model is solved", 2000, 0..=1_000_000),
        Parameter::integer("window", "The choices in each window of a larger model", 400, 8..=100_000),
        Parameter::integer("total", "The choices of all windows together", 25_000, 0..=100_000_000),
        Parameter::integer("effort", "Branch-and-bound nodes times choices, in one solve", 3000, 1..=1_000_000_000_000),
        Parameter::real("remat-cost", "The price of computing a value again, where a fill has 1", 0.0625, 0.0..=1.0),
    ]);
    let summary = "Exact spilling by integer linear programming, then tree-scan assignment";
    Strategy::<dyn Allocator>::new("ilp", summary, parameters, |settings| {
        let size = |name: &str| settings.integer(name) as usize;
        let budget = Budget {
            whole: size("whole"),
            window: size("window"),
            total: size("total"),
            effort: settings.integer("effort") as u64,
        };
        let heuristic = Spiller::new(settings);
        Box::new(Ilp {
            heuristic,
            prices: Prices { switches: heuristic.switches, remat: settings.real("remat-cost") },
            budget,
        })
    })
}

struct Ilp {
    heuristic: Spiller,
    prices: Prices,
    budget: Budget,
}

impl Allocator for Ilp {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        let facts = Facts::new(problem);
        let assign =
            |plan: &SpillPlan| plan.assign(problem, &facts.liveness, &facts.ranges, self.prices.switches, context);
        let first_plan = self.heuristic.plan(&facts, context);
        let first = assign(&first_plan)?;
        if facts.pressure.fits(problem) {
            return Ok(with_report(first, SolverStatus::NotNeeded, (0.0, 0), Some(0.0)));
        }
        let model = Model::new(&facts, self.prices);
        let start = model.choice_of(problem, &first_plan);
        let solution = search::improve(&model, &start, self.budget);
        let [before, after] = [&start, &solution.choice].map(|choice| (model.cost(choice), model.messages(choice)));
        let bound =
            if solution.is_optimal { Some(after.0) } else { solution.bound.map(|bound| bound.clamp(0.0, after.0)) };
        let status = if solution.is_optimal { SolverStatus::Optimal } else { SolverStatus::Feasible };
        if after.0 >= before.0 {
            return Ok(with_report(
                first,
                if solution.is_optimal { status } else { SolverStatus::Fallback },
                before,
                bound,
            ));
        }
        // The model does not see everything, so a better plan can still give a worse allocation.
        let second = assign(&model.plan_of(problem, &solution.choice))?;
        Ok(if second.spill_cost(problem) <= first.spill_cost(problem) {
            with_report(second, status, after, bound)
        } else {
            with_report(first, SolverStatus::Fallback, before, bound)
        })
    }
}

/// `planned` is the cost in the model, and the number of spills and fills, of the plan that was assigned.
fn with_report(
    mut allocation: Allocation,
    status: SolverStatus,
    planned: (f64, u32),
    bound: Option<f64>,
) -> Allocation {
    let messages = allocation.edits.iter().filter(|(_, edit)| edit.spill_slot().is_some()).count() as u32;
    let repair_spills = messages.saturating_sub(planned.1);
    allocation.solver = Some(SolverReport { status, cost: Some(planned.0), bound, repair_spills });
    allocation
}
