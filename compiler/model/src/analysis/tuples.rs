//! The tuples of a problem: the operands of several values, each listed once.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use crate::problem::{Operand, Problem, Value};

/// Values that some instruction wants in consecutive slots.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tuple(u32);
entity_impl!(Tuple, "t");

/// Which tuple each value belongs to.
pub struct Tuples {
    operands: PrimaryMap<Tuple, Operand>,
    membership: SecondaryMap<Value, Option<(Tuple, u8)>>,
}

impl Tuples {
    /// Collects the tuples of a problem.
    pub fn new(problem: &Problem) -> Self {
        let mut this = Tuples { operands: PrimaryMap::new(), membership: SecondaryMap::new() };
        let operands = problem.insts.values().flat_map(|info| info.operands());
        for operand in operands.filter(|operand| operand.values.len() > 1) {
            if let Some((tuple, _)) = this.membership[operand.values[0]] {
                this.operands[tuple].within &= operand.within;
                continue;
            }
            let tuple = this.operands.push(operand.clone());
            for (position, &value) in operand.values.iter().enumerate() {
                this.membership[value] = Some((tuple, position as u8));
            }
        }
        this
    }

    /// A value's tuple and its position there.
    #[inline]
    pub fn of(&self, value: Value) -> Option<(Tuple, usize)> {
        self.membership[value].map(|(tuple, position)| (tuple, usize::from(position)))
    }

    /// The parts, and the slots that suit every instruction which names the whole tuple.
    #[inline]
    pub fn operand(&self, tuple: Tuple) -> &Operand {
        &self.operands[tuple]
    }

    /// Each tuple with its [`operand`](Tuples::operand), in order of first appearance.
    pub fn iter(&self) -> impl Iterator<Item = (Tuple, &Operand)> {
        self.operands.iter()
    }
}
