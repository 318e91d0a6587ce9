//! What an order costs in registers.
//!
//! Pressure is counted between instructions, so a result may take the place of an operand that
//! dies, and one that nothing reads is free.

use cranelift_entity::{EntityRef, EntitySet};
use genlab_model::schedule::{DependenceGraph, Node, Register};

/// A graph, with the readers of each register.
pub struct Registers<'a> {
    /// The block.
    pub graph: &'a DependenceGraph,
    /// The readers of register `r` are `readers[starts[r]..starts[r + 1]]`.
    readers: Vec<Node>,
    starts: Vec<usize>,
    defined: EntitySet<Register>,
}

impl<'a> Registers<'a> {
    /// Finds the readers.
    pub fn new(graph: &'a DependenceGraph) -> Self {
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

    /// The nodes that read it, in the given order.
    pub fn readers(&self, register: Register) -> &[Node] {
        &self.readers[self.starts[register.index()]..self.starts[register.index() + 1]]
    }

    /// What it adds to pressure while it is live.
    pub fn bytes(&self, register: Register) -> i64 {
        self.graph.registers[register].bytes.into()
    }

    /// Whether its last reader in the block frees it.
    pub fn dies(&self, register: Register) -> bool {
        !self.graph.registers[register].live_out
    }

    /// The bytes of a node's results that something reads.
    pub fn born(&self, node: Node) -> i64 {
        self.results(node).map(|register| self.bytes(register)).sum()
    }

    /// The results of a node that something reads.
    pub fn results(&self, node: Node) -> impl Iterator<Item = Register> {
        let defs = self.graph.nodes[node].defs.iter().copied();
        defs.filter(|&register| !self.dies(register) || !self.readers(register).is_empty())
    }

    /// The registers that the block reads but does not define.
    pub fn inputs(&self) -> impl Iterator<Item = Register> {
        let all = self.graph.registers.keys();
        all.filter(|&register| !self.defined.contains(register) && !self.readers(register).is_empty())
    }

    /// The bytes that are live through the block without being read in it.
    pub fn passing(&self) -> i64 {
        (i64::from(self.graph.live_in_bytes) - self.inputs().map(|register| self.bytes(register)).sum::<i64>()).max(0)
    }

    /// The live bytes before each node of an order, and after the last.
    pub fn profile(&self, order: &[Node]) -> impl Iterator<Item = i64> {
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

    /// The most bytes that an order has live.
    pub fn peak(&self, order: &[Node]) -> i64 {
        self.profile(order).fold(0, i64::max)
    }
}
