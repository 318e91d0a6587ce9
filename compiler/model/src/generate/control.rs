//! Structured control flow: `if` with both arms, and loops with `break` and `continue`.

use super::generator::{Generator, Scope};
use crate::problem::{Block, BlockInfo, InstKind, LoopInfo, SHARE_OF_ARM, SlotSet, TRIPS_PER_LOOP};

const MAX_DEPTH: usize = 5;
/// The most instructions in an outermost `if` or loop. It halves with each level.
const MAX_SIZE: usize = 200;

/// A block that jumps lead to.
struct Target {
    /// The indices of the pool that its parameters take.
    carried: Vec<usize>,
    reserved: SlotSet,
    /// The blocks that jump to it so far.
    sources: Vec<Block>,
}

/// Where `continue` and `break` go.
struct Exits {
    header: Target,
    /// Absent until the loop's first `break`, so that what precedes that one dominates the exit.
    after: Option<Target>,
}

impl Generator<'_> {
    pub(super) fn program(&mut self) {
        self.scope.frequency = 1.0;
        self.start_block(&[], &[]);
        self.prologue();
        self.statements(self.shape.instructions, &mut None);
        self.epilogue();
        self.push(self.blank(InstKind::End));
    }

    fn statements(&mut self, budget: usize, exits: &mut Option<Exits>) {
        let end = self.problem.insts.len() + budget;
        while self.problem.insts.len() < end {
            if self.scope.depth >= MAX_DEPTH || !self.chance(self.shape.control) {
                self.operation();
                continue;
            }
            let size = self.below((end - self.problem.insts.len()).min(MAX_SIZE >> self.scope.depth));
            if self.chance(0.3) { self.repeat(size) } else { self.conditional(size, exits) }
        }
    }

    fn conditional(&mut self, size: usize, exits: &mut Option<Exits>) {
        let leaving = (exits.is_some() && self.chance(0.4)).then(|| self.below(2));
        self.arms(size, leaving, false, exits);
    }

    /// An `if`, of whose arms the `leaving` one ends with a `break` or, unless it `must_break`, a `continue`.
    fn arms(&mut self, size: usize, leaving: Option<usize>, must_break: bool, exits: &mut Option<Exits>) {
        let divergent = self.chance(0.5);
        let (branch, reserved, outer) = (self.block(), self.drift_reservations(), self.scope.clone());
        self.push(self.blank(InstKind::Branch { divergent }));
        let mut join = self.target();
        for arm in 0..2 {
            let frequency = outer.frequency * SHARE_OF_ARM;
            self.scope = Scope { guard: Some(branch), frequency, depth: outer.depth + 1, ..outer.clone() };
            self.reserved = reserved;
            self.start_block(&[branch], &[]);
            let length = self.below(size);
            self.statements(length, exits);
            match exits.as_mut().filter(|_| leaving == Some(arm)) {
                Some(Exits { after: Some(after), .. }) if must_break || self.chance(0.5) => self.jump(after),
                Some(Exits { header, .. }) => self.jump(header),
                None => self.jump(&mut join),
            }
        }
        self.scope = outer;
        self.arrive(&join);
    }

    fn repeat(&mut self, size: usize) {
        let (outer, mut header) = (self.scope.clone(), self.target());
        self.jump(&mut header);
        let first = self.problem.blocks.next_key();
        let depth = outer.in_loop.map_or(0, |parent| self.problem.loops[parent].depth) + 1;
        let id = self.problem.loops.push(LoopInfo { header: first, last: first, parent: outer.in_loop, depth });
        self.scope.in_loop = Some(id);
        self.scope.frequency *= TRIPS_PER_LOOP;
        self.scope.depth += 1;
        self.arrive(&header);
        header.sources.clear();

        let mut exits = Some(Exits { header, after: None });
        let before_exit = self.below(size);
        self.statements(before_exit, &mut exits);
        let (at_exit, after, leaving) = (self.scope.clone(), self.target(), self.below(2));
        exits = exits.map(|exits| Exits { after: Some(after), ..exits });
        self.arms(2, Some(leaving), true, &mut exits);
        self.statements(size - before_exit, &mut exits);
        let Some(Exits { mut header, after: Some(after) }) = exits else { unreachable!("both were set above") };
        self.jump(&mut header);
        self.link(&header.sources, first);
        self.problem.loops[id].last = self.block();
        self.scope = Scope { pool: at_exit.pool, tuple: at_exit.tuple, ..outer };
        self.arrive(&after);
    }

    fn target(&mut self) -> Target {
        let share = [0.0, 0.1, 0.3, 0.9][self.below(4)];
        let carried = (0..self.scope.pool.len()).filter(|_| self.chance(share)).collect();
        Target { carried, reserved: self.drift_reservations(), sources: Vec::new() }
    }

    /// Now and then an argument is not the value at its parameter's index, so that parameters swap and repeat.
    fn jump(&mut self, target: &mut Target) {
        let stray = if self.chance(self.shape.quirks * 3.0) { 0.7 } else { self.shape.quirks };
        let arg = |&index: &usize| if self.chance(stray) { self.any_value() } else { self.scope.pool[index] };
        let args = target.carried.iter().map(arg).collect();
        self.reserved = target.reserved;
        self.push(self.blank(InstKind::Jump { args }));
        target.sources.push(self.block());
    }

    fn arrive(&mut self, target: &Target) {
        self.reserved = target.reserved;
        self.start_block(&target.sources, &target.carried);
    }

    fn start_block(&mut self, predecessors: &[Block], carried: &[usize]) {
        let start = self.problem.insts.len() as u32;
        let Scope { in_loop, guard, frequency, .. } = self.scope;
        let block = self.problem.blocks.push(BlockInfo {
            range: start..start,
            in_loop,
            guard,
            frequency,
            ..Default::default()
        });
        for &index in carried {
            let param = self.new_value();
            self.unfit_for_tuples.insert(param);
            self.problem.blocks[block].params.push(param);
            self.scope.pool[index] = param;
        }
        self.link(predecessors, block);
        self.push(self.blank(InstKind::Label));
    }

    fn link(&mut self, sources: &[Block], target: Block) {
        for &source in sources {
            self.problem.blocks[source].successors.push(target);
            self.problem.blocks[target].predecessors.push(source);
        }
    }
}
