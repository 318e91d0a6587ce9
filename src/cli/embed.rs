//! The command line, for an interpreter that has loaded genlab as a library.
//!
//! Its flags are read by the same code as the program's, so they have the same names, defaults and checks.

use std::ffi::OsString;

use anyhow::anyhow;
use clap::{Args, Command, FromArgMatches};
pub use genlab_experiments::Host;
use genlab_experiments::{Experiment, Matrix, Plan, Registry, Tuning};

use super::flags::ExperimentFlags;
use super::run::Run;
use super::tune::Tune;
use crate::lab::Job;

/// Like [`main`](crate::main), for the command that the [`Host`] declared. It gives the exit status.
pub fn main(registry: &Registry) -> u8 {
    super::execute(registry) as u8
}

/// What the arguments of `genlab run` ask for, and whether that includes a PDF.
pub fn run(words: &[OsString], registry: &Registry) -> anyhow::Result<(Plan, Job, bool)> {
    parse::<Run>(words)?.request(registry)
}

/// What the arguments of `genlab tune` ask for.
pub fn tune(words: &[OsString], registry: &Registry) -> anyhow::Result<(Plan, Job, Tuning)> {
    parse::<Tune>(words)?.request(registry)
}

/// The experiment that paths and flags of `genlab run` make, with one value on each axis that they leave out.
pub fn experiment(words: &[OsString], registry: &Registry) -> anyhow::Result<Experiment> {
    parse::<ExperimentFlags>(words)?.experiment(Matrix::single(), registry)
}

fn parse<T: Args + FromArgMatches>(words: &[OsString]) -> anyhow::Result<T> {
    let command = T::augment_args(Command::new("genlab").no_binary_name(true).disable_help_flag(true));
    command.try_get_matches_from(words).and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let text = error.to_string();
        let fault = text.trim_start_matches("error: ").split("\nUsage:").next().unwrap_or_default();
        anyhow!(fault.split_whitespace().collect::<Vec<_>>().join(" "))
    })
}
