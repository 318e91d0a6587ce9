//! Two or four floats in one dword, the first in the lowest bits.

use genlab_ir::Operand;
use genlab_ir::semantics::Op;

use super::math;
use crate::builder::{Builder, ZERO, float, int};

#[derive(Clone, Copy)]
pub enum Encoding {
    Unorm,
    Snorm,
    Half,
}

pub fn pack(b: &Builder, encoding: Encoding, components: &[Operand]) -> Operand {
    let bits = 32 / components.len() as u32;
    let mask = (1_u32 << bits) - 1;
    let round = |x, largest: u32| b.op(Op::RoundEven, &[b.fmul(x, float(largest as f32))]);
    let encode = |x| match encoding {
        Encoding::Half => b.op(Op::FToHalf, &[x]),
        Encoding::Unorm => b.op(Op::FToU, &[round(b.fsat(x), mask)]),
        Encoding::Snorm => {
            b.and(b.op(Op::FToS, &[round(math::clamp(b, x, float(-1.0), float(1.0)), mask / 2)]), int(mask))
        }
    };
    (0..).zip(components).fold(ZERO, |word, (index, &x)| b.or(word, b.shl(encode(x), int(index * bits))))
}

pub fn unpack(b: &Builder, encoding: Encoding, count: u32, word: Operand) -> Vec<Operand> {
    let bits = 32 / count;
    let mask = (1_u32 << bits) - 1;
    let decode = |low: u32| match encoding {
        Encoding::Half => b.op(Op::HalfToF, &[b.shr(word, int(low))]),
        Encoding::Unorm => {
            let field = b.and(b.shr(word, int(low)), int(if low + bits == 32 { !0 } else { mask }));
            b.fdiv(b.op(Op::UToF, &[field]), float(mask as f32))
        }
        Encoding::Snorm => {
            let field = b.sar(b.shl(word, int(32 - bits - low)), int(32 - bits));
            b.fmax(b.fdiv(b.op(Op::SToF, &[field]), float((mask / 2) as f32)), float(-1.0))
        }
    };
    (0..count).map(|index| decode(index * bits)).collect()
}
