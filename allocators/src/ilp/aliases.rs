//! Gives one name to values that are always equal, and removes the parameters that nothing needs.
//!
//! An allocator may keep a copy and its source in one slot, and store or fill both at once. The same
//! goes for parameters that get equal arguments. Afterwards no two values can share in that way.

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_model::problem::{Block, InstKind, Problem, Value};
use rustc_hash::FxHashMap;

/// The first of the values that each is equal to.
type Leaders = SecondaryMap<Value, Option<Value>>;

/// Instructions keep their numbers, and a copy only reads. Tuples may overlap afterwards.
pub(super) fn without_aliases(original: &Problem) -> Problem {
    let leaders = leaders(original);
    let leader = |value: Value| leaders[value].unwrap_or(value);
    let mut problem = original.clone();
    for (value, info) in &original.values {
        problem.values[leader(value)].remat |= info.remat;
    }
    let mut needed = EntitySet::new();
    let mut pending: Vec<Value> = original.insts.values().flat_map(|info| info.used()).map(leader).collect();
    while let Some(value) = pending.pop() {
        let block = original.insts[original.values[value].def].block;
        if needed.insert(value)
            && let Some(position) = original.blocks[block].params.iter().position(|&param| param == value)
        {
            pending.extend(arguments(original, block, position).map(|(_, arg)| leader(arg)));
        }
    }
    problem.blocks.values_mut().for_each(|info| info.params.retain(|&param| needed.contains(param)));
    for info in problem.insts.values_mut() {
        info.uses.iter_mut().flat_map(|operand| &mut operand.values).for_each(|value| *value = leader(*value));
        match &mut info.kind {
            InstKind::Copy => (info.kind, info.defs) = (InstKind::Op, Default::default()),
            InstKind::Jump { args } => {
                let passed = args.iter().zip(&original.blocks[original.blocks[info.block].successors[0]].params);
                *args = passed.filter(|&(_, &param)| needed.contains(param)).map(|(&arg, _)| leader(arg)).collect();
            }
            _ => {}
        }
    }
    problem
}

fn arguments(problem: &Problem, block: Block, position: usize) -> impl Iterator<Item = (Block, Value)> + '_ {
    problem.blocks[block].predecessors.iter().map(move |&source| (source, problem.jump_args(source)[position]))
}

/// Optimistic value numbering. The first pass takes all that comes over a back edge to be equal, and
/// each later one compares that by the pass before, so classes only ever split.
fn leaders(problem: &Problem) -> Leaders {
    let mut earlier = Leaders::new();
    loop {
        let mut now = Leaders::new();
        for (block, info) in &problem.blocks {
            let mut by_arguments = FxHashMap::default();
            for (position, &param) in info.params.iter().enumerate() {
                let class_on = |source: Block, value: Value| if source < block { now[value] } else { earlier[value] };
                let passed = || arguments(problem, block, position);
                let first = passed().find(|&(source, _)| source < block).and_then(|(_, arg)| now[arg]);
                let only = first
                    .filter(|&first| passed().all(|(source, arg)| class_on(source, arg) == class_on(source, first)));
                let classes: Vec<_> = passed().map(|(source, arg)| class_on(source, arg)).collect();
                now[param] = only.or_else(|| Some(*by_arguments.entry(classes).or_insert(param)));
            }
            for info in info.insts().map(|inst| &problem.insts[inst]) {
                let source = info.used().next().filter(|_| info.kind == InstKind::Copy);
                info.defined().for_each(|value| now[value] = source.map_or(Some(value), |source| now[source]));
            }
        }
        if now == earlier {
            return now;
        }
        earlier = now;
    }
}
