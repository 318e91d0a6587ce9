//! Which lane values are live where, by backward data flow over sorted lists.
//!
//! Only block boundaries and the points of death are stored, so memory follows what is live rather
//! than the product of blocks and values.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::ValueSet;
use crate::problem::{Block, Inst, InstKind, Problem, Value};

/// The live values of a [`Problem`]. A jump reads its arguments, and a label defines its parameters.
pub struct Liveness {
    live_in: SecondaryMap<Block, Vec<Value>>,
    live_out: SecondaryMap<Block, Vec<Value>>,
    /// The values that end at each instruction, last instruction first.
    ending: Vec<Value>,
    /// For each instruction, where its part of `ending` stops; it starts where the next one's stops.
    stops: Vec<u32>,
}

impl Liveness {
    /// Analyses a problem.
    pub fn new(problem: &Problem) -> Self {
        let mut this = Liveness {
            live_in: SecondaryMap::with_capacity(problem.blocks.len()),
            live_out: SecondaryMap::with_capacity(problem.blocks.len()),
            ending: Vec::with_capacity(problem.values.len()),
            stops: vec![0; problem.insts.len() + 1],
        };
        this.solve_blocks(problem);
        this.find_deaths(problem);
        this
    }

    /// The values that are live on entry, sorted, without the block's parameters.
    #[inline]
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block]
    }

    /// The values that are live into a successor, sorted. Being a jump's argument does not count.
    pub fn live_out(&self, block: Block) -> &[Value] {
        &self.live_out[block]
    }

    /// What an instruction reads for the last time or defines in vain, each value once.
    #[inline]
    pub fn ending_at(&self, inst: Inst) -> &[Value] {
        &self.ending[self.stops[inst.index() + 1] as usize..self.stops[inst.index()] as usize]
    }

    /// The values that are live after a block's label: those that come in, then the parameters that are read.
    pub fn at_entry<'a>(&'a self, problem: &'a Problem, block: Block) -> impl Iterator<Item = Value> + 'a {
        let info = &problem.blocks[block];
        let dead = self.ending_at(info.label());
        self.live_in(block).iter().chain(info.params.iter().filter(|param| !dead.contains(param))).copied()
    }

    /// Visits a block's instructions from last to first, each with the values that are live after it.
    /// `live` is working space, which one walk can hand to the next.
    pub fn walk_back(
        &self,
        problem: &Problem,
        block: Block,
        live: &mut ValueSet,
        mut visit: impl FnMut(Inst, &ValueSet),
    ) {
        live.clear();
        live.extend(self.live_out(block).iter().copied());
        for inst in problem.blocks[block].insts().rev() {
            visit(inst, live);
            for value in writes(problem, inst) {
                live.remove(value);
            }
            live.extend(reads(problem, inst));
        }
    }

    fn solve_blocks(&mut self, problem: &Problem) {
        let comes_in =
            |block: Block, value: Value| !problem.blocks[block].range.contains(&problem.values[value].def.as_u32());
        for (block, info) in &problem.blocks {
            let read = info.insts().flat_map(|inst| reads(problem, inst));
            unite(&mut self.live_in[block], read.filter(|&value| comes_in(block, value)));
        }
        let mut stale = vec![true; problem.blocks.len()];
        while stale.contains(&true) {
            for (block, info) in problem.blocks.iter().rev() {
                if !std::mem::take(&mut stale[block.index()]) {
                    continue;
                }
                let out = &mut self.live_out[block];
                unite(out, info.successors.iter().flat_map(|&next| &self.live_in[next]).copied());
                if unite(&mut self.live_in[block], out.iter().copied().filter(|&value| comes_in(block, value))) {
                    info.predecessors.iter().for_each(|before| stale[before.index()] = true);
                }
            }
        }
    }

    fn find_deaths(&mut self, problem: &Problem) {
        let mut live = ValueSet::default();
        for (block, info) in problem.blocks.iter().rev() {
            live.clear();
            live.extend(self.live_out[block].iter().copied());
            for inst in info.insts().rev() {
                self.ending.extend(writes(problem, inst).filter(|&value| !live.remove(value)));
                self.ending.extend(reads(problem, inst).filter(|&value| live.insert(value)));
                self.stops[inst.index()] = self.ending.len() as u32;
            }
        }
    }
}

/// An instruction's uses, or a jump's arguments.
pub fn reads(problem: &Problem, inst: Inst) -> impl Iterator<Item = Value> + '_ {
    let info = &problem.insts[inst];
    let args = if let InstKind::Jump { args } = &info.kind { args.as_slice() } else { &[] };
    info.used().chain(args.iter().copied())
}

/// An instruction's definitions, or a label's parameters.
pub fn writes(problem: &Problem, inst: Inst) -> impl Iterator<Item = Value> + '_ {
    let info = &problem.insts[inst];
    let block = &problem.blocks[info.block];
    let params = if block.label() == inst { block.params.as_slice() } else { &[] };
    info.defined().chain(params.iter().copied())
}

/// Adds to a sorted list, and says whether it grew. The stable sort merges sorted runs in linear time.
fn unite(list: &mut Vec<Value>, more: impl Iterator<Item = Value>) -> bool {
    let before = list.len();
    list.extend(more);
    list.sort();
    list.dedup();
    list.len() > before
}
