//! How often a searched dispatch or draw is repeated, so that it keeps a device busy.

use std::num::NonZeroU32;

use crate::Found;

/// The size of a workload, in terms of the device that it must fill.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waves {
    pub count: u32,
    /// The hardware threads of one.
    pub threads: u32,
}

impl Waves {
    /// The count, unless the user asks for another. Fewer leave several percent of noise in some shaders that spill.
    pub const DEFAULT: u32 = 4;
    pub const MAX: u32 = 1024;
    pub const MAX_THREADS: u32 = 4096;
}

impl Found {
    /// Repeats a searched dispatch or draw until it has that many threads, even at the greatest width. One that the user
    /// gave stays as it is.
    #[must_use]
    pub fn filling(self, waves: Waves) -> Found {
        let needed = |threads: NonZeroU32| (waves.count * waves.threads).div_ceil(threads.get());
        Found { repeats: self.repeats.or_else(|| NonZeroU32::new(needed(self.searched_threads?))), ..self }
    }
}
