//! What is known of a value's bits without running the shader: an unsigned range, a signed one, and zero bits.

use genlab_semantics::{FALSE, Op, TRUE};

const LARGEST_SIGNED: u32 = i32::MAX as u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub min: u32,
    pub max: u32,
    /// The bits that can be set.
    pub bits: u32,
    /// It is `TRUE` or `FALSE`.
    pub boolean: bool,
    /// The least and the most as a signed number, where `min` and `max` do not show them.
    signed: (i32, i32),
}

impl Default for Facts {
    fn default() -> Self {
        Facts::UNKNOWN
    }
}

impl Facts {
    const UNKNOWN: Facts = Facts { min: 0, max: !0, bits: !0, boolean: false, signed: (i32::MIN, i32::MAX) };
    pub const BOOLEAN: Facts = Facts { boolean: true, ..Facts::UNKNOWN };

    pub fn exactly(bits: u32) -> Facts {
        Facts { min: bits, max: bits, bits, boolean: bits == TRUE || bits == FALSE, ..Facts::UNKNOWN }
    }

    pub fn range(min: u32, max: u32) -> Facts {
        Facts::UNKNOWN.within(min, max)
    }

    /// These facts and a range. If they contradict each other the code is unreachable, and any answer will do.
    pub fn within(self, min: u32, max: u32) -> Facts {
        let max = self.max.min(max);
        let bits = self.bits & u32::MAX.checked_shr(max.leading_zeros()).unwrap_or(0);
        let max = max.min(bits);
        Facts { min: self.min.max(min).min(max), max, bits, ..self }
    }

    /// These facts and a signed range.
    pub fn within_signed(self, least: i32, most: i32) -> Facts {
        Facts { signed: (self.signed.0.max(least), self.signed.1.min(most)), ..self }
    }

    /// The least and the most as a signed number.
    pub fn signed(self) -> (i32, i32) {
        let (min, max) = (self.min.cast_signed(), self.max.cast_signed());
        if min <= max { self.within_signed(min, max).signed } else { self.signed }
    }

    fn masked(self, bits: u32) -> Facts {
        Facts { bits: self.bits & bits, ..self }.within(0, !0)
    }

    fn aligned(self, zeros: u32) -> Facts {
        self.masked(u32::MAX.checked_shl(zeros).unwrap_or(0))
    }

    /// What holds for a value that is one or the other.
    pub fn or(self, other: Facts) -> Facts {
        let (ours, theirs) = (self.signed(), other.signed());
        Facts {
            signed: (ours.0.min(theirs.0), ours.1.max(theirs.1)),
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            bits: self.bits | other.bits,
            boolean: self.boolean && other.boolean,
        }
    }

    pub fn constant(self) -> Option<u32> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn is_non_negative(self) -> bool {
        self.max <= LARGEST_SIGNED
    }

    /// The facts of an operation's result.
    pub fn of(op: Op, operands: [Facts; 3]) -> Facts {
        let facts = Facts::of_bits(op, operands);
        let (a, b) = (operands[0].signed(), operands[1].signed());
        let range = match op {
            Op::SMin => Some((a.0.min(b.0), a.1.min(b.1))),
            Op::SMax => Some((a.0.max(b.0), a.1.max(b.1))),
            Op::IAdd => a.0.checked_add(b.0).zip(a.1.checked_add(b.1)),
            Op::ISub => a.0.checked_sub(b.1).zip(a.1.checked_sub(b.0)),
            Op::SRem if b.0 > 0 && b.1 > 0 => Some((1 - b.1, b.1 - 1)),
            _ => None,
        };
        range.map_or(facts, |(least, most)| facts.within_signed(least, most))
    }

    /// The outcome of an integer comparison, if the ranges of its operands decide it.
    pub fn decide(op: Op, a: Facts, b: Facts) -> Option<u32> {
        let (left, right) = (a.signed(), b.signed());
        match op {
            Op::SLt | Op::SGe if left.1 < right.0 => Some(op.eval(0, 1, 0)),
            Op::SLt | Op::SGe if left.0 >= right.1 => Some(op.eval(0, 0, 0)),
            _ => Facts::of_bits(op, [a, b, Facts::UNKNOWN]).constant(),
        }
    }

    fn of_bits(op: Op, [a, b, c]: [Facts; 3]) -> Facts {
        use Op::*;
        let both_non_negative = a.is_non_negative() && b.is_non_negative();
        let boolean = a.boolean && b.boolean;
        let (zeros_a, zeros_b) = (a.bits.trailing_zeros(), b.bits.trailing_zeros());
        let count = b.constant().map(|count| count % 32);
        let product = |min: u32, max: u32| match a.max.checked_mul(max) {
            Some(max) => Facts::range(a.min * min, max),
            None => Facts::UNKNOWN,
        };
        match (op, count) {
            (IAdd, _) => {
                let sum = a.max.checked_add(b.max).map_or(Facts::UNKNOWN, |max| Facts::range(a.min + b.min, max));
                if a.bits & b.bits == 0 { sum.masked(a.bits | b.bits) } else { sum.aligned(zeros_a.min(zeros_b)) }
            }
            (ISub, _) if a.min >= b.max => Facts::range(a.min - b.max, a.max - b.min),
            (IMul, _) => product(b.min, b.max).aligned(zeros_a + zeros_b),
            (UMulHigh, _) => Facts::range(0, op.eval(a.max, b.max, 0)),
            (UDiv, _) if b.min > 0 => Facts::range(a.min / b.max, a.max / b.min),
            (URem, _) if b.min > 0 => Facts::range(0, a.max.min(b.max - 1)),
            (UMin, _) => a.or(b).within(0, a.max.min(b.max)),
            (UMax, _) => a.or(b).within(a.min.max(b.min), !0),
            (SMin, _) if both_non_negative => Facts::of_bits(UMin, [a, b, c]),
            (SMax, _) if a.is_non_negative() || b.is_non_negative() => a.or(b).within(0, LARGEST_SIGNED),
            (Not, _) => Facts { boolean: a.boolean, ..Facts::range(!a.max, !a.min) },
            (And, _) => Facts { boolean, ..Facts::range(0, a.max.min(b.max)).masked(a.bits & b.bits) },
            (Or, _) => Facts { boolean, ..Facts::range(a.min.max(b.min), !0).masked(a.bits | b.bits) },
            (Xor, _) => Facts { boolean, ..Facts::UNKNOWN.masked(a.bits | b.bits) },
            (Shl, Some(count)) => product(1 << count, 1 << count).masked(a.bits << count),
            (Shl, None) => Facts::UNKNOWN.aligned(zeros_a),
            (Shr, Some(count)) => Facts::range(a.min >> count, a.max >> count).masked(a.bits >> count),
            (Shr, None) => Facts::range(0, a.max),
            (BitCount | LeadingZeros, _) => Facts::range(0, 32),
            (FToHalf, _) => Facts::range(0, 0xffff),
            (FAbs, _) => Facts::range(0, LARGEST_SIGNED),
            (FSat, _) => Facts::range(0, 1f32.to_bits()),
            (UToF, _) => Facts::range(op.eval(a.min, 0, 0), op.eval(a.max, 0, 0)),
            (Select, _) => b.or(c),
            (SLt | SGe, _) if !both_non_negative => Facts::BOOLEAN,
            (ULt | SLt | UGe | SGe, _) if a.max < b.min || a.min >= b.max => Facts::exactly(op.eval(a.max, b.min, 0)),
            (IEq | INe, _) if a.excludes(b) || b.excludes(a) => Facts::exactly(op.eval(0, 1, 0)),
            _ if op.is_comparison() => Facts::BOOLEAN,
            _ => Facts::UNKNOWN,
        }
    }

    fn excludes(self, other: Facts) -> bool {
        self.max < other.min || other.constant().is_some_and(|constant| constant & !self.bits != 0)
    }
}
