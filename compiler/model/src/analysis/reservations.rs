//! Which slots a value could keep for its whole life.

use cranelift_entity::SecondaryMap;

use super::{Liveness, ValueSet, reads, writes};
use crate::problem::{Problem, SlotSet, Value};

/// For each value, the slots that no reservation takes while it is live. Operands may narrow them further.
pub fn unreserved_slots(problem: &Problem, liveness: &Liveness) -> SecondaryMap<Value, SlotSet> {
    let mut slots = SecondaryMap::with_default(problem.slots);
    let mut live = ValueSet::default();
    for block in problem.blocks.keys() {
        let mut reserved_next = SlotSet::EMPTY;
        liveness.walk_back(problem, block, &mut live, |inst, live| {
            let reserved = problem.insts[inst].reserved;
            if !(reserved - reserved_next).is_empty() {
                live.as_slice().iter().for_each(|&value| slots[value] -= reserved);
            }
            reads(problem, inst).chain(writes(problem, inst)).for_each(|value| slots[value] -= reserved);
            reserved_next = reserved;
        });
    }
    slots
}
