//! Spreads a run over threads.
//!
//! Each thread takes one file at a time, the largest first, so few more shaders are in memory than
//! there are threads. Within a file the entry points, workloads and cells are parallel too, and a
//! thread that finds no file left helps with those. The order of the rows is that of the files and
//! the plan, whichever thread made them.

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use genlab_corpus::ShaderFile;
use genlab_model::cpu;
use genlab_reports::{Row, Width};
use genlab_simulator::mesa::Dump;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use crate::cell::Entry;
use crate::cell::Wanted;
use crate::cell::{Cell, CellRunner, Setups};
use crate::store::Journal;
use crate::store::contents::Contents;
use crate::store::sort_by_file;
use crate::threads::{each, pool};
use crate::{Error, Failure, Finished, LoadedShader, Output, Plan};

/// How far a run is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    pub done: usize,
    /// It assumes one entry point in each file that has not been opened yet.
    pub total: usize,
    /// The row that has just been finished.
    pub row: &'a Row,
}

/// The size of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Count {
    pub shaders: usize,
    /// Without those of Mesa's dumps.
    pub cells: usize,
    /// Those of a shader that has a choice of width.
    pub cells_per_shader: usize,
}

/// Parses the files, and counts what [`run`] would make of them.
pub fn count(files: &[ShaderFile], plan: &Plan) -> Result<Count, Error> {
    let setups = Setups::new(plan.setups());
    let cells = |stage| setups.of(stage).len() * plan.workload_seeds().len();
    let of_file = |file: &&ShaderFile| Entry::all(file, plan.experiment()).iter().map(|it| cells(it.stage)).collect();
    let sizes: Vec<Vec<usize>> = pool(None)?.install(|| share(files, plan).par_iter().map(of_file).collect());
    let sizes = sizes.concat();
    Ok(Count { shaders: sizes.len(), cells: sizes.iter().sum(), cells_per_shader: cells(None) })
}

/// Runs every cell that `output` does not hold yet, and writes the results there. `files` are those of
/// the whole experiment, also for a shard. `jobs` defaults to the processors that this process may use.
pub fn run(
    files: &[ShaderFile],
    plan: &Plan,
    output: &Output,
    jobs: Option<NonZeroUsize>,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Finished, Error> {
    let mut queue = share(files, plan);
    queue.sort_by_key(|file| Reverse(file.size()));
    let setups = Setups::new(plan.setups());
    let total = AtomicUsize::new(queue.len() * setups.of(None).len() * plan.workload_seeds().len());
    let run = Run { plan, setups, journal: &output.journal, progress, done: AtomicUsize::new(0), total };

    let (next, rows) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = |_: rayon::BroadcastContext| {
        while let Some(file) = queue.get(next.fetch_add(1, Ordering::Relaxed)) {
            let more = cpu::apart(|| run.of_file(file))?;
            rows.lock().expect("appending does not panic").extend(more.into_iter().flatten());
        }
        Ok(())
    };
    pool(jobs)?.broadcast(work).into_iter().collect::<Result<(), Error>>()?;
    let mut rows = rows.into_inner().expect("appending does not panic");
    sort_by_file(&mut rows);

    let mut manifest = output.manifest.clone();
    for file in share(files, plan) {
        let sources = manifest.study.sources.entry(file.suite.clone()).or_default();
        sources.insert(file.name.clone(), file.source().display().to_string());
    }
    manifest.contents = plan.experiment().shard.map(|_| Contents::new(files, &rows));
    let set_aside = output.publish_rows(&rows, &mut manifest)?;
    Ok(Finished { rows, study: manifest.study, resumed: output.journal.recalled(), set_aside })
}

/// The files of the plan's shard, or all.
fn share<'a>(files: &'a [ShaderFile], plan: &Plan) -> Vec<&'a ShaderFile> {
    let is_ours = |index| plan.experiment().shard.is_none_or(|shard| shard.holds(index));
    files.iter().enumerate().filter(|&(index, _)| is_ours(index)).map(|(_, file)| file).collect()
}

/// What the cells of a run share.
struct Run<'a> {
    plan: &'a Plan,
    setups: Setups,
    journal: &'a Journal,
    progress: &'a (dyn Fn(Progress) + Sync),
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Run<'_> {
    /// The rows for each entry point and workload seed.
    fn of_file(&self, file: &ShaderFile) -> Result<Vec<Vec<Row>>, Error> {
        let (entries, workloads) = (Entry::all(file, self.plan.experiment()), self.plan.workload_seeds().len());
        let cells: usize = entries.iter().map(|entry| self.setups.of(entry.stage).len()).sum();
        self.total.fetch_add(cells * workloads, Ordering::Relaxed);
        self.total.fetch_sub(self.setups.of(None).len() * workloads, Ordering::Relaxed);
        Ok(each(&entries, |entry| self.of_entry(entry))?.into_iter().flatten().collect())
    }

    fn of_entry(&self, entry: &Entry) -> Result<Vec<Vec<Row>>, Error> {
        let (experiment, workload_seeds) = (self.plan.experiment(), self.plan.workload_seeds());
        let loaded = entry.load(experiment);
        let dumps = self.dumps_of(entry, loaded.as_ref().ok());
        let external = self.cells_of_dumps(&dumps);
        self.total.fetch_add(external.len() * workload_seeds.len(), Ordering::Relaxed);
        let cells: Vec<Cell> = self.setups.of(entry.stage).iter().map(Cell::Compiled).chain(external).collect();
        each(workload_seeds, |&seed| {
            let cell_runner = CellRunner::new(entry, &loaded, self.plan, seed);
            each(&cells, |cell| {
                let row = cell_runner.row(cell, self.journal)?;
                let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
                (self.progress)(Progress { done, total: self.total.load(Ordering::Relaxed), row: &row });
                Ok(row)
            })
        })
    }

    fn dumps_of(&self, entry: &Entry, loaded: Option<&LoadedShader>) -> Vec<(Width, Result<Dump, Failure>)> {
        let experiment = self.plan.experiment();
        let (Some(folder), Some(stage)) = (&experiment.mesa_dumps, entry.stage) else { return Vec::new() };
        let wanted = Wanted { file: &entry.file, entry: &entry.name, stage, import: &experiment.import };
        wanted.dumps(folder, loaded.map(LoadedShader::shader))
    }

    fn cells_of_dumps<'d>(&'d self, dumps: &'d [(Width, Result<Dump, Failure>)]) -> Vec<Cell<'d>> {
        let (mut cells, devices) = (Vec::new(), self.plan.devices());
        for (seed, scheduler_seed) in self.plan.seeds() {
            for &device in &devices {
                cells.extend(dumps.iter().map(|(width, dump)| Cell::Mesa {
                    dump,
                    width,
                    device,
                    seed,
                    scheduler_seed,
                }));
            }
        }
        cells
    }
}
