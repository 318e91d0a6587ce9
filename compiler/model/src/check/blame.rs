//! Finds the write that is to blame when a use does not find its value. It runs only after a failure.
//!
//! A search back from the use, through edits, copies and block parameters, finds one path from the
//! value's definition on which the value does not arrive. Replaying that path shows where it was lost.
//! So a spill that overwrites a spill slot is blamed, and not the fill that later delivers the wrong
//! value, nor a write in the other arm of a branch.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::parking::Parking;
use super::places::{Place, spill_place, unmasked_writes};
use super::{Cause, CheckError};
use crate::problem::{Allocation, Block, Edit, Inst, InstKind, Problem, Slot, SlotSet, Value};

pub(super) fn wrong_value(
    problem: &Problem,
    allocation: &Allocation,
    parking: &Parking,
    inst: Inst,
    value: Value,
    slot: Slot,
) -> CheckError {
    let code = Code { problem, allocation, parking, failing: inst };
    let path = code.failing_path(value, slot);
    let cause = code.loss(&path, slot).unwrap_or(Cause::Absent);
    let detail = path.first().map(|first| detail(first, value, cause)).unwrap_or_default();
    CheckError::WrongValue { inst, value, slot, cause, detail }
}

fn detail(first: &Leg, value: Value, cause: Cause) -> String {
    let passed =
        (first.value != value).then(|| format!("; {value} is {} on the path from {}", first.value, first.block));
    let found = match (first.found, first.carrier.filter(|&carrier| carrier != cause)) {
        (Some(found), Some(Cause::Edit(inst, edit))) => format!("; `{edit}` before {inst} brings {found} instead"),
        (None, Some(Cause::Edit(inst, edit))) => format!("; `{edit}` before {inst} brings something else"),
        (Some(found), _) => format!("; {found} is there instead"),
        (None, _) => String::new(),
    };
    found + &passed.unwrap_or_default()
}

/// A change to one place. It then holds what `from` held, and `value`.
#[derive(Clone, Copy)]
struct Write {
    cause: Cause,
    to: Place,
    from: Option<Place>,
    value: Option<Value>,
}

impl Write {
    fn defines(&self, value: Value) -> bool {
        self.value == Some(value) && matches!(self.cause, Cause::Definition(_))
    }
}

/// One block of a path, with what the search knows at its end or, once it has gone through, at its start.
#[derive(Clone, Copy)]
struct Leg {
    block: Block,
    /// The leg after it, and that leg's block. The last leg ends at the failing use.
    next: Option<(usize, Block)>,
    /// The name that the value has in this block.
    value: Value,
    /// Where it must be to arrive. There is no such place before a write that brings something else.
    place: Option<Place>,
    /// What arrives instead, and the last edit that carries that.
    found: Option<Value>,
    carrier: Option<Cause>,
}

impl Leg {
    /// Steps back over a write, and says whether the value is still missing.
    fn undo(&mut self, write: &Write) -> bool {
        if self.place != Some(write.to) {
            return true;
        }
        self.carrier = self.carrier.or(matches!(write.cause, Cause::Edit(..)).then_some(write.cause));
        (self.place, self.found) = (write.from, self.found.or(write.value));
        write.value != Some(self.value)
    }
}

struct Code<'a> {
    problem: &'a Problem,
    allocation: &'a Allocation,
    parking: &'a Parking<'a>,
    failing: Inst,
}

impl Code<'_> {
    /// A shortest path from the definition to the use on which the value does not arrive.
    fn failing_path(&self, value: Value, slot: Slot) -> Vec<Leg> {
        let block = self.problem.insts[self.failing].block;
        let last = Leg { block, next: None, value, place: Some(slot.index()), found: None, carrier: None };
        let (mut pending, mut seen, mut legs) = (VecDeque::from([last]), FxHashSet::default(), Vec::<Leg>::new());
        'legs: while let Some(mut leg) = pending.pop_front() {
            for write in self.writes(&leg).iter().rev() {
                if !leg.undo(write) {
                    continue 'legs;
                }
                if write.defines(leg.value) {
                    return std::iter::successors(Some(leg), |leg| leg.next.map(|(index, _)| legs[index])).collect();
                }
            }
            let info = &self.problem.blocks[leg.block];
            let position = info.params.iter().position(|&param| param == leg.value);
            for &block in &info.predecessors {
                let value = position.map_or(leg.value, |position| self.problem.jump_args(block)[position]);
                if seen.insert((block, leg.block, value, leg.place)) {
                    pending.push_back(Leg { block, next: Some((legs.len(), leg.block)), value, ..leg });
                }
            }
            legs.push(leg);
        }
        Vec::new()
    }

    /// The write that kept the value from a slot at the end of a path, unless it never was on its way there.
    fn loss(&self, path: &[Leg], slot: Slot) -> Option<Cause> {
        // The places that hold the value, and those that would but for a write.
        let mut fates: FxHashMap<Place, Result<(), Cause>> = FxHashMap::default();
        for leg in path {
            for write in self.writes(leg) {
                if write.defines(leg.value) {
                    fates.clear();
                }
                let arriving = write.from.and_then(|from| fates.get(&from).copied());
                let fate = match (arriving, fates.get(&write.to)) {
                    _ if write.value == Some(leg.value) => Ok(()),
                    (Some(Ok(())), _) => Ok(()),
                    (_, Some(Ok(()))) => Err(write.cause),
                    (Some(lost), _) => lost,
                    (None, _) => continue,
                };
                fates.insert(write.to, fate);
            }
        }
        fates.get(&slot.index())?.err()
    }

    /// The writes of a leg's block in order, and then those that hit lanes which wait on the edge after it.
    fn writes(&self, leg: &Leg) -> Vec<Write> {
        let (problem, mut writes) = (self.problem, Vec::new());
        let wipe = |slots: SlotSet, cause| {
            slots.iter().map(move |to| Write { cause, to: to.index(), from: None, value: None })
        };
        for inst in problem.blocks[leg.block].insts() {
            self.allocation.edits_before(inst).for_each(|edit| add_edit(&mut writes, inst, edit));
            let (info, cause) = (&problem.insts[inst], Cause::Definition(inst));
            writes.extend(wipe(unmasked_writes(info, problem), Cause::Unmasked(inst)));
            writes.extend(wipe(info.reserved, Cause::Reserved(inst)));
            if inst == self.failing && leg.next.is_none() {
                break;
            }
            let slots = &self.allocation.operands[inst.index()];
            let from = (info.kind == InstKind::Copy).then(|| slots[0].index());
            for (operand, start) in info.defs.iter().zip(&slots[info.uses.len()..]) {
                let parts = (start.index()..).zip(&operand.values);
                writes.extend(parts.map(|(to, &value)| Write { cause, to, from, value: Some(value) }));
            }
        }
        let span = leg.next.map_or(0..0, |(_, to)| self.parking.span(leg.block, to));
        for inst in span.flat_map(|index| problem.blocks[Block::new(index)].insts()) {
            writes.extend(wipe(unmasked_writes(&problem.insts[inst], problem), Cause::Parked(inst)));
        }
        writes
    }
}

fn add_edit(writes: &mut Vec<Write>, inst: Inst, edit: Edit) {
    let cause = Cause::Edit(inst, edit);
    let copy = |from: Place, to: Place| Write { cause, to, from: Some(from), value: None };
    match edit {
        Edit::Move { from, to } => writes.push(copy(from.index(), to.index())),
        Edit::Spill { from, to } => writes.push(copy(from.index(), spill_place(to))),
        Edit::Fill { from, to } => writes.push(copy(spill_place(from), to.index())),
        Edit::Remat { value, to } => writes.push(Write { cause, to: to.index(), from: None, value: Some(value) }),
        Edit::Swap(a, b) => {
            // A place that no other swap of this block passes through.
            let aside = Place::MAX - writes.len();
            writes.extend([copy(a.index(), aside), copy(b.index(), a.index()), copy(aside, b.index())]);
        }
    }
}
