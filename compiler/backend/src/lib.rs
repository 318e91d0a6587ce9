//! The Gen backend.
//!
//! [`select()`] turns IR into machine IR, and [`compile`] takes that to a checked kernel. `pipeline.rs` lists the passes.

#![warn(missing_docs)]

mod attempts;
mod clock;
mod code;
mod compile;
mod config;
mod dependences;
mod error;
mod listing;
mod metrics;
mod mir;
mod observer;
mod passes;
mod pipeline;
mod placed;
mod register_file;
mod register_policy;
mod register_steps;
mod rounding;
mod staged_fills;
mod step_cost;
mod thresholds;
mod token_policy;
pub mod trace;
mod width;

use genlab_model::{analysis, check, problem, schedule, strategy};

pub use clock::Times;
pub use compile::{Answers, Compiled, Selected, answers, dependence_graphs, first_allocation, first_problem, select};
pub use config::Config;
pub use error::Error;
pub use listing::{Listing, Pass, listing_after};
pub use metrics::Metrics;
pub use register_policy::{
    RegisterPolicy, WidthRule, builtin_register_policies, compile_by_register_policy, with_width,
};
pub use register_steps::compile;
pub use rounding::Rounding;
pub use thresholds::Thresholds;
pub use token_policy::TokenPolicy;
pub use width::{WidthPolicy, Widths, available_widths, builtin_width_policies, compile_by_policy, only_width};
