//! Three-source instructions from Gen11 on, which have strides, accumulators and 16-bit immediates.
//!
//! A region is stored without its width, which is V / H, or V where H is 0. The third source has only H.

use super::field::Field;
use crate::{Instruction, Region};

pub(crate) struct Layout {
    /// What a file field holds for a GRF. The other value means an architecture register.
    pub grf_code: bool,
    /// Indexed by code.
    pub verticals: [u8; 4],
    /// The bytes of sub-register that stand for one accumulator of an IEEE macro: in `math`, and in `madm`.
    pub macro_steps: [u8; 2],
    pub dst: Operand,
    pub src: [SourceFields; 3],
}

pub(crate) struct Operand {
    pub file: Field,
    /// Its highest bit, which tells floats from integers, is one bit for all operands.
    pub ty: Field,
    pub reg: Field,
    pub byte: Field,
    pub horizontal: Field,
}

pub(crate) struct SourceFields {
    pub operand: Operand,
    pub vertical: Field,
    pub abs: Field,
    pub negate: Field,
    pub is_immediate: Field,
    pub immediate: Field,
}

/// The region that two strides stand for.
pub(crate) fn region(vertical: u8, horizontal: u8) -> Region {
    Region::new(vertical, vertical.checked_div(horizontal).unwrap_or(vertical).max(1), horizontal)
}

impl Layout {
    /// V and H of a source, if it can be stored. V means nothing for the third.
    pub(crate) fn strides(&self, it: &Instruction, index: usize) -> Option<(u8, u8)> {
        let given = it.src[index].region;
        if index < 2 && self.verticals.contains(&given.vertical) && region(given.vertical, given.horizontal) == given {
            return Some((given.vertical, given.horizontal));
        }
        let stride = given.stride(it.exec_size.max(2)).filter(|stride| matches!(stride, 0 | 1 | 2 | 4))?;
        Some((if stride == 0 { 0 } else { 8 }, stride))
    }
}
