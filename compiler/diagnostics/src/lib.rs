//! Tells a user where a mistake in an input lies, and what was likely meant.

pub mod document;
mod excerpt;
mod suggestion;

pub use excerpt::excerpt;
pub use suggestion::did_you_mean;
