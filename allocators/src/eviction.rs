//! Belady's rule, corrected for cost: evict the value that is needed last, where a value that is
//! cheaper to bring back counts as further away.

use genlab_backend::strategy::{Parameter, Settings};

/// By how much the distances of cheap victims are multiplied.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EvictionBias {
    pub stored: f64,
    pub remat: f64,
}

impl EvictionBias {
    pub(crate) fn parameters() -> [Parameter; 2] {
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

    pub(crate) fn new(settings: &Settings) -> Self {
        EvictionBias { stored: settings.real("stored-bias"), remat: settings.real("remat-bias") }
    }

    /// Evict the highest.
    pub(crate) fn score(self, distance: u32, remats: bool, stored: bool) -> u64 {
        let factor = match (remats, stored) {
            (true, _) => self.remat,
            (false, true) => self.stored,
            (false, false) => 1.0,
        };
        // Positive numbers order as their bits do.
        (f64::from(distance) * factor).to_bits()
    }
}
