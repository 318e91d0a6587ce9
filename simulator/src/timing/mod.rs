//! The timing model: replays the traces of resident workgroups on one subslice.
//!
//! It steps from instruction to instruction, never from cycle to cycle. Each thread knows when its
//! next instruction's registers are ready. The earliest thread goes next and takes its unit at the
//! first free moment, so every unit serves requests in the order in which they became ready.

mod cache;
mod costs;
mod feed;
mod fetch;
mod memory;
mod queue;
mod residency;
mod scoreboard;
mod static_scoreboard;
mod steady;

use std::hint::select_unpredictable;

use genlab_isa::{Device, Kernel, Unit, Workgroup};

use crate::execute::{Dispatch, Program};
use crate::trace::{Service, Trace, Transfer};
use crate::{Fault, InstructionStats, Options, Stall, Stalls, Stats};
use costs::{CostTable, Kind, Timing};
use feed::{Feed, Role};
use fetch::InstructionCache;
use memory::SharedUnits;
use queue::ReadyQueue;
use residency::Residency;
use scoreboard::{Scoreboard, is_grf};
use steady::{Repeats, Share};

/// How many waves of fillers run between the staggered start and the first measured workgroup.
const SETTLING_WAVES: u64 = 2;

/// When each unit of an EU is next free, by [`Unit`]. The math unit is also the second FPU.
#[derive(Clone, Copy, Default)]
struct Eu([u64; 4]);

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

/// How far a thread has come in its trace.
#[derive(Default)]
struct Cursor {
    instruction: usize,
    /// The block of code that it has fetched.
    block: u32,
    /// The next index in each list of the [`Trace`].
    jump: usize,
    message: usize,
    access: usize,
    line: usize,
}

/// A thread's state with the barrier.
#[derive(Clone, Copy, Default)]
enum Notification {
    #[default]
    None,
    /// It has been at its `wait` since then.
    Awaited(u64),
    /// The reply arrives then.
    Sent(u64),
}

/// What every instruction needs comes first, in one line of the host's cache.
#[repr(C, align(64))]
struct Thread {
    eu: usize,
    /// Where the entries for its role start, in the tables that are kept by instruction.
    row: usize,
    cursor: Cursor,
    trace: Trace,
    role: Role,
    started: u64,
    /// When its last write to memory is complete.
    written: u64,
    notification: Notification,
    scoreboard: Scoreboard,
}

impl Thread {
    fn new(eu: usize, trace: Trace, role: Role, instructions: usize, started: u64) -> Self {
        let (cursor, notification) = Default::default();
        let row = role as usize * instructions;
        Thread { eu, row, trace, role, cursor, scoreboard: Scoreboard::new(), started, written: 0, notification }
    }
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
    /// By role and then by instruction: its stalls, and how often a thread has started there or come from a branch.
    stall_counters: Vec<StallCounters>,
    arrivals: Vec<u64>,
    /// By role.
    stats: [Stats; 2],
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
    let residency = Residency::new(device, Workgroup::of(kernel, &program.instructions, device.target));
    let idle = |slot| Thread::new(residency.eu(slot), Trace::default(), Role::Measured, 0, 0);
    let rows = (1 + usize::from(options.repeats.is_some())) * costs.instructions.len();
    let mut subslice = Subslice {
        device,
        costs: &costs,
        eus: vec![Eu::default(); device.eus_per_subslice as usize],
        threads: (0..residency.slots()).map(idle).collect(),
        queue: ReadyQueue::new(residency.slots()),
        residency,
        units: SharedUnits::new(device),
        code,
        last_end: 0,
        share: Share::default(),
        stall_counters: vec![StallCounters::default(); rows],
        arrivals: vec![0; rows],
        stats: Default::default(),
    };
    let Some(count) = options.repeats else {
        subslice.run(dispatch, 0)?;
        return Ok(Stats { invocations: dispatch.invocations(), ..subslice.into_stats(&program.addresses) });
    };
    let resident = subslice.residency.capacity() as u64;
    let mut repeats = Repeats::record(dispatch, count)?;
    repeats.warm(&mut subslice.units);
    // Workgroups that start together stay in step for many waves, and all want the same unit at once. So a first wave
    // shows how long they live, and the starts of the second are spread over that time.
    repeats.run_only(resident);
    subslice.run(&mut repeats, 0)?;
    let lifetime =
        subslice.stats[Role::Filler as usize].thread_cycles / (resident * dispatch.threads_per_group() as u64);
    repeats.measure_after(SETTLING_WAVES * resident);
    subslice.run(&mut repeats, lifetime / resident)?;
    let (cycles, invocations) = (subslice.share.cycles(), dispatch.invocations() * u64::from(count.get()));
    Ok(Stats { cycles, invocations, ..subslice.into_stats(&program.addresses) })
}

impl Subslice<'_> {
    /// From empty until the last measured thread has ended. The workgroups of the first wave start `gap` cycles apart.
    fn run(&mut self, feed: &mut dyn Feed, gap: u64) -> Result<(), Fault> {
        self.admit(feed, gap)?;
        while self.run_until_a_thread_ends() && !(self.share.has_only_fillers() && feed.has_only_fillers()) {
            self.admit(feed, 0)?;
        }
        Ok(())
    }

    /// Those of the measured threads.
    fn into_stats(self, addresses: &[u32]) -> Stats {
        let [measured, _] = self.stats;
        let mut stats = Stats { instructions: Vec::with_capacity(addresses.len()), ..measured };
        // They have all ended, so each that issued an instruction went on from it.
        let mut from_above = 0;
        for (index, (timing, &address)) in self.costs.instructions.iter().zip(addresses).enumerate() {
            let (executions, StallCounters(mut stalls)) =
                (from_above + self.arrivals[index], self.stall_counters[index]);
            let goes_on = !matches!(timing.kind, Kind::Branch | Kind::Send { ends_thread: true });
            from_above = if goes_on { executions } else { 0 };
            stalls[Stall::BankConflict] = executions * u64::from(timing.conflict);
            stats.executed_instructions += executions;
            stats.issue_cycles += executions * u64::from(timing.issue) - stalls[Stall::BankConflict];
            for cause in Stall::ALL {
                stats.stalls[cause] += stalls[cause];
            }
            stats.instructions.push(InstructionStats { address, executions, stalls });
        }
        stats
    }

    /// Starts workgroups for as long as they fit, `gap` cycles apart.
    fn admit(&mut self, feed: &mut dyn Feed, gap: u64) -> Result<(), Fault> {
        let mut start = self.last_end;
        while let Some(group) = self.residency.vacancy() {
            let Some(role) = feed.advance()? else { break };
            for thread in 0..self.residency.threads_per_group() {
                let slot = self.residency.occupy(group);
                let mut trace = std::mem::take(&mut self.threads[slot].trace);
                feed.load(thread, &mut trace);
                let (eu, instructions) = (self.residency.eu(slot), self.costs.instructions.len());
                self.threads[slot] = Thread::new(eu, trace, role, instructions, start);
                self.arrivals[self.threads[slot].row] += 1;
                self.share.start(role);
                let fetched = self.fetch(slot, 0, start);
                self.prepare(slot, fetched);
            }
            start += gap;
        }
        Ok(())
    }

    /// Brings a thread to a block of code, and gives the time when it has it.
    #[inline(never)]
    fn fetch(&mut self, slot: usize, block: u32, now: u64) -> u64 {
        let (thread, fetched) = (&mut self.threads[slot], self.code.enter(block, now));
        thread.cursor.block = block;
        self.stall_counters[thread.row + thread.cursor.instruction].0[Stall::Memory] += fetched - now;
        self.stats[thread.role as usize].fetch_stall_cycles += fetched - now;
        fetched
    }

    /// Queues a thread's next instruction, which it reaches at `now`.
    #[inline(always)]
    fn prepare(&mut self, slot: usize, now: u64) {
        let thread = &mut self.threads[slot];
        let timing = &self.costs.instructions[thread.cursor.instruction];
        let stalls = &mut self.stall_counters[thread.row + thread.cursor.instruction].0;
        if timing.kind != Kind::Wait {
            let ready = match &timing.waits {
                Some(waits) => thread.scoreboard.ready(&waits.reads, &waits.writes, now, stalls),
                None => {
                    let (reads, writes) = self.costs.registers(timing);
                    thread.scoreboard.ready(reads, if timing.checks_destination { writes } else { &[] }, now, stalls)
                }
            };
            self.queue.push(slot, ready);
        } else if let Notification::Sent(arrives) = std::mem::take(&mut thread.notification) {
            stalls[Stall::Barrier] += arrives.saturating_sub(now);
            self.queue.push(slot, arrives.max(now));
        } else {
            thread.notification = Notification::Awaited(now);
        }
    }

    /// Issues instructions, earliest first. False if no thread is left.
    #[inline(never)]
    fn run_until_a_thread_ends(&mut self) -> bool {
        let (instructions, flag_extra) = (&self.costs.instructions[..], self.device.execution.flag_extra_latency);
        while let Some((slot, ready)) = self.queue.pop() {
            let thread = &mut self.threads[slot];
            let at = thread.cursor.instruction;
            let timing = &instructions[at];
            let start = self.eus[thread.eu].take(&timing.units, ready, timing.busy.into());
            self.stall_counters[thread.row + at].0[Stall::Pipe] += start - ready;
            let now = start + u64::from(timing.issue);
            // What `complete` would do, for the commonest case.
            if let Some(results) = &timing.shortcut
                && let Some(next) = &instructions[at + 1].waits
            {
                if !results.is_empty() {
                    let lands = now + u64::from(timing.latency);
                    results.registers.iter().for_each(|&entry| thread.scoreboard.replace(entry, lands));
                    thread.scoreboard.replace(results.flag, lands + u64::from(flag_extra));
                }
                thread.cursor.instruction = at + 1;
                let mut ready = now;
                if !next.is_empty() {
                    let stalls = &mut self.stall_counters[thread.row + at + 1].0;
                    ready = thread.scoreboard.ready(&next.reads, &next.writes, now, stalls);
                }
                self.queue.push(slot, ready);
            } else if self.complete(slot, timing, now) {
                return true;
            }
        }
        false
    }

    /// Takes a thread past any instruction that it has issued by `now`, and says whether that ended it.
    #[inline(always)]
    fn complete(&mut self, slot: usize, timing: &Timing, mut now: u64) -> bool {
        let thread = &mut self.threads[slot];
        match timing.kind {
            Kind::Plain | Kind::Wait => {
                for &entry in self.costs.registers(timing).1 {
                    let lands = now + u64::from(costs::latency(timing.latency, entry, self.device));
                    thread.scoreboard.write(entry, lands, Stall::Dependence);
                }
                thread.cursor.instruction += 1;
            }
            Kind::Branch => {
                thread.cursor.instruction = thread.trace.jumps[thread.cursor.jump] as usize;
                thread.cursor.jump += 1;
                self.arrivals[thread.row + thread.cursor.instruction] += 1;
            }
            Kind::Send { ends_thread } => {
                now = self.send(slot, timing, now);
                if ends_thread {
                    self.retire(slot, now);
                    return true;
                }
            }
        }
        let cursor = &self.threads[slot].cursor;
        let block = self.costs.instructions[cursor.instruction].block;
        if block != cursor.block {
            now = self.fetch(slot, block, now);
        }
        self.prepare(slot, now);
        false
    }

    /// Hands a message that has issued by `issued` to its unit. Gives the time when the thread goes on.
    #[inline(always)]
    fn send(&mut self, slot: usize, timing: &Timing, issued: u64) -> u64 {
        let (thread, latency) = (&mut self.threads[slot], &self.device.latency);
        let (trace, cursor) = (&thread.trace, &mut thread.cursor);
        let (access, lines) = match &self.costs.static_accesses[cursor.instruction] {
            Some(static_access) if trace.is_static[cursor.message] => (static_access.access, &static_access.lines[..]),
            _ => {
                let recorded = (trace.accesses[cursor.access], &trace.lines[cursor.line..]);
                cursor.access += 1;
                cursor.line += usize::from(recorded.0.lines);
                recorded
            }
        };
        let lines = &lines[..access.lines.into()];
        cursor.message += 1;
        let cause = match access.service {
            Service::Spill => Stall::Scratch,
            Service::Sampler => Stall::Sampler,
            _ => Stall::Memory,
        };
        let now = if timing.is_free { issued } else { issued.max(self.units.admission(&access)) };
        self.stall_counters[thread.row + thread.cursor.instruction].0[cause] += now - issued;
        let done = match access.service {
            _ if timing.is_free => now,
            Service::Fence => now.max(thread.written) + u64::from(latency.fence),
            Service::Barrier | Service::Spawner => now,
            _ => self.units.serve(&access, lines, slot, now),
        };
        if access.transfer != Transfer::Read {
            thread.written = thread.written.max(done);
        }
        let (reads, writes) = self.costs.registers(timing);
        for &entry in reads.iter().filter(|&&entry| is_grf(entry) && !timing.is_free) {
            thread.scoreboard.hold(entry, now + u64::from(latency.payload_release));
        }
        for &entry in writes {
            thread.scoreboard.write(entry, done, cause);
        }
        thread.cursor.instruction += 1;
        let stats = &mut self.stats[thread.role as usize];
        match (access.service, access.transfer) {
            (Service::Spill, Transfer::Read) => stats.executed_fills += 1,
            (Service::Spill, _) => stats.executed_spills += 1,
            (Service::Barrier, _) => self.signal_barrier(slot, now),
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
                self.prepare(member, since);
            }
        }
    }

    fn retire(&mut self, slot: usize, now: u64) {
        let thread = &self.threads[slot];
        let stats = &mut self.stats[thread.role as usize];
        stats.thread_cycles += now - thread.started;
        stats.cycles = stats.cycles.max(now).max(thread.written);
        self.share.end(thread.role, now.saturating_sub(self.last_end));
        self.last_end = self.last_end.max(now);
        self.residency.vacate(slot);
    }
}
