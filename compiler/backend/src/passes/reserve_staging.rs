//! Sets registers aside for the spills and fills that cannot use their slot directly.
//!
//! An unmasked fill cannot go straight to a slot in which parked lanes have data. A spill without split sends needs its
//! data just after a header. It goes through the registers after r0, which is that header, so it takes one move.
//! One through the load/store cache needs an address for each lane.

use genlab_isa::{Device, Type};

use crate::mir::{Class, Function, Inst, Op, Src};
use crate::register_file::RegisterFile;

/// Each fill in flight needs registers of its own, and all of them are lost to the allocator. So there is room for one
/// fill for every so many that the budget could hold, up to a limit.
const BUDGET_PER_FILL: u32 = 16;
const MOST_FILLS: u32 = 4;
/// Likewise for the addresses of spills, which are free again as soon as the message has read them.
const BUDGET_PER_SPILL: u32 = 32;
const MOST_SPILLS: u32 = 2;

/// What registers are set aside for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Staging {
    pub fills: bool,
    pub spills: bool,
}

impl Staging {
    /// The registers that the payload should count on. Spills take a piece, and the copy of what arrives there up to two.
    pub fn leaves(self, file: &RegisterFile) -> u32 {
        file.grfs().saturating_sub(if self.spills { 3 * u32::from(file.grid().piece_grfs()) } else { 0 })
    }
}

/// Whether a spill needs more registers than r0 and its slot.
pub(crate) fn spills_need_registers(device: &Device) -> bool {
    !device.split_sends || device.target.features.lsc
}

pub(crate) fn run(function: &mut Function, grfs: u32, staging: Staging) {
    let piece = function.grid.piece_grfs();
    if staging.fills {
        for _ in 0..(grfs / u32::from(piece) / BUDGET_PER_FILL).clamp(1, MOST_FILLS) {
            let reg = function.classes.push(Class::Grfs(piece));
            function.entry_mut()[0].defs.push(reg);
            function.staging.push(reg);
        }
    }
    if staging.spills && function.target.features.lsc {
        reserve_addresses(function, grfs);
    } else if staging.spills {
        let mut code = vacate_payload(function, piece.into());
        let reg = function.classes.push(Class::Grfs(piece));
        code.push(Inst::new(Op::Undefined, [reg], []));
        function.entry_mut().splice(1..1, code);
        function.pinned.push((reg, 1));
        function.spill_data = Some(reg);
    }
}

/// Where a message adds a spill slot's place itself, the lanes' offsets are its addresses. Otherwise words do for them.
fn reserve_addresses(function: &mut Function, grfs: u32) {
    let (piece, lanes) = (function.grid.piece_grfs(), function.grid.piece().lanes());
    let (offsets, size, sums) = if function.target.features.address_offsets {
        (Op::LaneOffsets { ty: Type::UD, lanes, first: function.kernel.private_bytes }, piece, 0)
    } else {
        let sums = (grfs / u32::from(function.grid.slot_grfs()) / BUDGET_PER_SPILL).clamp(1, MOST_SPILLS);
        (Op::LaneOffsets { ty: Type::UW, lanes, first: 0 }, piece.div_ceil(2), sums)
    };
    let reg = function.classes.push(Class::Grfs(size));
    function.entry_mut().insert(1, Inst::new(offsets, [reg], []));
    function.spill_addresses.push(reg);
    for _ in 0..sums {
        let reg = function.classes.push(Class::Grfs(piece));
        function.entry_mut()[0].defs.push(reg);
        function.spill_addresses.push(reg);
    }
}

/// Gives the code that copies what is read of the first `grfs` registers after r0 elsewhere, and redirects its readers.
fn vacate_payload(function: &mut Function, grfs: u32) -> Vec<Inst> {
    let (uses, mut code, mut start) = (function.use_counts(), Vec::new(), 0);
    for (reg, _) in function.payload.clone() {
        if start < grfs && uses[reg] > 0 {
            let copy = function.classes.push(function.classes[reg]);
            let sources = function.insts_mut().flat_map(|inst| &mut inst.srcs);
            sources.filter(|src| src.reg() == Some(reg)).for_each(|src| src.rename(copy));
            code.push(Inst::new(Op::CopyGrfs, [copy], [Src::of(reg)]));
        }
        start += function.grfs(reg);
    }
    code
}
