//! When each of a thread's registers can next be read and written. Tracking is by whole GRF, and
//! there is no renaming.
//!
//! Under a software scoreboard the hardware tracks no GRF, and tokens take their entries.

use genlab_isa::{Footprint, GrfSet, Instruction, Registers, Target, Token, TokenMode};

use crate::{Stall, Stalls};

/// An entry of a thread's scoreboard: one of [`Registers::indices`].
pub(super) type Entry = u16;
pub(super) const ENTRY_COUNT: usize = Registers::GRFS.end;
/// Two more entries pad lists: one that is never written, and one that is never read.
pub(super) const ALWAYS_READY: Entry = ENTRY_COUNT as Entry;
pub(super) const IGNORED: Entry = ALWAYS_READY + 1;
const ENTRIES: usize = IGNORED as usize + 1;

/// Each token has an entry for its holder's result, and one for the reading of its sources.
const TOKEN_RESULTS: Entry = Registers::GRFS.start as Entry;
const TOKEN_SOURCES: Entry = TOKEN_RESULTS + u32::BITS as Entry;

/// The entries of one instruction.
#[derive(Default)]
pub(super) struct Accesses {
    /// It waits until these can be read,
    pub reads: Vec<Entry>,
    /// and until these can be written.
    pub checks: Vec<Entry>,
    pub writes: Vec<Entry>,
    /// A message keeps these from being written for a while.
    pub holds: Vec<Entry>,
    /// For each token, what the last instruction so far that took it writes.
    results: [GrfSet; u32::BITS as usize],
}

impl Accesses {
    /// Replaces them by those of the next instruction of the code.
    pub fn set(&mut self, instruction: &Instruction, footprint: &Footprint, target: &Target) {
        let Accesses { reads, checks, writes, holds, results } = self;
        [&mut *reads, checks, writes, holds].into_iter().for_each(Vec::clear);
        let tracked = |registers: Registers| {
            let grfs = if target.scoreboard.is_some() { GrfSet::EMPTY } else { registers.grfs };
            Registers { grfs, ..registers }.indices().map(|index| index as Entry)
        };
        reads.extend(tracked(footprint.reads));
        writes.extend(tracked(footprint.writes));
        holds.extend(reads.iter().filter(|&&entry| Registers::GRFS.contains(&entry.into())));
        if target.scoreboard.is_some() {
            let tokens = |mask: u32| (0..u32::BITS as Entry).filter(move |token| mask >> token & 1 != 0);
            let mut awaited = instruction.awaited_tokens();
            // Waiting for a token's last holder is a false dependence, as it is for a register's, unless its result is read.
            if let Some(Token { id, mode: TokenMode::Take }) = instruction.swsb.token {
                if !std::mem::replace(&mut results[usize::from(id)], footprint.writes.grfs).meets(&footprint.reads.grfs)
                {
                    awaited.results &= !(1 << id);
                }
                writes.push(TOKEN_RESULTS + Entry::from(id));
                holds.push(TOKEN_SOURCES + Entry::from(id));
            }
            reads.extend(tokens(awaited.results).map(|token| TOKEN_RESULTS + token));
            checks.extend(tokens(awaited.sources).map(|token| TOKEN_SOURCES + token));
        }
        if !instruction.options.no_dd_check {
            checks.extend_from_slice(writes);
        }
        if !instruction.opcode.is_send() {
            holds.clear();
        }
    }
}

#[inline(always)]
pub(super) fn is_flag(entry: Entry) -> bool {
    Registers::FLAGS.contains(&entry.into())
}

const CAUSE_BITS: u32 = Stall::ALL.len().ilog2();
const _: () = assert!(Stall::ALL.len() == 1 << CAUSE_BITS, "a cause is read back as a remainder");

#[derive(Clone, Copy, Default)]
#[repr(align(16))]
struct Pending {
    /// When the last write lands, above the bits of the stall that waiting for it is.
    readable: u64,
    /// When that has happened, and every message has read its payload from here.
    writable: u64,
}

#[repr(align(64))]
pub(super) struct Scoreboard([Pending; ENTRIES]);

impl Scoreboard {
    pub fn new() -> Self {
        Scoreboard([Pending::default(); ENTRIES])
    }

    /// When an instruction's registers are ready, from `now` on. The wait for its sources is charged
    /// to whatever produces the last of them, and any further wait to a false dependence. `computed`
    /// is when the arithmetic is complete that it waits for by distance.
    #[inline(always)]
    pub fn ready(&self, reads: &[Entry], writes: &[Entry], now: u64, computed: u64, stalls: &mut Stalls) -> u64 {
        let first = now.max(computed) << CAUSE_BITS | Stall::Dependence as u64;
        let last = reads.iter().fold(first, |last, &entry| last.max(self.0[usize::from(entry)].readable));
        let sources = last >> CAUSE_BITS;
        let all = writes.iter().fold(sources, |last, &entry| last.max(self.0[usize::from(entry)].writable));
        stalls[Stall::ALL[last as usize % Stall::ALL.len()]] += sources - now;
        stalls[Stall::FalseDependence] += all - sources;
        all
    }

    #[inline(always)]
    pub fn write(&mut self, entry: Entry, lands: u64, cause: Stall) {
        let pending = &mut self.0[usize::from(entry)];
        pending.readable = pending.readable.max(lands << CAUSE_BITS | cause as u64);
        pending.writable = pending.writable.max(lands);
    }

    /// [`Self::write`], for arithmetic that has waited for the entry. Nothing earlier is pending.
    #[inline(always)]
    pub fn replace(&mut self, entry: Entry, lands: u64) {
        self.0[usize::from(entry)] =
            Pending { readable: lands << CAUSE_BITS | Stall::Dependence as u64, writable: lands };
    }

    /// Keeps a payload from being overwritten.
    #[inline(always)]
    pub fn hold(&mut self, entry: Entry, until: u64) {
        let pending = &mut self.0[usize::from(entry)];
        pending.writable = pending.writable.max(until);
    }
}
