//! Finds the integers that fit a word, and so multiply in one instruction.

use cranelift_entity::SecondaryMap;
use genlab_ir::semantics::Op;
use genlab_ir::{self as ir, Inst, InstKind, Operand, Shader, SystemValue, Width};
use genlab_isa::Type;

/// The least and the most that a value can be, as a signed number.
type Bounds = (i64, i64);

const ANY: Bounds = (i32::MIN as i64, i32::MAX as i64);
/// No thread has more lanes.
const LANES: i64 = 32;

pub(super) struct Ranges(SecondaryMap<ir::Value, Bounds>);

impl Ranges {
    /// Nothing is known of what an `if` or a loop defines, so one pass does.
    pub(super) fn of(shader: &Shader) -> Self {
        let mut this = Ranges(SecondaryMap::with_default(ANY));
        let invocations = i64::from(shader.interface.invocations());
        for inst in shader.body.instructions() {
            let found = match inst.kind {
                InstKind::Arith(op) => this.of_arithmetic(op, inst),
                InstKind::System(SystemValue::LocalIndex | SystemValue::ThreadIndex | SystemValue::ThreadCount) => {
                    Some((0, invocations + LANES))
                }
                InstKind::System(SystemValue::LaneIndex | SystemValue::SubgroupSize) => Some((0, LANES)),
                InstKind::System(SystemValue::PixelX | SystemValue::PixelY) => Some((0, 0xffff)),
                InstKind::Load { width: width @ (Width::Byte | Width::Word), .. } => {
                    Some((0, (1 << (8 * width.bytes())) - 1))
                }
                _ => None,
            };
            // What may wrap can be anything.
            if let Some(bounds) = found.filter(|&(least, most)| ANY.0 <= least && most <= ANY.1) {
                this.0[inst.results[0]] = bounds;
            }
        }
        this
    }

    /// The type as which the operand's low word has its whole value.
    pub(super) fn word_type(&self, operand: Operand) -> Option<Type> {
        match self.bounds(operand) {
            (0.., ..=0xffff) => Some(Type::UW),
            (-0x8000.., ..=0x7fff) => Some(Type::W),
            _ => None,
        }
    }

    /// Whether the operand is sure not to be negative.
    pub(super) fn is_natural(&self, operand: Operand) -> bool {
        self.bounds(operand).0 >= 0
    }

    fn bounds(&self, operand: Operand) -> Bounds {
        match operand {
            Operand::Value(value) => self.0[value],
            Operand::Const(bits) => (bits.cast_signed().into(), bits.cast_signed().into()),
        }
    }

    fn of_arithmetic(&self, op: Op, inst: &Inst) -> Option<Bounds> {
        let [a, b, c] = [0, 1, 2].map(|index| inst.operands.get(index).map_or(ANY, |&it| self.bounds(it)));
        let count = (b.0 == b.1).then_some(b.0 & 31);
        let product = |b: Bounds| {
            let corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1];
            corners.into_iter().min().zip(corners.into_iter().max())
        };
        match (op, count) {
            (Op::IAdd, _) => Some((a.0 + b.0, a.1 + b.1)),
            (Op::ISub, _) => Some((a.0 - b.1, a.1 - b.0)),
            (Op::IMul, _) => product(b),
            (Op::Shl, Some(count)) => product((1 << count, 1 << count)),
            (Op::Sar, Some(count)) => Some((a.0 >> count, a.1 >> count)),
            (Op::Shr, Some(count)) => Some((0, if a.0 >= 0 { a.1 } else { u32::MAX.into() } >> count)),
            (Op::Shr, None) if a.0 >= 0 => Some((0, a.1)),
            (Op::And | Op::UMin, _) => [a, b].into_iter().filter(|it| it.0 >= 0).map(|it| (0, it.1)).min(),
            (Op::Or | Op::Xor, _) if a.0 >= 0 && b.0 >= 0 => Some((0, a.1 + b.1)),
            (Op::UMulHigh, _) if a.0 >= 0 => Some((0, a.1)),
            (Op::UDiv, _) if a.0 >= 0 && b.0 > 0 => Some((0, a.1 / b.0)),
            (Op::URem, _) if b.0 > 0 => Some((0, b.1 - 1)),
            (Op::SMin, _) => Some((a.0.min(b.0), a.1.min(b.1))),
            (Op::SMax, _) => Some((a.0.max(b.0), a.1.max(b.1))),
            (Op::Select, _) => Some((b.0.min(c.0), b.1.max(c.1))),
            (Op::BitCount | Op::LeadingZeros, _) => Some((0, 32)),
            _ => None,
        }
    }
}
