//! What each arithmetic opcode computes in one lane, and how poison passes through it.
//!
//! Moves, logic and shifts keep poison bit by bit, since flags and partly written registers pass
//! through them. Anything else with a poisoned bit in a source poisons its whole result.

use genlab_isa::{Condition, Instruction, Opcode, Target, Type};
use genlab_semantics::{Op, double, float};

use super::integer::{boolean_function, dot_bytes};
use super::number::Number;
use super::operation::{Domain, operation};
use super::registers::low_bytes;

/// A source in one lane, after its modifiers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub value: Number,
    /// The value in the source's own type.
    pub bits: u64,
    /// Extended as the value is.
    pub poison: u64,
}

/// The result in one lane, before it is converted to the destination's type.
pub(super) struct Outcome {
    pub value: Number,
    /// What the accumulator gets, where that is not the value.
    pub accumulated: Option<Number>,
}

/// All ones if any bit is set.
pub(super) fn whole(poison: u64) -> u64 {
    if poison == 0 { 0 } else { !0 }
}

/// Any opcode but `cmp` and those that only copy a source. `None` if it is not modelled for these types.
/// `mac`, `mach` and `macl` get the accumulator as their third operand.
pub(super) fn evaluate(instruction: &Instruction, operands: &[Operand; 3]) -> Option<Outcome> {
    let values = operands.map(|operand| operand.value);
    let used = &values[..instruction.opcode.source_count()];
    let value = if used.iter().all(|value| matches!(value, Number::Integer(_))) {
        return integer(instruction, values.map(Number::integer));
    } else if used.iter().any(|value| matches!(value, Number::Double(_))) {
        Number::Double(double(instruction, values.map(Number::double))?)
    } else {
        Number::Single(single(instruction, values.map(Number::single))?)
    };
    Some(Outcome { value, accumulated: None })
}

fn single(instruction: &Instruction, sources: [u32; 3]) -> Option<u32> {
    if instruction.opcode == Opcode::MathFdiv {
        return Some(float::bits(f32::from_bits(sources[0]) / f32::from_bits(sources[1])));
    }
    let (op, [a, b, c]) = operation(instruction, Domain::Float)?;
    Some(op.eval(sources[a], sources[b], sources[c]))
}

fn double(instruction: &Instruction, [a, b, c]: [f64; 3]) -> Option<f64> {
    Some(match (instruction.opcode, instruction.condition) {
        (Opcode::Add, _) => a + b,
        (Opcode::Mul, _) => a * b,
        (Opcode::Mad, _) => b.mul_add(c, a),
        (Opcode::Sel, Some(Condition::Lt | Condition::Le)) => double::min(a, b),
        (Opcode::Sel, Some(Condition::Ge | Condition::Gt)) => double::max(a, b),
        _ => return None,
    })
}

fn shift(instruction: &Instruction, value: i128, count: i128) -> i128 {
    let ty = instruction.src[0].ty;
    let count = count & if ty.bytes() == 8 || instruction.dst.ty.bytes() == 8 { 63 } else { 31 };
    match instruction.opcode {
        Opcode::Shl => value << count,
        Opcode::Shr => (value & i128::from(low_bytes(ty.bytes()))) >> count,
        _ => value >> count,
    }
}

/// Whether it is `macl`, or a `mach` that stands for that.
pub(super) fn gives_low_half(it: &Instruction, target: &Target) -> bool {
    it.opcode == Opcode::Macl || (it.opcode == Opcode::Mach && target.features.low_mach && !it.acc_write)
}

/// Within the width of the first source.
fn rotate(instruction: &Instruction, value: i128, count: i128) -> i128 {
    let bytes = instruction.src[0].ty.bytes();
    let (bits, all) = (8 * bytes as i128, i128::from(low_bytes(bytes)));
    let left = if instruction.opcode == Opcode::Rol { count } else { -count }.rem_euclid(bits);
    ((value & all) << left | (value & all) >> (bits - left)) & all
}

fn integer(instruction: &Instruction, [a, b, c]: [i128; 3]) -> Option<Outcome> {
    let with_accumulator = |value, accumulated| {
        Some(Outcome { value: Number::Integer(value), accumulated: Some(Number::Integer(accumulated)) })
    };
    let signed = instruction.src[0].ty.is_signed_integer();
    let value = match (instruction.opcode, instruction.condition) {
        (Opcode::Add, _) => a.wrapping_add(b),
        (Opcode::Mul, _) => a.wrapping_mul(b),
        (Opcode::Mac, _) => a.wrapping_mul(b).wrapping_add(c),
        (Opcode::Mad, _) => b.wrapping_mul(c).wrapping_add(a),
        (Opcode::Dp4a, _) => {
            let signed = [1, 2].map(|source| instruction.src[source].ty.is_signed_integer());
            a + i128::from(dot_bytes([b as u32, c as u32], signed))
        }
        (Opcode::Rol | Opcode::Ror, _) => rotate(instruction, a, b),
        (Opcode::Add3, _) => a + b + c,
        (Opcode::Bfn, _) => boolean_function(instruction.truth_table, [a, b, c].map(|source| source as u32)).into(),
        (Opcode::Avg, _) => (a + b + 1) >> 1,
        (Opcode::Mach | Opcode::Macl, _) => {
            // The `mul` before it left the product with the low word of the second source.
            let product = a.wrapping_mul(b & !0xffff).wrapping_add(c);
            return with_accumulator(product >> 32, product);
        }
        (Opcode::Addc, _) => return with_accumulator(a + b, (a + b) >> 32 & 1),
        (Opcode::Subb, _) => return with_accumulator(a - b, (a < b).into()),
        (Opcode::Sel, Some(Condition::Lt | Condition::Le)) => a.min(b),
        (Opcode::Sel, Some(Condition::Ge | Condition::Gt)) => a.max(b),
        (Opcode::Not, _) => !a,
        (Opcode::And, _) => a & b,
        (Opcode::Or, _) => a | b,
        (Opcode::Xor, _) => a ^ b,
        (Opcode::Shl | Opcode::Shr | Opcode::Asr, _) => shift(instruction, a, b),
        (Opcode::Fbh, _) => match Op::LeadingZeros.eval(if a < 0 { !a } else { a } as u32, 0, 0) {
            32 => -1,
            zeros => zeros.into(),
        },
        (Opcode::Bfi1, _) => ((1 << (a & 31)) - 1) << (b & 31),
        (Opcode::Bfi2, _) => b << ((a as u32).trailing_zeros() % 32) & a | c & !a,
        (Opcode::Bfe, _) => {
            let (width, field) = (a & 31, c >> (b & 31));
            let sign = if instruction.dst.ty == Type::D { 1 << width >> 1 } else { 0 };
            ((field & ((1 << width) - 1)) ^ sign) - sign
        }
        _ => {
            let (op, _) = operation(instruction, if signed { Domain::Signed } else { Domain::Unsigned })?;
            let bits = op.eval(a as u32, b as u32, 0);
            if signed { (bits as i32).into() } else { bits.into() }
        }
    };
    Some(Outcome { value: Number::Integer(value), accumulated: None })
}

/// The poison of what [`evaluate`] gives, or of a comparison.
pub(super) fn poison(instruction: &Instruction, [a, b, c]: &[Operand; 3]) -> u64 {
    let any = a.poison | b.poison | c.poison;
    if any == 0 || instruction.saturate || instruction.dst.ty.is_float() {
        return whole(any);
    }
    let (x, y) = (a.value.integer() as u64, b.value.integer() as u64);
    match instruction.opcode {
        Opcode::Not | Opcode::Xor | Opcode::Bfn => any,
        // A defined 0 decides an `and`, and a defined 1 an `or`.
        Opcode::And => any & (x | a.poison) & (y | b.poison),
        Opcode::Or => any & (!x | a.poison) & (!y | b.poison),
        Opcode::Shl | Opcode::Shr | Opcode::Asr if b.poison == 0 => {
            shift(instruction, (a.poison as i64).into(), b.value.integer()) as u64
        }
        _ => !0,
    }
}
