//! The checker's own account of where slots lie in the register file, and one numbering for slots and spill slots.

use std::ops::Range;

use cranelift_entity::EntityRef;

use crate::problem::{InstInfo, Problem, Slot, SlotSet, SpillSlot, ThreadAccess};

/// A slot's number, or a spill slot's counted on from the last slot.
pub(super) type LocationId = usize;

/// The slots in which an instruction writes thread values.
pub(super) fn unmasked_writes(info: &InstInfo, problem: &Problem) -> SlotSet {
    let writes = info.thread_accesses.iter().filter(|access| access.write);
    writes.fold(SlotSet::EMPTY, |slots, access| slots | slots_of(access, problem))
}

pub(super) fn spill_location(slot: SpillSlot) -> LocationId {
    Slot::LIMIT as usize + slot.index()
}

/// A slot is this many dwords wide. If it needs more than two registers, it comes again half the file further on.
fn piece_and_period(problem: &Problem) -> (usize, usize) {
    let piece = problem.simd.min(2 * problem.machine.register_dwords.max(8));
    (piece as usize, problem.file_dwords() / if problem.simd > piece { 2 } else { 1 })
}

/// The slots that an access touches.
fn slots_of(access: &ThreadAccess, problem: &Problem) -> SlotSet {
    let ((piece, period), end) = (piece_and_period(problem), problem.file_dwords());
    let in_file = access.dwords.clone().map(usize::from).filter(|&dword| dword < end);
    in_file.map(|dword| Slot((dword % period / piece) as u8)).collect()
}

/// The dwords of a slot.
pub(super) fn dwords_of(slot: Slot, problem: &Problem) -> impl Iterator<Item = Range<usize>> {
    let (piece, period) = piece_and_period(problem);
    (slot.index() * piece..problem.file_dwords()).step_by(period).map(move |start| start..start + piece)
}
