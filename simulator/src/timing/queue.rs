//! Which thread is ready first: a timing wheel, with a list of thread slots for each coming cycle.
//!
//! Time never goes back. Of the threads that are ready in one cycle, the one queued last goes first.

const CYCLES: usize = 1024;
const NONE: u16 = u16::MAX;

#[derive(Clone, Copy)]
struct Waiter {
    ready: u64,
    /// The next slot in its cycle's list.
    next: u16,
}

pub(super) struct ReadyQueue {
    now: u64,
    heads: [u16; CYCLES],
    /// A bit for each list that is not empty.
    occupied: [u64; CYCLES / 64],
    waiters: Vec<Waiter>,
    length: usize,
}

impl ReadyQueue {
    pub fn new(slots: usize) -> Self {
        let waiters = vec![Waiter { ready: 0, next: NONE }; slots];
        ReadyQueue { now: 0, heads: [NONE; CYCLES], occupied: [0; CYCLES / 64], waiters, length: 0 }
    }

    /// Queues a slot that is not queued. A time beyond the wheel waits at its far end, to be queued again.
    #[inline(always)]
    pub fn push(&mut self, slot: usize, ready: u64) {
        debug_assert!(ready >= self.now);
        let cycle = ready.min(self.now + CYCLES as u64 - 1) as usize % CYCLES;
        self.waiters[slot] = Waiter { ready, next: std::mem::replace(&mut self.heads[cycle], slot as u16) };
        self.occupied[cycle / 64] |= 1 << (cycle % 64);
        self.length += 1;
    }

    /// Takes all the earliest slots, and gives their time. The host can then overlap their work.
    #[inline(always)]
    pub fn pop(&mut self, slots: &mut Vec<u16>) -> Option<u64> {
        slots.clear();
        while slots.is_empty() && self.length > 0 {
            let ahead = self.occupied[self.now as usize % CYCLES / 64] >> (self.now % 64);
            if ahead == 0 {
                self.now = (self.now | 63) + 1;
                continue;
            }
            self.now += u64::from(ahead.trailing_zeros());
            let cycle = self.now as usize % CYCLES;
            self.occupied[cycle / 64] &= !(1 << (cycle % 64));
            let mut slot = std::mem::replace(&mut self.heads[cycle], NONE);
            while slot != NONE {
                let Waiter { ready, next } = self.waiters[usize::from(slot)];
                self.length -= 1;
                if ready <= self.now {
                    slots.push(slot);
                } else {
                    self.push(slot.into(), ready);
                }
                slot = next;
            }
        }
        (!slots.is_empty()).then_some(self.now)
    }
}
