//! `results.csv` and `timings.csv`.
//!
//! Columns are found by name, so a file with more of them, or in another order, still loads.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::schema::Interner;
use crate::table::{guard, unguard};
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

pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    replace_with(path, |file| file.write_all(bytes))
}

/// Writes beside the file and then renames, so that an interrupted run leaves no half of a file.
fn replace_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), Error> {
    let partial = path.with_added_extension("partial");
    let written = File::create(&partial).and_then(|mut file| fill(&mut file));
    written.and_then(|()| fs::rename(&partial, path)).map_err(Error::writing(path))
}

/// Reads [`RESULTS_FILE`] in `folder`. The rows have no times.
pub fn read_results(folder: &Path) -> Result<Vec<Row>, Error> {
    let path = folder.join(RESULTS_FILE);
    let damaged = |line, problem| Error::Damaged { path: path.clone(), line, problem };
    let unreadable = |error: csv::Error| {
        let line = error.position().map_or(1, csv::Position::line);
        match error.kind() {
            csv::ErrorKind::Utf8 { .. } => damaged(line, "the text is not UTF-8; save the file as CSV UTF-8".into()),
            csv::ErrorKind::UnequalLengths { expected_len, len, .. } => {
                damaged(line, format!("the row has {len} fields, but the header has {expected_len}"))
            }
            _ => Error::Read { path: path.clone(), cause: error.into() },
        }
    };
    let mut reader = csv::Reader::from_path(&path).map_err(unreadable)?;
    let columns = locate_columns(reader.headers().map_err(unreadable)?).map_err(|problem| damaged(1, problem))?;

    let (mut rows, mut lines, mut texts) = (Vec::new(), Vec::new(), Interner::default());
    let mut record = csv::StringRecord::new();
    while reader.read_record(&mut record).map_err(unreadable)? {
        let line = record.position().map_or(0, csv::Position::line);
        let fields = columns.iter().map(|&(column, index)| (column, unguard(&record[index])));
        rows.push(Row::parse(fields, &mut texts).map_err(|problem| damaged(line, problem))?);
        lines.push(line);
    }
    let mut keys = HashSet::new();
    if let Some(repeat) = rows.iter().position(|row| !keys.insert(&row.key)) {
        let name = rows[repeat].key.shader_name();
        return Err(damaged(lines[repeat], format!("this cell of {name} has an earlier row too")));
    }
    Ok(rows)
}

/// Each column of the results with its place in the header.
fn locate_columns(header: &csv::StringRecord) -> Result<Vec<(&'static Column, usize)>, String> {
    let locate = |column: &'static Column| match header.iter().position(|name| name.trim() == column.name) {
        Some(index) => Ok((column, index)),
        None if header.is_empty() => Err("the file is empty".to_owned()),
        None if header.len() == 1 => Err("the header's names are not separated by commas".to_owned()),
        None => Err(format!("the column `{}` is missing", column.name)),
    };
    Column::all().iter().filter(|column| column.group != Group::Timing).map(locate).collect()
}
