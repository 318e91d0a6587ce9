//! One value on each axis, resolved.

use std::sync::Arc;

use genlab_backend::{Config, Thresholds};
use genlab_isa::Device;
use genlab_model::strategy::{Allocator, Configured, Scheduler, Setting};
use genlab_reports::Configuration;
use serde_json::{Map, Value, json};

use super::budget::BudgetChoice;
use super::width::WidthChoice;
use crate::hash::short_hash;
use crate::search::Recipe;

/// One way to compile a shader.
#[derive(Clone)]
#[non_exhaustive]
pub struct Setup {
    pub device: Arc<Device>,
    pub width: WidthChoice,
    pub grf: BudgetChoice,
    pub allocator: Configured<dyn Allocator>,
    pub scheduler: Configured<dyn Scheduler>,
    pub post_scheduler: Configured<dyn Scheduler>,
    pub seed: u64,
    /// The schedulers take `seed` if there is none.
    pub scheduler_seed: Option<u64>,
    /// Whether its shaders come with a profile.
    pub(crate) profiled: bool,
}

impl Setup {
    /// Under a register policy, it has all the registers of the device.
    pub(crate) fn config(&self) -> Config<'_> {
        Config {
            device: &self.device,
            grf: self.grf.name().grfs().unwrap_or(self.device.grf_count),
            scheduler: self.scheduler.instance(),
            allocator: self.allocator.instance(),
            post_scheduler: self.post_scheduler.instance(),
            thresholds: Thresholds::default()
                .with(self.scheduler.shared())
                .with(self.allocator.shared())
                .with(self.post_scheduler.shared()),
            seed: self.seed,
            scheduler_seed: self.scheduler_seed.unwrap_or(self.seed),
        }
    }

    /// Its strategies and seeds.
    pub(crate) fn recipe(&self) -> Recipe {
        let Setup { allocator, scheduler, post_scheduler, seed, scheduler_seed, .. } = self.clone();
        Recipe { allocator, scheduler, post_scheduler, seed, scheduler_seed: scheduler_seed.unwrap_or(seed) }
    }

    pub(crate) fn with_recipe(&self, recipe: Recipe) -> Setup {
        let Recipe { allocator, scheduler, post_scheduler, seed, scheduler_seed } = recipe;
        Setup { allocator, scheduler, post_scheduler, seed, scheduler_seed: Some(scheduler_seed), ..self.clone() }
    }

    /// Whether one of its strategies depends on more than any hash covers.
    pub(crate) fn is_opaque(&self) -> bool {
        let strategies = [self.allocator.is_opaque(), self.scheduler.is_opaque(), self.post_scheduler.is_opaque()];
        strategies.contains(&true)
            || self.width.configurable().is_some_and(Configured::is_opaque)
            || self.grf.policy().is_some_and(Configured::is_opaque)
    }

    /// Its name in the rows.
    pub fn configuration(&self) -> Configuration {
        Configuration {
            device: self.device.name.as_str().into(),
            simd: self.width.name(),
            grf: self.grf.name(),
            allocator: self.allocator.to_string().into(),
            scheduler: self.scheduler.to_string().into(),
            post_scheduler: self.post_scheduler.to_string().into(),
        }
    }

    /// Two setups with the same would give rows with one key.
    pub(crate) fn identity(&self) -> (Configuration, u64, Option<u64>) {
        (self.configuration(), self.seed, self.scheduler_seed)
    }

    /// Covers the parameters that are at their defaults too, and every constant of the device.
    pub(crate) fn hash(&self) -> String {
        let mut strategies = vec![describe(&self.allocator), describe(&self.scheduler), describe(&self.post_scheduler)];
        strategies.extend(self.width.configurable().map(describe));
        strategies.extend(self.grf.policy().map(describe));
        strategies.extend(self.profiled.then(|| json!("profile")));
        short_hash(json!([*self.device, self.width.name(), self.grf.name(), strategies]).to_string().as_bytes())
    }
}

/// Its name, every parameter of its own, and the thresholds of shared passes that it changes.
pub(super) fn describe<T: ?Sized>(strategy: &Configured<T>) -> Value {
    let value = |setting: &Setting| match *setting {
        Setting::Switch(value) => json!(value),
        Setting::Integer(value) => json!(value),
        Setting::Real(value) => json!(value),
        _ => json!(setting.to_string()),
    };
    let thresholds = strategy.shared().iter().filter(|(parameter, setting)| parameter.default != **setting);
    let parameters: Map<_, _> = strategy
        .settings()
        .iter()
        .chain(thresholds)
        .map(|(parameter, setting)| (parameter.name.to_owned(), value(setting)))
        .collect();
    let mut description = json!({ "name": strategy.name(), "parameters": parameters });
    if let Some(fingerprint) = strategy.fingerprint() {
        description["fingerprint"] = json!(fingerprint);
    }
    description
}
