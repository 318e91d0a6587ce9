//! TOML values that know where they stand, so that every complaint has a line.

use std::ops::RangeInclusive;

use genlab_diagnostics::{did_you_mean, excerpt};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub struct Problem {
    /// A byte offset in the file.
    pub at: usize,
    pub text: String,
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

/// Parses a file whose `format_version` is at most `newest`, and gives `read` the table that it is.
pub fn read_document<T>(text: &str, newest: u32, read: impl FnOnce(Node) -> Read<T>) -> Result<T, Complaint> {
    let text = text.trim_start_matches('\u{feff}');
    let syntax = |error: toml::de::Error| Problem {
        at: error.span().map_or(0, |span| span.start),
        text: error.message().into(),
    };
    let outcome = DeTable::parse(text).map_err(syntax).and_then(|table| {
        let root = Node { value: &DeValue::Table(table.into_inner()), at: 0 };
        check_version(root, newest)?;
        read(root)
    });
    outcome.map_err(|Problem { at, text: problem }| Complaint {
        line: 1 + text.bytes().take(at).filter(|&byte| byte == b'\n').count(),
        problem,
        excerpt: excerpt(text, at..at),
    })
}

/// The version comes first, since another version may have other keys.
fn check_version(root: Node, newest: u32) -> Read<()> {
    let version = root.value.get("format_version").map(Node::from);
    let version =
        version.ok_or_else(|| root.problem(format!("the file must start with `format_version = {newest}`")))?;
    match version.unsigned(1..=u32::MAX)? {
        newer if newer > newest => Err(version.problem(format!(
            "the file has format version {newer}, but this genlab reads up to {newest}; use a newer genlab"
        ))),
        _ => Ok(()),
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub value: &'a DeValue<'a>,
    pub at: usize,
}

impl<'a> From<&'a Spanned<DeValue<'a>>> for Node<'a> {
    fn from(value: &'a Spanned<DeValue<'a>>) -> Self {
        Node { value: value.get_ref(), at: value.span().start }
    }
}

impl<'a> Node<'a> {
    pub fn problem(self, text: impl ToString) -> Problem {
        Problem { at: self.at, text: text.to_string() }
    }

    pub fn expected(self, what: &str) -> Problem {
        self.problem(format!("expected {what}, found this {}", self.value.type_str()))
    }

    /// The keys and values of a table.
    pub fn entries(self) -> Read<impl Iterator<Item = (&'a str, Node<'a>)>> {
        let table = self.value.as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(table.iter().map(|(key, value)| (&**key.get_ref(), Node { value: value.get_ref(), at: key.span().start })))
    }

    /// The values of a table that may have these keys and no others.
    pub fn table<const N: usize>(self, keys: [&str; N]) -> Read<[Option<Node<'a>>; N]> {
        let mut values = [None; N];
        for (key, value) in self.entries()? {
            let position = keys.iter().position(|&known| known == key);
            values[position.ok_or_else(|| value.unknown("key", key, keys))?] = Some(value);
        }
        Ok(values)
    }

    /// A complaint about a name, with the likeliest one that was meant.
    pub fn unknown<'k>(self, kind: &str, name: &str, known: impl IntoIterator<Item = &'k str>) -> Problem {
        let known: Vec<&str> = known.into_iter().collect();
        let advice = did_you_mean(name, &known).unwrap_or_else(|| format!("use one of `{}`", known.join("`, `")));
        self.problem(format!("unknown {kind} `{name}`: {advice}"))
    }

    /// The items of an array of an allowed length.
    pub fn array(self, lengths: RangeInclusive<usize>) -> Read<Vec<Node<'a>>> {
        let items = self.value.as_array().ok_or_else(|| self.expected("an array"))?;
        let (least, most, found) = (*lengths.start(), *lengths.end(), items.len());
        match found {
            _ if found < least => Err(self.problem(format!("expected at least {least} items, found {found}"))),
            _ if found > most => Err(self.problem(format!("expected at most {most} items, found {found}"))),
            _ => Ok(items.iter().map(Node::from).collect()),
        }
    }

    pub fn string(self) -> Read<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("a string"))
    }

    pub fn boolean(self) -> Read<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn integer(self, range: RangeInclusive<i64>) -> Read<i64> {
        let digits = self.value.as_integer().ok_or_else(|| self.expected("a whole number"))?;
        let number = i64::from_str_radix(digits.as_str(), digits.radix()).ok().filter(|number| range.contains(number));
        number.ok_or_else(|| self.problem(format!("expected a number from {} to {}", range.start(), range.end())))
    }

    pub fn unsigned(self, range: RangeInclusive<u32>) -> Read<u32> {
        self.integer((*range.start()).into()..=(*range.end()).into()).map(|number| number as u32)
    }

    pub fn float(self) -> Read<f32> {
        match self.value {
            DeValue::Integer(_) => self.integer(i64::MIN..=i64::MAX).map(|number| number as f32),
            DeValue::Float(digits) => digits.as_str().parse().map_err(|error| self.problem(error)),
            _ => Err(self.expected("a number")),
        }
    }

    /// One to three sizes of at least 1, and 1 for those that are left off.
    pub fn sizes(self) -> Read<[u32; 3]> {
        let mut sizes = [1; 3];
        for (size, node) in sizes.iter_mut().zip(self.array(1..=3)?) {
            *size = node.unsigned(1..=u32::MAX)?;
        }
        Ok(sizes)
    }

    /// What a string stands for in a table of words.
    pub fn word<T: Copy>(self, kind: &str, words: &[(&str, T)]) -> Read<T> {
        let word = self.string()?;
        let found = words.iter().find(|(known, _)| known.eq_ignore_ascii_case(word));
        found
            .map(|&(_, meaning)| meaning)
            .ok_or_else(|| self.unknown(kind, word, words.iter().map(|&(known, _)| known)))
    }
}

/// What `read` makes of a value, or the default if it is left out.
pub fn or<'a, T>(node: Option<Node<'a>>, default: T, read: impl FnOnce(Node<'a>) -> Read<T>) -> Read<T> {
    node.map_or(Ok(default), read)
}
