//! The devices that an experiment names: built-in ones, its own variants of those, and files.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use genlab_isa::{Device, DeviceError};
use toml::Table;

use crate::Error;

/// The name of the default device.
pub(crate) const GEN9: &str = "gen9";

/// No device has more registers.
pub(crate) const MOST_GRFS: u32 = genlab_isa::GrfSet::CAPACITY as u32;

/// The device that these changes name as their `base`, or else gen9, with the rest of them.
pub(crate) fn variant(name: &str, changes: &Table) -> Result<Device, DeviceError> {
    let mut table = changes.clone();
    table.entry("base").or_insert(GEN9.into());
    table.extend([("name".to_owned(), name.into()), ("format_version".to_owned(), 1.into())]);
    Device::from_toml(&table.to_string())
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
