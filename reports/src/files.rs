//! Writing `results.csv` and `timings.csv`, and files in general.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::text::guard;
use crate::{Column, Error, Group, Row};

pub const RESULTS_FILE: &str = "results.csv";
pub const TIMINGS_FILE: &str = "timings.csv";

/// Writes [`RESULTS_FILE`] in `folder`.
pub fn write_results(rows: &[Row], folder: &Path) -> Result<(), Error> {
    write(rows, &folder.join(RESULTS_FILE), |group| group != Group::Timing)
}

/// Writes [`TIMINGS_FILE`] in `folder`.
pub fn write_timings(rows: &[Row], folder: &Path) -> Result<(), Error> {
    write(rows, &folder.join(TIMINGS_FILE), |group| matches!(group, Group::Key | Group::Timing))
}

fn write(rows: &[Row], path: &Path, wanted: impl Fn(Group) -> bool) -> Result<(), Error> {
    let columns: Vec<&Column> = Column::all().iter().filter(|column| wanted(column.group)).collect();
    replace_with(path, |file| {
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(columns.iter().map(|column| column.name))?;
        for row in rows {
            let field = |column: &&Column| match column.metric() {
                Some(_) => column.text(row),
                None => guard(column.text(row)),
            };
            writer.write_record(columns.iter().map(field))?;
        }
        writer.flush()
    })
}

/// Writes all of a file or nothing. A link is written through, and so is a device or a pipe.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    match fs::metadata(path) {
        Ok(old) if old.is_file() && !old.permissions().readonly() && !path.starts_with("/dev") => {
            let target = fs::canonicalize(path).map_err(Error::writing(path))?;
            replace_with(&target, |file| file.set_permissions(old.permissions()).and_then(|()| file.write_all(bytes)))
        }
        Err(_) if !path.is_symlink() => replace(path, bytes),
        _ => fs::write(path, bytes).map_err(Error::writing(path)),
    }
}

/// Writes files that are the user's from then on, with their folders: all of them, or after a failure none.
/// One that is there already must have the same contents. `files` is gone through twice, so that few are in memory.
pub fn add_files<B: AsRef<[u8]>>(files: impl Iterator<Item = (PathBuf, impl Fn() -> B)> + Clone) -> Result<(), Error> {
    for (path, contents) in files.clone().filter(|(path, _)| path.symlink_metadata().is_ok()) {
        if !(path.is_file() && fs::read(&path).is_ok_and(|bytes| bytes == contents().as_ref())) {
            return Err(Error::InTheWay(path));
        }
    }
    let mut made: Vec<PathBuf> = Vec::new();
    let outcome = files.filter(|(path, _)| !path.exists()).try_for_each(|(path, contents)| {
        let absent: Vec<_> = path.ancestors().take_while(|it| it.symlink_metadata().is_err()).collect();
        made.extend(absent.into_iter().rev().map(Path::to_owned));
        path.parent().map_or(Ok(()), create_folder).and_then(|()| replace(&path, contents().as_ref()))
    });
    if outcome.is_err() {
        made.iter().rev().for_each(|path| _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path)));
    }
    outcome
}

pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace_with(path, |file| file.write_all(bytes))
}

/// Writes beside the file and then renames, so that neither a kill nor a full disk leaves half of it.
pub(crate) fn replace_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(path);
    // Its own files would be readable by their owner alone.
    let partial = tempfile::Builder::new().prefix(".genlab-").make_in(folder, |path| File::create_new(path));
    let mut partial = partial.map_err(Error::writing(path))?;
    fill(partial.as_file_mut()).and_then(|()| Ok(partial.persist(path).map(drop)?)).map_err(Error::writing(path))
}

pub(crate) fn create_folder(folder: &Path) -> Result<(), Error> {
    fs::create_dir_all(folder).map_err(Error::writing(folder))
}

/// Removes a file, if it is there.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(Error::writing(path)(cause)),
        _ => Ok(()),
    }
}
