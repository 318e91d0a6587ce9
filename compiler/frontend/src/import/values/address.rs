//! Address arithmetic that keeps its constant apart, so that neighbouring accesses share a base.

use genlab_ir::Operand;

use crate::builder::{Builder, ZERO, int};

/// A sum, which wraps, in whatever unit its memory has.
#[derive(Clone, Copy)]
pub struct Address {
    /// [`ZERO`] or a value.
    base: Operand,
    offset: u32,
}

impl Default for Address {
    fn default() -> Self {
        Address { base: ZERO, offset: 0 }
    }
}

impl Address {
    pub fn plus(self, offset: u32) -> Address {
        Address { offset: self.offset.wrapping_add(offset), ..self }
    }

    pub fn times(self, b: &Builder, factor: u32) -> Address {
        Address { base: b.imul(self.base, int(factor)), offset: self.offset.wrapping_mul(factor) }
    }

    /// This plus `index * stride`.
    pub fn indexed(self, b: &Builder, index: Operand, stride: u32) -> Address {
        let (base, offset) = b.split(index);
        let step = Address { base, offset }.times(b, stride);
        Address { base: b.iadd(self.base, step.base), ..self.plus(step.offset) }
    }

    pub fn constant(self) -> Option<u32> {
        (self.base == ZERO).then_some(self.offset)
    }

    pub fn operand(self, b: &Builder) -> Operand {
        b.iadd(self.base, int(self.offset))
    }
}
