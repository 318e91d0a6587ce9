//! Whole commands: runs, searches, comparisons, and the command line itself.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use genlab::embed::{self, Host};
use genlab::lab::{self, Change, Event, Row, Side};
use pyo3::prelude::*;

use crate::call::{Call, error};
use crate::policies::{Policy, registry};

/// Passes notes to `tell`, and counts to `progress`. An exception in either ends the call.
pub fn teller(call: &Arc<Call>, tell: Py<PyAny>, progress: Option<Py<PyAny>>) -> impl Fn(Event) + Send + Sync + use<> {
    let call = call.clone();
    move |event| {
        let outcome = match (event, &progress) {
            (Event::Note(note), _) => call.attach(|py| tell.call1(py, (note,)).map(drop)),
            (Event::Progress { done, total, .. }, Some(progress)) => {
                call.attach(|py| progress.call1(py, (done, total)).map(drop))
            }
            _ => None,
        };
        if let Some(Err(exception)) = outcome {
            call.raise(exception);
        }
    }
}

/// The rows and the summary. A shard has no summary, and gets no report.
#[pyfunction]
pub fn run(
    py: Python,
    words: Vec<OsString>,
    policies: Vec<Policy>,
    has_report: bool,
    tell: Py<PyAny>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Vec<Vec<String>>, String)> {
    let call = Arc::new(Call::default());
    let (registry, tell, stop) = (registry(policies, &call)?, teller(&call, tell, progress), call.stop.clone());
    call.wait(py, move || {
        let (plan, mut job, pdf) = embed::run(&words, &registry).map_err(error)?;
        job.stop = stop;
        let run = job.run(&plan, &tell).map_err(error)?;
        let summary = || lab::report(&run, has_report.then_some(&job.out), pdf, &tell).map_err(error);
        let summary = plan.experiment().shard.is_none().then(summary).transpose()?;
        Ok((run.rows.iter().map(Row::to_fields).collect(), summary.unwrap_or_default()))
    })
}

/// The summary. The rest is in the files.
#[pyfunction]
pub fn tune(
    py: Python,
    words: Vec<OsString>,
    policies: Vec<Policy>,
    tell: Py<PyAny>,
    progress: Option<Py<PyAny>>,
) -> PyResult<String> {
    let call = Arc::new(Call::default());
    let (registry, tell, stop) = (registry(policies, &call)?, teller(&call, tell, progress), call.stop.clone());
    call.wait(py, move || {
        let (plan, mut job, tuning) = embed::tune(&words, &registry).map_err(error)?;
        job.stop = stop;
        let tuned = job.tune(&plan, &registry, &tuning, &tell).map_err(error)?;
        if tuned.is_wrong {
            Err(error(format!("the start or the winner has a wrong cell\n{}", tuned.summary)))
        } else {
            Ok(tuned.summary)
        }
    })
}

/// Each side is a folder, with the name of the configurations to take from it.
#[pyfunction]
pub fn compare(py: Python, before: (PathBuf, Option<String>), after: (PathBuf, Option<String>)) -> PyResult<String> {
    Call::default().wait(py, move || {
        let [before, after] = [before, after].map(|(folder, name)| Side::read(&folder, name.as_deref()).map_err(error));
        Ok(Change::new(&before?, &after?).map_err(error)?.to_string())
    })
}

#[pyfunction]
pub fn declare_host(library: PathBuf, launcher: Vec<OsString>, arguments: Vec<OsString>) {
    Host::declare(library, launcher, arguments);
}

/// Runs the command that was declared, which sees to Ctrl-C itself.
#[pyfunction]
pub fn main(py: Python, policies: Vec<Policy>) -> PyResult<u8> {
    let registry = registry(policies, &Arc::default())?;
    Ok(py.detach(|| embed::main(&registry)))
}
