//! `genlab slurm`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, ensure};
use clap::Args;
use genlab_experiments::{JobArray, Output, Registry};

use super::flags::RunFlags;
use super::{note_set_aside, prepare, print, session};

const EXAMPLES: &str = "\
Examples:
  genlab slurm --experiment experiments/allocators.toml --shards 32 --cpus 4 --out study
  sh study/slurm/submit.sh --partition=short --time=2:00:00
  genlab slurm shaders/ --grf 128,64 --shards 8 --sbatch=--mem=4G --submit --out mine";

/// Write a run as a Slurm job array, with a job that merges its shards
///
/// The nodes must see the shaders and the output folder at the same paths as this machine.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Slurm {
    /// The folder for results and plots; the scripts, logs and shards go into its `slurm`
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// How many tasks there are, in arrays of up to 1000
    #[arg(long, value_name = "N")]
    shards: NonZeroUsize,
    /// The processors for each task
    #[arg(long, value_name = "N", default_value = "1")]
    cpus: NonZeroUsize,
    /// An option for sbatch, such as --sbatch=--time=1:00:00
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Submit the jobs too
    #[arg(long)]
    submit: bool,
    /// Start afresh, and replace any run and shards that the folder holds
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    flags: RunFlags,
}

impl Slurm {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<()> {
        session::run(&self.out, self.overwrite, || self.write(registry))
    }

    fn write(&self, registry: &Registry) -> anyhow::Result<()> {
        let plan = self.flags.plan(None, registry)?;
        let count = genlab_experiments::count(&prepare::inputs(plan.experiment())?.files, &plan)?;
        let array = JobArray {
            shards: self.shards,
            cpus: self.cpus,
            sbatch: self.sbatch.clone(),
            strict: self.flags.ending.strict,
            pdf: self.flags.ending.report.pdf,
            overwrite: self.overwrite,
        };
        let output = Output::open(&self.out, &plan, &crate::lab::provenance()?, self.overwrite)?;
        let (script, set_aside) = array.write(&plan, &output)?;
        let script = std::path::absolute(script)?;
        note_set_aside(&set_aside);

        print(format!("Cells: {}, of {} shaders in {} shards\n", count.cells, count.shaders, self.shards))?;
        let command = format!("sh {}", shlex::try_quote(&script.to_string_lossy())?);
        if !self.submit {
            return print(format!("To submit them:\n  {command}\n"));
        }
        let status = Command::new("sh").arg(&script).status().context("cannot start sh")?;
        ensure!(status.success(), "the jobs were not all submitted; to try again: {command}");
        Ok(())
    }
}
