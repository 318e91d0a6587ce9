//! genlab's register allocators.
//!
//! A named allocator is a spiller from `spill/` and an assigner from `assign/`, or an algorithm of its own. It uses
//! only the model, [`mechanisms`] and [`parts`], all of which the `genlab` crate exports to outside allocators too.

#![warn(missing_docs, unreachable_pub)]

mod assign;
mod coloring;
mod compose;
mod early_fills;
mod greedy;
mod hooked;
mod ilp;
mod linear_scan;
mod parameters;
mod phase;
mod poletto;
mod random;
mod resolve;
mod spill;
mod spill_all;
mod ssa;
mod switches;
mod timed;

use genlab_model::strategy::{Allocator, Strategy};

use assign::Assigner;
use early_fills::with_early_fills;
use spill::Spiller;

pub use ilp::integer_program;

/// What allocators are built from: shared parameters, choices of victims and slots, and resolution into edits.
pub mod mechanisms {
    pub use crate::assign::{Preferences, SlotChoice};
    pub use crate::parameters::{early_fills, loop_weight, remat_cost};
    pub use crate::resolve::{Assignment, CopyRoom, CopySource, SlotFile, SpillSlots, sequence_copies, slot_in};
    pub use crate::spill::{BraunHack, EvictionBias, EvictionRank, Evictions, Prefetch, SpillPlan, evictions_of};
    pub use crate::switches::{SlotOrder, Switches};
}

/// Spillers, assigners and spill costs, and the allocators that they make.
pub mod parts {
    pub use crate::assign::{Assigner, assigner, tree_scan};
    pub use crate::coloring::{SpillCandidate, with_spill_cost};
    pub use crate::compose::{
        compose, ssa_with_assigner, ssa_with_hooks, ssa_with_spiller, with_assigner, with_spiller,
    };
    pub use crate::early_fills::with_early_fills;
    pub use crate::hooked::{Base, with_eviction, with_slot_choice};
    pub use crate::phase::{Hooks, Phase};
    pub use crate::spill::{Spiller, braun_hack, spiller, spiller_of};
}

/// Every allocator that comes with genlab and needs no other program.
pub fn builtin() -> Vec<Strategy<dyn Allocator>> {
    vec![
        with_early_fills(&coloring::strategy(), true),
        // Mesa fills at the use.
        with_early_fills(&coloring::brw::strategy(), false),
        with_early_fills(&linear_scan::strategy(), true),
        ilp::strategy(),
        ssa::strategy(),
        timed::strategy(),
        with_early_fills(&greedy::strategy(), true),
        with_early_fills(&poletto::strategy(), true),
        random::strategy(),
        spill_all::strategy(),
    ]
}

/// The spillers that are no whole allocator. [`spiller_of`](parts::spiller_of) makes one of any allocator.
pub fn builtin_spillers() -> Vec<Strategy<dyn Spiller>> {
    vec![spill::braun_hack()]
}

/// Every assigner that comes with genlab.
pub fn builtin_assigners() -> Vec<Strategy<dyn Assigner>> {
    vec![assign::tree_scan(), linear_scan::assigner(), coloring::assigner()]
}
