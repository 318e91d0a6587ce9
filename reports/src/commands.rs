//! The shell commands that run a cell again, or explain it.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::schema::{Axis, Seeds};
use crate::text::printable;
use crate::{Configuration, Key, Study};

/// Where a replay puts its results, replacing those of the last one.
const REPLAY_FOLDER: &str = "genlab-replay";

fn quoted(word: &str) -> Cow<'_, str> {
    // Only a zero byte cannot be quoted, and no argument can hold one.
    shlex::try_quote(word).unwrap_or_else(|_| quoted(&printable(word)).into_owned().into())
}

fn line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quoted(word.as_ref()).into_owned()).join(" ")
}

impl Study {
    /// The part of a command that names the shader. Without a source, the suite is taken as its folder.
    fn command_start(&self, command: &str, key: &Key) -> String {
        let known = self.sources.get(&*key.suite).and_then(|shaders| shaders.get(&*key.shader));
        let source = known.cloned().unwrap_or_else(|| format!("{}/{}", key.suite, key.shader));
        let source = if source.starts_with('-') { format!("./{source}") } else { source };
        let entry = ["--entry", &key.entry].into_iter().filter(|_| !key.entry.is_empty());
        let start = [self.program.as_deref().unwrap_or("genlab"), command, &source];
        // A constant may have been meant for other shaders of the run.
        let has = |flag| self.import_flags.iter().any(|word| word == flag);
        let allowance = Some("--allow-unused").filter(|flag| has("--spec") && !has(flag));
        line(start.into_iter().chain(entry).chain(self.import_flags.iter().map(String::as_str)).chain(allowance))
    }

    /// The part that names the configuration, the seeds and the size of the workload.
    fn command_flags(&self, key: &Key) -> String {
        let axes = Axis::ALL.map(|axis| (axis.name(), self.flag_value(&key.configuration, axis)));
        let seeds = [("seed", key.seed), ("workload-seed", key.workload_seed)];
        // A scheduler seed of 0 is no default: without the flag, the schedulers follow `--seed`.
        let held = key.scheduler_seed.map(|seed| ("scheduler-seed", seed));
        let seeds = seeds.into_iter().filter(|&(_, seed)| seed != 0).chain(held);
        let seeds = seeds.map(|(name, seed)| (name, seed.to_string()));
        let words = axes.into_iter().chain(seeds).flat_map(|(name, value)| [format!("--{name}"), value]);
        line(words.chain(self.workload_flags.iter().cloned()))
    }

    /// The part that repeats the run's limits, with a space before it. A replay has one allocator, so one flag serves for
    /// both limits on instructions.
    fn limit_flags(&self, configuration: &Configuration) -> String {
        let allocator = configuration.allocator.split(':').next().and_then(|name| self.max_instructions_for.get(name));
        let instructions = self.max_instructions.into_iter().chain(allocator.copied()).min();
        let limits = [("max-instructions", instructions), ("max-steps", self.max_steps)];
        limits.into_iter().filter_map(|(flag, limit)| Some(format!(" --{flag} {}", limit?))).collect()
    }

    fn flag_value(&self, configuration: &Configuration, axis: Axis) -> String {
        let file = self.devices.get(&*configuration.device).filter(|_| axis == Axis::Device);
        file.cloned().unwrap_or_else(|| configuration.value(axis))
    }

    /// The command that explains this cell, against another study's configuration if that differs.
    pub(crate) fn explain(&self, key: &Key, (theirs, other): (&Study, &Configuration)) -> String {
        let differing = Axis::ALL.into_iter().filter(|&axis| other.value(axis) != key.configuration.value(axis));
        let spec: Vec<String> =
            differing.map(|axis| format!("{}={}", axis.name(), theirs.flag_value(other, axis))).collect();
        let against = if spec.is_empty() { String::new() } else { format!(" --against {}", quoted(&spec.join(","))) };
        format!("{} {}{against} -o explain.html", self.command_start("explain", key), self.command_flags(key))
    }

    /// Where the commands are to be run.
    pub(crate) fn command_note(&self) -> String {
        match (&self.folder, self.sources.is_empty()) {
            (_, true) => "No manifest says where the shaders lie, so commands name them as SUITE/SHADER.".to_owned(),
            (Some(folder), false) => format!("Relative paths start from {}.", printable(&folder.display().to_string())),
            (None, false) => "Relative paths start from the folder in which the run was started.".to_owned(),
        }
    }
}

/// Makes replay commands, and quotes each of their parts only once.
pub(crate) struct Replays<'a> {
    study: &'a Study,
    starts: FxHashMap<(&'a str, &'a str, &'a str), String>,
    flags: FxHashMap<(&'a Configuration, Seeds), String>,
}

impl<'a> Replays<'a> {
    pub fn new(study: &'a Study) -> Self {
        Replays { study, starts: Default::default(), flags: Default::default() }
    }

    /// Empty for Mesa's rows, which genlab did not compile.
    pub fn command(&mut self, key: &'a Key) -> String {
        if key.configuration.is_mesa() {
            return String::new();
        }
        let study = self.study;
        let start = self.starts.entry(key.shader_id()).or_insert_with(|| study.command_start("run", key));
        let flags = self.flags.entry((&key.configuration, key.seeds()));
        let flags = flags.or_insert_with(|| study.command_flags(key) + &study.limit_flags(&key.configuration));
        format!("{start} {flags} --overwrite --out {REPLAY_FOLDER}")
    }
}
