//! A testbed for register allocators and instruction schedulers on Intel Gen GPUs.
//!
//! A crate that depends on this one alone declares a [`Strategy`], adds it to a [`Registry`], and gets
//! the whole command line from [`main`]. It writes as much of the strategy as it cares about:
//!
//! | You write | For an allocator | For a scheduler |
//! |---|---|---|
//! | One [`decision`] | [`parts::with_eviction`], [`parts::with_slot_choice`] | [`parts::with_scheduling`] |
//! | One formula | [`parts::with_spill_cost`] | [`parts::with_priority`] |
//! | One phase | [`parts::spiller`], [`parts::assigner`] | [`list::ReadyList`] |
//! | All of it | [`Allocator`] | [`Scheduler`] |
//!
//! A [`WidthPolicy`] replaces the rule that chooses the SIMD width, and a [`RegisterPolicy`] the one that weighs
//! registers against threads. [`parts::with_width`] makes one of a hook.
//!
//! ```no_run
//! use genlab::parts::{SpillCandidate, with_spill_cost};
//! use genlab::{Parameter, Registry};
//!
//! fn main() -> std::process::ExitCode {
//!     let weight = Parameter::real("area-weight", "What a crowded instruction is worth", 0.5, 0.0..=10.0);
//!     let blend = with_spill_cost("blend", "Cost over degree and area", vec![weight], |settings| {
//!         let weight = settings.real("area-weight");
//!         move |range: &SpillCandidate| range.cost / (range.degree + weight * range.area)
//!     });
//!     genlab::main(Registry::builtin().with_allocator(blend))
//! }
//! ```
//!
//! [`lab`] loads, compiles and runs shaders with no command line.
//! [`generate`] and [`check`] are for property tests. `docs/extending.md` and `examples/` show more.
//!
//! # What is supported
//!
//! Everything that this crate exports follows semantic versioning. The crates named
//! `genlab-*` are its implementation, and may change in any release. Types that will grow are
//! `#[non_exhaustive]`.

#![warn(missing_docs)]

mod cli;
pub mod lab;

pub use cli::{embed, main};
/// The maps and sets that are keyed by the indices of [`problem`] and [`schedule`].
pub use cranelift_entity as entity;
pub use genlab_backend::{Metrics, RegisterPolicy, WidthPolicy, Widths};
pub use genlab_experiments::Registry;
pub use genlab_isa::RegisterStep;
pub use genlab_model::strategy::{
    AllocationError, Allocator, Configured, Context, Domain, Motion, Orders, Parameter, Scheduler, Setting, Settings,
    SpecError, Strategy, abandon, intern, unless_abandoned,
};
pub use genlab_model::{check, cpu, decision, estimate, exchange, generate, problem, refine, schedule};
/// The short lists in [`problem`] and [`schedule`].
pub use smallvec;

/// Analyses of a [`Problem`](problem::Problem), and the mechanisms that the built-in allocators are made of.
///
/// | To | Use |
/// |---|---|
/// | Know what is live, and when it is read | [`Facts`](analysis::Facts), [`NextUses`](analysis::NextUses), [`Interference`](analysis::Interference) |
/// | Choose what to evict | [`Evictions`](analysis::Evictions) |
/// | Fit an instruction's operands | [`place_operands`](analysis::place_operands), [`place_alone`](analysis::place_alone) |
/// | Choose among free slots | [`Preferences`](analysis::Preferences) |
/// | Turn decisions into edits | [`Assignment`](analysis::Assignment), or [`SpillSlots`](analysis::SpillSlots) and [`sequence_copies`](analysis::sequence_copies) |
pub mod analysis {
    pub use genlab_allocators::mechanisms::*;
    pub use genlab_model::analysis::*;
}

/// The list scheduling that the built-in schedulers are made of, and the orders that they start from.
pub mod list {
    pub use genlab_schedulers::mechanisms::*;
}

/// Strategies of which you write one part. The rest is built in, and adds its parameters to yours.
pub mod parts {
    pub use genlab_allocators::parts::*;
    pub use genlab_backend::with_width;
    pub use genlab_schedulers::{ReadyNode, with_priority, with_scheduling};
}
