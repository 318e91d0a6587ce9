//! Functions of scalars that Gen has no instruction for, within Vulkan's bounds on error.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI};

use genlab_ir::semantics::{Op, float::SIGN};
use genlab_ir::{FloatMode, Operand};

use crate::builder::{Builder, ZERO, float, int};

const ONE: Operand = float(1.0);
const HALF: Operand = float(0.5);
const EXPONENT_BITS: u32 = 0x7f80_0000;
const MANTISSA_WIDTH: Operand = int(23);

/// `atan(x) / x` as a polynomial in x², from 0 to 1 (Hastings).
const ATAN: [f32; 6] = [0.999_977_26, -0.332_623_47, 0.193_543_46, -0.116_432_87, 0.052_653_32, -0.011_721_2];
/// `acos(x) / sqrt(1 - x)` from 0 to 1 (Hastings).
const ACOS: [f32; 4] = [1.570_728_8, -0.212_114_4, 0.074_261, -0.018_729_3];
/// `asin(x) / x` as a polynomial in x², from 0 to 1/2.
const ASIN: [f32; 3] = [1.0, 0.164_9, 0.095];

/// Horner's rule, on coefficients from the constant term up.
fn polynomial(b: &Builder, x: Operand, coefficients: &[f32]) -> Operand {
    coefficients.iter().rev().map(|&term| float(term)).reduce(|sum, term| b.fmad(sum, x, term)).unwrap_or(ZERO)
}

/// A magnitude that is not negative, with the sign of `x`.
fn with_sign(b: &Builder, magnitude: Operand, x: Operand) -> Operand {
    b.or(magnitude, b.and(x, int(SIGN)))
}

/// Whether NaNs, infinities and the sign of zero must come out right, which takes more instructions.
fn is_strict(b: &Builder) -> bool {
    b.float_mode.get() != FloatMode::Fast
}

/// The `result` of an odd function, which gives back a zero or a NaN as it is.
fn odd(b: &Builder, x: Operand, result: Operand) -> Operand {
    if is_strict(b) { b.select(b.flt(ZERO, b.fabs(x)), result, x) } else { result }
}

pub fn sign(b: &Builder, x: Operand) -> Operand {
    b.select(b.op(Op::FNe, &[x, ZERO]), with_sign(b, ONE, x), x)
}

pub fn clamp(b: &Builder, x: Operand, low: Operand, high: Operand) -> Operand {
    if (low, high) == (ZERO, ONE) { b.fsat(x) } else { b.fmin(b.fmax(x, low), high) }
}

pub fn signed_clamp(b: &Builder, x: Operand, low: Operand, high: Operand) -> Operand {
    b.op(Op::SMin, &[b.op(Op::SMax, &[x, low]), high])
}

pub fn smooth_step(b: &Builder, low: Operand, high: Operand, x: Operand) -> Operand {
    let t = b.fsat(b.fdiv(b.fsub(x, low), b.fsub(high, low)));
    b.fmul(b.fmul(t, t), b.fmad(t, float(-2.0), float(3.0)))
}

/// The index of the highest set bit; all ones for zero.
pub fn highest_bit(b: &Builder, x: Operand) -> Operand {
    b.isub(int(31), b.op(Op::LeadingZeros, &[x]))
}

pub fn exp(b: &Builder, x: Operand) -> Operand {
    b.op(Op::Exp2, &[b.fmul(x, float(LOG2_E))])
}

pub fn log(b: &Builder, x: Operand) -> Operand {
    b.fmul(b.op(Op::Log2, &[x]), float(LN_2))
}

pub fn sinh(b: &Builder, x: Operand) -> Operand {
    odd(b, x, b.fmul(b.fsub(exp(b, x), exp(b, b.fneg(x))), HALF))
}

pub fn cosh(b: &Builder, x: Operand) -> Operand {
    b.fmul(b.fadd(exp(b, x), exp(b, b.fneg(x))), HALF)
}

pub fn tanh(b: &Builder, x: Operand) -> Operand {
    // From 10 on the result rounds to 1, and further on the quotient would be of infinities.
    let growth = b.op(Op::Exp2, &[b.fmul(b.fmin(x, float(10.0)), float(2.0 * LOG2_E))]);
    odd(b, x, b.fdiv(b.fsub(growth, ONE), b.fadd(growth, ONE)))
}

pub fn asinh(b: &Builder, x: Operand) -> Operand {
    with_sign(b, log(b, b.fadd(b.fabs(x), b.sqrt(b.fmad(x, x, ONE)))), x)
}

pub fn acosh(b: &Builder, x: Operand) -> Operand {
    log(b, b.fadd(x, b.sqrt(b.fmad(x, x, float(-1.0)))))
}

pub fn atanh(b: &Builder, x: Operand) -> Operand {
    odd(b, x, b.fmul(b.op(Op::Log2, &[b.fdiv(b.fadd(ONE, x), b.fsub(ONE, x))]), float(LN_2 / 2.0)))
}

/// The angle of a point in the first quadrant.
fn quadrant_angle(b: &Builder, y: Operand, x: Operand) -> Operand {
    // Saturation makes the origin's NaN an angle of zero.
    let slope = b.fsat(b.fdiv(b.fmin(x, y), b.fmax(x, y)));
    let angle = b.fmul(slope, polynomial(b, b.fmul(slope, slope), &ATAN));
    b.select(b.flt(x, y), b.fsub(float(FRAC_PI_2), angle), angle)
}

pub fn atan(b: &Builder, x: Operand) -> Operand {
    odd(b, x, with_sign(b, quadrant_angle(b, b.fabs(x), ONE), x))
}

pub fn atan2(b: &Builder, y: Operand, x: Operand) -> Operand {
    let (height, width) = (b.fabs(y), b.fabs(x));
    let mut angle = quadrant_angle(b, height, width);
    if is_strict(b) {
        // The slope is lost if both are infinite, and so is a NaN. Their sum is a NaN only if one of them is.
        let (both_infinite, sum) = (b.op(Op::FEq, &[b.fmin(height, width), int(EXPONENT_BITS)]), b.fadd(height, width));
        angle = b.select(b.op(Op::FNe, &[sum, sum]), sum, b.select(both_infinite, float(FRAC_PI_4), angle));
    }
    with_sign(b, b.select(b.flt(x, ZERO), b.fsub(float(PI), angle), angle), y)
}

fn acos_of_magnitude(b: &Builder, x: Operand) -> Operand {
    let magnitude = b.fabs(x);
    b.fmul(b.sqrt(b.fsub(ONE, magnitude)), polynomial(b, magnitude, &ACOS))
}

pub fn acos(b: &Builder, x: Operand) -> Operand {
    let angle = acos_of_magnitude(b, x);
    b.select(b.flt(x, ZERO), b.fsub(float(PI), angle), angle)
}

pub fn asin(b: &Builder, x: Operand) -> Operand {
    // Near zero the difference from a right angle has too few good bits.
    let small = b.fmul(x, polynomial(b, b.fmul(x, x), &ASIN));
    b.select(b.flt(b.fabs(x), HALF), small, with_sign(b, b.fsub(float(FRAC_PI_2), acos_of_magnitude(b, x)), x))
}

/// `x * 2^exponent`, by two factors because one cannot span every exponent.
pub fn ldexp(b: &Builder, x: Operand, exponent: Operand) -> Operand {
    let exponent = signed_clamp(b, exponent, int(-252_i32 as u32), int(254));
    let power = |exponent| b.shl(b.iadd(exponent, int(127)), MANTISSA_WIDTH);
    let half = b.sar(exponent, int(1));
    b.exactly(|| b.fmul(b.fmul(x, power(half)), power(b.isub(exponent, half))))
}

/// The significand, from 1/2 to 1, and the exponent. A denormal counts as zero, as Vulkan allows.
pub fn frexp(b: &Builder, x: Operand) -> (Operand, Operand) {
    let field = b.and(x, int(EXPONENT_BITS));
    let normal = b.ine(field, ZERO);
    let significand = b.select(normal, b.or(b.xor(x, field), HALF), b.and(x, int(SIGN)));
    (significand, b.select(normal, b.isub(b.shr(field, MANTISSA_WIDTH), int(126)), ZERO))
}

/// The fraction and the whole part, both with the sign of `x`.
pub fn modf(b: &Builder, x: Operand) -> (Operand, Operand) {
    let whole = b.op(Op::Trunc, &[x]);
    let fraction = b.fsub(x, whole);
    // That is a NaN for an infinity, and +0 for a negative whole number.
    (if is_strict(b) { b.select(b.op(Op::FEq, &[x, whole]), b.and(x, int(SIGN)), fraction) } else { fraction }, whole)
}
