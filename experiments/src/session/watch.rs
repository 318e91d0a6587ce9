//! The side of the process that runs the steps.

use std::cell::Cell;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{OnceLock, RwLock};

use genlab_reports::Status;

use super::marks::Mark;
use super::{Cases, INTERRUPTED, LIFELINE_FILE, MARKS_FILE};
use crate::hash::short_hash;
use crate::{Error, Failure};

/// It is the process that dies, so it has one of these. Without it, steps are simply run.
static STATE: OnceLock<State> = OnceLock::new();

thread_local! {
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

struct State {
    marks: File,
    path: PathBuf,
    cases: Cases,
    /// A suspect takes it alone, and other steps share it.
    turn: RwLock<()>,
}

/// Has steps marked. Dropping it says that the process ends of its own accord.
pub struct Watch {
    /// The folders that were made for it, innermost first, which go again if they stay empty.
    made: Vec<PathBuf>,
}

impl Watch {
    pub(super) fn start(
        work: &Path,
        marks: File,
        cases: Cases,
        is_worker: bool,
        made: Vec<PathBuf>,
    ) -> Result<Self, Error> {
        if is_worker {
            let path = work.join(LIFELINE_FILE);
            let lifeline = File::open(&path).map_err(Error::io("open", &path))?;
            // The lock comes free however the supervisor ends, so that killing it ends the run.
            std::thread::spawn(move || {
                _ = lifeline.lock_shared();
                drop(lifeline);
                std::process::exit(INTERRUPTED)
            });
        }
        STATE.get_or_init(|| State { marks, path: work.join(MARKS_FILE), cases, turn: RwLock::new(()) });
        Ok(Watch { made })
    }

    /// Clears the steps under way of suspicion, as the user is about to end the process.
    pub fn dismiss() {
        STATE.get().into_iter().for_each(|state| _ = fs::remove_file(&state.path));
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        Watch::dismiss();
        self.made.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

/// Runs one step of the work on a shader, unless that step is known to kill the process. `step` tells it from
/// the shader's others.
pub(crate) fn watched<T>(shader: &str, step: &str, work: impl FnOnce() -> T) -> Result<T, Failure> {
    let Some(state) = STATE.get() else { return Ok(work()) };
    let id = short_hash(format!("{shader}\n{step}").as_bytes());
    if let Some(ending) = state.cases.killers.get(&id) {
        return Err(Failure::new(Status::Crash, format!("it killed the process, even when run alone: {ending}")));
    }
    // A step within another runs in that one's turn.
    let is_nested = HAS_TURN.replace(true);
    let is_suspect = state.cases.suspects.contains(&id);
    let _alone = (!is_nested && is_suspect).then(|| state.turn.write());
    let _shared = (!is_nested && !is_suspect).then(|| state.turn.read());
    let _mark = Mark::new(&state.marks, &id, shader);
    let outcome = work();
    HAS_TURN.set(is_nested);
    Ok(outcome)
}
