//! What an order that does not fit would spill.

use std::collections::BinaryHeap;

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_model::schedule::{Node, Register};

use crate::list::Registers;

/// The bytes spilled and filled within `capacity`, if what is needed last is evicted first
/// (Belady, *A study of replacement algorithms for a virtual-storage computer*, 1966).
pub(super) fn spill_traffic(registers: &Registers, order: &[Node], capacity: i64) -> i64 {
    let mut next_use: SecondaryMap<Register, usize> = SecondaryMap::with_default(usize::MAX);
    // For each operand, results first, where it is read next; the first node's are on top.
    let mut upcoming = Vec::new();
    for (position, &node) in order.iter().enumerate().rev() {
        let uses = &registers.graph.nodes[node].uses;
        upcoming
            .extend(registers.results(node).chain(uses.iter().copied()).map(|register| (register, next_use[register])));
        uses.iter().for_each(|&register| next_use[register] = position);
    }
    let mut file = File::new(registers, capacity);
    registers.inputs().for_each(|register| file.hold(register, next_use[register]));
    for &node in order {
        let info = &registers.graph.nodes[node];
        let uses = upcoming.len() - info.uses.len();
        for &(register, _) in &upcoming[uses..] {
            // No use is sooner than this one.
            file.hold(register, 0);
        }
        file.make_room();
        for (register, next) in upcoming.drain(uses - registers.results(node).count()..) {
            if next == usize::MAX && registers.dies(register) { file.drop(register) } else { file.hold(register, next) }
        }
        file.make_room();
    }
    file.traffic
}

/// The register file under Belady's policy. A fill is paid for when its value is evicted.
struct File<'a> {
    registers: &'a Registers<'a>,
    free: i64,
    passing: i64,
    /// The next use of each register that is held.
    held: SecondaryMap<Register, Option<usize>>,
    /// Holds stale entries too.
    furthest: BinaryHeap<(usize, Register)>,
    stored: EntitySet<Register>,
    traffic: i64,
}

impl<'a> File<'a> {
    fn new(registers: &'a Registers<'a>, capacity: i64) -> Self {
        let passing = registers.passing();
        let (held, furthest, stored) = Default::default();
        File { registers, free: capacity - passing, passing, held, furthest, stored, traffic: 0 }
    }

    fn hold(&mut self, register: Register, next_use: usize) {
        if self.held[register].replace(next_use).is_none() {
            self.free -= self.registers.bytes(register);
        }
        if next_use > 0 && self.registers.bytes(register) > 0 {
            self.furthest.push((next_use, register));
        }
    }

    fn drop(&mut self, register: Register) {
        if self.held[register].take().is_some() {
            self.free += self.registers.bytes(register);
        }
    }

    /// Evicts what only passes through the block, and then what is needed last.
    fn make_room(&mut self) {
        let passing = self.passing.min(-self.free).max(0);
        self.passing -= passing;
        self.free += passing;
        self.traffic += 2 * passing;
        while self.free < 0
            && let Some((next_use, register)) = self.furthest.pop()
        {
            if self.held[register] == Some(next_use) {
                self.drop(register);
                self.traffic += self.registers.bytes(register) * if self.stored.insert(register) { 2 } else { 1 };
            }
        }
    }
}
