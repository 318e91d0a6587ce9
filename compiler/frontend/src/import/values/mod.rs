//! What ids stand for while importing, and the [`Context`] in which they are looked up.

mod address;
mod context;
mod indexed;
mod object;
mod pointer;
mod sharing;

pub use address::Address;
pub use context::Context;
pub use indexed::Indexed;
pub use object::{Data, Handle, Object};
pub use pointer::{InputPart, Pointer, Storage};
pub use sharing::Sharing;
