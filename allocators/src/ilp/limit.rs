//! Bounds the memory of a model before it is built.
//!
//! A model has a gap for each value in each block that it is live in, and a capacity row names every gap that
//! covers its point. Both grow with the product of a program's length and its pressure.

use genlab_model::analysis::Facts;
use genlab_model::strategy::AllocationError;

/// A coefficient takes about this much less memory than a gap with its costs.
const COEFFICIENTS_PER_GAP: usize = 8;

/// The parameter `size`: the most gaps in a model.
#[derive(Clone, Copy)]
pub(super) struct SizeLimit(pub usize);

/// Why a model or a program was not built, in words.
#[derive(Debug)]
pub(super) struct TooLarge(String);

impl SizeLimit {
    /// Takes linear time, and no memory.
    pub(super) fn admit_gaps(self, facts: &Facts) -> Result<(), TooLarge> {
        let Facts { problem, liveness, .. } = facts;
        let at_labels = problem.blocks.keys().map(|block| liveness.at_entry(problem, block).count());
        let after_operands = problem.insts.iter().map(|(inst, info)| {
            let lives_on = |value: &_| !liveness.ending_at(inst).contains(value);
            facts.used(inst).into_iter().chain(info.defined()).filter(lives_on).count()
        });
        match at_labels.chain(after_operands).sum::<usize>() {
            gaps if gaps <= self.0 => Ok(()),
            gaps => Err(TooLarge(format!("the model has {gaps} choices, and size allows {}", self.0))),
        }
    }

    /// For the capacity rows of one program.
    pub(super) fn admit_coefficients(self, count: usize) -> Result<(), TooLarge> {
        match self.0.saturating_mul(COEFFICIENTS_PER_GAP) {
            most if count <= most => Ok(()),
            most => Err(TooLarge(format!("the model has more than the {most} coefficients that size allows"))),
        }
    }
}

impl From<TooLarge> for AllocationError {
    fn from(TooLarge(why): TooLarge) -> Self {
        AllocationError::Limit(format!("{why}; raise it with ilp:size=N if there is memory for that"))
    }
}
