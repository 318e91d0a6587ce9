//! The folder that a run writes to: its manifest, the journal that it resumes from, and its finished files.

pub(crate) mod contents;
mod journal;
mod manifest;
mod output;

pub(crate) use self::journal::Journal;
pub use self::manifest::Provenance;
pub(crate) use self::manifest::{Manifest, first_difference};
pub use self::output::{Finished, Output};
pub(crate) use self::output::{sort_by_file, tuning_files};
