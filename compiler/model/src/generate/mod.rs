//! Seeded random allocation problems, for testing and timing allocators, and graphs for schedulers.
//!
//! The problems keep every invariant of [`Problem`], and each instruction's operands fit by themselves. They
//! are harsher than real shaders: parameters swap and repeat, and constraints meet in any combination.

mod control;
mod generator;
mod graph;
mod operations;
mod shape;

use crate::problem::{Problem, Slot, SlotSet};
use generator::Generator;

pub use graph::dependence_graph;
pub use shape::Shape;

/// A random problem at SIMD16. The same shape and seed always give the same problem.
pub fn problem(shape: &Shape, seed: u64) -> Problem {
    let budget = shape.slots.clamp(4, Slot::LIMIT as usize);
    // Gen9's file has 64 slots at SIMD16. A larger budget gets the next larger file.
    let grid = budget.next_power_of_two().max(64);
    let slots = SlotSet::run(Slot(0), budget.div_ceil(2)) | SlotSet::run(Slot((grid - budget / 2) as u8), budget / 2);
    let mut problem = Problem::new(16, slots);
    problem.banks[grid / 2..].fill(1);
    let mut generator = Generator::new(shape, seed, problem);
    generator.program();
    generator.problem
}
