//! The extended instruction set GLSL.std.450.

use std::f32::consts::PI;

use genlab_ir::Operand;
use genlab_ir::semantics::Op;
use spirv::GlslStd450Op as Glsl;

use super::alu::{Encoding, Lowering, Signature, arithmetic, linear, math, packing};
use super::memory::Memory;
use super::types::Class;
use super::values::Context;
use crate::binary::Instruction;
use crate::builder::{ZERO, float, int};
use crate::error::{Result, invalid, require, unsupported};

/// The functions that work on each component by itself.
fn signature(function: Glsl) -> Option<Signature> {
    use Lowering::{Direct, One, Three, Two};
    let floats = |lowering| Some((Class::Float, Class::Float, lowering));
    let integers = |lowering| Some((Class::Int, Class::Int, lowering));
    let signed = |lowering| Some((Class::Signed, Class::Int, lowering));
    match function {
        Glsl::Round | Glsl::RoundEven => floats(Direct(Op::RoundEven)),
        Glsl::Trunc => floats(Direct(Op::Trunc)),
        Glsl::Floor => floats(Direct(Op::Floor)),
        Glsl::Ceil => floats(Direct(Op::Ceil)),
        Glsl::Fract => floats(Direct(Op::Fract)),
        Glsl::FAbs => floats(Direct(Op::FAbs)),
        Glsl::FSign => floats(One(math::sign)),
        Glsl::Radians => floats(One(|b, x| b.fmul(x, float(PI / 180.0)))),
        Glsl::Degrees => floats(One(|b, x| b.fmul(x, float(180.0 / PI)))),
        Glsl::Sin => floats(Direct(Op::Sin)),
        Glsl::Cos => floats(Direct(Op::Cos)),
        Glsl::Tan => floats(One(|b, x| b.fdiv(b.op(Op::Sin, &[x]), b.op(Op::Cos, &[x])))),
        Glsl::Asin => floats(One(math::asin)),
        Glsl::Acos => floats(One(math::acos)),
        Glsl::Atan => floats(One(math::atan)),
        Glsl::Atan2 => floats(Two(math::atan2)),
        Glsl::Sinh => floats(One(math::sinh)),
        Glsl::Cosh => floats(One(math::cosh)),
        Glsl::Tanh => floats(One(math::tanh)),
        Glsl::Asinh => floats(One(math::asinh)),
        Glsl::Acosh => floats(One(math::acosh)),
        Glsl::Atanh => floats(One(math::atanh)),
        Glsl::Pow => floats(Direct(Op::Pow)),
        Glsl::Exp => floats(One(math::exp)),
        Glsl::Log => floats(One(math::log)),
        Glsl::Exp2 => floats(Direct(Op::Exp2)),
        Glsl::Log2 => floats(Direct(Op::Log2)),
        Glsl::Sqrt => floats(Direct(Op::Sqrt)),
        Glsl::InverseSqrt => floats(Direct(Op::Rsq)),
        Glsl::FMin => floats(Direct(Op::FMin)),
        Glsl::FMax => floats(Direct(Op::FMax)),
        Glsl::FClamp => floats(Three(math::clamp)),
        Glsl::NMin => floats(Two(|b, x, y| b.exactly(|| b.fmin(x, y)))),
        Glsl::NMax => floats(Two(|b, x, y| b.exactly(|| b.fmax(x, y)))),
        Glsl::NClamp => floats(Three(|b, x, low, high| b.exactly(|| math::clamp(b, x, low, high)))),
        Glsl::FMix => floats(Direct(Op::FLerp)),
        Glsl::Fma => floats(Direct(Op::FMad)),
        Glsl::Step => floats(Two(|b, edge, x| b.select(b.flt(x, edge), ZERO, float(1.0)))),
        Glsl::SmoothStep => floats(Three(math::smooth_step)),

        Glsl::SAbs => signed(Direct(Op::IAbs)),
        Glsl::SSign => signed(One(|b, x| math::signed_clamp(b, x, int(!0), int(1)))),
        Glsl::UMin => integers(Direct(Op::UMin)),
        Glsl::UMax => integers(Direct(Op::UMax)),
        Glsl::SMin => signed(Direct(Op::SMin)),
        Glsl::SMax => signed(Direct(Op::SMax)),
        Glsl::UClamp => integers(Three(|b, x, low, high| b.op(Op::UMin, &[b.op(Op::UMax, &[x, low]), high]))),
        Glsl::SClamp => signed(Three(math::signed_clamp)),
        Glsl::FindILsb => integers(Direct(Op::FindLsb)),
        Glsl::FindUMsb => integers(One(math::highest_bit)),
        Glsl::FindSMsb => signed(One(|b, x| math::highest_bit(b, b.xor(x, b.sar(x, int(31)))))),
        _ => None,
    }
}

/// The function that packs, the one that unpacks, their encoding and their number of components.
const PACKINGS: [(Glsl, Glsl, Encoding, u32); 5] = [
    (Glsl::PackUnorm4x8, Glsl::UnpackUnorm4x8, Encoding::Unorm, 4),
    (Glsl::PackSnorm4x8, Glsl::UnpackSnorm4x8, Encoding::Snorm, 4),
    (Glsl::PackUnorm2x16, Glsl::UnpackUnorm2x16, Encoding::Unorm, 2),
    (Glsl::PackSnorm2x16, Glsl::UnpackSnorm2x16, Encoding::Snorm, 2),
    (Glsl::PackHalf2x16, Glsl::UnpackHalf2x16, Encoding::Half, 2),
];

pub fn lower(cx: &Context, memory: &mut Memory, inst: &Instruction) -> Result<Vec<Operand>> {
    let set = cx.binary.instruction_sets.get(&inst.word(0)?).ok_or_else(|| invalid("the set is not imported"))?;
    if set != "GLSL.std.450" {
        return Err(unsupported(format!("the extended instruction set {set}")));
    }
    cx.ty(inst.result_type)?.size()?;
    let (b, function) = (cx.builder, inst.choice(1, Glsl::from_u32)?);
    if let Some(signature) = signature(function) {
        return arithmetic::apply(cx, inst, inst.rest(2), signature);
    }
    if let Some(&(.., encoding, count)) = PACKINGS.iter().find(|packing| packing.0 == function) {
        let components = cx.vector(inst.word(2)?, Class::Float)?;
        require(components.len() == count as usize, "the vector has the wrong length")?;
        return cx.expect_result(inst, Class::Int).map(|()| vec![packing::pack(b, encoding, &components)]);
    }
    if let Some(&(.., encoding, count)) = PACKINGS.iter().find(|packing| packing.1 == function) {
        cx.expect_result(inst, Class::Float)?;
        return Ok(packing::unpack(b, encoding, count, cx.scalar(inst.word(2)?, Class::Int)?));
    }
    match function {
        Glsl::Modf | Glsl::ModfStruct | Glsl::Frexp | Glsl::FrexpStruct => split_float(cx, memory, inst, function),
        Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
            memory.inputs.interpolate_at(cx, inst, function)
        }
        _ => geometric(cx, inst, function).and_then(|scalars| cx.expect_float_result(inst).map(|()| scalars)),
    }
}

/// The functions with two results, of which the second may go through a pointer.
fn split_float(cx: &Context, memory: &mut Memory, inst: &Instruction, function: Glsl) -> Result<Vec<Operand>> {
    let split = if matches!(function, Glsl::Modf | Glsl::ModfStruct) { math::modf } else { math::frexp };
    let floats = cx.vector(inst.word(2)?, Class::Float)?;
    let (first, second): (Vec<_>, Vec<_>) = floats.iter().map(|&x| split(cx.builder, x)).unzip();
    if matches!(function, Glsl::ModfStruct | Glsl::FrexpStruct) {
        return Ok([first, second].concat());
    }
    let pointer = cx.pointer(inst.word(3)?)?;
    memory.store(cx, &pointer, &pointer.ty.narrow(cx.builder, second)?).map(|()| first)
}

/// The functions of whole vectors and matrices.
fn geometric(cx: &Context, inst: &Instruction, function: Glsl) -> Result<Vec<Operand>> {
    let (b, ids) = (cx.builder, inst.rest(2));
    let (one, two) = (|| cx.vector(inst.word(2)?, Class::Float), || cx.vectors::<2>(ids, Class::Float));
    match function {
        Glsl::Length => Ok(vec![linear::length(b, &one()?)]),
        Glsl::Normalize => Ok(linear::normalize(b, &one()?)),
        Glsl::Distance => two().map(|[x, y]| vec![linear::length(b, &linear::difference(b, &x, &y))]),
        Glsl::Cross => two().and_then(|[x, y]| linear::cross(b, &x, &y)),
        Glsl::Reflect => two().map(|[incident, normal]| linear::reflect(b, &incident, &normal)),
        Glsl::Refract => {
            let ratio = cx.scalar(inst.word(4)?, Class::Float)?;
            two().map(|[incident, normal]| linear::refract(b, &incident, &normal, ratio))
        }
        Glsl::FaceForward => cx.vectors(ids, Class::Float).map(|[n, i, r]| linear::face_forward(b, &n, &i, &r)),
        Glsl::Determinant => Ok(vec![linear::square_matrix(cx, inst.word(2)?)?.determinant(b)]),
        Glsl::MatrixInverse => Ok(linear::square_matrix(cx, inst.word(2)?)?.inverse(b)),
        Glsl::Ldexp => {
            let (floats, exponents) = (one()?, cx.vector(inst.word(3)?, Class::Signed)?);
            Ok(floats.iter().zip(&*exponents).map(|(&x, &exponent)| math::ldexp(b, x, exponent)).collect())
        }
        other => Err(unsupported(format!("the GLSL.std.450 function {other:?}"))),
    }
}
