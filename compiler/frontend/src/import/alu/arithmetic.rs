//! The core instructions that work on each component by itself.

use genlab_ir::Operand;
use genlab_ir::semantics::{Op, float::SIGN};
use spirv::Op as Spv;

use crate::binary::{Id, Instruction};
use crate::builder::{Builder, ZERO, float, int};
use crate::error::{Result, require};
use crate::import::types::Class;
use crate::import::values::Context;

/// How one component of a result is computed.
#[derive(Clone, Copy)]
pub enum Lowering {
    Direct(Op),
    One(fn(&Builder, Operand) -> Operand),
    Two(fn(&Builder, Operand, Operand) -> Operand),
    Three(fn(&Builder, Operand, Operand, Operand) -> Operand),
}

/// The class of the operands, the class of the result, and the rule.
pub type Signature = (Class, Class, Lowering);

fn signature(op: Spv) -> Option<Signature> {
    use Class::{Bool, Float, Int, Signed};
    use Lowering::{Direct, One, Two};
    Some(match op {
        Spv::SNegate => (Int, Int, Direct(Op::INeg)),
        Spv::IAdd => (Int, Int, Direct(Op::IAdd)),
        Spv::ISub => (Int, Int, Direct(Op::ISub)),
        Spv::IMul => (Int, Int, Direct(Op::IMul)),
        Spv::UDiv => (Int, Int, Direct(Op::UDiv)),
        Spv::SDiv => (Signed, Int, Direct(Op::SDiv)),
        Spv::UMod => (Int, Int, Direct(Op::URem)),
        Spv::SRem => (Signed, Int, Direct(Op::SRem)),
        Spv::SMod => (Signed, Int, Two(signed_modulo)),
        Spv::Not => (Int, Int, Direct(Op::Not)),
        Spv::BitwiseAnd => (Int, Int, Direct(Op::And)),
        Spv::BitwiseOr => (Int, Int, Direct(Op::Or)),
        Spv::BitwiseXor => (Int, Int, Direct(Op::Xor)),
        Spv::ShiftLeftLogical => (Int, Int, Direct(Op::Shl)),
        Spv::ShiftRightLogical => (Int, Int, Direct(Op::Shr)),
        Spv::ShiftRightArithmetic => (Signed, Int, Direct(Op::Sar)),
        Spv::BitCount => (Int, Int, Direct(Op::BitCount)),
        // Every result is brought to the width of its type afterwards.
        Spv::UConvert => (Int, Int, One(|_, x| x)),
        Spv::SConvert => (Signed, Int, One(|_, x| x)),
        Spv::FConvert => (Float, Float, One(|_, x| x)),

        Spv::FNegate => (Float, Float, Direct(Op::FNeg)),
        Spv::FAdd => (Float, Float, Direct(Op::FAdd)),
        Spv::FSub => (Float, Float, Two(Builder::fsub)),
        Spv::FMul => (Float, Float, Direct(Op::FMul)),
        Spv::FmaKHR => (Float, Float, Lowering::Three(|b, x, y, z| b.exactly(|| b.fmad(x, y, z)))),
        Spv::FDiv => (Float, Float, Two(Builder::fdiv)),
        Spv::FRem => (Float, Float, Two(|b, x, y| b.fsub(x, b.fmul(y, b.op(Op::Trunc, &[b.fdiv(x, y)]))))),
        Spv::FMod => (Float, Float, Two(|b, x, y| b.fsub(x, b.fmul(y, b.op(Op::Floor, &[b.fdiv(x, y)]))))),
        Spv::QuantizeToF16 => (Float, Float, One(quantize)),
        Spv::ConvertFToU => (Float, Int, Direct(Op::FToU)),
        Spv::ConvertFToS => (Float, Int, Direct(Op::FToS)),
        Spv::ConvertUToF => (Int, Float, Direct(Op::UToF)),
        Spv::ConvertSToF => (Signed, Float, Direct(Op::SToF)),

        Spv::LogicalNot => (Bool, Bool, Direct(Op::Not)),
        Spv::LogicalAnd => (Bool, Bool, Direct(Op::And)),
        Spv::LogicalOr => (Bool, Bool, Direct(Op::Or)),
        Spv::LogicalEqual => (Bool, Bool, Direct(Op::IEq)),
        Spv::LogicalNotEqual => (Bool, Bool, Direct(Op::Xor)),

        Spv::IEqual => (Int, Bool, Direct(Op::IEq)),
        Spv::INotEqual => (Int, Bool, Direct(Op::INe)),
        Spv::ULessThan => (Int, Bool, Direct(Op::ULt)),
        Spv::SLessThan => (Signed, Bool, Direct(Op::SLt)),
        Spv::UGreaterThanEqual => (Int, Bool, Direct(Op::UGe)),
        Spv::SGreaterThanEqual => (Signed, Bool, Direct(Op::SGe)),
        Spv::UGreaterThan => (Int, Bool, Two(|b, x, y| b.ult(y, x))),
        Spv::SGreaterThan => (Signed, Bool, Two(|b, x, y| b.op(Op::SLt, &[y, x]))),
        Spv::ULessThanEqual => (Int, Bool, Two(|b, x, y| b.op(Op::UGe, &[y, x]))),
        Spv::SLessThanEqual => (Signed, Bool, Two(|b, x, y| b.op(Op::SGe, &[y, x]))),

        Spv::IsNan => (Float, Bool, One(|b, x| b.exactly(|| b.op(Op::FNe, &[x, x])))),
        Spv::IsInf => (Float, Bool, One(|b, x| b.exactly(|| b.op(Op::FEq, &[b.fabs(x), float(f32::INFINITY)])))),
        Spv::FOrdEqual => (Float, Bool, Direct(Op::FEq)),
        Spv::FUnordNotEqual => (Float, Bool, Direct(Op::FNe)),
        Spv::FOrdNotEqual => (Float, Bool, Two(less_or_greater)),
        Spv::FUnordEqual => (Float, Bool, Two(|b, x, y| b.not(less_or_greater(b, x, y)))),
        Spv::FOrdLessThan => (Float, Bool, Direct(Op::FLt)),
        Spv::FOrdGreaterThanEqual => (Float, Bool, Direct(Op::FGe)),
        Spv::FOrdGreaterThan => (Float, Bool, Two(|b, x, y| b.flt(y, x))),
        Spv::FOrdLessThanEqual => (Float, Bool, Two(|b, x, y| b.op(Op::FGe, &[y, x]))),
        Spv::FUnordLessThan => (Float, Bool, Two(|b, x, y| unordered_or_not(b, Op::FGe, x, y))),
        Spv::FUnordGreaterThanEqual => (Float, Bool, Two(|b, x, y| unordered_or_not(b, Op::FLt, x, y))),
        Spv::FUnordGreaterThan => (Float, Bool, Two(|b, x, y| unordered_or_not(b, Op::FGe, y, x))),
        Spv::FUnordLessThanEqual => (Float, Bool, Two(|b, x, y| unordered_or_not(b, Op::FLt, y, x))),
        _ => return None,
    })
}

/// The scalars of the result, if the instruction is of this family.
pub fn lower(cx: &Context, inst: &Instruction) -> Result<Option<Vec<Operand>>> {
    let b = cx.builder;
    let scalars = match inst.op {
        Spv::IAddCarry | Spv::ISubBorrow | Spv::UMulExtended | Spv::SMulExtended => extended_arithmetic(cx, inst)?,
        Spv::BitFieldInsert | Spv::BitFieldUExtract | Spv::BitFieldSExtract => bit_field(cx, inst)?,
        Spv::Any | Spv::All => {
            cx.expect_result(inst, Class::Bool)?;
            let op = if inst.op == Spv::Any { Op::Or } else { Op::And };
            Vec::from_iter(cx.vector(inst.word(0)?, Class::Bool)?.iter().copied().reduce(|x, y| b.op(op, &[x, y])))
        }
        Spv::BitReverse => {
            cx.expect_result(inst, Class::Int)?;
            let spare = cx.data(inst.word(0)?)?.ty.number().spare_bits();
            cx.map(inst.operands, Class::Int, |[x]| b.shr(b.op(Op::BitReverse, &[x]), spare))?
        }
        op => return signature(op).map(|signature| apply(cx, inst, inst.operands, signature)).transpose(),
    };
    Ok(Some(scalars))
}

pub fn apply(
    cx: &Context,
    inst: &Instruction,
    ids: &[Id],
    (class, result, lowering): Signature,
) -> Result<Vec<Operand>> {
    cx.expect_result(inst, result)?;
    let b = cx.builder;
    match lowering {
        Lowering::Direct(op) if op.arity() == 1 => cx.map::<1>(ids, class, |operands| b.op(op, &operands)),
        Lowering::Direct(op) if op.arity() == 2 => cx.map::<2>(ids, class, |operands| b.op(op, &operands)),
        Lowering::Direct(op) => cx.map::<3>(ids, class, |operands| b.op(op, &operands)),
        Lowering::One(build) => cx.map(ids, class, |[x]| build(b, x)),
        Lowering::Two(build) => cx.map(ids, class, |[x, y]| build(b, x, y)),
        Lowering::Three(build) => cx.map(ids, class, |[x, y, z]| build(b, x, y, z)),
    }
}

/// A struct of the low words and then the high words, carries or borrows.
fn extended_arithmetic(cx: &Context, inst: &Instruction) -> Result<Vec<Operand>> {
    let (b, ty) = (cx.builder, cx.ty(inst.result_type)?);
    require([ty.part(0)?, ty.part(1)?].iter().all(|(part, _)| part.class() == Some(Class::Int)), "not integers")?;
    let bits = ty.part(0)?.0.number().bits;
    let class = if inst.op == Spv::SMulExtended { Class::Signed } else { Class::Int };
    let low = |x, y| match inst.op {
        Spv::IAddCarry => b.iadd(x, y),
        Spv::ISubBorrow => b.isub(x, y),
        _ => b.imul(x, y),
    };
    let high = |x, y| match inst.op {
        Spv::ISubBorrow => b.and(b.ult(x, y), int(1)),
        _ if bits < 32 => b.shr(low(x, y), int(bits)),
        Spv::IAddCarry => b.and(b.ult(low(x, y), x), int(1)),
        Spv::UMulExtended => b.op(Op::UMulHigh, &[x, y]),
        _ => b.op(Op::SMulHigh, &[x, y]),
    };
    let lows = cx.map(inst.operands, Class::Int, |[x, y]| low(x, y))?;
    Ok([lows, cx.map(inst.operands, class, |[x, y]| high(x, y))?].concat())
}

/// A field may have 0 or 32 bits, which a shift alone cannot tell apart.
fn bit_field(cx: &Context, inst: &Instruction) -> Result<Vec<Operand>> {
    cx.expect_result(inst, Class::Int)?;
    let (b, first) = (cx.builder, if inst.op == Spv::BitFieldInsert { 2 } else { 1 });
    let (offset, count) = (cx.scalar(inst.word(first)?, Class::Int)?, cx.scalar(inst.word(first + 1)?, Class::Int)?);
    let (spare, any) = (b.isub(int(32), count), b.ine(count, ZERO));
    let ones = || b.and(b.shr(int(!0), spare), any);
    match inst.op {
        Spv::BitFieldInsert => {
            let mask = b.shl(ones(), offset);
            cx.map(inst.operands, Class::Int, |[x, field]| {
                b.or(b.and(x, b.not(mask)), b.and(b.shl(field, offset), mask))
            })
        }
        Spv::BitFieldUExtract => cx.map(inst.operands, Class::Int, |[x]| b.and(b.shr(x, offset), ones())),
        _ => cx.map(inst.operands, Class::Int, |[x]| b.and(b.sar(b.shl(x, b.isub(spare, offset)), spare), any)),
    }
}

/// The remainder with the sign of the divisor.
fn signed_modulo(b: &Builder, x: Operand, y: Operand) -> Operand {
    let remainder = b.op(Op::SRem, &[x, y]);
    let wrong_sign = match y {
        Operand::Const(divisor) if divisor.is_power_of_two() && divisor != SIGN => return b.and(x, int(divisor - 1)),
        Operand::Const(divisor) if divisor & SIGN == 0 => b.op(Op::SLt, &[remainder, ZERO]),
        _ => b.and(b.ine(remainder, ZERO), b.op(Op::SLt, &[b.xor(remainder, y), ZERO])),
    };
    b.select(wrong_sign, b.iadd(remainder, y), remainder)
}

/// Rounds to half precision, where what is too small to be a normal number becomes zero.
fn quantize(b: &Builder, x: Operand) -> Operand {
    let rounded = b.exactly(|| b.op(Op::HalfToF, &[b.op(Op::FToHalf, &[x])]));
    b.select(b.flt(b.fabs(x), float(1.0 / 16384.0)), b.and(x, int(SIGN)), rounded)
}

fn less_or_greater(b: &Builder, x: Operand, y: Operand) -> Operand {
    b.exactly(|| b.or(b.flt(x, y), b.flt(y, x)))
}

fn unordered_or_not(b: &Builder, comparison: Op, x: Operand, y: Operand) -> Operand {
    b.exactly(|| b.not(b.op(comparison, &[x, y])))
}
