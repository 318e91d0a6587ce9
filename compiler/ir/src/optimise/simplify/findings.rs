//! What the simplifier learnt about the values that it left, for the passes that come straight after it.
//!
//! A fact may rest on the conditions around a definition, so it is void once an instruction has moved.

use cranelift_entity::SecondaryMap;
use genlab_semantics::Op;
use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::state::ValueInfo;
use crate::Operand::{self, Const};
use crate::Value;

#[derive(Default)]
pub struct Findings {
    pub(super) values: SecondaryMap<Value, ValueInfo>,
    /// For each ordering of two integers, the facts that its operands have there.
    pub compared: FxHashMap<Value, [Facts; 2]>,
    /// For each address, a number of bytes of which its values in any two lanes differ by a multiple.
    pub spacing: FxHashMap<Operand, u32>,
}

impl Findings {
    pub fn facts(&self, operand: Operand) -> Facts {
        match operand {
            Operand::Value(value) => self.values[value].facts,
            Const(bits) => Facts::exactly(bits),
        }
    }

    /// An operand as a base plus a constant.
    pub fn split(&self, operand: Operand) -> (Operand, u32) {
        match operand {
            Const(offset) => (Const(0), offset),
            Operand::Value(value) => match self.values[value].definition {
                Some((Op::IAdd, [base, Const(offset), _])) => (base, offset),
                _ => (operand, 0),
            },
        }
    }
}
