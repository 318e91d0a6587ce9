//! Selects the integer arithmetic that differs between targets: products where `mul` takes only a word as its second
//! source, and what an integer `mad`, `rol` or `dp4a` does in one instruction.
//!
//! The third source of `mad` is a word too. It must lie where the result does, so only an immediate's high word can be it.

use genlab_ir::Operand::{self, Const};
use genlab_ir::semantics::Op as IrOp;
use genlab_isa::{Opcode, Type};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use super::arithmetic::Choice;
use crate::mir::{Alu, Op, Src};

const WORD_BITS: u32 = 16;

/// A byte of a dword, extended to 32 bits. Its type is that of the dword, `D` if the byte is signed.
#[derive(Clone, Copy)]
struct Byte {
    dword: (Operand, Type),
    index: u32,
}

impl Selector<'_> {
    /// The last instruction of an operation, after any others, unless it is the plain one. A constant operand of a
    /// commutative operation comes last.
    pub(super) fn fused_integers(&mut self, op: IrOp, operands: &[Operand], result: Operand) -> Option<Choice> {
        let (features, &[a, b]) = (self.function.target.features, operands) else { return None };
        match op {
            IrOp::IMul if !features.dword_multiply => Some(self.product(a, b, None)),
            IrOp::IAdd | IrOp::ISub if features.align1_ternary => {
                let dot = if features.dp4a && op == IrOp::IAdd { self.dot_product(a, b, result) } else { None };
                dot.or_else(|| self.multiply_add(a, b, op == IrOp::ISub, result))
                    .or_else(|| (op == IrOp::IAdd).then(|| self.multiply_add(b, a, false, result))?)
            }
            IrOp::Or if features.rotates => self.rotation(a, b).or_else(|| self.rotation(b, a)),
            _ => None,
        }
    }

    fn dword(&self, operand: Operand) -> Src {
        self.raw(operand).typed(Type::D)
    }

    /// The operand as a word, if it fits one.
    fn word(&self, operand: Operand) -> Option<Src> {
        Some(self.raw(operand).typed(self.ranges.as_ref()?.word_type(operand)?))
    }

    /// `a * b`, plus the addend. There may be one only if a factor is a word or `b` a constant.
    fn product(&mut self, a: Operand, b: Operand, addend: Option<Src>) -> Choice {
        if let Some((wide, word)) = [(a, b), (b, a)].into_iter().find_map(|(x, y)| Some((x, self.word(y)?))) {
            // A wide constant would need a scalar, which pays as it saves a second multiply.
            return times_word(addend, self.dword(wide), word);
        }
        let Const(constant) = b else {
            // The accumulator takes one register of lanes at a time, and a uniform factor is shifted only once.
            let is_alike = self.divergence.is_divergent(a) == self.divergence.is_divergent(b);
            let is_narrow = self.function.grid.slot_grfs() == 1 || !self.divergence.is_divergent(a);
            if self.function.target.features.macl && is_alike && is_narrow {
                return (Op::MulLow, smallvec![self.dword(a), self.dword(b)]);
            }
            // The shifted factor is a scalar if either can be.
            let (a, b) = if self.divergence.is_divergent(a) { (b, a) } else { (a, b) };
            let shifted = self.shifted_by_word(a);
            let high = self.step(times_word(None, shifted, self.raw(b).part(Type::UW, 2)));
            return times_word(Some(high), self.dword(a), self.raw(b).part(Type::UW, 0));
        };
        let word = |bits| Src::immediate(bits).typed(Type::UW);
        if let Some((first, second)) = word_factors(constant) {
            let partial = self.step(times_word(None, self.dword(a), word(first)));
            return times_word(addend, partial, word(second));
        }
        let low = self.step(times_word(addend, self.dword(a), word(constant & 0xffff)));
        times_word(Some(low), self.shifted_by_word(a), word(constant >> WORD_BITS))
    }

    fn step(&mut self, (op, srcs): Choice) -> Src {
        self.compute(op, srcs).typed(Type::D)
    }

    /// A block shifts a uniform once. Sharing a lane value would cost a slot.
    fn shifted_by_word(&mut self, operand: Operand) -> Src {
        let key = (self.current, operand);
        self.shifted_uniforms.get(&key).copied().unwrap_or_else(|| {
            let shifted = self.step(with(Opcode::Shl, smallvec![self.dword(operand), Src::immediate(WORD_BITS)]));
            if !self.divergence.is_divergent(operand) {
                self.shifted_uniforms.insert(key, shifted);
            }
            shifted
        })
    }

    /// The sum or difference of `addend` and a product or shift that nothing else reads.
    fn multiply_add(&mut self, addend: Operand, term: Operand, subtracts: bool, result: Operand) -> Option<Choice> {
        let (a, b) = match self.definitions.absorbed(term, result)? {
            (IrOp::IMul, &[a, b]) => (a, b),
            (IrOp::Shl, &[a, Const(count @ ..WORD_BITS)]) => (a, Const(1 << count)),
            _ => return None,
        };
        // A product of mixed widths takes no source modifier.
        let b = match b {
            _ if !subtracts => b,
            Const(factor) => Const(factor.wrapping_neg()),
            Operand::Value(_) => return None,
        };
        let is_single = self.word(a).or(self.word(b)).is_some();
        let is_worth = match (addend, b) {
            // Only one source can be an immediate.
            (Const(_), Const(_)) => false,
            (Const(_), _) => is_single && self.word(addend).is_some(),
            (_, Const(_)) => is_single || self.divergence.is_divergent(term) == self.divergence.is_divergent(result),
            _ => is_single,
        };
        let addend = if let Const(_) = addend { self.word(addend)? } else { self.dword(addend) };
        is_worth.then(|| self.product(a, b, Some(addend)))
    }

    fn rotation(&self, left: Operand, right: Operand) -> Option<Choice> {
        let (IrOp::Shl, &[value, up]) = self.definitions.arithmetic(left)? else { return None };
        let (IrOp::Shr, &[same, down]) = self.definitions.arithmetic(right)? else { return None };
        let (opcode, count) = if self.are_opposite(up, down) { (Opcode::Rol, up) } else { (Opcode::Ror, down) };
        let fits = value == same && (opcode == Opcode::Rol || self.are_opposite(down, up));
        fits.then(|| (Op::Alu(Alu::new(opcode, Type::UD)), smallvec![self.raw(value), self.raw(count)]))
    }

    /// Whether `other` is plainly the negative of `count`, as the count of a shift.
    fn are_opposite(&self, count: Operand, other: Operand) -> bool {
        match (count, other, self.definitions.operation(other)) {
            (Const(count), Const(other), _) => count.wrapping_add(other) % 32 == 0,
            (_, _, Some((IrOp::ISub, &[Const(whole), negated]))) => whole % 32 == 0 && negated == count,
            (_, _, Some((IrOp::INeg, &[negated]))) => negated == count,
            _ => false,
        }
    }

    /// A sum of the four products of two dwords' bytes, and perhaps of one more term.
    fn dot_product(&self, a: Operand, b: Operand, result: Operand) -> Option<Choice> {
        const MOST_TERMS: usize = 5;
        let (mut pending, mut products, mut others) = (vec![a, b], Vec::new(), Vec::new());
        while let Some(term) = pending.pop() {
            let has_room = pending.len() + products.len() + others.len() + 2 <= MOST_TERMS;
            match (self.byte_product(term), self.definitions.absorbed(term, result)) {
                (Some(product), _) => products.push(product),
                (_, Some((IrOp::IAdd, terms)))
                    if has_room && terms.iter().any(|&it| self.byte_product(it).is_some()) =>
                {
                    pending.extend(terms)
                }
                _ => others.push(term),
            }
        }
        let [x, y] = products.first()?.map(|byte| byte.dword);
        let is_alike = |bytes: &&[Byte; 2]| [[x, y], [y, x]].contains(&bytes.map(|byte| byte.dword));
        let indices = products.iter().filter(is_alike).fold(0, |indices, [byte, _]| indices | 1 << byte.index);
        let addend = match others[..] {
            _ if indices != 0b1111 || products.len() != 4 => return None,
            [] => Src::immediate(0).typed(Type::W),
            [addend] => self.dword(addend),
            _ => return None,
        };
        Some(with(Opcode::Dp4a, smallvec![addend, self.raw(x.0).typed(x.1), self.raw(y.0).typed(y.1)]))
    }

    /// The factors, if they are the same byte of their dwords.
    fn byte_product(&self, operand: Operand) -> Option<[Byte; 2]> {
        let (IrOp::IMul, &[a, b]) = self.definitions.arithmetic(operand)? else { return None };
        Some([self.byte(a)?, self.byte(b)?]).filter(|[a, b]| a.index == b.index)
    }

    fn byte(&self, operand: Operand) -> Option<Byte> {
        let (op, &[inner, Const(constant)]) = self.definitions.arithmetic(operand)? else { return None };
        let (dword, ty, index) = match (op, constant, self.definitions.arithmetic(inner)) {
            (IrOp::Sar, 24, Some((IrOp::Shl, &[whole, Const(up @ (8 | 16 | 24))]))) => (whole, Type::D, 3 - up / 8),
            (IrOp::Sar, 24, _) => (inner, Type::D, 3),
            (IrOp::Shr, 24, _) => (inner, Type::UD, 3),
            (IrOp::And, 0xff, Some((IrOp::Shr | IrOp::Sar, &[whole, Const(down @ (8 | 16 | 24))]))) => {
                (whole, Type::UD, down / 8)
            }
            (IrOp::And, 0xff, _) => (inner, Type::UD, 0),
            _ => return None,
        };
        Some(Byte { dword: (dword, ty), index })
    }
}

fn with(opcode: Opcode, srcs: SmallVec<[Src; 3]>) -> Choice {
    (Op::Alu(Alu::new(opcode, Type::D)), srcs)
}

fn times_word(addend: Option<Src>, dword: Src, word: Src) -> Choice {
    match addend {
        Some(addend) => with(Opcode::Mad, smallvec![addend, dword, word]),
        None => with(Opcode::Mul, smallvec![dword, word]),
    }
}

/// Two unsigned words whose product is the constant.
fn word_factors(constant: u32) -> Option<(u32, u32)> {
    let mut smaller = constant.div_ceil(0xffff)..=constant.isqrt();
    smaller.find(|&factor| constant.is_multiple_of(factor)).map(|factor| (factor, constant / factor))
}
