//! Experiment files: TOML in which every key and value is checked, and every complaint has a line.
//!
//! Paths in a file are relative to it. A file that genlab writes has absolute ones, and reads back as the same run.

mod axes;
mod variants;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use genlab_corpus::BUILTIN_PREFIX;
use genlab_corpus::node::{Node, Read, or, read_document};
use genlab_reports::Stage;
use genlab_workloads::Waves;
use serde::Serialize;
use toml::de::DeValue;

pub(crate) use self::axes::is_external;
use crate::experiment::{FETCHED_PREFIX, devices, fetched_suites};
use crate::{Error, Experiment, Filter, Import, Limits, Matrix, Plan, Registry, WorkloadSize};

const FORMAT_VERSION: u32 = 1;

impl Experiment {
    /// Reads a file, whose matrix lies over `defaults`. It may name the `external` allocator only with `allow_external`.
    pub fn read(file: &Path, defaults: &Matrix, registry: &Registry, allow_external: bool) -> Result<Self, Error> {
        let text = fs::read_to_string(file).map_err(Error::io("read", file))?;

        let folder = file.parent().unwrap_or(Path::new(""));
        let reader = Reader { folder, defaults, registry, allow_external };
        read_document(&text, FORMAT_VERSION, |root| reader.experiment(root))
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
    [BUILTIN_PREFIX, FETCHED_PREFIX].iter().any(|prefix| path.to_string_lossy().starts_with(prefix))
}

struct Reader<'a> {
    folder: &'a Path,
    defaults: &'a Matrix,
    registry: &'a Registry,
    allow_external: bool,
}

impl Reader<'_> {
    fn experiment(&self, root: Node) -> Read<Experiment> {
        let [
            _,
            title,
            baseline,
            paths,
            mesa_dumps,
            waves,
            wave_threads,
            filter,
            import,
            limits,
            matrix,
            configurations,
            devices,
            resume,
        ] = root.table([
            "format_version",
            "title",
            "baseline",
            "paths",
            "mesa_dumps",
            "waves",
            "wave_threads",
            "filter",
            "import",
            "limits",
            "matrix",
            "configuration",
            "devices",
            "resume_external",
        ])?;
        let mut experiment = Experiment {
            title: title.map(text).transpose()?,
            baseline: baseline.map(text).transpose()?,
            paths: list(paths, |node| self.corpus_path(node))?,
            mesa_dumps: mesa_dumps.map(|node| self.path(node)).transpose()?,
            size: WorkloadSize {
                waves: waves.map(|node| node.unsigned(1..=Waves::MAX)).transpose()?,
                wave_threads: wave_threads.map(|node| node.unsigned(1..=Waves::MAX_THREADS)).transpose()?,
            },
            filter: or(filter, Filter::default(), read_filter)?,
            import: or(import, Import::default(), |node| self.import(node))?,
            limits: or(limits, Limits::default(), |node| self.limits(node))?,
            resume_external: or(resume, false, |node| node.boolean())?,
            ..Experiment::default()
        };
        let variants = or(devices, Vec::new(), variants::read)?;
        experiment.devices = variants.iter().cloned().collect();
        let names: Vec<&str> = variants.iter().map(|(name, _)| &**name).collect();
        self.axes(matrix, configurations, &names, &mut experiment)?;

        // Other faults are left to the run, since flags may still replace what has them.
        if let (Some(node), Ok(plan)) = (baseline, Plan::new(&experiment, self.registry)) {
            plan.study().check_baseline(&plan.configurations()).map_err(|error| node.problem(error))?;
        }
        Ok(experiment)
    }

    fn path(&self, node: Node) -> Read<PathBuf> {
        Ok(self.folder.join(node.string()?))
    }

    /// Whether a file is there is not checked here, since paths on the command line replace these.
    fn corpus_path(&self, node: Node) -> Read<PathBuf> {
        let path = Path::new(node.string()?);
        match fetched_suites(path) {
            Some(suites) => _ = suites.map_err(|error| node.problem(error))?,
            None if is_suite(path) => _ = genlab_corpus::discover([path]).map_err(|error| node.problem(error.cause))?,
            None => return self.path(node),
        }
        Ok(path.to_owned())
    }

    fn import(&self, node: Node) -> Read<Import> {
        let [entry, spec, include, define, allow_unused] =
            node.table(["entry", "spec", "include", "define", "allow_unused"])?;
        Ok(Import {
            entry: entry.map(text).transpose()?,
            spec: map(spec, |key, node| Ok((key.to_owned(), constant(node)?)))?,
            include: list(include, |node| self.path(node))?,
            define: map(define, |name, node| Ok((name.to_owned(), spelling(node)?)))?,
            allow_unused: or(allow_unused, false, |node| node.boolean())?,
            ..Import::default()
        })
    }

    fn limits(&self, node: Node) -> Read<Limits> {
        let [instructions, steps, instructions_for] = node.table(["instructions", "steps", "instructions_for"])?;
        let count = |node: Node| node.integer(1..=i64::MAX).map(i64::cast_unsigned);
        let names = || self.registry.allocators().iter().map(|strategy| strategy.name());
        let for_allocator = |name: &str, node: Node| {
            let known = names().find(|known| known.eq_ignore_ascii_case(name));
            Ok((known.ok_or_else(|| node.unknown("allocator", name, names()))?.to_owned(), count(node)?))
        };
        Ok(Limits {
            instructions: instructions.map(count).transpose()?,
            steps: steps.map(count).transpose()?,
            instructions_for: map(instructions_for, for_allocator)?,
        })
    }
}

fn read_filter(node: Node) -> Read<Filter> {
    let [suite, shader, exclude, stage] = node.table(["suite", "shader", "exclude", "stage"])?;
    let stages: Vec<(&str, Stage)> = Stage::ALL.iter().map(|&stage| (stage.name(), stage)).collect();
    Ok(Filter {
        suite: list(suite, text)?,
        shader: list(shader, text)?,
        exclude: list(exclude, text)?,
        stage: list(stage, |node| node.word("stage", &stages))?,
    })
}

fn text(node: Node) -> Read<String> {
    node.string().map(str::to_owned)
}

/// A string, or a number as it was written.
fn spelling(node: Node) -> Read<String> {
    match node.value {
        DeValue::Integer(_) => node.integer(i64::MIN..=i64::MAX).map(|number| number.to_string()),
        DeValue::Float(digits) => Ok(digits.as_str().to_owned()),
        _ => text(node),
    }
}

/// The value of a specialization constant.
fn constant(node: Node) -> Read<f64> {
    match node.value {
        DeValue::Boolean(value) => Ok((*value).into()),
        DeValue::Float(digits) => {
            let finite = digits.as_str().parse().ok().filter(|number: &f64| number.is_finite());
            finite.ok_or_else(|| node.expected("a finite number"))
        }
        _ => node.integer(i64::MIN..=i64::MAX).map(|number| number as f64),
    }
}

/// The items of an array. One value stands for an array of it.
fn list<'a, T>(node: Option<Node<'a>>, read: impl Fn(Node<'a>) -> Read<T>) -> Read<Vec<T>> {
    let items = |node: Node<'a>| if node.value.is_array() { node.array(0..=usize::MAX) } else { Ok(vec![node]) };
    or(node, Vec::new(), items)?.into_iter().map(read).collect()
}

fn map<K: Ord, V>(node: Option<Node>, read: impl Fn(&str, Node) -> Read<(K, V)>) -> Read<BTreeMap<K, V>> {
    or(node, BTreeMap::new(), |node| node.entries()?.map(|(key, value)| read(key, value)).collect())
}
