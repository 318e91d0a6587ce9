//! What is particular to a stage: its execution modes, inputs and outputs.

mod built_ins;
pub mod execution_modes;
pub mod fragment;
mod geometry;
mod input_slots;
pub mod inputs;
pub mod invariance;
mod outputs;
mod record;

pub use inputs::Inputs;
pub use outputs::{Outputs, Stores};
