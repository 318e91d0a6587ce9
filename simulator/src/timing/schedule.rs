//! What the timing model needs of each instruction, worked out once: its cost and its registers.

use std::ops::Range;

use genlab_isa::{Device, Footprint, GRF_COUNT, Opcode, Registers, Unit};

use super::fetch::InstructionCache;
use crate::execute::Program;

/// An entry of a thread's scoreboard: the GRFs, four flag halves, three accumulators, a0, and the rest.
pub(super) type Entry = u8;
pub(super) const FLAG_ENTRIES: Range<Entry> = GRF_COUNT as Entry..GRF_COUNT as Entry + 4;
const REGISTER_ENTRIES: usize = GRF_COUNT + 9;
/// Two more entries pad lists: one that is never written, and one that is never read.
const ALWAYS_READY: Entry = REGISTER_ENTRIES as Entry;
const IGNORED: Entry = ALWAYS_READY + 1;

/// The entries of an instruction with few, padded so that walking them takes no branch.
pub(super) struct Short {
    pub reads: [Entry; 6],
    /// The written entries, as it waits for them and as it writes them. Only the last is a flag.
    pub checks: [Entry; 3],
    pub writes: [Entry; 3],
}

fn padded<const N: usize>(entries: &[Entry], padding: Entry) -> Option<[Entry; N]> {
    (entries.len() <= N).then(|| std::array::from_fn(|index| entries.get(index).copied().unwrap_or(padding)))
}

impl Short {
    fn new((reads, writes): (&[Entry], &[Entry])) -> Option<Self> {
        let (others, flags) = writes.split_at(writes.partition_point(|&entry| entry < FLAG_ENTRIES.start));
        let ([first, second], [flag]) = (padded(others, IGNORED)?, padded(flags, IGNORED)?);
        let writes = [first, second, flag];
        let checks = writes.map(|entry| if entry == IGNORED { ALWAYS_READY } else { entry });
        let is_flag = flag == IGNORED || FLAG_ENTRIES.contains(&flag);
        is_flag.then_some(Short { reads: padded(reads, ALWAYS_READY)?, checks, writes })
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

pub(super) struct Timed {
    pub kind: Kind,
    pub unit: Unit,
    /// Where it lies for the instruction cache.
    pub block: u32,
    /// Cycles, as in [`genlab_isa::Cost`], but with a bank conflict counted apart.
    pub issue: u16,
    pub conflict: u16,
    pub busy: u32,
    pub latency: u16,
    /// False with NoDDChk: it does not wait for earlier writes to its destination.
    pub checks_destination: bool,
    pub short: Option<Short>,
    /// Its part of [`Schedule::entries`]: those read, then those written.
    first: u32,
    reads: u8,
    writes: u8,
}

pub(super) struct Schedule {
    pub instructions: Vec<Timed>,
    entries: Vec<Entry>,
}

fn entries(registers: &Registers) -> impl Iterator<Item = Entry> {
    let others = u16::from(registers.flags & 15)
        | u16::from(registers.accumulators & 7) << 4
        | u16::from(registers.address) << 7
        | u16::from(registers.special) << 8;
    let others = (0..REGISTER_ENTRIES - GRF_COUNT).filter(move |bit| others >> bit & 1 != 0);
    registers.grf_numbers().chain(others.map(|bit| GRF_COUNT + bit)).map(|entry| entry as Entry)
}

impl Schedule {
    pub fn new(program: &Program, cache: &InstructionCache, device: &Device) -> Self {
        let code = &program.instructions;
        let mut schedule = Schedule { instructions: Vec::with_capacity(code.len()), entries: Vec::new() };
        for (instruction, &address) in code.iter().zip(&program.addresses) {
            let (footprint, cost) = (Footprint::of(instruction), device.cost(instruction));
            let conflict = device.bank_conflict_cycles(instruction);
            let first = schedule.entries.len();
            schedule.entries.extend(entries(&footprint.reads));
            let reads = schedule.entries.len() - first;
            schedule.entries.extend(entries(&footprint.writes));
            let checks_destination = !instruction.options.no_dd_check;
            schedule.instructions.push(Timed {
                kind: match instruction.opcode {
                    Opcode::Wait => Kind::Wait,
                    opcode if opcode.is_branch() => Kind::Branch,
                    opcode if opcode.is_send() => Kind::Send { ends_thread: instruction.ends_thread() },
                    _ => Kind::Plain,
                },
                unit: cost.unit,
                block: cache.block_of(address),
                issue: (cost.issue - conflict) as u16,
                conflict: conflict as u16,
                busy: cost.busy,
                latency: cost.latency as u16,
                checks_destination,
                short: Short::new(schedule.entries[first..].split_at(reads)).filter(|_| checks_destination),
                first: first as u32,
                reads: reads as u8,
                writes: (schedule.entries.len() - first - reads) as u8,
            });
        }
        schedule
    }

    /// The entries that an instruction reads, and those that it writes.
    #[inline(always)]
    pub fn registers(&self, timed: &Timed) -> (&[Entry], &[Entry]) {
        let reads = usize::from(timed.reads);
        self.entries[timed.first as usize..][..reads + usize::from(timed.writes)].split_at(reads)
    }
}
