//! One thread that issues in order: a node starts when the thread, its unit and its operands allow.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::schedule::{DependenceGraph, Node, Unit};
use genlab_model::strategy::Context;
use log::trace;

use super::ReadyList;

/// Arithmetic, extended math and messages.
const UNITS: usize = 3;

/// The time in a block whose nodes are issued from the top.
pub struct Clock<'a> {
    graph: &'a DependenceGraph,
    now: u64,
    /// When the last result arrives.
    drained: u64,
    unit_free: [u64; UNITS],
    operands_ready: SecondaryMap<Node, u64>,
}

impl<'a> Clock<'a> {
    /// The clock at the start of the block.
    pub fn new(graph: &'a DependenceGraph) -> Self {
        let operands_ready = SecondaryMap::with_capacity(graph.nodes.len());
        Clock { graph, now: 0, drained: 0, unit_free: [0; UNITS], operands_ready }
    }

    fn unit(&self, node: Node) -> usize {
        match self.graph.nodes[node].unit {
            Unit::Send => 2,
            Unit::Math => 1,
            _ => 0,
        }
    }

    /// The cycles that the thread would wait if the node came next.
    pub fn stall(&self, node: Node) -> u64 {
        self.unit_free[self.unit(node)].max(self.operands_ready[node]).saturating_sub(self.now)
    }

    /// Starts a node as soon as it can. All that it waits for must have been issued.
    pub fn issue(&mut self, node: Node) {
        let (info, unit) = (&self.graph.nodes[node], self.unit(node));
        let start = self.now + self.stall(node);
        self.now = start + u64::from(info.issue);
        self.unit_free[unit] = start + u64::from(info.busy);
        self.drained = self.drained.max(start + u64::from(info.latency));
        for edge in &info.successors {
            let ready = &mut self.operands_ready[edge.node];
            *ready = (*ready).max(start + u64::from(edge.latency));
        }
    }
}

/// The cycles until the last result of an order arrives.
pub fn cycles(graph: &DependenceGraph, order: &[Node]) -> u64 {
    let mut clock = Clock::new(graph);
    order.iter().for_each(|&node| clock.issue(node));
    clock.drained.max(clock.now)
}

/// Urgency, then the tie-break. The lowest is the best.
type Rank = (Reverse<u64>, u64, Node);

/// A top-down ready list that offers, of the nodes that can start soonest, the most urgent.
pub struct TimedQueue<'a> {
    clock: Clock<'a>,
    urgency: SecondaryMap<Node, u64>,
    context: Context,
    /// For each unit, the nodes whose operands are still on their way, by time of arrival.
    waiting: [BinaryHeap<Reverse<(u64, Rank)>>; UNITS],
    /// For each unit, the nodes that wait for nothing else.
    available: [BinaryHeap<Reverse<Rank>>; UNITS],
}

impl<'a> TimedQueue<'a> {
    /// An empty list. The higher a node's `urgency`, the sooner it is offered.
    pub fn new(graph: &'a DependenceGraph, urgency: SecondaryMap<Node, u64>, context: &Context) -> Self {
        let (waiting, available) = Default::default();
        TimedQueue { clock: Clock::new(graph), urgency, context: *context, waiting, available }
    }

    /// Takes the best node off the list, without issuing it.
    pub fn pop(&mut self) -> Option<Node> {
        // Each unit offers its most urgent node that need not wait for operands, or else the one that waits least.
        let offers = (0..UNITS).filter_map(|unit| {
            let (waiting, available) = (&mut self.waiting[unit], &mut self.available[unit]);
            let free = self.clock.now.max(self.clock.unit_free[unit]);
            while let Some(&Reverse((_, rank))) = waiting.peek().filter(|Reverse((arrival, _))| *arrival <= free) {
                waiting.pop();
                available.push(Reverse(rank));
            }
            let offer = available.peek().map(|&Reverse(rank)| (free, rank));
            Some((offer.or(waiting.peek().map(|entry| entry.0))?, unit))
        });
        let ((_, (.., node)), unit) = offers.min()?;
        if self.available[unit].pop().is_none() {
            self.waiting[unit].pop();
        }
        Some(node)
    }

    /// Advances the clock by a node, which need not be the one that was offered.
    pub fn issue(&mut self, node: Node) {
        trace!(
            "{node} issues at cycle {}, after a stall of {}",
            self.clock.now + self.clock.stall(node),
            self.clock.stall(node)
        );
        self.clock.issue(node);
    }
}

impl ReadyList for TimedQueue<'_> {
    fn release(&mut self, node: Node) {
        let rank = (Reverse(self.urgency[node]), self.context.tie_break(node.index()), node);
        self.waiting[self.clock.unit(node)].push(Reverse((self.clock.operands_ready[node], rank)));
    }

    fn pick(&mut self) -> Node {
        let node = self.pop().expect("a node is ready");
        self.issue(node);
        node
    }
}
