//! `genlab run`.

use std::path::PathBuf;

use clap::Args;
use genlab_experiments::{Finished, Plan, Registry, Shard};
use genlab_reports::{RESULTS_FILE, Verdict};

use super::flags::{RunFlags, WorkFlags};
use super::{Exit, prepare, print, session};
use crate::lab::Job;

const EXAMPLES: &str = "\
Examples:
  genlab run
  genlab run shaders/ extra.wgsl --out study
  genlab run --allocator coloring,ilp --scheduler pressure --grf 128,96,64,48 --out budgets
  genlab run --simd 8,16,auto --stage compute,fragment --grf 128 --baseline simd=auto --out widths
  genlab run --experiment experiments/allocators.toml --dry-run
  genlab run fetched: --stage compute --shard 0/4 --out part0";

/// Run the matrix over shaders, write results and plots, and print a summary
///
/// Running the same command again resumes it.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// The folder for results and plots
    #[arg(short, long, value_name = "DIR", default_value = "results")]
    out: PathBuf,
    #[command(flatten)]
    work: WorkFlags,
    /// Run only part I of N, counted from 0; `genlab merge` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Check the experiment and count its cells, but fetch, run and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    flags: RunFlags,
}

impl Run {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<Exit> {
        if self.dry_run {
            return dry_run(&self.flags.plan(self.shard, registry)?).map(|()| Exit::Success);
        }
        session::run(&self.out, self.work.overwrite, || self.run_cells(registry))
    }

    /// The run, and whether its report is to be a PDF too.
    pub(super) fn request(&self, registry: &Registry) -> anyhow::Result<(Plan, Job, bool)> {
        Ok((self.flags.plan(self.shard, registry)?, self.work.job(&self.out), self.flags.ending.report.pdf))
    }

    fn run_cells(&self, registry: &Registry) -> anyhow::Result<Exit> {
        let (plan, job, _) = self.request(registry)?;
        let finished = self.work.show("cells", &self.out, plan.experiment(), |tell| job.run(&plan, tell))?;
        if finished.resumed > 0 {
            eprintln!("Resumed: {} of {} cells were already finished.", finished.resumed, finished.rows.len());
        }
        match self.shard {
            Some(shard) => self.conclude_shard(shard, &finished),
            None => self.flags.ending.conclude(&finished, &self.out),
        }
    }

    /// A part of the shaders gets no report, and is no failure if none of them runs.
    fn conclude_shard(&self, shard: Shard, Finished { rows, .. }: &Finished) -> anyhow::Result<Exit> {
        let count = |verdict| rows.iter().filter(|row| row.status.verdict() == verdict).count();
        let [ran, refused, wrong] = [Verdict::Ran, Verdict::Refused, Verdict::Wrong].map(count);
        let results = self.out.join(RESULTS_FILE);
        print(format!("Shard {shard}: {ran} ran, {refused} refused, {wrong} wrong, in {}\n", results.display()))?;
        Ok(if wrong > 0 || self.flags.ending.strict && refused > 0 { Exit::Wrong } else { Exit::Success })
    }
}

fn dry_run(plan: &Plan) -> anyhow::Result<()> {
    let (experiment, configurations) = (plan.experiment(), plan.configurations().len());
    let absent = experiment.absent_suites()?;
    if !absent.is_empty() {
        let names: Vec<&str> = absent.iter().map(|suite| suite.name).collect();
        let shaders: usize = absent.iter().map(|suite| experiment.shaders_in(suite)).sum();
        let each = genlab_experiments::count(&[], plan)?.cells_per_shader;
        return print(format!(
            "Configurations: {configurations}\nCells for each shader: up to {each}\n\
             To be fetched first: {}, with {shaders} shaders and so up to {} cells\n\
             After `genlab corpus fetch` the count is exact.\n",
            names.join(", "),
            shaders * each
        ));
    }
    let count = genlab_experiments::count(&prepare::inputs(experiment)?.files, plan)?;
    let mesa = if experiment.mesa_dumps.is_some() { ", and those of Mesa's dumps" } else { "" };
    print(format!("Configurations: {configurations}\nShaders: {}\nCells: {}{mesa}\n", count.shaders, count.cells))
}
