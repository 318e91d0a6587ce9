//! What an order costs in registers.
//!
//! Pressure is counted between instructions, so a result may take the place of an operand that
//! dies, and one that nothing reads is free.

use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use genlab_backend::schedule::{DependenceGraph, Node, Register};

use super::Direction;

/// A graph, with the readers of each register.
pub(crate) struct Registers<'a> {
    pub(crate) graph: &'a DependenceGraph,
    /// The readers of register `r` are `readers[starts[r]..starts[r + 1]]`.
    readers: Vec<Node>,
    starts: Vec<usize>,
    defined: EntitySet<Register>,
}

impl<'a> Registers<'a> {
    pub(crate) fn new(graph: &'a DependenceGraph) -> Self {
        let mut starts = vec![0; graph.registers.len() + 1];
        graph.nodes.values().flat_map(|info| &info.uses).for_each(|register| starts[register.index()] += 1);
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut readers = vec![Node::new(0); starts[graph.registers.len()]];
        let mut defined = EntitySet::with_capacity(graph.registers.len());
        for (node, info) in graph.nodes.iter().rev() {
            for register in &info.uses {
                starts[register.index()] -= 1;
                readers[starts[register.index()]] = node;
            }
            defined.extend(info.defs.iter().copied());
        }
        Registers { graph, readers, starts, defined }
    }

    /// In the given order.
    pub(crate) fn readers(&self, register: Register) -> &[Node] {
        &self.readers[self.starts[register.index()]..self.starts[register.index() + 1]]
    }

    pub(crate) fn bytes(&self, register: Register) -> i64 {
        self.graph.registers[register].bytes.into()
    }

    /// Whether its last reader in the block frees it.
    pub(crate) fn dies(&self, register: Register) -> bool {
        !self.graph.registers[register].live_out
    }

    /// The bytes of a node's results that something reads.
    pub(crate) fn born(&self, node: Node) -> i64 {
        self.results(node).map(|register| self.bytes(register)).sum()
    }

    fn results(&self, node: Node) -> impl Iterator<Item = Register> {
        let defs = self.graph.nodes[node].defs.iter().copied();
        defs.filter(|&register| !self.dies(register) || !self.readers(register).is_empty())
    }

    /// The registers that the block reads but does not define.
    fn inputs(&self) -> impl Iterator<Item = Register> {
        let all = self.graph.registers.keys();
        all.filter(|&register| !self.defined.contains(register) && !self.readers(register).is_empty())
    }

    /// The bytes that are live through the block without being read in it.
    pub(crate) fn passing(&self) -> i64 {
        (i64::from(self.graph.live_in_bytes) - self.inputs().map(|register| self.bytes(register)).sum::<i64>()).max(0)
    }

    /// The live bytes before each node of an order, and after the last.
    pub(crate) fn profile(&self, order: &[Node]) -> impl Iterator<Item = i64> {
        let mut unread: Vec<usize> = self.starts.windows(2).map(|bounds| bounds[1] - bounds[0]).collect();
        let mut live = i64::from(self.graph.live_in_bytes);
        std::iter::once(live).chain(order.iter().map(move |&node| {
            for &register in &self.graph.nodes[node].uses {
                unread[register.index()] -= 1;
                if unread[register.index()] == 0 && self.dies(register) {
                    live -= self.bytes(register);
                }
            }
            live += self.born(node);
            live
        }))
    }

    pub(crate) fn peak(&self, order: &[Node]) -> i64 {
        self.profile(order).fold(0, i64::max)
    }

    /// The bytes spilled and filled within `capacity`, if what is needed last is evicted first
    /// (Belady, *A study of replacement algorithms for a virtual-storage computer*, 1966).
    pub(crate) fn spill_traffic(&self, order: &[Node], capacity: i64) -> i64 {
        let mut next_use: SecondaryMap<Register, usize> = SecondaryMap::with_default(usize::MAX);
        // For each operand, results first, where it is read next; the first node's are on top.
        let mut upcoming = Vec::new();
        for (position, &node) in order.iter().enumerate().rev() {
            let uses = &self.graph.nodes[node].uses;
            upcoming
                .extend(self.results(node).chain(uses.iter().copied()).map(|register| (register, next_use[register])));
            uses.iter().for_each(|&register| next_use[register] = position);
        }
        let mut file = File::new(self, capacity);
        self.inputs().for_each(|register| file.hold(register, next_use[register]));
        for &node in order {
            let info = &self.graph.nodes[node];
            let uses = upcoming.len() - info.uses.len();
            for &(register, _) in &upcoming[uses..] {
                // No use is sooner than this one.
                file.hold(register, 0);
            }
            file.make_room();
            for (register, next) in upcoming.drain(uses - self.results(node).count()..) {
                if next == usize::MAX && self.dies(register) { file.drop(register) } else { file.hold(register, next) }
            }
            file.make_room();
        }
        file.traffic
    }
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

/// Keeps every node's gain up to date while a block is scheduled.
pub(crate) struct Liveness<'a> {
    registers: &'a Registers<'a>,
    direction: Direction,
    gains: Vec<i64>,
    placed: Vec<bool>,
    placed_readers: Vec<usize>,
}

impl<'a> Liveness<'a> {
    pub(crate) fn new(registers: &'a Registers<'a>, direction: Direction) -> Self {
        let graph = registers.graph;
        let gain = |node: Node| {
            let dying = graph.nodes[node].uses.iter().copied().filter(|&register| registers.dies(register));
            let bytes = |register| registers.bytes(register);
            match direction {
                Direction::TopDown => {
                    let freed = dying.filter(|&register| registers.readers(register).len() == 1);
                    freed.map(bytes).sum::<i64>() - registers.born(node)
                }
                Direction::BottomUp => registers.born(node) - dying.map(bytes).sum::<i64>(),
            }
        };
        Liveness {
            registers,
            direction,
            gains: graph.nodes.keys().map(gain).collect(),
            placed: vec![false; graph.nodes.len()],
            placed_readers: vec![0; graph.registers.len()],
        }
    }

    /// The bytes by which placing the node now lowers pressure.
    pub(crate) fn gain(&self, node: Node) -> i64 {
        self.gains[node.index()]
    }

    pub(crate) fn is_placed(&self, node: Node) -> bool {
        self.placed[node.index()]
    }

    /// Places a node, and reports those whose gain grows by it.
    pub(crate) fn place(&mut self, node: Node, mut changed: impl FnMut(Node)) {
        self.placed[node.index()] = true;
        for &register in &self.registers.graph.nodes[node].uses {
            let readers = self.registers.readers(register);
            self.placed_readers[register.index()] += 1;
            // Top-down, the one reader that is left will free it. Bottom-up, it is live from now on.
            let turning_point = if self.direction == Direction::TopDown { readers.len() - 1 } else { 1 };
            if self.placed_readers[register.index()] == turning_point && self.registers.dies(register) {
                for &reader in readers.iter().filter(|reader| !self.placed[reader.index()]) {
                    self.gains[reader.index()] += self.registers.bytes(register);
                    changed(reader);
                }
            }
        }
    }
}
