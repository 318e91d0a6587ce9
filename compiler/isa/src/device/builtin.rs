//! The devices that come with genlab.

use toml::{Table, Value};

use super::{Device, DeviceError};

/// The key that names the built-in device from which a file takes the keys that it lacks.
pub(super) const BASE: &str = "base";

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../devices/", $name, ".toml"))),)*] };
}

const FILES: &[(&str, &str)] =
    files!("gen8" "gen9" "gen11" "xe-lp" "xe-hpg" "xe2" "xe3" "what-if-gcn" "what-if-videocore" "what-if-rogue");

impl Device {
    /// The commented text of the default device.
    pub const GEN9_TOML: &str = include_str!("../../devices/gen9.toml");

    /// Skylake GT2.
    pub fn gen9() -> Self {
        Self::builtin("gen9").expect("gen9 is built in")
    }

    /// Intel's, oldest first, and then the what-if devices.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> + Clone {
        FILES.iter().map(|&(name, _)| name)
    }

    /// The commented text of a built-in device, for users to copy. Letter case does not count.
    pub fn builtin_text(name: &str) -> Option<&'static str> {
        FILES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, text)| text)
    }

    pub fn builtin(name: &str) -> Option<Self> {
        Self::builtin_text(name).map(|text| Self::from_toml(text).expect("a built-in device file is valid"))
    }

    /// Every key of a built-in device, with those of its base.
    pub fn builtin_keys(name: &str) -> Option<Table> {
        let table = Self::builtin_text(name)?.parse().expect("a built-in device file is TOML");
        Some(with_base(table).expect("its base is built in"))
    }
}

/// A file's keys over those of its base, if it has one. The name is never inherited, since it labels results.
pub(super) fn with_base(mut table: Table) -> Result<Table, DeviceError> {
    let Some(base) = table.remove(BASE) else { return Ok(table) };
    let name = base.as_str().map_or_else(|| base.to_string(), str::to_owned);
    let mut keys = Device::builtin_keys(&name).ok_or(DeviceError::Base(name))?;
    keys.remove("name");
    overlay(&mut keys, table);
    Ok(keys)
}

fn overlay(table: &mut Table, changes: Table) {
    for (key, change) in changes {
        match (table.get_mut(&key), change) {
            (Some(Value::Table(inner)), Value::Table(changes)) => overlay(inner, changes),
            (_, change) => _ = table.insert(key, change),
        }
    }
}
