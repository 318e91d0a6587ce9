//! The ready list of the policies that rank a node by its effect on pressure and by when it became
//! ready. A node's gain only grows while it waits, so it is simply queued again when that happens.

use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use genlab_model::schedule::Node;

use super::{Direction, Gains, ReadyList, Registers};

/// What a policy knows of a ready node.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Candidate {
    /// The instruction.
    pub node: Node,
    /// The bytes by which placing it now lowers pressure, in the direction of scheduling.
    pub gain: i64,
    /// How many nodes had been placed when it became ready.
    pub generation: u32,
}

/// Always places the ready node of the highest rank. A greater gain must not lower a rank.
pub fn greedy<R: Ord>(registers: &Registers, direction: Direction, rank: impl Fn(Candidate) -> R) -> Vec<Node> {
    let ready = Greedy {
        gains: Gains::new(registers, direction),
        rank,
        queue: BinaryHeap::new(),
        generations: SecondaryMap::with_capacity(registers.graph.nodes.len()),
        placed: 0,
        changed: Vec::new(),
    };
    super::schedule(registers.graph, direction, ready)
}

struct Greedy<'a, R, F> {
    gains: Gains<'a>,
    rank: F,
    queue: BinaryHeap<(R, Node)>,
    generations: SecondaryMap<Node, Option<u32>>,
    placed: u32,
    changed: Vec<Node>,
}

impl<R: Ord, F: Fn(Candidate) -> R> Greedy<'_, R, F> {
    fn enqueue_if_ready(&mut self, node: Node) {
        if let Some(generation) = self.generations[node] {
            self.queue.push(((self.rank)(Candidate { node, gain: self.gains.gain(node), generation }), node));
        }
    }
}

impl<R: Ord, F: Fn(Candidate) -> R> ReadyList for Greedy<'_, R, F> {
    fn release(&mut self, node: Node) {
        self.generations[node] = Some(self.placed);
        self.enqueue_if_ready(node);
    }

    fn pick(&mut self) -> Node {
        // A node's older entries rank no higher than its newest, so they come up only after it is placed.
        let mut queued = std::iter::from_fn(|| self.queue.pop()).map(|(_, node)| node);
        let node = queued.find(|&node| !self.gains.is_placed(node)).expect("a node is ready");
        self.placed += 1;
        self.gains.place(node, |other| self.changed.push(other));
        while let Some(other) = self.changed.pop() {
            self.enqueue_if_ready(other);
        }
        node
    }
}
