//! The float modes that an entry point gives to each width.

use genlab_ir::FloatMode;
use genlab_ir::semantics::Numeric;

use super::number::Number;

/// The modes of instructions that have no decoration.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct FloatControls {
    half: FloatMode,
    single: FloatMode,
}

impl FloatControls {
    pub fn all(mode: FloatMode) -> Self {
        FloatControls { half: mode, single: mode }
    }

    pub fn set(&mut self, bits: u32, mode: FloatMode) {
        match bits {
            16 => self.half = mode,
            32 => self.single = mode,
            _ => {}
        }
    }

    pub fn of(self, number: Number) -> FloatMode {
        match number {
            Number { numeric: Numeric::Float, bits: 16 } => self.half,
            Number { numeric: Numeric::Float, .. } => self.single,
            _ => FloatMode::Fast,
        }
    }
}
