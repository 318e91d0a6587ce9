//! genlab's result schema, and everything that is made from results alone: statistics, tables, plots and documents.

mod change;
mod commands;
mod comparison;
mod condition;
mod error;
pub mod explain;
mod files;
mod findings;
mod lists;
mod manifest;
mod output;
mod page;
mod plot;
mod reading;
mod repeats;
mod schema;
mod statistics;
mod study;
mod summary;
mod table;
mod tables;
mod text;
mod update;

pub use change::{Change, Side};
pub use comparison::Comparison;
pub use condition::Condition;
pub use error::Error;
pub use files::{RESULTS_FILE, TIMINGS_FILE, add_files, write_file, write_results, write_timings};
pub use manifest::{FORMAT_VERSION, MANIFEST_FILE, read_manifest};
pub use output::{Reported, check_latex, remove_report, report_files, write_pdf, write_report};
pub use plot::Plot;
pub use reading::{read_results, read_timings};
pub use schema::{
    Budget, Column, Configuration, Group, Key, Metric, Metrics, Row, SolverStatus, Stage, Status, Verdict, Width,
    describe_seeds, reference,
};
pub use statistics::{Estimate, geometric_mean};
pub use study::Study;
pub use summary::Summary;
pub use table::{Cell, Table};
pub use text::{counted, in_columns};
pub use update::{PREVIOUS_FOLDER, Update, WORK_FOLDER};
