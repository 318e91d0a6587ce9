//! Searches the parameters of one allocator and its schedulers.
//!
//! The search sees only the training suites. The held-out ones are first imported after the winner is
//! fixed, so nothing about them can reach the choice. Trials are ordinary cells in the journal, and
//! proposals repeat, so a search resumes by being replayed.

mod files;
mod findings;
mod objective;
mod plots;
mod scale;
mod search;
mod space;
mod summary;
mod trials;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use genlab_corpus::ShaderFile;
use serde_json::json;

use self::findings::{Assessment, Findings};
use self::search::Search;
use self::space::{Point, Space};
use self::trials::Trials;
use crate::cell::Entry;
use crate::store::Manifest;

use crate::split::{Split, suites};
use crate::threads::pool;
use crate::{Error, Output, Plan, Provenance, Registry, Setup};

pub use self::objective::Objective;
pub use self::search::Optimiser;

/// How to search.
#[derive(Clone, Debug)]
pub struct Tuning {
    /// The first is the start.
    pub trials: NonZeroUsize,
    pub objective: Objective,
    pub optimiser: Optimiser,
    /// Whether a random search of as many trials runs beside the optimiser.
    pub control: bool,
    pub seed: u64,
    /// Each as `[AXIS.]NAME[=RANGE]`. None means all that the strategies' specifications leave unset.
    pub parameters: Vec<String>,
    /// Suites. `None` means a third of them, evenly spread over their names.
    pub held_out: Option<Vec<String>>,
    /// How many other tie-break seeds measure the noise.
    pub noise_seeds: u64,
}

/// A search whose files have been written.
#[non_exhaustive]
pub struct Tuned {
    pub summary: String,
    /// Whether the start or the winner gave a wrong cell when they were assessed.
    pub is_wrong: bool,
    /// How many cells an earlier search had finished.
    pub resumed: usize,
    /// The folders that earlier files were moved to.
    pub set_aside: Vec<PathBuf>,
}

/// A search with every name resolved.
pub struct Tuner<'a> {
    plan: &'a Plan,
    registry: &'a Registry,
    tuning: &'a Tuning,
    space: Space,
    training: Vec<Entry<'a>>,
    held_out: Vec<Entry<'a>>,
    /// Those left out because one of the others is the same shader.
    copies: Vec<Entry<'a>>,
}

impl<'a> Tuner<'a> {
    /// The plan has one allocator, scheduler and post-scheduler. A trial runs all the values of its other axes.
    pub fn new(
        files: &'a [ShaderFile],
        plan: &'a Plan,
        registry: &'a Registry,
        tuning: &'a Tuning,
    ) -> Result<Self, Error> {
        let (experiment, refused) = (plan.experiment(), |problem: &str| Error::Tuning(problem.to_owned()));
        if !experiment.configurations.is_empty() || experiment.mesa_dumps.is_some() {
            return Err(refused("tune takes an experiment with no [[configuration]] and no mesa_dumps"));
        }
        let matrix = &experiment.matrix;
        let ([allocator], [scheduler], [post]) =
            (&matrix.allocator[..], &matrix.scheduler[..], &matrix.post_scheduler[..])
        else {
            return Err(refused("tune takes one --allocator, one --scheduler and one --post-scheduler"));
        };
        let budget = matrix.grf.first().filter(|_| matrix.grf.len() == 1).map(ToString::to_string);
        let specs: Vec<&str> = [allocator, scheduler, post].into_iter().chain(&budget).map(String::as_str).collect();
        let space = Space::new(&plan.setups()[0], &specs, &tuning.parameters)?;

        let Split { training, held_out, copies } = Split::of(files, experiment, tuning.held_out.as_deref())?;
        if training.is_empty() {
            return Err(refused("no shader is left to train on"));
        }
        Ok(Tuner { plan, registry, tuning, space, training, held_out, copies })
    }

    /// Claims a folder, like [`Output::open`]. One that holds fewer trials of the same search is continued.
    pub fn output(&self, folder: &Path, provenance: &Provenance, overwrite: bool) -> Result<Output, Error> {
        let mut manifest = Manifest::new(self.plan, provenance);
        let Tuning { objective, optimiser, seed, .. } = self.tuning;
        let ranges = self.space.dimensions.iter().map(|it| (it.name(), json!(it.scale)));
        manifest.experiment["tune"] = json!({
            "metric": objective.to_string(),
            "optimiser": optimiser,
            "search-seed": seed,
            "parameters": ranges.collect::<serde_json::Map<_, _>>(),
            "hold-out": suites(&self.held_out),
        });
        Output::claim(folder, manifest, overwrite, self.plan.experiment().resume_external)
    }

    /// Searches, assesses the winner, and writes the files. `progress` is told the trials done and the best score.
    pub fn run(
        &self,
        output: &Output,
        jobs: Option<NonZeroUsize>,
        progress: &(dyn Fn(usize, f64) + Sync),
    ) -> Result<Tuned, Error> {
        let findings = pool(jobs)?.install(|| {
            let mut findings = Trials::with(self, &self.training, output, |trials| self.search(trials, progress))?;
            if !self.held_out.is_empty() {
                let assess = |trials: &Trials| Assessment::new(trials, findings.winner(), &findings.variations);
                findings.held_out = Some(Trials::with(self, &self.held_out, output, assess)?);
            }
            Ok::<_, Error>(findings)
        })?;
        let summary = summary::text(self, &findings)?;
        let set_aside = files::publish(self, &findings, &summary, output)?;
        Ok(Tuned { summary, is_wrong: findings.is_wrong(), resumed: output.journal.recalled(), set_aside })
    }

    /// The plan's first setup with the values of a point.
    fn setup_at(&self, point: &Point) -> Result<Setup, Error> {
        self.space.at(point, &self.plan.setups()[0], self.registry)
    }

    fn search(&self, trials: &Trials, progress: &(dyn Fn(usize, f64) + Sync)) -> Result<Findings, Error> {
        trials.check_start()?;
        let Tuning { optimiser, control, seed, .. } = *self.tuning;
        let scales: Vec<_> = self.space.dimensions.iter().map(|dimension| dimension.scale.clone()).collect();
        let control = Some(Optimiser::Random).filter(|&random| control && optimiser != random);
        let start = |optimiser| Search::new(optimiser, scales.clone(), self.space.start(), seed);
        let mut searches: Vec<Search> = [optimiser].into_iter().chain(control).map(start).collect();
        let wanted = self.tuning.trials.get();
        while searches[0].scores.len() < wanted {
            let batch: Vec<Point> = searches.iter_mut().flat_map(|search| search.next_batch(wanted).to_vec()).collect();
            let changes = trials.changes(&batch)?;
            let size = batch.len() / searches.len();
            for (search, changes) in searches.iter_mut().zip(changes.chunks(size)) {
                search.scores.extend(changes.iter().map(|change| change.score()));
            }
            progress(searches[0].scores.len(), searches[0].progress().last().unwrap_or(1.0));
        }
        Findings::new(searches, trials)
    }
}
