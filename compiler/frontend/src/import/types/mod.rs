//! SPIR-V's types, and where their scalars lie in memory and among a stage's locations.

mod image_type;
mod layout;
pub mod locations;
mod number;
mod ty;

pub use image_type::ImageType;
pub use layout::{Layout, Run};
pub use locations::{IoScalar, SlotKey};
pub use number::Number;
pub use ty::{Class, Field, Kind, Type};
