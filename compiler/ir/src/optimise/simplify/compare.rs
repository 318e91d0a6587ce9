//! Rules for comparisons, and what follows from knowing how one came out.

use genlab_semantics::float::SIGN;
use genlab_semantics::{FALSE, Op, TRUE};

use super::facts::Facts;
use super::{Simplifier, UNUSED};
use crate::Operand::{self, Const};

/// How far an assumption is followed into the conditions that it was made from.
const ASSUMPTION_DEPTH: u32 = 4;

/// The comparison that holds exactly when this one fails. NaNs leave `FLt` and `FGe` without one.
pub fn inverse(op: Op) -> Option<Op> {
    use Op::*;
    [(IEq, INe), (ULt, UGe), (SLt, SGe), (FEq, FNe)]
        .into_iter()
        .find_map(|(one, other)| (op == one).then_some(other).or((op == other).then_some(one)))
}

impl Simplifier<'_> {
    pub(super) fn comparison_rule(&mut self, op: Op, a: Operand, b: Operand) -> Option<Operand> {
        use Op::*;
        if matches!(op, FEq | FNe | FLt | FGe) {
            return self.float_comparison_rule(op, a, b);
        }
        if a == b {
            return Some(Const(op.eval(0, 0, 0)));
        }
        if let Const(k) = a {
            // `k < x` is `x >= k + 1`, unless nothing is above `k`.
            let largest = if matches!(op, ULt | UGe) { u32::MAX } else { !SIGN };
            if k == largest {
                return Some(Const(op.eval(k, 0, 0)));
            }
            return Some(self.binary(inverse(op)?, b, Const(k.wrapping_add(1))));
        }
        Some(match (op, self.definition(a), b) {
            (ULt, _, Const(1)) => self.binary(IEq, a, Const(0)),
            (UGe, _, Const(1)) => self.binary(INe, a, Const(0)),
            (IEq | INe, _, Const(k @ (TRUE | FALSE))) if self.facts(a).boolean => {
                if op.eval(TRUE, k, 0) == TRUE {
                    a
                } else {
                    self.unary(Not, a)
                }
            }
            (IEq | INe, Some((And, [x, Const(j), _])), Const(k)) if self.facts(x).boolean => {
                self.select(x, Const(op.eval(j, k, 0)), Const(op.eval(0, k, 0)))
            }
            (IEq | INe, Some((IAdd, [x, Const(j), _])), Const(k)) => self.binary(op, x, Const(k.wrapping_sub(j))),
            (IEq | INe, Some((inner @ (INeg | Not), [x, ..])), Const(k)) => {
                self.binary(op, x, Const(inner.eval(k, 0, 0)))
            }
            (IEq | INe, Some((ISub | Xor, [x, y, _])), Const(0)) => self.binary(op, x, y),
            _ => return None,
        })
    }

    fn float_comparison_rule(&mut self, op: Op, a: Operand, b: Operand) -> Option<Operand> {
        let negated = |operand| match operand {
            Const(bits) => Some(Const(bits ^ SIGN)),
            _ => self.operand_of(Op::FNeg, operand),
        };
        let (a, b) = (negated(a)?, negated(b)?);
        Some(self.binary(op, b, a))
    }

    /// Takes a condition to have the given truth until the current region ends.
    pub(super) fn assume(&mut self, condition: Operand, holds: bool) {
        self.assume_to_depth(condition, holds, ASSUMPTION_DEPTH);
    }

    fn assume_to_depth(&mut self, condition: Operand, holds: bool, depth: u32) {
        use Op::*;
        let truth = |holds| Facts::exactly(if holds { TRUE } else { FALSE });
        self.narrow(condition, truth(holds));
        let (Some((op, [a, b, _])), 1..) = (self.definition(condition), depth) else { return };
        match (op, holds) {
            (Not, _) => self.assume_to_depth(a, !holds, depth - 1),
            (And, true) | (Or, false) => {
                self.assume_to_depth(a, holds, depth - 1);
                self.assume_to_depth(b, holds, depth - 1);
            }
            _ => {
                let Some(opposite) = inverse(op) else { return };
                if let Some(&other) = self.expressions.get(&((opposite, [a, b, UNUSED]), false)) {
                    self.narrow(Operand::Value(other), truth(!holds));
                }
                let (left, right) = (self.facts(a), self.facts(b));
                let signs_agree = left.is_non_negative() && right.is_non_negative();
                let (min, max) = match if holds { op } else { opposite } {
                    IEq => (right.min, right.max),
                    ULt => (0, right.max.saturating_sub(1)),
                    UGe => (right.min, !0),
                    SLt if signs_agree => (0, right.max.saturating_sub(1)),
                    SGe if right.is_non_negative() => (right.min, !SIGN),
                    _ => return,
                };
                self.narrow(a, left.within(min, max));
            }
        }
    }

    fn narrow(&mut self, operand: Operand, facts: Facts) {
        if let Operand::Value(value) = operand {
            self.assumptions.push((value, std::mem::replace(&mut self.values[value].facts, facts)));
        }
    }
}
