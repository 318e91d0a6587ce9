//! At SIMD32 the payload arrives in the first halves of slots, and so blocks twice its size. Where the file is full, this
//! copies its last parts into the second halves of the slots that its first parts block.

use cranelift_entity::SecondaryMap;

use crate::mir::{Function, Inst, Intervals, Op, PositionSet, Reg, Src};
use crate::problem::{Slot, SlotSet};
use crate::register_file::RegisterFile;

pub(crate) fn run(function: &mut Function, file: &RegisterFile) {
    if function.grid.pieces() != 2 || function.payload.is_empty() {
        return;
    }
    let grid = function.grid;
    let (mut parts, mut next) = (Vec::new(), 1);
    for &(reg, _) in &function.payload {
        parts.push((reg, next..next + function.grfs(reg) as u8));
        next += function.grfs(reg) as u8;
    }
    parts.retain(|(_, grfs)| {
        grfs.end <= file.grf(Slot(0), grid.piece().lanes()) && file.slots().contains(file.slot_of(grfs.start))
    });
    let intervals = Intervals::of(function);
    let blocked = intervals.profile(|reg| match parts.iter().any(|(part, _)| *part == reg) {
        true => 2 * function.dwords(reg),
        false => function.dwords(reg),
    });
    // r0 and the odd ends of the payload each block a whole slot too.
    let room = grid.grf_dwords() * file.grfs().saturating_sub(2 * u32::from(grid.slot_grfs()));
    let full = PositionSet::new(blocked.iter().enumerate().map(|(position, &dwords)| position > 0 && dwords > room));
    parts.retain(|&(reg, _)| full.meets(intervals[reg]));

    let mut copies: SecondaryMap<Reg, Option<Reg>> = SecondaryMap::new();
    let (mut pinned, mut code, mut taken) = (Vec::new(), Vec::new(), Vec::new());
    while let Some((reg, grfs)) = parts.pop() {
        let staying = parts.iter().flat_map(|(_, grfs)| grfs.clone()).chain([0]).map(|grf| file.slot_of(grf));
        let slots: SlotSet = staying.filter(|&slot| slot < file.slot_of(grfs.start)).collect();
        let second_halves = slots.iter().flat_map(|slot| file.grfs_of(slot).skip(grid.piece_grfs().into()));
        let spare: Vec<u8> = second_halves.filter(|grf| !taken.contains(grf)).collect();
        let is_run = |run: &&[u8]| usize::from(run[run.len() - 1] - run[0]) < run.len();
        let Some(run) = spare.windows(grfs.len()).find(is_run) else { break };
        let copy = function.classes.push(function.classes[reg]);
        log::trace!("{reg} of the payload is copied to r{}", run[0]);
        copies[reg] = Some(copy);
        taken.extend_from_slice(run);
        pinned.push((copy, run[0]));
        code.push(Inst::new(Op::CopyGrfs, [copy], [Src::of(reg)]));
    }
    for src in function.insts_mut().flat_map(|inst| &mut inst.srcs) {
        if let Some(copy) = src.reg().and_then(|reg| copies[reg]) {
            src.rename(copy);
        }
    }
    function.entry_mut().splice(1..1, code);
    function.pinned.extend(pinned);
}
