//! genlab's register allocators. They see only the model, as an outside one would.

#![warn(missing_docs)]

mod assign;
mod brw;
mod coloring;
mod external;
mod ilp;
mod linear_scan;
mod parameters;
mod parts;
mod phase;
mod resolve;
mod spill;
mod spill_all;
mod spill_plan;
mod ssa;
mod switches;

use genlab_model::strategy::{Allocator, Strategy};

pub use assign::SlotChoice;
pub use coloring::cost::SpillCandidate;
pub use external::strategy as external;
pub use ilp::integer_program;
pub use parts::{with_assigner, with_spill_cost, with_spiller};
pub use phase::Phase;
pub use resolve::{CopyRoom, CopySource, SpillSlots, sequence_copies};
pub use spill_plan::SpillPlan;
pub use switches::{SlotOrder, Switches};

/// Every allocator that comes with genlab and needs no other program.
pub fn builtin() -> Vec<Strategy<dyn Allocator>> {
    vec![
        coloring::strategy(),
        brw::strategy(),
        linear_scan::strategy(),
        ilp::strategy(),
        ssa::strategy(),
        spill_all::strategy(),
    ]
}
