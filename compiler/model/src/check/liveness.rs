//! The checker's own liveness, by another method than the allocators': it walks back from each use
//! to the definition.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::problem::{Block, Problem, Value};

/// The values that are live on entry to each block, sorted, without its parameters.
pub(super) fn live_in(problem: &Problem) -> SecondaryMap<Block, Vec<Value>> {
    let mut uses: Vec<(Value, Block)> = Vec::new();
    for (block, info) in &problem.blocks {
        let used = info.insts().flat_map(|inst| problem.insts[inst].used());
        let used = used.chain(problem.jump_args(block).iter().copied());
        uses.extend(
            used.filter(|&value| !info.range.contains(&problem.values[value].def.as_u32())).map(|v| (v, block)),
        );
    }
    uses.sort_unstable_by_key(|&(value, _)| value.index());

    let mut live_in: SecondaryMap<Block, Vec<Value>> = SecondaryMap::with_capacity(problem.blocks.len());
    let mut pending = Vec::new();
    for (value, block) in uses {
        let home = problem.insts[problem.values[value].def].block;
        pending.push(block);
        while let Some(block) = pending.pop() {
            if block != home && live_in[block].last() != Some(&value) {
                live_in[block].push(value);
                pending.extend(&problem.blocks[block].predecessors);
            }
        }
    }
    live_in
}
