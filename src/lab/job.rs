//! Runs and searches, which keep their rows in a folder and resume from it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use genlab_experiments::{
    Error, Experiment, Finished, Inputs, Output, Plan, Progress, Provenance, Registry, Tuned, Tuner, Tuning,
};
use genlab_reports::{Reported, Summary};

/// Where and how an experiment is carried out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// The folder for its files.
    pub out: PathBuf,
    /// Whether it starts afresh, and replaces any run that the folder holds.
    pub overwrite: bool,
    /// By default, one for each processor.
    pub threads: Option<NonZeroUsize>,
    /// Setting this ends it with [`Error::Stopped`], once the cells under way are done.
    pub stop: Arc<AtomicBool>,
}

/// What long work tells of itself, on any of its threads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A line for the user, such as a warning.
    Note(&'a str),
    /// How far it is, in cells of a run or trials of a search.
    #[non_exhaustive]
    Progress {
        /// Those that are finished.
        done: usize,
        /// It may grow as files are opened.
        total: usize,
        /// What it has just done.
        detail: &'a str,
    },
}

impl Job {
    /// One that resumes whatever the folder holds.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Job { out: out.into(), overwrite: false, threads: None, stop: Arc::default() }
    }

    /// Runs every cell that the folder lacks, and writes the results there, as `genlab run` does before its [`report`].
    pub fn run(&self, plan: &Plan, tell: &(dyn Fn(Event) + Sync)) -> Result<Finished, Error> {
        let Inputs { files, warnings, .. } = inputs(plan.experiment(), tell)?;
        let output = Output::open(&self.out, plan, &provenance()?, self.overwrite)?;
        let output = output.with_warnings(warnings).stopped_by(self.stop.clone());
        tell(Event::Progress { done: 0, total: files.len() * plan.setups().len(), detail: "" });
        let show = |Progress { done, total, row, .. }: Progress| {
            tell(Event::Progress { done, total, detail: &row.key.shader_name() });
        };
        let finished = genlab_experiments::run(&files, plan, &output, self.threads, &show)?;
        note_set_aside(&finished.set_aside, tell);
        Ok(finished)
    }

    /// Searches the parameters of a plan's strategies, as `genlab tune` does.
    pub fn tune(
        &self,
        plan: &Plan,
        registry: &Registry,
        tuning: &Tuning,
        tell: &(dyn Fn(Event) + Sync),
    ) -> Result<Tuned, Error> {
        let (files, total) = (inputs(plan.experiment(), tell)?.files, tuning.trials.get());
        let tuner = Tuner::new(&files, plan, registry, tuning)?;
        let output = tuner.output(&self.out, &provenance()?, self.overwrite)?.stopped_by(self.stop.clone());
        tell(Event::Progress { done: 0, total, detail: "preparing the shaders" });
        let tuned = tuner.run(&output, self.threads, &|done, best| {
            let detail = format!("best {best:.4}{}", if done == total { ", assessing it" } else { "" });
            tell(Event::Progress { done, total, detail: &detail });
        })?;
        note_set_aside(&tuned.set_aside, tell);
        Ok(tuned)
    }
}

/// The summary of a run as text. With a folder, it also writes the tables, the plots and `report.html` there.
pub fn report(run: &Finished, folder: Option<&Path>, pdf: bool, tell: &dyn Fn(Event)) -> Result<String, Error> {
    let summary = Summary::new(&run.rows, &run.study)?;
    if let Some(folder) = folder {
        let report = genlab_reports::write_report(&summary, folder, pdf)?;
        note_report(&report, tell);
    }
    Ok(summary.to_string())
}

/// Tells what writing a report did to files that were there.
pub(crate) fn note_report(report: &Reported, tell: &dyn Fn(Event)) {
    note_set_aside(&report.set_aside, tell);
    for (taken, other) in &report.displaced {
        let (taken, other) = (taken.display(), other.display());
        tell(Event::Note(&format!("warning: {taken} is yours and stays; the report's is {other}")));
    }
}

pub(crate) fn note_set_aside<'a>(folders: impl IntoIterator<Item = &'a PathBuf>, tell: &dyn Fn(Event)) {
    for folder in folders {
        tell(Event::Note(&format!("The files that this replaces are kept in {}.", folder.display())));
    }
}

/// The experiment's shader files, fetched first if need be.
pub(crate) fn inputs(experiment: &Experiment, tell: &dyn Fn(Event)) -> Result<Inputs, Error> {
    experiment.fetch(|suite| {
        tell(Event::Note(&format!("Fetching {} from {} {}", suite.name, suite.package.name, suite.package.version)));
    })?;
    Inputs::of(experiment, |warning| tell(Event::Note(&format!("warning: {warning}"))))
}

pub(crate) fn provenance() -> Result<Provenance, Error> {
    Provenance::current(option_env!("GENLAB_COMMIT"))
}
