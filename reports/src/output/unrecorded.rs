//! Recognises a report that has no record of its files: genlab 0.1 wrote it, or it was copied without its work folder.
//!
//! This is a guess, so what it recognises is only ever moved aside.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::latex::{PDF_FILE, TEX_FILE};
use super::{MACROS, PAGE, REPLAYS, SUMMARY_DATA, SUMMARY_TEXT, report_files, shader_db};
use crate::RESULTS_FILE;

pub(super) struct Unrecorded {
    folder: PathBuf,
    /// When its last file was written, unless the files' times are those of a copy.
    finished: Option<SystemTime>,
}

impl Unrecorded {
    /// `None` unless the folder has the file that no one but a report would write.
    pub fn find(folder: &Path) -> Option<Self> {
        let times = [RESULTS_FILE, SUMMARY_DATA, REPLAYS, PAGE].map(|name| modified(&folder.join(name)));
        let are_original = times[0].is_some() && times.is_sorted() && times[1] < times[3];
        times[2].map(|_| Unrecorded { folder: folder.to_owned(), finished: times[3].filter(|_| are_original) })
    }

    /// Those of its files that have fixed names. Its logs cannot be told from copies that the user has saved.
    pub fn files(&self) -> impl Iterator<Item = String> {
        report_files().filter(|name| self.has(name))
    }

    /// Whether this file looks as the report left it.
    pub fn has(&self, name: &str) -> bool {
        let path = self.folder.join(name);
        let is_later = name != PDF_FILE && self.finished.is_some_and(|finished| modified(&path) > Some(finished));
        !is_later
            && path.is_file()
            && fs::read(&path).is_ok_and(|it| looks_written(name, &String::from_utf8_lossy(&it)))
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok()
}

fn looks_written(name: &str, text: &str) -> bool {
    let (first, last) = (text.lines().next().unwrap_or(""), text.lines().last().unwrap_or(""));
    match (name, name.rsplit('.').next().unwrap_or("")) {
        (PAGE, _) => text.contains("Simulated by genlab") && last.ends_with("</html>"),
        (TEX_FILE, _) => {
            first.starts_with("\\documentclass")
                && text.contains("\\input{tables/macros}\n\\setlength")
                && last == "\\end{document}"
        }
        // pdflatex notes the name of each picture.
        (PDF_FILE, _) => text.contains("/PTEX.FileName (./plots/"),
        (MACROS, _) => first.starts_with("% \\genlab{KEY}") && last.contains("\\def\\csname genlab:"),
        (SUMMARY_TEXT, _) => {
            text.lines().nth(1).is_some_and(|line| line.starts_with("Shaders that spill in some cell"))
        }
        (_, "txt") => first.starts_with(shader_db::MARK) && (last == first || last.ends_with(" sends")),
        (_, "tex") => first.starts_with("% ") && last == "\\end{tabular}",
        (_, "md") => first.starts_with("**") && last.ends_with('|'),
        (_, "csv") => first.contains(',') && last.contains(','),
        (_, "svg") => last.ends_with("</svg>"),
        (_, "pdf") => text.contains("svg2pdf"),
        (_, "png") => first.ends_with("PNG"),
        _ => false,
    }
}
