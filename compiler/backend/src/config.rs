//! What one compilation is given besides the shader.

use genlab_isa::Device;

use crate::Thresholds;
use crate::strategy::{Allocator, Scheduler};

/// One choice of strategies and budget.
#[derive(Clone, Copy)]
pub struct Config<'a> {
    /// The one that instructions were selected for.
    pub device: &'a Device,
    /// The registers that the shader may use in all.
    pub grf: u32,
    /// Orders machine IR before allocation.
    pub scheduler: &'a dyn Scheduler,
    /// Gives lane values their slots.
    pub allocator: &'a dyn Allocator,
    /// Orders machine instructions after allocation.
    pub post_scheduler: &'a dyn Scheduler,
    /// The constants of the shared passes.
    pub thresholds: Thresholds,
    /// Varies the allocator's arbitrary choices.
    pub seed: u64,
    /// Varies those of both schedulers.
    pub scheduler_seed: u64,
}

impl Config<'_> {
    /// The same with this budget, and with no try at a smaller register step.
    #[must_use]
    pub fn exactly(self, grf: u32) -> Self {
        Config { grf, thresholds: Thresholds { least_step: false, ..self.thresholds }, ..self }
    }
}
