//! What the preferences tell a hook about each slot.

use cranelift_entity::EntityRef;
use genlab_model::analysis::{Point, inst_at, read_point};
use genlab_model::decision::FreeSlot;
use genlab_model::problem::{Inst, Slot};

use super::Preferences;
use crate::assign::SlotChoice;

impl Preferences<'_> {
    /// The candidates of a choice, from the advice on and round, for values that keep their slots `until` a point.
    pub fn describe(&self, choice: &SlotChoice, until: Point) -> Vec<FreeSlot> {
        let (value, parts) = (choice.values[0], choice.values.len());
        let end = read_point(Inst::new(self.problem.insts.len()));
        let distance = |point: Point| inst_at(point.min(end)).index().saturating_sub(self.now.index()) as i64;
        let ((_, free_until), conflicts) = (self.competition(choice.values, until), self.conflicts(value, until));
        let describe = |slot: Slot| {
            let (bank, mut free) = (self.problem.banks[slot.index()], FreeSlot::default());
            free.slot = slot.0.into();
            free.bank = bank.into();
            free.saves_move = self.wanted(value) == Some(slot);
            free.free_for = distance(free_until[slot.index()..][..parts].iter().copied().fold(end, Point::min));
            free.conflicts = conflicts[usize::from(bank)];
            free.recent = self.recent.contains(slot);
            free.value = value.index() as i64;
            free.parts = parts as i64;
            free.lifetime = distance(until);
            free.instruction = self.now.index() as i64;
            free
        };
        let mut slots: Vec<FreeSlot> = choice.candidates.iter().map(describe).collect();
        let first = slots.partition_point(|free| free.slot < choice.advice.0.into());
        slots.rotate_left(first);
        slots
    }
}
