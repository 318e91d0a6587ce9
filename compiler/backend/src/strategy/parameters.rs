//! Named, typed constants of a heuristic, so that nothing is tuned by recompiling.

use std::fmt;
use std::ops::RangeInclusive;

use thiserror::Error;

/// One constant of a strategy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    pub name: &'static str,
    pub summary: &'static str,
    pub default: Setting,
    pub domain: Domain,
}

/// The values that a parameter may take.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Domain {
    Switch,
    Integer(RangeInclusive<i64>),
    Real(RangeInclusive<f64>),
    Choice(&'static [&'static str]),
    /// Any text. It runs to the end of the specification, so it may hold colons.
    Text,
}

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Setting {
    Switch(bool),
    Integer(i64),
    Real(f64),
    /// A choice, or free text.
    Text(String),
}

/// A value for each of a strategy's parameters.
///
/// The getters panic on a name or a type that the strategy did not declare.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings(Vec<(Parameter, Setting)>);

/// What is wrong with a strategy's specification.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpecError {
    #[error("there is no {kind} `{name}`; {advice}")]
    Unknown { kind: &'static str, name: String, advice: String },
    #[error("`{0}` is not of the form PARAMETER=VALUE")]
    Malformed(String),
    #[error("`{0}` is set twice")]
    Repeated(&'static str),
    #[error("`{name}` takes {domain}, not `{value}`")]
    OutOfDomain { name: &'static str, domain: String, value: String },
}

impl Parameter {
    pub fn switch(name: &'static str, summary: &'static str, default: bool) -> Self {
        Parameter { name, summary, default: Setting::Switch(default), domain: Domain::Switch }
    }

    pub fn integer(name: &'static str, summary: &'static str, default: i64, range: RangeInclusive<i64>) -> Self {
        Parameter { name, summary, default: Setting::Integer(default), domain: Domain::Integer(range) }
    }

    pub fn real(name: &'static str, summary: &'static str, default: f64, range: RangeInclusive<f64>) -> Self {
        Parameter { name, summary, default: Setting::Real(default), domain: Domain::Real(range) }
    }

    pub fn choice(name: &'static str, summary: &'static str, default: &str, choices: &'static [&'static str]) -> Self {
        Parameter { name, summary, default: Setting::Text(default.to_owned()), domain: Domain::Choice(choices) }
    }

    pub fn text(name: &'static str, summary: &'static str, default: &str) -> Self {
        Parameter { name, summary, default: Setting::Text(default.to_owned()), domain: Domain::Text }
    }

    fn parse(&self, text: &str) -> Result<Setting, SpecError> {
        let setting = match &self.domain {
            Domain::Switch => text.to_ascii_lowercase().parse().ok().map(Setting::Switch),
            Domain::Integer(range) => text.parse().ok().filter(|value| range.contains(value)).map(Setting::Integer),
            Domain::Real(range) => text.parse().ok().filter(|value| range.contains(value)).map(Setting::Real),
            Domain::Choice(choices) => {
                let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text));
                choice.map(|&choice| Setting::Text(choice.to_owned()))
            }
            Domain::Text => Some(Setting::Text(text.to_owned())),
        };
        setting.ok_or_else(|| SpecError::OutOfDomain {
            name: self.name,
            domain: self.domain.to_string(),
            value: text.to_owned(),
        })
    }
}

impl Settings {
    /// The defaults, overridden by `PARAMETER=VALUE:...`.
    pub(super) fn parse(parameters: &[Parameter], mut assignments: &str) -> Result<Self, SpecError> {
        let mut given: Vec<(&str, Setting)> = Vec::new();
        while !assignments.is_empty() {
            let (assignment, rest) = assignments.split_once(':').unwrap_or((assignments, ""));
            let (name, value) =
                assignment.split_once('=').ok_or_else(|| SpecError::Malformed(assignment.to_owned()))?;
            let parameter = find("parameter", name, parameters, |parameter| parameter.name)?;
            if given.iter().any(|&(name, _)| name == parameter.name) {
                return Err(SpecError::Repeated(parameter.name));
            }
            let (value, rest) =
                if parameter.domain == Domain::Text { (&assignments[name.len() + 1..], "") } else { (value, rest) };
            given.push((parameter.name, parameter.parse(value.trim())?));
            assignments = rest;
        }
        let value_of = |parameter: &Parameter| {
            let set = given.iter().find(|&&(name, _)| name == parameter.name);
            set.map_or(&parameter.default, |(_, value)| value).clone()
        };
        Ok(Settings(parameters.iter().map(|parameter| (parameter.clone(), value_of(parameter))).collect()))
    }

    /// Every parameter with its value, in the order of declaration.
    pub fn iter(&self) -> impl Iterator<Item = (&Parameter, &Setting)> {
        self.0.iter().map(|(parameter, value)| (parameter, value))
    }

    pub fn switch(&self, name: &str) -> bool {
        let Some(&Setting::Switch(value)) = self.get(name) else { panic!("no switch `{name}` was declared") };
        value
    }

    pub fn integer(&self, name: &str) -> i64 {
        let Some(&Setting::Integer(value)) = self.get(name) else { panic!("no integer `{name}` was declared") };
        value
    }

    pub fn real(&self, name: &str) -> f64 {
        let Some(&Setting::Real(value)) = self.get(name) else { panic!("no real `{name}` was declared") };
        value
    }

    /// A choice or a text.
    pub fn text(&self, name: &str) -> &str {
        let Some(Setting::Text(value)) = self.get(name) else { panic!("no choice or text `{name}` was declared") };
        value
    }

    fn get(&self, name: &str) -> Option<&Setting> {
        self.iter().find(|(parameter, _)| parameter.name == name).map(|(_, value)| value)
    }
}

/// The item with this name, in any letter case, or an error that says what there is.
pub(super) fn find<'a, T>(
    kind: &'static str,
    name: &str,
    items: &'a [T],
    name_of: impl Fn(&T) -> &'static str,
) -> Result<&'a T, SpecError> {
    let name = name.trim();
    items.iter().find(|item| name_of(item).eq_ignore_ascii_case(name)).ok_or_else(|| {
        let names: Vec<&str> = items.iter().map(name_of).collect();
        let similarity = |known: &str| strsim::jaro_winkler(known, name);
        let nearest = names.iter().copied().max_by(|a, b| similarity(a).total_cmp(&similarity(b)));
        let advice = match nearest {
            None => "it takes none".to_owned(),
            Some(nearest) if similarity(nearest) > 0.8 => format!("did you mean `{nearest}`?"),
            Some(_) => format!("choose from {}", names.join(", ")),
        };
        SpecError::Unknown { kind, name: name.to_owned(), advice }
    })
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
