//! What allocators that spill first and assign afterwards have in common.

use genlab_model::analysis::Facts;
use genlab_model::decision::{FreeSlot, Hook, Victim};
use genlab_model::problem::Problem;
use genlab_model::strategy::Context;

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
    /// What decides in place of the spiller and the assigner of `ssa`.
    pub hooks: Hooks,
}

/// The decisions of an allocator that can be taken over.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Hooks {
    /// Which value leaves its register.
    pub eviction: Option<Hook<Victim>>,
    /// Which free slot a value takes.
    pub slot: Option<Hook<FreeSlot>>,
}

impl<'a> Phase<'a> {
    /// Analyses a problem.
    pub fn new(problem: &'a Problem, switches: Switches, context: &'a Context) -> Self {
        Phase { facts: Facts::new(problem), switches, context, hooks: Hooks::default() }
    }

    /// The same, with these hooks.
    #[must_use]
    pub fn with_hooks(self, hooks: &Hooks) -> Self {
        Phase { hooks: hooks.clone(), ..self }
    }
}
