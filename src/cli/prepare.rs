//! What the commands that run shaders do before their first cell.

use std::path::Path;

use genlab_experiments::{Experiment, Import, Inputs, LoadedShader, unused_inputs};

use crate::lab::{self, Event};

/// The experiment's shader files, fetched first if need be.
pub fn inputs(experiment: &Experiment) -> anyhow::Result<Inputs> {
    Ok(lab::inputs(experiment, &show_note)?)
}

pub fn show_note(event: Event) {
    if let Event::Note(note) = event {
        eprintln!("{note}");
    }
}

/// The same checks for a command that takes one shader.
pub fn one_file(path: &Path, import: &Import, has_workload: bool) -> anyhow::Result<()> {
    // A path that is no file gets its error when it is read.
    if !path.is_dir()
        && let Ok(files) = import.discover(&[path])
    {
        unused_inputs(&files, import, has_workload)?.iter().for_each(|warning| warn(warning));
    }
    Ok(())
}

/// Tells the user the workgroup's size if genlab chose it, as no row will.
pub fn note_workgroup(loaded: &LoadedShader) {
    let flags: Vec<String> = loaded.workgroup_constants().iter().map(|(key, n)| format!("--spec {key}={n}")).collect();
    if let Some(size) = loaded.workgroup_size().filter(|_| !flags.is_empty()) {
        eprintln!("note: the application sets the workgroup's size; it is {size} here, as with {}", flags.join(" "));
    }
}

pub fn warn(warning: &str) {
    eprintln!("warning: {warning}");
}
