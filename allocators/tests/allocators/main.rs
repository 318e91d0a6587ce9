//! Tests of the allocators through their public interface.

mod coloring;
mod crosses;
mod exhaustive;
mod files;
mod generated;
mod hooks;
mod ilp;
mod large_grids;
mod parameters;
mod quality;
mod time;

use genlab_model::analysis::{Liveness, Pressure};
use genlab_model::check::check;
use genlab_model::generate::{self, Shape};
use genlab_model::problem::{Allocation, Problem};
use genlab_model::strategy::{Context, Strategy};

/// Runs an allocator, given as on the command line, and checks its answer.
fn allocate(spec: &str, problem: &Problem, seed: u64) -> Result<Allocation, String> {
    let allocator = Strategy::resolve(&[genlab_allocators::builtin(), crosses::all().to_vec()].concat(), spec)
        .map_err(|error| error.to_string())?;
    let answer = allocator.instance().allocate(problem, &Context::new(seed));
    let allocation = answer.map_err(|error| format!("{spec}: {error}"))?;
    check(problem, &allocation).map_err(|error| format!("{spec}: {error}"))?;
    Ok(allocation)
}

fn problems(shape: Shape) -> Vec<Problem> {
    (0..12).map(|seed| generate::problem(&shape, seed)).collect()
}

/// Problems whose operands are single values that may lie anywhere.
fn unconstrained(mut shape: Shape) -> Vec<Problem> {
    (shape.messages, shape.quirks) = (0.0, 0.0);
    problems(shape)
}

/// Leaves as many slots as the pressure needs, and the one that is reserved.
fn just_fitting(mut problem: Problem) -> Problem {
    let needed = Pressure::new(&problem, &Liveness::new(&problem)).max() as usize;
    problem.slots = problem.slots.iter().take(needed + 1).collect();
    problem
}
