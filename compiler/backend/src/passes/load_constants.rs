//! Puts constants in scalars where an instruction takes no immediate.
//!
//! Each is loaded once, outside all loops, in the last block that comes before all its uses.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use genlab_ir::semantics::float::SIGN;
use genlab_isa::Type;

use crate::mir::{Class, Function, Inst, Level, Origin, Reg, Src};
use crate::problem::Block;

struct Constant {
    reg: Reg,
    block: Block,
    /// The index of its first use, if that is in `block`.
    first_use: Option<usize>,
}

pub(crate) fn run(function: &mut Function) {
    let mut constants: BTreeMap<u32, Constant> = BTreeMap::new();
    for block in function.blocks.keys() {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let home =
            function.loops_around(block).last().and_then(|outermost| function.blocks[outermost.header].dominator);
        for (position, inst) in insts.iter_mut().enumerate() {
            for index in 0..inst.srcs.len() {
                let (takes_immediate, src) = (inst.takes_immediate(index), &mut inst.srcs[index]);
                let (Origin::Immediate(bits), false) = (src.origin, takes_immediate) else { continue };
                // A float and its negative share a scalar.
                src.negate = src.ty == Type::F && bits & SIGN != 0;
                let constant =
                    constants.entry(if src.negate { bits ^ SIGN } else { bits }).or_insert_with(|| Constant {
                        reg: function.classes.push(Class::Scalar),
                        block: home.unwrap_or(block),
                        first_use: home.is_none().then_some(position),
                    });
                let common = function.common_dominator(constant.block, home.unwrap_or(block));
                if common != constant.block {
                    (constant.block, constant.first_use) = (common, None);
                }
                src.origin = Src::of(constant.reg).origin;
            }
        }
        function.blocks[block].insts = insts;
    }

    let mut loads: SecondaryMap<Block, Vec<(usize, Inst)>> = SecondaryMap::new();
    for (bits, constant) in constants {
        let terminator = function.blocks[constant.block].insts.len() - 1;
        let load = Inst::mov(constant.reg, Src::immediate(bits));
        loads[constant.block].push((constant.first_use.unwrap_or(terminator), load));
    }
    for (block, loads) in loads.iter_mut().filter(|(_, loads)| !loads.is_empty()) {
        let insts = &mut function.blocks[block].insts;
        loads.extend(insts.drain(..).enumerate());
        // The sort is stable, so a load stays before the instruction whose position it shares.
        loads.sort_by_key(|&(position, _)| position);
        insts.extend(loads.drain(..).map(|(_, inst)| inst));
    }
    function.level = Level::ConstantsLoaded;
}
