//! Attributes and the like are read where they arrive. Those that would have to stay there while the
//! register file is full become lane values at once, so that the allocator can spill them.

use std::collections::BTreeMap;

use genlab_isa::Type;

use crate::mir::{Class, Function, Inst, Intervals, Origin, Reg, Src};

/// A dword for each lane: a thread value, and the byte at which they start.
type Vector = (Reg, u16);

fn vector(src: &Src) -> Option<Vector> {
    if let Origin::Vector { reg, byte, pitch: 4 } = src.origin { Some((reg, byte / 4 * 4)) } else { None }
}

pub(crate) fn run(function: &mut Function, grfs: u32) {
    let mut vectors: Vec<Vector> = function.insts().flat_map(|inst| &inst.srcs).filter_map(vector).collect();
    if vectors.is_empty() {
        return;
    }
    vectors.sort_unstable();
    vectors.dedup();
    let intervals = Intervals::of(function);
    let full = intervals.overflow(function, grfs);
    vectors.retain(|&(reg, _)| full.meets(intervals[reg]));
    log::trace!("{vectors:?} leave the payload for lane values");
    let lanes: BTreeMap<Vector, Reg> = vectors.into_iter().map(|it| (it, function.classes.push(Class::Lane))).collect();

    for src in function.insts_mut().flat_map(|inst| &mut inst.srcs) {
        if let Origin::Vector { byte, .. } = src.origin
            && let Some(&lane) = vector(src).and_then(|it| lanes.get(&it))
        {
            src.origin = Origin::Reg { reg: lane, byte: byte % 4 };
        }
    }
    let moves =
        lanes.into_iter().map(|((reg, byte), lane)| Inst::mov(lane, Src::vector(reg, Type::UD).part(Type::UD, byte)));
    function.entry_mut().splice(1..1, moves);
}
