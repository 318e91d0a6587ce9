//! Rounding towards zero, which IGC turns on to divide integers where the hardware cannot.
//!
//! Only the general path knows it, so a program that turns it on takes no fast path.

use genlab_isa::{Arf, Instruction, Opcode, Place, Type};
use genlab_semantics::float;

use super::arithmetic::Operand;
use super::registers::{CONTROL, Registers};
use crate::Cause;

/// The field of cr0.0, and its value for this mode.
const TOWARDS_ZERO: u32 = 0x30;

fn mode(registers: &Registers) -> u32 {
    registers.data[CONTROL / 4] & TOWARDS_ZERO
}

fn writes_control(it: &Instruction) -> bool {
    matches!(it.dst.place, Place::Arf { reg: Arf::Control, .. })
}

pub(super) fn may_turn_on(it: &Instruction) -> bool {
    let has_bits = |place| matches!(place, Place::Immediate(bits) if bits as u32 & TOWARDS_ZERO == TOWARDS_ZERO);
    writes_control(it) && it.used_sources().iter().any(|source| has_bits(source.place))
}

/// Refuses an instruction that has just set another mode, or this one in a way that could not be foreseen.
pub(super) fn check_mode(it: &Instruction, registers: &Registers) -> Result<(), Cause> {
    match mode(registers) {
        TOWARDS_ZERO if !writes_control(it) || may_turn_on(it) => Ok(()),
        0 => Ok(()),
        _ => Err(Cause::Unsupported("rounding modes other than to nearest even, or towards zero by a constant".into())),
    }
}

/// The bits of a lane's result, where the mode decides them.
pub(super) fn result(it: &Instruction, operands: &[Operand; 3], registers: &Registers) -> Result<Option<u64>, Cause> {
    let is_move = it.opcode == Opcode::Mov && it.src[0].ty == it.dst.ty;
    // Extended math has its own rounding.
    let is_exact = is_move || it.opcode.is_math() || matches!(it.opcode, Opcode::Sel | Opcode::Csel | Opcode::Cmp);
    if mode(registers) == 0 || !it.dst.ty.is_float() || is_exact {
        return Ok(None);
    }
    let is_single = it.dst.ty == Type::F && !it.saturate && it.used_sources().iter().all(|it| it.ty.bytes() <= 4);
    // A product of singles is exact as a double.
    let [a, b, c] = operands.map(|operand| operand.value.double());
    let (first, second) = match it.opcode {
        Opcode::Mov if is_single => (a, -0.0),
        Opcode::Add if is_single => (a, b),
        Opcode::Mul if is_single => (a * b, -0.0),
        Opcode::Mad if is_single => (a, b * c),
        _ => return Err(Cause::Unsupported("this instruction while it rounds towards zero".into())),
    };
    Ok(Some(truncated_sum(first, second).into()))
}

fn truncated_sum(first: f64, second: f64) -> u32 {
    // Knuth's two-sum: the exact result is `sum + error`.
    let sum = first + second;
    let part = sum - first;
    let error = (first - (sum - part)) + (second - part);
    let nearest = sum as f32;
    let excess = f64::from(nearest).abs() - sum.abs();
    float::bits(nearest) - u32::from(excess > 0.0 || (excess == 0.0 && error * sum.signum() < 0.0))
}

#[cfg(test)]
mod tests {
    use super::truncated_sum;

    #[test]
    fn a_sum_never_grows() {
        let sum = |first, second| f32::from_bits(truncated_sum(first, second));
        assert_eq!(sum(f64::from(u32::MAX), 0.0), 4_294_967_040.0);
        assert_eq!([sum(1.0, -1e-30), sum(-1.0, 1e-30)], [1_f32.next_down(), -1_f32.next_down()]);
        assert_eq!([sum(1.0, 1e-30), sum(1e39, 0.0), sum(f64::INFINITY, 1.0)], [1.0, f32::MAX, f32::INFINITY]);
    }
}
