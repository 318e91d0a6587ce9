//! Divides integers exactly, by multiplying with a reciprocal.
//!
//! The float unit gives about 22 bits of 2^32 / divisor, scaled down so that it is never too large. One step of Newton's
//! method in integers then leaves the quotient at most two short, which two comparisons of the remainder make up.

use genlab_ir::semantics::{Arithmetic, Op};

/// 2^32, less two units in the last place: one for the conversion of the divisor, and one for the reciprocal.
const SCALE: f32 = 4_294_966_784.0;

pub(super) fn is_division(op: Op) -> bool {
    matches!(op, Op::UDiv | Op::URem | Op::SDiv | Op::SRem)
}

/// What `op` gives, and so all ones for a divisor of zero.
pub(super) fn divide<A: Arithmetic>(math: &mut A, op: Op, dividend: A::Value, divisor: A::Value) -> A::Value {
    let is_signed = matches!(op, Op::SDiv | Op::SRem);
    let [n, d] = [dividend, divisor].map(|value| if is_signed { math.apply(Op::IAbs, &[value]) } else { value });
    let inverse = reciprocal(math, d);
    let quotient = math.apply(Op::UMulHigh, &[n, inverse]);
    let product = math.apply(Op::IMul, &[quotient, d]);
    let first = math.apply(Op::ISub, &[n, product]);
    // Taking away a divisor that does not fit wraps round to more than there was.
    let reduce = |math: &mut A, remainder| {
        let less = math.apply(Op::ISub, &[remainder, d]);
        math.apply(Op::UMin, &[remainder, less])
    };
    let second = reduce(math, first);
    let mut result = match op {
        Op::URem | Op::SRem => reduce(math, second),
        // A comparison that holds is -1.
        _ => [first, second].into_iter().fold(quotient, |quotient, remainder| {
            let fits = math.apply(Op::UGe, &[remainder, d]);
            math.apply(Op::ISub, &[quotient, fits])
        }),
    };
    if is_signed {
        let signs = if op == Op::SDiv { math.apply(Op::Xor, &[dividend, divisor]) } else { dividend };
        let sign = math.apply(Op::Sar, &[signs, math.constant(31)]);
        let biased = math.apply(Op::IAdd, &[result, sign]);
        result = math.apply(Op::Xor, &[biased, sign]);
    }
    let by_zero = math.apply(Op::IEq, &[divisor, math.constant(0)]);
    math.apply(Op::Or, &[result, by_zero])
}

fn reciprocal<A: Arithmetic>(math: &mut A, divisor: A::Value) -> A::Value {
    let float = math.apply(Op::UToF, &[divisor]);
    let inverse = math.apply(Op::Rcp, &[float]);
    let scaled = math.apply(Op::FMul, &[inverse, math.constant(SCALE.to_bits())]);
    let estimate = math.apply(Op::FToU, &[scaled]);
    let negated = math.apply(Op::INeg, &[divisor]);
    let shortfall = math.apply(Op::IMul, &[estimate, negated]);
    let correction = math.apply(Op::UMulHigh, &[estimate, shortfall]);
    math.apply(Op::IAdd, &[estimate, correction])
}

#[cfg(test)]
mod tests {
    use genlab_ir::semantics::Evaluate;

    use super::*;

    #[test]
    fn every_division_is_exact() {
        let near_powers =
            (0..32).flat_map(|bit| (0..5).map(move |near| (1u32 << bit).wrapping_add(near).wrapping_sub(2)));
        let scattered = (1..96u32).map(|seed| seed.wrapping_mul(0x9e37_79b9) >> (seed % 32));
        let values: Vec<u32> = near_powers.chain(scattered).flat_map(|value| [value, !value]).collect();
        for (&n, &d) in values.iter().flat_map(|n| values.iter().map(move |d| (n, d))) {
            for op in [Op::UDiv, Op::URem, Op::SDiv, Op::SRem] {
                assert_eq!(divide(&mut Evaluate, op, n, d), op.eval(n, d, 0), "{op:?} of {n} and {d}");
            }
        }
    }
}
