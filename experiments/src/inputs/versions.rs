//! Decides between a source and the binary beside it, which may have been built from an earlier version of it.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use genlab_corpus::{ShaderFile, sources_of_binaries};

use crate::cell::Entry;
use crate::threads::{each, pool};
use crate::{Error, Experiment, Import};

/// Leaves out a source whose binary is the same code, and a binary that is out of date. A file that is among `named`
/// stays. Also gives a warning for each pair that differs.
pub fn current_versions(
    files: Vec<ShaderFile>,
    named: &[PathBuf],
    import: &Import,
) -> Result<(Vec<ShaderFile>, Vec<String>), Error> {
    let pairs = sources_of_binaries(&files);
    if pairs.is_empty() {
        return Ok((files, Vec::new()));
    }
    let experiment = Experiment { import: Import { entry: None, ..import.clone() }, ..Experiment::default() };
    let judge = |pair: &[usize; 2]| Ok(Relation::between(pair.map(|at| &files[at]), &experiment));
    let relations = pool(None)?.install(|| each(&pairs, judge))?;

    let named: HashSet<PathBuf> = named.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let is_named = |at: usize| files[at].source().canonicalize().is_ok_and(|path| named.contains(&path));
    let (mut dropped, mut warnings) = (HashSet::new(), Vec::new());
    for ([source, binary], relation) in pairs.into_iter().zip(relations) {
        let [source_name, binary_name] = [source, binary].map(|at| format!("{}/{}", files[at].suite, files[at].name));
        match relation {
            Relation::Same if !is_named(source) => _ = dropped.insert(source),
            Relation::Same if !is_named(binary) => _ = dropped.insert(binary),
            Relation::Same => {}
            Relation::Outdated if !is_named(binary) => {
                dropped.insert(binary);
                warnings.push(format!("{binary_name} is left out, since {source_name} has changed after it was built"));
            }
            Relation::Outdated | Relation::Different => warnings.push(format!(
                "{binary_name} is not the code of {source_name}, so both are run; --exclude {binary_name} leaves it out"
            )),
        }
    }
    Ok((
        files.into_iter().enumerate().filter(|(at, _)| !dropped.contains(at)).map(|(_, file)| file).collect(),
        warnings,
    ))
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
        match code(source, experiment) {
            Some(ours) if code(binary, experiment).as_ref() == Some(&ours) => Relation::Same,
            Some(_) if is_later => Relation::Outdated,
            // It may need macros or include folders that only its build system knows.
            None if !is_later => Relation::Same,
            _ => Relation::Different,
        }
    }
}

/// The optimised IR of each entry point.
fn code(file: &ShaderFile, experiment: &Experiment) -> Option<Vec<String>> {
    Entry::all(file, experiment).iter().map(|it| Some(it.subject(experiment).ok()?.shader().to_string())).collect()
}
