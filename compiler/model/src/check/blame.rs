//! Finds the write that is to blame when a use does not find its value. It runs only after a failure.
//!
//! A search back from the use, through edits, copies and block parameters, finds one path from the
//! value's definition on which the value does not arrive. Replaying that path shows where it was lost.
//! So a spill that overwrites a spill slot is blamed, and not the fill that later delivers the wrong
//! value, nor a write in the other arm of a branch.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::locations::{LocationId, spill_location, unmasked_writes};
use super::parking::Parking;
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

fn detail(first: &PathBlock, value: Value, cause: Cause) -> String {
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

/// A change to one location. It then holds what `from` held, and `value`.
#[derive(Clone, Copy)]
struct Write {
    cause: Cause,
    to: LocationId,
    from: Option<LocationId>,
    value: Option<Value>,
}

impl Write {
    fn defines(&self, value: Value) -> bool {
        self.value == Some(value) && matches!(self.cause, Cause::Definition(_))
    }
}

/// One block of a path, with what the search knows at its end or, once it has gone through, at its start.
#[derive(Clone, Copy)]
struct PathBlock {
    block: Block,
    /// The step after it, and that step's block. The last step ends at the failing use.
    next: Option<(usize, Block)>,
    /// The name that the value has in this block.
    value: Value,
    /// Where it must be to arrive. There is no such location before a write that brings something else.
    location: Option<LocationId>,
    /// What arrives instead, and the last edit that carries that.
    found: Option<Value>,
    carrier: Option<Cause>,
}

impl PathBlock {
    /// Steps back over a write, and says whether the value is still missing.
    fn undo(&mut self, write: &Write) -> bool {
        if self.location != Some(write.to) {
            return true;
        }
        self.carrier = self.carrier.or(matches!(write.cause, Cause::Edit(..)).then_some(write.cause));
        (self.location, self.found) = (write.from, self.found.or(write.value));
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
    fn failing_path(&self, value: Value, slot: Slot) -> Vec<PathBlock> {
        let block = self.problem.insts[self.failing].block;
        let last = PathBlock { block, next: None, value, location: Some(slot.index()), found: None, carrier: None };
        let (mut pending, mut seen, mut steps) =
            (VecDeque::from([last]), FxHashSet::default(), Vec::<PathBlock>::new());
        'steps: while let Some(mut step) = pending.pop_front() {
            for write in self.writes(&step).iter().rev() {
                if !step.undo(write) {
                    continue 'steps;
                }
                if write.defines(step.value) {
                    return std::iter::successors(Some(step), |step| step.next.map(|(index, _)| steps[index]))
                        .collect();
                }
            }
            let info = &self.problem.blocks[step.block];
            let position = info.params.iter().position(|&param| param == step.value);
            for &block in &info.predecessors {
                let value = position.map_or(step.value, |position| self.problem.jump_args(block)[position]);
                if seen.insert((block, step.block, value, step.location)) {
                    pending.push_back(PathBlock { block, next: Some((steps.len(), step.block)), value, ..step });
                }
            }
            steps.push(step);
        }
        Vec::new()
    }

    /// The write that kept the value from a slot at the end of a path, unless it never was on its way there.
    fn loss(&self, path: &[PathBlock], slot: Slot) -> Option<Cause> {
        // The locations that hold the value, and those that would but for a write.
        let mut outcomes: FxHashMap<LocationId, Result<(), Cause>> = FxHashMap::default();
        for step in path {
            for write in self.writes(step) {
                if write.defines(step.value) {
                    outcomes.clear();
                }
                let arriving = write.from.and_then(|from| outcomes.get(&from).copied());
                let outcome = match (arriving, outcomes.get(&write.to)) {
                    _ if write.value == Some(step.value) => Ok(()),
                    (Some(Ok(())), _) => Ok(()),
                    (_, Some(Ok(()))) => Err(write.cause),
                    (Some(lost), _) => lost,
                    (None, _) => continue,
                };
                outcomes.insert(write.to, outcome);
            }
        }
        outcomes.get(&slot.index())?.err()
    }

    /// The writes of a step's block in order, and then those that hit lanes which wait on the edge after it.
    fn writes(&self, step: &PathBlock) -> Vec<Write> {
        let (problem, mut writes) = (self.problem, Vec::new());
        let wipe = |slots: SlotSet, cause| {
            slots.iter().map(move |to| Write { cause, to: to.index(), from: None, value: None })
        };
        for inst in problem.blocks[step.block].insts() {
            self.allocation.edits_before(inst).for_each(|edit| add_edit(&mut writes, inst, edit));
            let (info, cause) = (&problem.insts[inst], Cause::Definition(inst));
            writes.extend(wipe(unmasked_writes(info, problem), Cause::Unmasked(inst)));
            writes.extend(wipe(info.reserved, Cause::Reserved(inst)));
            if inst == self.failing && step.next.is_none() {
                break;
            }
            let slots = &self.allocation.operands[inst.index()];
            let from = (info.kind == InstKind::Copy).then(|| slots[0].index());
            for (operand, start) in info.defs.iter().zip(&slots[info.uses.len()..]) {
                let parts = (start.index()..).zip(&operand.values);
                writes.extend(parts.map(|(to, &value)| Write { cause, to, from, value: Some(value) }));
            }
        }
        let span = step.next.map_or(0..0, |(_, to)| self.parking.span(step.block, to));
        for inst in span.flat_map(|index| problem.blocks[Block::new(index)].insts()) {
            writes.extend(wipe(unmasked_writes(&problem.insts[inst], problem), Cause::Parked(inst)));
        }
        writes
    }
}

fn add_edit(writes: &mut Vec<Write>, inst: Inst, edit: Edit) {
    let cause = Cause::Edit(inst, edit);
    let copy = |from: LocationId, to: LocationId| Write { cause, to, from: Some(from), value: None };
    match edit {
        Edit::Move { from, to } => writes.push(copy(from.index(), to.index())),
        Edit::Spill { from, to } => writes.push(copy(from.index(), spill_location(to))),
        Edit::Fill { from, to } => writes.push(copy(spill_location(from), to.index())),
        Edit::Remat { value, to } => writes.push(Write { cause, to: to.index(), from: None, value: Some(value) }),
        Edit::Swap(a, b) => {
            // A location that no other swap of this block passes through.
            let aside = LocationId::MAX - writes.len();
            writes.extend([copy(a.index(), aside), copy(b.index(), a.index()), copy(aside, b.index())]);
        }
    }
}
