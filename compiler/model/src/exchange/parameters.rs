//! The parameters that a program in another language declares, and their values as it gets them.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{ReadError, parse};
use crate::strategy::{Parameter, Setting, intern, is_name};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "format_version")]
    _version: u32,
    parameters: Vec<Declaration>,
}

#[derive(Deserialize)]
struct Declaration {
    name: String,
    #[serde(default)]
    summary: String,
    #[serde(flatten)]
    values: Values,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
enum Values {
    Switch { default: bool },
    Integer { default: i64, low: i64, high: i64 },
    Real { default: f64, low: f64, high: f64 },
    Choice { default: String, choices: Vec<String> },
}

/// Reads a file that follows `docs/schema/parameters.schema.json`.
pub fn read_parameters(json: &[u8]) -> Result<Vec<Parameter>, ReadError> {
    parse::<Document>(json)?.parameters.into_iter().map(Declaration::parameter).collect()
}

impl Declaration {
    fn parameter(self) -> Result<Parameter, ReadError> {
        let fault = |rule: &str| Err(ReadError::Malformed(format!("`{}` {rule}", self.name.escape_debug())));
        if !is_name(&self.name) {
            return fault("cannot name a parameter; start with a letter, and use only letters, digits, - and _");
        }
        let (name, summary) = (intern(&self.name), intern(&self.summary));
        Ok(match &self.values {
            &Values::Switch { default } => Parameter::switch(name, summary, default),
            &Values::Integer { default, low, high } => Parameter::integer(name, summary, default, low..=high),
            &Values::Real { default, low, high } => Parameter::real(name, summary, default, low..=high),
            Values::Choice { choices, .. } if choices.iter().any(|it| it.contains([':', ',']) || it.trim() != it) => {
                return fault("has a choice with a colon, a comma, or a space at its end");
            }
            Values::Choice { default, choices } => {
                Parameter::choice(name, summary, default, Vec::from_iter(choices.iter().map(|it| intern(it))).leak())
            }
        })
    }
}

/// A problem or a block, with these values under the key `parameters`.
pub fn with_settings(document: &str, settings: &[(&str, Setting)]) -> String {
    let value = |setting: &Setting| match setting {
        Setting::Switch(value) => json!(value),
        Setting::Integer(value) => json!(value),
        Setting::Real(value) => json!(value),
        Setting::Text(value) => json!(value),
    };
    let values: Map<_, _> = settings.iter().map(|(name, setting)| ((*name).to_owned(), value(setting))).collect();
    let open = document.trim_end().strip_suffix('}').expect("a document is an object");
    format!("{open},\"parameters\":{}}}\n", Value::Object(values))
}
