//! The Gen backend, and everything that an allocator or a scheduler sees of it.

pub mod analysis;
pub mod check;
pub mod generate;
pub mod problem;
pub mod schedule;
pub mod strategy;
