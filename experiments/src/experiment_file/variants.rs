//! The devices that an experiment file gives as changes to gen9.

use genlab_diagnostics::document::{Located, Read, Spanned, Table, Value};
use genlab_isa::DeviceError;
use itertools::Itertools;

use crate::experiment::devices::{self, GEN9};

/// Each with its name, in the file's order.
pub(super) fn read(variants: &Table<Table<Value>>) -> Read<Vec<(String, toml::Table)>> {
    let mut known = devices::gen9_table();
    known.retain(|key, _| !["name", "format_version"].contains(&key));
    let mut read = Vec::new();
    for (key, table) in variants.iter().sorted_by_key(|(key, _)| key.span().start) {
        let name = key.get_ref();
        if name.eq_ignore_ascii_case(GEN9) {
            return Err(key.problem("gen9 is the built-in device; give the variant another name"));
        }
        let mut leaves = Vec::new();
        let changes = changes(table.get_ref(), &known, "", &mut leaves)?;
        devices::variant(name, &changes).map_err(|error| {
            let error = match error {
                DeviceError::Syntax(error) => error.message().to_owned(),
                other => other.to_string(),
            };
            // An error names its key or quotes its value.
            let is_quoted = |word: &str| error.contains(&format!("`{word}`"));
            let is_meant =
                |(path, leaf): &&Leaf| is_quoted(path) || matches!(leaf.get_ref(), Value::String(it) if is_quoted(it));
            leaves.iter().find(is_meant).map_or_else(|| key.problem(&error), |(_, leaf)| leaf.problem(&error))
        })?;
        read.push((name.clone(), changes));
    }
    Ok(read)
}

/// A value, after its dotted key.
type Leaf<'a> = (String, &'a Spanned<Value>);

/// A table whose keys and types must be those of `known`. Its values are added to `leaves`.
fn changes<'a>(
    given: &'a Table<Value>,
    known: &toml::Table,
    prefix: &str,
    leaves: &mut Vec<Leaf<'a>>,
) -> Read<toml::Table> {
    let mut table = toml::Table::new();
    for (written, value) in given {
        let key = written.get_ref();
        let usual = known.get(key).ok_or_else(|| written.unknown("key", key, known.keys().map(String::as_str)))?;
        let changed = match (usual, value.get_ref()) {
            (toml::Value::Table(usual), Value::Table(inner)) => {
                changes(inner, usual, &format!("{prefix}{key}."), leaves)?.into()
            }
            (toml::Value::Integer(_) | toml::Value::Float(_), &Value::Integer(number)) => number.into(),
            (toml::Value::Float(_), &Value::Float(number)) => number.into(),
            (toml::Value::Boolean(_), &Value::Boolean(holds)) => holds.into(),
            (toml::Value::String(_), Value::String(text)) => text.as_str().into(),
            (_, other) => return Err(value.problem(other.is_not(&format!("a value like {usual}")))),
        };
        leaves.push((format!("{prefix}{key}"), value));
        table.insert(key.clone(), changed);
    }
    Ok(table)
}
