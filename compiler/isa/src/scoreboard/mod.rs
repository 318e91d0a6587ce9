//! What the software scoreboard demands of code, and the checkers of that.
//!
//! An instruction holds a *claim* on each of its operands until it is known to be done with it. An access that conflicts
//! with a claim is a [`Hazard`]. [`check`] follows every claim along all paths, and a [`Timeline`] follows all claims
//! along the one path that a thread takes. Neither shares code with the pass that writes the annotations, beyond the
//! table of [pipes](Scoreboard::tracking).

mod claim;
mod effect;
mod paths;
mod pipes;
mod timeline;

pub use self::paths::check;
pub use self::pipes::{TokenWaits, Tracking};
pub use self::timeline::{Claims, Reach, Timeline};
#[cfg(doc)]
use crate::Scoreboard;

/// Mesa and IGC do not agree on all that needs a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// What both wait for. It is for their binaries, and ignores the registers that only a0 tells.
    Common,
    /// What either waits for, which genlab's own code obeys. Whole registers conflict, and so do two writes in one pipe,
    /// two messages to one shared function, and flags and accumulators in two pipes. a0 counts, no jump ends a claim,
    /// and a fused thread may have no lane.
    Strict,
}

/// An instruction that lacks an annotation.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {index} (`{text}`) {lack}")]
pub struct Hazard {
    pub index: usize,
    pub text: String,
    pub lack: Lack,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Lack {
    #[error("does not wait until instruction {owner} (`{text}`) has {} {register}", if *.written { "written" } else { "read" })]
    Wait { owner: usize, text: String, written: bool, register: String },
    #[error("runs out of order, and takes no token")]
    Token,
    #[error("names a token beyond the {0} that the thread has")]
    TokenInRange(u8),
    #[error("does not wait for all in-order instructions before it")]
    Drain,
}
