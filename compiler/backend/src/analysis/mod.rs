//! What allocators share: analyses of a [`Problem`](crate::problem::Problem), and the mechanisms that
//! turn their decisions into edits. The checker uses none of it.

mod affinity;
mod liveness;
mod parallel_copy;
mod placement;
mod pressure;
mod ranges;
mod spill_slots;
mod switches;
mod tuples;

pub use affinity::{Affinity, Groups};
pub use liveness::{Liveness, ValueSet, reads, writes};
pub use parallel_copy::{Scratch, Source, sequence_copies};
pub use placement::{Occupancy, Placement, place_alone, place_operands, placed_parts};
pub use pressure::{Pressure, repeated_uses};
pub use ranges::{LiveRanges, Point, inst_at, read_point, write_point};
pub use spill_slots::SpillSlots;
pub use switches::{Order, Switches};
pub use tuples::{Tuple, Tuples};
