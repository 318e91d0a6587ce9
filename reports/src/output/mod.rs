//! The files of a report. What an earlier report wrote and this one lacks is removed, so none is ever out of date.
//! A file of the user's stays where it is.

mod html;
mod latex;
mod plain;
mod shader_db;
mod unrecorded;

use std::fs;
use std::path::{Path, PathBuf};

use itertools::iproduct;

pub use self::latex::{check_latex, write_pdf};
use self::unrecorded::Unrecorded;
use crate::commands::Replays;
use crate::files::{create_folder, replace, replace_with};
use crate::plot::{self, figures};
use crate::tables::{self, CaptionedTable};
use crate::text::{guard, markdown};
use crate::{Error, Summary, Update, WORK_FOLDER};

const TABLE_EXTENSIONS: [&str; 3] = ["tex", "md", "csv"];
const SUMMARY_TEXT: &str = "summary.txt";
const SUMMARY_DATA: &str = "summary.csv";
const PAGE: &str = "report.html";
const TABLES: &str = "tables";
const PLOTS: &str = "plots";
const MACROS: &str = "tables/macros.tex";
const REPLAYS: &str = "tables/replay.csv";
/// The name of a report's files as a set.
const SET: &str = "report";
/// Takes a report that came without a record of its files.
const ATTIC: &str = "previous-report";

/// Where a report's files went.
#[non_exhaustive]
pub struct Reported {
    pub page: PathBuf,
    pub pdf: Option<PathBuf>,
    /// Each file of the user's that has the name of one of the report's, and where that one is instead.
    pub displaced: Vec<(PathBuf, PathBuf)>,
    /// Where the old report is, if nothing proved it to be genlab's and unchanged.
    pub set_aside: Option<PathBuf>,
}

/// Every file but the logs that a report may have, as a path in its folder.
pub fn report_files() -> impl Iterator<Item = String> {
    let tables = iproduct!([TABLES], tables::ALL.map(|table| table.0), TABLE_EXTENSIONS);
    let plots = iproduct!([PLOTS], figures::FIGURES.map(|figure| figure.0), plot::EXTENSIONS);
    let single = [PAGE, latex::TEX_FILE, latex::PDF_FILE, SUMMARY_TEXT, SUMMARY_DATA, MACROS, REPLAYS];
    let several = tables.chain(plots).map(|(folder, name, extension)| format!("{folder}/{name}.{extension}"));
    single.map(str::to_owned).into_iter().chain(several)
}

/// Writes the summary, tables, plots, logs, `report.html` and `report.tex` into `folder`, or after a failure nothing.
pub fn write_report(summary: &Summary, folder: &Path, with_pdf: bool) -> Result<Reported, Error> {
    let update = Update::begin(folder, SET)?;
    write_files(summary, update.staging())?;
    if with_pdf {
        write_pdf(update.staging()).map_err(|error| keep_log(error, folder))?;
    }
    publish(update, folder, with_pdf)
}

/// Removes the report in `folder`, since its results are going. Returns [`Reported::set_aside`].
pub fn remove_report(folder: &Path) -> Result<Option<PathBuf>, Error> {
    Ok(publish(Update::begin(folder, SET)?, folder, false)?.set_aside)
}

fn publish(mut update: Update, folder: &Path, with_pdf: bool) -> Result<Reported, Error> {
    let recorded = update.recorded();
    let unrecorded = recorded.is_empty().then(|| Unrecorded::find(folder)).flatten();
    update.retire(recorded);
    update.retire(unrecorded.iter().flat_map(Unrecorded::files));
    let displaced = update.give_way(|name| unrecorded.as_ref().is_some_and(|report| report.has(name)))?;
    let place = |name| {
        let path = folder.join(name);
        displaced.iter().find(|(taken, _)| *taken == path).map_or(path, |(_, other)| other.clone())
    };
    let (page, pdf) = (place(PAGE), with_pdf.then(|| place(latex::PDF_FILE)));
    Ok(Reported { page, pdf, displaced, set_aside: update.commit(ATTIC)? })
}

/// Saves pdflatex's log from the staging folder, which is about to go.
fn keep_log(mut error: Error, folder: &Path) -> Error {
    if let Error::Latex { log, .. } = &mut error {
        let staged = std::mem::replace(log, folder.join(WORK_FOLDER).join("report.log"));
        _ = fs::rename(staged, log);
    }
    error
}

fn write_files(summary: &Summary, folder: &Path) -> Result<(), Error> {
    let (table_folder, plots, page) = (folder.join(TABLES), folder.join(PLOTS), folder.join(PAGE));
    create_folder(&table_folder).and_then(|()| create_folder(&plots))?;
    replace(&folder.join(SUMMARY_TEXT), summary.to_string().as_bytes())?;
    replace(&folder.join(SUMMARY_DATA), &summary.data().to_csv())?;

    let tables = tables::all(summary);
    tables.iter().try_for_each(|captioned| write_table(captioned, &table_folder))?;
    replace(&folder.join(MACROS), latex::macros(summary, &tables).as_bytes())?;
    write_replays(summary, &folder.join(REPLAYS))?;

    let figures = figures::all(summary);
    let pictures = figures.iter().map(|figure| figure.write(&plots)).collect::<Result<Vec<_>, _>>()?;

    shader_db::write_all(summary, &folder.join(shader_db::FOLDER))?;
    replace(&folder.join(latex::TEX_FILE), latex::document(summary, &tables, &figures).as_bytes())?;
    replace(&page, html::page(summary, &tables, &figures, &pictures).as_bytes())
}

fn write_table(captioned: &CaptionedTable, folder: &Path) -> Result<(), Error> {
    let page =
        format!("**{}.** {}\n\n{}", captioned.title, markdown(&captioned.caption), captioned.table.to_markdown());
    let contents = [latex::fragment(captioned).into_bytes(), page.into_bytes(), captioned.table.to_csv()];
    let mut files = TABLE_EXTENSIONS.into_iter().zip(contents);
    files.try_for_each(|(extension, bytes)| {
        replace(&folder.join(captioned.name).with_added_extension(extension), &bytes)
    })
}

/// A line for each row of the results, in their order.
fn write_replays(summary: &Summary, path: &Path) -> Result<(), Error> {
    replace_with(path, |file| {
        let (mut writer, mut replays) = (csv::Writer::from_writer(file), Replays::new(summary.study));
        writer.write_record(["status", "command"])?;
        for row in summary.rows {
            writer.write_record([row.status.name(), &guard(replays.command(&row.key))])?;
        }
        writer.flush()
    })
}
