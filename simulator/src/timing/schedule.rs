//! What the timing model needs of each instruction, worked out once: its cost and its registers.

use genlab_isa::{Device, Footprint, Instruction, Opcode, Unit};

use super::fetch::InstructionCache;
use super::scoreboard::{ALWAYS_READY, Entry, IGNORED, entries, is_flag};
use super::settled::Settled;
use crate::Engine;
use crate::execute::Program;
use crate::trace::Routine;

/// The entries that an instruction may have to wait for, if they are few. They are padded, so that
/// walking them takes no branch.
#[derive(Clone, Copy)]
pub(super) struct Waits {
    pub reads: [Entry; 4],
    pub writes: [Entry; 2],
}

/// `None` if the entries do not fit. It takes all of them even so, since taking one may update [`Settled`].
fn padded<const N: usize>(entries: impl Iterator<Item = Entry>, padding: Entry) -> Option<[Entry; N]> {
    let (mut list, mut count) = ([padding; N], 0);
    for entry in entries {
        list[count % N] = entry;
        count += 1;
    }
    (count <= N).then_some(list)
}

impl Waits {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        (self.reads[0] == ALWAYS_READY) & (self.writes[0] == ALWAYS_READY)
    }

    fn new(reads: &[Entry], writes: &[Entry], settled: &mut Settled) -> Option<Self> {
        let reads = padded(reads.iter().copied().filter(|&entry| settled.await_readable(entry)), ALWAYS_READY);
        let writes = padded(writes.iter().copied().filter(|&entry| settled.await_writable(entry)), ALWAYS_READY);
        Some(Waits { reads: reads?, writes: writes? })
    }
}

/// The entries that an instruction writes and that something may wait for, padded likewise.
#[derive(Clone, Copy)]
pub(super) struct Results {
    pub registers: [Entry; 2],
    pub flag: Entry,
}

impl Results {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        (self.registers[0] == IGNORED) & (self.flag == IGNORED)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    /// The trace says what comes next.
    Branch,
    /// The trace says what it touched.
    Send {
        ends_thread: bool,
    },
    Wait,
}

impl Kind {
    fn of(instruction: &Instruction) -> Self {
        match instruction.opcode {
            Opcode::Wait => Kind::Wait,
            opcode if opcode.is_branch() => Kind::Branch,
            opcode if opcode.is_send() => Kind::Send { ends_thread: instruction.ends_thread() },
            _ => Kind::Plain,
        }
    }
}

pub(super) struct Timed {
    pub kind: Kind,
    /// The unit that it prefers, and the one that it takes if that is free sooner.
    pub units: [Unit; 2],
    /// Where it lies for the instruction cache.
    pub block: u32,
    /// Cycles, as in [`genlab_isa::Cost`]. `issue` and `busy` include the bank conflict.
    pub issue: u32,
    pub busy: u32,
    pub latency: u16,
    pub conflict: u16,
    /// False with NoDDChk: it does not wait for earlier writes to its destination.
    pub checks_destination: bool,
    /// `None` if there are many, and for a `wait`, which ignores the scoreboard.
    pub waits: Option<Waits>,
    /// For the commonest case: arithmetic that waits for its destination and stays in its block of code.
    pub shortcut: Option<Results>,
    /// Its part of [`Schedule::entries`]: those read, then those written.
    first: u32,
    reads: u16,
    writes: u16,
}

pub(super) struct Schedule {
    pub instructions: Vec<Timed>,
    /// Parallel to those.
    pub routines: Vec<Option<Routine>>,
    entries: Vec<Entry>,
}

/// When a result of arithmetic lands in an entry. Flags take longer.
pub(super) fn latency(cycles: u16, entry: Entry, device: &Device) -> u32 {
    u32::from(cycles) + u32::from(is_flag(entry)) * device.execution.flag_extra_latency
}

impl Schedule {
    /// For [`Engine::Lanewise`], every register is looked up and written, so that tests can compare.
    pub fn new(program: &Program, cache: &InstructionCache, device: &Device, engine: Engine) -> Self {
        let code = &program.instructions;
        let mut schedule = Schedule {
            instructions: Vec::with_capacity(code.len()),
            routines: program.routines().collect(),
            entries: Vec::new(),
        };
        let mut is_target = vec![false; code.len() + 1];
        for target in code.iter().flat_map(Instruction::targets) {
            is_target[code.len().min(target as usize)] = true;
        }
        let mut settled = Settled::at_a_target(device.latency.payload_release);
        for (index, instruction) in code.iter().enumerate() {
            if is_target[index] {
                settled = Settled::at_a_target(device.latency.payload_release);
            }
            let block = cache.block_of(program.addresses[index]);
            schedule.push(instruction, &program.footprints[index], block, device, &mut settled);
        }
        for index in 0..code.len() {
            if engine.takes_shortcuts() {
                schedule.instructions[index].shortcut = schedule.shortcut(index, device);
            } else {
                schedule.instructions[index].waits = None;
            }
        }
        schedule
    }

    /// See [`Timed::shortcut`].
    fn shortcut(&self, index: usize, device: &Device) -> Option<Results> {
        let (timed, later) = self.instructions[index..].split_first()?;
        if timed.kind != Kind::Plain || !timed.checks_destination || timed.block != later.first()?.block {
            return None;
        }
        let list = |flag: bool| {
            let writes = self.registers(timed).1.iter().copied().filter(move |&entry| is_flag(entry) == flag);
            writes.filter(|&entry| self.may_await(later, entry, latency(timed.latency, entry, device)))
        };
        let (registers, [flag]) = (padded(list(false), IGNORED)?, padded(list(true), IGNORED)?);
        Some(Results { registers, flag })
    }

    /// Whether a thread that goes on with `code` may need an entry within so many cycles.
    fn may_await(&self, code: &[Timed], entry: Entry, mut cycles: u32) -> bool {
        for timed in code {
            let (reads, writes) = self.registers(timed);
            if cycles == 0 {
                break;
            } else if timed.kind == Kind::Branch || reads.iter().chain(writes).any(|&other| other == entry) {
                return true;
            }
            cycles = cycles.saturating_sub(timed.issue);
        }
        false
    }

    /// Adds the next instruction, and takes `settled` past it.
    fn push(
        &mut self,
        instruction: &Instruction,
        footprint: &Footprint,
        block: u32,
        device: &Device,
        settled: &mut Settled,
    ) {
        let (cost, kind) = (device.cost(instruction), Kind::of(instruction));
        let first = self.entries.len();
        self.entries.extend(entries(&footprint.reads));
        let read_count = self.entries.len() - first;
        self.entries.extend(entries(&footprint.writes));
        let (reads, writes) = self.entries[first..].split_at(read_count);

        let checks_destination = !instruction.options.no_dd_check;
        let checked = if checks_destination { writes } else { &[] };
        let waits = if kind == Kind::Wait { None } else { Waits::new(reads, checked, settled) };
        settled.issue(cost.issue);
        for &entry in writes {
            settled.write(entry, (kind == Kind::Plain).then(|| latency(cost.latency as u16, entry, device)));
        }
        if let Kind::Send { .. } = kind {
            reads.iter().for_each(|&entry| settled.hold(entry, device.latency.payload_release));
        }

        let conflict = device.bank_conflict_cycles(instruction);
        self.instructions.push(Timed {
            kind,
            units: [cost.unit, if cost.unit == Unit::Fpu { Unit::Math } else { cost.unit }],
            block,
            issue: cost.issue,
            busy: cost.busy + conflict,
            latency: cost.latency as u16,
            conflict: conflict as u16,
            checks_destination,
            waits,
            shortcut: None,
            first: first as u32,
            reads: reads.len() as u16,
            writes: writes.len() as u16,
        });
    }

    /// The entries that an instruction reads, and those that it writes.
    #[inline(always)]
    pub fn registers(&self, timed: &Timed) -> (&[Entry], &[Entry]) {
        let reads = usize::from(timed.reads);
        self.entries[timed.first as usize..][..reads + usize::from(timed.writes)].split_at(reads)
    }
}
