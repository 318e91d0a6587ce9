//! The latest stores that nothing has disturbed.

use super::cells::{Cell, Place};
use crate::Interface;
use crate::optimise::effects::Effects;

/// The most dwords that are remembered. It keeps searches short.
const MAX_CELLS: usize = 128;

/// Stored cells, each with a note of the pass's own.
pub struct Recent<T>(Vec<(Cell, Effects, T)>);

impl<T: Copy> Recent<T> {
    pub fn new() -> Self {
        Recent(Vec::new())
    }

    pub fn get(&self, place: Place) -> Option<T> {
        self.0.iter().find(|(cell, ..)| cell.place == place).map(|&(.., note)| note)
    }

    pub fn set(&mut self, cell: Cell, store: Effects, note: T) {
        self.0.retain(|(old, ..)| old.place != cell.place);
        self.0.drain(..usize::from(self.0.len() == MAX_CELLS));
        self.0.push((cell, store, note));
    }

    /// Forgets what an instruction may touch. Without cells, that is all of the memories in its effects.
    pub fn disturb(&mut self, effects: Effects, cells: &[Cell], interface: &Interface) {
        self.0.retain(|&(old, store, _)| {
            let meets = || cells.is_empty() || cells.iter().any(|cell| cell.may_meet(old, interface));
            !(effects.conflicts_with(store) && meets())
        });
    }

    pub fn retain(&mut self, keep: impl Fn(T) -> bool) {
        self.0.retain(|&(.., note)| keep(note));
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
