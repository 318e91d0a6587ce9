//! Rows stored as they finish, so that a run can resume.
//!
//! The first line names the format, the build of genlab and the experiment. Each further line is a checksum, the id of
//! the command that made the row, and the row as a JSON array. A row is reused only under that same first line, and only
//! for a cell with the same key and the same shader, workload and configuration hashes. A line that is torn or changed
//! is dropped. Memory holds only where each row lies.
//!
//! No hash covers all that an `external` program or another opaque strategy reads. So its rows serve only the command that made them, unless the
//! user vouches for the program, which continues that command.

use std::collections::HashMap;
use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use genlab_reports::{Key, Row};
use serde_json::json;

use super::Manifest;
use crate::hash::short_hash;
use crate::{Error, session};

const FORMAT_VERSION: u32 = 2;

/// The offset and the length of each row's line, by a hash of its identity.
type Places = HashMap<u64, (u64, usize)>;

pub(crate) struct Journal {
    path: PathBuf,
    /// After a failed write nothing more is added, as it would run on from a torn line.
    file: Mutex<Result<File, io::ErrorKind>>,
    earlier: Places,
    command: String,
    recalled: AtomicUsize,
    /// Once it is set, no row is recalled or stored, which ends the run.
    pub stop: Arc<AtomicBool>,
}

fn identity(row: &Row) -> (&Key, [&str; 3]) {
    (&row.key, [&row.shader_hash, &row.workload_hash, &row.config_hash])
}

fn address(places: &Places, row: &Row) -> u64 {
    places.hasher().hash_one(identity(row))
}

/// The command and the row, if the line is as it was written.
fn parse(line: &[u8]) -> Option<(&str, Row)> {
    let (checksum, rest) = str::from_utf8(line).ok()?.trim_end().split_once(' ')?;
    let (command, fields) = rest.split_once(' ').filter(|_| checksum == short_hash(rest.as_bytes()))?;
    Some((command, Row::from_fields(&serde_json::from_str::<Vec<String>>(fields).ok()?).ok()?))
}

/// Each run of a process is a command of its own. The workers of a supervisor count alike.
fn new_command() -> String {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    format!("{}-{}", session::id(), RUNS.fetch_add(1, Ordering::Relaxed))
}

impl Journal {
    pub fn open(path: &Path, manifest: &Manifest, resume_external: bool) -> Result<Journal, Error> {
        // A row does not say under which limits it was made.
        let (build, experiment) = (&manifest.genlab.build, short_hash(manifest.experiment.to_string().as_bytes()));
        let header = json!({ "format_version": FORMAT_VERSION, "build": build, "experiment": experiment });
        let header = format!("{header}\n");
        let open = || {
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            let Index { places: earlier, whole_bytes, last_command } = index(&file, &header)?;
            file.set_len(whole_bytes)?;
            if whole_bytes == 0 {
                file.write_all(header.as_bytes())?;
            }
            let command = last_command.filter(|_| resume_external).unwrap_or_else(new_command);
            Ok(Journal {
                path: path.to_owned(),
                file: Mutex::new(Ok(file)),
                earlier,
                command,
                recalled: AtomicUsize::new(0),
                stop: Arc::default(),
            })
        };
        open().map_err(Error::io("open", path))
    }

    /// The finished row for a cell of which only the key and the hashes are known. It fails once any
    /// write has, which stops the threads that would go on making rows.
    pub fn recall(&self, cell: &Row, is_opaque: bool) -> Result<Option<Row>, Error> {
        let mut line = Vec::new();
        self.with_file(|file| {
            let Some(&(offset, length)) = self.earlier.get(&address(&self.earlier, cell)) else { return Ok(()) };
            line.resize(length, 0);
            file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut line))
        })?;
        let is_valid =
            |(command, row): &(&str, Row)| identity(row) == identity(cell) && (*command == self.command || !is_opaque);
        Ok(parse(&line).filter(is_valid).map(|(_, mut row)| {
            self.recalled.fetch_add(1, Ordering::Relaxed);
            // The cell's texts are shared with other rows.
            (row.key, row.config_hash) = (cell.key.clone(), cell.config_hash.clone());
            (row.shader_hash, row.workload_hash) = (cell.shader_hash.clone(), cell.workload_hash.clone());
            row.variant_of = cell.variant_of.clone();
            row
        }))
    }

    /// How many rows it has given back.
    pub fn recalled(&self) -> usize {
        self.recalled.load(Ordering::Relaxed)
    }

    pub fn store(&self, row: &Row) -> Result<(), Error> {
        let rest = format!("{} {}", self.command, json!(row.to_fields()));
        let line = format!("{} {rest}\n", short_hash(rest.as_bytes()));
        self.with_file(|file| file.write_all(line.as_bytes()))
    }

    pub fn check_stop(&self) -> Result<(), Error> {
        if self.stop.load(Ordering::Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }

    fn with_file(&self, work: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Error> {
        self.check_stop()?;
        let mut file = self.file.lock().expect("reading and writing do not panic");
        let outcome = file.as_mut().map_err(|kind| *kind).and_then(|file| work(file).map_err(|error| error.kind()));
        outcome.map_err(|cause| {
            *file = Err(cause);
            Error::Journal { path: self.path.clone(), cause }
        })
    }
}

#[derive(Default)]
struct Index {
    places: Places,
    /// The length of the whole lines.
    whole_bytes: u64,
    /// That made a row.
    last_command: Option<String>,
}

/// Under another header it is empty.
fn index(file: &File, header: &str) -> io::Result<Index> {
    let (mut reader, mut line, mut index) = (BufReader::new(file), Vec::new(), Index::default());
    reader.read_until(b'\n', &mut line)?;
    if line != header.as_bytes() {
        return Ok(index);
    }
    loop {
        index.whole_bytes += line.len() as u64;
        line.clear();
        reader.read_until(b'\n', &mut line)?;
        if !line.ends_with(b"\n") {
            return Ok(index);
        }
        if let Some((command, row)) = parse(&line) {
            index.places.insert(address(&index.places, &row), (index.whole_bytes, line.len()));
            index.last_command = Some(command.to_owned());
        }
    }
}
