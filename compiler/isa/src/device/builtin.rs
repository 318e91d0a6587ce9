//! The devices that come with genlab.

use super::Device;

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../../devices/", $name, ".toml"))),)*] };
}

const FILES: &[(&str, &str)] = files!("gen8" "gen9" "gen11" "xe-lp" "xe-hpg" "xe2" "xe3");

impl Device {
    /// The commented text of the default device.
    pub const GEN9_TOML: &str = include_str!("../../devices/gen9.toml");

    /// Skylake GT2.
    pub fn gen9() -> Self {
        Self::builtin("gen9").expect("gen9 is built in")
    }

    /// Oldest first.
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
}
