//! A shader that stays in memory between cells, for programs that run one at a time.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use genlab_allocators::mechanisms::evictions_of;
use genlab_model::decision::{Example, ReadyInstruction, Victim};
use genlab_model::strategy::{Context, Strategy};
use genlab_reports::{Metrics, Row, Status};
use genlab_workloads::Waves;

use super::cell_runner::{Cell, CellRunner, Prepared, Setups, prepare};
use super::entry::Entry;
use super::guard::guarded;
use super::memo::Memo;
use super::{Built, LoadedShader, metrics};
use crate::{Experiment, Failure, Import, Plan, Setup};

/// Training runs a shader without end, so it remembers only so many simulations for each workload.
const SIMULATIONS: usize = 256;
const WORKLOADS: usize = 8;

/// It is imported, and gets its workloads and reference runs, when they are first needed.
pub struct OpenShader {
    path: PathBuf,
    /// Only its options for reading count.
    reading: Experiment,
    entry: OnceLock<Result<Entry<'static>, Failure>>,
    loaded: OnceLock<Result<LoadedShader, Failure>>,
    /// By seed, size and the limit on steps.
    workloads: Memo<(u64, Waves, Option<u64>), Prepared<'static>>,
}

impl OpenShader {
    /// As [`LoadedShader::load`].
    pub fn load(path: &Path, import: &Import) -> Result<OpenShader, Failure> {
        let loaded = LoadedShader::load(path, import)?;
        let shader = OpenShader::new(path.to_owned(), import, loaded.entry());
        Ok(OpenShader { loaded: Ok(loaded).into(), ..shader })
    }

    pub(crate) fn of_entry(entry: Entry, import: &Import) -> OpenShader {
        let shader = OpenShader::new(entry.file.source(), import, &entry.name);
        OpenShader { entry: Ok(entry.into_owned()).into(), ..shader }
    }

    fn new(path: PathBuf, import: &Import, entry: &str) -> OpenShader {
        let import = Import { entry: Some(entry.to_owned()), ..import.clone() };
        let reading = Experiment { import, ..Experiment::default() };
        OpenShader { path, reading, entry: OnceLock::new(), loaded: OnceLock::new(), workloads: Memo::new() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn import(&self) -> &Import {
        &self.reading.import
    }

    /// The suite, the file's name and the entry point, as the rows have them.
    pub fn names(&self) -> Result<[&str; 3], Failure> {
        self.entry().map(|entry| [&*entry.suite, &*entry.shader, &*entry.name])
    }

    pub fn loaded(&self) -> Result<&LoadedShader, Failure> {
        self.outcome_of_loading().as_ref().map_err(Failure::clone)
    }

    fn outcome_of_loading(&self) -> &Result<LoadedShader, Failure> {
        self.loaded.get_or_init(|| self.entry()?.load(&self.reading))
    }

    fn entry(&self) -> Result<&Entry<'static>, Failure> {
        let find = || {
            let invalid = |cause: String| Failure::new(Status::InvalidInput, cause);
            let files = self.import().discover(&[&self.path]).map_err(|error| invalid(error.to_string()))?;
            let entry = files.iter().flat_map(|file| Entry::all(file, &self.reading)).next();
            entry.map(Entry::into_owned).ok_or_else(|| invalid("only a file that `run` reads has rows".to_owned()))
        };
        self.entry.get_or_init(find).as_ref().map_err(Failure::clone)
    }

    /// The row that [`run`](crate::run) gives it in the first cell of a plan.
    pub fn row(&self, plan: &Plan) -> Result<Row, Failure> {
        let (entry, seed, limits) = (self.entry()?, plan.workload_seeds()[0], &plan.experiment().limits);
        let prepared = |loaded: &LoadedShader| {
            limits.admit(loaded.shader().body.instructions().len(), None)?;
            let find = || prepare(entry, loaded, plan, seed).map(|(executor, hash)| (executor.into_owned(), hash));
            let prepared: Arc<Prepared> = self.workloads.get((seed, plan.waves(), limits.steps), find)?;
            self.workloads.trim(WORKLOADS);
            prepared.0.trim(SIMULATIONS);
            Ok(prepared)
        };
        let runner = CellRunner::with(entry, self.outcome_of_loading(), plan, seed, prepared);
        let setups = Setups::new(&[Setup { profiled: self.import().profile, ..plan.setups()[0].clone() }]);
        Ok(runner.make_row(&Cell::Compiled(&setups.of(entry.stage)[0])).0)
    }

    /// The kernel, and the columns that need no simulation.
    pub fn compile(&self, setup: &Setup) -> Result<(Built, Metrics), Failure> {
        let built = self.loaded()?.compile(setup)?;
        let metrics = metrics::built(&built, &setup.device);
        Ok((built, metrics))
    }

    /// The evictions behind the code of a setup, whichever its allocator.
    pub fn evictions(&self, setup: &Setup) -> Result<Vec<Example<Victim>>, Failure> {
        let answers = self.loaded()?.answers(setup)?;
        guarded(|| Ok(evictions_of(&answers.problem, &answers.allocation, &Context::new(setup.seed))))
    }

    /// The picks behind its order before allocation, as a hook over `adaptive` would be offered them.
    pub fn picks(&self, setup: &Setup) -> Result<Vec<Example<ReadyInstruction>>, Failure> {
        let answers = self.loaded()?.answers(setup)?;
        let guide = Strategy::resolve(&genlab_schedulers::builtin(), "adaptive").expect("it is built in");
        let (guide, mut context) = (guide.instance(), Context::new(setup.scheduler_seed.unwrap_or(setup.seed)));
        context.attempt = answers.attempt.min(guide.attempts() + guide.alternatives() - 1);
        let blocks = answers.orders.iter().map(|(graph, order)| {
            genlab_schedulers::picks_of(graph, &guide.schedule(graph, &context), context.attempt, order)
        });
        guarded(|| Ok(blocks.flatten().collect()))
    }
}
