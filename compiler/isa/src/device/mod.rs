//! A GPU's limits and timing constants, read from TOML.
//!
//! `devices/gen9.toml` explains each constant. A [`Device`] from [`Device::from_toml`] has every value in range.
//!
//! Files of every earlier version must keep opening, with the same meaning. So no key is ever renamed or dropped. A new
//! one has a `#[serde(default)]` under which genlab does what it did without it. While it has that value it is not
//! serialised, so that the hashes of configurations stay.

mod builtin;
mod cost;
mod error;
mod occupancy;
mod ranges;
mod targets;
mod timing;

use serde::{Deserialize, Serialize};

pub use cost::{Class, Cost, Unit};
pub use error::DeviceError;
pub(crate) use occupancy::grf_extent;
pub use occupancy::{Occupancy, RegisterStep, Workgroup};
pub use timing::{Alus, Caches, Execution, Latencies, Pipe, Rates};

use crate::Target;

/// The latest.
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
    /// Its instruction set.
    #[serde(default = "targets::default", skip_serializing_if = "targets::is_default", with = "targets")]
    pub target: &'static Target,
    /// False if no measurement has checked its timing. Reports then do not rank it against other targets.
    #[serde(default = "yes", skip_serializing_if = "is_yes")]
    pub calibrated: bool,
    pub grf_count: u32,
    pub eus_per_subslice: u32,
    pub threads_per_eu: u32,
    /// Where fewer registers buy more threads: from `threads_per_eu` threads to `grf_count` registers. See [`Device::steps`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub register_steps: Vec<RegisterStep>,
    pub max_threads_per_workgroup: u32,
    pub shared_memory_bytes: u32,
    /// If set, a workgroup's shared memory is allotted in powers of two, from this size on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_shared_bytes: Option<u32>,
    /// How many resident workgroups may use a barrier.
    pub barriers: u32,
    /// The payloads of a thread's last message lie from here to the end of the file. In a smaller step they lie as near its end.
    pub first_eot_grf: u32,
    /// Whether `sends` exists.
    pub split_sends: bool,
    #[serde(default)]
    pub fills: Fills,
    /// A control: the simulator takes no time over spills and fills. The compiler does not know.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub free_spills: bool,
    pub execution: Execution,
    pub latency: Latencies,
    pub rate: Rates,
    pub cache: Caches,
}

fn yes() -> bool {
    true
}

fn is_yes(answer: &bool) -> bool {
    *answer
}

impl Device {
    pub fn from_toml(text: &str) -> Result<Self, DeviceError> {
        #[derive(Deserialize)]
        struct Versioned {
            format_version: u32,
        }
        // The version comes first, since a later one may have other keys.
        let Versioned { format_version } = toml::from_str(text)?;
        if format_version > FORMAT_VERSION {
            return Err(DeviceError::Version { found: format_version, latest: FORMAT_VERSION });
        }
        // Only the text itself gives errors their lines.
        let table: toml::Table = text.parse()?;
        let device: Self = match table.contains_key(builtin::BASE) {
            true => builtin::with_base(table)?.try_into()?,
            false => toml::from_str(text)?,
        };
        device.validate()?;
        Ok(device)
    }

    /// Checks every value's range. Call it after changing a field.
    pub fn validate(&self) -> Result<(), DeviceError> {
        ranges::check(self)
    }
}
