//! Operands: where they are, their type, and which element each lane touches.
//!
//! Sub-register positions are in bytes everywhere, except in assembly text.

mod destination;
mod place;
mod region;
mod source;
mod types;

pub use destination::Destination;
pub use place::{Arf, Flag, Place};
pub use region::Region;
pub use source::Source;
pub use types::Type;
