//! Which [`Op`] an opcode is. Both engines go through here, and so share the interpreter's arithmetic.

use genlab_isa::{Condition, Instruction, Opcode};
use genlab_semantics::Op;

/// How 32 bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    Float,
    Signed,
    Unsigned,
}

/// An operation, and which of the instruction's sources each of its operands is.
pub(super) type Mapped = (Op, [usize; 3]);

const IN_ORDER: [usize; 3] = [0, 1, 2];

/// The test that a condition makes of two values.
pub(super) fn comparison(condition: Condition, domain: Domain) -> Option<Mapped> {
    let [equal, unequal, less, at_least] = match domain {
        Domain::Float => [Op::FEq, Op::FNe, Op::FLt, Op::FGe],
        Domain::Signed => [Op::IEq, Op::INe, Op::SLt, Op::SGe],
        Domain::Unsigned => [Op::IEq, Op::INe, Op::ULt, Op::UGe],
    };
    Some(match condition {
        Condition::Eq => (equal, IN_ORDER),
        Condition::Ne => (unequal, IN_ORDER),
        Condition::Lt => (less, IN_ORDER),
        Condition::Ge => (at_least, IN_ORDER),
        Condition::Gt => (less, [1, 0, 2]),
        Condition::Le => (at_least, [1, 0, 2]),
        Condition::Overflow | Condition::Unordered => return None,
    })
}

/// The operation of an instruction whose sources are in `domain`, if there is a single one.
pub(super) fn operation(instruction: &Instruction, domain: Domain) -> Option<Mapped> {
    use Condition::{Ge, Gt, Le, Lt};
    use Domain::{Float, Signed, Unsigned};
    let op = match (instruction.opcode, domain) {
        (Opcode::Cmp, _) => return comparison(instruction.condition?, domain),
        (Opcode::Sel, _) => match (instruction.condition?, domain) {
            (Lt | Le, Float) => Op::FMin,
            (Lt | Le, Signed) => Op::SMin,
            (Lt | Le, Unsigned) => Op::UMin,
            (Ge | Gt, Float) => Op::FMax,
            (Ge | Gt, Signed) => Op::SMax,
            (Ge | Gt, Unsigned) => Op::UMax,
            _ => return None,
        },
        (Opcode::Mad, Float) => return Some((Op::FMad, [1, 2, 0])),
        (Opcode::Lrp, Float) => return Some((Op::FLerp, [2, 1, 0])),
        (opcode, Float) => match opcode {
            Opcode::Add => Op::FAdd,
            Opcode::Mul => Op::FMul,
            // The accumulator stands in as the third source.
            Opcode::Mac => Op::FMad,
            Opcode::Frc => Op::Fract,
            Opcode::Rndu => Op::Ceil,
            Opcode::Rndd => Op::Floor,
            Opcode::Rnde => Op::RoundEven,
            Opcode::Rndz => Op::Trunc,
            Opcode::MathInv => Op::Rcp,
            Opcode::MathLog => Op::Log2,
            Opcode::MathExp => Op::Exp2,
            Opcode::MathSqrt => Op::Sqrt,
            Opcode::MathRsq => Op::Rsq,
            Opcode::MathSin => Op::Sin,
            Opcode::MathCos => Op::Cos,
            Opcode::MathPow => Op::Pow,
            _ => return None,
        },
        (Opcode::Add, _) => Op::IAdd,
        (Opcode::Mul, _) => Op::IMul,
        (Opcode::Not, _) => Op::Not,
        (Opcode::And, _) => Op::And,
        (Opcode::Or, _) => Op::Or,
        (Opcode::Xor, _) => Op::Xor,
        (Opcode::Shl, _) => Op::Shl,
        (Opcode::Shr, _) | (Opcode::Asr, Unsigned) => Op::Shr,
        (Opcode::Asr, _) => Op::Sar,
        (Opcode::Bfrev, _) => Op::BitReverse,
        (Opcode::Lzd, _) => Op::LeadingZeros,
        (Opcode::Fbl, _) => Op::FindLsb,
        (Opcode::Cbit, _) => Op::BitCount,
        (Opcode::MathQuotient, Signed) => Op::SDiv,
        (Opcode::MathQuotient, _) => Op::UDiv,
        (Opcode::MathRemainder, Signed) => Op::SRem,
        (Opcode::MathRemainder, _) => Op::URem,
        _ => return None,
    };
    Some((op, IN_ORDER))
}
