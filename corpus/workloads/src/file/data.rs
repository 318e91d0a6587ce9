//! The files of raw bytes or PNG that a workload file points to.

use std::path::Path;

use genlab_diagnostics::document::{Located, Read, Text};

/// The largest buffer or image. Every cell of an experiment copies and compares it.
pub const MAX_GIVEN_BYTES: u32 = 256 << 20;

/// The contents of the file that a string names.
pub fn file(given: &Text, folder: &Path) -> Read<Vec<u8>> {
    let name = given.get_ref();
    let path = folder.join(name);
    let unreadable = |error| given.problem(format!("cannot read `{name}`: {error}"));
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() || metadata.len() > MAX_GIVEN_BYTES.into() {
        return Err(given.problem(format!("`{name}` must be a file of at most {MAX_GIVEN_BYTES} bytes")));
    }
    std::fs::read(path).map_err(unreadable)
}
