//! The timing model: replays the traces of resident workgroups on one subslice.
//!
//! It steps from instruction to instruction, never from cycle to cycle. Each thread knows when its
//! next instruction's registers are ready. The earliest thread goes next and takes its unit at the
//! first free moment, so every unit serves requests in the order in which they became ready.
//!
//! A fused pair of threads is one thread here, on a pair of EUs that counts as one. Functions that
//! take `XE` come in two forms, so that devices without pairs or distances pay nothing for them.

mod cache;
mod costs;
mod distances;
mod feed;
mod fetch;
mod memory;
mod queue;
mod residency;
mod scoreboard;
mod static_scoreboard;
mod steady;
mod walk;

use std::hint::select_unpredictable;

use genlab_isa::{Device, Kernel, Unit, Workgroup};

use crate::execute::{Dispatch, Program};
use crate::trace::{Service, Transfer};
use crate::{Cause, Fault, InstructionStats, Options, Stall, Stalls, Stats};
use costs::{CostTable, Kind, Timing};
use distances::Pipelines;
use feed::{Feed, Role};
use fetch::InstructionCache;
use memory::SharedUnits;
use queue::ReadyQueue;
use residency::Residency;
use scoreboard::Scoreboard;
use steady::{Repeats, Share};
use walk::Walk;

/// How many waves of fillers run between the staggered start and the first measured workgroup.
const SETTLING_WAVES: u64 = 2;

/// When each unit of an EU is next free, by [`Unit`].
#[derive(Clone, Copy, Default)]
struct Eu([u64; Unit::Send as usize + 1]);

impl Eu {
    /// Takes one of two units for `busy` cycles, at the first free moment from `ready` on.
    #[inline(always)]
    fn take(&mut self, units: &[Unit; 2], ready: u64, busy: u64) -> u64 {
        let (first, second) = (units[0], units[1]);
        let free = [self.0[first as usize], self.0[second as usize]];
        let second_is_sooner = free[0] > free[1].max(ready);
        let start = ready.max(free[0].min(free[1]));
        // Both are written, so that the host knows the addresses early.
        self.0[second as usize] = select_unpredictable(second_is_sooner, start + busy, free[1]);
        self.0[first as usize] = select_unpredictable(second_is_sooner, free[0], start + busy);
        start
    }
}

/// A thread's state with the barrier.
#[derive(Clone, Copy, Default)]
enum Notification {
    #[default]
    None,
    /// It has signalled the barrier, and runs on.
    Signalled,
    /// It has been at its `wait` since then.
    Awaited(u64),
    /// The reply arrives then.
    Sent(u64),
}

/// What every instruction needs comes first, in one line of the host's cache.
#[repr(C, align(64))]
struct Thread {
    eu: usize,
    /// Where the entries for its weight start, in the tables that are kept by instruction.
    row: usize,
    instruction: usize,
    /// The block of code that it has fetched.
    block: u32,
    /// How many measured threads it stands for.
    weight: u64,
    /// The second is idle unless EUs are fused.
    walks: [Walk; 2],
    started: u64,
    /// When its last write to memory is complete.
    written: u64,
    /// How often it has signalled a barrier.
    barriers: u64,
    notification: Notification,
    pipelines: Pipelines,
    scoreboard: Scoreboard,
}

impl Thread {
    fn new(eu: usize, walks: [Walk; 2], instructions: usize, started: u64) -> Self {
        let weight = walks.iter().filter(|walk| walk.role == Some(Role::Measured)).count();
        Thread {
            eu,
            row: weight * instructions,
            instruction: 0,
            block: 0,
            weight: weight as u64,
            walks,
            started,
            written: 0,
            barriers: 0,
            notification: Notification::None,
            pipelines: Pipelines::default(),
            scoreboard: Scoreboard::new(),
        }
    }
}

/// How many of a thread's walks can be in use.
const fn walks(xe: bool) -> usize {
    1 + xe as usize
}

/// One instruction's stalls, in one line of the host's cache.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct StallCounters(Stalls);

struct Subslice<'a> {
    device: &'a Device,
    costs: &'a CostTable,
    eus: Vec<Eu>,
    /// By slot.
    threads: Vec<Thread>,
    queue: ReadyQueue,
    residency: Residency,
    units: SharedUnits<'a>,
    code: InstructionCache,
    /// When the latest thread ended.
    last_end: u64,
    share: Share,
    /// By weight and then by instruction: its stalls, and how often a thread has started there or come from a branch.
    stall_counters: Vec<StallCounters>,
    arrivals: Vec<u64>,
    /// Of the measured threads.
    stats: Stats,
    /// The lifetimes of all threads that have ended.
    lifetimes: u64,
    /// The real threads of a workgroup, and how many of them one thread here can stand for.
    threads_per_group: usize,
    fusion: usize,
}

/// Executes and times a dispatch.
pub(crate) fn replay(
    dispatch: &mut Dispatch,
    program: &Program,
    kernel: &Kernel,
    device: &Device,
    options: &Options,
) -> Result<Stats, Fault> {
    let code = InstructionCache::new(kernel.code.len(), device);
    let costs = CostTable::new(program, &code, device, options.engine);
    let (workgroup, threads_per_group) =
        (Workgroup::of(kernel, &program.instructions, device.target), dispatch.threads_per_group());
    let occupancy = device.occupancy(workgroup);
    if occupancy.workgroups == 0 {
        let (grfs, most) = (occupancy.step.grfs, device.workgroup_threads(workgroup.grfs));
        let needs = format!("it needs {threads_per_group} threads in a workgroup");
        return Err(Cause::Setup(format!("{needs}, and with {grfs} registers the device allows {most}")).into());
    }
    let residency = Residency::new(device, &occupancy, threads_per_group);
    let idle = |slot| Thread::new(residency.eu(slot), Default::default(), 0, 0);
    let fusion = 1 + usize::from(device.execution.fused);
    let rows = (1 + fusion) * costs.instructions.len();
    let mut subslice = Subslice {
        device,
        costs: &costs,
        eus: vec![Eu::default(); device.eus_per_subslice as usize],
        threads: (0..residency.slots()).map(idle).collect(),
        queue: ReadyQueue::new(residency.slots()),
        residency,
        units: SharedUnits::new(device, &occupancy),
        code,
        last_end: 0,
        share: Share::default(),
        stall_counters: vec![StallCounters::default(); rows],
        arrivals: vec![0; rows],
        stats: Stats::default(),
        lifetimes: 0,
        threads_per_group,
        fusion,
    };
    let Some(count) = options.repeats else {
        subslice.run(dispatch, 0)?;
        return Ok(Stats { invocations: dispatch.invocations(), ..subslice.into_stats(&program.addresses) });
    };
    let places = subslice.residency.capacity() as u64;
    let resident = places * subslice.residency.together() as u64;
    let mut repeats = Repeats::record(dispatch, count)?;
    repeats.warm(&mut subslice.units);
    // Workgroups that start together stay in step for many waves, and all want the same unit at once. So a first wave
    // shows how long they live, and the starts of the second are spread over that time.
    repeats.run_only(resident);
    subslice.run(&mut repeats, 0)?;
    let lifetime = subslice.lifetimes / (resident * threads_per_group as u64);
    repeats.measure_after(SETTLING_WAVES * resident);
    subslice.run(&mut repeats, lifetime / places)?;
    let (cycles, invocations) = (subslice.share.cycles(), dispatch.invocations() * u64::from(count.get()));
    Ok(Stats { cycles, invocations, ..subslice.into_stats(&program.addresses) })
}

impl Subslice<'_> {
    /// From empty until the last measured thread has ended. The workgroups of the first wave start `gap` cycles apart.
    fn run(&mut self, feed: &mut dyn Feed, gap: u64) -> Result<(), Fault> {
        let is_xe = self.device.target.scoreboard.is_some() || self.fusion > 1;
        let run = if is_xe { Self::run_until_a_thread_ends::<true> } else { Self::run_until_a_thread_ends::<false> };
        self.admit(feed, gap)?;
        while run(self) && !(self.share.has_only_fillers() && feed.has_only_fillers()) {
            self.admit(feed, 0)?;
        }
        Ok(())
    }

    /// Those of the measured threads.
    fn into_stats(self, addresses: &[u32]) -> Stats {
        let mut stats = Stats { instructions: Vec::with_capacity(addresses.len()), ..self.stats };
        // They have all ended, so each that issued an instruction went on from it.
        let mut from_above = 0;
        for (index, (timing, &address)) in self.costs.instructions.iter().zip(addresses).enumerate() {
            let (mut executions, mut stalls) = (from_above, Stalls::default());
            for weight in 1..=self.fusion {
                let row = weight * addresses.len() + index;
                executions += weight as u64 * self.arrivals[row];
                for cause in Stall::ALL {
                    stalls[cause] += weight as u64 * self.stall_counters[row].0[cause];
                }
            }
            let goes_on = !matches!(timing.kind, Kind::Branch | Kind::Send { ends_thread: true });
            from_above = if goes_on { executions } else { 0 };
            stalls[Stall::BankConflict] = executions * u64::from(timing.conflict);
            let issue_cycles = executions * u64::from(timing.issue) - stalls[Stall::BankConflict];
            stats.executed_instructions += executions;
            stats.issue_cycles += issue_cycles;
            for cause in Stall::ALL {
                stats.stalls[cause] += stalls[cause];
            }
            stats.instructions.push(InstructionStats { address, executions, issue_cycles, stalls });
        }
        stats
    }

    /// Starts workgroups for as long as they fit, `gap` cycles apart.
    fn admit(&mut self, feed: &mut dyn Feed, gap: u64) -> Result<(), Fault> {
        let mut start = self.last_end;
        while let Some(group) = self.residency.vacancy() {
            let Some(role) = feed.advance()? else { break };
            for first in (0..self.threads_per_group).step_by(self.fusion) {
                let slot = self.residency.occupy(group);
                let [mut trace, mut partner] = std::mem::take(&mut self.threads[slot].walks).map(|walk| walk.trace);
                feed.load(first, &mut trace);
                let has_partner = self.fusion > 1 && first + 1 < self.threads_per_group;
                let partner_role =
                    if self.residency.together() > 1 { feed.advance()? } else { has_partner.then_some(role) };
                if partner_role.is_some() {
                    feed.load(first + usize::from(has_partner), &mut partner);
                }
                let walks = [Walk::new(trace, Some(role)), Walk::new(partner, partner_role)];
                walks.iter().filter_map(|walk| walk.role).for_each(|role| self.share.start(role));
                self.threads[slot] = Thread::new(self.residency.eu(slot), walks, self.costs.instructions.len(), start);
                self.arrivals[self.threads[slot].row] += 1;
                let fetched = self.fetch(slot, 0, start);
                self.prepare::<true>(slot, fetched);
            }
            start += gap;
        }
        Ok(())
    }

    /// Brings a thread to a block of code, and gives the time when it has it.
    #[inline(never)]
    fn fetch(&mut self, slot: usize, block: u32, now: u64) -> u64 {
        let (thread, fetched) = (&mut self.threads[slot], self.code.enter(block, now));
        thread.block = block;
        self.stall_counters[thread.row + thread.instruction].0[Stall::Memory] += fetched - now;
        self.stats.fetch_stall_cycles += thread.weight * (fetched - now);
        fetched
    }

    /// Queues a thread's next instruction, which it reaches at `now`.
    #[inline(always)]
    fn prepare<const XE: bool>(&mut self, slot: usize, now: u64) {
        let (thread, costs) = (&mut self.threads[slot], self.costs);
        let timing = &costs.instructions[thread.instruction];
        let stalls = &mut self.stall_counters[thread.row + thread.instruction].0;
        let computed = if XE { thread.pipelines.complete(timing.distances) } else { 0 };
        let ready = match &timing.waits {
            Some(waits) => thread.scoreboard.ready(&waits.reads, &waits.writes, now, computed, stalls),
            // A plain `wait` ignores the scoreboard.
            None if timing.kind == Kind::Wait && self.device.target.scoreboard.is_none() => now,
            None => thread.scoreboard.ready(costs.reads(timing), costs.checks(timing), now, computed, stalls),
        };
        if timing.kind != Kind::Wait {
            return self.queue.push(slot, ready);
        }
        match std::mem::take(&mut thread.notification) {
            Notification::Sent(arrives) => {
                stalls[Stall::Barrier] += arrives.saturating_sub(ready);
                self.queue.push(slot, arrives.max(ready));
            }
            // The other thread of its pair has been through this barrier, at another instruction.
            Notification::None => self.queue.push(slot, ready),
            _ => thread.notification = Notification::Awaited(ready),
        }
    }

    /// Issues instructions, earliest first. False if no thread is left.
    #[inline(never)]
    fn run_until_a_thread_ends<const XE: bool>(&mut self) -> bool {
        let (instructions, flag_extra) = (&self.costs.instructions[..], self.device.execution.flag_extra_latency);
        while let Some((slot, ready)) = self.queue.pop() {
            let thread = &mut self.threads[slot];
            let at = thread.instruction;
            let timing = &instructions[at];
            let start = self.eus[thread.eu].take(&timing.units, ready, timing.busy.into());
            self.stall_counters[thread.row + at].0[Stall::Pipe] += start - ready;
            let now = start + u64::from(timing.issue);
            let lands = now + u64::from(timing.latency);
            if XE {
                thread.pipelines.enter(timing.distances, lands);
            }
            // What `complete` would do, for the commonest case.
            if let Some(results) = &timing.shortcut
                && let Timing { waits: Some(next), distances, .. } = &instructions[at + 1]
            {
                if !results.is_empty() {
                    results.registers.iter().for_each(|&entry| thread.scoreboard.replace(entry, lands));
                    thread.scoreboard.replace(results.flag, lands + u64::from(flag_extra));
                }
                thread.instruction = at + 1;
                let mut ready = now;
                if !next.is_empty() {
                    let computed = if XE { thread.pipelines.complete(*distances) } else { 0 };
                    let stalls = &mut self.stall_counters[thread.row + at + 1].0;
                    ready = thread.scoreboard.ready(&next.reads, &next.writes, now, computed, stalls);
                } else if XE && distances.waits() {
                    ready = now.max(thread.pipelines.complete(*distances));
                    self.stall_counters[thread.row + at + 1].0[Stall::Dependence] += ready - now;
                }
                self.queue.push(slot, ready);
            } else if self.complete::<XE>(slot, timing, now) {
                return true;
            }
        }
        false
    }

    /// Takes a thread past any instruction that it has issued by `now`, and says whether that ended it.
    #[inline(always)]
    fn complete<const XE: bool>(&mut self, slot: usize, timing: &Timing, mut now: u64) -> bool {
        let thread = &mut self.threads[slot];
        let at = thread.instruction;
        let jump = match timing.kind {
            Kind::Plain | Kind::Wait => {
                for &entry in self.costs.writes(timing) {
                    let lands = now + u64::from(costs::latency(timing.latency, entry, self.device));
                    thread.scoreboard.write(entry, lands, Stall::Dependence);
                }
                None
            }
            Kind::Branch => Some(walk::branch(&mut thread.walks[..walks(XE)], at)),
            Kind::Send { ends_thread } => {
                now = self.send::<XE>(slot, timing, now);
                let rest = ends_thread.then(|| walk::end(&mut self.threads[slot].walks, at));
                if rest == Some(None) {
                    self.retire(slot, now);
                    return true;
                }
                rest.flatten()
            }
        };
        let thread = &mut self.threads[slot];
        thread.instruction = jump.unwrap_or(at + 1);
        if let Some(target) = jump {
            self.arrivals[thread.row + target] += 1;
        }
        let block = self.costs.instructions[thread.instruction].block;
        if block != thread.block {
            now = self.fetch(slot, block, now);
        }
        self.prepare::<XE>(slot, now);
        false
    }

    /// Hands a message that has issued by `issued` to its unit. Gives the time when the thread goes on.
    #[inline(always)]
    fn send<const XE: bool>(&mut self, slot: usize, timing: &Timing, issued: u64) -> u64 {
        let (thread, latency) = (&mut self.threads[slot], &self.device.latency);
        let (at, mut now, mut answered) = (thread.instruction, issued, issued);
        let (mut cause, mut purpose, mut barriers) = (Stall::Memory, (Service::Spawner, Transfer::Read), 0);
        for (member, walk) in thread.walks[..walks(XE)].iter_mut().enumerate() {
            if XE && !walk.takes_part_in(at) {
                continue;
            }
            let (access, lines) = walk.next_message(&self.costs.static_accesses[at]);
            purpose = (access.service, access.transfer);
            cause = match access.service {
                Service::Spill => Stall::Scratch,
                Service::Sampler => Stall::Sampler,
                _ => Stall::Memory,
            };
            if !timing.is_free {
                now = now.max(self.units.admission(&access));
            }
            let done = match access.service {
                _ if timing.is_free => now,
                Service::Fence => now.max(thread.written) + u64::from(latency.fence),
                Service::Spawner => now,
                Service::Barrier => {
                    walk.barriers += 1;
                    barriers = barriers.max(walk.barriers);
                    now
                }
                _ => self.units.serve(&access, lines, slot * self.fusion + member, timing.uses_l1, now),
            };
            if access.transfer != Transfer::Read {
                thread.written = thread.written.max(done);
            }
            answered = answered.max(done);
        }
        self.stall_counters[thread.row + at].0[cause] += now - issued;
        let released = now + if timing.is_free { 0 } else { latency.payload_release.into() };
        for &entry in self.costs.holds(timing) {
            thread.scoreboard.hold(entry, released);
        }
        let finished = if XE && !timing.is_answered { released } else { answered };
        for &entry in self.costs.writes(timing) {
            thread.scoreboard.write(entry, finished, cause);
        }
        match purpose {
            (Service::Spill, Transfer::Read) => self.stats.executed_fills += thread.weight,
            (Service::Spill, _) => self.stats.executed_spills += thread.weight,
            // A pair signals each barrier once, when the first of its threads does.
            (Service::Barrier, _) if barriers > thread.barriers => {
                (thread.barriers, thread.notification) = (barriers, Notification::Signalled);
                self.signal_barrier(slot, now);
            }
            _ => {}
        }
        now
    }

    #[inline(never)]
    fn signal_barrier(&mut self, slot: usize, now: u64) {
        let Some(filled) = self.residency.arrive(slot, self.units.pass_gateway(now)) else { return };
        for member in 0..self.threads.len() {
            if !self.residency.share_a_group(slot, member) {
                continue;
            }
            let reply = Notification::Sent(self.units.pass_gateway(filled) + u64::from(self.device.latency.barrier));
            if let Notification::Awaited(since) = std::mem::replace(&mut self.threads[member].notification, reply) {
                self.prepare::<true>(member, since);
            }
        }
    }

    fn retire(&mut self, slot: usize, now: u64) {
        let thread = &self.threads[slot];
        self.stats.thread_cycles += thread.weight * (now - thread.started);
        if thread.weight > 0 {
            self.stats.cycles = self.stats.cycles.max(now).max(thread.written);
        }
        for role in thread.walks.iter().filter_map(|walk| walk.role) {
            self.lifetimes += now - thread.started;
            self.share.end(role, now.saturating_sub(self.last_end));
            self.last_end = self.last_end.max(now);
        }
        self.residency.vacate(slot);
    }
}
