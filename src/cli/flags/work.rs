//! The flags of long work, and how it shows itself: a progress bar, and what Ctrl-C leaves.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use clap::Args;
use genlab_experiments::Experiment;
use indicatif::{ProgressBar, ProgressStyle};

use crate::cli::{prepare, session};
use crate::lab::{Error, Event, Job};

#[derive(Args)]
pub struct WorkFlags {
    /// Start afresh, and replace any run that the folder holds
    #[arg(long)]
    pub overwrite: bool,
    /// How many threads to use [default: one for each processor, within what Slurm allows the job]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl WorkFlags {
    pub fn job(&self, out: &Path) -> Job {
        Job { overwrite: self.overwrite, threads: self.jobs, ..Job::new(out) }
    }

    /// Shows the progress of `work` as a bar on standard error, if that is a terminal. It also allows Ctrl-C.
    pub fn show<T>(
        &self,
        unit: &str,
        out: &Path,
        experiment: &Experiment,
        work: impl FnOnce(&(dyn Fn(Event) + Sync)) -> Result<T, Error>,
    ) -> anyhow::Result<T> {
        let style =
            ProgressStyle::with_template(&format!("{{elapsed:>4}} {{bar:30}} {{pos}}/{{len}} {unit}  {{wide_msg}}"))?;
        let bar = ProgressBar::no_length().with_style(style);
        let shown = bar.clone();
        let asks_again = experiment.is_external() && !experiment.resume_external;
        session::allow_interruption(out, self.overwrite, move || {
            shown.finish_and_clear();
            if asks_again {
                eprintln!("To keep the cells of `external` too, leave its code as it is, and add --resume-external.");
            }
        })?;
        let ticking = Once::new();
        let outcome = work(&|event| match event {
            Event::Progress { done, total, detail } => {
                ticking.call_once(|| bar.enable_steady_tick(Duration::from_millis(500)));
                bar.set_length(total as u64);
                bar.set_position(done as u64);
                bar.set_message(detail.to_owned());
            }
            note => bar.suspend(|| prepare::show_note(note)),
        });
        bar.finish_and_clear();
        Ok(outcome?)
    }
}
