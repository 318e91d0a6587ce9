//! The devices that an experiment file gives as changes to a built-in one.

use genlab_diagnostics::document::{Located, Read, Spanned, Table, Value};
use genlab_isa::{Device, DeviceError};
use itertools::Itertools;

use crate::experiment::devices::{self, GEN9};

/// Each with its name, in the file's order.
pub(super) fn read(variants: &Table<Table<Value>>) -> Read<Vec<(String, toml::Table)>> {
    let known = known_keys();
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

/// Every key that a variant can set, each with some built-in device's value.
fn known_keys() -> toml::Table {
    let mut known = toml::Table::from_iter([("base".to_owned(), GEN9.into())]);
    for (key, value) in [GEN9].into_iter().chain(Device::builtin_names()).flat_map(Device::builtin_keys).flatten() {
        if let (toml::Value::Table(section), toml::Value::Table(more)) =
            (known.entry(key).or_insert(value.clone()), value)
        {
            more.into_iter().for_each(|(key, value)| _ = section.entry(key).or_insert(value));
        }
    }
    known.retain(|key, _| !["name", "format_version"].contains(&key));
    known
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
        let changed = change(value, usual, &format!("{prefix}{key}."), leaves)?;
        leaves.push((format!("{prefix}{key}"), value));
        table.insert(key.clone(), changed);
    }
    Ok(table)
}

/// A value whose type must be that of `usual`.
fn change<'a>(
    value: &'a Spanned<Value>,
    usual: &toml::Value,
    prefix: &str,
    leaves: &mut Vec<Leaf<'a>>,
) -> Read<toml::Value> {
    Ok(match (usual, value.get_ref()) {
        (toml::Value::Table(usual), Value::Table(inner)) => changes(inner, usual, prefix, leaves)?.into(),
        (toml::Value::Array(usual), Value::Array(items)) if !usual.is_empty() => {
            items.iter().map(|item| change(item, &usual[0], prefix, leaves)).collect::<Read<Vec<_>>>()?.into()
        }
        (toml::Value::Integer(_) | toml::Value::Float(_), &Value::Integer(number)) => number.into(),
        (toml::Value::Float(_), &Value::Float(number)) => number.into(),
        (toml::Value::Boolean(_), &Value::Boolean(holds)) => holds.into(),
        (toml::Value::String(_), Value::String(text)) => text.as_str().into(),
        (_, other) => return Err(value.problem(other.is_not(&format!("a value like {usual}")))),
    })
}
