//! Lays structured control flow out as basic blocks.
//!
//! Every `if` gets two arms and a block after them, even where they stay empty, so that no edge is
//! critical and an allocator's edits have a home on each. Emission folds the empty ones away.

use genlab_ir::{ExitKind, If, Loop as IrLoop, Node, Region, Stage};
use genlab_isa::PayloadContent;

use super::Selector;
use crate::Error;
use crate::mir::{BlockData, Class, Flow, Inst, Op, Reg};
use crate::problem::{Block, BlockInfo, Loop, LoopInfo, SHARE_OF_ARM, TRIPS_PER_LOOP};

/// Where a region lies.
#[derive(Clone, Copy)]
struct Nest {
    in_loop: Option<Loop>,
    guard: Option<Block>,
    frequency: f64,
    converged: bool,
}

/// The blocks whose jumps still wait for their target.
#[derive(Default)]
struct Pending {
    yields: Vec<Block>,
    breaks: Vec<Block>,
}

impl Selector<'_> {
    pub(super) fn body(&mut self) -> Result<(), Error> {
        let nest = Nest { in_loop: None, guard: None, frequency: 1.0, converged: true };
        self.start_block(nest, None, &[], vec![self.function.header]);
        // These parts of the payload arrive whether or not the shader reads them.
        match self.shader.interface.stage {
            Stage::Compute { .. } => {}
            Stage::Fragment { .. } => drop(self.payload_halves(|half| PayloadContent::PixelHeader { half })),
            Stage::Vertex { .. } | Stage::Geometry { .. } => drop(self.payload(PayloadContent::UrbHandles)),
        }
        self.function.flow = self.region(&self.shader.body, nest, &mut Pending::default())?;
        // The body's last jump has nowhere to go.
        self.block().insts.pop();
        match self.shader.interface.stage {
            Stage::Compute { .. } => self.push(Inst::new(Op::End, [], [])),
            _ => self.end_graphics_thread(),
        }
        Ok(())
    }

    /// Goes on from the current block, which is the region's first.
    fn region(&mut self, region: &Region, nest: Nest, pending: &mut Pending) -> Result<Vec<Flow>, Error> {
        let mut flow = vec![Flow::Block(self.current)];
        let scope = self.shared.enter_scope();
        // Lanes that were demoted before the region need not be among those that run it.
        let may_halt = std::mem::take(&mut self.may_halt);
        let mut reachable = true;
        for node in &region.nodes {
            let before = self.current;
            let (construct, arrivals, results) = match node {
                Node::Inst(inst) => {
                    self.inst(inst);
                    continue;
                }
                Node::If(branch) => self.branch(branch, nest, pending)?,
                Node::Loop(repeat) => self.repeat(repeat, nest)?,
            };
            flow.push(construct);
            reachable = !arrivals.is_empty();
            if !reachable {
                break;
            }
            flow.push(Flow::Block(self.start_block(nest, Some(before), &arrivals, results)));
            if matches!(node, Node::If(branch) if branch.results.iter().any(|it| it.as_u32() >= self.given_values)) {
                let blocks = self.function.blocks.iter_mut().rev().take_while(|&(block, _)| block > before);
                blocks.for_each(|(_, data)| data.is_added = true);
            }
            self.halt_dead_quads();
        }
        if reachable {
            self.push(Inst::new(Op::Jump, [], self.raw_all(&region.exit.operands)));
            match (region.exit.kind, nest.in_loop) {
                (ExitKind::Break, _) => pending.breaks.push(self.current),
                (ExitKind::Continue, Some(id)) => self.link(self.current, self.function.loops[id].header),
                _ => pending.yields.push(self.current),
            }
        }
        self.may_halt |= may_halt;
        self.shared.leave_scope(scope);
        Ok(flow)
    }

    /// Gives the construct, the blocks that go on after it, and its results.
    fn branch(&mut self, branch: &If, nest: Nest, outer: &mut Pending) -> Result<(Flow, Vec<Block>, Vec<Reg>), Error> {
        let (head, divergent) = (self.current, self.divergence.is_divergent(branch.condition));
        let (condition, invert) = self.condition(branch.condition);
        self.push(Inst::new(Op::Branch { invert, divergent }, [], [condition]));

        let mut pending = Pending::default();
        let mut select_arm = |arm: &Region, other: &Region| {
            let share = match (arm.exit.kind == ExitKind::Break, other.exit.kind == ExitKind::Break) {
                (true, false) => 1.0 / TRIPS_PER_LOOP,
                (false, true) => 1.0,
                _ => SHARE_OF_ARM,
            };
            let (frequency, converged) = (nest.frequency * share, nest.converged && !divergent);
            let nest = Nest { guard: Some(head), frequency, converged, ..nest };
            self.start_block(nest, Some(head), &[head], Vec::new());
            self.region(arm, nest, &mut pending)
        };
        let arms = Flow::If(select_arm(&branch.then, &branch.otherwise)?, select_arm(&branch.otherwise, &branch.then)?);
        outer.breaks.extend(pending.breaks);

        let results = self.define_all(&branch.results);
        // A thread value must be set on every path that the thread can take to the join. A fused thread may take
        // both, and the second arm would overwrite what the first has set.
        if divergent || pending.yields.len() < 2 || self.function.target.features.fused_eus {
            results.iter().for_each(|&result| self.function.classes[result] = Class::Lane);
        }
        Ok((arms, pending.yields, results))
    }

    fn repeat(&mut self, repeat: &IrLoop, nest: Nest) -> Result<(Flow, Vec<Block>, Vec<Reg>), Error> {
        let before = self.current;
        self.push(Inst::new(Op::Jump, [], self.raw_all(&repeat.initial)));
        let header = self.function.blocks.next_key();
        let depth = nest.in_loop.map_or(0, |id| self.function.loops[id].depth) + 1;
        let id = self.function.loops.push(LoopInfo::new(header, nest.in_loop, depth));
        let divergent_exit = self.has_divergent_exit(&repeat.body, false);
        let (frequency, converged) = (nest.frequency * TRIPS_PER_LOOP, nest.converged && !divergent_exit);
        let nest = Nest { in_loop: Some(id), frequency, converged, ..nest };

        let params = self.define_all(&repeat.params);
        self.start_block(nest, Some(before), &[before], params.clone());
        let mut pending = Pending::default();
        let body = self.region(&repeat.body, nest, &mut pending)?;
        self.function.loops[id].last = self.current;
        if pending.breaks.is_empty() {
            return Err(Error::Unsupported("a loop that has no exit".to_owned()));
        }
        let results = self.define_all(&repeat.results);
        // A fused thread also runs, with no lane, the `continue`s that it does not take and the trips after its `break`.
        let fused = self.function.target.features.fused_eus;
        if fused && self.function.blocks[header].info.predecessors[1..].iter().any(|&from| from != self.current) {
            params.iter().for_each(|&param| self.function.classes[param] = Class::Lane);
        }
        if divergent_exit || fused {
            results.iter().for_each(|&result| self.function.classes[result] = Class::Lane);
        }
        Ok((Flow::Loop(body), pending.breaks, results))
    }

    /// Whether some lanes can `break` or `continue` from this region of a loop while others do not.
    fn has_divergent_exit(&self, region: &Region, partial: bool) -> bool {
        let in_arms = |branch: &If| {
            let partial = partial || self.divergence.is_divergent(branch.condition);
            self.has_divergent_exit(&branch.then, partial) || self.has_divergent_exit(&branch.otherwise, partial)
        };
        (partial && region.exit.kind != ExitKind::Yield)
            || region.nodes.iter().any(|node| matches!(node, Node::If(branch) if in_arms(branch)))
    }

    fn start_block(&mut self, nest: Nest, dominator: Option<Block>, predecessors: &[Block], params: Vec<Reg>) -> Block {
        let mut info = BlockInfo::default();
        (info.in_loop, info.guard, info.frequency) = (nest.in_loop, nest.guard, nest.frequency);
        let insts = vec![Inst::new(Op::Label, params, [])];
        self.current =
            self.function.blocks.push(BlockData { insts, info, dominator, converged: nest.converged, is_added: false });
        predecessors.iter().for_each(|&predecessor| self.link(predecessor, self.current));
        self.current
    }

    fn link(&mut self, from: Block, to: Block) {
        self.function.blocks[from].info.successors.push(to);
        self.function.blocks[to].info.predecessors.push(from);
    }
}
