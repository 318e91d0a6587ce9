//! The flags that make an experiment, alone or over a file.

use std::path::PathBuf;

use clap::Args;
use genlab_experiments::{Experiment, Matrix, Registry};

use super::axes::MatrixFlags;
use super::import::{CacheFlag, ImportFlags};
use super::size::SizeFlags;

#[derive(Args)]
#[command(next_help_heading = "Experiment")]
pub struct ExperimentFlags {
    /// Shader files and folders, builtin:[SUITE[/NAME]], fetched:[SUITE], or pressure:[SUITE] for the fetched shaders
    /// that spill [default: the built-in corpus]
    #[arg(value_name = "PATH", help_heading = None::<&str>)]
    paths: Vec<PathBuf>,
    /// Read the experiment from a TOML file; paths and flags override it
    #[arg(short, long, value_name = "FILE")]
    experiment: Option<PathBuf>,
    /// Let the file start programs as `external` strategies
    #[arg(long)]
    allow_external: bool,
    /// Reuse the stored rows of an `external` program: nothing that it imports or reads has changed
    #[arg(long)]
    resume_external: bool,
    /// Take only these suites; names may hold * and ?
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    suite: Vec<String>,
    /// Take only these shaders
    #[arg(long, value_name = "[SUITE/]NAME", value_delimiter = ',')]
    shader: Vec<String>,
    /// Leave out these suites and shaders
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Give the status `limit` to shaders with more instructions of optimised IR
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_instructions: Option<u64>,
    /// Give the status `limit` to cells whose reference run takes more interpreter steps
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_steps: Option<u64>,
    #[command(flatten)]
    cache: CacheFlag,
    #[command(flatten)]
    matrix: MatrixFlags,
    /// Seeds the search for each shader's inputs [default: 0]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    workload_seed: Vec<u64>,
    #[command(flatten)]
    size: SizeFlags,
    #[command(flatten)]
    import: ImportFlags,
}

impl ExperimentFlags {
    /// The flags lie over the file, and the file over `defaults`.
    pub fn experiment(&self, defaults: Matrix, registry: &Registry) -> anyhow::Result<Experiment> {
        let mut experiment = Experiment::default();
        match &self.experiment {
            Some(file) => experiment = Experiment::read(file, &defaults, registry, self.allow_external)?,
            None => experiment.matrix = defaults,
        }
        replace(&mut experiment.paths, &self.paths);
        replace(&mut experiment.filter.suite, &self.suite);
        replace(&mut experiment.filter.shader, &self.shader);
        replace(&mut experiment.filter.exclude, &self.exclude);
        replace(&mut experiment.filter.stage, &self.import.stage);
        experiment.limits.instructions = self.max_instructions.or(experiment.limits.instructions);
        experiment.limits.steps = self.max_steps.or(experiment.limits.steps);
        experiment.resume_external |= self.resume_external;
        experiment.size = self.size.over(experiment.size);
        self.import.apply(&mut experiment.import);
        self.cache.apply(&mut experiment.import);
        let mut given = self.matrix.given();
        given.workload_seed = self.workload_seed.clone();
        experiment.replace_axes(&given);
        Ok(experiment)
    }
}

fn replace<T: Clone>(values: &mut Vec<T>, given: &[T]) {
    if !given.is_empty() {
        *values = given.to_vec();
    }
}
