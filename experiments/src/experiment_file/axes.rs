//! The matrix and the named configurations of an experiment file.

use std::collections::BTreeSet;
use std::path::Path;

use genlab_diagnostics::document::{List, Located, Read, Spanned, Text, Value, each, within};
use genlab_isa::Device;
use genlab_model::strategy::{Scheduler, Strategy};
use genlab_reports::{Budget, Width};
use itertools::Itertools;

use super::{MAX_INTEGER, Reader, schema, spelling};
use crate::experiment::devices;
use crate::{BudgetChoice, Experiment, Matrix, Named, WidthChoice};

/// The strategies that start a program.
const EXTERNAL: &str = "external";
const COMMAND: &str = "command=";
const PARAMETERS: &str = ":parameters=";

/// How many values an axis may have.
#[derive(Clone, Copy)]
enum Arity {
    One,
    Several,
}

impl Arity {
    /// What `read` makes of each value of an axis.
    fn values<T, U>(self, axis: &Option<List<T>>, read: impl FnMut(&Spanned<T>) -> Read<U>) -> Read<Vec<U>> {
        match (self, axis) {
            (Arity::One, Some(List(values))) if values.get_ref().len() != 1 => {
                Err(values.problem("a configuration has one value on an axis; lists belong in [matrix]"))
            }
            (Arity::Several, Some(List(values))) if values.get_ref().is_empty() => {
                Err(values.problem("an axis needs a value; leave it out to get the default"))
            }
            _ => each(axis, read),
        }
    }
}

impl Experiment {
    /// Whether some cell starts another program.
    pub fn is_external(&self) -> bool {
        let matrices = self.configurations.iter().map(|named| &named.axes).chain([&self.matrix]);
        matrices
            .flat_map(|it| [&it.allocator, &it.scheduler, &it.post_scheduler])
            .flatten()
            .any(|spec| is_external(spec))
    }
}

/// Alone or as a spiller. It reads the name as [`Registry::allocator`](crate::Registry::allocator) does.
fn is_external(spec: &str) -> bool {
    spec.split([':', '+']).next().is_some_and(|name| name.trim().eq_ignore_ascii_case(EXTERNAL))
}

/// A matrix that has values on just those axes which every configuration fixes.
pub(super) fn fixed_by_all(configurations: &[Named]) -> Matrix {
    let Some(first) = configurations.first() else { return Matrix::empty() };
    configurations.iter().fold(first.axes.clone(), |common, named| common.without(&common.without(&named.axes)))
}

impl Reader<'_> {
    /// Sets the experiment's matrix and configurations. `variants` are its own devices, in the file's order.
    pub(super) fn axes(&self, file: &schema::File, variants: &[&str], experiment: &mut Experiment) -> Read<()> {
        let mut names = BTreeSet::new();
        let named = each(&file.configuration, |table| {
            let name = table.get_ref().name.clone();
            if let Some(name) = name.as_ref().filter(|&name| !names.insert(name.clone())) {
                return Err(table.problem(format!("an earlier configuration is named `{name}` too")));
            }
            Ok(Named { name, axes: self.values(table.get_ref().axes(), Arity::One, experiment)? })
        })?;
        let given = file.matrix.as_ref().map_or(Ok(Matrix::empty()), |table| self.matrix(table, &named, experiment))?;
        let mut defaults = self.defaults.clone();
        if named.iter().all(|named| named.axes.device.is_empty()) {
            defaults.device.extend(variants.iter().map(|&name| name.to_owned()));
        }
        (experiment.matrix, experiment.configurations) = (defaults.under(&given), named);
        Ok(())
    }

    fn matrix(
        &self,
        given: &Spanned<schema::Matrix>,
        configurations: &[Named],
        experiment: &Experiment,
    ) -> Read<Matrix> {
        let (table, seeds) =
            (given.get_ref(), |axis| Arity::Several.values(axis, |seed| within(seed, 0..=MAX_INTEGER)));
        let matrix = Matrix {
            seed: seeds(&table.seed)?,
            scheduler_seed: seeds(&table.scheduler_seed)?,
            workload_seed: seeds(&table.workload_seed)?,
            ..self.values(table.axes(), Arity::Several, experiment)?
        };
        if matrix.without(&fixed_by_all(configurations)) != matrix {
            return Err(
                given.problem("the matrix has an axis that every configuration sets itself, so it would be unused")
            );
        }
        Ok(matrix)
    }

    fn values(&self, axes: schema::Axes, arity: Arity, experiment: &Experiment) -> Read<Matrix> {
        let width = |given: &Spanned<Value>| {
            let word = spelling(given)?;
            let (widths, policies) = (Width::BUILTIN, self.registry.width_policies().iter().map(Strategy::name));
            let known = widths.iter().map(Width::name).chain(policies.map(|name| -> &str { name })).unique();
            let is_known = |name: &str| known.clone().any(|known| known.eq_ignore_ascii_case(name.trim()));
            let width = word.parse().ok().filter(|_| word.split(':').next().is_some_and(is_known));
            let width = width.ok_or_else(|| given.unknown("width", &word, known.clone()))?;
            WidthChoice::resolve(&width, self.registry).map(|_| width).map_err(|error| given.problem(error))
        };
        Ok(Matrix {
            device: arity.values(axes.device, |given| self.device(given, experiment))?,
            simd: arity.values(axes.simd, width)?,
            grf: arity.values(axes.grf, |given| self.budget(given))?,
            allocator: arity.values(axes.allocator, |given| self.allocator(given))?,
            scheduler: arity.values(axes.scheduler, |given| self.scheduler(given, self.registry.schedulers()))?,
            post_scheduler: arity
                .values(axes.post_scheduler, |given| self.scheduler(given, self.registry.post_schedulers()))?,
            ..Matrix::empty()
        })
    }

    fn budget(&self, given: &Spanned<Value>) -> Read<Budget> {
        let budget = match given.get_ref() {
            &Value::Integer(grfs) => within(&Spanned::new(given.span(), grfs), 1..=devices::MOST_GRFS)?.into(),
            Value::String(spec) => spec.parse().map_err(|why: String| given.problem(why))?,
            other => return Err(given.problem(other.is_not("a number of registers or a policy"))),
        };
        BudgetChoice::resolve(&budget, self.registry).map(|_| budget).map_err(|error| given.problem(error))
    }

    fn device(&self, given: &Text, experiment: &Experiment) -> Read<String> {
        let name = given.get_ref().as_str();
        if !devices::is_file(name, &experiment.devices) {
            return Ok(name.to_owned());
        }
        let path = self.folder.join(name);
        if !path.is_file() && !name.contains(['.', '/']) {
            return Err(given.unknown(
                "device",
                name,
                experiment
                    .devices
                    .keys()
                    .map(String::as_str)
                    .chain(Device::builtin_names().map(|name| -> &str { name })),
            ));
        }
        let path = path.display().to_string();
        devices::load(&path, &experiment.devices).map(|_| path).map_err(|error| given.problem(error))
    }

    fn allocator(&self, given: &Text) -> Read<String> {
        let spec = self.spec(given)?;
        self.registry.allocator(&spec).map(|_| spec).map_err(|error| given.problem(error))
    }

    fn scheduler(&self, given: &Text, known: &[Strategy<dyn Scheduler>]) -> Read<String> {
        let spec = self.spec(given)?;
        Strategy::resolve(known, &spec).map(|_| spec).map_err(|error| given.problem(error))
    }

    /// A strategy's specification, with the files that it names as seen from the working folder.
    fn spec(&self, given: &Text) -> Read<String> {
        let mut spec = given.get_ref().clone();
        if is_external(&spec) {
            if !self.allow_external {
                let quoted = spec.escape_debug();
                return Err(
                    given.problem(format!("`{quoted}` starts a program; pass --allow-external if you trust it"))
                );
            }
            spec = rebase_command(&spec, self.folder).unwrap_or(spec);
            spec = rebase_parameters(&spec, self.folder).unwrap_or(spec);
        }
        Ok(spec)
    }
}

/// What stands before the value of a text parameter, that value, and what follows it.
fn around<'a>(spec: &'a str, key: &str) -> Option<(&'a str, &'a str, &'a str)> {
    let (before, rest) = spec.split_once(key)?;
    let is_name = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    let assigns = |&at: &usize| rest[at + 1..].split_once('=').is_some_and(|(name, _)| is_name(name));
    let (value, after) = rest.split_at(rest.match_indices(':').map(|(at, _)| at).find(assigns).unwrap_or(rest.len()));
    Some((before, value, after))
}

/// The specification with the folder before its file of parameters, if that lies there.
fn rebase_parameters(spec: &str, folder: &Path) -> Option<String> {
    let (before, file, after) = around(spec, PARAMETERS)?;
    folder.join(file).is_file().then(|| format!("{before}{PARAMETERS}{}{after}", folder.join(file).display()))
}

/// The specification with the folder before each word of its command that names a file there, if any does.
fn rebase_command(spec: &str, folder: &Path) -> Option<String> {
    let (before, command, after) = around(spec, COMMAND)?;
    let words = shlex::split(command)?;
    let rebase = |(index, word): (usize, &String)| {
        // A program with no folder in its name is looked up on the PATH.
        let is_path = (index > 0 || word.contains(std::path::is_separator)) && folder.join(word).is_file();
        if is_path { folder.join(word).display().to_string() } else { word.clone() }
    };
    let rebased: Vec<String> = words.iter().enumerate().map(rebase).collect();
    let command = shlex::try_join(rebased.iter().map(String::as_str)).ok()?;
    (rebased != words).then(|| format!("{before}{COMMAND}{command}{after}"))
}
