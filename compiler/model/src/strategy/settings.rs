//! Reads the `PARAMETER=VALUE:...` of a specification, and says what is wrong with one.

use thiserror::Error;

use genlab_diagnostics::did_you_mean;

use super::parameters::{COMMA, Domain, Parameter, Setting};

/// A value for each of a strategy's parameters.
///
/// The getters panic on a name or a type that the strategy did not declare.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings(Vec<(Parameter, Setting)>);

/// What is wrong with a strategy's specification.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpecError {
    /// No strategy or parameter has this name.
    #[error("there is no {kind} `{name}`; {advice}")]
    #[non_exhaustive]
    Unknown {
        /// What was looked for, such as `strategy` or `parameter`.
        kind: &'static str,
        /// The name as it was given.
        name: String,
        /// What there is instead, in words.
        advice: String,
    },
    /// An assignment has no `=`.
    #[error("`{0}` is not of the form PARAMETER=VALUE")]
    Malformed(String),
    /// A parameter has two values.
    #[error("`{0}` is set twice")]
    Repeated(&'static str),
    /// A value has the wrong type, or is out of range.
    #[error("`{name}` takes {domain}, not `{value}`")]
    #[non_exhaustive]
    OutOfDomain {
        /// The parameter.
        name: &'static str,
        /// What it takes, in words.
        domain: String,
        /// What it was given.
        value: String,
    },
    /// The strategy itself is at fault: two of its parameters share a name, or a default is out of range.
    #[error("the strategy is declared wrongly: {0}")]
    Misdeclared(String),
    /// Something that the strategy needs cannot be loaded.
    #[error("{0}")]
    Unavailable(String),
}

impl SpecError {
    /// The same error, but that an unknown name is said to be no `kind`.
    #[must_use]
    pub fn looking_for(self, kind: &'static str) -> Self {
        match self {
            SpecError::Unknown { name, advice, .. } => SpecError::Unknown { kind, name, advice },
            other => other,
        }
    }
}

impl Settings {
    /// The defaults, overridden by `PARAMETER=VALUE:...`.
    pub(super) fn parse(parameters: &[Parameter], mut assignments: &str) -> Result<Self, SpecError> {
        check_declarations(parameters)?;
        let mut given: Vec<(&str, Setting)> = Vec::new();
        while !assignments.is_empty() {
            let (assignment, rest) = assignments.split_once(':').unwrap_or((assignments, ""));
            let (name, value) =
                assignment.split_once('=').ok_or_else(|| SpecError::Malformed(assignment.to_owned()))?;
            let parameter = find("parameter", name, parameters, |parameter| parameter.name)?;
            if given.iter().any(|&(name, _)| name == parameter.name) {
                return Err(SpecError::Repeated(parameter.name));
            }
            let (value, rest) = if parameter.domain == Domain::Text {
                split_text(&assignments[name.len() + 1..])
            } else {
                (value, rest)
            };
            given.push((parameter.name, parse_value(parameter, value.trim())?));
            assignments = rest;
        }
        let value_of = |parameter: &Parameter| {
            let set = given.iter().find(|&&(name, _)| name == parameter.name);
            set.map_or(&parameter.default, |(_, value)| value).clone()
        };
        Ok(Settings(parameters.iter().map(|parameter| (parameter.clone(), value_of(parameter))).collect()))
    }

    /// Keeps the first `count` parameters, and gives the rest.
    pub(super) fn split_off(&mut self, count: usize) -> Settings {
        Settings(self.0.split_off(count))
    }

    /// Every parameter with its value, in the order of declaration.
    pub fn iter(&self) -> impl Iterator<Item = (&Parameter, &Setting)> {
        self.0.iter().map(|(parameter, value)| (parameter, value))
    }

    /// What [`Parameter::switch`] declared.
    pub fn switch(&self, name: &str) -> bool {
        let Some(&Setting::Switch(value)) = self.get(name) else { panic!("no switch `{name}` was declared") };
        value
    }

    /// What [`Parameter::integer`] declared.
    pub fn integer(&self, name: &str) -> i64 {
        let Some(&Setting::Integer(value)) = self.get(name) else { panic!("no integer `{name}` was declared") };
        value
    }

    /// What [`Parameter::real`] declared.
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

/// A part inherits parameters, so its author can take a name twice without seeing it.
fn check_declarations(parameters: &[Parameter]) -> Result<(), SpecError> {
    for (index, Parameter { name, default, domain, .. }) in parameters.iter().enumerate() {
        if parameters[..index].iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name)) {
            return Err(SpecError::Misdeclared(format!("it has two parameters named `{name}`; rename one")));
        }
        if !domain.contains(default) {
            return Err(SpecError::Misdeclared(format!("`{name}` takes {domain}, but its default is `{default}`")));
        }
    }
    Ok(())
}

fn parse_value(Parameter { name, domain, .. }: &Parameter, text: &str) -> Result<Setting, SpecError> {
    domain.parse(text).ok_or_else(|| SpecError::OutOfDomain {
        name,
        domain: domain.to_string(),
        value: text.to_owned(),
    })
}

/// The text that `PARAMETER=VALUE:...` gives one parameter, before the others are known.
pub(super) fn text_of(assignments: &str, name: &str) -> Option<String> {
    let starts = [0].into_iter().chain(assignments.match_indices(':').map(|(at, _)| at + 1));
    let mut pairs = starts.filter_map(|at| assignments[at..].split_once('='));
    let (_, rest) = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
    Some(split_text(rest).0.trim().replace(COMMA, ",")).filter(|text| !text.is_empty())
}

/// A text, and the assignments after it.
fn split_text(text: &str) -> (&str, &str) {
    let assigns = |rest: &str| rest.split_once('=').is_some_and(|(name, _)| is_name(name));
    let end = text.match_indices(':').map(|(at, _)| at).find(|&at| assigns(&text[at + 1..]));
    end.map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}

pub(crate) fn is_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphabetic())
        && word.chars().all(|each| each.is_ascii_alphanumeric() || "-_".contains(each))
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
        let advice = match did_you_mean(name, &names) {
            Some(question) => question,
            None if names.is_empty() => "it takes none".to_owned(),
            None if kind == "strategy" && !name.is_empty() && !is_name(name) => {
                format!("choose from {}, and write a comma within a parameter as {COMMA}", names.join(", "))
            }
            None => format!("choose from {}", names.join(", ")),
        };
        SpecError::Unknown { kind, name: name.to_owned(), advice }
    })
}
