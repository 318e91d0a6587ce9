//! Assigners, which give slots to the values that a spiller lets have one.

mod preferences;
mod slot_choice;
mod tree_scan;

use genlab_model::problem::Allocation;
use genlab_model::strategy::{AllocationError, Parameter, Settings, Strategy};

use crate::phase::Phase;
use crate::spill::SpillPlan;
use crate::switches::Switches;

pub use preferences::Preferences;
pub use slot_choice::SlotChoice;
pub use tree_scan::tree_scan;

/// The second phase of an allocator.
pub trait Assigner: Send + Sync {
    /// A right allocation for any plan. Where the plan keeps more values than it can place, it spills more.
    fn assign(&self, phase: &Phase, plan: &SpillPlan) -> Result<Allocation, AllocationError>;
}

impl<F: Fn(&Phase, &SpillPlan) -> Result<Allocation, AllocationError> + Send + Sync> Assigner for F {
    fn assign(&self, phase: &Phase, plan: &SpillPlan) -> Result<Allocation, AllocationError> {
        self(phase, plan)
    }
}

/// Declares an assigner, with the [`Switches`] after `parameters`. `build` gets their values and returns the
/// function. One that only chooses among free slots calls [`Phase::assign_choosing`].
pub fn assigner<F: Fn(&Phase, &SpillPlan) -> Result<Allocation, AllocationError> + Send + Sync + 'static>(
    name: &'static str,
    summary: &'static str,
    mut parameters: Vec<Parameter>,
    build: impl Fn(&Settings) -> F + Send + Sync + 'static,
) -> Strategy<dyn Assigner> {
    parameters.extend(Switches::parameters());
    Strategy::<dyn Assigner>::new(name, summary, parameters, move |settings| Box::new(build(settings)))
}
