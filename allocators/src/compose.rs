//! Allocators that are a spiller and then an assigner.

use genlab_model::problem::{Allocation, Problem};
use genlab_model::strategy::{AllocationError, Allocator, Context, Parameter, Settings, Strategy};

use crate::assign::{Assigner, assigner, tree_scan};
use crate::early_fills::with_early_fills;
use crate::phase::{Hooks, Phase};
use crate::spill::{SpillPlan, Spiller, braun_hack, spiller};
use crate::switches::Switches;

/// The allocator that runs a spiller and then an assigner. It has the parameters of both, the [`Switches`] and
/// `early-fills`.
pub fn compose(
    name: &'static str,
    summary: &'static str,
    spiller: &Strategy<dyn Spiller>,
    assigner: &Strategy<dyn Assigner>,
) -> Strategy<dyn Allocator> {
    with_switches(
        &spiller.zip(assigner, name, summary, |spiller, assigner| Box::new((spiller, assigner, Hooks::default()))),
    )
}

/// `ssa` with another spiller, under that spiller's name.
pub fn ssa_with_spiller(spiller: &Strategy<dyn Spiller>) -> Strategy<dyn Allocator> {
    compose(spiller.name(), spiller.summary(), spiller, &tree_scan())
}

/// `ssa` with another assigner, under that assigner's name, and with its parameters first.
pub fn ssa_with_assigner(assigner: &Strategy<dyn Assigner>) -> Strategy<dyn Allocator> {
    let (name, summary) = (assigner.name(), assigner.summary());
    with_switches(
        &assigner
            .zip(&braun_hack(), name, summary, |assigner, spiller| Box::new((spiller, assigner, Hooks::default()))),
    )
}

/// `ssa` with hooks, under their name, and with their parameters first.
pub fn ssa_with_hooks(hooks: &Strategy<Hooks>) -> Strategy<dyn Allocator> {
    let phases = braun_hack().zip(&tree_scan(), "", "", |spiller, assigner| Box::new((spiller, assigner)));
    with_switches(&hooks.zip(&phases, hooks.name(), hooks.summary(), |hooks, it| Box::new((it.0, it.1, *hooks))))
}

/// `ssa` with the [`spiller`] that the same arguments declare.
pub fn with_spiller<F: Fn(&Phase) -> SpillPlan + Send + Sync + 'static>(
    name: &'static str,
    summary: &'static str,
    parameters: Vec<Parameter>,
    build: impl Fn(&Settings) -> F + Send + Sync + 'static,
) -> Strategy<dyn Allocator> {
    ssa_with_spiller(&spiller(name, summary, parameters, build))
}

/// `ssa` with the [`assigner`] that the same arguments declare.
pub fn with_assigner<F: Fn(&Phase, &SpillPlan) -> Result<Allocation, AllocationError> + Send + Sync + 'static>(
    name: &'static str,
    summary: &'static str,
    parameters: Vec<Parameter>,
    build: impl Fn(&Settings) -> F + Send + Sync + 'static,
) -> Strategy<dyn Allocator> {
    ssa_with_assigner(&assigner(name, summary, parameters, build))
}

type Phases = (Box<dyn Spiller>, Box<dyn Assigner>, Hooks);

/// A [`Phase`] has the switches, even if neither part declares them.
fn with_switches(phases: &Strategy<Phases>) -> Strategy<dyn Allocator> {
    let switches = Strategy::new("", "", Switches::parameters(), |settings| Box::new(Switches::new(settings)));
    let plain = phases.zip::<_, dyn Allocator>(&switches, phases.name(), phases.summary(), |phases, switches| {
        Box::new(TwoPhase { switches: *switches, spiller: phases.0, assigner: phases.1, hooks: phases.2 })
    });
    with_early_fills(&plain, true)
}

struct TwoPhase {
    switches: Switches,
    spiller: Box<dyn Spiller>,
    assigner: Box<dyn Assigner>,
    hooks: Hooks,
}

impl Allocator for TwoPhase {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        let phase = Phase::new(problem, self.switches, context).with_hooks(&self.hooks);
        self.assigner.assign(&phase, &self.spiller.plan(&phase)?)
    }
}
