//! The devices that an experiment names: built-in ones, its own variants of gen9, and files.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use genlab_isa::{Device, DeviceError};
use toml::{Table, Value};

use crate::Error;

/// The name of the default device.
pub(crate) const GEN9: &str = "gen9";

/// No device has more registers.
pub(crate) const MOST_GRFS: u32 = genlab_isa::GrfSet::CAPACITY as u32;

/// Every key of a device, with gen9's value.
pub(crate) fn gen9_table() -> Table {
    Device::GEN9_TOML.parse().expect("the built-in device file is valid")
}

/// gen9 with these changes.
pub(crate) fn variant(name: &str, changes: &Table) -> Result<Device, DeviceError> {
    let mut table = gen9_table();
    overlay(&mut table, changes);
    table.insert("name".to_owned(), name.into());
    Device::from_toml(&table.to_string())
}

fn overlay(table: &mut Table, changes: &Table) {
    for (key, change) in changes {
        match (table.get_mut(key), change) {
            (Some(Value::Table(inner)), Value::Table(changes)) => overlay(inner, changes),
            _ => _ = table.insert(key.clone(), change.clone()),
        }
    }
}

/// Whether the name stands for a file.
pub(crate) fn is_file(name: &str, variants: &BTreeMap<String, Table>) -> bool {
    Device::builtin_text(name).is_none() && !variants.contains_key(name)
}

pub(crate) fn load(name: &str, variants: &BTreeMap<String, Table>) -> Result<Arc<Device>, Error> {
    let device = match (variants.get(name), Device::builtin(name)) {
        (Some(changes), _) => variant(name, changes),
        (None, Some(builtin)) => Ok(builtin),
        (None, None) => {
            let text = fs::read_to_string(name).map_err(|cause| Error::NoDevice { name: name.to_owned(), cause })?;
            Device::from_toml(&text)
        }
    };
    device.map(Arc::new).map_err(|cause| Error::Device { file: name.to_owned(), cause })
}
