//! Messages. [`send`] gathers the payload and picks the module that serves it, as a [`transaction`].
//!
//! Lanes go in ascending order, and only enabled lanes of a response are written. Poison may travel to
//! scratch and back. Anywhere else that it would decide an address or be stored, in an enabled lane,
//! it is a fault.

mod block;
mod graphics;
mod image;
mod lsc;
mod passes;
mod quads;
mod sample;
mod scattered;
mod send;
mod space;
mod spill;
mod transaction;
mod words;

pub(super) use send::{Send, SharedFunctions};
pub(super) use spill::Spill;
