//! What placing each node would do to pressure, at any step of scheduling.

use cranelift_entity::EntityRef;
use genlab_model::schedule::Node;

use super::Direction;
use super::registers::Registers;

/// Keeps every node's gain up to date while a block is scheduled.
pub struct Gains<'a> {
    registers: &'a Registers<'a>,
    direction: Direction,
    bytes: Vec<i64>,
    placed: Vec<bool>,
    placed_readers: Vec<usize>,
}

impl<'a> Gains<'a> {
    /// The gains before any node is placed.
    pub fn new(registers: &'a Registers<'a>, direction: Direction) -> Self {
        let graph = registers.graph;
        let gain = |node: Node| {
            let dying = graph.nodes[node].uses.iter().copied().filter(|&register| registers.dies(register));
            let bytes = |register| registers.bytes(register);
            // From the top a node frees what only it reads. From the bottom it ends its results and starts its uses.
            match direction {
                Direction::TopDown => {
                    let freed = dying.filter(|&register| registers.readers(register).len() == 1);
                    freed.map(bytes).sum::<i64>() - registers.born(node)
                }
                Direction::BottomUp => registers.born(node) - dying.map(bytes).sum::<i64>(),
            }
        };
        Gains {
            registers,
            direction,
            bytes: graph.nodes.keys().map(gain).collect(),
            placed: vec![false; graph.nodes.len()],
            placed_readers: vec![0; graph.registers.len()],
        }
    }

    /// The bytes by which placing the node now lowers pressure.
    pub fn gain(&self, node: Node) -> i64 {
        self.bytes[node.index()]
    }

    /// Whether it has been placed.
    pub fn is_placed(&self, node: Node) -> bool {
        self.placed[node.index()]
    }

    /// Places a node, and reports those whose gain grows by it.
    pub fn place(&mut self, node: Node, mut changed: impl FnMut(Node)) {
        debug_assert!(!self.placed[node.index()], "{node} is placed twice");
        self.placed[node.index()] = true;
        for &register in &self.registers.graph.nodes[node].uses {
            let readers = self.registers.readers(register);
            self.placed_readers[register.index()] += 1;
            // Top-down, the one reader that is left will free it. Bottom-up, it is live from now on.
            let turning_point = if self.direction == Direction::TopDown { readers.len() - 1 } else { 1 };
            if self.placed_readers[register.index()] == turning_point && self.registers.dies(register) {
                for &reader in readers.iter().filter(|reader| !self.placed[reader.index()]) {
                    self.bytes[reader.index()] += self.registers.bytes(register);
                    changed(reader);
                }
            }
        }
    }
}
