//! Assigners, which give slots to the values that a spiller lets have one.

mod preferences;
mod slot_choice;
mod tree_scan;

pub use preferences::Preferences;
pub use slot_choice::SlotChoice;
pub(crate) use tree_scan::tree_scan;
