//! Attributes and the like are read where they arrive. Those that would have to stay there while the
//! register file is full become lane values at once, so that the allocator can spill them.

use cranelift_entity::SecondaryMap;
use genlab_isa::Type;

use crate::mir::{Class, Function, Inst, Intervals, Origin, Reg, Src};

pub(crate) fn run(function: &mut Function, grfs: u32) {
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
    log::trace!("{vectors:?} leave the payload for lane values");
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
