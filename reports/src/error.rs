//! What can go wrong in reading results and writing reports.

use std::io;
use std::path::{Path, PathBuf};

/// Why results could not be read, or a report not made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{} exists already with other contents, and is kept; move it away, or choose another --out", .0.display())]
    InTheWay(PathBuf),
    #[error("{}, line {line}: {problem}", path.display())]
    Damaged { path: PathBuf, line: u64, problem: String },
    #[error("{} has format version {version}, but this genlab reads up to {known}; use a newer genlab", path.display())]
    Newer { path: PathBuf, version: u64, known: u64 },
    #[error("no configuration matches `{name}`; choose from {}", choices.join(", "))]
    Baseline { name: String, choices: Vec<String> },
    #[error("cannot start pdflatex: {0}. On Debian, it comes with texlive-latex-base and texlive-latex-recommended")]
    NoLatex(io::Error),
    #[error("pdflatex failed: {problem}; see {}", log.display())]
    Latex { problem: String, log: PathBuf },
    #[error("{0}")]
    Incomparable(String),
    #[error("cannot draw the plot `{name}`: {cause}")]
    Draw { name: &'static str, cause: String },
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| Error::Write { path: path.to_owned(), cause }
    }
}
