//! Belady's rule, corrected for cost: evict the value that is needed last, where a value that is
//! cheaper to bring back counts as further away.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, EntitySet};
use genlab_model::problem::{Problem, Value};
use genlab_model::strategy::{Context, Parameter, Settings};

use crate::switches::Switches;

/// By how much the distances of cheap victims are multiplied.
#[derive(Clone, Copy, Debug)]
pub struct EvictionBias {
    stored: f64,
    remat: f64,
    /// Ranks are drawn at random instead.
    is_random: bool,
}

impl EvictionBias {
    /// `stored-bias` and `remat-bias`.
    pub fn parameters() -> [Parameter; 2] {
        [
            Parameter::real(
                "stored-bias",
                "How much further a value counts that is in memory already",
                2.0,
                1.0..=100.0,
            ),
            Parameter::real(
                "remat-bias",
                "How much further a value counts that can be computed again",
                16.0,
                1.0..=1e6,
            ),
        ]
    }

    /// Reads what [`EvictionBias::parameters`] declared.
    pub fn new(settings: &Settings) -> Self {
        EvictionBias { stored: settings.real("stored-bias"), remat: settings.real("remat-bias"), is_random: false }
    }

    /// No rule at all: every value is as likely a victim as any other.
    pub const RANDOM: EvictionBias = EvictionBias { stored: 1.0, remat: 1.0, is_random: true };
}

/// Ranks the values of one problem for eviction.
pub struct Evictions<'a> {
    problem: &'a Problem,
    switches: Switches,
    bias: EvictionBias,
    context: &'a Context,
    /// The values that have been without a slot somewhere, and so are probably stored in any case.
    pub stored: EntitySet<Value>,
}

/// The greatest is evicted first.
pub type EvictionRank = (u64, Reverse<u64>);

impl<'a> Evictions<'a> {
    /// At first no value counts as stored.
    pub fn new(problem: &'a Problem, switches: Switches, bias: EvictionBias, context: &'a Context) -> Self {
        Evictions { problem, switches, bias, context, stored: EntitySet::new() }
    }

    /// For a value whose next use is `distance` away.
    pub fn rank(&self, value: Value, distance: u32) -> EvictionRank {
        if self.bias.is_random {
            // The distance shrinks with every instruction, which makes each eviction a fresh draw.
            let draws = Context::new(Context::new(u64::from(distance) + 1).tie_break(value.index()));
            return (draws.tie_break(self.context.seed as usize), Reverse(value.index() as u64));
        }
        // Positive numbers order as their bits do.
        (self.score(value, distance).to_bits(), Reverse(self.context.tie_break(value.index())))
    }

    /// The distance, multiplied by the bias that applies to the value.
    pub fn score(&self, value: Value, distance: u32) -> f64 {
        let factor = match (self.switches.remats(self.problem, value), self.stored.contains(value)) {
            (true, _) => self.bias.remat,
            (false, true) => self.bias.stored,
            (false, false) => 1.0,
        };
        f64::from(distance) * factor
    }
}
