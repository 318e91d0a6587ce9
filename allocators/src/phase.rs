//! What allocators that spill first and assign afterwards have in common.

use genlab_model::analysis::Facts;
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
}

impl<'a> Phase<'a> {
    /// Analyses a problem.
    pub fn new(problem: &'a Problem, switches: Switches, context: &'a Context) -> Self {
        Phase { facts: Facts::new(problem), switches, context }
    }
}
