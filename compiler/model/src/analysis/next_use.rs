//! Distances to the next use across the whole control-flow graph (Braun and Hack, *Register Spilling
//! and Live-Range Splitting for SSA-Form Programs*, 2009).
//!
//! An edge that leaves a loop is very long, so a use after a loop is further than any inside it. A
//! jump does not use its argument: the distance runs on to the parameter's next use.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{LiveRanges, Liveness};
use crate::problem::{Block, Inst, InstKind, Problem, Value};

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

    /// Analyses a problem. `loop_exit` is the length of an edge that leaves a loop.
    pub fn new(problem: &'a Problem, liveness: &Liveness, ranges: &'a LiveRanges, loop_exit: u32) -> Self {
        let mut this = NextUses { problem, ranges, at_exit: SecondaryMap::with_capacity(problem.blocks.len()) };
        for block in problem.blocks.keys() {
            let mut leaving: Vec<Value> = [liveness.live_out(block), problem.jump_args(block)].concat();
            leaving.sort();
            leaving.dedup();
            this.at_exit[block] = leaving.into_iter().map(|value| (value, Self::NEVER)).collect();
        }
        this.solve(liveness, loop_exit);
        this
    }

    /// Carries distances backwards until none falls.
    fn solve(&mut self, liveness: &Liveness, loop_exit: u32) {
        let problem = self.problem;
        let within_block = first_uses(problem, liveness);
        // For each value that is live into a block, the distance from its label.
        let mut at_entry = within_block.clone();
        let mut stale = vec![true; problem.blocks.len()];
        let mut unvisited = stale.clone();
        while stale.contains(&true) {
            for (block, info) in problem.blocks.iter().rev() {
                if !std::mem::take(&mut stale[block.index()]) {
                    continue;
                }
                let mut changed = std::mem::take(&mut unvisited[block.index()]);
                for &next in &info.successors {
                    let leaves = info.in_loop.is_some_and(|id| !problem.loops[id].contains(next));
                    let length = if leaves { loop_exit } else { 1 };
                    changed |= self.shorten(block, next, liveness.live_in(next).iter().zip(&at_entry[next]), length);
                }
                if !changed {
                    continue;
                }
                let mut exits = self.at_exit[block].iter();
                let entering = liveness.live_in(block).iter().zip(&mut at_entry[block]).zip(&within_block[block]);
                for ((value, distance), _) in entering.filter(|&(_, &first_use)| first_use == Self::NEVER) {
                    let onward = exits.find(|exit| exit.0 == *value).map_or(Self::NEVER, |exit| exit.1);
                    *distance = onward.saturating_add(info.range.len() as u32 - 1);
                }
                info.predecessors.iter().for_each(|before| stale[before.index()] = true);
            }
        }
    }

    /// Lowers the distances at a block's exit to those along one edge, and says whether any fell.
    fn shorten<'v>(
        &mut self,
        block: Block,
        next: Block,
        entering: impl Iterator<Item = (&'v Value, &'v u32)>,
        length: u32,
    ) -> bool {
        let (mut distances, mut changed) = (std::mem::take(&mut self.at_exit[block]), false);
        let mut lower = |known: &mut u32, distance: u32| {
            changed |= distance.saturating_add(length) < *known;
            *known = distance.saturating_add(length).min(*known);
        };
        let mut exits = distances.iter_mut();
        for (value, &distance) in entering {
            lower(&mut exits.find(|exit| exit.0 == *value).expect("it is live out").1, distance);
        }
        self.at_exit[block] = distances;
        let target = &self.problem.blocks[next];
        for (arg, &param) in self.problem.jump_args(block).iter().zip(&target.params) {
            let distance = self.after(param, target.label());
            let index = self.at_exit[block].partition_point(|exit| exit.0 < *arg);
            lower(&mut self.at_exit[block][index].1, distance);
        }
        changed
    }

    /// How far from an instruction the first use after it is.
    pub fn after(&self, value: Value, inst: Inst) -> u32 {
        let block = self.problem.insts[inst].block;
        let (readers, end) = (self.ranges.readers(value), self.problem.blocks[block].terminator());
        let is_use = |&&next: &&Inst| next < end || (next == end && self.problem.insts[end].kind == InstKind::End);
        if let Some(next) = readers.get(readers.partition_point(|&reader| reader <= inst)).filter(is_use) {
            return next.as_u32() - inst.as_u32();
        }
        let found = self.at_exit[block].binary_search_by_key(&value, |&(value, _)| value);
        found.map_or(Self::NEVER, |index| self.at_exit[block][index].1.saturating_add(end.as_u32() - inst.as_u32()))
    }
}

/// For each value that is live into a block, the distance from its label to its first use in that block.
fn first_uses(problem: &Problem, liveness: &Liveness) -> SecondaryMap<Block, Vec<u32>> {
    let mut distances = SecondaryMap::with_capacity(problem.blocks.len());
    // What an earlier block left here lies before this one's label, and so gives no distance.
    let mut first: SecondaryMap<Value, Option<Inst>> = SecondaryMap::with_capacity(problem.values.len());
    for (block, info) in &problem.blocks {
        for inst in info.insts().rev() {
            problem.insts[inst].used().for_each(|value| first[value] = Some(inst));
        }
        let distance = |&value: &Value| first[value].and_then(|inst| inst.as_u32().checked_sub(info.range.start));
        distances[block] =
            liveness.live_in(block).iter().map(|value| distance(value).unwrap_or(NextUses::NEVER)).collect();
    }
    distances
}
