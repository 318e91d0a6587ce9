//! Follows lane values along the control-flow graph.
//!
//! What is known on entry to a block only ever shrinks as more edges are seen, so a use that fails
//! at any time fails for good.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::parking::Parking;
use super::places::{Place, spill_place, unmasked_writes};
use super::{CheckError, blame, liveness};
use crate::problem::{Allocation, Block, Edit, Inst, InstKind, Problem, Slot, SlotSet, Value};

/// The names of what a place holds. Copies give it several.
type Contents = SmallVec<[Value; 2]>;
/// What the places hold, sorted.
type Facts = Vec<(Place, Value)>;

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
    /// Every place whose contents are not empty, and perhaps others.
    touched: Vec<Place>,
}

impl Walk<'_> {
    /// Fails with the first use that does not find its value in its slot.
    fn run(&mut self) -> Result<(), (Inst, Value, Slot)> {
        let blocks = &self.problem.blocks;
        let mut on_entry: Vec<Option<Facts>> = vec![None; blocks.len()];
        let mut stale = vec![false; blocks.len()];
        if let Some(entry) = blocks.keys().next() {
            (on_entry[entry.index()], stale[entry.index()]) = (Some(Facts::new()), true);
        }
        while stale.contains(&true) {
            for (block, info) in blocks {
                if !std::mem::take(&mut stale[block.index()]) {
                    continue;
                }
                self.enter(on_entry[block.index()].as_deref().unwrap_or_default());
                info.insts().try_for_each(|inst| self.step(inst))?;
                for &successor in &info.successors {
                    let arriving = self.cross(block, successor);
                    stale[successor.index()] |= meet(&mut on_entry[successor.index()], arriving);
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, facts: &[(Place, Value)]) {
        for place in self.touched.drain(..) {
            self.contents[place].clear();
        }
        for &(place, value) in facts {
            self.contents[place].push(value);
            self.touched.push(place);
        }
    }

    fn step(&mut self, inst: Inst) -> Result<(), (Inst, Value, Slot)> {
        for edit in self.allocation.edits_before(inst) {
            self.apply(edit);
        }
        let info = &self.problem.insts[inst];
        let (use_slots, def_slots) = self.allocation.operands[inst.index()].split_at(info.uses.len());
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
            Edit::Spill { from, to } => self.write(spill_place(to), self.contents[from.index()].clone()),
            Edit::Fill { from, to } => self.write(to.index(), self.contents[spill_place(from)].clone()),
            Edit::Remat { value, to } => self.write(to.index(), smallvec![value]),
            Edit::Swap(a, b) => {
                let was_in_a = self.contents[a.index()].clone();
                self.write(a.index(), self.contents[b.index()].clone());
                self.write(b.index(), was_in_a);
            }
        }
    }

    fn write(&mut self, place: Place, contents: Contents) {
        if self.contents[place].is_empty() && !contents.is_empty() {
            self.touched.push(place);
        }
        self.contents[place] = contents;
    }

    /// What lanes still hold when they have crossed an edge. Dropping the dead values also drops
    /// those that an earlier iteration of a loop left behind under the same name.
    fn cross(&mut self, from: Block, to: Block) -> Facts {
        let mut params: FxHashMap<Value, Contents> = FxHashMap::default();
        for (&arg, &param) in self.problem.jump_args(from).iter().zip(&self.problem.blocks[to].params) {
            params.entry(arg).or_default().push(param);
        }
        self.touched.sort_unstable();
        self.touched.dedup();
        let mut facts = Facts::new();
        for &place in &self.touched {
            for value in &self.contents[place] {
                let stays = self.live_in[to].binary_search(value).is_ok().then_some(value);
                facts.extend(params.get(value).into_iter().flatten().chain(stays).map(|&value| (place, value)));
            }
        }
        facts.sort_unstable();
        facts.dedup();

        let span = self.parking.span(from, to);
        let hit = self.unmasked[span].iter().fold(SlotSet::EMPTY, |all, &slots| all | slots);
        let is_hit = |place: Place| u8::try_from(place).is_ok_and(|slot| hit.contains(Slot(slot)));
        facts.retain(|&(place, _)| !is_hit(place));
        facts
    }
}

/// Keeps what holds on every edge so far, and says whether that changed.
fn meet(known: &mut Option<Facts>, arriving: Facts) -> bool {
    let Some(facts) = known else {
        *known = Some(arriving);
        return true;
    };
    let before = facts.len();
    facts.retain(|fact| arriving.binary_search(fact).is_ok());
    facts.len() < before
}
