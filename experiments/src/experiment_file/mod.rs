//! Experiment files: TOML in which every key and value is checked, and every complaint has a line.
//!
//! Paths in a file are relative to it. A file that genlab writes has absolute ones, and reads back as the same run.

mod axes;
mod schema;
mod variants;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use genlab_corpus::BUILTIN_PREFIX;
use genlab_diagnostics::document::{
    Integer, List, Located, Read, Spanned, Table, Text, Value, each, meaning, optional, read_document, within,
};
use genlab_reports::Stage;
use genlab_workloads::Waves;
use serde::Serialize;

use crate::experiment::{devices, fetched_suites};
use crate::{Error, Experiment, Filter, Import, Limits, Matrix, Plan, Registry, WorkloadSize};

const FORMAT_VERSION: u32 = 1;
/// TOML's largest.
const MAX_INTEGER: u64 = i64::MAX as u64;

impl Experiment {
    /// Reads a file, whose matrix lies over `defaults`. It may name an `external` strategy only with `allow_external`.
    pub fn read(file: &Path, defaults: &Matrix, registry: &Registry, allow_external: bool) -> Result<Self, Error> {
        let text = fs::read_to_string(file).map_err(Error::io("read", file))?;

        let folder = file.parent().unwrap_or(Path::new(""));
        let reader = Reader { folder, defaults, registry, allow_external };
        read_document(&text, FORMAT_VERSION, |file| reader.experiment(file))
            .map_err(|complaint| Error::File { file: file.to_owned(), complaint })
    }

    /// The text of a file for the whole experiment, which may lie anywhere.
    pub(crate) fn to_toml(&self) -> Result<String, Error> {
        #[derive(Serialize)]
        struct File {
            format_version: u32,
            #[serde(flatten)]
            experiment: Experiment,
        }
        let absolute = |path: &Path| std::path::absolute(path).map_err(Error::io("find", path));
        let mut experiment = Experiment { shard: None, ..self.clone() };
        let Experiment { paths, import, mesa_dumps, matrix, configurations, .. } = &mut experiment;
        import.workload_cache = None;
        for path in paths.iter_mut().filter(|path| !is_suite(path)).chain(&mut import.include).chain(mesa_dumps) {
            *path = absolute(path)?;
        }
        let names = configurations.iter_mut().flat_map(|named| &mut named.axes.device).chain(&mut matrix.device);
        for name in names.filter(|name| devices::is_file(name, &self.devices)) {
            *name = absolute(Path::new(name))?.display().to_string();
        }
        // A file may not give the matrix an axis that no configuration takes from it.
        *matrix = matrix.without(&axes::fixed_by_all(configurations));
        Ok(toml::to_string(&File { format_version: FORMAT_VERSION, experiment })?)
    }
}

fn is_suite(path: &Path) -> bool {
    path.to_string_lossy().starts_with(BUILTIN_PREFIX) || fetched_suites(path).is_some()
}

struct Reader<'a> {
    folder: &'a Path,
    defaults: &'a Matrix,
    registry: &'a Registry,
    allow_external: bool,
}

impl Reader<'_> {
    fn experiment(&self, file: schema::File) -> Read<Experiment> {
        let mut experiment = Experiment {
            title: file.title.clone(),
            baseline: file.baseline.clone().map(Spanned::into_inner),
            paths: each(&file.paths, |path| self.corpus_path(path))?,
            mesa_dumps: file.mesa_dumps.as_ref().map(|path| self.folder.join(path)),
            size: WorkloadSize {
                waves: optional(&file.waves, 1..=Waves::MAX)?,
                wave_threads: optional(&file.wave_threads, 1..=Waves::MAX_THREADS)?,
            },
            filter: file.filter.as_ref().map(filter).transpose()?.unwrap_or_default(),
            import: file.import.as_ref().map(|table| self.import(table)).transpose()?.unwrap_or_default(),
            limits: file.limits.as_ref().map(|table| self.limits(table)).transpose()?.unwrap_or_default(),
            resume_external: file.resume_external.unwrap_or(false),
            ..Experiment::default()
        };
        let variants = file.devices.as_ref().map(variants::read).transpose()?.unwrap_or_default();
        experiment.devices = variants.iter().cloned().collect();
        let names: Vec<&str> = variants.iter().map(|(name, _)| &**name).collect();
        self.axes(&file, &names, &mut experiment)?;

        // Other faults are left to the run, since flags may still replace what has them.
        if let (Some(baseline), Ok(plan)) = (&file.baseline, Plan::new(&experiment, self.registry)) {
            plan.study().check_baseline(&plan.configurations()).map_err(|error| baseline.problem(error))?;
        }
        Ok(experiment)
    }

    /// Whether a file is there is not checked here, since paths on the command line replace these.
    fn corpus_path(&self, given: &Text) -> Read<PathBuf> {
        let path = Path::new(given.get_ref());
        match fetched_suites(path) {
            Some(suites) => _ = suites.map_err(|error| given.problem(error))?,
            None if is_suite(path) => {
                _ = genlab_corpus::discover([path]).map_err(|error| given.problem(error.cause))?
            }
            None => return Ok(self.folder.join(path)),
        }
        Ok(path.to_owned())
    }

    fn import(&self, table: &schema::Import) -> Read<Import> {
        Ok(Import {
            entry: table.entry.clone(),
            stage: table.stage.as_ref().map(stage).transpose()?,
            spec: map(&table.spec, |key, value| Ok((key.get_ref().clone(), constant(value)?)))?,
            include: each(&table.include, |path| Ok(self.folder.join(path.get_ref())))?,
            define: map(&table.define, |name, value| Ok((name.get_ref().clone(), spelling(value)?)))?,
            allow_unused: table.allow_unused.unwrap_or(false),
            profile: table.profile.unwrap_or(false),
            ..Import::default()
        })
    }

    fn limits(&self, table: &schema::Limits) -> Read<Limits> {
        let names: Vec<(&str, &str)> = self.registry.allocators().iter().map(|it| (it.name(), it.name())).collect();
        let for_allocator = |name: &Text, count: &Integer| {
            Ok((meaning(name, "allocator", &names)?.to_owned(), within(count, 1..=MAX_INTEGER)?))
        };
        Ok(Limits {
            instructions: optional(&table.instructions, 1..=MAX_INTEGER)?,
            steps: optional(&table.steps, 1..=MAX_INTEGER)?,
            instructions_for: map(&table.instructions_for, for_allocator)?,
        })
    }
}

fn stage(name: &Text) -> Read<Stage> {
    let stages: Vec<(&str, Stage)> = Stage::ALL.iter().map(|&stage| (stage.name(), stage)).collect();
    meaning(name, "stage", &stages)
}

fn filter(table: &schema::Filter) -> Read<Filter> {
    let names = |list: &Option<List<String>>| each(list, |name| Ok(name.get_ref().clone()));
    Ok(Filter {
        suite: names(&table.suite)?,
        shader: names(&table.shader)?,
        exclude: names(&table.exclude)?,
        stage: each(&table.stage, stage)?,
    })
}

/// A string, or a number as text.
fn spelling(value: &Spanned<Value>) -> Read<String> {
    match value.get_ref() {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(format!("{number:?}")),
        other => Err(value.problem(other.is_not("a string or a number"))),
    }
}

/// The value of a specialization constant.
fn constant(value: &Spanned<Value>) -> Read<f64> {
    match *value.get_ref() {
        Value::Boolean(holds) => Ok(holds.into()),
        Value::Integer(number) => Ok(number as f64),
        Value::Float(number) if number.is_finite() => Ok(number),
        ref other => Err(value.problem(other.is_not("a finite number"))),
    }
}

fn map<T, V>(
    table: &Option<Table<T>>,
    read: impl Fn(&Text, &Spanned<T>) -> Read<(String, V)>,
) -> Read<BTreeMap<String, V>> {
    table.iter().flatten().map(|(key, value)| read(key, value)).collect()
}
