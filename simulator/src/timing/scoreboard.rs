//! When each of a thread's registers can next be read and written. Tracking is by whole GRF, and
//! there is no renaming.

use genlab_isa::Registers;

use crate::{Stall, Stalls};

/// An entry of a thread's scoreboard: one of [`Registers::indices`].
pub(super) type Entry = u16;
pub(super) const ENTRY_COUNT: usize = Registers::GRFS.end;
/// Two more entries pad lists: one that is never written, and one that is never read.
pub(super) const ALWAYS_READY: Entry = ENTRY_COUNT as Entry;
pub(super) const IGNORED: Entry = ALWAYS_READY + 1;
const ENTRIES: usize = IGNORED as usize + 1;

/// The entries of a set of registers.
pub(super) fn entries(registers: &Registers) -> impl Iterator<Item = Entry> {
    registers.indices().map(|index| index as Entry)
}

#[inline(always)]
pub(super) fn is_flag(entry: Entry) -> bool {
    Registers::FLAGS.contains(&entry.into())
}

#[inline(always)]
pub(super) fn is_grf(entry: Entry) -> bool {
    Registers::GRFS.contains(&entry.into())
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
    /// to whatever produces the last of them, and any further wait to a false dependence.
    #[inline(always)]
    pub fn ready(&self, reads: &[Entry], writes: &[Entry], now: u64, stalls: &mut Stalls) -> u64 {
        let last = reads.iter().fold(now << CAUSE_BITS, |last, &entry| last.max(self.0[usize::from(entry)].readable));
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
