//! Checks what every pass may assume of machine IR, in time linear in its size.

mod control;
mod operands;
#[cfg(test)]
mod tests;
mod values;

use super::{Function, Inst};
use crate::problem::Block;

/// The error says what is wrong, and where.
type Verified = Result<(), String>;

impl Function {
    /// Checks all that must hold at the function's [`Level`](super::Level).
    pub fn verify(&self) -> Verified {
        // Each check relies on those before it.
        control::verify(self)?;
        values::verify(self)?;
        operands::verify(self)
    }

    /// Runs a check on each instruction in layout order, and names the one that fails.
    fn verify_each(&self, mut check: impl FnMut(Block, &Inst) -> Result<(), &'static str>) -> Verified {
        for (block, data) in &self.blocks {
            for inst in &data.insts {
                check(block, inst).map_err(|fault| format!("`{}` in {block} {fault}", self.describe(inst)))?;
            }
        }
        Ok(())
    }
}

fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(fault) }
}
