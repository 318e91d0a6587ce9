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
    /// `warn` is told of each warning as it arises, since it may explain an error.
    pub fn of(experiment: &Experiment, warn: impl Fn(&str)) -> Result<Inputs, Error> {
        let mut warnings = Vec::new();
        let mut note = |warning: String| {
            warn(&warning);
            warnings.push(warning);
        };
        let files = experiment.files(&mut note)?;
        check_selection(&files, experiment)?;
        unused_inputs(&files, &experiment.import, true)?.into_iter().for_each(note);
        Ok(Inputs { files, warnings })
    }
}

impl Experiment {
    /// The shader files that it takes, sorted by suite and name. There is at least one.
    pub fn files(&self, mut warn: impl FnMut(String)) -> Result<Vec<ShaderFile>, Error> {
        let files = current_versions(self.unfiltered_files(&mut warn)?, self, warn)?;
        if files.is_empty() {
            return Err(Error::Selection("the filters leave no shader".to_owned()));
        }
        Ok(files)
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
