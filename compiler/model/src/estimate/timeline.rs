//! One thread's way through the code, alone on its EU.
//!
//! The scheduler after allocation will reorder each block, so issuing in order would count stalls that it removes. Here
//! an instruction takes the first stall in which its registers are ready, and a load starts as soon as they are. What
//! holds them back is what holds that scheduler: true dependences, the reuse of slots, and the order of memory.

use std::collections::VecDeque;
use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Demand, MISSED_SHARE, has_bank_conflict};
use crate::problem::{
    Allocation, Cost, Edit, Effect, Inst, InstKind, Port, Problem, Slot, SlotSet, SpillSlot, ThreadAccess, Value,
};
use crate::schedule::Unit;

/// How many of the latest stalls can still be filled.
const OPEN_STALLS: usize = 32;
/// How many instructions before a load move up with it, to compute its address.
const ADDRESS_DEPTH: u8 = 2;

/// `miss_latencies` has what each edit waits beyond its own latency.
pub(super) fn run(problem: &Problem, allocation: &Allocation, miss_latencies: &[f32]) -> Demand {
    let thread_registers = problem.file_dwords() + ThreadAccess::FLAGS;
    let mut thread = Thread {
        problem,
        registers: vec![Register::default(); Slot::LIMIT as usize + thread_registers],
        stored: SecondaryMap::new(),
        memories: Default::default(),
        issue: Issue::default(),
        pending: 0,
        frequency: 1.0,
        demand: Demand::default(),
    };
    let urgent = loads_and_addresses(problem);
    let mut edits = allocation.edits.iter().zip(miss_latencies).peekable();
    for info in problem.blocks.values() {
        let start = thread.issue.now;
        thread.frequency = info.frequency;
        for inst in info.insts().skip(1) {
            while let Some((&(_, edit), &miss_latency)) = edits.next_if(|&(&(before, _), _)| before == inst) {
                thread.edit(edit, miss_latency as u32);
            }
            thread.instruction(allocation, inst, urgent[inst.index()]);
        }
        // A fill on the way to a loop's header is waited for once for each time that it runs, not once a trip.
        let is_header = |&next| problem.blocks[next].in_loop.is_some_and(|id| problem.loops[id].header == next);
        if info.successors.iter().any(is_header) {
            thread.finish_fills();
        }
        thread.issue.close();
        thread.demand.cycles += info.frequency * (thread.issue.now - start) as f64;
    }
    thread.demand
}

/// For each instruction, whether the scheduler will start it as early as it can.
fn loads_and_addresses(problem: &Problem) -> Vec<bool> {
    let mut urgency: SecondaryMap<Value, u8> = SecondaryMap::with_capacity(problem.values.len());
    let mut urgent = vec![false; problem.insts.len()];
    for (inst, info) in problem.insts.iter().rev() {
        let is_load = info.cost.port.is_some() && !info.defs.is_empty();
        let own = if is_load { ADDRESS_DEPTH + 1 } else { info.defined().map(|def| urgency[def]).max().unwrap_or(0) };
        urgent[inst.index()] = own > 0;
        if own > 1 {
            info.used().for_each(|value| urgency[value] = urgency[value].max(own - 1));
        }
    }
    urgent
}

/// A slot, or a register or flag that holds thread values.
#[derive(Clone, Copy, Default)]
struct Register {
    readable: u64,
    writable: u64,
    is_filled: bool,
}

/// When the latest write through a port started, and the latest access of either kind.
#[derive(Clone, Copy, Default)]
struct Memory {
    written: u64,
    accessed: u64,
}

/// An instruction or an edit.
struct Step<'a> {
    cost: Cost,
    reads: SlotSet,
    writes: SlotSet,
    threads: &'a [ThreadAccess],
    /// What it must follow, besides its registers.
    after: u64,
    is_urgent: bool,
    is_fill: bool,
}

struct Thread<'a> {
    problem: &'a Problem,
    /// The slots come first.
    registers: Vec<Register>,
    /// When each spill slot was last written.
    stored: SecondaryMap<SpillSlot, u64>,
    memories: [Memory; Port::COUNT],
    issue: Issue,
    /// When the last fill arrives.
    pending: u64,
    frequency: f64,
    demand: Demand,
}

impl Thread<'_> {
    fn instruction(&mut self, allocation: &Allocation, inst: Inst, is_urgent: bool) {
        let (problem, info) = (self.problem, &self.problem.insts[inst]);
        let (reads, writes) = (allocation.read_by(problem, inst), allocation.written_by(problem, inst));
        if info.cost.issue == 0 || (info.kind == InstKind::Copy && reads == writes) {
            return;
        }
        let mut cost = info.cost;
        if has_bank_conflict(problem, allocation, inst) {
            let extra = problem.machine.bank_conflict;
            (cost.issue, cost.busy, cost.latency) = (cost.issue + extra, cost.busy + extra, cost.latency + extra);
        }
        if let Some(Port::Data | Port::Sampler) = cost.port {
            let miss: f64 = problem.machine.missed_caches().iter().map(|cache| f64::from(cache.miss_latency)).sum();
            cost.latency += (MISSED_SHARE * miss) as u32;
        }
        let memory = cost.port.map(|port| self.memories[port as usize]).unwrap_or_default();
        let after = match cost.effect {
            Effect::Barrier => self.issue.now,
            _ if !matches!(info.kind, InstKind::Op | InstKind::Copy) => self.issue.now,
            Effect::Read => memory.written,
            Effect::Write => memory.accessed,
            Effect::None => 0,
        };
        let threads = &info.thread_accesses;
        let start = self.start(Step { cost, reads, writes, threads, after, is_urgent, is_fill: false });
        match (cost.effect, cost.port) {
            (Effect::Barrier, _) => {
                self.issue.now = self.issue.now.max(start + u64::from(cost.latency));
                self.issue.close();
            }
            (Effect::Read, Some(port)) => self.memories[port as usize].accessed = memory.accessed.max(start),
            (Effect::Write, Some(port)) => self.memories[port as usize] = Memory { written: start, accessed: start },
            _ => {}
        }
    }

    fn edit(&mut self, edit: Edit, miss_latency: u32) {
        let (problem, machine) = (self.problem, &self.problem.machine);
        let (reads, writes) = (edit.read().collect(), edit.written().collect());
        let step = |cost| Step { cost, reads, writes, threads: &[], after: 0, is_urgent: false, is_fill: false };
        match edit {
            Edit::Move { .. } => _ = self.start(step(machine.copy)),
            Edit::Swap(..) => (0..3).for_each(|_| _ = self.start(step(machine.copy))),
            Edit::Remat { value, .. } => _ = self.start(step(problem.insts[problem.values[value].def].cost)),
            Edit::Spill { to, .. } => self.stored[to] = self.start(Step { is_urgent: true, ..step(machine.spill) }),
            Edit::Fill { from, .. } => {
                let cost = Cost { latency: machine.fill.latency + miss_latency, ..machine.fill };
                let start = self.start(Step { after: self.stored[from], is_urgent: true, is_fill: true, ..step(cost) });
                self.pending = self.pending.max(start + u64::from(cost.latency));
            }
        }
    }

    /// Issues a step, and gives the time at which it starts.
    fn start(&mut self, Step { cost, reads, writes, threads, after, is_urgent, is_fill }: Step) -> u64 {
        let mut ready = (after, false);
        let mut await_register = |register: Register, write: bool| {
            ready = ready.max((if write { register.writable } else { register.readable }, register.is_filled));
        };
        reads.iter().for_each(|slot| await_register(self.registers[slot.index()], false));
        writes.iter().for_each(|slot| await_register(self.registers[slot.index()], true));
        for access in threads {
            self.registers[self.entries(access)].iter().for_each(|&register| await_register(register, access.write));
        }
        if let (arrival, true) = ready {
            self.wait_for_fill(arrival);
        }
        let start = self.issue.take(ready.0, cost.issue.into(), is_urgent);

        let released =
            start + u64::from(if cost.unit == Unit::Send { self.problem.machine.payload_release } else { 0 });
        let lands = start + u64::from(cost.latency);
        let note = |register: &mut Register, write: bool| match write {
            true => *register = Register { readable: lands, writable: lands, is_filled: is_fill },
            false => register.writable = register.writable.max(released),
        };
        reads.iter().for_each(|slot| note(&mut self.registers[slot.index()], false));
        writes.iter().for_each(|slot| note(&mut self.registers[slot.index()], true));
        for access in threads {
            let entries = self.entries(access);
            self.registers[entries].iter_mut().for_each(|register| note(register, access.write));
        }
        self.charge(cost);
        start
    }

    /// Where a thread value's registers, or a flag, lie in `registers`.
    fn entries(&self, access: &ThreadAccess) -> Range<usize> {
        let (first, last) = (usize::from(access.dwords.start), usize::from(access.dwords.end.saturating_sub(1)));
        let is_flag = first >= self.problem.file_dwords();
        let size = if is_flag { 1 } else { self.problem.machine.register_dwords.max(1) as usize };
        Slot::LIMIT as usize + first / size..Slot::LIMIT as usize + last / size + 1
    }

    fn charge(&mut self, cost: Cost) {
        let busy = self.frequency * f64::from(cost.busy);
        if cost.unit == Unit::Alu || cost.unit != Unit::Send && !self.problem.machine.separate_units {
            self.demand.arithmetic += busy;
        }
        match cost.unit {
            Unit::Math => self.demand.math += busy,
            Unit::Integer => self.demand.integer += busy,
            _ => {}
        }
        if let Some(port) = cost.port {
            self.demand.ports[port as usize] += self.frequency * f64::from(cost.port_cycles);
        }
    }

    fn wait_for_fill(&mut self, arrival: u64) {
        self.demand.fill_stalls += self.frequency * arrival.saturating_sub(self.issue.now) as f64;
    }

    fn finish_fills(&mut self) {
        self.wait_for_fill(self.pending);
        self.issue.now = self.issue.now.max(self.pending);
    }
}

/// The cycles in which a thread issues, and those in which it still could.
#[derive(Default)]
struct Issue {
    /// When the code that may be reordered began.
    first: u64,
    /// When the last instruction has issued.
    now: u64,
    /// What is left of the latest stalls, oldest first.
    stalls: VecDeque<Range<u64>>,
}

impl Issue {
    /// Finds `cycles` for an instruction that can start at `ready`. An urgent one starts then, and delays others instead.
    fn take(&mut self, ready: u64, cycles: u64, is_urgent: bool) -> u64 {
        let ready = ready.max(self.first);
        let index = self.stalls.partition_point(|stall| stall.end < ready + cycles);
        let start = if let Some(stall) = self.stalls.get_mut(index) {
            let start = stall.start.max(ready);
            stall.start += cycles;
            if stall.is_empty() {
                self.stalls.remove(index);
            }
            start
        } else {
            if ready > self.now {
                if self.stalls.len() == OPEN_STALLS {
                    self.stalls.pop_front();
                }
                self.stalls.push_back(self.now..ready);
            }
            self.now = self.now.max(ready) + cycles;
            self.now - cycles
        };
        if is_urgent { ready } else { start }
    }

    /// Lets nothing later move above this point.
    fn close(&mut self) {
        self.first = self.now;
        self.stalls.clear();
    }
}
