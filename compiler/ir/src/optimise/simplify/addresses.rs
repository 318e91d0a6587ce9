//! A common form for addresses.
//!
//! Addresses that differ by a constant are rebuilt as the first of them plus that constant. That
//! never takes more than one instruction, and it shows which accesses are neighbours.

use genlab_semantics::Op;

use super::accesses::Terms;
use super::state::Simplifier;
use crate::Operand::{self, Const};

/// How many operations deep an address is taken apart.
const ADDRESS_DEPTH: u32 = 6;

fn common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

impl Simplifier<'_> {
    pub(super) fn common_address(&mut self, address: Operand) -> Operand {
        let mut terms = Terms::new();
        let offset = self.collect_terms(address, 1, ADDRESS_DEPTH, &mut terms);
        terms.retain(|&mut (_, factor)| factor != 0);
        if terms.is_empty() {
            return Const(offset);
        }
        terms.sort_unstable();
        let spacing = terms.iter().map(|(_, factor)| factor.cast_signed().unsigned_abs()).fold(0, common_divisor);
        let address = match self.accesses.addresses.get(&terms) {
            Some(&(earlier, its_offset, scope)) if self.open[scope as usize] => {
                self.binary(Op::IAdd, earlier, Const(offset.wrapping_sub(its_offset)))
            }
            _ => {
                self.accesses.addresses.insert(terms, (address, offset, self.scope));
                address
            }
        };
        // Conditions may show more of an address in one place than in another.
        self.spacing.entry(address).and_modify(|old| *old = common_divisor(*old, spacing)).or_insert(spacing);
        address
    }

    /// Adds `operand * factor` to the terms, and returns its constant part. All of it wraps.
    fn collect_terms(&self, operand: Operand, factor: u32, depth: u32, terms: &mut Terms) -> u32 {
        let value = match operand {
            Const(constant) => return constant.wrapping_mul(factor),
            Operand::Value(value) => value,
        };
        let mut collect = |operand, factor| {
            // Constants are free, so that `x` and `x + k` are taken apart to the same depth.
            let free = self.with_constant(Op::IAdd, Operand::Value(value)).is_some();
            self.collect_terms(operand, factor, depth - u32::from(!free), terms)
        };
        match self.definition(operand).filter(|_| depth > 0) {
            Some((Op::IAdd, [a, b, _])) => collect(a, factor).wrapping_add(collect(b, factor)),
            Some((Op::Or, [a, b, _])) if self.facts(a).bits & self.facts(b).bits == 0 => {
                collect(a, factor).wrapping_add(collect(b, factor))
            }
            Some((Op::ISub, [a, b, _])) => collect(a, factor).wrapping_add(collect(b, factor.wrapping_neg())),
            Some((Op::IMul, [a, Const(k), _])) => collect(a, factor.wrapping_mul(k)),
            Some((Op::Shl, [a, Const(count), _])) => collect(a, factor.wrapping_shl(count)),
            _ => {
                match terms.iter_mut().find(|term| term.0 == value) {
                    Some(term) => term.1 = term.1.wrapping_add(factor),
                    None => terms.push((value, factor)),
                }
                0
            }
        }
    }
}
