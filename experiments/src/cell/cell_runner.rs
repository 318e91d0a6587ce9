//! The row of one cell, whatever goes wrong in it.

use std::sync::Arc;

use genlab_isa::Device;
use genlab_reports::{Configuration, Key, Row, Stage, Status, Width};
use genlab_simulator::mesa::Dump;
use itertools::Itertools;
use serde_json::json;

use super::entry::Entry;
use super::execution::judge_foreign;
use super::executor::Executor;
use super::loaded_shader::LoadedShader;
use super::metrics;
use crate::hash::short_hash;
use crate::store::Journal;
use crate::{Error, Failure, Limits, Plan, Setup, WidthChoice};

/// A setup with the texts that all its rows share.
pub(crate) struct Labelled {
    setup: Setup,
    configuration: Configuration,
    hash: Arc<str>,
}

impl From<Setup> for Labelled {
    fn from(setup: Setup) -> Self {
        Labelled { configuration: setup.configuration(), hash: setup.hash().into(), setup }
    }
}

/// The setups that each stage is run under.
pub(crate) struct Setups {
    any_width: Vec<Labelled>,
    one_width: Vec<Labelled>,
}

impl Setups {
    pub fn new(setups: &[Setup]) -> Self {
        let narrow = setups
            .iter()
            .map(|setup| Setup { width: WidthChoice::Fixed(setup.device.target.vertex_width), ..setup.clone() });
        Setups {
            any_width: setups.iter().cloned().map(Labelled::from).collect(),
            one_width: narrow.unique_by(Setup::identity).map(Labelled::from).collect(),
        }
    }

    pub fn of(&self, stage: Option<Stage>) -> &[Labelled] {
        if stage.is_some_and(Stage::has_one_width) { &self.one_width } else { &self.any_width }
    }
}

/// Where a row's kernel comes from.
pub(crate) enum Cell<'a> {
    Compiled(&'a Labelled),
    /// Mesa has no seed, but each of ours needs a row to be paired with.
    Mesa {
        dump: &'a Result<Dump, Failure>,
        width: &'a Width,
        device: &'a Device,
        seed: u64,
        scheduler_seed: Option<u64>,
    },
}

impl Cell<'_> {
    /// Its configuration, seeds and `config_hash`. A dump's hash covers its code.
    fn identity(&self) -> (Configuration, u64, Option<u64>, Arc<str>) {
        match *self {
            Cell::Compiled(Labelled { configuration, setup, hash }) => {
                (configuration.clone(), setup.seed, setup.scheduler_seed, hash.clone())
            }
            Cell::Mesa { dump, width, device, seed, scheduler_seed } => {
                let hash = short_hash(json!([device, format!("{dump:?}")]).to_string().as_bytes());
                (
                    Configuration::mesa(&device.name, width.clone(), device.mesa_grfs()),
                    seed,
                    scheduler_seed,
                    hash.into(),
                )
            }
        }
    }
}

/// One shader with one workload: what all of its cells share.
pub(crate) struct CellRunner<'a> {
    pub entry: &'a Entry<'a>,
    limits: &'a Limits,
    /// Of its IR.
    pub instructions: usize,
    workload_seed: u64,
    workload_hash: Arc<str>,
    workgroup_size: Arc<str>,
    ready: Result<(&'a LoadedShader, Arc<Prepared<'a>>), Failure>,
}

/// What runs a shader's kernels, with the hash of its workload.
pub(super) type Prepared<'a> = (Executor<'a>, Arc<str>);

/// Finds the workload.
pub(super) fn prepare<'a>(
    entry: &Entry,
    loaded: &'a LoadedShader,
    plan: &Plan,
    seed: u64,
) -> Result<Prepared<'a>, Failure> {
    let search = || loaded.workload(entry.file.path.as_deref(), seed);
    let found = entry.watched(&format!("workload {seed}"), search)?.filling(plan.waves());
    let hash = found.hash().into();
    Ok((Executor::of_found(loaded.shader(), found).with_step_limit(plan.experiment().limits.steps), hash))
}

impl<'a> CellRunner<'a> {
    /// Finds the workload.
    pub fn new(
        entry: &'a Entry,
        loaded: &'a Result<LoadedShader, Failure>,
        plan: &'a Plan,
        workload_seed: u64,
    ) -> Self {
        let prepared = |loaded| prepare(entry, loaded, plan, workload_seed).map(Arc::new);
        CellRunner::with(entry, loaded, plan, workload_seed, prepared)
    }

    /// With the workload that `prepared` gives.
    pub(super) fn with(
        entry: &'a Entry,
        loaded: &'a Result<LoadedShader, Failure>,
        plan: &'a Plan,
        workload_seed: u64,
        prepared: impl FnOnce(&'a LoadedShader) -> Result<Arc<Prepared<'a>>, Failure>,
    ) -> Self {
        let limits = &plan.experiment().limits;
        let ready = loaded.as_ref().map_err(Failure::clone).and_then(|loaded| Ok((loaded, prepared(loaded)?)));
        let (instructions, workload_hash) = ready.as_ref().map_or_else(
            |_| (0, Arc::default()),
            |(loaded, prepared)| (loaded.shader().body.instructions().len(), prepared.1.clone()),
        );
        let workgroup_size = loaded.as_ref().ok().and_then(LoadedShader::workgroup_size).unwrap_or_default().into();
        CellRunner { entry, limits, instructions, workload_seed, workload_hash, workgroup_size, ready }
    }

    /// Recalls the row from the journal, or else makes it and stores it there.
    pub fn row(&self, cell: &Cell, journal: &Journal) -> Result<Row, Error> {
        let is_opaque = matches!(cell, Cell::Compiled(Labelled { setup, .. }) if setup.is_opaque());
        journal.check_stop()?;
        if self.ready.is_ok()
            && let Some(finished) = journal.recall(&self.blank_row(cell), is_opaque)?
        {
            return Ok(finished);
        }
        let (row, has_run) = self.make_row(cell);
        // A cell that killed the process, or whose program failed, may only have met a busy machine.
        let is_doubtful = is_opaque && matches!(row.status, Status::Crash | Status::Limit);
        if has_run && !is_doubtful {
            journal.store(&row)?;
        }
        Ok(row)
    }

    /// The row, and whether the cell got as far as being run.
    pub(super) fn make_row(&self, cell: &Cell) -> (Row, bool) {
        let mut row = self.blank_row(cell);
        let (loaded, executor) = match &self.ready {
            Ok((loaded, prepared)) => (loaded, &prepared.0),
            Err(failure) => return (self.failed(row, failure), false),
        };
        let (step, mut has_run) = (format!("{:?}", row.key), false);
        let outcome = self.entry.watched(&step, || {
            has_run = true;
            match *cell {
                Cell::Compiled(Labelled { setup, .. }) => {
                    self.limits.admit(self.instructions, Some(setup.allocator.name()))?;
                    measure(&mut row, loaded, executor, setup)
                }
                Cell::Mesa { dump, device, .. } => {
                    measure_dump(&mut row, dump.as_ref().map_err(Failure::clone)?, executor, device)
                }
            }
        });
        if let Err(failure) = outcome {
            row = self.failed(row, &failure);
        }
        (row, has_run)
    }

    fn blank_row(&self, cell: &Cell) -> Row {
        let (entry, workload_seed) = (self.entry, self.workload_seed);
        let [suite, shader, name] = [&entry.suite, &entry.shader, &entry.name].map(Arc::clone);
        let (configuration, seed, scheduler_seed, config_hash) = cell.identity();
        let key = Key { suite, shader, entry: name, configuration, seed, scheduler_seed, workload_seed };
        let mut row = Row::new(key, Status::Ok);
        (row.shader_hash, row.workload_hash) = (entry.hash.clone(), self.workload_hash.clone());
        (row.config_hash, row.stage) = (config_hash, entry.stage);
        row.variant_of = entry.file.variant_of.as_str().into();
        row.workgroup_size = self.workgroup_size.clone();
        row
    }

    /// The detail is one line, and does not depend on where the file lies.
    fn failed(&self, mut row: Row, failure: &Failure) -> Row {
        let cause = self.entry.without_folders(&failure.cause);
        row.status = failure.status;
        row.detail = format!("{}: {}", row.key.shader_name(), cause.split_whitespace().join(" ")).into();
        row
    }
}

/// Fills in the row for as many stages as succeed.
fn measure(row: &mut Row, loaded: &LoadedShader, executor: &Executor, setup: &Setup) -> Result<(), Failure> {
    let (simd, built) = loaded.attempt(setup);
    row.simd = simd.map(|simd| simd.lanes().into());
    let built = built?;
    metrics::record_build(row, &built, &setup.device);
    row.metrics.extend(executor.measure(&built.compiled.kernel, &setup.device)?.iter());
    Ok(())
}

fn measure_dump(row: &mut Row, dump: &Dump, executor: &Executor, device: &Device) -> Result<(), Failure> {
    dump.check_target(device.target).map_err(|error| Failure::new(Status::InvalidInput, error))?;
    let kernel = &dump.kernel;
    row.simd = Some(kernel.simd.lanes().into());
    let program = genlab_isa::decode(&kernel.code, device.target).map_err(judge_foreign)?;
    row.metrics = metrics::decoded(&program.instructions, kernel.code.len(), device.target);
    row.metrics.extend(metrics::occupancy(kernel, &program.instructions, device));
    let (executed, difference) = executor.measure_foreign(dump, device)?;
    row.metrics.extend(executed.iter());
    (row.status, row.detail) = (Status::External, difference.into());
    Ok(())
}
