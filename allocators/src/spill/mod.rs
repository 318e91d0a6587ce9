//! Spillers, which say which values have a slot when.

mod braun_hack;
mod eviction;
mod imitation;
mod plan;
mod prefetch;
mod recover;
mod victims;

use genlab_model::strategy::{AllocationError, Parameter, Settings, Strategy};

use crate::phase::Phase;
use crate::switches::Switches;

pub use braun_hack::{BraunHack, braun_hack};
pub use eviction::{EvictionBias, EvictionRank, Evictions};
pub use imitation::evictions_of;
pub use plan::SpillPlan;
pub use prefetch::Prefetch;
pub use recover::spiller_of;

/// The first phase of an allocator. Where its plan keeps more values than fit, the assigner spills more.
pub trait Spiller: Send + Sync {
    /// Says which values have a slot when. A block's entry may list only live values, each once; for a closure that
    /// is seen to.
    fn plan(&self, phase: &Phase) -> Result<SpillPlan, AllocationError>;
}

impl<F: Fn(&Phase) -> SpillPlan + Send + Sync> Spiller for F {
    fn plan(&self, phase: &Phase) -> Result<SpillPlan, AllocationError> {
        Ok(self(phase).normalised(&phase.facts))
    }
}

/// Declares a spiller, with the [`Switches`] after `parameters`. `build` gets their values and returns the function.
pub fn spiller<F: Fn(&Phase) -> SpillPlan + Send + Sync + 'static>(
    name: &'static str,
    summary: &'static str,
    mut parameters: Vec<Parameter>,
    build: impl Fn(&Settings) -> F + Send + Sync + 'static,
) -> Strategy<dyn Spiller> {
    parameters.extend(Switches::parameters());
    Strategy::<dyn Spiller>::new(name, summary, parameters, move |settings| Box::new(build(settings)))
}
