//! Which registers an instruction cannot have to wait for, known before the run.
//!
//! A thread issues in order, so the instructions before one take at least their issue cycles. A result
//! whose latency has passed by then has landed, and so has one that an earlier instruction waited for.
//! Leaving those out of the scoreboard's checks changes no time and no stall.

use super::scoreboard::{ENTRY_COUNT, Entry};

/// A count of issue cycles.
type Clock = u64;
const UNKNOWN: Clock = Clock::MAX;

/// What holds at one point of the code, on the way from the last branch target.
pub(super) struct StaticScoreboard {
    now: Clock,
    /// By entry: when at the latest its writes have landed, and when messages have read it.
    landed: [Clock; ENTRY_COUNT],
    released: [Clock; ENTRY_COUNT],
}

impl StaticScoreboard {
    /// Anything may be pending, but any message was sent before now.
    pub fn at_a_target(payload_release: u32) -> Self {
        StaticScoreboard { now: 0, landed: [UNKNOWN; ENTRY_COUNT], released: [payload_release.into(); ENTRY_COUNT] }
    }

    /// Waits until an entry can be read, and says whether that may take time.
    pub fn await_readable(&mut self, entry: Entry) -> bool {
        std::mem::take(&mut self.landed[usize::from(entry)]) > self.now
    }

    /// Likewise, until it can be written.
    pub fn await_writable(&mut self, entry: Entry) -> bool {
        self.await_readable(entry) | (std::mem::take(&mut self.released[usize::from(entry)]) > self.now)
    }

    pub fn issue(&mut self, cycles: u32) {
        self.now += Clock::from(cycles);
    }

    /// Notes a write that lands after `latency`, if that is fixed.
    pub fn write(&mut self, entry: Entry, latency: Option<u32>) {
        let landed = &mut self.landed[usize::from(entry)];
        *landed = latency.map_or(UNKNOWN, |latency| (*landed).max(self.now + Clock::from(latency)));
    }

    pub fn hold(&mut self, entry: Entry, cycles: u32) {
        let released = &mut self.released[usize::from(entry)];
        *released = (*released).max(self.now + Clock::from(cycles));
    }
}
