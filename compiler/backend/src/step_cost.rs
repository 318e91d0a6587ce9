//! What code is expected to cost, where it is set against code in another register step.
//!
//! The cost model guesses how often blocks run. In a large shader one wrong guess lets a single loop decide the estimate,
//! which is then nearly the same in every step. What happens in the other blocks still counts: they gain from threads,
//! and lose when the threads' spills crowd the cache. Two weights add those back.

use genlab_isa::Device;
use genlab_model::strategy::{Parameter, Settings};

use crate::Metrics;

#[derive(Clone, Copy)]
pub(crate) struct StepCost {
    thread_weight: f64,
    scratch_weight: f64,
}

impl StepCost {
    /// Fitted on `xe3`, to the shaders of `pressure:` at SIMD16 and 32.
    pub const DEFAULT: StepCost = StepCost { thread_weight: 0.4, scratch_weight: 0.75 };

    pub fn parameters() -> Vec<Parameter> {
        let StepCost { thread_weight, scratch_weight } = StepCost::DEFAULT;
        let threads = "The power of the resident threads by which the estimated cycles are divided";
        let scratch = "What their logarithm gains if those threads' spills fill the subslice's share of L3";
        vec![
            Parameter::real("thread-weight", threads, thread_weight, 0.0..=1.0),
            Parameter::real("scratch-weight", scratch, scratch_weight, 0.0..=4.0),
        ]
    }

    pub fn new(settings: &Settings) -> Self {
        StepCost { thread_weight: settings.real("thread-weight"), scratch_weight: settings.real("scratch-weight") }
    }

    /// Only its ratio to that of other code on the device has a meaning.
    pub fn of(&self, code: &Metrics, device: &Device) -> f64 {
        // Beyond this nothing stays in the cache either way, and the factor must stay finite.
        const MOST_FILLED: f64 = 64.0;
        let threads = code.threads_per_eu * f64::from(device.eus_per_subslice);
        let spilled = threads * (code.scratch_bytes - code.private_bytes) as f64;
        let filled = (spilled * f64::from(device.cache.subslices) / f64::from(device.cache.l3_bytes)).min(MOST_FILLED);
        code.estimated_cycles * (self.scratch_weight * filled).exp() / code.threads_per_eu.powf(self.thread_weight)
    }
}
