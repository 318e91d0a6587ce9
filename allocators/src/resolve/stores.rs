//! Places the stores of evicted values.
//!
//! A value is stored either wherever it first loses its slot on some path, or once, in the least
//! frequent block that lies between its definition and all those places in the dominator tree.

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::analysis::Liveness;
use genlab_model::problem::{Block, Inst, Problem, Value};

use super::replay::{Store, Traffic};
use super::slot_in;

pub(super) fn place(problem: &Problem, liveness: &Liveness, traffic: &Traffic) -> Vec<Store> {
    let mut evictions = traffic.evictions.clone();
    evictions.retain(|store| !traffic.born_in_memory.contains(store.value));
    evictions.sort_by_key(|store| store.value);
    let dominators = Dominators::new(problem);
    let mut visited: SecondaryMap<Block, Option<Value>> = SecondaryMap::new();
    let mut stores = Vec::new();
    for evictions in evictions.chunk_by(|a, b| a.value == b.value) {
        let first = first_on_each_path(problem, liveness, evictions, &mut visited);
        let cost: f64 = first.iter().map(|store| problem.frequency(store.inst)).sum();
        match cheapest_dominating(problem, traffic, &dominators, &first) {
            Some(once) if problem.frequency(once.inst) <= cost => stores.push(once),
            _ => stores.extend(first),
        }
    }
    stores
}

/// The evictions of one value that it can reach without having been in memory.
fn first_on_each_path(
    problem: &Problem,
    liveness: &Liveness,
    evictions: &[Store],
    visited: &mut SecondaryMap<Block, Option<Value>>,
) -> Vec<Store> {
    let value = evictions[0].value;
    let (mut first, mut pending) = (Vec::new(), vec![problem.insts[problem.values[value].def].block]);
    while let Some(block) = pending.pop() {
        let info = &problem.blocks[block];
        let next = evictions.get(evictions.partition_point(|store| store.inst < info.label()));
        if let Some(&store) = next.filter(|store| store.inst <= info.terminator()) {
            first.push(store);
            continue;
        }
        let onward = info.successors.iter().filter(|&&next| liveness.live_in(next).binary_search(&value).is_ok());
        pending.extend(onward.filter(|&&next| visited[next].replace(value) != Some(value)));
    }
    first
}

fn cheapest_dominating(
    problem: &Problem,
    traffic: &Traffic,
    dominators: &Dominators,
    stores: &[Store],
) -> Option<Store> {
    let value = stores.first()?.value;
    let def = problem.values[value].def;
    let blocks = stores.iter().map(|store| problem.insts[store.inst].block);
    let common = blocks.reduce(|a, b| dominators.common(a, b))?;
    let chain = std::iter::successors(Some(common), |&block| dominators.0[block]);
    let below = chain.take_while(|&block| block != problem.insts[def].block).filter_map(|block| {
        let slot = slot_in(&traffic.arrival[block], value)?;
        Some((problem.blocks[block].label(), slot))
    });
    // Of equally frequent places the last, and so the earliest, wins.
    let places = below.chain([(def, traffic.birthplace[value]?)]);
    let (after, slot) = places.max_by(|a, b| problem.frequency(b.0).total_cmp(&problem.frequency(a.0)))?;
    Some(Store { inst: Inst::new(after.index() + 1), value, slot })
}

/// Each block's immediate dominator. One pass finds them, as the layout is a reverse postorder.
struct Dominators(SecondaryMap<Block, Option<Block>>);

impl Dominators {
    fn new(problem: &Problem) -> Self {
        let mut this = Dominators(SecondaryMap::new());
        for (block, info) in &problem.blocks {
            let forward = info.predecessors.iter().copied().filter(|&before| before < block);
            this.0[block] = forward.reduce(|a, b| this.common(a, b));
        }
        this
    }

    fn common(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            (a, b) = (a.min(b), self.0[a.max(b)].expect("only the entry has no dominator"));
        }
        a
    }
}
