//! `manifest.json`: what made the results in a folder.

use std::collections::BTreeSet;

use genlab_reports::{FORMAT_VERSION, Study};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::host::build_hash;
use crate::store::contents::Contents;
use crate::{Error, Plan};

/// Which genlab made a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    pub version: String,
    /// `None` if it was not built from a git checkout.
    pub commit: Option<String>,
    /// A hash of the running program, which also covers uncommitted changes and outside strategies.
    pub build: String,
}

impl Provenance {
    /// That of the running program.
    pub fn current(commit: Option<&str>) -> Result<Self, Error> {
        let (version, commit) = (env!("CARGO_PKG_VERSION").to_owned(), commit.map(str::to_owned));
        Ok(Provenance { version, commit, build: build_hash()? })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format_version: u64,
    pub genlab: Provenance,
    /// What was asked for, in the shape of an experiment file. A folder takes only runs with the same.
    pub experiment: Value,
    /// Every parameter and device constant.
    pub resolved: Value,
    pub study: Study,
    /// Only a finished shard has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contents: Option<Contents>,
}

impl Manifest {
    pub fn new(plan: &Plan, genlab: &Provenance) -> Self {
        let mut study = plan.study();
        study.folder = std::env::current_dir().ok().filter(|folder| folder.to_str().is_some());
        let words: Vec<_> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
        let command = shlex::try_join(words.iter().map(String::as_str)).ok();
        let (version, build) = (Some(genlab.version.clone()), Some(genlab.build.clone()));
        let facts = [("version", version), ("commit", genlab.commit.clone()), ("build", build), ("command", command)];
        study.provenance = facts.into_iter().filter_map(|(label, fact)| Some((label.to_owned(), fact?))).collect();
        let (experiment, resolved) = (plan.request(), plan.resolved());
        Manifest { format_version: FORMAT_VERSION, genlab: genlab.clone(), experiment, resolved, study, contents: None }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("its paths are text") + "\n"
    }
}

/// The first setting in which two values differ, in words.
pub(crate) fn first_difference(there: &Value, here: &Value) -> Option<String> {
    fn below(path: &[&str], there: &Value, here: &Value) -> Option<String> {
        let is_table = |value: &Value| value.is_object() || value.is_null();
        if there == here {
            None
        } else if is_table(there) && is_table(here) {
            let keys = [there, here].into_iter().filter_map(Value::as_object).flat_map(|table| table.keys());
            let keys: BTreeSet<&str> = keys.map(String::as_str).collect();
            keys.into_iter().find_map(|key| below(&[path, &[key]].concat(), &there[key], &here[key]))
        } else {
            let show = |value: &Value| if value.is_null() { "not set".to_owned() } else { value.to_string() };
            Some(format!("`{}` is {} there, and {} here", path.join("."), show(there), show(here)))
        }
    }
    below(&[], there, here)
}
