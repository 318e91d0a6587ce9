//! Restates any allocation as the decisions that an eviction hook would have had to make.
//!
//! Only `ssa` and its kin choose victims one at a time. So the spiller of `ssa` walks the problem, and wherever it needs
//! room, it evicts a value that the allocation has in no slot there.

use std::sync::{Arc, mpsc};

use genlab_model::decision::{Example, Hook, Victim};
use genlab_model::problem::{Allocation, Inst, Problem, Value};
use genlab_model::strategy::{Context, Strategy};

use super::BraunHack;
use super::recover::in_slots;
use crate::phase::Phase;
use crate::switches::Switches;

/// The evictions that lead towards a checked allocation. The features are those of `ssa` with its default parameters.
pub fn evictions_of(problem: &Problem, allocation: &Allocation, context: &Context) -> Vec<Example<Victim>> {
    let parts = Strategy::new("", "", BraunHack::parameters(), |it| Box::new((BraunHack::new(it), Switches::new(it))));
    let (spiller, switches) = *parts.configure("").expect("the defaults are valid").instance();
    let mut phase = Phase::new(problem, switches, context);
    let (held, (sender, examples)) = (Arc::new(in_slots(&phase.facts, allocation)), mpsc::channel());
    phase.hooks.eviction = Some(Hook::new(move || {
        let (held, sender) = (held.clone(), sender.clone());
        move |candidates: &[Victim]| {
            let held = &held[Inst::from_u32(candidates[0].instruction as u32)];
            let example = Example::new(candidates, |it| held.binary_search(&Value::from_u32(it.value as u32)).is_err());
            let chosen = example.chosen;
            sender.send(example).expect("the receiver outlives the walk");
            chosen
        }
    }));
    spiller.plan(&phase);
    examples.try_iter().collect()
}
