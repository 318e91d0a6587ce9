//! The output folder, which belongs to one experiment.
//!
//! Another experiment is refused. The same one resumes, and if its results then come out different,
//! because a shader, a device file or genlab changed, the earlier ones are kept beside them.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use genlab_reports::{RESULTS_FILE, Row, TIMINGS_FILE};
use serde::Serialize;
use serde_json::{Value, json};

use crate::journal::Journal;
use crate::plan::short_hash;
use crate::{Error, Plan};

const FORMAT_VERSION: u32 = 1;
const MANIFEST_FILE: &str = "manifest.json";
/// What a finished run consists of.
const RUN_FILES: [&str; 3] = [MANIFEST_FILE, TIMINGS_FILE, RESULTS_FILE];
/// Holds the lock, the journal, and files that are not finished.
const WORK_FOLDER: &str = ".genlab";
/// Holds the results that the latest differing run replaced.
pub const PREVIOUS_FOLDER: &str = "previous";

/// Which genlab made a run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    pub version: &'static str,
    /// `None` if it was not built from a git checkout.
    pub commit: Option<&'static str>,
    /// A hash of the running program, which also covers uncommitted changes and outside strategies.
    pub build: String,
}

impl Provenance {
    /// That of the running program.
    pub fn current(commit: Option<&'static str>) -> Result<Self, Error> {
        let program = std::env::current_exe().map_err(Error::io("find", Path::new("the running program")))?;
        let bytes = fs::read(&program).map_err(Error::io("read", &program))?;
        Ok(Provenance { version: env!("CARGO_PKG_VERSION"), commit, build: short_hash(&bytes) })
    }
}

/// A folder that this process alone may write a run to.
pub struct Output {
    folder: PathBuf,
    manifest: Value,
    pub(crate) journal: Journal,
    /// The system releases it when the process ends, however that happens.
    _lock: File,
}

impl Output {
    /// Claims the folder. With `overwrite`, any run in it is deleted first.
    pub fn open(folder: &Path, plan: &Plan, provenance: &Provenance, overwrite: bool) -> Result<Output, Error> {
        let work = folder.join(WORK_FOLDER);
        fs::create_dir_all(&work).map_err(Error::io("create", folder))?;
        let lock = lock(&work.join("lock"), folder)?;
        let journal = work.join("journal.jsonl");
        let manifest = json!({
            "format_version": FORMAT_VERSION,
            "genlab": provenance,
            "experiment": plan.request(),
            "resolved": plan.resolved(),
        });
        if overwrite {
            for path in RUN_FILES.iter().map(|name| folder.join(name)).chain([journal.clone()]) {
                unless_missing(fs::remove_file(&path)).map_err(Error::io("remove", &path))?;
            }
        }
        if let Some(problem) = conflict(folder, &manifest)? {
            return Err(Error::Occupied { folder: folder.to_owned(), problem });
        }
        // Finished results keep the manifest that describes them until they are replaced.
        if !folder.join(RESULTS_FILE).exists() {
            write_manifest(&work, &manifest)?;
            move_files(&[MANIFEST_FILE], &work, folder)?;
        }
        let journal = Journal::open(&journal, &provenance.build)?;
        Ok(Output { folder: folder.to_owned(), manifest, journal, _lock: lock })
    }

    /// Writes the results, and tells whether different ones were moved to [`PREVIOUS_FOLDER`].
    pub(crate) fn publish(&self, rows: &[Row]) -> Result<bool, Error> {
        let work = self.folder.join(WORK_FOLDER);
        genlab_reports::write_results(rows, &work)?;
        genlab_reports::write_timings(rows, &work)?;
        write_manifest(&work, &self.manifest)?;
        let (old, new) = (read(&self.folder.join(RESULTS_FILE))?, read(&work.join(RESULTS_FILE))?);
        let differs = old.is_some() && old != new;
        if differs {
            let previous = self.folder.join(PREVIOUS_FOLDER);
            fs::create_dir_all(&previous).map_err(Error::io("create", &previous))?;
            // Copied, so that the folder is never without a manifest.
            for name in RUN_FILES {
                let copy = previous.join(name);
                unless_missing(fs::copy(self.folder.join(name), &copy)).map_err(Error::io("write", &copy))?;
            }
        }
        move_files(&RUN_FILES, &work, &self.folder)?;
        Ok(differs)
    }
}

fn lock(path: &Path, folder: &Path) -> Result<File, Error> {
    let file = File::create(path).map_err(Error::io("create", path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::Busy(folder.to_owned())),
        Err(TryLockError::Error(cause)) => Err(Error::io("lock", path)(cause)),
    }
}

/// Why the folder cannot take the run that `ours` describes.
fn conflict(folder: &Path, ours: &Value) -> Result<Option<String>, Error> {
    let Some(bytes) = read(&folder.join(MANIFEST_FILE))? else {
        let stray = RUN_FILES.into_iter().find(|name| folder.join(name).exists());
        return Ok(stray.map(|name| format!("holds a {name} with no {MANIFEST_FILE} to say what run it is from")));
    };
    let theirs: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    if theirs["format_version"] != FORMAT_VERSION {
        return Ok(Some(format!("holds a {MANIFEST_FILE} that is damaged, or not of format version {FORMAT_VERSION}")));
    }
    let mut settings = ours["experiment"].as_object().into_iter().flatten();
    Ok(settings.find_map(|(name, here)| {
        let there = &theirs["experiment"][name];
        (there != here).then(|| format!("holds a different run (`{name}` is {there} there, and {here} here)"))
    }))
}

fn write_manifest(folder: &Path, manifest: &Value) -> Result<(), Error> {
    let path = folder.join(MANIFEST_FILE);
    fs::write(&path, format!("{manifest:#}\n")).map_err(Error::io("write", &path))
}

fn move_files(names: &[&str], from: &Path, to: &Path) -> Result<(), Error> {
    names.iter().try_for_each(|name| {
        let path = to.join(name);
        fs::rename(from.join(name), &path).map_err(Error::io("write", &path))
    })
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    unless_missing(fs::read(path)).map_err(Error::io("read", path))
}

fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
