//! Sinks arithmetic to the last block that comes before all its uses (the "schedule late" of Click,
//! *Global code motion / global value numbering*, 1995), where that keeps no more values alive.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::mir::{Function, Inst, Reg};
use crate::problem::Block;

pub(crate) fn run(function: &mut Function) {
    let can_follow = can_follow(function);
    // From the end, so that a value's uses have all found their blocks before it looks for its own.
    let mut before_uses: SecondaryMap<Reg, Option<Block>> = SecondaryMap::with_capacity(function.classes.len());
    let mut last_use: SecondaryMap<Reg, Option<Block>> = SecondaryMap::with_capacity(function.classes.len());
    let mut arrivals: SecondaryMap<Block, Vec<Inst>> = SecondaryMap::new();
    for block in function.blocks.keys().rev() {
        let mut staying = Vec::with_capacity(function.blocks[block].insts.len());
        for inst in std::mem::take(&mut function.blocks[block].insts).into_iter().rev() {
            let latest = function.is_lanewise(&inst).then(|| before_uses[inst.defs[0]]).flatten();
            let target = latest.and_then(|latest| outside_inner_loops(function, block, latest)).filter(|&target| {
                // The result no longer lives up to the target, so one source may instead. A second would add pressure.
                let longer = inst.srcs.iter().filter(|&&src| function.varies(src)).filter_map(|src| src.reg());
                let mut longer: SmallVec<[Reg; 3]> =
                    longer.filter(|&reg| last_use[reg] < Some(target) && !can_follow[reg]).collect();
                longer.dedup();
                longer.len() <= 1
            });
            let home = target.unwrap_or(block);
            for reg in inst.uses() {
                before_uses[reg] = Some(before_uses[reg].map_or(home, |other| function.common_dominator(home, other)));
                last_use[reg] = last_use[reg].max(Some(home));
            }
            match target {
                Some(target) => {
                    log::trace!("`{}` sinks from {block} to {target}", function.describe(&inst));
                    arrivals[target].push(inst);
                }
                None => staying.push(inst),
            }
        }
        staying.reverse();
        function.blocks[block].insts = staying;
    }
    for (block, insts) in arrivals.iter_mut() {
        function.blocks[block].insts.splice(1..1, insts.drain(..).rev());
    }
}

/// The values that can follow their one reader without keeping any lane value alive.
fn can_follow(function: &Function) -> SecondaryMap<Reg, bool> {
    let uses = function.use_counts();
    let mut can_follow = SecondaryMap::with_capacity(function.classes.len());
    for inst in function.insts().filter(|inst| function.is_lanewise(inst) && uses[inst.defs[0]] == 1) {
        let mut varying = inst.srcs.iter().filter(|&&src| function.varies(src)).filter_map(|src| src.reg());
        can_follow[inst.defs[0]] = varying.all(|reg| can_follow[reg]);
    }
    can_follow
}

/// The last block after `from` that dominates `latest` and lies in the same loops as `from`.
fn outside_inner_loops(function: &Function, from: Block, latest: Block) -> Option<Block> {
    let dominators = std::iter::successors(Some(latest), |&block| function.blocks[block].dominator);
    let same_loop = |block: &Block| function.blocks[*block].info.in_loop == function.blocks[from].info.in_loop;
    dominators.take_while(|&block| block > from).find(same_loop)
}
