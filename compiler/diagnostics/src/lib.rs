//! Tells a user where a mistake in an input lies, and what was likely meant. Turns a panic into such a message too.

pub mod document;
mod excerpt;
mod panics;
mod suggestion;

pub use excerpt::excerpt;
pub use panics::{Panic, catch_panic};
pub use suggestion::did_you_mean;
