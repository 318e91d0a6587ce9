//! Division by constants as multiplication and shifts.
//!
//! After Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994). A
//! dividend with a known bound often needs only the low half of the product.

use genlab_semantics::Op;

use super::facts::Facts;
use super::state::Simplifier;
use crate::Operand::{self, Const};

/// `(m, s)` with the least `s` from `shift` up such that `x * m >> s` is `x / divisor` for all `x <= max`.
fn reciprocal(divisor: u32, max: u32, mut shift: u32) -> (u128, u32) {
    loop {
        let scale = 1u128 << shift;
        let multiplier = scale.div_ceil(divisor.into());
        if (multiplier * u128::from(divisor) - scale) * u128::from(max) < scale {
            return (multiplier, shift);
        }
        shift += 1;
    }
}

impl Simplifier<'_> {
    pub(super) fn division_rule(&mut self, op: Op, a: Operand, b: Operand) -> Option<Operand> {
        use Op::*;
        let both_non_negative = self.facts(a).is_non_negative() && self.facts(b).is_non_negative();
        Some(match (op, b) {
            (_, Const(0)) => Const(op.eval(0, 0, 0)),
            (SDiv, _) if both_non_negative => self.binary(UDiv, a, b),
            (SRem, _) if both_non_negative => self.binary(URem, a, b),
            (URem, _) if self.facts(a).max < self.facts(b).min => a,
            (UDiv, Const(k)) if k.is_power_of_two() => self.binary(Shr, a, Const(k.ilog2())),
            (URem, Const(k)) if k.is_power_of_two() => self.binary(And, a, Const(k - 1)),
            (UDiv, Const(k)) => self.unsigned_quotient(a, k),
            (SDiv, Const(k)) => {
                let quotient = self.signed_quotient(a, k.cast_signed().unsigned_abs());
                if k.cast_signed() < 0 { self.unary(INeg, quotient) } else { quotient }
            }
            (URem | SRem, Const(_)) => {
                let quotient = self.binary(if op == URem { UDiv } else { SDiv }, a, b);
                let multiple = self.binary(IMul, quotient, b);
                self.binary(ISub, a, multiple)
            }
            _ => match (op, self.definition(b)?) {
                (UDiv, (Shl, [Const(1), count, _])) => self.binary(Shr, a, count),
                (URem, (Shl, [Const(1), ..])) => {
                    let mask = self.binary(IAdd, b, Const(!0));
                    self.binary(And, a, mask)
                }
                _ => return None,
            },
        })
    }

    /// The facts of `a - b`, if that is what a remainder by a constant has become. They do not follow from its parts.
    pub(super) fn remainder_facts(&mut self, a: Operand, b: Operand) -> Option<Facts> {
        use Op::*;
        let (quotient, divisor) = match self.definition(b)? {
            (IMul, [quotient, Const(k), _]) => (quotient, k),
            (And, [biased, Const(mask), _]) if mask.wrapping_neg().is_power_of_two() => (biased, mask.wrapping_neg()),
            _ => return None,
        };
        let (divide, remainder) = match self.definition(quotient)?.0 {
            Shr | UMulHigh => (UDiv, URem),
            IAdd => (SDiv, SRem),
            _ => return None,
        };
        // Building it again finds the same values, if it is one.
        let quotient = self.binary(divide, a, Const(divisor));
        let is_remainder = self.binary(IMul, quotient, Const(divisor)) == b;
        is_remainder.then(|| Facts::of(remainder, [self.facts(a), Facts::exactly(divisor), Facts::default()]))
    }

    fn unsigned_quotient(&mut self, x: Operand, divisor: u32) -> Operand {
        let max = self.facts(x).max;
        let (multiplier, shift) = reciprocal(divisor, max, 0);
        if shift < 32 && multiplier * u128::from(max) <= u32::MAX.into() {
            let product = self.binary(Op::IMul, x, Const(multiplier as u32));
            return self.binary(Op::Shr, product, Const(shift));
        }
        let (multiplier, shift) = reciprocal(divisor, max, 32);
        if multiplier <= u32::MAX.into() {
            let high = self.binary(Op::UMulHigh, x, Const(multiplier as u32));
            return self.binary(Op::Shr, high, Const(shift - 32));
        }
        if divisor.is_multiple_of(2) {
            let zeros = divisor.trailing_zeros();
            let reduced = self.binary(Op::Shr, x, Const(zeros));
            return self.binary(Op::UDiv, reduced, Const(divisor >> zeros));
        }
        // The multiplier's 33rd bit adds `x` to the high half. Averaging the two avoids the carry.
        let high = self.binary(Op::UMulHigh, x, Const(multiplier as u32));
        let gap = self.binary(Op::ISub, x, high);
        let half_gap = self.binary(Op::Shr, gap, Const(1));
        let mean = self.binary(Op::IAdd, half_gap, high);
        self.binary(Op::Shr, mean, Const(shift - 33))
    }

    fn signed_quotient(&mut self, x: Operand, divisor: u32) -> Operand {
        if divisor == 1 {
            return x;
        }
        if divisor.is_power_of_two() {
            let sign = if divisor == 2 { x } else { self.binary(Op::Sar, x, Const(31)) };
            let bias = self.binary(Op::Shr, sign, Const(32 - divisor.ilog2()));
            let biased = self.binary(Op::IAdd, x, bias);
            return self.binary(Op::Sar, biased, Const(divisor.ilog2()));
        }
        let (multiplier, shift) = reciprocal(divisor, 1 << 31, 32);
        let mut high = self.binary(Op::SMulHigh, x, Const(multiplier as u32));
        if multiplier >= 1 << 31 {
            high = self.binary(Op::IAdd, high, x);
        }
        let floor = self.binary(Op::Sar, high, Const(shift - 32));
        let negative = self.binary(Op::Shr, x, Const(31));
        self.binary(Op::IAdd, floor, negative)
    }
}
