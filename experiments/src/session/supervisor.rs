//! The side of the process that outlives the steps.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use genlab_reports::WORK_FOLDER;

use super::marks::take_unfinished;
use super::{CASES_FILE, Cases, INTERRUPTED, LIFELINE_FILE, MARKS_FILE, VARIABLE, id};
use crate::Error;
use crate::files::try_lock;

/// One death could be the user's doing, since `kill -9` looks just like a kill for want of memory.
const DEATHS_TO_CONVICT: usize = 2;
/// How many deaths in a row may teach nothing, before the search for their cause is given up.
const MOST_IN_VAIN: usize = 4;

/// Runs this program's command line in one worker after another, until one ends of its own accord.
pub struct Supervisor {
    folder: PathBuf,
    work: PathBuf,
    lifeline: Arc<File>,
    cases: Cases,
}

impl Supervisor {
    pub(super) fn new(folder: &Path, suspects: BTreeSet<String>) -> Result<Self, Error> {
        let work = folder.join(WORK_FOLDER);
        let path = work.join(LIFELINE_FILE);
        let mut lifeline = try_lock(&path, folder)?;
        lifeline.set_len(0).and_then(|()| lifeline.write_all(id().as_bytes())).map_err(Error::io("write", &path))?;
        let cases = Cases { suspects, ..Cases::default() };
        Ok(Supervisor { folder: folder.to_owned(), work, lifeline: Arc::new(lifeline), cases })
    }

    /// A function that makes the worker end as if by Ctrl-C.
    pub fn interrupter(&self) -> impl Fn() + Send + use<> {
        let lifeline = self.lifeline.clone();
        move || _ = lifeline.unlock()
    }

    /// Returns the last worker's exit status. `tell` is given the shader of each killer, and how the process ended.
    pub fn run(mut self, tell: impl Fn(&str, &str)) -> Result<i32, Error> {
        let (mut deaths, mut in_vain) = (HashMap::<String, usize>::new(), 0);
        loop {
            self.cases.write(&self.work)?;
            let status = start_worker()?;
            if status.code() == Some(INTERRUPTED) {
                return Ok(INTERRUPTED);
            }
            let unfinished = take_unfinished(&try_lock(&self.work.join(MARKS_FILE), &self.folder)?);
            let known = self.cases.suspects.len();
            self.cases.suspects.extend(unfinished.keys().cloned());
            match Vec::from_iter(unfinished).as_slice() {
                [] if let Some(code) = status.code() => return Ok(self.conclude(code)),
                [(step, shader)] => {
                    in_vain = 0;
                    if *deaths.entry(step.clone()).and_modify(|count| *count += 1).or_insert(1) >= DEATHS_TO_CONVICT {
                        // Whether there is a core dump is up to the machine, and a row must not be.
                        let ending = status.to_string().replace(" (core dumped)", "");
                        tell(shader, &ending);
                        self.cases.killers.insert(step.clone(), ending);
                    }
                }
                _ if self.cases.suspects.len() > known => in_vain = 0,
                _ if in_vain < MOST_IN_VAIN => in_vain += 1,
                _ => return Err(Error::Died(status)),
            }
        }
    }

    fn conclude(&self, code: i32) -> i32 {
        // Killers stay suspects, so that the next command does not die of them. A higher status means no finished run.
        if self.cases.killers.is_empty() && code <= 1 {
            [CASES_FILE, LIFELINE_FILE, MARKS_FILE].iter().for_each(|name| _ = fs::remove_file(self.work.join(name)));
        }
        code
    }
}

fn start_worker() -> Result<ExitStatus, Error> {
    let mut command = crate::host::command()?;
    let program = PathBuf::from(command.get_program());
    command.env(VARIABLE, id()).status().map_err(Error::io("start", &program))
}
