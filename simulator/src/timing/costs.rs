//! What the timing model needs of each instruction, worked out once: its cost and its registers.

use genlab_isa::{Cost, Device, Instruction, Message, Unit};

use super::distances::Distances;
use super::fetch::InstructionCache;
use super::scoreboard::{ALWAYS_READY, Accesses, Entry, IGNORED, is_flag};
use super::static_scoreboard::StaticScoreboard;
use crate::Engine;
use crate::execute::Program;
use crate::trace::StaticAccess;

/// The entries that an instruction may have to wait for, if they are few. They are padded, so that
/// walking them takes no branch.
#[derive(Clone, Copy)]
pub(super) struct Waits {
    pub reads: [Entry; 4],
    pub writes: [Entry; 2],
}

/// `None` if the entries do not fit. It takes all of them even so, since taking one may update [`StaticScoreboard`].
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

    fn new(reads: &[Entry], writes: &[Entry], known: &mut StaticScoreboard) -> Option<Self> {
        let reads = padded(reads.iter().copied().filter(|&entry| known.await_readable(entry)), ALWAYS_READY);
        let writes = padded(writes.iter().copied().filter(|&entry| known.await_writable(entry)), ALWAYS_READY);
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
            opcode if opcode.awaits_barrier() => Kind::Wait,
            opcode if opcode.is_branch() => Kind::Branch,
            opcode if opcode.is_send() => Kind::Send { ends_thread: instruction.ends_thread() },
            _ => Kind::Plain,
        }
    }
}

pub(super) struct Timing {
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
    pub distances: Distances,
    /// False for a message without a response, whose token is free once its payload has been read.
    pub is_answered: bool,
    /// A spill or fill on a device where those cost nothing. It still waits for its registers.
    pub is_free: bool,
    /// False for a message whose cache policy passes L1 by.
    pub uses_l1: bool,
    /// `None` if there are many, and for the wait for a barrier.
    pub waits: Option<Waits>,
    /// For the commonest case: arithmetic that waits for its destination and stays in its block of code.
    pub shortcut: Option<Results>,
    /// Its part of [`CostTable::entries`]: where that starts, and where each list of [`Accesses`] ends within it.
    first: u32,
    ends: [u16; 4],
}

pub(super) struct CostTable {
    pub instructions: Vec<Timing>,
    /// Parallel to those.
    pub static_accesses: Vec<Option<StaticAccess>>,
    entries: Vec<Entry>,
}

/// When a result of arithmetic lands in an entry. Flags take longer.
pub(super) fn latency(cycles: u16, entry: Entry, device: &Device) -> u32 {
    u32::from(cycles) + u32::from(is_flag(entry)) * device.execution.flag_extra_latency
}

impl CostTable {
    /// For [`Engine::Lanewise`], every register is looked up and written, so that tests can compare.
    pub fn new(program: &Program, cache: &InstructionCache, device: &Device, engine: Engine) -> Self {
        let code = &program.instructions;
        let mut costs = CostTable {
            instructions: Vec::with_capacity(code.len()),
            static_accesses: program.static_accesses().collect(),
            entries: Vec::new(),
        };
        let is_target = Instruction::are_targets(code);
        let mut known = StaticScoreboard::at_a_target(device.latency.payload_release);
        let mut accesses = Accesses::default();
        for ((index, instruction), conflict) in code.iter().enumerate().zip(device.bank_conflict_cycles(code)) {
            if is_target[index] {
                known = StaticScoreboard::at_a_target(device.latency.payload_release);
            }
            let block = cache.block_of(program.addresses[index]);
            accesses.set(instruction, &program.footprints[index], device.target);
            costs.push(instruction, &accesses, block, conflict, device, &mut known);
        }
        for index in 0..code.len() {
            if engine.takes_shortcuts() {
                costs.instructions[index].shortcut = costs.shortcut(index, device);
            } else {
                costs.instructions[index].waits = None;
            }
        }
        costs
    }

    /// See [`Timing::shortcut`].
    fn shortcut(&self, index: usize, device: &Device) -> Option<Results> {
        let (timing, later) = self.instructions[index..].split_first()?;
        let checks_destination = self.checks(timing).ends_with(self.writes(timing));
        if timing.kind != Kind::Plain || !checks_destination || timing.block != later.first()?.block {
            return None;
        }
        let list = |flag: bool| {
            let writes = self.writes(timing).iter().copied().filter(move |&entry| is_flag(entry) == flag);
            writes.filter(|&entry| self.may_await(later, entry, latency(timing.latency, entry, device)))
        };
        let (registers, [flag]) = (padded(list(false), IGNORED)?, padded(list(true), IGNORED)?);
        Some(Results { registers, flag })
    }

    /// Whether a thread that goes on with `code` may need an entry within so many cycles.
    fn may_await(&self, code: &[Timing], entry: Entry, mut cycles: u32) -> bool {
        for timing in code {
            let (reads, writes) = (self.reads(timing), self.writes(timing));
            if cycles == 0 {
                break;
            } else if timing.kind == Kind::Branch || reads.iter().chain(writes).any(|&other| other == entry) {
                return true;
            }
            cycles = cycles.saturating_sub(timing.issue);
        }
        false
    }

    /// Adds the next instruction, and takes `known` past it.
    fn push(
        &mut self,
        instruction: &Instruction,
        Accesses { reads, checks, writes, holds, .. }: &Accesses,
        block: u32,
        conflict: u32,
        device: &Device,
        known: &mut StaticScoreboard,
    ) {
        let (cost, kind) = (device.cost_without_conflicts(instruction), Kind::of(instruction));
        let message = device.target.envelope(instruction).map(|envelope| envelope.message);
        let is_free = device.free_spills && message.is_some_and(|it| it.is_scratch_block());
        let Cost { unit, issue, busy, .. } = if is_free { Cost { issue: 0, busy: 0, ..cost } } else { cost };
        let first = self.entries.len();
        let ends = [reads, checks, writes, holds].map(|list| {
            self.entries.extend_from_slice(list);
            (self.entries.len() - first) as u16
        });

        let waits = if kind == Kind::Wait { None } else { Waits::new(reads, checks, known) };
        known.issue(issue + conflict);
        for &entry in writes {
            known.write(entry, (kind == Kind::Plain).then(|| latency(cost.latency as u16, entry, device)));
        }
        holds.iter().for_each(|&entry| known.hold(entry, device.latency.payload_release));

        self.instructions.push(Timing {
            kind,
            units: device.servers(unit),
            block,
            issue: issue + conflict,
            busy: busy + conflict,
            latency: cost.latency as u16,
            conflict: conflict as u16,
            distances: Distances::of(instruction, device.target),
            is_answered: instruction.send.is_none_or(|send| send.response_length() != Some(0)),
            is_free,
            uses_l1: !matches!(message, Some(Message::Lsc(lsc)) if lsc.bypasses_l1()),
            waits,
            shortcut: None,
            first: first as u32,
            ends,
        });
    }

    #[inline(always)]
    fn list(&self, timing: &Timing, index: usize) -> &[Entry] {
        let start = index.checked_sub(1).map_or(0, |before| timing.ends[before]);
        &self.entries[timing.first as usize..][start.into()..timing.ends[index].into()]
    }

    #[inline(always)]
    pub fn reads(&self, timing: &Timing) -> &[Entry] {
        self.list(timing, 0)
    }

    #[inline(always)]
    pub fn checks(&self, timing: &Timing) -> &[Entry] {
        self.list(timing, 1)
    }

    #[inline(always)]
    pub fn writes(&self, timing: &Timing) -> &[Entry] {
        self.list(timing, 2)
    }

    #[inline(always)]
    pub fn holds(&self, timing: &Timing) -> &[Entry] {
        self.list(timing, 3)
    }
}
