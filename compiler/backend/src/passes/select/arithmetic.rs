//! Selects arithmetic, logic, comparisons and conversions.

use genlab_ir::semantics::Op as IrOp;
use genlab_ir::{self as ir, Operand};
use genlab_isa::{Condition, Opcode, Type};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use crate::mir::{Alu, Inst, Op, Origin, Src};

pub(super) type Choice = (Op, SmallVec<[Src; 3]>);

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, op: IrOp, inst: &ir::Inst) {
        let result = inst.results[0];
        if op == IrOp::FSat && self.definitions.is_saturated_at_birth(inst.operands[0]) {
            self.sources[result] = Some(self.raw(inst.operands[0]));
            return;
        }
        let mut operands: SmallVec<[Operand; 3]> = inst.operands.clone();
        if op.is_commutative() && matches!(operands[0], Operand::Const(_)) {
            operands.swap(0, 1);
        }
        let fused = self.fused_integers(op, &operands, Operand::Value(result));
        let fused = fused.or_else(|| self.ternary(op, &operands, Operand::Value(result)));
        let (mut machine_op, srcs) = fused.unwrap_or_else(|| self.choose(op, &operands, Operand::Value(result)));
        if let Op::Alu(alu) = &mut machine_op {
            alu.saturate = op == IrOp::FSat || self.definitions.is_saturated_at_birth(Operand::Value(result));
        }
        let def = self.define(result);
        self.push(Inst::new(machine_op, [def], srcs));
    }

    /// The one instruction that does a two-operand operation.
    pub(super) fn instruction_for(&self, op: IrOp) -> Alu {
        let any = Operand::Const(0);
        let (Op::Alu(alu), _) = self.choose(op, &[any, any], any) else { unreachable!("{op:?} has no identity") };
        alu
    }

    fn choose(&self, op: IrOp, operands: &[Operand], result: Operand) -> Choice {
        use Condition::{Eq, Ge, Lt, Ne};
        use Type::{D, F, UD};
        let all = |ty: Type| -> SmallVec<[Src; 3]> {
            operands
                .iter()
                .map(|&operand| if ty == F { self.float(operand) } else { self.raw(operand).typed(ty) })
                .collect()
        };
        let with = |opcode, ty, srcs| (Op::Alu(Alu::new(opcode, ty)), srcs);
        let plain = |opcode, ty| with(opcode, ty, all(ty));
        let convert = |to, src: Src| with(Opcode::Mov, to, smallvec![src]);
        let extreme = |condition, ty| (Op::Alu(Alu::new(Opcode::Sel, ty).when(condition)), all(ty));
        let logic = |opcode| with(opcode, UD, operands.iter().map(|&operand| self.bits(operand)).collect());
        let first = operands[0];
        match op {
            IrOp::INeg => convert(D, negated(self.addend(first))),
            IrOp::IAbs => convert(D, absolute(self.raw(first).typed(D))),
            IrOp::IAdd => with(Opcode::Add, D, smallvec![self.addend(first), self.addend(operands[1])]),
            IrOp::ISub => {
                let (a, b) = (self.addend(first), negated(self.addend(operands[1])));
                with(Opcode::Add, D, if a.is_immediate() { smallvec![b, a] } else { smallvec![a, b] })
            }
            IrOp::IMul => with(Opcode::Mul, D, smallvec![self.raw(first).typed(D), multiplier(self.raw(operands[1]))]),
            IrOp::UMulHigh => (Op::MulHigh, all(UD)),
            IrOp::SMulHigh => (Op::MulHigh, all(D)),
            IrOp::UDiv => plain(Opcode::MathQuotient, UD),
            IrOp::URem => plain(Opcode::MathRemainder, UD),
            IrOp::SDiv => plain(Opcode::MathQuotient, D),
            IrOp::SRem => plain(Opcode::MathRemainder, D),
            IrOp::UMin => extreme(Lt, UD),
            IrOp::UMax => extreme(Ge, UD),
            IrOp::SMin => extreme(Lt, D),
            IrOp::SMax => extreme(Ge, D),
            IrOp::Not => plain(Opcode::Not, UD),
            IrOp::And => self.field(result).map_or_else(|| logic(Opcode::And), |field| convert(UD, field)),
            IrOp::Or => logic(Opcode::Or),
            IrOp::Xor => logic(Opcode::Xor),
            IrOp::Shl => plain(Opcode::Shl, D),
            IrOp::Shr => plain(Opcode::Shr, UD),
            IrOp::Sar => plain(Opcode::Asr, D),
            IrOp::BitCount => plain(Opcode::Cbit, UD),
            IrOp::BitReverse => plain(Opcode::Bfrev, UD),
            IrOp::LeadingZeros => plain(Opcode::Lzd, UD),
            IrOp::FindLsb => plain(Opcode::Fbl, UD),
            IrOp::FNeg => convert(F, negated(self.float(first))),
            IrOp::FAbs => convert(F, absolute(self.float(first))),
            IrOp::FSat => plain(Opcode::Mov, F),
            IrOp::FAdd => plain(Opcode::Add, F),
            IrOp::FMul => plain(Opcode::Mul, F),
            // Both take the IR's last operand first.
            IrOp::FMad => {
                let srcs = all(F);
                with(Opcode::Mad, F, smallvec![self.half_if_exact(srcs[2]), srcs[1], srcs[0]])
            }
            IrOp::FLerp => with(Opcode::Lrp, F, all(F).into_iter().rev().collect()),
            IrOp::FMin => extreme(Lt, F),
            IrOp::FMax => extreme(Ge, F),
            IrOp::Floor => plain(Opcode::Rndd, F),
            IrOp::Ceil => plain(Opcode::Rndu, F),
            IrOp::Trunc => plain(Opcode::Rndz, F),
            IrOp::RoundEven => plain(Opcode::Rnde, F),
            IrOp::Fract => plain(Opcode::Frc, F),
            IrOp::Rcp => plain(Opcode::MathInv, F),
            IrOp::Sqrt => plain(Opcode::MathSqrt, F),
            IrOp::Rsq => plain(Opcode::MathRsq, F),
            IrOp::Exp2 => plain(Opcode::MathExp, F),
            IrOp::Log2 => plain(Opcode::MathLog, F),
            IrOp::Sin => plain(Opcode::MathSin, F),
            IrOp::Cos => plain(Opcode::MathCos, F),
            IrOp::Pow => plain(Opcode::MathPow, F),
            IrOp::FToS => convert(D, self.float(first)),
            IrOp::FToU => convert(UD, self.float(first)),
            IrOp::SToF => convert(F, self.convertible_field(first).unwrap_or(self.raw(first).typed(D))),
            IrOp::UToF => convert(F, self.convertible_field(first).unwrap_or(self.raw(first))),
            IrOp::FToHalf => (Op::ToHalf, all(F)),
            IrOp::HalfToF => {
                let word = self.convertible_field(first).filter(|field| field.ty == Type::UW);
                convert(F, word.unwrap_or(self.raw(first)).typed(Type::HF))
            }
            IrOp::IEq => compare(Eq, all(D)),
            IrOp::INe => compare(Ne, all(D)),
            IrOp::ULt => compare(Lt, all(UD)),
            IrOp::UGe => compare(Ge, all(UD)),
            IrOp::SLt => compare(Lt, all(D)),
            IrOp::SGe => compare(Ge, all(D)),
            IrOp::FEq => compare(Eq, all(F)),
            IrOp::FNe => compare(Ne, all(F)),
            IrOp::FLt => compare(Lt, all(F)),
            IrOp::FGe => compare(Ge, all(F)),
            IrOp::Select => match operands[1..] {
                // A condition is all ones or zero, so it can mask a constant without a flag.
                [Operand::Const(kept), Operand::Const(0)] => {
                    with(Opcode::And, UD, smallvec![self.bits(first), Src::immediate(kept)])
                }
                [Operand::Const(0), Operand::Const(kept)] if matches!(first, Operand::Value(_)) => {
                    with(Opcode::And, UD, smallvec![negated(self.bits(first)), Src::immediate(kept)])
                }
                _ => self.predicated_select(first, [operands[1], operands[2]]),
            },
        }
    }

    /// A constant addend needs no scalar if the target takes it as a half. Denormal halves may be flushed.
    fn half_if_exact(&self, addend: Src) -> Src {
        const LEAST_NORMAL_HALF: f32 = 1.0 / 16384.0;
        let (Origin::Immediate(bits), true) = (addend.origin, self.function.target.features.half_addends) else {
            return addend;
        };
        let half = IrOp::FToHalf.eval(bits, 0, 0);
        let is_exact = IrOp::HalfToF.eval(half, 0, 0) == bits && f32::from_bits(bits).abs() >= LEAST_NORMAL_HALF;
        if is_exact { Src::immediate(half).typed(Type::HF) } else { addend }
    }

    fn predicated_select(&self, condition: Operand, choices: [Operand; 2]) -> Choice {
        let (condition, mut invert) = self.condition(condition);
        let floats = choices.map(|choice| self.float(choice));
        let mut choices =
            if floats.iter().any(|src| src.negate || src.abs) { floats } else { choices.map(|c| self.raw(c)) };
        if choices[0].is_immediate() {
            choices.swap(0, 1);
            invert = !invert;
        }
        (Op::Select { invert }, smallvec![choices[0], choices[1], condition])
    }
}

fn compare(mut condition: Condition, mut srcs: SmallVec<[Src; 3]>) -> Choice {
    if srcs[0].is_immediate() {
        srcs.swap(0, 1);
        condition = match condition {
            Condition::Lt => Condition::Gt,
            Condition::Ge => Condition::Le,
            symmetric => symmetric,
        };
    }
    (Op::Alu(Alu::new(Opcode::Cmp, srcs[0].ty).when(condition)), srcs)
}

/// A constant that fits a word multiplies at twice the rate.
fn multiplier(src: Src) -> Src {
    match src.origin {
        Origin::Immediate(bits) if i16::try_from(bits as i32).is_ok() => src.typed(Type::W),
        Origin::Immediate(bits) if u16::try_from(bits).is_ok() => src.typed(Type::UW),
        _ => src.typed(Type::D),
    }
}

fn negated(src: Src) -> Src {
    folded(src, IrOp::FNeg, IrOp::INeg).unwrap_or(Src { negate: !src.negate, ..src })
}

fn absolute(src: Src) -> Src {
    folded(src, IrOp::FAbs, IrOp::IAbs).unwrap_or(Src { negate: false, abs: true, ..src })
}

/// An immediate takes no modifier, so it gets the result instead.
fn folded(src: Src, float: IrOp, integer: IrOp) -> Option<Src> {
    let Origin::Immediate(bits) = src.origin else { return None };
    let op = if src.ty == Type::F { float } else { integer };
    Some(Src::immediate(op.eval(bits, 0, 0)).typed(src.ty))
}
