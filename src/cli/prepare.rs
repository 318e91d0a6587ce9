//! What the commands that run shaders do before their first cell.

use std::path::Path;

use genlab_corpus::discover;
use genlab_experiments::{Experiment, Import, Inputs, Provenance, unused_inputs};

/// The experiment's shader files, fetched first if need be.
pub fn inputs(experiment: &Experiment) -> anyhow::Result<Inputs> {
    experiment
        .fetch(|suite| eprintln!("Fetching {} from {} {}", suite.name, suite.package.name, suite.package.version))?;
    let inputs = Inputs::of(experiment, |pattern| eprintln!("warning: nothing to exclude matches `{pattern}`"))?;
    warn(&inputs.warnings);
    Ok(inputs)
}

/// The same checks for a command that takes one shader.
pub fn one_file(path: &Path, import: &Import, has_workload: bool) -> anyhow::Result<()> {
    // A path that is no file gets its error when it is read.
    if !path.is_dir()
        && let Ok(files) = discover([path])
    {
        warn(&unused_inputs(&files, import, has_workload)?);
    }
    Ok(())
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
}

pub fn provenance() -> anyhow::Result<Provenance> {
    Ok(Provenance::current(option_env!("GENLAB_COMMIT"))?)
}
