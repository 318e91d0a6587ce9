//! A GPU's limits and timing constants, read from TOML.
//!
//! `devices/gen9.toml` explains each constant. A [`Device`] from [`Device::from_toml`] has every value in range.

mod cost;
mod timing;

use serde::{Deserialize, Serialize};

pub use cost::{Class, Cost, Unit};
pub use timing::{Caches, Execution, Latencies, Pipe, Rates};

const FORMAT_VERSION: u32 = 1;

/// How a spilled value is read back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fills {
    /// With a scratch block read that is trusted to honour the execution mask.
    #[default]
    Masked,
    /// With NoMask reads only, as production compilers do.
    Unmasked,
}

/// A GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Device {
    format_version: u32,
    pub name: String,
    pub grf_count: u32,
    pub eus_per_subslice: u32,
    pub threads_per_eu: u32,
    pub max_threads_per_workgroup: u32,
    pub shared_memory_bytes: u32,
    /// How many resident workgroups may use a barrier.
    pub barriers: u32,
    /// The payloads of a thread's last message lie from here to the end of the file.
    pub first_eot_grf: u32,
    /// Whether `sends` exists.
    pub split_sends: bool,
    #[serde(default)]
    pub fills: Fills,
    pub execution: Execution,
    pub latency: Latencies,
    pub rate: Rates,
    pub cache: Caches,
}

/// Why a device file was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    #[error("not a device description: {0}")]
    Syntax(#[from] toml::de::Error),
    #[error("the device file has format_version {0}, but this genlab reads version {FORMAT_VERSION}")]
    Version(u32),
    #[error("`{key}` is {value}, but must be from {least} to {most}")]
    Range { key: String, value: i64, least: i64, most: i64 },
    #[error("`{key}` must be {expected}")]
    Value { key: &'static str, expected: &'static str },
}

fn in_range(key: &str, value: impl Into<i64>, least: i64, most: i64) -> Result<(), DeviceError> {
    let value = value.into();
    if (least..=most).contains(&value) {
        Ok(())
    } else {
        Err(DeviceError::Range { key: key.into(), value, least, most })
    }
}

impl Device {
    /// The commented text of the built-in device, for users to copy.
    pub const GEN9_TOML: &str = include_str!("../../devices/gen9.toml");

    /// Skylake GT2.
    pub fn gen9() -> Self {
        Self::from_toml(Self::GEN9_TOML).expect("the built-in device file is valid")
    }

    pub fn from_toml(text: &str) -> Result<Self, DeviceError> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        // The version comes first, since another version may have other keys.
        let Versioned { format_version } = toml::from_str(text)?;
        if format_version != FORMAT_VERSION {
            return Err(DeviceError::Version(format_version));
        }
        let device: Self = toml::from_str(text)?;
        device.validate()?;
        Ok(device)
    }

    /// Checks every value's range. Call it after changing a field.
    pub fn validate(&self) -> Result<(), DeviceError> {
        if self.name.trim().is_empty() {
            return Err(DeviceError::Value { key: "name", expected: "some text, since it labels results" });
        }
        in_range("grf_count", self.grf_count, 16, crate::GRF_COUNT as i64)?;
        in_range("eus_per_subslice", self.eus_per_subslice, 1, 64)?;
        in_range("threads_per_eu", self.threads_per_eu, 1, 16)?;
        let threads = self.eus_per_subslice * self.threads_per_eu;
        in_range("max_threads_per_workgroup", self.max_threads_per_workgroup, 1, threads.into())?;
        in_range("shared_memory_bytes", self.shared_memory_bytes, 0, 1 << 20)?;
        in_range("barriers", self.barriers, 1, 1024)?;
        in_range("first_eot_grf", self.first_eot_grf, 0, i64::from(self.grf_count) - 1)?;
        self.validate_timing()
    }

    /// The GRFs from which a thread's last message may be sent.
    pub fn eot_grfs(&self) -> std::ops::Range<u32> {
        self.first_eot_grf..self.grf_count
    }
}
