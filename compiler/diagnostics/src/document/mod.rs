//! Versioned TOML files, read through serde. Values are [`Spanned`], so that later checks can name their line too.

mod list;
mod value;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde::de::DeserializeOwned;
pub use toml::Spanned;
use toml::de::{DeTable, Deserializer, ValueDeserializer};

pub use self::list::{List, each};
pub use self::value::Value;
use crate::{did_you_mean, excerpt};

pub type Text = Spanned<String>;
pub type Integer = Spanned<i64>;
/// A table whose keys are the user's names.
pub type Table<T> = BTreeMap<Text, Spanned<T>>;

pub struct Problem {
    /// A byte offset in the file.
    at: usize,
    text: String,
}

pub type Read<T> = Result<T, Problem>;

/// A problem as it is shown: with its line, and a caret under its place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}\n{excerpt}")]
pub struct Complaint {
    line: usize,
    problem: String,
    excerpt: String,
}

/// Deserialises a file whose `format_version` is at most `newest`, and gives `check` its other keys.
pub fn read_document<F: DeserializeOwned, T>(
    text: &str,
    newest: u32,
    check: impl FnOnce(F) -> Read<T>,
) -> Result<T, Complaint> {
    let text = text.trim_start_matches('\u{feff}');
    deserialize(text, newest).and_then(check).map_err(|Problem { at, text: problem }| Complaint {
        line: 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count(),
        problem,
        excerpt: excerpt(text, at..at),
    })
}

fn deserialize<F: DeserializeOwned>(text: &str, newest: u32) -> Read<F> {
    let mut root = DeTable::parse(text)?;
    // The version comes first, since another version may have other keys.
    let Some(version) = root.get_mut().remove("format_version") else {
        return Err(Problem { at: 0, text: format!("the file must start with `format_version = {newest}`") });
    };
    let version = Integer::deserialize(ValueDeserializer::from(version))?;
    match within(&version, 1..=u32::MAX)? {
        newer if newer > newest => Err(version.problem(format!(
            "the file has format version {newer}, but this genlab reads up to {newest}; use a newer genlab"
        ))),
        _ => Ok(F::deserialize(Deserializer::from(root))?),
    }
}

impl From<toml::de::Error> for Problem {
    /// serde quotes an unknown key and then the known ones, and names types as Rust does.
    fn from(error: toml::de::Error) -> Self {
        let unknown_key =
            error.message().strip_prefix("unknown field `").and_then(|rest| rest.rsplit_once("`, expected"));
        let text = match unknown_key {
            Some((key, known)) => unknown("key", key, known.split('`').skip(1).step_by(2)),
            None => error.message().replace("expected i64", "expected a whole number"),
        };
        Problem { at: error.span().map_or(0, |span| span.start), text }
    }
}

fn unknown<'k>(kind: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let advice = did_you_mean(name, &known).unwrap_or_else(|| match known[..] {
        [] => "the shader uses none".to_owned(),
        _ => format!("use one of `{}`", known.join("`, `")),
    });
    format!("unknown {kind} `{name}`: {advice}")
}

/// What has a place in the file.
pub trait Located {
    fn problem(&self, text: impl ToString) -> Problem;

    /// A problem with a name, with the likeliest one that was meant.
    fn unknown<'k>(&self, kind: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> Problem {
        self.problem(unknown(kind, name, known))
    }
}

impl<T> Located for Spanned<T> {
    fn problem(&self, text: impl ToString) -> Problem {
        Problem { at: self.span().start, text: text.to_string() }
    }
}

/// A number that must lie in a range.
pub fn within<T: TryFrom<i64> + PartialOrd + Display>(number: &Integer, range: RangeInclusive<T>) -> Read<T> {
    let fitting = T::try_from(*number.get_ref()).ok().filter(|number| range.contains(number));
    fitting.ok_or_else(|| number.problem(format!("expected a number from {} to {}", range.start(), range.end())))
}

/// Likewise, if it is there.
pub fn optional<T: TryFrom<i64> + PartialOrd + Display>(
    number: &Option<Integer>,
    range: RangeInclusive<T>,
) -> Read<Option<T>> {
    number.as_ref().map(|number| within(number, range)).transpose()
}

/// The items of the array at `place`, whose number must lie in a range.
pub fn counted<'a, T>(place: &impl Located, items: &'a [T], lengths: RangeInclusive<usize>) -> Read<&'a [T]> {
    match (*lengths.start(), *lengths.end(), items.len()) {
        (least, _, found) if found < least => {
            Err(place.problem(format!("expected at least {least} items, found {found}")))
        }
        (_, most, found) if found > most => Err(place.problem(format!("expected at most {most} items, found {found}"))),
        _ => Ok(items),
    }
}

/// What a word stands for, in any letter case.
pub fn meaning<T: Copy>(word: &Text, kind: &str, words: &[(&str, T)]) -> Read<T> {
    let found = words.iter().find(|(known, _)| known.eq_ignore_ascii_case(word.get_ref()));
    found.map(|&(_, meaning)| meaning).ok_or_else(|| word.unknown(kind, word.get_ref(), words.iter().map(|it| it.0)))
}
