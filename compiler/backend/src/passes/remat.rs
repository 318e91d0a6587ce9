//! Where the register file is full, computes a cheap value again in each block that reads it.
//!
//! An allocator can rematerialise only from thread values. This pass takes the values whose lane
//! source is live anyway, or is shared by several of them, like the addresses made from one base.

use cranelift_entity::SecondaryMap;

use crate::mir::{Function, Inst, Intervals, Reg};
use crate::problem::Block;

pub(crate) fn run(function: &mut Function, grfs: u32) {
    let originals = originals(function, grfs);
    let mut copies: SecondaryMap<Reg, Option<(Block, Reg)>> = SecondaryMap::new();
    for block in function.blocks.keys() {
        let mut insts = Vec::with_capacity(function.blocks[block].insts.len());
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            for src in &mut inst.srcs {
                let Some((reg, (home, original))) = src.reg().and_then(|reg| Some((reg, originals[reg].as_ref()?)))
                else {
                    continue;
                };
                // After a loop, its thread values are no longer those of the lanes that left it early.
                let in_scope = function.loops_around(*home).next().is_none_or(|repeat| repeat.contains(block));
                if *home == block || !in_scope {
                    continue;
                }
                let made = copies[reg].filter(|&(at, _)| at == block);
                let copy = made.map_or_else(|| function.rematerialise(original, &mut insts), |(_, copy)| copy);
                log::trace!("{block} reads {reg} from its own copy {copy}");
                copies[reg] = Some((block, copy));
                src.rename(copy);
            }
            insts.push(inst);
        }
        function.blocks[block].insts = insts;
    }
    function.remove_unread(|def| originals[def].is_some());
}

/// The block and the instruction of each value that is worth computing again. None reads another.
fn originals(function: &Function, grfs: u32) -> SecondaryMap<Reg, Option<(Block, Inst)>> {
    let intervals = Intervals::of(function);
    let full = intervals.overflow(function, grfs);
    let mut candidates = Vec::new();
    let mut dependents: SecondaryMap<Reg, u32> = SecondaryMap::new();
    for (block, data) in &function.blocks {
        let end = intervals.start(block) + data.insts.len();
        for inst in data.insts.iter().filter(|inst| inst.is_cheap() && function.is_lanewise(inst)) {
            let interval = intervals[inst.defs[0]];
            if interval.last >= end && full.meets(interval) {
                // Computing it late keeps these sources alive for longer. One may be, if other values share it.
                let shorter = |&reg: &Reg| function.dwords(reg) > 1 && intervals[reg].last < interval.last;
                let mut prolonged = inst.uses().filter(shorter);
                let base = prolonged.next();
                if prolonged.next().is_none() {
                    base.into_iter().for_each(|base| dependents[base] += 1);
                    candidates.push((block, inst, base));
                }
            }
        }
    }
    let mut originals: SecondaryMap<Reg, Option<(Block, Inst)>> = SecondaryMap::new();
    for (block, inst, base) in candidates {
        if base.is_none_or(|base| dependents[base] > 1) && inst.uses().all(|reg| originals[reg].is_none()) {
            originals[inst.defs[0]] = Some((block, inst.clone()));
        }
    }
    originals
}
