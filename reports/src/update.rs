//! Changes the files of a folder without losing any of the user's.
//!
//! New files are written to a staging folder first, so a failure or a full disk changes nothing, and are then moved into
//! place. A record in [`WORK_FOLDER`] has the hash of each file that genlab wrote. Only a file that still has that hash
//! is ever replaced or removed. Any other is the user's: it is moved to an attic, or the new file gives way to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::Error;
use crate::files::{create_folder, remove, replace};

/// Within an output folder, it holds genlab's own records and unfinished files.
pub const WORK_FOLDER: &str = ".genlab";
/// The usual attic. It holds the latest files that were set aside, and earlier ones in `1`, `2` and so on.
pub const PREVIOUS_FOLDER: &str = "previous";

/// The hashes under which each file is genlab's, by its path within the folder. It has two while it is being replaced.
type Record = BTreeMap<String, Vec<String>>;

/// A new version of one set of files, such as a report. Nothing changes unless it is committed.
pub struct Update {
    folder: PathBuf,
    staging: PathBuf,
    record_file: PathBuf,
    record: Record,
    obsolete: BTreeSet<String>,
    keeps_old: bool,
    _lock: File,
}

impl Update {
    /// Waits for any other update of this set.
    pub fn begin(folder: &Path, set: &str) -> Result<Update, Error> {
        let work = folder.join(WORK_FOLDER);
        fs::create_dir_all(&work).map_err(Error::writing(folder))?;
        let [lock, staging, record_file] = ["lock", "staging", "json"].map(|end| work.join(format!("{set}.{end}")));
        let lock = File::create(&lock).and_then(|file| file.lock().map(|()| file)).map_err(Error::writing(&lock))?;
        // What a killed genlab left.
        _ = fs::remove_dir_all(&staging);
        fs::create_dir(&staging).map_err(Error::writing(&staging))?;
        // Without a record, every file is the user's.
        let record = fs::read(&record_file).ok().and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
        let mut record = record.unwrap_or_default();
        record.retain(|name, _| Path::new(name).is_relative() && !name.split(['/', '\\']).any(|part| part == ".."));
        let (folder, obsolete) = (folder.to_owned(), BTreeSet::new());
        Ok(Update { folder, staging, record_file, record, obsolete, keeps_old: false, _lock: lock })
    }

    /// Where the new files go, laid out as they will be in the folder.
    pub fn staging(&self) -> &Path {
        &self.staging
    }

    /// Stages a file.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        let path = self.staging.join(name);
        create_parent(&path)?;
        fs::write(path, bytes).map_err(Error::writing(&self.folder.join(name)))
    }

    /// Whether the folder has this file, and not as it is staged.
    pub fn changes(&self, name: &str) -> bool {
        let old = self.folder.join(name);
        exists(&old) && hash(&old).ok().is_none_or(|old| hash(&self.staging.join(name)).ok() != Some(old))
    }

    /// The files of the set's last version.
    pub fn recorded(&self) -> Vec<String> {
        self.record.keys().cloned().collect()
    }

    /// These files go, unless they are staged.
    pub fn retire(&mut self, names: impl IntoIterator<Item = String>) {
        self.obsolete.extend(names);
    }

    /// Sends the old version to the attic, even if it is all genlab's.
    pub fn keep_old(&mut self) {
        self.keeps_old = true;
    }

    /// Leaves the user's files where they are, except those that are `movable`. A new file whose place is taken gets
    /// another name. Returns each such place, with where its new file will be.
    pub(crate) fn give_way(&mut self, movable: impl Fn(&str) -> bool) -> Result<Vec<(PathBuf, PathBuf)>, Error> {
        let stays = |name: &str| self.would_lose(name) && !movable(name);
        let mut displaced = Vec::new();
        for name in self.staged()?.into_iter().filter(|name| stays(name)) {
            let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
            let marks = ["genlab".to_owned()].into_iter().chain((2..).map(|number| format!("genlab-{number}")));
            let other = marks.map(|mark| format!("{stem}.{mark}.{extension}")).find(|other| !self.is_users(other));
            let other = other.expect("the numbers do not run out");
            rename(&self.staging.join(&name), &self.staging.join(&other))?;
            displaced.push((self.folder.join(name), self.folder.join(other)));
        }
        self.obsolete = self.obsolete.iter().filter(|name| !stays(name)).cloned().collect();
        Ok(displaced)
    }

    /// Moves the new files into place. If the old version is to be kept, or has a file of the user's, all of it goes
    /// to the folder `attic`, whose path is then returned.
    pub fn commit(mut self, attic: &str) -> Result<Option<PathBuf>, Error> {
        let (staged, attic) = (self.staged()?, self.folder.join(attic));
        let old: Vec<String> =
            staged.union(&self.obsolete).filter(|name| exists(&self.folder.join(name))).cloned().collect();
        let sets_aside = !old.is_empty() && self.keeps_old || old.iter().any(|name| self.would_lose(name));

        // All that takes room on the disk comes first. Until the end both versions count as genlab's, in case of a kill.
        let mut after = self.record.clone();
        after.retain(|name, _| !self.obsolete.contains(name));
        for name in &staged {
            let path = self.staging.join(name);
            let hash = hash(&path).map_err(|cause| Error::Read { path, cause })?;
            self.record.entry(name.clone()).or_default().push(hash.clone());
            after.insert(name.clone(), vec![hash]);
            create_parent(&self.folder.join(name))?;
        }
        let final_record = self.record_file.with_extension("next");
        replace(&final_record, serde_json::json!(after).to_string().as_bytes())?;
        replace(&self.record_file, serde_json::json!(self.record).to_string().as_bytes())?;
        if sets_aside {
            make_room(&attic)?;
            old.iter().try_for_each(|name| create_parent(&attic.join(name)))?;
        }

        for name in staged.union(&self.obsolete) {
            let path = self.folder.join(name);
            if sets_aside && old.contains(name) {
                rename(&path, &attic.join(name))?;
            }
            if staged.contains(name) { rename(&self.staging.join(name), &path) } else { remove(&path) }?;
        }
        rename(&final_record, &self.record_file)?;
        Ok(sets_aside.then_some(attic))
    }

    fn staged(&self) -> Result<BTreeSet<String>, Error> {
        let mut names = BTreeSet::new();
        for entry in WalkDir::new(&self.staging) {
            let entry = entry.map_err(|cause| Error::Read { path: self.staging.clone(), cause: cause.into() })?;
            if let Some(name) = entry.path().strip_prefix(&self.staging).ok().filter(|_| entry.file_type().is_file()) {
                names.insert(name.to_string_lossy().replace('\\', "/"));
            }
        }
        Ok(names)
    }

    fn is_users(&self, name: &str) -> bool {
        let path = self.folder.join(name);
        exists(&path) && !self.record.get(name).is_some_and(|known| hash(&path).is_ok_and(|it| known.contains(&it)))
    }

    fn would_lose(&self, name: &str) -> bool {
        self.is_users(name) && self.changes(name)
    }
}

impl Drop for Update {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.staging);
    }
}

/// Moves what the attic holds into its next numbered folder.
fn make_room(attic: &Path) -> Result<(), Error> {
    create_folder(attic)?;
    let names = fs::read_dir(attic).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let names: Vec<_> = names.map_err(Error::writing(attic))?;
    let number = |name: &std::ffi::OsStr| name.to_str()?.parse::<u32>().ok().map(u64::from);
    let next = attic.join((names.iter().filter_map(|name| number(name)).max().unwrap_or(0) + 1).to_string());
    for name in names.iter().filter(|name| number(name).is_none()) {
        create_folder(&next)?;
        rename(&attic.join(name), &next.join(name))?;
    }
    Ok(())
}

/// A broken link exists too.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn create_parent(path: &Path) -> Result<(), Error> {
    path.parent().map_or(Ok(()), create_folder)
}

/// A subfolder may be a link to another disk.
fn rename(from: &Path, to: &Path) -> Result<(), Error> {
    match fs::rename(from, to) {
        Err(cause) if cause.kind() == io::ErrorKind::CrossesDevices => {
            replace(to, &fs::read(from).map_err(Error::writing(to))?).and_then(|()| remove(from))
        }
        outcome => outcome.map_err(Error::writing(to)),
    }
}

/// Reads piece by piece, since results can be hundreds of megabytes.
fn hash(path: &Path) -> io::Result<String> {
    // Opening a pipe could wait for ever.
    if !path.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hex::encode(hasher.finalize()))
}
