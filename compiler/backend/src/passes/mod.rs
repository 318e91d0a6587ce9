//! A module for each pass, whose entry is `run`. `pipeline.rs` has their order.

pub(crate) mod allocate;
pub(crate) mod assign_flags;
pub(crate) mod choose_classes;
pub(crate) mod choose_slots;
pub(crate) mod copy_attributes;
pub(crate) mod demote_scalars;
pub(crate) mod emit;
pub(crate) mod encode;
pub(crate) mod fold_payload;
pub(crate) mod hoist;
pub(crate) mod isolate_tuples;
pub(crate) mod load_constants;
pub(crate) mod lower_scalar_params;
pub(crate) mod place_thread_values;
pub(crate) mod post_schedule;
pub(crate) mod pre_schedule;
pub(crate) mod pull_pushed_data;
pub(crate) mod remat;
pub(crate) mod remat_thread_values;
pub(crate) mod remove_dead_code;
pub(crate) mod reserve_staging;
pub(crate) mod resolve_branches;
pub(crate) mod resolve_hazards;
pub(crate) mod select;
pub(crate) mod sink;
pub(crate) mod state_problem;
