//! How many lanes run together.

use serde::{Deserialize, Serialize};

/// A dispatch or message width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "u8", try_from = "u32")]
pub enum Simd {
    X8 = 8,
    X16 = 16,
    X32 = 32,
}

impl Simd {
    pub const ALL: [Self; 3] = [Self::X8, Self::X16, Self::X32];

    pub const fn lanes(self) -> u8 {
        self as u8
    }

    /// The registers of that size that a dword for each lane takes.
    pub const fn grfs(self, grf_bytes: usize) -> u8 {
        (4 * self as usize).div_ceil(grf_bytes) as u8
    }

    pub fn from_lanes(lanes: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|simd| u32::from(simd.lanes()) == lanes)
    }
}

impl From<Simd> for u8 {
    fn from(simd: Simd) -> Self {
        simd.lanes()
    }
}

impl TryFrom<u32> for Simd {
    type Error = String;

    fn try_from(lanes: u32) -> Result<Self, String> {
        Self::from_lanes(lanes).ok_or_else(|| format!("the SIMD width must be 8, 16 or 32, not {lanes}"))
    }
}

/// Prints the number of lanes.
impl std::fmt::Display for Simd {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.lanes().fmt(f)
    }
}
