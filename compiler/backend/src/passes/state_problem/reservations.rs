//! Turns thread values into the slots that each instruction reserves.
//!
//! A thread value blocks its slot over its physical interval. Its writes ignore the execution mask,
//! so they also block the slot at each terminator after which lanes can be parked while they happen.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::mir::{self, Flow, Function, Intervals, LoopExit, Reg};
use crate::placed::Addresses;
use crate::problem::{Block, Inst, Problem, Slot, SlotSet};
use crate::register_file::RegisterFile;

pub(super) fn add(
    problem: &mut Problem,
    function: &Function,
    intervals: &Intervals,
    addresses: &Addresses,
    file: &RegisterFile,
) {
    let mut slots: SecondaryMap<Reg, SlotSet> = SecondaryMap::new();
    for (reg, _) in intervals.iter().filter(|&(reg, _)| !function.is_lane(reg)) {
        let first = u32::from(addresses[reg]) / function.grid.grf_dwords();
        let touched: SlotSet = (first..first + function.grfs(reg)).map(|grf| file.slot_of(grf as u8)).collect();
        slots[reg] = touched & problem.slots;
    }
    cover_intervals(problem, intervals, &slots);
    Parked { problem, function, slots: &slots }.protect(&function.flow, &mut Exits::default());
    match_edge_ends(problem);
}

fn cover_intervals(problem: &mut Problem, intervals: &Intervals, slots: &SecondaryMap<Reg, SlotSet>) {
    let mut steps: Vec<(usize, Slot, i32)> = Vec::new();
    for (reg, interval) in intervals.iter() {
        steps.extend(slots[reg].iter().flat_map(|slot| [(interval.first, slot, 1), (interval.last + 1, slot, -1)]));
    }
    steps.sort_unstable();
    let mut steps = steps.into_iter().peekable();
    let (mut holders, mut reserved) = ([0; Slot::LIMIT as usize], SlotSet::EMPTY);
    for (inst, info) in &mut problem.insts {
        while let Some((_, slot, step)) = steps.next_if(|&(position, ..)| position == inst.index()) {
            holders[slot.index()] += step;
            debug_assert!(holders[slot.index()] >= 0, "an interval ends before it starts");
            if holders[slot.index()] > 0 { reserved.insert(slot) } else { reserved.remove(slot) }
        }
        info.reserved = reserved;
    }
}

struct Parked<'a> {
    problem: &'a mut Problem,
    function: &'a Function,
    slots: &'a SecondaryMap<Reg, SlotSet>,
}

/// The blocks of one loop that end with `break` or `continue`.
#[derive(Default)]
struct Exits {
    blocks: Vec<Block>,
    /// One of them lies under a branch that parks lanes.
    divergent: bool,
}

impl Parked<'_> {
    /// Gives the slots that thread writes in the flow touch.
    fn protect(&mut self, flow: &[Flow], exits: &mut Exits) -> SlotSet {
        let (mut written, mut latest) = (SlotSet::EMPTY, Block::from_u32(Function::ENTRY));
        for part in flow {
            written |= match part {
                Flow::Block(block) => {
                    latest = *block;
                    exits.blocks.extend(self.function.loop_exit(latest).map(|_| latest));
                    let regs = self.function.blocks[latest].insts.iter().flat_map(mir::Inst::writes);
                    regs.fold(SlotSet::EMPTY, |all, reg| all | self.slots[reg])
                }
                Flow::If(then, otherwise) => self.protect_arms(latest, then, otherwise, exits),
                Flow::Loop(body) => self.protect_exits(body),
            };
        }
        written
    }

    /// The lanes of each arm wait while the other runs.
    fn protect_arms(&mut self, head: Block, then: &[Flow], otherwise: &[Flow], exits: &mut Exits) -> SlotSet {
        let known = exits.blocks.len();
        let (in_then, in_otherwise) = (self.protect(then, exits), self.protect(otherwise, exits));
        if self.function.parks_lanes(head) {
            exits.divergent |= exits.blocks.len() > known;
            // The second arm's lanes are parked at the branch, and the first arm's at its end, unless they left the loop.
            self.reserve_at_end(head, in_then);
            if let Some(&Flow::Block(end)) = then.last()
                && self.function.loop_exit(end).is_none()
            {
                self.reserve_at_end(end, in_otherwise);
            }
        }
        in_then | in_otherwise
    }

    /// Lanes that leave early wait while the others run the rest of the loop.
    fn protect_exits(&mut self, body: &[Flow]) -> SlotSet {
        let mut exits = Exits::default();
        let written = self.protect(body, &mut exits);
        // Nothing runs between a `continue` from the last block and the next iteration.
        exits.blocks.pop_if(|&mut last| self.function.loop_exit(last) == Some(LoopExit::Continue));
        if exits.divergent {
            exits.blocks.into_iter().for_each(|block| self.reserve_at_end(block, written));
        }
        written
    }

    fn reserve_at_end(&mut self, block: Block, slots: SlotSet) {
        let terminator = self.problem.blocks[block].terminator();
        log::trace!("lanes parked at the end of {block} must keep out of {slots:?}");
        self.problem.insts[terminator].reserved |= slots;
    }
}

/// Makes both ends of every edge reserve the same slots. With no critical edges, a label meets
/// either its jumps, or one branch and the other arm's label.
fn match_edge_ends(problem: &mut Problem) {
    let Problem { blocks, insts, .. } = problem;
    for info in blocks.values().filter(|info| !info.predecessors.is_empty()) {
        let terminators = info.predecessors.iter().map(|&block| blocks[block].terminator());
        let labels = blocks[info.predecessors[0]].successors.iter().map(|&block| blocks[block].label());
        let ends: Vec<Inst> = terminators.chain(labels).collect();
        let reserved = ends.iter().fold(SlotSet::EMPTY, |all, &end| all | insts[end].reserved);
        ends.into_iter().for_each(|end| insts[end].reserved = reserved);
    }
}
