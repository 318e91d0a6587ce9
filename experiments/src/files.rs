//! Small things to do with files.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use crate::Error;

/// Opens a file for reading and appending, and locks it on behalf of the output folder.
pub(crate) fn try_lock(path: &Path, folder: &Path) -> Result<File, Error> {
    let file = File::options().read(true).append(true).create(true).open(path).map_err(Error::io("create", path))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::Busy(folder.to_owned())),
        Err(TryLockError::Error(cause)) => Err(Error::io("lock", path)(cause)),
    }
}

pub(crate) fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
