//! What the problem says of register banks: a bank for each slot, and for some instructions two uses to keep apart.
//!
//! Without bundles that is the whole rule. With them, three sources collide in one bank, and two in one bundle. Where
//! slots lie in different banks, parting two of three sources prevents the first and much of the second. Where every
//! slot starts in the same bank, three always collide; the problem's banks are then the bundles, for the instructions
//! that read two slots.

use genlab_isa::{Device, Form};

use crate::mir::{Function, Inst, Op, Reg};
use crate::problem::Slot;
use crate::register_file::RegisterFile;

fn only_bundles_differ(function: &Function) -> bool {
    let target = function.target;
    let is_fixed = |&bit: &u8| 1 << bit < function.grid.piece_grfs();
    !target.bundle_bits.is_empty() && target.bank_bits.iter().all(is_fixed)
}

pub(super) fn of_slots(function: &Function, file: &RegisterFile) -> Vec<u8> {
    let (target, by_bundle) = (function.target, only_bundles_differ(function));
    let grfs = (0..file.grid_slots()).map(|slot| file.grf(Slot(slot as u8), 0));
    grfs.map(|grf| if by_bundle { target.bundle(grf) } else { target.bank(grf) }).collect()
}

/// For each source of arithmetic that reads through the banks, its lane value if it is one.
fn lane_sources(function: &Function, inst: &Inst) -> Option<(Form, [Option<Reg>; 3])> {
    let Op::Alu(alu) = inst.op else { return None };
    let lane = |source: usize| inst.srcs.get(source)?.reg().filter(|&reg| function.is_lane(reg));
    (!alu.opcode.is_math()).then(|| (alu.opcode.form(), [0, 1, 2].map(lane)))
}

/// The two values of an instruction that should lie in different banks.
pub(super) fn pair(function: &Function, inst: &Inst) -> Option<(Reg, Reg)> {
    let (form, sources @ [first, second, third]) = lane_sources(function, inst)?;
    if only_bundles_differ(function) {
        let mut values = sources.into_iter().flatten();
        let one = values.next()?;
        let other = values.find(|&value| value != one)?;
        return values.all(|value| value == one || value == other).then_some((one, other));
    }
    // A register that is named twice is read once.
    let (second, third) = (second?, third?);
    let distinct = second != third && first != Some(second) && first != Some(third);
    (form == Form::Ternary && distinct).then_some((second, third))
}

fn cycles_of_slot(function: &Function, device: &Device) -> u32 {
    device.execution.bank_conflict_per_grf * u32::from(function.grid.slot_grfs())
}

/// What it is expected to cost if a [`pair`] shares a bank.
pub(super) fn conflict_cycles(function: &Function, device: &Device) -> u32 {
    let needs_a_third = !function.target.bundle_bits.is_empty() && !only_bundles_differ(function);
    cycles_of_slot(function, device).div_ceil(1 + u32::from(needs_a_third))
}

/// What an instruction loses in any slots.
pub(super) fn unavoidable_cycles(function: &Function, inst: &Inst, device: &Device) -> u32 {
    match lane_sources(function, inst).filter(|_| only_bundles_differ(function)) {
        Some((_, [Some(a), Some(b), Some(c)])) if a != b && b != c && a != c => cycles_of_slot(function, device),
        _ => 0,
    }
}
