//! `genlab merge`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use genlab_experiments::MergeOptions;
use itertools::Itertools;

use super::Exit;
use super::flags::Ending;

const EXAMPLES: &str = "\
Examples:
  genlab run --shard 0/2 --out part0              On one machine
  genlab run --shard 1/2 --out part1              On another
  genlab merge part0 part1 --out results";

/// Join the shards of a run, and report on it
///
/// It names missing, duplicate and foreign rows, and then writes nothing.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Merge {
    /// The folders that `genlab run --shard` wrote
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// The folder for results and plots
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// Replace any other run that the folder holds
    #[arg(long)]
    overwrite: bool,
    /// Accept shards from different executables of one version and commit, as built on different machines
    #[arg(long)]
    mixed_builds: bool,
    #[command(flatten)]
    ending: Ending,
}

impl Merge {
    pub fn run(&self) -> anyhow::Result<Exit> {
        let merged = genlab_experiments::merge(&self.folders, MergeOptions { mixed_builds: self.mixed_builds })?;
        ensure!(!merged.rows.is_empty(), "the shards hold no rows, since their filters left no shader");
        self.ending
            .report
            .check(merged.study(), merged.rows.iter().map(|row| &row.key.configuration).unique().cloned())?;
        let finished = merged.write(&self.out, self.overwrite)?;
        super::note_set_aside(&finished.set_aside);
        self.ending.conclude(&finished, &self.out)
    }
}
