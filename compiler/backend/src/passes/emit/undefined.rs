//! Follows, within a block, the places that hold only the empty room for a header.
//!
//! A swap is three `xor`s, which would mix those undefined bits into the other value. Hardware gets them out again, but
//! the simulator's poison does not. Since nothing needs them, one move does instead.

use crate::problem::{Edit, Location, Slot};

#[derive(Default)]
pub(super) struct Undefined(Vec<Location>);

impl Undefined {
    pub fn holds(&self, slot: Slot) -> bool {
        self.0.contains(&Location::Slot(slot))
    }

    pub fn set(&mut self, place: Location, is_undefined: bool) {
        self.0.retain(|&other| other != place);
        self.0.extend(is_undefined.then_some(place));
    }

    /// For every edit but a rematerialisation, which is followed as a definition.
    pub fn follow(&mut self, edit: Edit) {
        let (from, to) = match edit {
            Edit::Move { from, to } | Edit::Swap(from, to) => (Location::Slot(from), Location::Slot(to)),
            Edit::Spill { from, to } => (Location::Slot(from), Location::Spill(to)),
            Edit::Fill { from, to } => (Location::Spill(from), Location::Slot(to)),
            _ => return,
        };
        let [moved, replaced] = [from, to].map(|place| self.0.contains(&place));
        self.set(to, moved);
        if matches!(edit, Edit::Swap(..)) {
            self.set(from, replaced);
        }
    }
}
