//! Decides between a source and the binary beside it, which may have been built from an earlier version of it.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use genlab_corpus::{ShaderFile, sources_of_binaries};

use crate::cell::Entry;
use crate::threads::{each, pool};
use crate::{Error, Experiment, Import};

/// The files that the experiment's filter admits, without a source whose binary is the same code, or a binary that is out
/// of date and that no path names. `warn` is told of each pair that differs.
///
/// The filter comes last, so that excluding a binary does not bring in its source.
pub fn current_versions(
    files: Vec<ShaderFile>,
    experiment: &Experiment,
    mut warn: impl FnMut(String),
) -> Result<Vec<ShaderFile>, Error> {
    let mut kept: Vec<bool> = files.iter().map(|file| experiment.filter.admits(file)).collect();
    let mut pairs = sources_of_binaries(&files);
    pairs.retain(|&[source, binary]| kept[source] || kept[binary]);
    let whole = Experiment { import: Import { entry: None, ..experiment.import.clone() }, ..Experiment::default() };
    let judge = |pair: &[usize; 2]| Ok(Relation::between(pair.map(|at| &files[at]), &whole));
    let relations = if pairs.is_empty() { Vec::new() } else { pool(None)?.install(|| each(&pairs, judge))? };

    let named: HashSet<PathBuf> = experiment.paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let is_named = |at: usize| files[at].source().canonicalize().is_ok_and(|path| named.contains(&path));
    for ([source, binary], relation) in pairs.into_iter().zip(relations) {
        let [source_name, binary_name] = [source, binary].map(|at| format!("{}/{}", files[at].suite, files[at].name));
        match relation {
            Relation::Same if is_named(source) && !is_named(binary) => kept[binary] = false,
            Relation::Same => kept[source] = false,
            _ if !kept[binary] => {}
            Relation::Outdated if !is_named(binary) => {
                kept[binary] = false;
                warn(format!("{binary_name} is left out, since {source_name} has changed after it was built"));
            }
            _ if kept[source] => warn(format!(
                "{binary_name} is not the code of {source_name}, so both are run; --exclude {binary_name} leaves it out"
            )),
            _ => warn(format!("{binary_name} is not the code of {source_name}")),
        }
    }
    Ok(files.into_iter().zip(kept).filter_map(|(file, is_kept)| is_kept.then_some(file)).collect())
}

enum Relation {
    Same,
    /// The source is other code, and was written later.
    Outdated,
    /// The binary may be optimised, or be of an older source whose time says nothing, as after a copy.
    Different,
}

impl Relation {
    fn between([source, binary]: [&ShaderFile; 2], experiment: &Experiment) -> Relation {
        let written = |file: &ShaderFile| fs::metadata(file.source()).and_then(|it| it.modified()).ok();
        let is_later = written(source) > written(binary);
        let [ours, theirs] = [source, binary].map(|file| code(file, experiment));
        if ours.iter().all(Option::is_none) {
            // It may need macros or include folders that only its build system knows.
            return if is_later { Relation::Different } else { Relation::Same };
        }
        // A binary may be built from one entry point of several. A later source may have gained the others.
        let is_part = !theirs.is_empty() && theirs.iter().all(|entry| entry.is_some() && ours.contains(entry));
        if is_part && (ours.len() == theirs.len() || !is_later) {
            Relation::Same
        } else if is_later {
            Relation::Outdated
        } else {
            Relation::Different
        }
    }
}

/// The optimised IR of each entry point, if it compiles.
fn code(file: &ShaderFile, experiment: &Experiment) -> Vec<Option<String>> {
    Entry::all(file, experiment).iter().map(|it| Some(it.load(experiment).ok()?.shader().to_string())).collect()
}
