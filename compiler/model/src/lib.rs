//! Everything that an allocator or a scheduler sees: its input, the trait that it implements, and what checks its answer.
//!
//! The `genlab` crate re-exports all of it, so what is public here is a promise to its users. It knows nothing of the
//! IR, the machine IR or the instruction set.

#![warn(missing_docs)]

pub mod analysis;
pub mod check;
pub mod cpu;
pub mod decision;
pub mod estimate;
pub mod exchange;
pub mod generate;
pub mod problem;
pub mod refine;
pub mod schedule;
pub mod strategy;
