//! Finds the unmasked fills that cannot go straight to their slot, because parked lanes have data there.
//!
//! A lane's future depends only on the slots that are live where it resumes, so that is all that it keeps while parked.
//! Lanes that have halted keep nothing.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::mir::{Flow, Function, LoopExit};
use crate::placed::Allocated;
use crate::problem::{Block, Edit, SlotSet};

/// By its index among the edits, each such fill, with the slots that hold nothing for any lane just then.
pub(crate) type StagedFills = FxHashMap<usize, SlotSet>;

pub(crate) fn find(allocated: &Allocated) -> StagedFills {
    let (function, edits) = (&allocated.placed.function, &allocated.allocation.edits);
    let mut staged = StagedFills::default();
    if !edits.iter().any(|(_, edit)| matches!(edit, Edit::Fill { .. })) {
        return staged;
    }
    let mut slots = Slots { allocated, function, live_in: SecondaryMap::new(), parked: SecondaryMap::new() };
    slots.find_live();
    slots.find_parked(&function.flow, SlotSet::EMPTY, false);
    for block in function.blocks.keys().filter(|&block| !slots.parked[block].is_empty()) {
        slots.walk_back(block, |index, live| {
            if let (inst, Edit::Fill { to, .. }) = edits[index]
                && slots.parked[block].contains(to)
            {
                staged.insert(index, allocated.placed.problem.free_at(inst) & !(live | slots.parked[block]));
            }
        });
    }
    staged
}

struct Slots<'a> {
    allocated: &'a Allocated,
    function: &'a Function,
    /// The slots that a lane which enters each block will read before it writes them.
    live_in: SecondaryMap<Block, SlotSet>,
    /// Those in which parked lanes may have data while each block runs.
    parked: SecondaryMap<Block, SlotSet>,
}

impl Slots<'_> {
    fn find_live(&mut self) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in self.function.blocks.keys().rev() {
                let live = self.walk_back(block, |_, _| {});
                changed |= std::mem::replace(&mut self.live_in[block], live) != live;
            }
        }
    }

    fn live_out(&self, block: Block) -> SlotSet {
        self.function.blocks[block].info.successors.iter().fold(SlotSet::EMPTY, |all, &next| all | self.live_in[next])
    }

    /// Gives the slots that are live on entry, and shows `visit` those that are live after each edit.
    fn walk_back(&self, block: Block, mut visit: impl FnMut(usize, SlotSet)) -> SlotSet {
        let (problem, edits) = (&self.allocated.placed.problem, &self.allocated.allocation.edits);
        let mut live = self.live_out(block);
        let mut index = edits.partition_point(|&(inst, _)| inst <= problem.blocks[block].terminator());
        for inst in problem.blocks[block].insts().rev() {
            let operands = self.allocated.slots_at(inst);
            let (uses, defs) = operands.split_at(problem.insts[inst].used().count());
            defs.iter().for_each(|&(_, slot)| live.remove(slot));
            uses.iter().for_each(|&(_, slot)| live.insert(slot));
            while index > 0 && edits[index - 1].0 == inst {
                index -= 1;
                visit(index, live);
                live = live_before(edits[index].1, live);
            }
        }
        live
    }

    /// `parked` is what lanes keep that were parked before the flow, and `partial` says that only some lanes may leave
    /// the innermost loop's body at an exit. Gives what the lanes keep that `continue` from the flow.
    fn find_parked(&mut self, flow: &[Flow], parked: SlotSet, partial: bool) -> SlotSet {
        let (mut continued, mut latest) = (SlotSet::EMPTY, Block::from_u32(Function::ENTRY));
        for part in flow {
            let parked = parked | continued;
            match part {
                Flow::Block(block) => {
                    (latest, self.parked[*block]) = (*block, parked);
                    if partial && self.function.loop_exit(latest) == Some(LoopExit::Continue) {
                        continued |= self.live_out(latest);
                    }
                }
                Flow::If(then, otherwise) => {
                    let divergent = self.function.parks_lanes(latest);
                    let waiting = match otherwise.first() {
                        Some(&Flow::Block(start)) if divergent => self.live_in[start],
                        _ => SlotSet::EMPTY,
                    };
                    continued |= self.find_parked(then, parked | waiting, partial);
                    let done = match then.last() {
                        Some(&Flow::Block(end)) if divergent => self.live_out(end),
                        _ => SlotSet::EMPTY,
                    };
                    continued |= self.find_parked(otherwise, parked | continued | done, partial);
                }
                Flow::Loop(body) => {
                    let (mut left, mut partial) = (SlotSet::EMPTY, false);
                    self.find_exits(body, false, &mut |exit, under_divergence| {
                        partial |= under_divergence;
                        if self.function.loop_exit(exit) == Some(LoopExit::Break) {
                            left |= self.live_out(exit);
                        }
                    });
                    // Lanes that `break` wait through all later iterations.
                    self.find_parked(body, if partial { parked | left } else { parked }, partial);
                }
            }
        }
        continued
    }

    /// Visits the blocks that end with a `break` or a `continue` of the loop around the flow.
    fn find_exits(&self, flow: &[Flow], under_divergence: bool, visit: &mut impl FnMut(Block, bool)) {
        let mut latest = Block::from_u32(Function::ENTRY);
        for part in flow {
            match part {
                Flow::Block(block) => {
                    latest = *block;
                    self.function.loop_exit(latest).into_iter().for_each(|_| visit(latest, under_divergence));
                }
                Flow::If(then, otherwise) => {
                    for arm in [then, otherwise] {
                        self.find_exits(arm, under_divergence || self.function.parks_lanes(latest), visit);
                    }
                }
                Flow::Loop(_) => {}
            }
        }
    }
}

fn live_before(edit: Edit, mut live: SlotSet) -> SlotSet {
    match edit {
        Edit::Move { from, to } => {
            live.remove(to);
            live.insert(from);
        }
        // A swap is made of `xor`, so both of its results depend on both slots.
        Edit::Swap(a, b) => [a, b].into_iter().for_each(|slot| live.insert(slot)),
        Edit::Spill { from, .. } => live.insert(from),
        Edit::Fill { to, .. } | Edit::Remat { to, .. } => live.remove(to),
        _ => unreachable!("the backend cannot emit `{edit}`"),
    }
    live
}
