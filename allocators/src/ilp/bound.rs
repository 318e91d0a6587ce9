//! A lower bound on the `spill_cost` of every correct allocation, whichever allocator makes it.
//!
//! The model that is optimised prices a plan as it will be emitted, which another allocator can beat.
//! This one has the same gaps, and asks only for what cannot be avoided. In any allocation, call a gap
//! dropped if its value is in no slot at some point of it. Then:
//!
//! - The kept gaps fit, once equal values count as one.
//! - A dropped gap is followed by a fill in its own block, if it ends in a use or leads to a kept gap.
//! - Every path from the definition to a dropped gap has a store, unless the value is a parameter that
//!   arrives in memory. Then the same holds for its arguments. Those stores cost at least a minimum cut.
//!
//! Moves and rematerialisation are free. The bound is the optimum of the linear relaxation.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use genlab_model::analysis::Facts;
use genlab_model::problem::{Block, InstKind, Problem, Value};
use genlab_model::strategy::AllocationError;
use good_lp::{Expression, Variable};

use super::aliases::without_aliases;
use super::encoding::Encoding;
use super::gap::{Crossing, Gap};
use super::limit::{SizeLimit, TooLarge};
use super::min_cut::least_store_costs;
use super::model::{Model, home_of_edge};
use super::program::{Program, binary};
use super::solver::Solver;
use crate::switches::Switches;

/// Without the switch `remat`, it holds for the allocations that do not rematerialise.
pub(super) fn lower_bound(
    problem: &Problem,
    switches: Switches,
    limit: SizeLimit,
    solver: Solver,
) -> Result<Option<f64>, AllocationError> {
    let Ok(program) = unavoidable(&without_aliases(problem), switches, limit) else { return Ok(None) };
    Ok(solver.relax(&program)?.map(|answer| program.round_up(answer.objective).max(0.0)))
}

/// The program that charges only what no allocation can avoid.
fn unavoidable(problem: &Problem, switches: Switches, limit: SizeLimit) -> Result<Program, TooLarge> {
    let model = Model::of_gaps(&Facts::new(problem), limit)?;
    let model = &model.presolve(problem, |from, to| fill_price(problem, from, to));
    let mut gaps = model.open.clone();
    // What can be computed again is dropped for nothing, so it needs no variable.
    gaps.retain(|&gap| !switches.remats(problem, model.gaps[gap].value));
    let mut encoding = Encoding::new(model, &gaps, &model.slack(&model.without_open()))?;
    add_fills(problem, model, &mut encoding);
    add_stores(problem, model, &gaps, &mut encoding);
    Ok(encoding.program)
}

/// One fill before a branch serves both arms, so their edges must not cost more than that together.
/// The rarer arm pays first.
fn fill_price(problem: &Problem, source: Block, target: Block) -> f64 {
    let frequency = |block: Block| problem.blocks[block].frequency;
    let rarer = |&&arm: &&Block| (frequency(arm), arm) < (frequency(target), target);
    let taken: f64 = problem.blocks[source].successors.iter().filter(rarer).map(|&arm| frequency(arm)).sum();
    frequency(home_of_edge(problem, source, target)).min(frequency(source) - taken).max(0.0)
}

fn add_fills(problem: &Problem, model: &Model, Encoding { program, dropped }: &mut Encoding) {
    let variable = |gap: Gap| dropped.get(&model.gaps[gap].leader).copied();
    for (gap, info) in model.gaps.iter().filter(|(_, info)| info.ends_in_use) {
        program.objective.add_mul(problem.blocks[info.block].frequency, variable(gap));
    }
    // One fill on an edge serves all parameters that get the value, so they share its variable.
    let mut fills: BTreeMap<(Gap, Block), Variable> = BTreeMap::new();
    for &Crossing { from, to, block, .. } in &model.crossings {
        if let (Some(before), Some(after)) = (variable(from), variable(to))
            && before != after
        {
            let price = fill_price(problem, model.gaps[from].block, model.gaps[to].block);
            let fill = *fills.entry((from, block)).or_insert_with(|| program.auxiliary("fill", binary(), price));
            program.at_least(fill, before - after);
        }
    }
}

fn add_stores(problem: &Problem, model: &Model, gaps: &[Gap], Encoding { program, dropped }: &mut Encoding) {
    // A parameter that arrives in memory needs no store of its own, but then its arguments are in memory too.
    let mut arrives: SecondaryMap<Value, Option<Variable>> = SecondaryMap::new();
    for info in gaps.iter().map(|&gap| &model.gaps[gap]) {
        if problem.values[info.value].def == info.after && problem.insts[info.after].kind == InstKind::Label {
            arrives[info.value] = Some(program.auxiliary("arrives", binary(), 0.0));
        }
    }
    let passed = model.crossings.iter().filter(|crossing| crossing.is_param);
    let passed = passed.filter_map(|crossing| Some((crossing.from, arrives[model.gaps[crossing.to].value]?)));
    let store_costs = least_store_costs(problem, model);
    let mut demands: SecondaryMap<Value, Vec<(f64, Expression)>> = SecondaryMap::new();
    for (gap, in_memory) in gaps.iter().map(|gap| (*gap, dropped[gap])).chain(passed) {
        let value = model.gaps[gap].value;
        demands[value].push((store_costs[gap], in_memory - arrives[value]));
    }
    // One set of stores can serve all gaps of a value, so only its costliest cut is certain.
    for demands in demands.values_mut() {
        let stores = program.maximum(std::mem::take(demands));
        program.objective += stores;
    }
}
