//! Tries the scheduler's orders against the allocator, and keeps the best allocation.
//!
//! The allocator is the slow step, so it is not shown an order that is of no use: one that exceeds the budget while
//! another attempt is left, or one that must spill where spills are forbidden. Scheduling drops most of those
//! by a rough bound, before anything is placed. The rest are judged here, on the problem with its reservations.

use genlab_isa::Fills;
use genlab_model::estimate::{Estimate, estimate};

use crate::analysis::{Liveness, Pressure, writes};
use crate::clock::Clock;
use crate::mir::Function;
use crate::observer::Observer;
use crate::passes::pre_schedule::BlockOrders;
use crate::passes::reserve_staging::{Staging, spills_need_registers};
use crate::placed::{Allocated, Placed};
use crate::problem::{InstKind, Problem, Value};
use crate::register_file::RegisterFile;
use crate::{Config, Error, pipeline, staged_fills};

/// An order whose estimate is within this factor of its arithmetic alone leaves an alternative nothing to gain.
const NEARLY_BEST: f64 = 1.03;

/// Whether a compile may end in code that spills.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spilling {
    Allowed,
    Forbidden,
}

/// What all the attempts at one configuration share.
pub(crate) struct Attempts<'a> {
    pub orders: BlockOrders<'a>,
    pub file: RegisterFile,
    pub config: &'a Config<'a>,
    pub spilling: Spilling,
    pub clock: &'a Clock,
    pub observer: &'a Observer,
    /// The attempt that [`Attempts::best`] gave.
    pub kept: u32,
}

/// An order that is worth allocating.
struct Candidate {
    placed: Placed,
    staging: Staging,
    /// The order before lowering, on a device whose spills or fills may need it lowered again with staging registers.
    scheduled: Option<Function>,
}

impl Attempts<'_> {
    /// Tries the orders until one needs no spill, and otherwise keeps the cheapest by the allocator's own measure.
    pub fn best(&mut self) -> Result<Allocated, Error> {
        let mut best: Option<(f64, Allocated, Option<String>)> = None;
        let times_orders = self.config.allocator.minimises_time() && self.spilling == Spilling::Allowed;
        let alternatives = if times_orders { self.config.scheduler.alternatives() } else { 0 };
        for attempt in 0..=self.last() + alternatives {
            let allocated = match self.allocate(attempt) {
                Ok(allocated) => allocated,
                Err(Error::NoAllocation(cause)) if attempt < self.last() || best.is_some() => {
                    log::debug!("attempt {attempt} is dropped: {cause}");
                    continue;
                }
                Err(error) => return Err(error),
            };
            if allocated.allocation.spill_slot_count() == 0 && attempt <= self.last() {
                log::debug!("attempt {attempt} needs no spill, and is kept");
                self.kept = attempt;
                return Ok(allocated);
            }
            let (problem, allocation) = (&allocated.placed.problem, &allocated.allocation);
            let time = times_orders.then(|| self.clock.allocating(|| estimate(problem, allocation)));
            let cost = time.as_ref().map_or_else(|| allocation.spill_cost(problem), Estimate::cycles);
            log::debug!("attempt {attempt} spills at a cost of {cost}");
            if self.spilling == Spilling::Allowed && best.as_ref().is_none_or(|(least, ..)| cost < *least) {
                best = Some((cost, allocated, self.observer.listing.borrow().clone()));
                self.kept = attempt;
            }
            if attempt >= self.last() && time.is_some_and(|time| cost < NEARLY_BEST * time.arithmetic) {
                break;
            }
        }
        let (_, allocated, listing) = best.ok_or_else(every_order_spills)?;
        // Later attempts have replaced the listing of the one that is kept.
        self.observer.listing.replace(listing);
        Ok(allocated)
    }

    /// The first order that [`Attempts::best`] gives to the allocator.
    pub fn first(&mut self) -> Result<Placed, Error> {
        for attempt in 0..self.last() {
            match self.candidate(attempt) {
                Err(Error::NoAllocation(_)) => {}
                outcome => return Ok(outcome?.placed),
            }
        }
        Ok(self.candidate(self.last())?.placed)
    }

    fn last(&self) -> u32 {
        self.config.scheduler.attempts().saturating_sub(1)
    }

    fn allocate(&mut self, attempt: u32) -> Result<Allocated, Error> {
        let Candidate { mut placed, mut staging, scheduled } = self.candidate(attempt)?;
        let device = self.config.device;
        // Staging registers are lost to the allocator, so they are reserved only once it has shown the need.
        loop {
            let allocated = pipeline::allocation(placed, self.config, attempt, self.clock, self.observer)?;
            let lacks_spare = || staged_fills::find(&allocated).values().any(|spare| spare.is_empty());
            let needed = Staging {
                fills: staging.fills || (device.fills != Fills::Masked && lacks_spare()),
                spills: staging.spills
                    || (spills_need_registers(device) && allocated.allocation.spill_slot_count() > 0),
            };
            match &scheduled {
                Some(order) if needed != staging => (placed, staging) = (self.lower(order.clone(), needed)?, needed),
                _ => return Ok(allocated),
            }
        }
    }

    /// Schedules and lowers one attempt's order. One that is of no use gives [`Error::NoAllocation`].
    fn candidate(&mut self, attempt: u32) -> Result<Candidate, Error> {
        let is_last = attempt >= self.last();
        let must_fit = !is_last || self.spilling == Spilling::Forbidden;
        // r0 takes one slot throughout.
        let slots = must_fit.then(|| self.file.slots().len().saturating_sub(1) as u32);
        let function =
            self.clock.scheduling(|| pipeline::scheduling(&mut self.orders, attempt, slots, self.observer))?;
        let device = self.config.device;
        let scheduled = (device.fills != Fills::Masked || spills_need_registers(device)).then(|| function.clone());
        let mut placed = self.lower(function, Staging::default())?;
        let problem = &placed.problem;
        let worth_allocating = self.clock.allocating(|| match self.spilling {
            _ if !is_last => Pressure::new(problem, &Liveness::new(problem)).fits(problem),
            Spilling::Forbidden => !must_spill(problem),
            Spilling::Allowed => true,
        });
        if !worth_allocating {
            return Err(Error::NoAllocation("the order does not fit beside the thread values".to_owned()));
        }
        // Where spills are certain, no allocation is needed to show it.
        let staging =
            Staging { fills: false, spills: !must_fit && spills_need_registers(device) && must_spill(problem) };
        if let Some(order) = scheduled.as_ref().filter(|_| staging.spills) {
            placed = self.lower(order.clone(), staging)?;
        }
        Ok(Candidate { placed, staging, scheduled })
    }

    fn lower(&self, function: Function, staging: Staging) -> Result<Placed, Error> {
        let Config { device, thresholds, .. } = self.config;
        self.clock.allocating(|| pipeline::lowering(function, self.file, device, thresholds, staging, self.observer))
    }
}

fn every_order_spills() -> Error {
    Error::NoAllocation("every order spills".to_owned())
}

/// Whether the slots are too few even if every copy shares one and all that can be is computed again.
fn must_spill(problem: &Problem) -> bool {
    let liveness = Liveness::new(problem);
    let needs_own_slot = |value: &Value| {
        let info = &problem.values[*value];
        !info.remat && problem.insts[info.def].kind != InstKind::Copy
    };
    problem.blocks.iter().any(|(block, info)| {
        let mut live = liveness.live_in(block).iter().copied().filter(needs_own_slot).count();
        info.insts().any(|inst| {
            live += writes(problem, inst).filter(needs_own_slot).count();
            live -= liveness.ending_at(inst).iter().copied().filter(needs_own_slot).count();
            live > problem.free_at(inst).len()
        })
    })
}
