//! Reading `results.csv` and `timings.csv`, also as a spreadsheet has saved them again.
//!
//! Columns are found by name, so a file with more of them, or in another order, still loads. So does one with
//! semicolons or tabs, and then decimal commas, and one with a `sep=` line or with spaces after its separators.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::schema::Interner;
use crate::text::unguard;
use crate::{Column, Error, Group, Metric, RESULTS_FILE, Row, TIMINGS_FILE, manifest};

/// The columns that every file must have. This list never grows: a column that is added later
/// is empty in files that lack it, so that those still open.
const REQUIRED: &str = "suite shader entry device simd_requested grf_budget allocator scheduler post_scheduler seed
    workload_seed shader_hash workload_hash config_hash stage simd status detail instructions code_bytes sends loops
    copies remats bank_conflicts static_cycles spills fills spill_bytes fill_bytes spill_cost scratch_bytes
    private_bytes max_pressure mean_pressure grf_used cycles invocations cycles_per_invocation executed_instructions
    executed_spills executed_fills stall_dependence stall_false_dependence stall_pipe stall_bank_conflict stall_memory
    stall_scratch stall_sampler stall_barrier coverage solver_status solver_cost solver_bound repair_spills
    frontend_ms select_ms schedule_ms allocate_ms compile_ms simulate_ms";

/// Reads [`RESULTS_FILE`] in `folder`. The rows have no times.
pub fn read_results(folder: &Path) -> Result<Vec<Row>, Error> {
    manifest::refuse_newer(folder)?;
    let path = folder.join(RESULTS_FILE);
    let (mut rows, mut lines) = (Vec::new(), Vec::new());
    let wanted = |group| group != Group::Timing;
    each_row(&path, wanted, |row, line| {
        rows.push(row);
        lines.push(line);
    })?;
    let mut keys = FxHashSet::with_capacity_and_hasher(rows.len(), Default::default());
    if let Some(repeat) = rows.iter().position(|row| !keys.insert(&row.key)) {
        let problem = format!("this cell of {} has an earlier row too", rows[repeat].key.shader_name());
        return Err(Error::Damaged { path, line: lines[repeat], problem });
    }
    Ok(rows)
}

/// Gives the rows their times from [`TIMINGS_FILE`], if `folder` has one.
pub fn read_timings(rows: &mut [Row], folder: &Path) -> Result<(), Error> {
    let path = folder.join(TIMINGS_FILE);
    if !path.exists() {
        return Ok(());
    }
    let times: Vec<Metric> = Metric::ALL.iter().copied().filter(|metric| metric.group() == Group::Timing).collect();
    let mut targets: FxHashMap<_, _> = rows.iter_mut().map(|row| (&row.key, &mut row.metrics)).collect();
    let wanted = |group| matches!(group, Group::Key | Group::Timing);
    each_row(&path, wanted, |timed, _| {
        if let Some(metrics) = targets.get_mut(&timed.key) {
            metrics.extend(times.iter().filter_map(|&metric| Some((metric, timed.metrics.get(metric)?))));
        }
    })
}

/// Gives `take` each row with its line.
fn each_row(path: &Path, wanted: impl Fn(Group) -> bool, mut take: impl FnMut(Row, u64)) -> Result<(), Error> {
    let damaged = |line, problem| Error::Damaged { path: path.to_owned(), line, problem };
    let unopened = |cause| Error::Read { path: path.to_owned(), cause };
    let mut file = BufReader::with_capacity(1 << 16, File::open(path).map_err(unopened)?);
    let Dialect { skipped, delimiter, ending, is_padded } = Dialect::read(&mut file).map_err(unopened)?;
    let line_at = |position: Option<&csv::Position>| skipped + position.map_or(1, csv::Position::line);
    let unreadable = |error: csv::Error| match error.kind() {
        csv::ErrorKind::Utf8 { pos, .. } => {
            damaged(line_at(pos.as_ref()), "the text is not UTF-8; save the file as CSV UTF-8".into())
        }
        _ => unopened(error.into()),
    };
    let (text, trim): (Box<dyn Read>, _) = match is_padded {
        true => (Box::new(io::Cursor::new(unpadded(file, delimiter).map_err(unopened)?)), csv::Trim::All),
        false => (Box::new(file), csv::Trim::None),
    };
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).terminator(ending).trim(trim).flexible(true).from_reader(text);
    let header = reader.headers().map_err(unreadable)?.clone();
    let columns = locate_columns(&header, wanted).map_err(|problem| damaged(line_at(None), problem))?;

    let (mut record, mut texts) = (csv::StringRecord::new(), Interner::default());
    while reader.read_record(&mut record).map_err(unreadable)? {
        let line = line_at(record.position());
        if record.as_slice().trim_ascii().is_empty() {
            continue;
        }
        if record.len() != header.len() {
            return Err(damaged(
                line,
                format!("the row has {} fields, but the header has {}", record.len(), header.len()),
            ));
        }
        let field = |&(column, index): &(&'static Column, usize)| {
            let text = &record[index];
            let text = if index + 1 == record.len() { text.strip_suffix('\r').unwrap_or(text) } else { text };
            let has_commas = delimiter != b',' && column.metric().is_some();
            (column, if has_commas { Cow::Owned(text.replace(',', ".")) } else { Cow::Borrowed(unguard(text)) })
        };
        take(Row::parse(columns.iter().map(field), &mut texts).map_err(|problem| damaged(line, problem))?, line);
    }
    Ok(())
}

/// How a file was saved.
struct Dialect {
    /// The lines before the header.
    skipped: u64,
    delimiter: u8,
    ending: csv::Terminator,
    /// Whether the header has spaces around its names. Only then are spaces no part of a field.
    is_padded: bool,
}

impl Dialect {
    /// Leaves the file at its header.
    fn read(file: &mut impl BufRead) -> io::Result<Dialect> {
        let start = file.fill_buf()?;
        // csv counts a line too few after CRLF, so it is told of line feeds alone, and the last field is trimmed.
        let (end, ending) =
            if start.contains(&b'\n') { (b'\n', csv::Terminator::Any(b'\n')) } else { (b'\r', csv::Terminator::CRLF) };
        let mut lines = start.split_inclusive(|&byte| byte == end);
        let first = lines.next().unwrap_or_default();
        let declaration = String::from_utf8_lossy(first).to_ascii_lowercase();
        let declared = declaration.trim_start_matches(['\u{feff}', '"']).strip_prefix("sep=");
        let (header, skipped) = if declared.is_some() { (lines.next().unwrap_or_default(), 1) } else { (first, 0) };
        // A spreadsheet may keep the line and yet save with another separator.
        let declared = declared.and_then(|rest| rest.bytes().next()).filter(|byte| header.contains(byte));
        let delimiter = declared.or(header.iter().copied().find(|byte| b",;\t".contains(byte))).unwrap_or(b',');
        let is_padded = header.windows(2).any(|pair| pair == [delimiter, b' '] || pair == [b' ', delimiter]);
        let length = first.len();
        file.consume(length * skipped);
        Ok(Dialect { skipped: skipped as u64, delimiter, ending, is_padded })
    }
}

/// The text without the spaces that open its fields, after which csv would not see a quote as one.
fn unpadded(mut file: impl Read, delimiter: u8) -> io::Result<Vec<u8>> {
    let (mut text, mut is_quoted, mut at_start) = (Vec::new(), false, true);
    file.read_to_end(&mut text)?;
    text.retain(|&byte| {
        let is_padding = at_start && byte == b' ';
        is_quoted ^= byte == b'"';
        at_start = is_padding || !is_quoted && [delimiter, b'\n', b'\r'].contains(&byte);
        !is_padding
    });
    Ok(text)
}

/// Each wanted column that the header has, with its place there.
fn locate_columns(
    header: &csv::StringRecord,
    wanted: impl Fn(Group) -> bool,
) -> Result<Vec<(&'static Column, usize)>, String> {
    let mut columns = Vec::new();
    for column in Column::all().iter().filter(|column| wanted(column.group)) {
        columns.extend(locate(header, column.name)?.map(|index| (column, index)));
    }
    Ok(columns)
}

/// `None` for a column that is newer than the file.
fn locate(header: &csv::StringRecord, name: &str) -> Result<Option<usize>, String> {
    let mut places = (0..header.len()).filter(|&index| header[index].trim().eq_ignore_ascii_case(name));
    match (places.next(), places.next()) {
        (Some(index), None) => Ok(Some(index)),
        (Some(_), Some(_)) => Err(format!("there are two columns `{name}`")),
        _ if header.is_empty() => Err("the file is empty".to_owned()),
        _ if header.len() == 1 => Err("the header's names are not separated by commas, semicolons or tabs".to_owned()),
        _ if REQUIRED.split_whitespace().any(|required| required == name) => {
            Err(format!("the column `{name}` is missing"))
        }
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::{Column, REQUIRED, locate};

    #[test]
    fn no_column_of_the_first_release_is_gone_and_a_later_one_may_be_absent() {
        let header: csv::StringRecord = REQUIRED.split_whitespace().collect();
        for name in &header {
            assert!(Column::all().iter().any(|column| column.name == name), "`{name}` is gone");
        }
        assert_eq!(locate(&header, "added_later"), Ok(None));
    }
}
