//! Allocators of which an outside crate writes one part. The rest is a built-in allocator's, with its
//! parameters, so a comparison with that allocator measures the part alone.

use genlab_model::problem::Allocation;
use genlab_model::strategy::{AllocationError, Allocator, Parameter, Settings, Strategy};

use crate::coloring::cost::{SpillCandidate, SpillCost};
use crate::phase::{self, Phase};
use crate::spill::Spiller;
use crate::spill_plan::SpillPlan;
use crate::switches::Switches;

/// `coloring` with another spill cost: the candidate with the lowest figure is spilled first.
///
/// `build` gets the values of `parameters` and returns the function. Figures should be positive: all
/// others count as equally low, and NaN is a panic.
pub fn with_spill_cost<F: Fn(&SpillCandidate) -> f64 + Send + Sync + 'static>(
    name: &'static str,
    summary: &'static str,
    parameters: Vec<Parameter>,
    build: impl Fn(&Settings) -> F + Send + Sync + 'static,
) -> Strategy<dyn Allocator> {
    crate::coloring::ranking_by(name, summary, parameters, move |settings| SpillCost::Given(Box::new(build(settings))))
}

/// `ssa` with another spiller, which says which values have a slot when.
///
/// `build` gets the values of `parameters` and returns the spiller. Where its plan keeps more values
/// than fit, the assigner spills more.
pub fn with_spiller<F: Fn(&Phase) -> SpillPlan + Send + Sync + 'static>(
    name: &'static str,
    summary: &'static str,
    mut parameters: Vec<Parameter>,
    build: impl Fn(&Settings) -> F + Send + Sync + 'static,
) -> Strategy<dyn Allocator> {
    parameters.extend(Switches::parameters());
    Strategy::<dyn Allocator>::new(name, summary, parameters, move |settings| {
        let spiller = build(settings);
        phase::allocator(Switches::new(settings), move |phase| phase.assign(&spiller(phase)))
    })
}

/// `ssa` with another assigner, which turns the plan of `ssa`'s spiller into an allocation.
///
/// `build` gets the values of `parameters` and returns the assigner. One that only chooses among free
/// slots calls [`Phase::assign_choosing`].
pub fn with_assigner<F: Fn(&Phase, &SpillPlan) -> Result<Allocation, AllocationError> + Send + Sync + 'static>(
    name: &'static str,
    summary: &'static str,
    mut parameters: Vec<Parameter>,
    build: impl Fn(&Settings) -> F + Send + Sync + 'static,
) -> Strategy<dyn Allocator> {
    parameters.extend(Spiller::parameters());
    Strategy::<dyn Allocator>::new(name, summary, parameters, move |settings| {
        let (spiller, assigner) = (Spiller::new(settings), build(settings));
        phase::allocator(Switches::new(settings), move |phase| assigner(phase, &spiller.plan(phase)))
    })
}
