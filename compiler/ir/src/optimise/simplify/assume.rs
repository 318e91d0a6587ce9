//! What follows from knowing how a condition came out: its own value, and the ranges of what it compared.

use genlab_semantics::float::SIGN;
use genlab_semantics::{Op, truth};

use super::compare::inverse;
use super::facts::Facts;
use super::state::{Simplifier, UNUSED};
use crate::{FloatMode, Operand};

/// How far an assumption is followed into the conditions that it was made from.
const ASSUMPTION_DEPTH: u32 = 4;

impl Simplifier<'_> {
    /// Takes a condition to have the given truth until the current region ends.
    pub(super) fn assume(&mut self, condition: Operand, holds: bool) {
        self.assume_to_depth(condition, holds, ASSUMPTION_DEPTH);
    }

    fn assume_to_depth(&mut self, condition: Operand, holds: bool, depth: u32) {
        use Op::*;
        self.narrow(condition, Facts::exactly(truth(holds)));
        let (Some((op, [a, b, _])), 1..) = (self.definition(condition), depth) else { return };
        match (op, holds) {
            (Not, _) => self.assume_to_depth(a, !holds, depth - 1),
            (And, true) | (Or, false) => {
                self.assume_to_depth(a, holds, depth - 1);
                self.assume_to_depth(b, holds, depth - 1);
            }
            _ => {
                let Some(opposite) = inverse(op) else { return };
                if let Some(&other) = self.expressions.get(&((opposite, [a, b, UNUSED]), FloatMode::Fast)) {
                    self.narrow(Operand::Value(other), Facts::exactly(truth(!holds)));
                }
                let (left, right) = (self.facts(a), self.facts(b));
                let signs_agree = left.is_non_negative() && right.is_non_negative();
                let known = if holds { op } else { opposite };
                let left = match known {
                    SLt => left.within_signed(i32::MIN, right.signed().1.saturating_sub(1)),
                    SGe => left.within_signed(right.signed().0, i32::MAX),
                    _ => left,
                };
                let (min, max) = match known {
                    IEq => (right.min, right.max),
                    ULt => (0, right.max.saturating_sub(1)),
                    UGe => (right.min, !0),
                    SLt if signs_agree => (0, right.max.saturating_sub(1)),
                    SGe if right.is_non_negative() => (right.min, !SIGN),
                    SLt | SGe => (left.min, left.max),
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
