//! Asks the allocator for the slots of the lane values, and checks its answer.

use crate::check::check;
use crate::clock::Clock;
use crate::placed::{Allocated, Placed};
use crate::strategy::Context;
use crate::{Config, Error};

pub(crate) fn run(placed: Placed, config: &Config, attempt: u32, clock: &Clock) -> Result<Allocated, Error> {
    let mut context = Context::new(config.seed);
    context.attempt = attempt;
    let allocation = clock.allocating(|| config.allocator.allocate(&placed.problem, &context))?;
    clock.checking(|| check(&placed.problem, &allocation))?;
    Ok(Allocated { placed, allocation })
}
