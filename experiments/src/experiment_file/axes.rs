//! The matrix and the named configurations of an experiment file.

use std::path::Path;

use genlab_corpus::node::{Node, Read, or};
use genlab_model::strategy::Strategy;
use genlab_reports::Width;
use itertools::Itertools;

use super::{Reader, list, spelling, text};
use crate::experiment::devices::{self, GEN9};
use crate::{Experiment, Matrix, Named, WidthChoice};

/// The allocator that starts a program.
const EXTERNAL: &str = "external";
const COMMAND: &str = "command=";

/// The values of `device`, `simd`, `grf`, `allocator`, `scheduler` and `post_scheduler`.
type Nodes<'a> = [Option<Node<'a>>; 6];

impl Experiment {
    /// Whether some cell starts another program.
    pub fn is_external(&self) -> bool {
        let own = self.configurations.iter().flat_map(|named| &named.axes.allocator);
        own.chain(&self.matrix.allocator).any(|spec| is_external(spec))
    }
}

/// Alone or as a spiller. It reads the name as [`Registry::allocator`](crate::Registry::allocator) does.
pub(crate) fn is_external(spec: &str) -> bool {
    spec.split([':', '+']).next().is_some_and(|name| name.trim().eq_ignore_ascii_case(EXTERNAL))
}

/// A matrix that has values on just those axes which every configuration fixes.
pub(super) fn fixed_by_all(configurations: &[Named]) -> Matrix {
    let Some(first) = configurations.first() else { return Matrix::empty() };
    configurations.iter().fold(first.axes.clone(), |common, named| common.without(&common.without(&named.axes)))
}

impl Reader<'_> {
    /// Sets the experiment's matrix and configurations. `variants` are its own devices, in the file's order.
    pub(super) fn axes(
        &self,
        matrix: Option<Node>,
        configurations: Option<Node>,
        variants: &[&str],
        experiment: &mut Experiment,
    ) -> Read<()> {
        let mut named: Vec<Named> = Vec::new();
        for node in list(configurations, Ok)? {
            let next = self.configuration(node, experiment)?;
            if let Some(name) = next.name.as_ref().filter(|_| named.iter().any(|earlier| earlier.name == next.name)) {
                return Err(node.problem(format!("an earlier configuration is named `{name}` too")));
            }
            named.push(next);
        }
        let given = or(matrix, Matrix::empty(), |node| self.matrix(node, &named, experiment))?;
        let mut defaults = self.defaults.clone();
        if named.iter().all(|named| named.axes.device.is_empty()) {
            defaults.device.extend(variants.iter().map(|&name| name.to_owned()));
        }
        (experiment.matrix, experiment.configurations) = (defaults.under(&given), named);
        Ok(())
    }

    fn matrix(&self, node: Node, configurations: &[Named], experiment: &Experiment) -> Read<Matrix> {
        let keys = [
            "device",
            "simd",
            "grf",
            "allocator",
            "scheduler",
            "post_scheduler",
            "seed",
            "scheduler_seed",
            "workload_seed",
        ];
        let all = node.table(keys)?;
        let is_empty = |node: &&Node| node.value.as_array().is_some_and(|items| items.is_empty());
        if let Some(empty) = all.iter().flatten().find(is_empty) {
            return Err(empty.problem("an axis needs a value; leave it out to get the default"));
        }
        let ([nodes @ .., seed, scheduler_seed, workload_seed], fixed) = (all, fixed_by_all(configurations));
        let seed_of = |node: Node| node.integer(0..=i64::MAX).map(i64::cast_unsigned);
        let (seed, workload_seed) = (list(seed, seed_of)?, list(workload_seed, seed_of)?);
        let scheduler_seed = list(scheduler_seed, seed_of)?;
        let matrix = Matrix { seed, scheduler_seed, workload_seed, ..self.values(nodes, experiment)? };
        if matrix.without(&fixed) != matrix {
            return Err(
                node.problem("the matrix has an axis that every configuration sets itself, so it would be unused")
            );
        }
        Ok(matrix)
    }

    fn configuration(&self, node: Node, experiment: &Experiment) -> Read<Named> {
        let [name, nodes @ ..] =
            node.table(["name", "device", "simd", "grf", "allocator", "scheduler", "post_scheduler"])?;
        let is_list = |node: &&Node| node.value.as_array().is_some_and(|items| items.len() != 1);
        if let Some(several) = nodes.iter().flatten().find(is_list) {
            return Err(several.problem("a configuration has one value on an axis; lists belong in [matrix]"));
        }
        Ok(Named { name: name.map(text).transpose()?, axes: self.values(nodes, experiment)? })
    }

    fn values(&self, [device, simd, grf, allocator, scheduler, post]: Nodes, experiment: &Experiment) -> Read<Matrix> {
        let width = |node: Node| {
            let word = spelling(node)?;
            let (widths, policies) = (Width::BUILTIN, self.registry.width_policies().iter().map(Strategy::name));
            let known = widths.iter().map(Width::name).chain(policies.map(|name| -> &str { name })).unique();
            let is_known = |name: &str| known.clone().any(|known| known.eq_ignore_ascii_case(name.trim()));
            let width = word.parse().ok().filter(|_| word.split(':').next().is_some_and(is_known));
            let width = width.ok_or_else(|| node.unknown("width", &word, known.clone()))?;
            WidthChoice::resolve(&width, self.registry).map(|_| width).map_err(|error| node.problem(error))
        };
        Ok(Matrix {
            device: list(device, |node| self.device(node, experiment))?,
            simd: list(simd, width)?,
            grf: list(grf, |node| node.unsigned(1..=devices::MOST_GRFS))?,
            allocator: list(allocator, |node| self.allocator(node))?,
            scheduler: list(scheduler, |node| strategy(node, text(node)?, self.registry.schedulers()))?,
            post_scheduler: list(post, |node| strategy(node, text(node)?, self.registry.post_schedulers()))?,
            ..Matrix::empty()
        })
    }

    fn device(&self, node: Node, experiment: &Experiment) -> Read<String> {
        let name = node.string()?;
        if !devices::is_file(name, &experiment.devices) {
            return Ok(name.to_owned());
        }
        let path = self.folder.join(name);
        if !path.is_file() && !name.contains(['.', '/']) {
            return Err(node.unknown("device", name, experiment.devices.keys().map(String::as_str).chain([GEN9])));
        }
        let path = path.display().to_string();
        devices::load(&path, &experiment.devices).map(|_| path).map_err(|error| node.problem(error))
    }

    fn allocator(&self, node: Node) -> Read<String> {
        let mut spec = text(node)?;
        if is_external(&spec) {
            if !self.allow_external {
                let quoted = spec.escape_debug();
                return Err(node.problem(format!("`{quoted}` starts a program; pass --allow-external if you trust it")));
            }
            spec = rebase_command(&spec, self.folder).unwrap_or(spec);
        }
        self.registry.allocator(&spec).map(|_| spec).map_err(|error| node.problem(error))
    }
}

fn strategy<T: ?Sized>(node: Node, spec: String, known: &[Strategy<T>]) -> Read<String> {
    Strategy::resolve(known, &spec).map(|_| spec).map_err(|error| node.problem(error))
}

/// The specification with the folder before each word of its command that names a file there, if any does.
fn rebase_command(spec: &str, folder: &Path) -> Option<String> {
    let (before, rest) = spec.split_once(COMMAND)?;
    let is_name = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    let assigns = |&at: &usize| rest[at + 1..].split_once('=').is_some_and(|(name, _)| is_name(name));
    let (command, after) = rest.split_at(rest.match_indices(':').map(|(at, _)| at).find(assigns).unwrap_or(rest.len()));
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
