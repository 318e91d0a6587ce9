//! Named, typed constants of a heuristic, so that nothing is tuned by recompiling.

use std::fmt;
use std::ops::RangeInclusive;

/// How a text writes a comma, which on the command line would end the specification.
pub(super) const COMMA: &str = "%2C";

/// One constant of a strategy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// What the command line calls it, such as `loop-weight`.
    pub name: &'static str,
    /// The line that `genlab list` shows.
    pub summary: &'static str,
    /// Its value where a specification gives none.
    pub default: Setting,
    /// The values that it may take.
    pub domain: Domain,
    /// Whether a search for good values may vary it.
    pub tunable: bool,
}

/// The values that a parameter may take.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Domain {
    /// True or false.
    Switch,
    /// A whole number in this range.
    Integer(RangeInclusive<i64>),
    /// A number in this range.
    Real(RangeInclusive<f64>),
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Any text. It runs up to the next `:WORD=`, so it may hold other colons. `%2C` stands for a comma.
    Text,
}

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setting {
    /// The value of a switch.
    Switch(bool),
    /// A whole number.
    Integer(i64),
    /// A number.
    Real(f64),
    /// A choice, or free text.
    Text(String),
}

impl Parameter {
    /// A parameter that is true or false.
    pub fn switch(name: &'static str, summary: &'static str, default: bool) -> Self {
        Parameter { name, summary, default: Setting::Switch(default), domain: Domain::Switch, tunable: true }
    }

    /// A whole number within a range.
    pub fn integer(name: &'static str, summary: &'static str, default: i64, range: RangeInclusive<i64>) -> Self {
        Parameter { name, summary, default: Setting::Integer(default), domain: Domain::Integer(range), tunable: true }
    }

    /// A number within a range.
    pub fn real(name: &'static str, summary: &'static str, default: f64, range: RangeInclusive<f64>) -> Self {
        Parameter { name, summary, default: Setting::Real(default), domain: Domain::Real(range), tunable: true }
    }

    /// One of some words.
    pub fn choice(name: &'static str, summary: &'static str, default: &str, choices: &'static [&'static str]) -> Self {
        Parameter {
            name,
            summary,
            default: Setting::Text(default.to_owned()),
            domain: Domain::Choice(choices),
            tunable: true,
        }
    }

    /// Free text, such as a path.
    pub fn text(name: &'static str, summary: &'static str, default: &str) -> Self {
        Parameter { name, summary, default: Setting::Text(default.to_owned()), domain: Domain::Text, tunable: false }
    }

    /// Keeps it out of searches, because it is a limit or the like and no part of the heuristic.
    #[must_use]
    pub fn untuned(self) -> Self {
        Parameter { tunable: false, ..self }
    }
}

impl Domain {
    /// The value that a text stands for, if it lies in the domain.
    pub(super) fn parse(&self, text: &str) -> Option<Setting> {
        let setting = match self {
            Domain::Switch => text.to_ascii_lowercase().parse().ok().map(Setting::Switch),
            Domain::Integer(_) => text.parse().ok().map(Setting::Integer),
            Domain::Real(_) => text.parse().ok().map(Setting::Real),
            Domain::Choice(choices) => {
                let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text));
                choice.map(|&choice| Setting::Text(choice.to_owned()))
            }
            Domain::Text => Some(Setting::Text(text.replace(COMMA, ","))),
        };
        setting.filter(|setting| self.contains(setting))
    }

    pub(super) fn contains(&self, setting: &Setting) -> bool {
        match (self, setting) {
            (Domain::Switch, Setting::Switch(_)) | (Domain::Text, Setting::Text(_)) => true,
            (Domain::Integer(range), Setting::Integer(value)) => range.contains(value),
            (Domain::Real(range), Setting::Real(value)) => range.contains(value),
            (Domain::Choice(choices), Setting::Text(word)) => choices.contains(&word.as_str()),
            _ => false,
        }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Setting::Switch(value) => value.fmt(f),
            Setting::Integer(value) => value.fmt(f),
            Setting::Real(value) => value.fmt(f),
            Setting::Text(value) => value.fmt(f),
        }
    }
}

impl fmt::Display for Domain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Domain::Switch => f.write_str("true or false"),
            Domain::Integer(range) => write!(f, "an integer from {} to {}", range.start(), range.end()),
            Domain::Real(range) => write!(f, "a number from {} to {}", range.start(), range.end()),
            Domain::Choice(choices) => write!(f, "one of {}", choices.join(", ")),
            Domain::Text => f.write_str("text"),
        }
    }
}
