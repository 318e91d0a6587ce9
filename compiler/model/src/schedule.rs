//! What a scheduler sees of one basic block, its dependence graph, and the check of the order that it answers with.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use thiserror::Error;

/// An instruction of the block. Nodes are numbered in their present order, so every edge leads to
/// a higher number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "n");

/// A value that the block defines or reads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(u32);
entity_impl!(Register, "reg");

/// A block's instructions without its terminator, and the order that they must keep.
///
/// After allocation there are no registers to count: the edges hold the false dependences instead.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DependenceGraph {
    /// The instructions.
    pub nodes: PrimaryMap<Node, NodeInfo>,
    /// The values that they define or read.
    pub registers: PrimaryMap<Register, RegisterInfo>,
    /// The bytes of register file that are live on entry, whether or not the block reads them.
    pub live_in_bytes: u32,
    /// The bytes of register file that values can have within the budget.
    pub budget_bytes: u32,
}

/// An instruction's costs, dependences and operands.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct NodeInfo {
    /// Where it executes.
    pub unit: Unit,
    /// Cycles until the thread can issue its next instruction.
    pub issue: u32,
    /// Cycles from its start until its unit can take another instruction.
    pub busy: u32,
    /// Cycles from its start until its result can be read.
    pub latency: u32,
    /// The nodes that it waits for. At most one edge joins two nodes.
    pub predecessors: SmallVec<[Edge; 3]>,
    /// The nodes that wait for it.
    pub successors: SmallVec<[Edge; 3]>,
    /// The registers that it reads, each once.
    pub uses: SmallVec<[Register; 4]>,
    /// The registers that it writes.
    pub defs: SmallVec<[Register; 4]>,
}

/// A dependence, seen from one of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// The other end.
    pub node: Node,
    /// Cycles from the start of the earlier node until the later can start without a stall;
    /// 0 where only their order matters.
    pub latency: u32,
}

/// What a value costs while it is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterInfo {
    /// What it adds to pressure while live: 32 per GRF, or 4 for a uniform scalar.
    pub bytes: u32,
    /// Something after the block reads it, so its last use in the block frees nothing.
    pub live_out: bool,
}

/// Where an instruction executes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Unit {
    /// The FPUs, and branches.
    #[default]
    Alu,
    /// The extended math unit.
    Math,
    /// Any message.
    Send,
    /// The one unit for integers, on a device where not every FPU takes them. One thread cannot issue
    /// fast enough to gain from that, so schedulers may take it for [`Unit::Alu`].
    Integer,
}

/// Why a scheduler's answer is no schedule.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum OrderError {
    /// It has too few or too many nodes.
    #[error("the order has {found} nodes, but the block has {expected}")]
    #[non_exhaustive]
    Length {
        /// The nodes of the block.
        expected: usize,
        /// The nodes of the order.
        found: usize,
    },
    /// It repeats a node, or names one that does not exist.
    #[error("{0} is repeated in the order, or is not in the block")]
    Stray(Node),
    /// It puts a node before one that it waits for.
    #[error("{later} depends on {earlier}, but is placed before it")]
    #[non_exhaustive]
    BrokenDependence {
        /// The node that must come first.
        earlier: Node,
        /// The node that waits for it.
        later: Node,
    },
}

impl RegisterInfo {
    /// A value that nothing reads after the block.
    pub fn new(bytes: u32) -> Self {
        RegisterInfo { bytes, live_out: false }
    }
}

impl DependenceGraph {
    /// Makes `later` wait for `earlier`. All edges into one node must be added before any into a
    /// later one; a repeated edge keeps the larger latency. `earlier` must have the lower number.
    pub fn add_edge(&mut self, earlier: Node, later: Node, latency: u32) {
        debug_assert!(earlier < later);
        match self.nodes[earlier].successors.last_mut().filter(|edge| edge.node == later) {
            Some(edge) if edge.latency >= latency => {}
            Some(edge) => {
                edge.latency = latency;
                let twins = self.nodes[later].predecessors.iter_mut().rev();
                twins.filter(|edge| edge.node == earlier).take(1).for_each(|edge| edge.latency = latency);
            }
            None => {
                self.nodes[earlier].successors.push(Edge { node: later, latency });
                self.nodes[later].predecessors.push(Edge { node: earlier, latency });
            }
        }
    }

    /// Checks that `order` has every node once, and each after those on which it depends.
    pub fn check_order(&self, order: &[Node]) -> Result<(), OrderError> {
        if order.len() != self.nodes.len() {
            return Err(OrderError::Length { expected: self.nodes.len(), found: order.len() });
        }
        let mut placed = vec![false; order.len()];
        for &node in order {
            if placed.get(node.index()) != Some(&false) {
                return Err(OrderError::Stray(node));
            }
            if let Some(edge) = self.nodes[node].predecessors.iter().find(|edge| !placed[edge.node.index()]) {
                return Err(OrderError::BrokenDependence { earlier: edge.node, later: node });
            }
            placed[node.index()] = true;
        }
        Ok(())
    }
}
