//! Follows lane values along the control-flow graph.
//!
//! What is known on entry to a block only ever shrinks as more edges are seen, so a use that fails
//! at any time fails for good.

use cranelift_entity::{EntityRef, SecondaryMap};
use log::trace;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::locations::{LocationId, spill_location, unmasked_writes};
use super::parking::Parking;
use super::{CheckError, blame, liveness};
use crate::problem::{Allocation, Block, Edit, Inst, InstKind, Problem, Slot, SlotSet, Value};

/// The names of what a location holds. Copies give it several.
type Contents = SmallVec<[Value; 2]>;
/// What the locations hold, sorted.
type State = Vec<(LocationId, Value)>;

pub(super) fn check(problem: &Problem, allocation: &Allocation, parking: &Parking) -> Result<(), CheckError> {
    let unmasked = |block: Block| {
        let insts = problem.blocks[block].insts();
        insts.fold(SlotSet::EMPTY, |slots, inst| slots | unmasked_writes(&problem.insts[inst], problem))
    };
    let mut walk = Walk {
        problem,
        allocation,
        parking,
        live_in: liveness::live_in(problem),
        unmasked: problem.blocks.keys().map(unmasked).collect(),
        contents: vec![Contents::new(); Slot::LIMIT as usize + allocation.spill_slot_count() as usize],
        touched: Vec::new(),
    };
    walk.run().map_err(|(inst, value, slot)| blame::wrong_value(problem, allocation, parking, inst, value, slot))
}

struct Walk<'a> {
    problem: &'a Problem,
    allocation: &'a Allocation,
    parking: &'a Parking<'a>,
    live_in: SecondaryMap<Block, Vec<Value>>,
    /// What each block writes without the execution mask.
    unmasked: Vec<SlotSet>,
    contents: Vec<Contents>,
    /// Every location whose contents are not empty, and perhaps others.
    touched: Vec<LocationId>,
}

impl Walk<'_> {
    /// Fails with the first use that does not find its value in its slot.
    fn run(&mut self) -> Result<(), (Inst, Value, Slot)> {
        let blocks = &self.problem.blocks;
        let mut on_entry: Vec<Option<State>> = vec![None; blocks.len()];
        let mut stale = vec![false; blocks.len()];
        if let Some(entry) = blocks.keys().next() {
            (on_entry[entry.index()], stale[entry.index()]) = (Some(State::new()), true);
        }
        // A loop header first trusts its entry edge alone, and is walked again if a back edge brings less.
        while stale.contains(&true) {
            for (block, info) in blocks {
                if !std::mem::take(&mut stale[block.index()]) {
                    continue;
                }
                self.enter(on_entry[block.index()].as_deref().unwrap_or_default());
                info.insts().try_for_each(|inst| self.step(inst))?;
                for &successor in &info.successors {
                    let arriving = self.cross(block, successor);
                    trace!("{block} to {successor}: locations hold {arriving:?}");
                    stale[successor.index()] |= meet(&mut on_entry[successor.index()], arriving);
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, facts: &[(LocationId, Value)]) {
        for location in self.touched.drain(..) {
            self.contents[location].clear();
        }
        for &(location, value) in facts {
            self.contents[location].push(value);
            self.touched.push(location);
        }
    }

    fn step(&mut self, inst: Inst) -> Result<(), (Inst, Value, Slot)> {
        for edit in self.allocation.edits_before(inst) {
            self.apply(edit);
        }
        let info = &self.problem.insts[inst];
        let (use_slots, def_slots) = self.allocation.operands[inst.index()].split_at(info.uses.len());
        // These slots are lost before the uses are read, since an instruction may run in halves.
        for slot in (info.reserved | unmasked_writes(info, self.problem)).iter() {
            self.contents[slot.index()].clear();
        }
        for (operand, start) in info.uses.iter().zip(use_slots) {
            for (part, &value) in operand.values.iter().enumerate() {
                if !self.contents[start.offset(part).index()].contains(&value) {
                    return Err((inst, value, start.offset(part)));
                }
            }
        }
        for (operand, start) in info.defs.iter().zip(def_slots) {
            for (part, &value) in operand.values.iter().enumerate() {
                // A copy's result is its source too, which is what lets the two share a slot.
                let copied = (info.kind == InstKind::Copy).then(|| self.contents[use_slots[0].index()].clone());
                let mut contents = copied.unwrap_or_default();
                contents.push(value);
                self.write(start.offset(part).index(), contents);
            }
        }
        Ok(())
    }

    fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Move { from, to } => self.write(to.index(), self.contents[from.index()].clone()),
            Edit::Spill { from, to } => self.write(spill_location(to), self.contents[from.index()].clone()),
            Edit::Fill { from, to } => self.write(to.index(), self.contents[spill_location(from)].clone()),
            Edit::Remat { value, to } => self.write(to.index(), smallvec![value]),
            Edit::Swap(a, b) => {
                let was_in_a = self.contents[a.index()].clone();
                self.write(a.index(), self.contents[b.index()].clone());
                self.write(b.index(), was_in_a);
            }
        }
    }

    fn write(&mut self, location: LocationId, contents: Contents) {
        if self.contents[location].is_empty() && !contents.is_empty() {
            self.touched.push(location);
        }
        self.contents[location] = contents;
    }

    /// What lanes still hold when they have crossed an edge. Dropping the dead values also drops
    /// those that an earlier iteration of a loop left behind under the same name.
    fn cross(&mut self, from: Block, to: Block) -> State {
        // A parameter is wherever its argument is.
        let mut params: FxHashMap<Value, Contents> = FxHashMap::default();
        for (&arg, &param) in self.problem.jump_args(from).iter().zip(&self.problem.blocks[to].params) {
            params.entry(arg).or_default().push(param);
        }
        self.touched.sort_unstable();
        self.touched.dedup();
        let mut facts = State::new();
        for &location in &self.touched {
            for value in &self.contents[location] {
                let stays = self.live_in[to].binary_search(value).is_ok().then_some(value);
                facts.extend(params.get(value).into_iter().flatten().chain(stays).map(|&value| (location, value)));
            }
        }
        facts.sort_unstable();
        facts.dedup();

        // While these lanes wait on the edge, the thread runs other blocks, whose unmasked writes hit them too.
        let span = self.parking.span(from, to);
        let hit = self.unmasked[span].iter().fold(SlotSet::EMPTY, |all, &slots| all | slots);
        let is_hit = |location: LocationId| u8::try_from(location).is_ok_and(|slot| hit.contains(Slot(slot)));
        facts.retain(|&(location, _)| !is_hit(location));
        facts
    }
}

/// Keeps what holds on every edge so far, and says whether that changed.
fn meet(known: &mut Option<State>, arriving: State) -> bool {
    let Some(facts) = known else {
        *known = Some(arriving);
        return true;
    };
    debug_assert!(arriving.is_sorted());
    let before = facts.len();
    facts.retain(|fact| arriving.binary_search(fact).is_ok());
    facts.len() < before
}
