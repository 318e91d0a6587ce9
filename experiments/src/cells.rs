//! The rows of one file: one for each entry point, workload seed and setup, whatever goes wrong.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use genlab_corpus::ShaderFile;
use genlab_frontend::{EntryPoint, Module};
use genlab_isa::Device;
use genlab_reports::{Configuration, Key, Row, Stage, Status, Width};
use genlab_simulator::mesa::Dump;
use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};
use serde_json::json;

use crate::failure::guarded;
use crate::journal::Journal;
use crate::mesa::{self, Wanted};
use crate::plan::short_hash;
use crate::subject::NO_ENTRY_POINT;
use crate::{Bench, Error, Failure, Import, Plan, Progress, Setup, Subject, metrics};

/// What the cells of a run share.
pub(crate) struct Cells<'a> {
    import: &'a Import,
    seeds: &'a [u64],
    workload_seeds: &'a [u64],
    setups: Vec<NamedSetup>,
    /// The same with one width, for the stages that have no choice.
    narrow_setups: Vec<NamedSetup>,
    mesa_dumps: Option<&'a Path>,
    devices: &'a [Arc<Device>],
    journal: &'a Journal,
    progress: &'a (dyn Fn(Progress) + Sync),
    done: AtomicUsize,
    total: AtomicUsize,
    resumed: AtomicUsize,
}

/// A setup with the texts that all its rows share.
struct NamedSetup {
    setup: Setup,
    configuration: Configuration,
    hash: Arc<str>,
}

impl From<Setup> for NamedSetup {
    fn from(setup: Setup) -> Self {
        NamedSetup { configuration: setup.configuration(), hash: setup.hash().into(), setup }
    }
}

/// Where a row's kernel comes from.
enum Cell<'a> {
    Compiled(&'a NamedSetup),
    /// Mesa has no seed, but each of ours needs a row to be paired with.
    Mesa {
        dump: &'a Result<Dump, Failure>,
        width: Width,
        device: &'a Device,
        seed: u64,
    },
}

impl Cell<'_> {
    /// Its configuration, seed and `config_hash`. A dump's hash covers its code.
    fn identity(&self) -> (Configuration, u64, Arc<str>) {
        match *self {
            Cell::Compiled(named) => (named.configuration.clone(), named.setup.seed, named.hash.clone()),
            Cell::Mesa { dump, width, device, seed } => {
                let hash = short_hash(json!([device, format!("{dump:?}")]).to_string().as_bytes());
                (Configuration::mesa(&device.name, width, device.grf_count), seed, hash.into())
            }
        }
    }
}

/// What all the rows of one shader say about it.
struct Heading<'a> {
    file: &'a ShaderFile,
    names: [Arc<str>; 3],
    stage: Option<Stage>,
    hash: Arc<str>,
}

impl<'a> Heading<'a> {
    fn new(file: &'a ShaderFile, entry: &str, stage: Option<Stage>, hash: Option<String>) -> Self {
        let names = [&*file.suite, &*file.name, entry].map(Arc::from);
        Heading { file, names, stage, hash: hash.unwrap_or_default().into() }
    }

    fn row(&self, cell: &Cell, workload_seed: u64, workload_hash: &Arc<str>) -> Row {
        let [suite, shader, entry] = self.names.clone();
        let (configuration, seed, config_hash) = cell.identity();
        let mut row = Row::new(Key { suite, shader, entry, configuration, seed, workload_seed }, Status::Ok);
        (row.shader_hash, row.workload_hash) = (self.hash.clone(), workload_hash.clone());
        (row.config_hash, row.stage) = (config_hash, self.stage);
        row
    }

    /// The detail is one line, and does not depend on where the file lies.
    fn fail(&self, row: &mut Row, failure: &Failure) {
        let mut cause = failure.cause.clone();
        if let Some(path) = &self.file.path {
            cause = cause.replace(&path.display().to_string(), &self.file.name);
        }
        row.status = failure.status;
        row.detail =
            format!("{}: {}", row.key.shader_name(), cause.split_whitespace().collect::<Vec<_>>().join(" ")).into();
    }
}

impl<'a> Cells<'a> {
    pub fn new(plan: &'a Plan, files: usize, journal: &'a Journal, progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        let (experiment, setups) = (plan.experiment(), plan.setups());
        let narrow = setups.iter().filter(|setup| setup.width == setups[0].width);
        Cells {
            import: &experiment.import,
            seeds: &experiment.matrix.seed,
            workload_seeds: &experiment.matrix.workload_seed,
            setups: setups.iter().map(|setup| setup.clone().into()).collect(),
            narrow_setups: narrow.map(|setup| Setup { width: Width::X8, ..setup.clone() }.into()).collect(),
            mesa_dumps: experiment.mesa_dumps.as_deref(),
            devices: plan.devices(),
            journal,
            progress,
            done: AtomicUsize::new(0),
            total: AtomicUsize::new(files * setups.len() * experiment.matrix.workload_seed.len()),
            resumed: AtomicUsize::new(0),
        }
    }

    /// How many rows came from the journal.
    pub fn resumed(&self) -> usize {
        self.resumed.load(Ordering::Relaxed)
    }

    pub fn of_file(&self, file: &ShaderFile) -> Result<Vec<Row>, Error> {
        let shaders = self.shaders(file);
        let cells: usize = shaders.iter().map(|(heading, _)| self.setups_of(heading).len()).sum();
        self.total.fetch_add(cells * self.workload_seeds.len(), Ordering::Relaxed);
        self.total.fetch_sub(self.setups.len() * self.workload_seeds.len(), Ordering::Relaxed);

        let mut rows = Vec::new();
        for (heading, module) in shaders {
            let subject = module.and_then(|module| Subject::new(&module, &heading.names[2], self.import));
            let dumps = self.dumps_of(&heading, subject.as_ref().ok());
            let external = self.cells_of_dumps(&dumps);
            self.total.fetch_add(external.len() * self.workload_seeds.len(), Ordering::Relaxed);
            let cells: Vec<Cell> = self.setups_of(&heading).iter().map(Cell::Compiled).chain(external).collect();
            for &seed in self.workload_seeds {
                rows.extend(self.of_workload(&heading, &subject, &cells, seed)?);
            }
        }
        Ok(rows)
    }

    /// The entry points that were asked for. A file that cannot tell its own counts as one shader.
    fn shaders<'f>(&self, file: &'f ShaderFile) -> Vec<(Heading<'f>, Result<Arc<Module>, Failure>)> {
        let hash = |module| file.hash(module, &self.import.spec);
        let whole_file = |failure| vec![(Heading::new(file, "", None, hash(None)), Err(failure))];
        let module = match guarded(|| Ok(file.load(&self.import.read_options())?)) {
            Err(failure) => return whole_file(failure),
            Ok(module) if module.entry_points().is_empty() => {
                return whole_file(Failure::new(Status::InvalidInput, NO_ENTRY_POINT));
            }
            Ok(module) => Arc::new(module),
        };
        let (entries, hash) = (module.entry_points(), hash(Some(&module)));
        let shader = |(index, EntryPoint { name, stage, .. }): (usize, &EntryPoint)| {
            let heading = |label: &str| Heading::new(file, label, stage.name().parse().ok(), hash.clone());
            if entries[..index].iter().any(|earlier| earlier.name == *name) {
                let cause = "an earlier entry point has the same name; rename one of them";
                (heading(&format!("{name}#{index}")), Err(Failure::new(Status::Unsupported, cause)))
            } else {
                (heading(name), Ok(module.clone()))
            }
        };
        let wanted = |entry: &EntryPoint| self.import.entry.as_ref().is_none_or(|name| *name == entry.name);
        entries.iter().enumerate().filter(|(_, entry)| wanted(entry)).map(shader).collect()
    }

    fn setups_of(&self, heading: &Heading) -> &[NamedSetup] {
        if heading.stage.is_some_and(Stage::has_one_width) { &self.narrow_setups } else { &self.setups }
    }

    fn dumps_of(&self, heading: &Heading, subject: Option<&Subject>) -> Vec<(Width, Result<Dump, Failure>)> {
        let wanted = Wanted { file: heading.file, entry: &heading.names[2], import: self.import };
        let folder = self.mesa_dumps.filter(|_| heading.stage == Some(Stage::Compute));
        folder.map(|folder| wanted.dumps(folder, subject.map(Subject::shader))).unwrap_or_default()
    }

    fn cells_of_dumps<'d>(&'d self, dumps: &'d [(Width, Result<Dump, Failure>)]) -> Vec<Cell<'d>> {
        let mut cells = Vec::new();
        for &seed in self.seeds {
            for device in self.devices {
                cells.extend(dumps.iter().map(|(width, dump)| Cell::Mesa { dump, width: *width, device, seed }));
            }
        }
        cells
    }

    fn of_workload(
        &self,
        heading: &Heading,
        subject: &Result<Subject, Failure>,
        cells: &[Cell],
        seed: u64,
    ) -> Result<Vec<Row>, Error> {
        let mut workload_hash = Arc::default();
        let ready = subject.as_ref().map_err(Failure::clone).and_then(|subject| {
            let found = subject.workload(heading.file.path.as_deref(), seed)?;
            workload_hash = genlab_corpus::workload_hash(&found.workload).into();
            Ok((subject, Bench::new(subject.shader(), found.workload)))
        });
        let row_of = |cell: &Cell| {
            let mut row = heading.row(cell, seed, &workload_hash);
            match (&ready, self.journal.recall(&row)) {
                (Err(failure), _) => heading.fail(&mut row, failure),
                (Ok(_), Some(finished)) => {
                    row = finished.clone();
                    self.resumed.fetch_add(1, Ordering::Relaxed);
                }
                (Ok((subject, bench)), None) => {
                    let outcome = guarded(|| match *cell {
                        Cell::Compiled(named) => measure(&mut row, subject, bench, &named.setup),
                        Cell::Mesa { dump, device, .. } => {
                            measure_dump(&mut row, dump.as_ref().map_err(Failure::clone)?, bench, device)
                        }
                    });
                    if let Err(failure) = outcome {
                        heading.fail(&mut row, &failure);
                    }
                    self.journal.store(&row)?;
                }
            }
            let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
            (self.progress)(Progress { done, total: self.total.load(Ordering::Relaxed), row: &row });
            Ok(row)
        };
        cells.par_iter().with_max_len(1).map(row_of).collect()
    }
}

/// Fills in the row for as many stages as succeed.
fn measure(row: &mut Row, subject: &Subject, bench: &Bench, setup: &Setup) -> Result<(), Failure> {
    let (simd, built) = subject.attempt(setup);
    row.simd = Some(simd.lanes().into());
    let built = built?;
    metrics::record_build(row, &built);
    row.metrics.extend(bench.measure(&built.compiled.kernel, &setup.device)?.iter());
    Ok(())
}

fn measure_dump(row: &mut Row, Dump { kernel, .. }: &Dump, bench: &Bench, device: &Device) -> Result<(), Failure> {
    row.simd = Some(kernel.simd.lanes().into());
    row.metrics = mesa::static_metrics(kernel)?;
    let (executed, difference) = bench.measure_foreign(kernel, device)?;
    row.metrics.extend(executed.iter());
    (row.status, row.detail) = (Status::External, difference.into());
    Ok(())
}
