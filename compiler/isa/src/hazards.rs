//! Sequences that the hardware gets wrong. A family keeps them out of the code, and the legality rules look for them.

use crate::{Instruction, Opcode, Target};

/// Whether two instructions must not be neighbours, by [`Rule::PowHazard`](crate::legality::Rule::PowHazard).
pub fn needs_nop_between(first: &Instruction, second: &Instruction, target: &Target) -> bool {
    target.features.pow_hazard
        && matches!(first.opcode, Opcode::MathPow | Opcode::MathFdiv)
        && second.opcode.is_arithmetic()
        && second.writes_two_grfs(target)
}
