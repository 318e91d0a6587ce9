//! Sets registers aside for the spills and fills that cannot use their slot directly.
//!
//! An unmasked fill cannot go straight to a slot in which parked lanes have data. A spill without split sends needs its
//! data just after a header. It goes through the registers after r0, which is that header, so it takes one move.

use crate::mir::{Class, Function, Inst, Op, Src};
use crate::register_file::RegisterFile;

/// Each fill in flight needs registers of its own, and all of them are lost to the allocator. So there is room for one
/// fill for every so many that the budget could hold, up to a limit.
const BUDGET_PER_FILL: u32 = 16;
const MOST_FILLS: u32 = 4;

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

pub(crate) fn run(function: &mut Function, grfs: u32, staging: Staging) {
    let piece = function.grid.piece_grfs();
    if staging.fills {
        for _ in 0..(grfs / u32::from(piece) / BUDGET_PER_FILL).clamp(1, MOST_FILLS) {
            let reg = function.classes.push(Class::Grfs(piece));
            function.entry_mut()[0].defs.push(reg);
            function.staging.push(reg);
        }
    }
    if staging.spills {
        let mut code = vacate_payload(function, piece.into());
        let reg = function.classes.push(Class::Grfs(piece));
        code.push(Inst::new(Op::Undefined, [reg], []));
        function.entry_mut().splice(1..1, code);
        function.pinned.push((reg, 1));
        function.spill_data = Some(reg);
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
