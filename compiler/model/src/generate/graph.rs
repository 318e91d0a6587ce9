//! Seeded random dependence graphs, for testing schedulers.

use cranelift_entity::{EntityRef, SecondaryMap};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::schedule::{DependenceGraph, Node, NodeInfo, Register, RegisterInfo, Unit};

/// A value at SIMD16.
const BYTES: u32 = 64;
const INPUTS: u32 = 3;
/// How far back an operand is taken from.
const REACH: u32 = 24;
/// Equally likely: the unit, the latency and the most results. The one without results is a store.
const KINDS: [(Unit, u32, u32); 6] = [
    (Unit::Alu, 12, 1),
    (Unit::Alu, 12, 1),
    (Unit::Alu, 14, 1),
    (Unit::Math, 24, 1),
    (Unit::Send, 200, 4),
    (Unit::Send, 4, 0),
];

/// A block of arithmetic, loads and stores before allocation, with room for `slots` values. The same
/// arguments always give the same graph.
pub fn dependence_graph(nodes: usize, slots: u32, seed: u64) -> DependenceGraph {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut graph = DependenceGraph::default();
    (graph.live_in_bytes, graph.budget_bytes) = (INPUTS * BYTES, slots.saturating_mul(BYTES));
    graph.registers = (0..INPUTS).map(|_| RegisterInfo::new(BYTES)).collect();
    let mut writers: SecondaryMap<Register, Option<Node>> = SecondaryMap::new();
    let mut last_store = None;
    for node in (0..nodes).map(Node::new) {
        let (unit, latency, results) = KINDS[rng.random_range(0..KINDS.len() as u32) as usize];
        let mut info = NodeInfo { unit, issue: 4, busy: 4, latency, ..NodeInfo::default() };
        let known = graph.registers.len() as u32;
        for _ in 0..rng.random_range(1..=3_u32) {
            info.uses.push(Register::from_u32(rng.random_range(known.saturating_sub(REACH)..known)));
        }
        info.uses.sort_unstable();
        info.uses.dedup();
        for _ in 0..rng.random_range(results.min(1)..=results) {
            let register = graph.registers.push(RegisterInfo { bytes: BYTES, live_out: rng.random_bool(0.05) });
            info.defs.push(register);
            writers[register] = Some(node);
        }
        let uses = info.uses.clone();
        graph.nodes.push(info);
        for writer in uses.into_iter().filter_map(|register| writers[register]) {
            graph.add_edge(writer, node, graph.nodes[writer].latency);
        }
        if let Some(store) = last_store.filter(|_| results == 0) {
            graph.add_edge(store, node, 0);
        }
        last_store = if results == 0 { Some(node) } else { last_store };
    }
    graph
}
