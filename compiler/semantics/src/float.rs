//! The hardware's floating-point functions, on bit patterns.
//!
//! Denormals are kept and rounding is to nearest even. Every computed NaN is [`NAN`], so outputs
//! can be compared as bytes even where a shader hashes the bits of one.

use half::f16;

/// The one NaN that arithmetic produces.
pub const NAN: u32 = 0x7fc0_0000;
/// The sign bit. Negation and absolute value touch nothing else, NaNs included.
pub const SIGN: u32 = 0x8000_0000;
const HALF_NAN: u16 = 0x7e00;

/// The bits of a computed value.
#[inline]
pub fn bits(value: f32) -> u32 {
    if value.is_nan() { NAN } else { value.to_bits() }
}

/// Clamps to `[+0, 1]`; NaN gives 0.
#[inline]
pub fn saturate(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

/// The smaller operand, or the one that is not NaN. `-0` is below `+0`.
#[inline]
pub fn min(a: f32, b: f32) -> f32 {
    if a < b || b.is_nan() || (a == b && a.is_sign_negative()) { a } else { b }
}

/// The larger operand, or the one that is not NaN. `+0` is above `-0`.
#[inline]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b || b.is_nan() || (a == b && b.is_sign_negative()) { a } else { b }
}

/// `weight * to + (1 - weight) * from`, as the `lrp` instruction computes it.
#[inline]
pub fn lerp(from: f32, to: f32, weight: f32) -> f32 {
    weight.mul_add(to, (1.0 - weight) * from)
}

/// `a * u + b * v + c`, as the `pln` instruction computes it.
#[inline]
pub fn plane(a: f32, b: f32, c: f32, u: f32, v: f32) -> f32 {
    b.mul_add(v, a.mul_add(u, c))
}

/// The nearest half-precision number, in the low 16 bits.
#[inline]
pub fn to_half(value: f32) -> u32 {
    u32::from(if value.is_nan() { HALF_NAN } else { f16::from_f32(value).to_bits() })
}

/// The value of the half-precision number in the low 16 bits.
#[inline]
pub fn from_half(bits: u32) -> f32 {
    f16::from_bits(bits as u16).to_f32()
}
