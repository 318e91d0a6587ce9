//! Runs shaders under a matrix of strategies, and keeps the rows.
//!
//! An [`Experiment`] says in words what to run, and a [`Registry`] resolves it into a [`Plan`].
//! [`run`] takes each shader through the stages below and gives one row for each cell. [`merge`]
//! joins the shards of a run, and a [`Tuner`] searches for the best parameters.
//!
//! | Stage | Once per | Where |
//! |---|---|---|
//! | Import, optimise | shader | [`LoadedShader`] |
//! | Select | shader, device and width | [`LoadedShader`] |
//! | Schedule, allocate, check, encode | cell | [`LoadedShader::compile`] |
//! | Find a workload | shader and workload seed | [`LoadedShader::workload`] |
//! | Interpret | workload and width | [`Executor`] |
//! | Simulate, compare | distinct kernel | [`Executor`] |

mod cell;
mod correlation;
mod error;
mod experiment;
mod experiment_file;
pub mod explain;
mod failure;
mod files;
mod hash;
mod host;
mod inputs;
mod merge;
mod plan;
mod registry;
mod runner;
mod schedule_gap;
mod search;
mod session;
mod slurm;
mod split;
mod store;
mod threads;
mod tune;

pub use cell::{
    Built, Difference, Execution, Executor, ForeignRun, LoadedShader, OpenShader, output_table, run_foreign,
};
pub use correlation::Correlation;
pub use error::Error;
pub use experiment::{Experiment, Filter, Import, Limits, Matrix, Named, Shard, WorkloadSize};
pub use failure::Failure;
pub use host::Host;
pub use inputs::{Inputs, current_versions, unused_inputs};
pub use merge::{MergeOptions, Merged, merge};
pub use plan::{BudgetChoice, Plan, Setup, WidthChoice};
pub use registry::Registry;
pub use runner::{Count, Progress, count, run};
pub use schedule_gap::ScheduleGap;
pub use session::{INTERRUPTED, Session, Supervisor, Watch, is_supervised};
pub use slurm::JobArray;
pub use store::{Finished, Output, Provenance};
pub use threads::on_large_stack;
pub use tune::{Objective, Optimiser, Tuned, Tuner, Tuning};
