//! Turns IR operands into sources, folding what a modifier, a region or a flag can do.

use genlab_ir::Operand;
use genlab_ir::semantics::Op;
use genlab_isa::Type;

use super::Selector;
use crate::mir::{Origin, Src};

impl Selector<'_> {
    /// The operand's bits.
    pub(super) fn raw(&self, operand: Operand) -> Src {
        match operand {
            Operand::Value(value) => self.sources[value].expect("verified IR defines a value before its uses"),
            Operand::Const(bits) => Src::immediate(bits),
        }
    }

    pub(super) fn raw_all(&self, operands: &[Operand]) -> Vec<Src> {
        operands.iter().map(|&operand| self.raw(operand)).collect()
    }

    /// For float arithmetic, with negations and absolute values as modifiers.
    pub(super) fn float(&self, operand: Operand) -> Src {
        self.modified(operand, Op::FNeg, Some(Op::FAbs)).typed(Type::F)
    }

    /// For addition only: elsewhere the hardware would negate with more than 32 bits.
    pub(super) fn addend(&self, operand: Operand) -> Src {
        self.modified(operand, Op::INeg, None).typed(Type::D)
    }

    /// For logic, where negation inverts the bits.
    pub(super) fn bits(&self, operand: Operand) -> Src {
        self.modified(operand, Op::Not, None)
    }

    fn modified(&self, mut operand: Operand, negation: Op, absolute: Option<Op>) -> Src {
        let (mut negate, mut abs) = (false, false);
        while let Some((op, &[inner])) = self.definitions.arithmetic(operand) {
            if op == negation {
                negate ^= !abs;
            } else if Some(op) == absolute {
                abs = true;
            } else {
                break;
            }
            operand = inner;
        }
        Src { negate, abs, ..self.raw(operand) }
    }

    /// A source that is not zero where the condition holds or, with `true` beside it, where it fails.
    pub(super) fn condition(&self, mut operand: Operand) -> (Src, bool) {
        let mut invert = false;
        while let Some((Op::Not, &[inner])) = self.definitions.arithmetic(operand) {
            (operand, invert) = (inner, !invert);
        }
        let only_tested = self.definitions.is_only_tested(operand);
        match self.definitions.arithmetic(operand) {
            Some((op @ (Op::IEq | Op::INe), &[tested, Operand::Const(0)])) if only_tested && self.is_logic(tested) => {
                (self.raw(tested), invert ^ (op == Op::IEq))
            }
            _ => (self.raw(operand), invert),
        }
    }

    /// Whether a logic instruction gives the operand, which can set a flag as it does so.
    fn is_logic(&self, operand: Operand) -> bool {
        matches!(self.definitions.arithmetic(operand), Some((Op::And | Op::Or | Op::Xor, _)))
    }

    /// Whether the operand is plainly a multiple of two.
    pub(super) fn is_even(&self, operand: Operand) -> bool {
        match (operand, self.definitions.arithmetic(operand)) {
            (Operand::Const(bits), _) => bits % 2 == 0,
            (_, Some((Op::Shl, &[_, Operand::Const(shift)]))) => shift % 32 != 0,
            (_, Some((Op::IMul | Op::And, &[_, factor @ Operand::Const(_)]))) => self.is_even(factor),
            (_, Some((Op::IAdd, &[base, offset @ Operand::Const(_)]))) => self.is_even(offset) && self.is_even(base),
            _ => false,
        }
    }

    /// The [`Self::field`], if a float can be made from it. Some targets want it where that float will be, and no
    /// scalar byte.
    pub(super) fn convertible_field(&self, operand: Operand) -> Option<Src> {
        let stays = |field: &Src| match field.origin {
            Origin::Reg { reg, byte } => byte % 4 == 0 && (field.ty != Type::UB || self.function.is_lane(reg)),
            Origin::Vector { byte, pitch, .. } => byte % 4 == 0 && pitch == 4,
            Origin::Immediate(_) => false,
        };
        self.field(operand).filter(|field| !self.function.target.restrictions.lanes_stay_in_place || stays(field))
    }

    /// The operand as an unsigned byte or word of another value, if it is one.
    pub(super) fn field(&self, operand: Operand) -> Option<Src> {
        if let Operand::Value(value) = operand
            && self.narrow[value].is_some()
        {
            return self.narrow[value];
        }
        let (op, &[inner, Operand::Const(constant)]) = self.definitions.arithmetic(operand)? else { return None };
        let ty = match (op, constant) {
            (Op::Shr, 24) => return Some(self.raw(inner).part(Type::UB, 3)),
            (Op::Shr, 16) => return Some(self.raw(inner).part(Type::UW, 2)),
            (Op::And, 0xff) => Type::UB,
            (Op::And, 0xffff) => Type::UW,
            _ => return None,
        };
        let bits = 8 * ty.bytes() as u32;
        Some(match self.definitions.arithmetic(inner) {
            Some((Op::Shr | Op::Sar, &[whole, Operand::Const(shift)])) if shift < 32 && shift % bits == 0 => {
                self.raw(whole).part(ty, shift as u16 / 8)
            }
            _ => self.raw(inner).part(ty, 0),
        })
    }
}
