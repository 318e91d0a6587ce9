//! The code after any pass, as text.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use genlab_ir::Shader;
use genlab_isa::Simd;

use crate::attempts::Spilling;
use crate::clock::Clock;
use crate::observer::Observer;
use crate::pipeline::{self, PASSES};
use crate::{Config, Error, Selected, register_steps};

/// A pass of the backend. It parses from its name, with `-` or `_` and in any letter case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pass(&'static str);

impl Pass {
    /// Every pass, in the order in which they run.
    pub fn all() -> impl Iterator<Item = Pass> {
        PASSES.iter().copied().map(Pass)
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl FromStr for Pass {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Pass::all()
            .find(|pass| pass.0.eq_ignore_ascii_case(&name.trim().replace('-', "_")))
            .ok_or_else(|| format!("there is no pass `{name}`; they are, in order: {}", PASSES.join(", ")))
    }
}

/// The code after a pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// Machine IR, or from `emit` on, assembly text.
    pub text: String,
    /// Why the compile then gave no kernel, if it gave none.
    pub failure: Option<Error>,
}

/// Compiles a shader, and gives the code after `pass`. Where the scheduler makes several attempts, it is that of the one
/// which is kept, or if none is, of the last that came so far.
pub fn listing_after(pass: Pass, shader: &Shader, simd: Simd, config: &Config) -> Result<Listing, Error> {
    let observer = Observer::listing_after(pass.0);
    let outcome = pipeline::selection(shader, config.device, simd, &observer).and_then(|function| {
        let selected = Selected { function, time: Duration::ZERO };
        register_steps::run(&selected, config, Spilling::Allowed, &Clock::start(), &observer).map(drop)
    });
    match observer.listing.take() {
        Some(text) => Ok(Listing { text, failure: outcome.err() }),
        None => Err(outcome.expect_err("a compile that succeeds runs every pass")),
    }
}
