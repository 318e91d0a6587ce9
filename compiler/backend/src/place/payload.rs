//! Fits the thread payload to the budget.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use genlab_isa::{Kernel, PayloadContent, Resource, Simd, Surface, Type};

use super::RegisterFile;
use crate::mir::{Class, Function, GRF_DWORDS, Inst, Intervals, Op, Origin, Reg, Src, Stretches};
use crate::problem::{Slot, SlotSet};
use crate::select::index_in;

/// Turns the pushed data that is read least into block loads, and gives their registers.
///
/// Pushed data may take a quarter of the budget, and up to half if lane values leave that much.
/// With the rest of the payload it never takes more than three quarters.
pub(super) fn pull_pushed_data(function: &mut Function, kernel: &mut Kernel, grfs: u32) -> Vec<Reg> {
    let is_pushed =
        |content: &_| matches!(content, &PayloadContent::PushConstants { .. } | &PayloadContent::SurfaceBytes { .. });
    let mut pushed: Vec<Reg> =
        function.payload.iter().filter(|(_, content)| is_pushed(content)).map(|&(reg, _)| reg).collect();
    let others = function.payload_grfs() - pushed.len() as u32;
    let most = (grfs / 2).min((grfs * 3 / 4).saturating_sub(others));
    let least = most.min(grfs / 4);
    if pushed.len() as u32 <= least {
        return Vec::new();
    }
    let rest = Intervals::of(function).profile(|reg| if pushed.contains(&reg) { 0 } else { function.dwords(reg) });
    let room = grfs.saturating_sub(rest.into_iter().max().unwrap_or(0).div_ceil(GRF_DWORDS)).clamp(least, most);
    let uses = function.use_counts();
    pushed.sort_by_key(|&reg| Reverse(uses[reg]));
    let pulled = pushed.split_off(pushed.len().min(room as usize));

    let gone: Vec<_> = function.payload.extract_if(.., |(reg, _)| pulled.contains(reg)).collect();
    for (reg, content) in gone {
        let (surface, offset) = match content {
            PayloadContent::SurfaceBytes { surface, offset, .. } => (surface, offset),
            PayloadContent::PushConstants { offset, .. } => {
                (index_in(&mut kernel.surfaces, Surface::from(Resource::PushConstants)), offset)
            }
            _ => unreachable!("only pushed data is pulled"),
        };
        let entry = function.entry_mut();
        entry[0].defs.retain(|def| *def != reg);
        entry.insert(1, Inst::new(Op::BlockLoad { surface, offset }, [reg], []));
    }
    pulled
}

/// Attributes and the like are read where they arrive. Those that would have to stay there while the
/// register file is full become lane values at once, so that the allocator can spill them.
pub(super) fn move_vectors_to_lanes(function: &mut Function, grfs: u32) {
    let has_dword_per_lane = |src: &Src| matches!(src.origin, Origin::Vector { pitch: 4, .. });
    let mut vectors: Vec<Reg> = function
        .insts()
        .flat_map(|inst| &inst.srcs)
        .filter(|src| has_dword_per_lane(src))
        .filter_map(|src| src.reg())
        .collect();
    if vectors.is_empty() {
        return;
    }
    vectors.sort_unstable();
    vectors.dedup();
    let intervals = Intervals::of(function);
    let full = intervals.overflow(function, grfs);
    let mut lanes: SecondaryMap<Reg, Option<Reg>> = SecondaryMap::new();
    vectors.retain(|&reg| full.meets(intervals[reg]));
    vectors.iter().for_each(|&reg| lanes[reg] = Some(function.classes.push(Class::Lane)));

    for src in function.insts_mut().flat_map(|inst| &mut inst.srcs) {
        if let Origin::Vector { reg, byte, .. } = src.origin
            && let Some(lane) = lanes[reg]
        {
            src.origin = Origin::Reg { reg: lane, byte };
        }
    }
    let moves = vectors.into_iter().filter_map(|reg| Some(Inst::mov(lanes[reg]?, Src::vector(reg, Type::UD))));
    function.entry_mut().splice(1..1, moves);
}

/// At SIMD32 the payload arrives in the first halves of slots, and so blocks twice its size. Where the file is full,
/// copies its last parts into the second halves of the slots that its first parts block. Gives each copy's register.
pub(super) fn fold(function: &mut Function, file: &RegisterFile) -> Vec<(Reg, u8)> {
    if function.simd != Simd::X32 || function.payload.is_empty() {
        return Vec::new();
    }
    let (mut parts, mut next) = (Vec::new(), 1);
    for &(reg, _) in &function.payload {
        parts.push((reg, next..next + function.grfs(reg) as u8));
        next += function.grfs(reg) as u8;
    }
    parts.retain(|(_, grfs)| grfs.end <= file.grf(Slot(0), 16) && file.slots().contains(file.slot_of(grfs.start)));
    let intervals = Intervals::of(function);
    let blocked = intervals.profile(|reg| match parts.iter().any(|(part, _)| *part == reg) {
        true => 2 * function.dwords(reg),
        false => function.dwords(reg),
    });
    // r0 and the odd ends of the payload each block a whole slot too.
    let room = GRF_DWORDS * file.grfs().saturating_sub(2 * file.slot_grfs());
    let full = Stretches::new(blocked.iter().enumerate().map(|(position, &dwords)| position > 0 && dwords > room));
    parts.retain(|&(reg, _)| full.meets(intervals[reg]));

    let mut copies: SecondaryMap<Reg, Option<Reg>> = SecondaryMap::new();
    let (mut pinned, mut code, mut taken) = (Vec::new(), Vec::new(), Vec::new());
    while let Some((reg, grfs)) = parts.pop() {
        let staying = parts.iter().flat_map(|(_, grfs)| grfs.clone()).chain([0]).map(|grf| file.slot_of(grf));
        let slots: SlotSet = staying.filter(|&slot| slot < file.slot_of(grfs.start)).collect();
        let second_halves = slots.iter().flat_map(|slot| [16, 24].map(|lane| file.grf(slot, lane)));
        let spare: Vec<u8> = second_halves.filter(|grf| !taken.contains(grf)).collect();
        let is_run = |run: &&[u8]| usize::from(run[run.len() - 1] - run[0]) < run.len();
        let Some(run) = spare.windows(grfs.len()).find(is_run) else { break };
        let copy = function.classes.push(function.classes[reg]);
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
    pinned
}
