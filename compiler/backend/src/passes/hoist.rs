//! Starts a load before the `if` or the loop that precedes it, so that the two overlap.
//!
//! It goes only to a block that the same lanes run equally often, only past code that cannot write
//! what it reads, and only while there are registers for its results.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::Thresholds;
use crate::mir::{Access, Flow, Function, Inst, Intervals, Memory, Op, Reg};
use crate::problem::Block;
use crate::thresholds::share_of;

pub(crate) fn run(function: &mut Function, grfs: u32, thresholds: &Thresholds) {
    let usable = share_of(grfs * function.grid.grf_dwords(), thresholds.hoist_share);
    let mut pairs = Vec::new();
    equivalent_pairs(function, &function.flow, &mut pairs);
    pairs.sort_unstable();
    let intervals = Intervals::of(function);
    let mut live = intervals.profile(|reg| function.dwords(reg));
    for (above, below) in pairs {
        let first = intervals.start(Block::new(above.index() + 1));
        let span = first..intervals.start(below) + function.blocks[below].insts.len();
        let room = usable.saturating_sub(live[span.clone()].iter().copied().max().unwrap_or(0));
        let (moves, dwords) =
            choose(function, &intervals, above.index() + 1..below.index(), room, thresholds.hoist_slice as usize);
        // The results now live through the construct, which leaves less room for the constructs inside it.
        live[span].iter_mut().for_each(|live| *live += dwords);
        let mut moves = moves.into_iter();
        let moved: Vec<Inst> = function.blocks[below].insts.extract_if(.., |_| moves.next() == Some(true)).collect();
        moved.iter().for_each(|inst| log::trace!("`{}` rises from {below} to {above}", function.describe(inst)));
        let terminator = function.blocks[above].insts.len() - 1;
        function.blocks[above].insts.splice(terminator..terminator, moved);
    }
}

/// The blocks on either side of a construct that no lane leaves by another way.
fn equivalent_pairs(function: &Function, flow: &[Flow], pairs: &mut Vec<(Block, Block)>) {
    for window in flow.windows(3) {
        if let [Flow::Block(above), Flow::If(..) | Flow::Loop(_), Flow::Block(below)] = *window {
            let level = function.blocks[above].info.in_loop;
            let mut between = (above.index() + 1..below.index()).map(Block::new);
            let leaves = |block| function.blocks[block].info.in_loop == level && function.loop_exit(block).is_some();
            pairs.extend((!between.any(leaves)).then_some((above, below)));
        }
    }
    for part in flow {
        match part {
            Flow::Block(_) => {}
            Flow::If(then, otherwise) => {
                [then, otherwise].iter().for_each(|arm| equivalent_pairs(function, arm, pairs))
            }
            Flow::Loop(body) => equivalent_pairs(function, body, pairs),
        }
    }
}

/// Which instructions of the block after `between` move, and the dwords of their results.
fn choose(
    function: &Function,
    intervals: &Intervals,
    between: Range<usize>,
    room: u32,
    longest: usize,
) -> (Vec<bool>, u32) {
    let (start, insts) = (intervals.start(Block::new(between.start)), &function.blocks[Block::new(between.end)].insts);
    let (mut moves, mut dwords) = (vec![false; insts.len()], 0);
    if room == 0 || !insts.iter().any(is_load) {
        return (moves, dwords);
    }
    let mut hazards = Vec::new();
    between
        .flat_map(|block| &function.blocks[Block::new(block)].insts)
        .for_each(|inst| note_hazard(&mut hazards, inst));
    let mut defined_at: SecondaryMap<Reg, Option<usize>> = SecondaryMap::new();
    for (index, inst) in insts.iter().enumerate() {
        let blocked = |hazard: &Access| match (*hazard, inst.access()) {
            (Access::Write(Memory::Coverage), _) | (Access::Fence, Access::Read(_)) => true,
            (Access::Write(written), Access::Read(read)) => written == read,
            _ => false,
        };
        if is_load(inst)
            && !hazards.iter().any(blocked)
            && let Some(slice) = slice(insts, index, &defined_at, &moves, longest, |reg| intervals[reg].first < start)
        {
            let size: u32 = slice.iter().flat_map(|&at| &insts[at].defs).map(|&def| function.dwords(def)).sum();
            if dwords + size <= room {
                dwords += size;
                slice.into_iter().for_each(|at| moves[at] = true);
            }
        }
        note_hazard(&mut hazards, inst);
        inst.defs.iter().for_each(|&def| defined_at[def] = Some(index));
    }
    (moves, dwords)
}

fn is_load(inst: &Inst) -> bool {
    let sends = inst.is_message() || matches!(inst.op, Op::BlockLoad { .. });
    sends && !inst.defs.is_empty() && matches!(inst.access(), Access::None | Access::Read(_))
}

/// Adds what an instruction writes to what a load may not pass.
fn note_hazard(hazards: &mut Vec<Access>, inst: &Inst) {
    let access = inst.access();
    if matches!(access, Access::Write(_) | Access::Fence) && !hazards.contains(&access) {
        hazards.push(access);
    }
}

/// The backward slice of a load: itself and the arithmetic that must move with it, unless it needs something that cannot. `defined_at` has the
/// instruction of each value so far in this block, and `moves` those that move already.
fn slice(
    insts: &[Inst],
    load: usize,
    defined_at: &SecondaryMap<Reg, Option<usize>>,
    moves: &[bool],
    longest: usize,
    is_early: impl Fn(Reg) -> bool,
) -> Option<Vec<usize>> {
    let (mut slice, mut next) = (vec![load], 0);
    while let Some(&member) = slice.get(next) {
        next += 1;
        for reg in insts[member].uses().filter(|&reg| !is_early(reg)) {
            let def = defined_at[reg]?;
            let inst = &insts[def];
            // Behind another load it would only wait in the earlier block.
            if !(inst.is_arithmetic() || matches!(inst.op, Op::SamplerHeader { .. })) || slice.len() > longest {
                return None;
            }
            if !moves[def] && !slice.contains(&def) {
                slice.push(def);
            }
        }
    }
    Some(slice)
}
