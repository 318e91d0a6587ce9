//! That each register is written before it is read, and only once while it is in SSA form.

use cranelift_entity::SecondaryMap;

use super::{Verified, require};
use crate::mir::{Class, Function, Level, Reg};
use crate::problem::Block;

pub(super) fn verify(function: &Function) -> Verified {
    let mut named = function.insts().flat_map(|inst| inst.uses().chain(inst.writes()));
    if let Some(reg) = named.find(|&reg| !function.classes.is_valid(reg)) {
        return Err(format!("register {reg} has no class"));
    }
    // Control flow is structured, so the blocks that one dominates are those from it up to some last one.
    let mut last_dominated: SecondaryMap<Block, Option<Block>> = SecondaryMap::with_capacity(function.blocks.len());
    for (block, data) in function.blocks.iter().rev() {
        let last = *last_dominated[block].get_or_insert(block);
        data.dominator.into_iter().for_each(|dominator| _ = last_dominated[dominator].get_or_insert(last));
    }
    let is_ssa = |reg: Reg| function.level < Level::ScalarsOutOfSsa || function.classes[reg] != Class::Scalar;
    let mut defined_in: SecondaryMap<Reg, Option<Block>> = SecondaryMap::with_capacity(function.classes.len());
    function.verify_each(|block, inst| {
        for reg in inst.uses() {
            let home = defined_in[reg].ok_or("reads a register before it is written")?;
            require(
                !is_ssa(reg) || Some(block) <= last_dominated[home],
                "reads a value whose definition does not dominate it",
            )?;
        }
        for reg in inst.writes() {
            require(defined_in[reg].replace(block).is_none() || !is_ssa(reg), "defines a value a second time")?;
        }
        Ok(())
    })
}
