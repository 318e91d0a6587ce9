//! What a search leaves in its folder. None of it holds a clock time, so it repeats byte for byte.

use std::path::{Path, PathBuf};

use glob::Pattern;
use itertools::Itertools;

use super::findings::Findings;
use super::objective::Change;
use super::search::Search;
use super::{Tuner, suites};
use crate::store::tuning_files::{BEST, CONTROL, EFFECTS, SUMMARY, TRIALS};
use crate::{Error, Output};

/// Returns the folders that earlier files were moved to.
pub(super) fn publish(
    tuner: &Tuner,
    findings: &Findings,
    summary: &str,
    output: &Output,
) -> Result<Vec<PathBuf>, Error> {
    let update = output.update()?;
    let work = update.staging();
    update.write(SUMMARY, summary)?;
    update.write(BEST, best(tuner, findings)?)?;
    for (index, name) in [TRIALS, CONTROL].into_iter().enumerate() {
        write_csv(&work.join(name), trials(tuner, findings.searches.get(index)))?;
    }
    write_csv(&work.join(EFFECTS), effects(tuner, findings))?;
    super::plots::write(tuner, findings, &work.join("plots"))?;
    output.publish(update, &output.manifest, true)
}

/// The experiment that was tuned on, with the winner's strategies. It leaves out the training shaders, which would
/// flatter the winner, unless there are no others.
fn best(tuner: &Tuner, findings: &Findings) -> Result<String, Error> {
    let (mut experiment, winner) = (tuner.plan.experiment().clone(), tuner.setup_at(findings.winner())?);
    experiment.baseline = None;
    experiment.matrix.allocator = vec![winner.allocator.to_string()];
    experiment.matrix.scheduler = vec![winner.scheduler.to_string()];
    experiment.matrix.post_scheduler = vec![winner.post_scheduler.to_string()];
    if tuner.space.varies_budget() {
        experiment.matrix.grf = vec![winner.grf.name()];
    }
    let (trial, metric) = (findings.best, &tuner.tuning.objective);
    let shaders = if tuner.held_out.is_empty() {
        "Nothing was held out, so these are the shaders that it was chosen by."
    } else {
        let training = suites(&tuner.training).into_iter().map(|suite| format!("{}/*", Pattern::escape(suite)));
        let copies = tuner.copies.iter().map(|copy| Pattern::escape(&format!("{}/{}", copy.suite, copy.shader)));
        experiment.filter.exclude.extend(training.chain(copies).unique());
        "The shaders that it was chosen by are excluded."
    };
    let heading = format!("# Trial {trial} of `genlab tune` for {metric}. {shaders}");
    Ok(format!("{heading}\n{}", experiment.to_toml()?))
}

type Table = Vec<Vec<String>>;

fn write_csv(path: &Path, table: Table) -> Result<(), Error> {
    let write = || {
        let mut writer = csv::Writer::from_path(path)?;
        table.iter().try_for_each(|row| writer.write_record(row))?;
        writer.flush()
    };
    write().map_err(Error::io("write", path))
}

fn number(value: Option<f64>) -> String {
    value.map(|value| format!("{value:.6}")).unwrap_or_default()
}

/// Without a search it has only its header.
fn trials(tuner: &Tuner, search: Option<&(Search, Vec<Change>)>) -> Table {
    let header = ["trial", "ratio", "best_ratio", "lost_cells", "wrong_cells"].map(String::from);
    let mut table = vec![header.into_iter().chain(tuner.space.dimensions.iter().map(|it| it.name())).collect()];
    let Some((search, changes)) = search else { return table };
    for (trial, ((point, change), best)) in search.points.iter().zip(changes).zip(search.progress()).enumerate() {
        let ratio = Some(change.score()).filter(|score| score.is_finite());
        let fields =
            [trial.to_string(), number(ratio), number(Some(best)), change.lost.to_string(), change.wrong.to_string()];
        table.push([&fields[..], point].concat());
    }
    table
}

fn effects(tuner: &Tuner, findings: &Findings) -> Table {
    let header = ["parameter", "value", "instead_of", "shaders", "n", "ratio", "low", "high"];
    let mut table = vec![header.map(String::from).to_vec()];
    for (set, assessment) in findings.assessments() {
        for (&(at, ref point), change) in findings.variations.iter().zip(&assessment.effects) {
            let names =
                [tuner.space.dimensions[at].name(), findings.winner()[at].clone(), point[at].clone(), set.to_owned()];
            let (low, high) = change.interval.unzip();
            table.push([&names[..], &[change.shaders.to_string()], &[change.ratio, low, high].map(number)].concat());
        }
    }
    table
}
