//! Values of every operand type, and conversions between them.
//!
//! Integers are held exactly, so a result can be wrapped, saturated or widened afterwards. Halves
//! are computed as singles.

use std::cmp::Ordering;

use genlab_isa::{Condition, Type};
use genlab_semantics::{Op, float};

use super::registers::low_bytes;

#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Integer(i128),
    /// The bits of an `f32`.
    Single(u32),
    Double(f64),
}

/// The integer that the low bytes of `bits` are in type `ty`.
#[inline]
pub(super) fn extend(bits: u64, ty: Type) -> i128 {
    let spare = 64 - 8 * ty.bytes();
    if ty.is_signed_integer() { ((bits << spare) as i64 >> spare).into() } else { (bits << spare >> spare).into() }
}

/// The element that a lane takes from an immediate.
pub(super) fn immediate(bits: u64, ty: Type, lane: usize) -> u64 {
    let nibble = bits >> (4 * (lane % 8)) & 15;
    match ty {
        Type::UV => nibble,
        Type::V => ((nibble ^ 8).wrapping_sub(8)) & 0xffff,
        Type::VF => {
            // A sign, three exponent bits with a bias of 3, and four mantissa bits.
            let byte = bits >> (8 * (lane % 4)) & 0xff;
            let magnitude = if byte & 0x7f == 0 { 0 } else { ((byte & 0x7f) << 19) + ((127 - 3) << 23) };
            (byte & 0x80) << 24 | magnitude
        }
        _ => bits,
    }
}

impl Number {
    #[inline]
    pub fn decode(bits: u64, ty: Type) -> Self {
        match ty {
            Type::F | Type::VF => Number::Single(bits as u32),
            Type::HF => Number::Single(Op::HalfToF.eval(bits as u32, 0, 0)),
            Type::DF => Number::Double(f64::from_bits(bits)),
            _ => Number::Integer(extend(bits, ty)),
        }
    }

    /// The bits of the value in type `ty`. Floats always saturate on their way to an integer.
    #[inline]
    pub fn encode(self, ty: Type, saturate: bool) -> u64 {
        let single = || if saturate { Op::FSat.eval(self.single(), 0, 0) } else { self.single() };
        match ty {
            Type::F | Type::VF => single().into(),
            Type::HF => Op::FToHalf.eval(single(), 0, 0).into(),
            Type::DF => match self.double() {
                value if saturate => if value > 0.0 { value.min(1.0) } else { 0.0 }.to_bits(),
                value if value.is_nan() => 0x7ff8 << 48,
                value => value.to_bits(),
            },
            _ => {
                let all = i128::from(low_bytes(ty.bytes()));
                let (least, most) = if ty.is_signed_integer() { (!(all >> 1), all >> 1) } else { (0, all) };
                let wraps = matches!(self, Number::Integer(_)) && !saturate;
                (if wraps { self.integer() } else { self.integer().clamp(least, most) } & all) as u64
            }
        }
    }

    /// Truncated; NaN gives 0.
    #[inline]
    pub fn integer(self) -> i128 {
        match self {
            Number::Integer(value) => value,
            _ => self.double() as i128,
        }
    }

    #[inline]
    pub fn single(self) -> u32 {
        match self {
            Number::Integer(value) => (value as f32).to_bits(),
            Number::Single(bits) => bits,
            Number::Double(value) => float::bits(value as f32),
        }
    }

    #[inline]
    pub fn double(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Single(bits) => f32::from_bits(bits).into(),
            Number::Double(value) => value,
        }
    }

    /// Whether `self` stands in the relation to `other`. Overflow is no relation, and never holds.
    #[inline]
    pub fn satisfies(self, condition: Condition, other: Number) -> bool {
        let order = match (self, other) {
            (Number::Integer(a), Number::Integer(b)) => Some(a.cmp(&b)),
            _ => self.double().partial_cmp(&other.double()),
        };
        match condition {
            Condition::Eq => order.is_some_and(Ordering::is_eq),
            Condition::Ne => !order.is_some_and(Ordering::is_eq),
            Condition::Gt => order.is_some_and(Ordering::is_gt),
            Condition::Ge => order.is_some_and(Ordering::is_ge),
            Condition::Lt => order.is_some_and(Ordering::is_lt),
            Condition::Le => order.is_some_and(Ordering::is_le),
            Condition::Unordered => order.is_none(),
            Condition::Overflow => false,
        }
    }
}
