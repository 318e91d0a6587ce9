//! The cost model: the cycles that an allocation will take, without emitting or simulating it.
//!
//! Threads share a subslice, so the time is set either by how long one thread takes while the others hide its stalls,
//! or by the busiest unit. [`estimate`] works out each such limit, and blends them. It takes time in proportion to the
//! instructions and edits.
//!
//! It knows no data: a fixed share of loads miss, neighbouring lanes access neighbouring addresses, and blocks run as
//! often as their [`frequency`](crate::problem::BlockInfo::frequency) says. So it ranks the allocations of one program, and
//! is no run time.

mod scratch;
mod timeline;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::problem::{Allocation, Edit, Effect, Inst, Port, Problem, SlotSet, Value};
use scratch::Misses;

/// An [`Estimate`] is for this many lanes, so that widths compare.
pub const LANES: u32 = 1024;

/// The share of the accesses to buffers and images that is taken to miss the nearer caches.
const MISSED_SHARE: f64 = 0.25;

/// The cycles that a full subslice would take for [`LANES`] lanes, if each of these were its only limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// One thread's time by itself, with its stalls, shared among the resident threads.
    pub latency: f64,
    /// The part of `latency` that is spent waiting for fills.
    pub fill_stalls: f64,
    /// The FPUs, with copies and bank conflicts.
    pub arithmetic: f64,
    /// The units for extended math.
    pub math: f64,
    /// The units for integers, where not every FPU takes them.
    pub integer: f64,
    /// The busiest [`Port`].
    pub ports: f64,
    /// The busiest link between caches, with the scratch memory that does not fit.
    pub misses: f64,
}

impl Estimate {
    /// The estimate itself, and the column `estimated_cycles`.
    ///
    /// Limits that are close make threads queue, so it lies above the highest: two equal ones give 1.19 times either.
    /// A closed queue of seven threads at two FPUs gives about that.
    pub fn cycles(&self) -> f64 {
        let limits = [self.latency, self.arithmetic, self.math, self.ports, self.misses, self.integer];
        limits.into_iter().map(|limit| (limit * limit) * (limit * limit)).sum::<f64>().sqrt().sqrt()
    }

    /// The share of the cycles that would go if `latency` fell by so much.
    pub fn gain_from_hiding(&self, stalls: f64) -> f64 {
        let hidden = Estimate { latency: self.latency - stalls, ..*self };
        if stalls > 0.0 { 1.0 - hidden.cycles() / self.cycles() } else { 0.0 }
    }
}

/// What an allocation that passes [`check`](crate::check::check) will cost, once `latency` has scheduled its code.
pub fn estimate(problem: &Problem, allocation: &Allocation) -> Estimate {
    let machine = &problem.machine;
    let threads = f64::from(machine.threads(slots_used(problem, allocation)));
    let misses = Misses::of(problem, allocation, threads);
    let thread = timeline::run(problem, allocation, &misses.latencies);
    let count = f64::from(LANES) / f64::from(problem.simd);
    Estimate {
        latency: count * thread.cycles / threads,
        fill_stalls: count * thread.fill_stalls / threads,
        arithmetic: count * thread.arithmetic / f64::from(machine.fpus.max(1)),
        math: count * thread.math / f64::from(machine.eus.max(1)),
        integer: count * thread.integer / f64::from(machine.eus.max(1)),
        ports: count * thread.ports.into_iter().fold(0.0, f64::max),
        misses: count * misses.link_cycles,
    }
}

/// For each edit that is a fill, the cycles until its value arrives, with the misses that are expected of it.
pub fn fill_latencies(problem: &Problem, allocation: &Allocation) -> Vec<u32> {
    let threads = f64::from(problem.machine.threads(slots_used(problem, allocation)));
    let misses = Misses::of(problem, allocation, threads).latencies;
    misses.into_iter().map(|extra| problem.machine.fill.latency + extra as u32).collect()
}

/// When each instruction starts in a thread that runs every block once, has no edits, and waits only for messages.
///
/// It says how far ahead of its use a fill must stand, to arrive in time.
pub fn start_times(problem: &Problem) -> Vec<u64> {
    let (mut now, mut arrival) = (0, SecondaryMap::<Value, u64>::with_capacity(problem.values.len()));
    let times = problem.insts.values().map(|info| {
        let start = info.used().map(|value| arrival[value]).fold(now, u64::max);
        let answered = start + u64::from(info.cost.latency);
        if info.cost.port.is_some() {
            info.defined().for_each(|value| arrival[value] = answered);
        }
        now = if info.cost.effect == Effect::Barrier { answered } else { start + u64::from(info.cost.issue) };
        start
    });
    times.collect()
}

/// Whether the instruction's [`bank_pair`](crate::problem::InstInfo::bank_pair) collides under an allocation.
pub fn has_bank_conflict(problem: &Problem, allocation: &Allocation, inst: Inst) -> bool {
    problem.insts[inst].bank_pair.is_some_and(|pair| {
        let [a, b] = [pair.0, pair.1].map(|index| allocation.operands[inst.index()][usize::from(index)]);
        a != b && problem.banks[a.index()] == problem.banks[b.index()]
    })
}

/// Up to the highest, with the reserved ones. Counting is spared where it cannot change the number of threads.
fn slots_used(problem: &Problem, allocation: &Allocation) -> usize {
    if problem.machine.residency.len() < 2 {
        return problem.slots.len();
    }
    let edited: SlotSet = allocation.edits.iter().flat_map(|&(_, edit)| Edit::written(edit)).collect();
    let of_insts = problem.insts.iter().map(|(inst, info)| info.reserved | allocation.written_by(problem, inst));
    of_insts.fold(edited, |all, slots| all | slots).iter().last().map_or(0, |highest| highest.index() + 1)
}

/// What one thread takes, with each block weighted by its frequency.
#[derive(Default)]
struct Demand {
    cycles: f64,
    fill_stalls: f64,
    arithmetic: f64,
    math: f64,
    integer: f64,
    ports: [f64; Port::COUNT],
}
