//! The timing model: replays the traces of resident workgroups on one subslice.
//!
//! It steps from instruction to instruction, never from cycle to cycle. Each thread knows when its
//! next instruction's registers are ready. The earliest thread goes next and takes its unit at the
//! first free moment, so every unit serves requests in the order in which they became ready.

mod cache;
mod fetch;
mod memory;
mod queue;
mod residency;
mod schedule;
mod scoreboard;

use std::hint::select_unpredictable;

use genlab_isa::{Device, Kernel, Unit};

use crate::execute::{Dispatch, Program};
use crate::trace::{Service, Trace, Transfer};
use crate::{Fault, InstructionStats, Stall, Stats};
use fetch::InstructionCache;
use memory::SharedUnits;
use queue::ReadyQueue;
use residency::Residency;
use schedule::{FLAG_ENTRIES, Kind, Schedule, Short, Timed};
use scoreboard::Scoreboard;

/// When each unit of an EU is next free, by [`Unit`]. The math unit is also the second FPU.
#[derive(Clone, Copy, Default)]
struct Eu([u64; 4]);

impl Eu {
    /// Takes a unit for `busy` cycles at its first free moment from `ready` on.
    #[inline(always)]
    fn take(&mut self, unit: Unit, ready: u64, busy: u64) -> u64 {
        let second_is_sooner = self.0[Unit::Fpu as usize] > self.0[Unit::Math as usize].max(ready);
        let free = &mut self.0[select_unpredictable(second_is_sooner & (unit == Unit::Fpu), Unit::Math, unit) as usize];
        let start = ready.max(*free);
        *free = start + busy;
        start
    }
}

/// How far a thread has come in its trace.
#[derive(Default)]
struct Cursor {
    instruction: usize,
    /// The block of code that it has fetched.
    block: u32,
    jump: usize,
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

struct Thread {
    eu: usize,
    trace: Trace,
    cursor: Cursor,
    scoreboard: Scoreboard,
    started: u64,
    /// When its last write to memory is complete.
    written: u64,
    notification: Notification,
}

impl Thread {
    fn new(eu: usize, trace: Trace, started: u64) -> Self {
        let (cursor, notification) = Default::default();
        Thread { eu, trace, cursor, scoreboard: Scoreboard::new(), started, written: 0, notification }
    }
}

struct Subslice<'a> {
    device: &'a Device,
    schedule: &'a Schedule,
    eus: Vec<Eu>,
    /// By slot.
    threads: Vec<Thread>,
    queue: ReadyQueue,
    residency: Residency,
    units: SharedUnits<'a>,
    code: InstructionCache,
    /// When the latest thread ended.
    last_end: u64,
    stats: Stats,
}

/// Times a dispatch, executing each workgroup when there is room for it.
pub(crate) fn replay(
    dispatch: &mut Dispatch,
    program: &Program,
    kernel: &Kernel,
    device: &Device,
) -> Result<Stats, Fault> {
    let code = InstructionCache::new(kernel.code.len(), device);
    let schedule = Schedule::new(program, &code, device);
    let uses_barrier = schedule.instructions.iter().any(|timed| timed.kind == Kind::Wait);
    let residency = Residency::new(device, dispatch.threads_per_group(), kernel.shared_bytes, uses_barrier);
    let instructions = program.addresses.iter().map(|&address| InstructionStats { address, ..Default::default() });
    let mut subslice = Subslice {
        device,
        schedule: &schedule,
        eus: vec![Eu::default(); device.eus_per_subslice as usize],
        threads: (0..residency.slots()).map(|slot| Thread::new(residency.eu(slot), Trace::default(), 0)).collect(),
        queue: ReadyQueue::new(residency.slots()),
        residency,
        units: SharedUnits::new(device),
        code,
        last_end: 0,
        stats: Stats { instructions: instructions.collect(), ..Stats::default() },
    };
    subslice.admit(dispatch)?;
    let mut batch = Vec::new();
    while let Some(ready) = subslice.queue.pop(&mut batch) {
        for &slot in &batch {
            if subslice.issue(slot.into(), ready) {
                subslice.admit(dispatch)?;
            }
        }
    }
    let mut stats = Stats { invocations: dispatch.invocations(), ..subslice.stats };
    for (counted, timed) in stats.instructions.iter_mut().zip(&schedule.instructions) {
        counted.stalls[Stall::BankConflict] = counted.executions * u64::from(timed.conflict);
        stats.executed_instructions += counted.executions;
        stats.issue_cycles += counted.executions * u64::from(timed.issue);
        for cause in Stall::ALL {
            stats.stalls[cause] += counted.stalls[cause];
        }
    }
    Ok(stats)
}

impl Subslice<'_> {
    /// Starts workgroups for as long as they fit.
    fn admit(&mut self, dispatch: &mut Dispatch) -> Result<(), Fault> {
        while let Some(group) = self.residency.vacancy() {
            let Some(traces) = dispatch.run_group()? else { break };
            for trace in traces {
                let slot = self.residency.occupy(group);
                // The old trace goes back, so that its memory is used again.
                let trace = std::mem::replace(trace, std::mem::take(&mut self.threads[slot].trace));
                self.threads[slot] = Thread::new(self.residency.eu(slot), trace, self.last_end);
                let fetched = self.fetch(slot, 0, self.last_end);
                self.prepare(slot, fetched);
            }
        }
        Ok(())
    }

    /// Brings a thread to a block of code, and gives the time when it has it.
    fn fetch(&mut self, slot: usize, block: u32, now: u64) -> u64 {
        let (cursor, fetched) = (&mut self.threads[slot].cursor, self.code.enter(block, now));
        cursor.block = block;
        self.stats.instructions[cursor.instruction].stalls[Stall::Memory] += fetched - now;
        self.stats.fetch_stall_cycles += fetched - now;
        fetched
    }

    /// Queues a thread's next instruction, which it reaches at `now`.
    #[inline(always)]
    fn prepare(&mut self, slot: usize, now: u64) {
        let thread = &mut self.threads[slot];
        let timed = &self.schedule.instructions[thread.cursor.instruction];
        let stalls = &mut self.stats.instructions[thread.cursor.instruction].stalls;
        if timed.kind != Kind::Wait {
            let ready = match &timed.short {
                Some(short) => thread.scoreboard.ready(&short.reads, &short.checks, now, stalls),
                None => {
                    let (reads, writes) = self.schedule.registers(timed);
                    thread.scoreboard.ready(reads, if timed.checks_destination { writes } else { &[] }, now, stalls)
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

    /// Issues a thread's next instruction, and says whether that ended the thread.
    #[inline(always)]
    fn issue(&mut self, slot: usize, ready: u64) -> bool {
        let thread = &mut self.threads[slot];
        let timed = &self.schedule.instructions[thread.cursor.instruction];
        let conflict = u64::from(timed.conflict);
        let start = self.eus[thread.eu].take(timed.unit, ready, u64::from(timed.busy) + conflict);
        let counted = &mut self.stats.instructions[thread.cursor.instruction];
        counted.executions += 1;
        counted.stalls[Stall::Pipe] += start - ready;

        let mut now = start + u64::from(timed.issue) + conflict;
        match timed.kind {
            Kind::Plain | Kind::Wait => {
                let extra = u64::from(self.device.execution.flag_extra_latency);
                let lands = now + u64::from(timed.latency);
                if let Some(Short { writes: [first, second, flag], .. }) = timed.short {
                    thread.scoreboard.replace(first, lands);
                    thread.scoreboard.replace(second, lands);
                    thread.scoreboard.replace(flag, lands + extra);
                } else {
                    for &entry in self.schedule.registers(timed).1 {
                        let lands = lands + u64::from(FLAG_ENTRIES.contains(&entry)) * extra;
                        thread.scoreboard.write(entry, lands, Stall::Dependence);
                    }
                }
                thread.cursor.instruction += 1;
            }
            Kind::Branch => {
                thread.cursor.instruction = thread.trace.jumps[thread.cursor.jump] as usize;
                thread.cursor.jump += 1;
            }
            Kind::Send { ends_thread } => {
                now = self.send(slot, timed, now);
                if ends_thread {
                    self.retire(slot, now);
                    return true;
                }
            }
        }
        let cursor = &self.threads[slot].cursor;
        let block = self.schedule.instructions[cursor.instruction].block;
        if block != cursor.block {
            now = self.fetch(slot, block, now);
        }
        self.prepare(slot, now);
        false
    }

    /// Hands a message that has issued by `issued` to its unit. Gives the time when the thread goes on.
    #[inline(never)]
    fn send(&mut self, slot: usize, timed: &Timed, issued: u64) -> u64 {
        let (thread, latency) = (&mut self.threads[slot], &self.device.latency);
        let access = thread.trace.accesses[thread.cursor.access];
        let lines = &thread.trace.lines[thread.cursor.line..][..access.lines.into()];
        let cause = match access.service {
            Service::Spill => Stall::Scratch,
            Service::Sampler => Stall::Sampler,
            _ => Stall::Memory,
        };
        let now = issued.max(self.units.admission(&access));
        self.stats.instructions[thread.cursor.instruction].stalls[cause] += now - issued;
        let done = match access.service {
            Service::Fence => now.max(thread.written) + u64::from(latency.fence),
            Service::Barrier | Service::Spawner => now,
            _ => self.units.serve(&access, lines, slot, now),
        };
        if access.transfer != Transfer::Read {
            thread.written = thread.written.max(done);
        }
        let (reads, writes) = self.schedule.registers(timed);
        for &entry in reads.iter().filter(|&&entry| entry < FLAG_ENTRIES.start) {
            thread.scoreboard.hold(entry, now + u64::from(latency.payload_release));
        }
        for &entry in writes {
            thread.scoreboard.write(entry, done, cause);
        }
        thread.cursor.instruction += 1;
        thread.cursor.access += 1;
        thread.cursor.line += lines.len();
        match (access.service, access.transfer) {
            (Service::Spill, Transfer::Read) => self.stats.executed_fills += 1,
            (Service::Spill, _) => self.stats.executed_spills += 1,
            (Service::Barrier, _) => self.signal_barrier(slot, now),
            _ => {}
        }
        now
    }

    fn signal_barrier(&mut self, slot: usize, now: u64) {
        let Some(filled) = self.residency.arrive(slot, now) else { return };
        let reply = Notification::Sent(filled + u64::from(self.device.latency.barrier));
        for member in 0..self.threads.len() {
            if self.residency.share_a_group(slot, member)
                && let Notification::Awaited(since) = std::mem::replace(&mut self.threads[member].notification, reply)
            {
                self.prepare(member, since);
            }
        }
    }

    fn retire(&mut self, slot: usize, now: u64) {
        let thread = &self.threads[slot];
        self.stats.thread_cycles += now - thread.started;
        self.stats.cycles = self.stats.cycles.max(now).max(thread.written);
        self.last_end = self.last_end.max(now);
        self.residency.vacate(slot);
    }
}
