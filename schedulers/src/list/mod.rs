//! List scheduling: a node is ready once all that it waits for is placed, and a policy picks among
//! the ready nodes. Any policy therefore gives a legal order.

mod gains;
mod greedy;
mod registers;
mod timing;

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::schedule::{DependenceGraph, Edge, Node, NodeInfo};
use log::trace;

pub use gains::Gains;
pub use greedy::{Candidate, greedy};
pub use registers::Registers;
pub use timing::{Clock, TimedQueue, cycles};

/// The end of the block from which it is filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the first instruction on.
    TopDown,
    /// From the last instruction back.
    BottomUp,
}

impl Direction {
    /// The edges that a node waits for, and those that wait for it.
    fn edges(self, info: &NodeInfo) -> (&[Edge], &[Edge]) {
        match self {
            Direction::TopDown => (&info.predecessors, &info.successors),
            Direction::BottomUp => (&info.successors, &info.predecessors),
        }
    }
}

/// A policy: it is told of each node that becomes ready, and picks the next.
pub trait ReadyList {
    /// Tells it that a node is ready.
    fn release(&mut self, node: Node);

    /// Places a ready node. There is one.
    fn pick(&mut self) -> Node;
}

/// The block in execution order, whichever the direction.
pub fn schedule(graph: &DependenceGraph, direction: Direction, mut ready: impl ReadyList) -> Vec<Node> {
    let mut awaited: Vec<usize> = graph.nodes.values().map(|info| direction.edges(info).0.len()).collect();
    graph.nodes.keys().filter(|node| awaited[node.index()] == 0).for_each(|node| ready.release(node));
    let mut order = Vec::with_capacity(graph.nodes.len());
    for _ in 0..graph.nodes.len() {
        let node = ready.pick();
        debug_assert_eq!(awaited[node.index()], 0, "{node} was picked before it was ready");
        order.push(node);
        for edge in direction.edges(&graph.nodes[node]).1 {
            awaited[edge.node.index()] -= 1;
            if awaited[edge.node.index()] == 0 {
                ready.release(edge.node);
            }
        }
    }
    trace!("{direction:?} places {order:?}");
    if direction == Direction::BottomUp {
        order.reverse();
    }
    order
}

/// Each node's position in an order.
pub fn positions(order: &[Node]) -> SecondaryMap<Node, usize> {
    let mut positions = SecondaryMap::with_capacity(order.len());
    for (position, &node) in order.iter().enumerate() {
        positions[node] = position;
    }
    positions
}

/// For each node, the cycles on the longest path from its start to the end of the block.
pub fn heights(graph: &DependenceGraph) -> SecondaryMap<Node, u64> {
    longest_paths(graph, |edge| edge.latency, |node| graph.nodes[node].latency.into())
}

/// For each node, the longest path that starts there. A path may end at any node, for `end` more.
pub fn longest_paths(
    graph: &DependenceGraph,
    length: impl Fn(&Edge) -> u32,
    end: impl Fn(Node) -> u64,
) -> SecondaryMap<Node, u64> {
    let mut paths: SecondaryMap<Node, u64> = SecondaryMap::with_capacity(graph.nodes.len());
    for (node, info) in graph.nodes.iter().rev() {
        let onward = info.successors.iter().map(|edge| u64::from(length(edge)) + paths[edge.node]);
        paths[node] = onward.fold(end(node), u64::max);
    }
    paths
}
