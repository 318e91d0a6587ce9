//! Four strategies of which only one part is written here: a spill cost, a priority, a spiller and an assigner.
//!
//! ```sh
//! cargo run --release --example parts -- run --allocator coloring,blend,ssa,sparse,packed --scheduler thrifty
//! cargo run --release --example parts -- run --allocator sparse+packed,sparse+coloring,linear-scan+packed
//! ```

use std::process::ExitCode;

use genlab::analysis::{Facts, SpillPlan};
use genlab::entity::EntitySet;
use genlab::parts::{
    Assigner, Phase, ReadyNode, SpillCandidate, Spiller, assigner, spiller, with_priority, with_spill_cost,
};
use genlab::problem::Value;
use genlab::{Allocator, Parameter, Registry, Scheduler, Strategy};

fn main() -> ExitCode {
    let registry = Registry::builtin().with_scheduler(thrifty());
    genlab::main(registry.with_allocator(blend()).with_spiller(sparse()).with_assigner(packed()))
}

/// A spill cost for `coloring`.
pub fn blend() -> Strategy<dyn Allocator> {
    let weight = Parameter::real("area-weight", "What a crowded instruction is worth", 0.5, 0.0..=10.0);
    with_spill_cost("blend", "Colouring by cost over degree and area", vec![weight], |settings| {
        let weight = settings.real("area-weight");
        move |range: &SpillCandidate| range.cost / (range.degree + weight * range.area)
    })
}

/// A priority for the list scheduler.
pub fn thrifty() -> Strategy<dyn Scheduler> {
    let price = Parameter::real("price", "The cycles that one more live byte costs", 2.0, 0.0..=100.0);
    with_priority("thrifty", "Critical path, less a price for registers", vec![price], |settings| {
        let price = settings.real("price");
        move |ready: &ReadyNode| ready.height - ready.stall - price * ready.growth
    })
}

/// A spiller. Named alone, it has the assigner of `ssa`.
pub fn sparse() -> Strategy<dyn Spiller> {
    let gap = Parameter::integer("gap", "The instructions per use above which a value is spilled", 40, 1..=1000);
    spiller("sparse", "Spills the seldom used values that pass a crowded instruction", vec![gap], |settings| {
        let gap = settings.integer("gap") as usize;
        move |phase: &Phase| {
            let Facts { problem, liveness, ranges, pressure, .. } = &phase.facts;
            let (mut crowded, mut live) = (EntitySet::<Value>::new(), Default::default());
            for block in problem.blocks.keys() {
                liveness.walk_back(problem, block, &mut live, |inst, live| {
                    crowded.extend(live.as_slice().iter().copied().filter(|_| pressure.excess(problem, inst) > 0));
                });
            }
            // A live range has two points for each instruction.
            let is_sparse = |value| ranges.hull(value).len() / 2 > gap * ranges.readers(value).len();
            phase.spill_everywhere(|value| crowded.contains(value) && is_sparse(value))
        }
    })
}

/// An assigner. Named alone, it has the spiller of `ssa`.
pub fn packed() -> Strategy<dyn Assigner> {
    let long = Parameter::integer("long", "The instructions from which a value counts as long-lived", 100, 1..=1000);
    assigner("packed", "Packs long-lived values into the lowest slots", vec![long], |settings| {
        let long = settings.integer("long") as usize;
        move |phase: &Phase, plan: &SpillPlan| {
            phase.assign_choosing(plan, |choice| {
                let is_long = phase.facts.ranges.hull(choice.values[0]).len() / 2 >= long;
                choice.candidates.first().filter(|_| is_long).unwrap_or(choice.advice)
            })
        }
    })
}
