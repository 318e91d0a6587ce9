//! The question that the tree scan puts to an assigner's policy.

use genlab_model::problem::{Inst, Slot, SlotSet, Value};

use crate::resolve::SlotFile;

/// Where shall a value, or a tuple, go? Any of the candidates leads to a correct allocation.
///
/// The scan may ask several times for one operand, since it searches where tuples get in each other's way.
pub struct SlotChoice<'a> {
    /// The instruction that defines, reads or displaces the values, or the label of the block that they enter.
    pub inst: Inst,
    /// One value, or the parts of a tuple.
    pub values: &'a [Value],
    /// The slots at which they can start. There is at least one.
    pub candidates: SlotSet,
    /// The candidate that the built-in assigner takes, to avoid later moves and bank conflicts.
    pub advice: Slot,
    file: &'a SlotFile,
}

impl<'a> SlotChoice<'a> {
    pub(super) fn new(inst: Inst, values: &'a [Value], candidates: SlotSet, advice: Slot, file: &'a SlotFile) -> Self {
        SlotChoice { inst, values, candidates, advice, file }
    }

    /// The slot that any value has now.
    pub fn home(&self, value: Value) -> Option<Slot> {
        self.file.home(value)
    }

    /// The policy's answer, or else the advice.
    pub(super) fn put_to(&self, policy: Option<&dyn Fn(&SlotChoice) -> Slot>) -> Slot {
        let Some(policy) = policy else { return self.advice };
        let (slot, SlotChoice { inst, values, candidates, .. }) = (policy(self), self);
        assert!(
            candidates.contains(slot),
            "at {inst} the assigner chose {slot} for {values:?}, not one of {candidates:?}"
        );
        slot
    }
}
