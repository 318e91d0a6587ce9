//! A small table that prints aligned or as CSV, and the rule that keeps text from becoming a formula.

use std::fmt;

/// A spreadsheet would evaluate a field that starts with one of these.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Looking past apostrophes keeps the guard reversible.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(FORMULA_STARTS)
}

/// Puts an apostrophe before text that a spreadsheet would evaluate.
pub(crate) fn guard(text: String) -> String {
    if needs_guard(&text) { format!("'{text}") } else { text }
}

/// The inverse of [`guard`].
pub(crate) fn unguard(field: &str) -> &str {
    field.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(field)
}

/// The text on one line, with nothing that a terminal or XML would act on.
pub(crate) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// Columns of text, then columns of numbers.
pub(crate) struct Table {
    header: Vec<String>,
    text_columns: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new<'a>(texts: impl IntoIterator<Item = &'a str>, numbers: impl IntoIterator<Item = &'a str>) -> Self {
        let mut header: Vec<String> = texts.into_iter().map(str::to_owned).collect();
        let text_columns = header.len();
        header.extend(numbers.into_iter().map(str::to_owned));
        Table { header, text_columns, rows: Vec::new() }
    }

    pub fn push(&mut self, row: impl IntoIterator<Item = String>) {
        let row: Vec<String> = row.into_iter().collect();
        assert_eq!(row.len(), self.header.len(), "a row has one field for each column");
        self.rows.push(row);
    }

    pub fn to_csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in [&self.header].into_iter().chain(&self.rows) {
            let (texts, numbers) = row.split_at(self.text_columns);
            let fields = texts.iter().cloned().map(guard).chain(numbers.iter().cloned());
            writer.write_record(fields).expect("rows are equally long, and memory takes any write");
        }
        writer.into_inner().expect("memory takes any write")
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = || [&self.header].into_iter().chain(&self.rows);
        let width = |column: usize| lines().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.header.len()).map(width).collect();
        for row in lines() {
            let aligned = row.iter().zip(&widths).enumerate().map(|(column, (field, &width))| match &**field {
                _ if column < self.text_columns => format!("{:width$}", printable(field)),
                "" => format!("{:>width$}", "-"),
                _ => format!("{field:>width$}"),
            });
            writeln!(f, "{}", aligned.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
