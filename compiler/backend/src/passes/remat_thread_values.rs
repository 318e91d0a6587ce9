//! Where the register file is full, makes constants, headers and block loads again near their uses instead of keeping
//! them. The allocator cannot spill thread values, so they would crowd out lane values.

use cranelift_entity::SecondaryMap;

use crate::Thresholds;
use crate::mir::{Function, Inst, Intervals, Op, PositionSet, Reg};
use crate::problem::Block;
use crate::thresholds::share_of;

pub(crate) fn run(function: &mut Function, grfs: u32, thresholds: &Thresholds) {
    // These loads move to their uses whatever the pressure.
    let pulled = std::mem::take(&mut function.pulled);
    let intervals = Intervals::of(function);
    let crowded = high_pressure(function, &intervals, &pulled, grfs, thresholds);
    if crowded.is_empty() && pulled.is_empty() {
        return;
    }

    let mut originals: SecondaryMap<Reg, Option<(Inst, u32)>> = SecondaryMap::new();
    // The latest copy of each value, with the block and the position of its latest use.
    let mut copies: SecondaryMap<Reg, Option<(Reg, Block, usize)>> = SecondaryMap::new();
    for block in function.blocks.keys() {
        let mut insts = Vec::with_capacity(function.blocks[block].insts.len());
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            if let Some(reach) = reach(function, &inst, thresholds) {
                let def = inst.defs[0];
                if crowded.meets(intervals[def]) || pulled.contains(&def) {
                    log::trace!("`{}` is made again near its uses", function.describe(&inst));
                    // A load that the scheduler placed stays, for the uses that are near it.
                    copies[def] = (!pulled.contains(&def)).then_some((def, block, insts.len()));
                    originals[def] = Some((inst.clone(), reach));
                }
            }
            for src in &mut inst.srcs {
                let Some((reg, (original, reach))) = src.reg().and_then(|reg| Some((reg, originals[reg].as_ref()?)))
                else {
                    continue;
                };
                // Under a small budget not even a load is kept for long.
                let reach = (*reach).min(grfs * thresholds.reach_per_grf) as usize;
                let near = copies[reg].filter(|&(_, home, used)| home == block && insts.len() - used <= reach);
                let copy = near.map_or_else(|| function.rematerialise(original, &mut insts), |(copy, ..)| copy);
                copies[reg] = Some((copy, block, insts.len()));
                src.rename(copy);
            }
            insts.push(inst);
        }
        function.blocks[block].insts = insts;
    }
    function.remove_unread(|def| originals[def].is_some());
}

/// Where thread values add noticeably to a full file, or take most of it by themselves.
fn high_pressure(
    function: &Function,
    intervals: &Intervals,
    pulled: &[Reg],
    grfs: u32,
    thresholds: &Thresholds,
) -> PositionSet {
    let budget = function.grid.grf_dwords() * grfs;
    let noticeable = thresholds.thread_dwords.min(share_of(budget, thresholds.scalar_share));
    let most = share_of(budget, thresholds.thread_share);
    let weight = |reg: Reg| if pulled.contains(&reg) { 0 } else { function.dwords(reg) };
    let all = intervals.profile(weight);
    let threads = intervals.profile(|reg| if function.is_lane(reg) { 0 } else { weight(reg) });
    PositionSet::new(
        all.iter().zip(&threads).map(|(&all, &threads)| (all > budget && threads > noticeable) || threads > most),
    )
}

/// How far apart the uses of one copy may be, if the instruction's thread value can be made anywhere.
fn reach(function: &Function, inst: &Inst, thresholds: &Thresholds) -> Option<u32> {
    match inst.op {
        Op::BlockLoad { .. } | Op::LaneNumbers | Op::LaneOffsets { .. } | Op::ScratchHeader => {
            Some(thresholds.load_reach)
        }
        Op::SamplerHeader { .. } => Some(thresholds.constant_reach),
        Op::Alu(_) if !function.is_lane(inst.defs[0]) && inst.uses().next().is_none() => {
            Some(thresholds.constant_reach)
        }
        _ => None,
    }
}
