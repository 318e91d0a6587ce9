//! Distances to the next use across the whole control-flow graph (Braun and Hack, *Register Spilling
//! and Live-Range Splitting for SSA-Form Programs*, 2009).
//!
//! An edge that leaves a loop is very long, so a use after a loop is further than any inside it. A
//! jump does not use its argument: the distance runs on to the parameter's next use.

use cranelift_entity::SecondaryMap;

use super::{LiveRanges, Liveness};
use crate::problem::{Block, Inst, Problem, Value};

/// Next-use distances, in instructions along the shortest path.
pub struct NextUses<'a> {
    problem: &'a Problem,
    ranges: &'a LiveRanges,
    /// From each block's terminator, for what is live out of it or passed on, sorted by value.
    at_exit: SecondaryMap<Block, Vec<(Value, u32)>>,
}

impl<'a> NextUses<'a> {
    /// The distance of a value that no instruction will use.
    pub const NEVER: u32 = u32::MAX;

    /// `loop_exit` is the length of an edge that leaves a loop.
    pub fn new(problem: &'a Problem, liveness: &Liveness, ranges: &'a LiveRanges, loop_exit: u32) -> Self {
        let mut this = NextUses { problem, ranges, at_exit: SecondaryMap::with_capacity(problem.blocks.len()) };
        let mut stale = vec![true; problem.blocks.len()];
        while stale.contains(&true) {
            for (block, info) in problem.blocks.iter().rev() {
                if !std::mem::take(&mut stale[block.as_u32() as usize]) {
                    continue;
                }
                let mut distances = Vec::new();
                for &next in &info.successors {
                    let leaves = info.in_loop.is_some_and(|id| !problem.loops[id].contains(next));
                    let (target, length) = (&problem.blocks[next], if leaves { loop_exit } else { 1 });
                    let passed = problem.jump_args(block).iter().zip(&target.params);
                    let crossing = liveness.live_in(next).iter().map(|value| (value, value)).chain(passed);
                    distances.extend(
                        crossing.map(|(&from, &to)| (from, this.after(to, target.label()).saturating_add(length))),
                    );
                }
                distances.sort();
                distances.dedup_by_key(|&mut (value, _)| value);
                if distances != this.at_exit[block] {
                    this.at_exit[block] = distances;
                    info.predecessors.iter().for_each(|before| stale[before.as_u32() as usize] = true);
                }
            }
        }
        this
    }

    /// How far from an instruction the first use after it is.
    pub fn after(&self, value: Value, inst: Inst) -> u32 {
        let block = self.problem.insts[inst].block;
        let (readers, end) = (self.ranges.readers(value), self.problem.blocks[block].terminator());
        if let Some(next) = readers.get(readers.partition_point(|&reader| reader <= inst)).filter(|&&next| next < end) {
            return next.as_u32() - inst.as_u32();
        }
        let found = self.at_exit[block].binary_search_by_key(&value, |&(value, _)| value);
        found.map_or(Self::NEVER, |index| self.at_exit[block][index].1.saturating_add(end.as_u32() - inst.as_u32()))
    }
}
