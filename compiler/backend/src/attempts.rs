//! Tries the scheduler's orders against the allocator, and keeps the best allocation.
//!
//! The allocator is the slow step, so it is not shown an order that is of no use: one that exceeds the budget while
//! another attempt is left, or one that must spill where spills are forbidden. The planner drops most of those
//! by a rough bound, before anything is placed. The rest are judged here, on the problem with its reservations.

use genlab_isa::{Fills, Kernel};

use crate::analysis::{Liveness, Pressure, writes};
use crate::check::check;
use crate::clock::Clock;
use crate::mir::Scheduled;
use crate::place::{Placed, RegisterFile, Staging, place};
use crate::problem::{Allocation, Edit, InstKind, Problem, Value};
use crate::reorder::Planner;
use crate::strategy::Context;
use crate::{Config, Error};

/// Whether a compile may end in code that spills.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spilling {
    Allowed,
    Forbidden,
}

/// What all the attempts at one configuration share.
pub(crate) struct Attempts<'a> {
    pub planner: Planner<'a>,
    /// As selection left it.
    pub kernel: &'a Kernel,
    pub file: RegisterFile,
    pub config: &'a Config<'a>,
    pub spilling: Spilling,
    pub clock: &'a Clock,
}

/// An order that is worth allocating.
struct Candidate {
    placed: Placed,
    /// The order before placing, on a device whose fills may need it placed again with staging registers.
    unplaced: Option<Scheduled>,
}

impl Attempts<'_> {
    /// Tries the orders until one needs no spill, and otherwise keeps the cheapest.
    pub fn best(&mut self) -> Result<(Placed, Allocation), Error> {
        let mut best: Option<(f64, Placed, Allocation)> = None;
        for attempt in 0..=self.last() {
            let (placed, allocation) = match self.allocate(attempt) {
                Ok(Some(allocated)) => allocated,
                Ok(None) => continue,
                Err(Error::NoAllocation(_)) if attempt < self.last() || best.is_some() => continue,
                Err(error) => return Err(error),
            };
            if allocation.spill_slot_count() == 0 {
                return Ok((placed, allocation));
            }
            let cost = allocation.spill_cost(&placed.problem);
            if self.spilling == Spilling::Allowed && best.as_ref().is_none_or(|(least, ..)| cost < *least) {
                best = Some((cost, placed, allocation));
            }
        }
        let (_, placed, allocation) = best.ok_or_else(every_order_spills)?;
        Ok((placed, allocation))
    }

    /// The first problem that [`Attempts::best`] gives to the allocator.
    pub fn first_problem(&mut self) -> Result<Problem, Error> {
        for attempt in 0..=self.last() {
            match self.candidate(attempt) {
                Ok(Some(candidate)) => return Ok(candidate.placed.problem),
                Ok(None) => {}
                Err(Error::NoAllocation(_)) if attempt < self.last() => {}
                Err(error) => return Err(error),
            }
        }
        Err(every_order_spills())
    }

    fn last(&self) -> u32 {
        self.config.scheduler.attempts().saturating_sub(1)
    }

    fn allocate(&mut self, attempt: u32) -> Result<Option<(Placed, Allocation)>, Error> {
        let Some(Candidate { mut placed, unplaced }) = self.candidate(attempt)? else { return Ok(None) };
        let mut allocation = self.solve(&placed.problem, attempt)?;
        if let Some(scheduled) = unplaced.filter(|_| fills_beside_parked_lanes(&placed, &allocation)) {
            placed = self.place(scheduled, Staging::Reserved)?;
            allocation = self.solve(&placed.problem, attempt)?;
        }
        Ok(Some((placed, allocation)))
    }

    /// Schedules and places one attempt's order, unless it is of no use.
    fn candidate(&mut self, attempt: u32) -> Result<Option<Candidate>, Error> {
        let is_last = attempt == self.last();
        let must_fit = !is_last || self.spilling == Spilling::Forbidden;
        // r0 takes one slot throughout.
        let slots = must_fit.then(|| self.file.slots().len().saturating_sub(1) as u32);
        let Some(scheduled) = self.clock.scheduling(|| self.planner.schedule(attempt, slots))? else {
            return Ok(None);
        };
        let unplaced = (self.config.device.fills != Fills::Masked).then(|| scheduled.clone());
        let placed = self.place(scheduled, Staging::None)?;
        let problem = &placed.problem;
        let worth_allocating = self.clock.allocating(|| match self.spilling {
            _ if !is_last => Pressure::new(problem, &Liveness::new(problem)).fits(problem),
            Spilling::Forbidden => !must_spill(problem),
            Spilling::Allowed => true,
        });
        Ok(worth_allocating.then_some(Candidate { placed, unplaced }))
    }

    fn place(&self, scheduled: Scheduled, staging: Staging) -> Result<Placed, Error> {
        self.clock.allocating(|| place(scheduled, self.kernel, self.file, staging))
    }

    fn solve(&self, problem: &Problem, attempt: u32) -> Result<Allocation, Error> {
        let mut context = Context::new(self.config.seed);
        context.attempt = attempt;
        let allocation = self.clock.allocating(|| self.config.allocator.allocate(problem, &context))?;
        self.clock.checking(|| check(problem, &allocation))?;
        Ok(allocation)
    }
}

fn every_order_spills() -> Error {
    Error::NoAllocation("every order spills".to_owned())
}

/// Whether the slots are too few even if every copy shares one and all that can be is computed again.
fn must_spill(problem: &Problem) -> bool {
    let liveness = Liveness::new(problem);
    let is_lasting = |value: &Value| {
        let info = &problem.values[*value];
        !info.remat && problem.insts[info.def].kind != InstKind::Copy
    };
    problem.blocks.iter().any(|(block, info)| {
        let mut live = liveness.live_in(block).iter().copied().filter(is_lasting).count();
        info.insts().any(|inst| {
            live += writes(problem, inst).filter(is_lasting).count();
            live -= liveness.ending_at(inst).iter().copied().filter(is_lasting).count();
            live > problem.free_at(inst).len()
        })
    })
}

fn fills_beside_parked_lanes(placed: &Placed, allocation: &Allocation) -> bool {
    let mut fills = allocation.edits.iter().filter(|(_, edit)| matches!(edit, Edit::Fill { .. }));
    fills.any(|&(inst, _)| !placed.function.blocks[placed.problem.insts[inst].block].converged)
}
