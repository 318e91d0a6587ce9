//! The columns of `results.csv` and `timings.csv`.
//!
//! Two tables, one of labels and one of metrics, are the only description of the columns. The
//! files, the reference in the docs and the reports are all made from them.

mod budget;
mod columns;
mod configuration;
mod group;
mod metrics;
mod row;
mod width;
mod words;

pub use budget::Budget;
pub(crate) use columns::Interner;
pub use columns::{Column, reference};
pub use configuration::Configuration;
pub(crate) use configuration::{Axis, varying};
pub use group::Group;
pub use metrics::{Metric, Metrics};
pub(crate) use row::{Content, Seeds, is_intact, own_configurations};
pub use row::{Key, Row, describe_seeds};
pub use width::Width;
pub use words::{SolverStatus, Stage, Status, Verdict};
