//! Where lanes wait while the thread runs on.
//!
//! The thread runs blocks in layout order and skips those that no lane wants. So lanes that take an
//! edge may wait through the blocks that it leaps over, and through the whole of a loop that it
//! leaves, provided that a divergent branch can have sent other lanes there. Where threads are fused, every branch
//! can: the other lanes are then the partner's, and the thread runs those blocks with none of its own.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet};

use crate::problem::{Block, InstKind, Loop, Problem};

pub(super) struct Parking<'a> {
    problem: &'a Problem,
    /// Loops whose lanes do not all leave, or all start the next iteration, together.
    divergent_loops: EntitySet<Loop>,
}

impl<'a> Parking<'a> {
    pub(super) fn analyse(problem: &'a Problem) -> Self {
        let mut this = Parking { problem, divergent_loops: EntitySet::new() };
        for (block, info) in &problem.blocks {
            let Some(id) = this.loop_edge(block) else { continue };
            // A `break` or `continue` parts the lanes if any branch around it, within the loop, can.
            let guards = std::iter::successors(info.guard, |&guard| problem.blocks[guard].guard);
            if guards.take_while(|&guard| problem.loops[id].contains(guard)).any(|guard| this.diverges(guard)) {
                this.divergent_loops.insert(id);
            }
        }
        this
    }

    /// The indices of the blocks that may run while lanes wait on the edge.
    pub(super) fn span(&self, from: Block, to: Block) -> Range<usize> {
        let after = from.index() + 1;
        if let Some(id) = self.loop_edge(from) {
            let repeat = &self.problem.loops[id];
            // After `continue` they wait for the rest of this trip, and after `break` for whole trips.
            let start = if to == repeat.header { after } else { repeat.header.index() };
            return if self.divergent_loops.contains(id) { start..repeat.last.index() + 1 } else { 0..0 };
        }
        let info = &self.problem.blocks[from];
        // Lanes bound for `else` wait through the `then` arm, and those that leave `then` wait through `else`.
        let branch = if info.successors.len() > 1 { Some(from) } else { info.guard };
        if branch.is_some_and(|branch| self.diverges(branch)) { after..to.index() } else { 0..0 }
    }

    /// The blocks that the thread may run next.
    pub(super) fn physical_successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let info = &self.problem.blocks[block];
        let next = Block::new(block.index() + 1);
        let lanes_wait = info.successors.len() == 1 && !self.span(block, info.successors[0]).is_empty();
        let closed =
            info.in_loop.filter(|&id| self.divergent_loops.contains(id) && self.problem.loops[id].last == block);
        let header = closed.map(|id| self.problem.loops[id].header);
        info.successors.iter().copied().chain(lanes_wait.then_some(next)).chain(header)
    }

    /// The loop that a block leaves or repeats, if it ends with a `break` or a `continue`.
    fn loop_edge(&self, block: Block) -> Option<Loop> {
        let info = &self.problem.blocks[block];
        let (id, &[to]) = (info.in_loop?, info.successors.as_slice()) else { return None };
        let repeat = &self.problem.loops[id];
        (to == repeat.header || !repeat.contains(to)).then_some(id)
    }

    fn diverges(&self, block: Block) -> bool {
        let kind = &self.problem.insts[self.problem.blocks[block].terminator()].kind;
        matches!(*kind, InstKind::Branch { divergent } if divergent || self.problem.fused)
    }
}
