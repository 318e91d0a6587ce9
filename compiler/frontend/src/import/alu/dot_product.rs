//! Dot products of integers. Gen9 has no instruction for them, so they are plain products and sums.

use genlab_ir::Operand;
use genlab_ir::semantics::{Op, float::SIGN};
use spirv::{Op as Spv, PackedVectorFormat};

use super::math;
use crate::binary::Instruction;
use crate::builder::{Builder, ZERO, int};
use crate::error::{Result, require};
use crate::import::types::{Class, Number};
use crate::import::values::Context;

/// The result, if the instruction is of this family.
pub fn lower(cx: &Context, inst: &Instruction) -> Result<Option<Vec<Operand>>> {
    use Class::{Int, Signed};
    let (left, right) = match inst.op {
        Spv::SDot | Spv::SDotAccSat => (Signed, Signed),
        Spv::UDot | Spv::UDotAccSat => (Int, Int),
        Spv::SUDot | Spv::SUDotAccSat => (Signed, Int),
        _ => return Ok(None),
    };
    cx.expect_result(inst, Int)?;
    let accumulates = matches!(inst.op, Spv::SDotAccSat | Spv::UDotAccSat | Spv::SUDotAccSat);
    let b = cx.builder;
    let components = |index, class| -> Result<Vec<Operand>> {
        let vector = cx.vector(inst.word(index)?, class)?;
        let [packed] = *vector else { return Ok(vector.to_vec()) };
        let PackedVectorFormat::PackedVectorFormat4x8Bit =
            inst.choice(2 + usize::from(accumulates), PackedVectorFormat::from_u32)?;
        Ok((0..4).map(|index| byte(b, packed, index, class)).collect())
    };
    let (x, y) = (components(0, left)?, components(1, right)?);
    require(x.len() == y.len(), "the operands differ in length")?;
    let sum = x.into_iter().zip(y).fold(ZERO, |sum, (x, y)| b.iadd(sum, b.imul(x, y)));
    if !accumulates {
        return Ok(Some(vec![sum]));
    }
    // Only this last addition saturates. Overflow before it is undefined.
    let (accumulator, result) = (cx.scalar(inst.word(2)?, left)?, cx.ty(inst.result_type)?.number());
    let add = if left == Signed { add_signed_saturating } else { add_unsigned_saturating };
    Ok(Some(vec![add(b, accumulator, sum, result)]))
}

fn byte(b: &Builder, word: Operand, index: u32, class: Class) -> Operand {
    match class {
        Class::Signed => b.sar(b.shl(word, int(24 - 8 * index)), int(24)),
        _ => b.and(b.shr(word, int(8 * index)), int(0xff)),
    }
}

fn add_unsigned_saturating(b: &Builder, x: Operand, y: Operand, result: Number) -> Operand {
    let room = b.xor(x, int(u32::MAX >> (32 - result.bits)));
    b.iadd(x, b.op(Op::UMin, &[y, room]))
}

fn add_signed_saturating(b: &Builder, x: Operand, y: Operand, result: Number) -> Operand {
    let (sum, largest) = (b.iadd(x, y), !SIGN >> (32 - result.bits));
    if result.bits < 32 {
        return math::signed_clamp(b, sum, int(!largest), int(largest));
    }
    // The sum has wrapped if its sign differs from those of both operands.
    let wrapped = b.op(Op::SLt, &[b.and(b.xor(sum, x), b.xor(sum, y)), ZERO]);
    b.select(wrapped, b.xor(b.sar(x, int(31)), int(largest)), sum)
}
