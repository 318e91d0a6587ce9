//! Divides shaders by suite into those to train on and those to test on.

use std::collections::HashSet;

use genlab_corpus::ShaderFile;
use itertools::Itertools;

use crate::cell::Entry;
use crate::threads::{each, pool};
use crate::{Error, Experiment, OpenShader};

/// One suite in this many is held out by default, rounded up.
const HELD_OUT_SHARE: usize = 3;

pub(crate) struct Split<'a> {
    pub training: Vec<Entry<'a>>,
    pub held_out: Vec<Entry<'a>>,
    /// Those left out because one of the others is the same shader.
    pub copies: Vec<Entry<'a>>,
}

impl<'a> Split<'a> {
    /// `None` holds out a third of the suites, evenly spread over their names.
    pub fn of(files: &'a [ShaderFile], experiment: &Experiment, wanted: Option<&[String]>) -> Result<Self, Error> {
        let entries = entries(files, experiment)?;
        let held = choose_held_out(&suites(&entries), wanted)?;
        let (held_out, training): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|it| held.iter().any(|suite| **suite == *it.suite));
        // Training shaders come first, so that no copy of one is held out.
        let (mut seen, mut copies) = (HashSet::new(), Vec::new());
        let [training, held_out] = [training, held_out].map(|mut entries| {
            let is_copy =
                |it: &mut Entry| !it.hash.is_empty() && !seen.insert((it.hash.clone(), it.name.clone(), it.stage));
            copies.extend(entries.extract_if(.., is_copy));
            entries
        });
        Ok(Split { training, held_out, copies })
    }
}

impl OpenShader {
    /// Those in an experiment's files, in the order of their rows.
    pub fn all(files: &[ShaderFile], experiment: &Experiment) -> Result<Vec<Self>, Error> {
        Ok(open(entries(files, experiment)?, experiment))
    }

    /// Those that a [`Tuner`](crate::Tuner) would train on, and those that it would hold out.
    pub fn split(
        files: &[ShaderFile],
        experiment: &Experiment,
        held_out: Option<&[String]>,
    ) -> Result<[Vec<Self>; 2], Error> {
        let Split { training, held_out, .. } = Split::of(files, experiment, held_out)?;
        Ok([training, held_out].map(|entries| open(entries, experiment)))
    }
}

fn entries<'a>(files: &'a [ShaderFile], experiment: &Experiment) -> Result<Vec<Entry<'a>>, Error> {
    let entries = pool(None)?.install(|| each(files, |file| Ok(Entry::all(file, experiment))))?;
    Ok(entries.into_iter().flatten().collect())
}

fn open(entries: Vec<Entry>, experiment: &Experiment) -> Vec<OpenShader> {
    entries.into_iter().map(|entry| OpenShader::of_entry(entry, &experiment.import)).collect()
}

/// In the order of their names.
pub(crate) fn suites<'a>(entries: &'a [Entry]) -> Vec<&'a str> {
    entries.iter().map(|entry| &*entry.suite).unique().collect()
}

fn choose_held_out(suites: &[&str], wanted: Option<&[String]>) -> Result<Vec<String>, Error> {
    let Some(wanted) = wanted else {
        let count = if suites.len() > 1 { suites.len().div_ceil(HELD_OUT_SHARE) } else { 0 };
        return Ok((1..=count).map(|nth| suites[nth * suites.len() / count - 1].to_owned()).collect());
    };
    let known = |name: &String| {
        let exact = suites.iter().find(|suite| *suite == name);
        let found =
            exact.or(suites.iter().find(|suite| suite.eq_ignore_ascii_case(name))).map(|&suite| suite.to_owned());
        found.ok_or_else(|| {
            Error::Tuning(format!("there is no suite `{name}` to hold out; there are {}", suites.join(", ")))
        })
    };
    wanted.iter().map(known).collect()
}
