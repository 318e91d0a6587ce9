//! The outside tools that the tests of several crates use. Nothing here is part of genlab.

pub mod browser;
pub mod iga;
pub mod mesa_listing;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::Command;
use std::thread;

/// Says that the running test is skipped, in whole or in part.
///
/// # Panics
///
/// If the environment variable `CI` is set, since CI must run everything.
pub fn skip(reason: impl Display) {
    assert!(std::env::var_os("CI").is_none(), "CI cannot skip this test: {reason}");
    // The test harness would hide what `eprintln!` writes.
    _ = writeln!(io::stderr(), "skipped {}: {reason}", thread::current().name().unwrap_or("a test"));
}

/// Whether a program is installed. If not, the test is [skipped](skip).
pub fn tool_available(name: &str) -> bool {
    let found = Command::new(name).arg("--help").output().is_ok();
    if !found {
        skip(format!("{name} is not installed"));
    }
    found
}
