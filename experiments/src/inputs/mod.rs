//! The shader files of a run, once it is sure that they are what the user means.

mod unused;
mod versions;

use genlab_corpus::ShaderFile;

pub use self::unused::unused_inputs;
pub use self::versions::current_versions;
use crate::cell::Entry;
use crate::{Error, Experiment, on_large_stack};

/// What an experiment runs on.
#[non_exhaustive]
pub struct Inputs {
    /// Sorted by suite and name. They hold at least one shader.
    pub files: Vec<ShaderFile>,
    /// What whoever reads the results should know about them.
    pub warnings: Vec<String>,
}

impl Inputs {
    /// `idle` is as for [`Experiment::files`].
    pub fn of(experiment: &Experiment, idle: impl Fn(&str)) -> Result<Inputs, Error> {
        let (files, mut warnings) = current_versions(experiment.files(idle)?, &experiment.paths, &experiment.import)?;
        check_selection(&files, experiment)?;
        warnings.extend(unused_inputs(&files, &experiment.import, true)?);
        Ok(Inputs { files, warnings })
    }
}

/// Fails if the experiment's entry point and stages leave no shader in these files.
fn check_selection(files: &[ShaderFile], experiment: &Experiment) -> Result<(), Error> {
    let (entry, has_shader) = (&experiment.import.entry, |file| !Entry::all(file, experiment).is_empty());
    if entry.is_none() && experiment.filter.stage.is_empty() || on_large_stack(|| files.iter().any(has_shader))? {
        return Ok(());
    }
    Err(Error::Selection(match (entry, experiment.filter.stage.is_empty()) {
        (Some(entry), true) => format!("no shader has an entry point `{entry}`"),
        (Some(entry), false) => format!("no shader has an entry point `{entry}` of the stages that were asked for"),
        (None, _) => "no shader is of the stages that were asked for".to_owned(),
    }))
}
