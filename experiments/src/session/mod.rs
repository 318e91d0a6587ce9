//! Makes a step that kills the process, such as a cell that runs out of memory, cost only itself on the next try.
//!
//! A process marks the start and the end of each step in a file. Steps that never ended are *suspects*: one may have
//! killed the process, or the user did. So a command that finds any becomes a [`Supervisor`], and starts itself again as a
//! worker, in which each suspect runs alone. Only a step that the supervisor sees dying alone, twice, is a *killer*,
//! which fails without being run. That verdict lasts for one command, as the next may have more memory.

mod marks;
mod supervisor;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use genlab_reports::WORK_FOLDER;
use serde::{Deserialize, Serialize};

pub use self::supervisor::Supervisor;
pub use self::watch::Watch;
pub(crate) use self::watch::watched;
use crate::Error;
use crate::files::try_lock;
use crate::hash::short_hash;

/// What a shell reports for a program that Ctrl-C ended.
pub const INTERRUPTED: i32 = 130;

/// Gives a worker its supervisor's [`id`].
const VARIABLE: &str = "GENLAB_SUPERVISOR";
const MARKS_FILE: &str = "running";
const CASES_FILE: &str = "suspects.json";
/// Holds the supervisor's id, and is locked for as long as it wants its worker to go on.
const LIFELINE_FILE: &str = "supervisor";

/// What this process is to do about a command that writes to a folder. A process starts at most one.
pub enum Session {
    /// Run the command, while this lives.
    Work(Watch),
    /// Have it run by other processes, since the last try was cut short.
    Supervise(Supervisor),
}

impl Session {
    pub fn start(folder: &Path) -> Result<Session, Error> {
        let work = folder.join(WORK_FOLDER);
        let made: Vec<PathBuf> = work.ancestors().take_while(|it| !it.exists()).map(Path::to_owned).collect();
        fs::create_dir_all(&work).map_err(Error::io("create", folder))?;
        let marks = try_lock(&work.join(MARKS_FILE), folder)?;
        let is_worker = is_supervised() && fs::read_to_string(work.join(LIFELINE_FILE)).is_ok_and(|it| it == id());
        let mut cases = Cases::read(&work);
        cases.suspects.extend(marks::take_unfinished(&marks).into_keys());
        if is_worker || cases.suspects.is_empty() {
            Watch::start(&work, marks, cases, is_worker, made).map(Session::Work)
        } else {
            Supervisor::new(folder, cases.suspects).map(Session::Supervise)
        }
    }
}

/// What is held against steps, by their ids.
#[derive(Default, Serialize, Deserialize)]
struct Cases {
    suspects: BTreeSet<String>,
    /// With how the process ended.
    killers: BTreeMap<String, String>,
}

impl Cases {
    fn read(work: &Path) -> Cases {
        fs::read(work.join(CASES_FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    fn write(&self, work: &Path) -> Result<(), Error> {
        Ok(genlab_reports::write_file(&work.join(CASES_FILE), serde_json::json!(self).to_string().as_bytes())?)
    }
}

pub fn is_supervised() -> bool {
    std::env::var_os(VARIABLE).is_some()
}

/// Tells the user's command from every other. All its workers have the same.
pub(crate) fn id() -> &'static str {
    static ID: LazyLock<String> = LazyLock::new(|| {
        let own = || short_hash(format!("{} {:?}", std::process::id(), SystemTime::now()).as_bytes());
        std::env::var(VARIABLE).unwrap_or_else(|_| own())
    });
    &ID
}
