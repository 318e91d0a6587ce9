//! `genlab tune`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use genlab_experiments::{Matrix, Objective, Optimiser, Plan, Registry, Tuning};

use super::flags::{ExperimentFlags, WorkFlags, show_defaults};
use super::{Exit, print, session};
use crate::lab::Job;

const EXAMPLES: &str = "\
Examples:
  genlab tune --allocator coloring --trials 200 --out tuned
  genlab tune fetched: --hold-out ggml,three --metric spills+fills --trials 100 --out spills
  genlab tune --allocator ssa --parameter stored-bias=1..8 --parameter order --trials 40 --out two
  genlab run --experiment tuned/best.toml --out best";

/// Few shaders spill with all 128 registers, which leaves an allocator's parameters little to decide.
const BUDGET: u32 = 64;

fn defaults() -> Matrix {
    let mut matrix = Matrix::single();
    (matrix.allocator, matrix.scheduler) = (vec!["coloring".to_owned()], vec!["pressure".to_owned()]);
    matrix.grf = vec![BUDGET.into()];
    matrix
}

/// Search the parameters of an allocator and its schedulers, and test the winner on held-out suites
///
/// Running the same command again resumes it, and more --trials continue it.
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_args = |flag| show_defaults(flag, &defaults()))]
pub struct Tune {
    /// The folder for trials.csv, best.toml and the plots
    #[arg(short, long, value_name = "DIR")]
    out: PathBuf,
    /// How many settings to try; the first is the start
    #[arg(long, value_name = "N")]
    trials: NonZeroUsize,
    /// The column to minimise, or a sum such as spills+fills
    #[arg(long, value_name = "NAME", default_value_t)]
    metric: Objective,
    /// Search only these, over LOW..HIGH or WORD/WORD if given [default: all that the strategies' names leave unset]
    #[arg(long, value_name = "NAME[=RANGE]", value_delimiter = ',')]
    parameter: Vec<String>,
    /// The suites that the search never sees [default: a third of them]
    #[arg(long, value_name = "SUITE", value_delimiter = ',')]
    hold_out: Option<Vec<String>>,
    /// How trials are chosen
    #[arg(long, alias = "optimizer", value_name = "NAME", default_value = "tpe", ignore_case = true)]
    optimiser: Choice,
    /// Leave out the random search of as many trials that shows what the optimiser adds
    #[arg(long)]
    no_control: bool,
    /// Seeds the choice of trials
    #[arg(long, value_name = "N", default_value_t = 0)]
    search_seed: u64,
    /// How many other tie-break seeds measure the noise
    #[arg(long, value_name = "N", default_value_t = 4)]
    #[arg(value_parser = clap::value_parser!(u64).range(..=1000))]
    noise_seeds: u64,
    #[command(flatten)]
    work: WorkFlags,
    #[command(flatten)]
    experiment: ExperimentFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    /// The tree-structured Parzen estimator
    Tpe,
    /// Seeded random search
    Random,
}

impl Tune {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<Exit> {
        session::run(&self.out, self.work.overwrite, || self.search(registry))
    }

    pub(super) fn request(&self, registry: &Registry) -> anyhow::Result<(Plan, Job, Tuning)> {
        let plan = Plan::new(&self.experiment.experiment(defaults(), registry)?, registry)?;
        Ok((plan, self.work.job(&self.out), self.tuning()))
    }

    fn search(&self, registry: &Registry) -> anyhow::Result<Exit> {
        let (plan, job, tuning) = self.request(registry)?;
        let tuned =
            self.work.show("trials", &self.out, plan.experiment(), |tell| job.tune(&plan, registry, &tuning, tell))?;
        if tuned.resumed > 0 {
            eprintln!("Resumed: {} cells were already finished.", tuned.resumed);
        }
        let [trials, plots, best] =
            ["trials.csv", "plots", "best.toml"].map(|name| self.out.join(name).display().to_string());
        print(format!(
            "{}\nTrials: {trials}\nPlots: {plots}\nThe winner, for `genlab run --experiment`: {best}\n",
            tuned.summary
        ))?;
        Ok(if tuned.is_wrong { Exit::Wrong } else { Exit::Success })
    }

    fn tuning(&self) -> Tuning {
        Tuning {
            trials: self.trials,
            objective: self.metric.clone(),
            optimiser: match self.optimiser {
                Choice::Tpe => Optimiser::Tpe,
                Choice::Random => Optimiser::Random,
            },
            control: !self.no_control,
            seed: self.search_seed,
            parameters: self.parameter.clone(),
            held_out: self.hold_out.clone(),
            noise_seeds: self.noise_seeds,
        }
    }
}
