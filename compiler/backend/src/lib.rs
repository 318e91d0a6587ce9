//! The Gen backend.
//!
//! [`select()`] turns IR into machine IR, and [`compile`] takes that to a checked kernel. `pipeline.rs` lists the passes.

#![warn(missing_docs)]

mod attempts;
mod clock;
mod config;
mod emit;
mod error;
mod metrics;
mod mir;
mod motion;
mod pipeline;
mod place;
mod reorder;
mod select;
pub mod trace;

use genlab_model::{analysis, check, problem, schedule, strategy};

pub use clock::Times;
pub use config::Config;
pub use error::Error;
pub use metrics::Metrics;
pub use pipeline::{Compiled, compile, compile_without_spills, first_problem};
pub use select::{Selected, select};
