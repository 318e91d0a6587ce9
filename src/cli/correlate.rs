//! `genlab correlate`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use genlab_experiments::{Correlation, Experiment, Matrix, Plan, Registry};

use super::compare::percent;
use super::{Exit, note_set_aside, print};

const EXAMPLES: &str = "\
Examples:
  genlab correlate --out silicon
  genlab correlate --device gen11
  genlab correlate --device mine.toml --fail-above 12";

/// Compare the simulator with published measurements of real GPUs
///
/// Each published test is rebuilt from a built-in shader, compiled and simulated. Times are cycles of one subslice, so
/// a ratio above 1 means that the simulator is too slow.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Correlate {
    /// gen9, gen11, or a device file
    #[arg(long, value_name = "NAME|FILE", default_value = "gen9")]
    device: String,
    /// The allocator that compiles the tests
    #[arg(long, value_name = "NAME[:KEY=VALUE...]", default_value_t = Matrix::single().allocator.remove(0))]
    allocator: String,
    /// Likewise. The authors' machine code is unknown, and other strategies show how much that matters
    #[arg(long, value_name = "NAME[:KEY=VALUE...]", default_value_t = Matrix::single().scheduler.remove(0))]
    scheduler: String,
    /// Take the measurements of this generation, 9 or 11 [default: that of the device's target]
    #[arg(long, value_name = "N")]
    generation: Option<u32>,
    /// Receives points.csv, summary.csv, and the plot as correlation.svg, .pdf and .png
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Exit with status 1 if the mean error over the measured points is larger
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_above: Option<f64>,
    /// Threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Correlate {
    pub fn run(&self, registry: &Registry) -> anyhow::Result<Exit> {
        let (mut experiment, mut matrix) = (Experiment::default(), Matrix::single());
        [matrix.device, matrix.allocator, matrix.scheduler] =
            [&self.device, &self.allocator, &self.scheduler].map(|name| vec![name.clone()]);
        // A budget that any device has. The tests take all its registers.
        matrix.grf = vec![1.into()];
        experiment.matrix = matrix;
        let plan = Plan::new(&experiment, registry)?;
        let correlation = Correlation::run(&plan.setups()[0], self.generation, self.jobs)?;
        print(correlation.text())?;
        if let Some(folder) = &self.out {
            note_set_aside(&correlation.write(folder)?);
        }
        let error = correlation.error();
        let Some(most) = self.fail_above.filter(|&most| error > most) else { return Ok(Exit::Success) };
        eprintln!("error: the mean error is {error:.2}%, which is above {most}%");
        Ok(Exit::Wrong)
    }
}
