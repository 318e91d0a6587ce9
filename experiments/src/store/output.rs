//! The output folder, which belongs to one experiment.
//!
//! Another experiment is refused. The same one resumes, and if its results then come out different,
//! because a shader, a device file or genlab changed, the earlier ones are kept beside them.
//!
//! A run that is to overwrite another keeps its manifest and journal apart, as a *successor*, until it has results.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use genlab_isa::Device;
use genlab_reports::{
    MANIFEST_FILE, PREVIOUS_FOLDER, RESULTS_FILE, Row, Status, Study, TIMINGS_FILE, Update, Verdict, WORK_FOLDER,
    read_manifest, report_files,
};
use itertools::Itertools;

use super::journal::Journal;
use super::manifest::{Manifest, first_difference};
use crate::files::{try_lock, unless_missing};
use crate::hash::short_hash;
use crate::{Error, Plan, Provenance};

/// The name of a run's or a search's files as a set.
const SET: &str = "run";
const JOURNAL_FILE: &str = "journal.jsonl";
/// Within the work folder.
const SUCCESSOR_FOLDER: &str = "successor";
const DEVICES_FOLDER: &str = "devices";
const CAUSES_NAMED: usize = 8;

/// What a finished search consists of, besides its manifest and its plots.
pub(crate) mod tuning_files {
    pub const TRIALS: &str = "trials.csv";
    pub const CONTROL: &str = "control.csv";
    pub const EFFECTS: &str = "effects.csv";
    pub const BEST: &str = "best.toml";
    pub const SUMMARY: &str = "tuning.txt";
    pub const ALL: [&str; 5] = [SUMMARY, EFFECTS, CONTROL, BEST, TRIALS];
}

/// A run whose results have been written.
#[non_exhaustive]
pub struct Finished {
    pub rows: Vec<Row>,
    pub study: Study,
    /// How many of the rows an earlier run had finished.
    pub resumed: usize,
    /// The folders that earlier files were moved to.
    pub set_aside: Vec<PathBuf>,
}

/// Keeps the order within each file, and copies no row.
pub(crate) fn sort_by_file(rows: &mut [Row]) {
    rows.sort_by_cached_key(|row| (row.key.suite.clone(), row.key.shader.clone()));
}

/// The files that hold what a run or a search found. The same one gives the same bytes.
fn findings() -> impl Iterator<Item = &'static str> {
    [RESULTS_FILE].into_iter().chain(tuning_files::ALL)
}

/// One of the files that the folder has from a finished run or search.
fn finished_file(folder: &Path) -> Option<&'static str> {
    findings().chain([TIMINGS_FILE]).find(|name| folder.join(name).exists())
}

/// A folder that this process alone may write a run to.
pub struct Output {
    pub(crate) folder: PathBuf,
    pub(crate) manifest: Manifest,
    pub(crate) journal: Journal,
    /// Where its manifest and journal are, if it is to replace another run.
    successor: Option<PathBuf>,
    overwrite: bool,
    /// The system releases it when the process ends, however that happens.
    _lock: File,
}

impl Output {
    /// Claims the folder. With `overwrite` it reuses no row, and its results will replace any run there.
    pub fn open(folder: &Path, plan: &Plan, provenance: &Provenance, overwrite: bool) -> Result<Output, Error> {
        Output::claim(folder, Manifest::new(plan, provenance), overwrite, plan.experiment().resume_external)
    }

    pub(crate) fn claim(
        folder: &Path,
        manifest: Manifest,
        overwrite: bool,
        resume_external: bool,
    ) -> Result<Output, Error> {
        let work = folder.join(WORK_FOLDER);
        fs::create_dir_all(&work).map_err(Error::io("create", folder))?;
        let lock = try_lock(&work.join("lock"), folder)?;
        let successor = work.join(SUCCESSOR_FOLDER);
        let awaited = read_manifest::<Manifest>(&successor).ok().flatten();
        let succeeds = overwrite || awaited.as_ref().is_some_and(|it| it.experiment == manifest.experiment);
        if overwrite {
            start_afresh(&successor, &manifest)?;
        } else if !succeeds {
            if let Some(problem) = occupant(folder, awaited, &manifest) {
                return Err(Error::Occupied { folder: folder.to_owned(), problem });
            }
            // Finished results keep the manifest that describes them until they are replaced.
            if finished_file(folder).is_none() {
                let update = Update::begin(folder, SET)?;
                update.write(MANIFEST_FILE, manifest.to_json())?;
                update.commit(PREVIOUS_FOLDER)?;
            }
        }
        let successor = succeeds.then_some(successor);
        let journal =
            Journal::open(&successor.as_ref().unwrap_or(&work).join(JOURNAL_FILE), &manifest, resume_external)?;
        Ok(Output { folder: folder.to_owned(), manifest, journal, successor, overwrite, _lock: lock })
    }

    /// Has the manifest, and so every report, repeat these.
    pub fn with_warnings(mut self, warnings: Vec<String>) -> Self {
        self.manifest.study.warnings = warnings;
        self
    }

    /// Lets another thread end the run with [`Error::Stopped`]. The cells that were finished by then are kept.
    pub fn stopped_by(mut self, stop: Arc<AtomicBool>) -> Self {
        self.journal.stop = stop;
        self
    }

    /// Takes the files to publish.
    pub(crate) fn update(&self) -> Result<Update, Error> {
        // Stopping fails the cells under way, whose rows must not become results.
        self.journal.check_stop()?;
        Ok(Update::begin(&self.folder, SET)?)
    }

    /// Writes the results, and returns the folders that earlier files were moved to.
    pub(crate) fn publish_rows(&self, rows: &[Row], manifest: &mut Manifest) -> Result<Vec<PathBuf>, Error> {
        self.refuse_bad_input(rows)?;
        let update = self.update()?;
        genlab_reports::write_results(rows, update.staging())?;
        genlab_reports::write_timings(rows, update.staging())?;
        self.stage_devices(&update, manifest)?;
        manifest.study.cells = Some(rows.len());
        self.publish(update, manifest, rows.iter().any(|row| row.status.verdict() == Verdict::Ran))
    }

    /// Clears the way for a run whose results will come from elsewhere, if it is to replace another.
    pub(crate) fn reserve(&self) -> Result<Vec<PathBuf>, Error> {
        self.successor.as_ref().map_or(Ok(Vec::new()), |_| self.publish(self.update()?, &self.manifest, false))
    }

    /// Makes the staged files the folder's run. Different results are lost only under `overwrite`, and only to new
    /// ones that are `worthwhile`.
    pub(crate) fn publish(
        &self,
        mut update: Update,
        manifest: &Manifest,
        worthwhile: bool,
    ) -> Result<Vec<PathBuf>, Error> {
        update.write(MANIFEST_FILE, manifest.to_json())?;
        // Earlier manifests name their device files too.
        update.retire(update.recorded().into_iter().filter(|name| !name.starts_with(DEVICES_FOLDER)));
        let differs = self.successor.is_some()
            || findings().any(|name| update.staging().join(name).exists() && update.changes(name));
        if self.successor.is_some() {
            update.retire(findings().chain([TIMINGS_FILE]).map(str::to_owned));
        }
        if differs && finished_file(&self.folder).is_some() && !(self.overwrite && worthwhile) {
            update.keep_old();
        }
        let old_report = if differs { genlab_reports::remove_report(&self.folder)? } else { None };
        let old_run = update.commit(PREVIOUS_FOLDER)?;
        if let Some(successor) = &self.successor {
            let journal = self.folder.join(WORK_FOLDER).join(JOURNAL_FILE);
            let moved = fs::rename(successor.join(JOURNAL_FILE), &journal).and_then(|()| fs::remove_dir_all(successor));
            moved.map_err(Error::io("write", &journal))?;
        }
        Ok(old_run.into_iter().chain(old_report).collect())
    }

    /// Rows that only say that the input is bad come of a mistake, and do not take the place of real results.
    /// A shard's do, as its share may be one broken file, and the merge needs its rows.
    fn refuse_bad_input(&self, rows: &[Row]) -> Result<(), Error> {
        let is_bad = |rows: &[Row]| !rows.is_empty() && rows.iter().all(|row| row.status == Status::InvalidInput);
        if self.manifest.study.shard.is_some()
            || !is_bad(rows)
            || !genlab_reports::read_results(&self.folder).is_ok_and(|old| !old.is_empty() && !is_bad(&old))
        {
            return Ok(());
        }
        if let Some(successor) = &self.successor {
            fs::remove_dir_all(successor).map_err(Error::io("remove", successor))?;
        }
        let causes = rows.iter().map(|row| row.detail.to_string()).unique().take(CAUSES_NAMED).collect();
        Err(Error::BadInput { folder: self.folder.clone(), causes })
    }

    /// Gives each device that is not built in a file, so that any row can be replayed. Its name has a hash of its text.
    fn stage_devices(&self, update: &Update, manifest: &mut Manifest) -> Result<(), Error> {
        let devices: Vec<Device> = serde_json::from_value(manifest.resolved["devices"].clone()).unwrap_or_default();
        for device in devices.into_iter().filter(|device| Device::builtin(&device.name).as_ref() != Some(device)) {
            let text = toml::to_string(&device)?;
            let plain: String = device.name.chars().filter(|&it| it.is_alphanumeric() || it == '-').take(40).collect();
            let name = format!("{DEVICES_FOLDER}/{plain}-{}.toml", short_hash(text.as_bytes()));
            let path = self.folder.join(&name);
            if !fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
                update.write(&name, text)?;
            }
            let path = std::path::absolute(&path).unwrap_or(path);
            manifest.study.devices.insert(device.name, path.display().to_string());
        }
        Ok(())
    }
}

/// What the folder holds that keeps this run out. `awaited` is the manifest of a successor.
fn occupant(folder: &Path, awaited: Option<Manifest>, manifest: &Manifest) -> Option<String> {
    match read_manifest::<Manifest>(folder).map(|theirs| theirs.or(awaited)) {
        Ok(Some(theirs)) => first_difference(&theirs.experiment, &manifest.experiment)
            .map(|difference| format!("holds a different run ({difference})")),
        Ok(None) => {
            let name = finished_file(folder).map(str::to_owned);
            let name = name.or_else(|| report_files().find(|name| folder.join(name).exists()));
            name.map(|name| format!("holds a {name} with no {MANIFEST_FILE} to say what run it is from"))
        }
        Err(error) => Some(format!("holds a run that cannot be read ({error})")),
    }
}

/// Empties the successor's folder, unless this very command filled it before a cell killed its process.
fn start_afresh(successor: &Path, manifest: &Manifest) -> Result<(), Error> {
    let (stamp, session) = (successor.join("session"), crate::session::id());
    // A process may also start several runs, and each of those is afresh.
    if crate::session::is_supervised() && fs::read_to_string(&stamp).is_ok_and(|it| it == session) {
        return Ok(());
    }
    unless_missing(fs::remove_dir_all(successor))
        .and_then(|_| fs::create_dir(successor))
        .and_then(|()| fs::write(successor.join(MANIFEST_FILE), manifest.to_json()))
        .and_then(|()| fs::write(stamp, session))
        .map_err(Error::io("write", successor))
}
