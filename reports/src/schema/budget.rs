//! The column `grf_budget`.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// The register budget that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(untagged)]
pub enum Budget {
    /// The most registers that a kernel may use.
    Fixed(u32),
    /// What a policy chooses: its name, and the parameters that differ from their defaults.
    Policy(Arc<str>),
}

impl Budget {
    /// `None` if a policy chooses.
    pub fn grfs(&self) -> Option<u32> {
        match *self {
            Budget::Fixed(grfs) => Some(grfs),
            Budget::Policy(_) => None,
        }
    }
}

impl From<u32> for Budget {
    fn from(grfs: u32) -> Self {
        Budget::Fixed(grfs)
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Budget::Fixed(grfs) => grfs.fmt(f),
            Budget::Policy(spec) => f.pad(spec),
        }
    }
}

impl FromStr for Budget {
    type Err = String;

    /// Whatever starts with a letter is taken for a policy, which only the program that ran it knows.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let policy = || text.starts_with(char::is_alphabetic).then(|| Budget::Policy(text.into()));
        let budget = text.parse().ok().map(Budget::Fixed).or_else(policy);
        budget.ok_or_else(|| "expected a number of registers, or a policy such as auto".to_owned())
    }
}
