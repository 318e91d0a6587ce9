//! Rows stored as they finish, so that a run can resume.
//!
//! The first line names the format and the build of genlab, and each further line is a row as a
//! JSON array. A row is reused only by that same build, and only for a cell with the same key and
//! the same shader, workload and configuration hashes. A line that a kill tore is dropped.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use genlab_reports::{Key, Row};
use serde_json::json;

use crate::Error;

const FORMAT_VERSION: u32 = 1;

type Identity = (Key, [Arc<str>; 3]);

pub(crate) struct Journal {
    path: PathBuf,
    file: Mutex<File>,
    earlier: HashMap<Identity, Row>,
}

fn identity(row: &Row) -> Identity {
    (row.key.clone(), [&row.shader_hash, &row.workload_hash, &row.config_hash].map(Arc::clone))
}

impl Journal {
    pub fn open(path: &Path, build: &str) -> Result<Journal, Error> {
        let header = format!("{}\n", json!({ "format_version": FORMAT_VERSION, "build": build }));
        let open = || {
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            let (rows, whole_bytes) = read(&file, &header)?;
            file.set_len(whole_bytes)?;
            if whole_bytes == 0 {
                file.write_all(header.as_bytes())?;
            }
            Ok(Journal { path: path.to_owned(), file: Mutex::new(file), earlier: rows })
        };
        open().map_err(Error::io("open", path))
    }

    /// The finished row for a cell of which only the key and the hashes are known.
    pub fn recall(&self, cell: &Row) -> Option<&Row> {
        self.earlier.get(&identity(cell))
    }

    pub fn store(&self, row: &Row) -> Result<(), Error> {
        let line = format!("{}\n", json!(row.to_fields()));
        let mut file = self.file.lock().expect("writing does not panic");
        file.write_all(line.as_bytes()).map_err(Error::io("write", &self.path))
    }
}

/// The rows, and the length of the whole lines. Under another header there are none of either.
fn read(file: &File, header: &str) -> io::Result<(HashMap<Identity, Row>, u64)> {
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    let mut rows = HashMap::new();
    let mut whole_bytes = reader.read_until(b'\n', &mut line)?;
    if line != header.as_bytes() {
        return Ok((rows, 0));
    }
    loop {
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            return Ok((rows, whole_bytes as u64));
        }
        whole_bytes += line.len();
        let fields = serde_json::from_slice::<Vec<String>>(&line).ok();
        rows.extend(fields.and_then(|fields| Row::from_fields(&fields).ok()).map(|row| (identity(&row), row)));
    }
}
