//! `external`: any program that reads a problem or a block as JSON, and writes an allocation or an order.
//!
//! Its answer is not trusted, and however it fails, that costs one cell. The program itself runs with
//! the user's rights: this is no sandbox.

#![warn(missing_docs, unreachable_pub)]

mod allocator;
mod command;
mod group;
mod process;
mod program;
mod scheduler;
mod server;

pub use allocator::allocator;
pub use scheduler::scheduler;
