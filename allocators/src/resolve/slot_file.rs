//! Which value each slot holds at one moment, and the reverse.

use cranelift_entity::SecondaryMap;
use genlab_model::problem::{Slot, SlotSet, Value};

/// A value has at most one slot here, and a slot at most one value.
pub struct SlotFile {
    holders: [Option<Value>; Slot::LIMIT as usize],
    homes: SecondaryMap<Value, Option<Slot>>,
    occupied: SlotSet,
}

impl Default for SlotFile {
    fn default() -> Self {
        SlotFile { holders: [None; Slot::LIMIT as usize], homes: SecondaryMap::new(), occupied: SlotSet::EMPTY }
    }
}

impl SlotFile {
    /// A value's slot.
    pub fn home(&self, value: Value) -> Option<Slot> {
        self.homes[value]
    }

    /// The slots that hold a value.
    pub fn occupied(&self) -> SlotSet {
        self.occupied
    }

    /// The slots that some values have.
    pub fn homes_of(&self, values: impl Iterator<Item = Value>) -> SlotSet {
        values.filter_map(|value| self.home(value)).collect()
    }

    /// What lies in some slots, from the lowest up.
    pub fn within(&self, slots: SlotSet) -> impl Iterator<Item = (Value, Slot)> + '_ {
        (slots & self.occupied).iter().filter_map(|slot| Some((self.holders[slot.index()]?, slot)))
    }

    /// Everything, sorted by value.
    pub fn snapshot(&self) -> Vec<(Value, Slot)> {
        let mut all: Vec<_> = self.within(SlotSet::ALL).collect();
        all.sort_unstable();
        all
    }

    /// Panics unless the slot is empty and the value has none.
    pub fn insert(&mut self, value: Value, slot: Slot) {
        assert!(!self.occupied.contains(slot) && self.homes[value].is_none(), "{value} cannot take {slot}");
        (self.holders[slot.index()], self.homes[value]) = (Some(value), Some(slot));
        self.occupied.insert(slot);
    }

    /// Returns the slot that the value had.
    pub fn remove(&mut self, value: Value) -> Option<Slot> {
        let slot = self.homes[value].take()?;
        self.holders[slot.index()] = None;
        self.occupied.remove(slot);
        Some(slot)
    }

    /// Empties every slot.
    pub fn clear(&mut self) {
        for slot in std::mem::take(&mut self.occupied).iter() {
            if let Some(value) = self.holders[slot.index()].take() {
                self.homes[value] = None;
            }
        }
    }
}

/// A value's slot in a list that is sorted by value, such as a [`SlotFile::snapshot`].
pub fn slot_in(list: &[(Value, Slot)], value: Value) -> Option<Slot> {
    list.binary_search_by_key(&value, |&(value, _)| value).ok().map(|index| list[index].1)
}
