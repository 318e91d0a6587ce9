//! What it costs at least to have a value in memory during a gap.
//!
//! Every path from its definition to the gap needs a store, so the stores form a cut, and no cut is less
//! than a flow. All those paths run along the chain of dominators, whose weakest link is the figure.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use genlab_model::problem::{Block, Problem};

use super::gap::Gap;
use super::model::Model;

pub(super) fn least_store_costs(problem: &Problem, model: &Model) -> SecondaryMap<Gap, f64> {
    let links: SecondaryMap<Block, _> = problem.blocks.keys().map(|block| (block, link(problem, block))).collect();
    let mut gaps: Vec<Gap> = model.gaps.keys().collect();
    gaps.sort_by_key(|&gap| model.gaps[gap].value);
    // A value has a gap in each block of the chain, and those come in order.
    let (mut of_blocks, mut store_costs) = (SecondaryMap::<Block, f64>::new(), SecondaryMap::new());
    for gap in gaps {
        let (block, def) = (model.gaps[gap].block, problem.values[model.gaps[gap].value].def);
        of_blocks[block] = match links[block] {
            Some((dominator, flow)) if block != problem.insts[def].block => of_blocks[dominator].min(flow),
            _ => problem.blocks[block].frequency,
        };
        store_costs[gap] = of_blocks[block];
    }
    store_costs
}

/// A block's immediate dominator, and a flow between the two that exceeds no block's frequency.
/// It is traced backwards, split by frequency, until it is whole again.
fn link(problem: &Problem, end: Block) -> Option<(Block, f64)> {
    let frequency = |block: Block| problem.blocks[block].frequency;
    let (mut shares, mut flow) = (BTreeMap::from([(end, 1.0)]), f64::INFINITY);
    loop {
        let (block, share) = shares.pop_last()?;
        flow = flow.min(frequency(block) / share);
        if shares.is_empty() && block != end {
            return Some((block, flow));
        }
        let sources = || problem.blocks[block].predecessors.iter().copied().filter(|&source| source < block);
        let all: f64 = sources().map(frequency).sum();
        sources().for_each(|source| *shares.entry(source).or_default() += share * (frequency(source) / all));
    }
}
