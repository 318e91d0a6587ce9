//! Picks suites, shaders and stages by name.

use genlab_corpus::ShaderFile;
use genlab_reports::Stage;
use glob::{MatchOptions, Pattern};
use serde::Serialize;

use crate::Error;

/// Narrows a corpus. A list that is empty leaves all in. Names may hold `*`, `?` and `[...]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Filter {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suite: Vec<String>,
    /// `NAME` or `SUITE/NAME`, in which the extensions may be left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shader: Vec<String>,
    /// Suites and shaders to leave out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stage: Vec<Stage>,
}

/// A name that is no valid pattern stands for itself.
fn matches(pattern: &str, text: &str) -> bool {
    let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    pattern == text || Pattern::new(pattern).is_ok_and(|pattern| pattern.matches_with(text, options))
}

fn matches_file(pattern: &str, file: &ShaderFile) -> bool {
    let full = format!("{}/{}", file.suite, file.name);
    let ends = full.match_indices('.').map(|(at, _)| at).filter(|&at| at > file.suite.len()).chain([full.len()]);
    let start = if pattern.contains('/') { 0 } else { file.suite.len() + 1 };
    ends.into_iter().any(|end| matches(pattern, &full[start..end]))
}

impl Filter {
    pub(super) fn admits_suite(&self, suite: &str) -> bool {
        let is_among = |patterns: &[String]| patterns.iter().any(|pattern| matches(pattern, suite));
        (self.suite.is_empty() || is_among(&self.suite)) && !is_among(&self.exclude)
    }

    pub(crate) fn admits(&self, file: &ShaderFile) -> bool {
        let is_among = |patterns: &[String]| patterns.iter().any(|pattern| matches_file(pattern, file));
        self.admits_suite(&file.suite) && (self.shader.is_empty() || is_among(&self.shader)) && !is_among(&self.exclude)
    }

    /// A file that cannot be read has no stage, and stays in so that it is reported.
    pub(crate) fn admits_stage(&self, stage: Option<Stage>) -> bool {
        self.stage.is_empty() || stage.is_none_or(|stage| self.stage.contains(&stage))
    }

    /// A name that picks nothing is most likely mistyped.
    pub(super) fn check(&self, files: &[ShaderFile], suites: &[&str]) -> Result<(), Error> {
        if let Some(idle) = self.suite.iter().find(|pattern| !matches_some_suite(pattern, suites)) {
            return Err(Error::Selection(format!("no suite matches `{idle}`; there are {}", suites.join(", "))));
        }
        match self.shader.iter().find(|pattern| !matches_some_file(pattern, files)) {
            Some(idle) => {
                Err(Error::Selection(format!("no shader matches `{idle}`; `genlab corpus list PATH` shows them")))
            }
            None => Ok(()),
        }
    }

    /// The exclusions that match nothing.
    pub(super) fn idle_exclusions(&self, files: &[ShaderFile], suites: &[&str]) -> impl Iterator<Item = &String> {
        self.exclude.iter().filter(|pattern| !matches_some_suite(pattern, suites) && !matches_some_file(pattern, files))
    }
}

fn matches_some_suite(pattern: &str, suites: &[&str]) -> bool {
    suites.iter().any(|suite| matches(pattern, suite))
}

fn matches_some_file(pattern: &str, files: &[ShaderFile]) -> bool {
    files.iter().any(|file| matches_file(pattern, file))
}
