//! `sethi-ullman`: bottom-up list scheduling by register need (Sethi and Ullman, *The generation of
//! optimal code for arithmetic expressions*, 1970).
//!
//! Of two operands, the one that needs more registers beyond its own is computed first, so it is
//! placed last from the bottom. That is optimal for a tree. A block is a graph, where a value with
//! several readers stays live whatever the order; it counts as a leaf of each reader's tree, and an
//! instruction that makes nothing more live is placed as soon as it is ready.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use genlab_model::schedule::{DependenceGraph, Node};
use genlab_model::strategy::{Context, Scheduler, Strategy};

use crate::list::{self, Candidate, Direction, Registers};

pub(crate) fn strategy() -> Strategy<dyn Scheduler> {
    let summary = "Bottom-up list scheduling by Sethi-Ullman numbers";
    Strategy::<dyn Scheduler>::new("sethi-ullman", summary, Vec::new(), |_| Box::new(SethiUllman))
}

struct SethiUllman;

impl Scheduler for SethiUllman {
    fn schedule(&self, graph: &DependenceGraph, _: &Context) -> Vec<Node> {
        sethi_ullman_order(&Registers::new(graph))
    }
}

/// The order of the scheduler `sethi-ullman`.
pub fn sethi_ullman_order(registers: &Registers) -> Vec<Node> {
    let extra = extra_needs(registers);
    list::greedy(registers, Direction::BottomUp, |Candidate { node, gain, generation }| {
        // The newest first: one subtree is finished before the next is begun. Ties keep program order
        // under every seed, as neighbours tend to share their leaves.
        (gain >= 0, generation, Reverse(extra[node]), node)
    })
}

/// The bytes that computing each node's tree takes, beyond those of its results.
fn extra_needs(registers: &Registers) -> SecondaryMap<Node, i64> {
    let graph = registers.graph;
    let mut extra: SecondaryMap<Node, i64> = SecondaryMap::with_capacity(graph.nodes.len());
    let mut operands = Vec::new();
    for (node, info) in &graph.nodes {
        let in_tree = |operand: &Node| {
            let mut readers = graph.nodes[*operand].defs.iter().flat_map(|&register| registers.readers(register));
            readers.next() == Some(&node) && readers.all(|&reader| reader == node)
        };
        let subtrees = info.predecessors.iter().map(|edge| edge.node).filter(in_tree);
        operands.extend(subtrees.map(|operand| (extra[operand], registers.born(operand))));
        operands.sort_unstable_by_key(|&operand| Reverse(operand));
        let (mut held, mut need) = (0, 0);
        for (extra, result) in operands.drain(..) {
            held += result;
            need = need.max(held + extra);
        }
        extra[node] = (need - registers.born(node)).max(0);
    }
    extra
}
