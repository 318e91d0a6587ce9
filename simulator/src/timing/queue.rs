//! Which thread is ready first: a tournament tree over the thread slots.

/// Bits of a key that hold the slot. They break ties, so the order is always the same.
const SLOT_BITS: u32 = 10;
const IDLE: u64 = u64::MAX;

pub(super) struct ReadyQueue {
    /// Node n is the least of nodes 2n and 2n + 1. The second half are the slots.
    nodes: Vec<u64>,
}

impl ReadyQueue {
    pub fn new(slots: usize) -> Self {
        debug_assert!(slots <= 1 << SLOT_BITS);
        ReadyQueue { nodes: vec![IDLE; 2 * slots.next_power_of_two()] }
    }

    /// Says when a slot's thread can next issue; `None` if it is empty or blocked.
    #[inline]
    pub fn set(&mut self, slot: usize, time: Option<u64>) {
        let mut node = self.nodes.len() / 2 + slot;
        let mut least = time.map_or(IDLE, |time| time << SLOT_BITS | slot as u64);
        while node > 1 {
            self.nodes[node] = least;
            least = least.min(self.nodes[node ^ 1]);
            node /= 2;
        }
        self.nodes[1] = least;
    }

    /// The earliest slot, and its time.
    #[inline]
    pub fn first(&self) -> Option<(usize, u64)> {
        let key = self.nodes[1];
        (key != IDLE).then_some(((key % (1 << SLOT_BITS)) as usize, key >> SLOT_BITS))
    }
}
