//! The column `simd_requested`.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// The SIMD width that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
#[non_exhaustive]
pub enum Width {
    X8,
    X16,
    X32,
    /// What Mesa's rule chooses.
    Auto,
    /// What another policy chooses: its name, and the parameters that differ from their defaults.
    Policy(Arc<str>),
}

impl Width {
    /// Those that every genlab knows.
    pub const BUILTIN: [Width; 4] = [Width::X8, Width::X16, Width::X32, Width::Auto];

    /// As the result files spell it.
    pub fn name(&self) -> &str {
        match self {
            Width::X8 => "8",
            Width::X16 => "16",
            Width::X32 => "32",
            Width::Auto => "auto",
            Width::Policy(spec) => spec,
        }
    }

    /// `None` if a policy chooses.
    pub fn lanes(&self) -> Option<u32> {
        self.name().parse().ok()
    }

    /// The fixed width of so many lanes, if there is one.
    pub fn of_lanes(lanes: u32) -> Option<Width> {
        Width::BUILTIN.into_iter().find(|width| width.lanes() == Some(lanes))
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Width {
    type Err = String;

    /// Whatever else starts with a letter is taken for a policy, which only the program that ran it knows.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let builtin = Width::BUILTIN.into_iter().find(|width| width.name().eq_ignore_ascii_case(text));
        let policy = || text.starts_with(char::is_alphabetic).then(|| Width::Policy(text.into()));
        builtin.or_else(policy).ok_or_else(|| "expected one of 8, 16, 32, auto, or another width policy".to_owned())
    }
}

impl From<Width> for String {
    fn from(width: Width) -> String {
        width.name().to_owned()
    }
}

impl TryFrom<String> for Width {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
