//! The value of the axis `simd`, resolved.

use genlab_backend::{WidthPolicy, WidthRule};
use genlab_isa::Simd;
use genlab_model::strategy::{Configured, SpecError, Strategy};
use genlab_reports::Width;
use itertools::Itertools;

use crate::Registry;

/// How a setup comes by its SIMD width.
#[derive(Clone)]
pub enum WidthChoice {
    Fixed(Simd),
    Policy(Configured<dyn WidthPolicy>),
}

impl WidthChoice {
    pub fn resolve(width: &Width, registry: &Registry) -> Result<Self, SpecError> {
        if let Some(simd) = width.lanes().and_then(Simd::from_lanes) {
            return Ok(WidthChoice::Fixed(simd));
        }
        let mut policy = Strategy::resolve(registry.width_policies(), width.name());
        if let Err(SpecError::Unknown { kind: kind @ "strategy", advice, .. }) = &mut policy {
            let names = registry.width_policies().iter().map(Strategy::name).join(", ");
            (*kind, *advice) = ("width", format!("choose from {}, {names}", Simd::ALL.iter().join(", ")));
        }
        policy.map(WidthChoice::Policy)
    }

    /// In the one spelling that the rows have.
    pub fn name(&self) -> Width {
        let text = match self {
            WidthChoice::Fixed(simd) => simd.to_string(),
            WidthChoice::Policy(policy) => policy.to_string(),
        };
        text.parse().expect("a policy's name starts with a letter")
    }

    /// Beside a register policy, `auto` leaves the width to that.
    pub(crate) fn rule(&self) -> WidthRule<'_> {
        match self {
            WidthChoice::Fixed(simd) => WidthRule::Fixed(*simd),
            WidthChoice::Policy(_) if self.name() == Width::Auto => WidthRule::Free,
            WidthChoice::Policy(policy) => WidthRule::Policy(policy.instance()),
        }
    }

    /// The policy, if its name does not say all about it.
    pub(super) fn configurable(&self) -> Option<&Configured<dyn WidthPolicy>> {
        let WidthChoice::Policy(policy) = self else { return None };
        (policy.settings().iter().next().is_some() || policy.fingerprint().is_some()).then_some(policy)
    }
}
