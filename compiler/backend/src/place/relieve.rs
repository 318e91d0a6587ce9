//! Keeps thread values from crowding out lane values, which the allocator cannot undo.

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_isa::{Kernel, PayloadContent, Resource, Surface};

use crate::mir::{Class, Function, Inst, Intervals, Op, Reg};
use crate::problem::Block;
use crate::select::index_in;

/// Pushed data, and scalars, may each take one register in this many.
const SHARE: u32 = 4;
/// Thread values are left alone while they fit in this many dwords.
const HARMLESS_DWORDS: u32 = 32;
/// A copy of a constant serves uses that are at most this many instructions apart.
const CONSTANT_REACH: usize = 16;
/// Likewise for a block load, which costs far more to repeat.
const LOAD_REACH: usize = 256;

/// Turns the push constants beyond the budget's share into block loads.
pub(super) fn pull_pushed_data(function: &mut Function, kernel: &mut Kernel, grfs: u32) {
    let mut room = grfs / SHARE;
    for (reg, content) in std::mem::take(&mut function.payload) {
        match content {
            PayloadContent::PushConstants { offset, .. } if room == 0 => {
                let surface = index_in(&mut kernel.surfaces, Surface::from(Resource::PushConstants));
                let entry = function.entry_mut();
                entry[0].defs.retain(|def| *def != reg);
                entry.insert(1, Inst::new(Op::BlockLoad { surface, offset }, [reg], []));
            }
            content => {
                room -= u32::from(matches!(content, PayloadContent::PushConstants { .. }));
                function.payload.push((reg, content));
            }
        }
    }
}

/// Where the register file is full, makes constants, headers and block loads again near their uses
/// instead of keeping them.
pub(super) fn rematerialise(function: &mut Function, grfs: u32) {
    let intervals = Intervals::of(function);
    let all = intervals.profile(|reg| function.dwords(reg));
    let threads = intervals.profile(|reg| if function.is_lane(reg) { 0 } else { function.dwords(reg) });
    let mut crowded_before = vec![0];
    for (&all, &threads) in all.iter().zip(&threads) {
        let crowded = (all > 8 * grfs && threads > HARMLESS_DWORDS.min(8 * grfs / SHARE)) || threads > 8 * grfs / 2;
        crowded_before.push(crowded_before[crowded_before.len() - 1] + u32::from(crowded));
    }
    if crowded_before.last() == Some(&0) {
        return;
    }

    let mut recipes: SecondaryMap<Reg, Option<(Inst, usize)>> = SecondaryMap::new();
    let mut copies: SecondaryMap<Reg, Option<(Reg, Block, usize)>> = SecondaryMap::new();
    for block in function.blocks.keys() {
        let mut insts = Vec::with_capacity(function.blocks[block].insts.len());
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            if let Some(reach) = reach(function, &inst) {
                let (def, interval) = (inst.defs[0], intervals[inst.defs[0]]);
                if crowded_before[interval.last + 1] > crowded_before[interval.first] {
                    // A load that the scheduler placed stays, for the uses that are near it.
                    copies[def] = Some((def, block, insts.len()));
                    recipes[def] = Some((inst.clone(), reach));
                }
            }
            for src in &mut inst.srcs {
                let Some((reg, (recipe, reach))) = src.reg().and_then(|reg| Some((reg, recipes[reg].as_ref()?))) else {
                    continue;
                };
                // Under a small budget not even a load is kept for long.
                let reach = (*reach).min(grfs as usize * 2);
                let near = copies[reg].filter(|&(_, home, used)| home == block && insts.len() - used <= reach);
                let copy = near.map(|(copy, ..)| copy).unwrap_or_else(|| {
                    let copy = function.classes.push(function.classes[reg]);
                    insts.push(Inst { defs: [copy].into_iter().collect(), ..recipe.clone() });
                    copy
                });
                copies[reg] = Some((copy, block, insts.len()));
                src.rename(copy);
            }
            insts.push(inst);
        }
        function.blocks[block].insts = insts;
    }
    let uses = function.use_counts();
    for block in function.blocks.values_mut() {
        block.insts.retain(|inst| !matches!(inst.defs[..], [def] if recipes[def].is_some() && uses[def] == 0));
    }
}

/// How far apart the uses of one copy may be, if the instruction's thread value can be made anywhere.
fn reach(function: &Function, inst: &Inst) -> Option<usize> {
    match inst.op {
        Op::BlockLoad { .. } | Op::LaneNumbers | Op::ScratchHeader => Some(LOAD_REACH),
        Op::Alu(_) if !function.is_lane(inst.defs[0]) && inst.uses().next().is_none() => Some(CONSTANT_REACH),
        _ => None,
    }
}

/// Where scalars exceed their share, turns the longest-lived into lane values, which can be spilled.
pub(super) fn demote(function: &mut Function, grfs: u32) {
    let intervals = Intervals::of(function);
    let is_scalar = |reg: Reg| function.classes[reg] == Class::Scalar;
    let mut live = intervals.profile(|reg| is_scalar(reg).into());
    let most = 8 * grfs / SHARE;
    if live.iter().all(|&count| count <= most) {
        return;
    }
    let mut scalars: Vec<_> = intervals.iter().filter(|&(reg, _)| is_scalar(reg)).collect();
    scalars.sort_by_key(|(_, interval)| std::cmp::Reverse(interval.last - interval.first));
    let mut demoted = EntitySet::new();
    for (reg, interval) in scalars {
        let live = &mut live[interval.positions()];
        if live.iter().any(|&count| count > most) {
            live.iter_mut().for_each(|count| *count -= 1);
            demoted.insert(reg);
        }
    }
    demoted.iter().for_each(|reg| function.classes[reg] = Class::Lane);
    function.settle_classes();
}
