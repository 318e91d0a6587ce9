//! Selects `add3` and `bfn`, each of which does the work of operations whose results nothing else reads.

use genlab_ir::Operand::{self, Const};
use genlab_ir::semantics::Op as IrOp;
use genlab_isa::{Opcode, Type};
use smallvec::SmallVec;

use super::Selector;
use super::arithmetic::Choice;
use crate::mir::{Alu, Op, Src};

/// The truth table of each source of `bfn` by itself.
const SOURCE_TABLES: [u32; 3] = [0xaa, 0xcc, 0xf0];
/// How many levels of logic `bfn` tries to take in below each of two operands, most first.
const DEPTHS: [[u32; 2]; 4] = [[3, 3], [1, 1], [1, 0], [0, 1]];

impl Selector<'_> {
    /// The one instruction for an operation and some of its operands, if there is one.
    pub(super) fn ternary(&self, op: IrOp, operands: &[Operand], result: Operand) -> Option<Choice> {
        let (true, &[a, b]) = (self.function.target.features.ternary_integers, operands) else { return None };
        match op {
            IrOp::IAdd | IrOp::ISub => {
                let (a, b) = ((a, false), (b, op == IrOp::ISub));
                self.sum_of_three(a, b, result).or_else(|| self.sum_of_three(b, a, result))
            }
            IrOp::And | IrOp::Or | IrOp::Xor => {
                DEPTHS.into_iter().find_map(|depths| self.logic_of_three(op, [a, b], depths, result))
            }
            _ => None,
        }
    }

    /// Each term says whether it is subtracted. The first must be a sum or a difference itself.
    fn sum_of_three(&self, (sum, negated): (Operand, bool), other: (Operand, bool), result: Operand) -> Option<Choice> {
        let (op @ (IrOp::IAdd | IrOp::ISub), &[a, b]) = self.definitions.absorbed(sum, result)? else { return None };
        let mut terms = [(a, negated), (b, negated ^ (op == IrOp::ISub)), other];
        terms.sort_by_key(|(term, _)| matches!(term, Const(_)));
        let source = |(index, (term, negated)): (usize, (Operand, bool))| match term {
            Const(bits) if index == 2 => word_immediate(if negated { bits.wrapping_neg() } else { bits }),
            Const(_) => None,
            Operand::Value(_) => Some(self.addend(term)).map(|src| Src { negate: src.negate ^ negated, ..src }),
        };
        let srcs = terms.into_iter().enumerate().map(source).collect::<Option<_>>()?;
        Some((Op::Alu(Alu::new(Opcode::Add3, Type::D)), srcs))
    }

    fn logic_of_three(&self, op: IrOp, operands: [Operand; 2], depths: [u32; 2], result: Operand) -> Option<Choice> {
        let evaluate = |input: &mut dyn FnMut(Operand) -> u32| {
            let [a, b] = [0, 1].map(|index| self.truth_table(operands[index], depths[index], result, input));
            op.eval(a, b, 0)
        };
        let (mut inputs, mut reads) = (SmallVec::<[Operand; 4]>::new(), 0);
        evaluate(&mut |input| {
            reads += 1;
            inputs.extend((!inputs.contains(&input)).then_some(input));
            0
        });
        // Only the last source is an immediate. A constant that is no word needs a scalar, which its uses share.
        inputs.sort_by_key(|input| matches!(input, Const(_)));
        if inputs.len() == 2 {
            inputs.insert(0, inputs[0]);
        }
        let (&[first, second @ Operand::Value(_), last], 3..) = (&inputs[..], reads) else { return None };
        let (third, inverts) = match last {
            Const(bits @ ..=0xffff) => (Src::immediate(bits).typed(Type::UW), false),
            Const(bits @ 0xffff_0000..) => (Src::immediate(!bits).typed(Type::UW), true),
            _ => (self.raw(last), false),
        };
        let table = evaluate(&mut |input| match input {
            _ if input == first => SOURCE_TABLES[0],
            _ if input == second => SOURCE_TABLES[1],
            _ if inverts => !SOURCE_TABLES[2],
            _ => SOURCE_TABLES[2],
        });
        let alu = Alu { truth_table: table as u8, ..Alu::new(Opcode::Bfn, Type::UD) };
        Some((Op::Alu(alu), [self.raw(first), self.raw(second), third].into()))
    }

    /// The operand's truth table, from those of the inputs at which `depth` levels of logic end. A `not` is no level.
    fn truth_table(&self, operand: Operand, depth: u32, result: Operand, input: &mut dyn FnMut(Operand) -> u32) -> u32 {
        match (self.definitions.absorbed(operand, result), self.definitions.arithmetic(operand)) {
            (Some((op @ (IrOp::And | IrOp::Or | IrOp::Xor), &[a, b])), _) if depth > 0 => {
                let [a, b] = [a, b].map(|inner| self.truth_table(inner, depth - 1, result, input));
                op.eval(a, b, 0)
            }
            // What a shared `not` inverts is needed anyway.
            (absorbed, Some((IrOp::Not, &[inner]))) => {
                !self.truth_table(inner, if absorbed.is_some() { depth } else { 0 }, result, input)
            }
            _ => input(operand),
        }
    }
}

fn word_immediate(bits: u32) -> Option<Src> {
    let ty = if bits <= 0xffff { Type::UW } else { i16::try_from(bits as i32).ok().map(|_| Type::W)? };
    Some(Src::immediate(bits).typed(ty))
}
