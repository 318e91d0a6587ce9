//! The value of the axis `grf`, resolved.

use genlab_backend::RegisterPolicy;
use genlab_model::strategy::{Configured, SpecError, Strategy};
use genlab_reports::Budget;
use itertools::Itertools;

use crate::Registry;

/// How a setup comes by its register budget.
#[derive(Clone)]
pub enum BudgetChoice {
    Fixed(u32),
    Policy(Configured<dyn RegisterPolicy>),
}

impl BudgetChoice {
    pub fn resolve(budget: &Budget, registry: &Registry) -> Result<Self, SpecError> {
        let spec = match budget {
            Budget::Fixed(grfs) => return Ok(BudgetChoice::Fixed(*grfs)),
            Budget::Policy(spec) => spec,
        };
        let mut policy = Strategy::resolve(registry.register_policies(), spec);
        if let Err(SpecError::Unknown { kind: kind @ "strategy", advice, .. }) = &mut policy {
            let names = registry.register_policies().iter().map(Strategy::name).join(", ");
            (*kind, *advice) = ("budget", format!("give a number of registers, or choose from {names}"));
        }
        policy.map(BudgetChoice::Policy)
    }

    /// In the one spelling that the rows have.
    pub fn name(&self) -> Budget {
        match self {
            BudgetChoice::Fixed(grfs) => Budget::Fixed(*grfs),
            BudgetChoice::Policy(policy) => Budget::Policy(policy.to_string().into()),
        }
    }

    pub(crate) fn policy(&self) -> Option<&Configured<dyn RegisterPolicy>> {
        match self {
            BudgetChoice::Fixed(_) => None,
            BudgetChoice::Policy(policy) => Some(policy),
        }
    }
}
