//! Reads the spill decisions off a finished allocation, so that any allocator can serve as a spiller.
//!
//! Edits name locations and not values. So each use is followed backwards through them, as in a liveness analysis. A
//! value counts as holding a slot exactly where it is in one and gets from there to a use without going through memory.

use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::analysis::{Facts, placed_parts};
use genlab_model::check::check;
use genlab_model::problem::{Allocation, Block, Edit, Inst, InstKind, Location, Value};
use genlab_model::strategy::{AllocationError, Allocator, Strategy};
use smallvec::SmallVec;

use super::{SpillPlan, Spiller};
use crate::phase::Phase;

/// The spiller that runs an allocator to its end, and keeps only its decisions on what has a slot when.
pub fn spiller_of(allocator: &Strategy<dyn Allocator>) -> Strategy<dyn Spiller> {
    allocator.map::<dyn Spiller>(|allocator| Box::new(SpillsOf(allocator)))
}

struct SpillsOf(Box<dyn Allocator>);

impl Spiller for SpillsOf {
    fn plan(&self, phase: &Phase) -> Result<SpillPlan, AllocationError> {
        let allocation = self.0.allocate(phase.facts.problem, phase.context)?;
        // The assigner would make a right answer out of a wrong one, and so hide the fault.
        check(phase.facts.problem, &allocation)
            .map_err(|error| AllocationError::Wrong(format!("wrong allocation before the assigner: {error}")))?;
        Ok(recover(&phase.facts, &allocation, |_, _| {}))
    }
}

/// For each instruction, the values that have a slot after it, sorted.
pub(super) fn in_slots(facts: &Facts, allocation: &Allocation) -> SecondaryMap<Inst, Vec<Value>> {
    let mut held = SecondaryMap::new();
    recover(facts, allocation, |inst, needs| held[inst] = Vec::from_iter(needs.in_slots().collect::<BTreeSet<_>>()));
    held
}

/// `visit` is shown what is needed after each instruction, the last time in full.
fn recover(facts: &Facts, allocation: &Allocation, mut visit: impl FnMut(Inst, &Needs)) -> SpillPlan {
    let mut on_entry: SecondaryMap<Block, Needs> = SecondaryMap::new();
    loop {
        // Needs only grow as they travel round loops. The pass in which none does gives the plan.
        let (mut plan, mut changed) = (SpillPlan::default(), false);
        for (block, info) in facts.problem.blocks.iter().rev() {
            let mut needs = Needs::default();
            for &next in &info.successors {
                let (params, args) = (&facts.problem.blocks[next].params, facts.problem.jump_args(block));
                let sent = |value| params.iter().position(|&param| param == value).map_or(value, |at| args[at]);
                needs.0.extend(on_entry[next].0.iter().map(|&(location, value)| (location, sent(value))));
            }
            for inst in info.insts().rev() {
                visit(inst, &needs);
                needs.step_back(facts, allocation, inst, &mut plan);
            }
            needs.in_slots().collect::<BTreeSet<_>>().into_iter().for_each(|value| plan.keep_at_entry(block, value));
            changed |= needs != on_entry[block];
            on_entry[block] = needs;
        }
        if !changed {
            return plan;
        }
    }
}

/// The values that later uses expect in each location. After a copy, one location can serve several.
#[derive(Clone, Default, PartialEq)]
struct Needs(BTreeSet<(Location, Value)>);

impl Needs {
    fn in_slots(&self) -> impl Iterator<Item = Value> + '_ {
        self.0.iter().take_while(|(location, _)| matches!(location, Location::Slot(_))).map(|&(_, value)| value)
    }

    fn take(&mut self, location: Location) -> SmallVec<[Value; 2]> {
        let all = (location, Value::new(0))..=(location, Value::from_u32(u32::MAX - 1));
        self.0.extract_if(all, |_| true).map(|(_, value)| value).collect()
    }

    fn put(&mut self, location: Location, values: impl IntoIterator<Item = Value>) {
        self.0.extend(values.into_iter().map(|value| (location, value)));
    }

    fn step_back(&mut self, facts: &Facts, allocation: &Allocation, inst: Inst, plan: &mut SpillPlan) {
        use Location::{Slot, Spill};
        let (info, ending) = (&facts.problem.insts[inst], facts.liveness.ending_at(inst));
        for value in facts.used(inst).into_iter().chain(info.defined()) {
            if !ending.contains(&value) && !self.in_slots().any(|held| held == value) {
                plan.release(value, inst);
            }
        }
        let (use_starts, def_starts) = allocation.operands[inst.index()].split_at(info.uses.len());
        for (defined, slot) in placed_parts(&info.defs, def_starts) {
            let copied = self.take(Slot(slot)).into_iter().filter(|&value| value != defined);
            if info.kind == InstKind::Copy {
                self.put(Slot(use_starts[0]), copied);
            }
        }
        placed_parts(&info.uses, use_starts).for_each(|(value, slot)| self.put(Slot(slot), [value]));

        // A store is the assigner's to place, so it keeps no value in a slot, unless it passes a jump's argument.
        let args = if let InstKind::Jump { args } = &info.kind { args.as_slice() } else { &[] };
        for edit in allocation.edits_before(inst).collect::<Vec<_>>().into_iter().rev() {
            let (from, values) = match edit {
                Edit::Move { from, to } => (Slot(from), self.take(Slot(to))),
                Edit::Fill { from, to } => (Spill(from), self.take(Slot(to))),
                Edit::Spill { from, to } => {
                    (Slot(from), self.take(Spill(to)).into_iter().filter(|value| args.contains(value)).collect())
                }
                Edit::Swap(a, b) => {
                    let (in_a, in_b) = (self.take(Slot(a)), self.take(Slot(b)));
                    self.put(Slot(a), in_b);
                    (Slot(b), in_a)
                }
                // What is computed again needs no location before.
                _ => {
                    edit.written().for_each(|slot| drop(self.take(Slot(slot))));
                    continue;
                }
            };
            self.put(from, values);
        }
    }
}
