//! The checker's own account of where slots lie in the register file, and one numbering for slots and spill slots.

use std::ops::Range;

use cranelift_entity::EntityRef;

use crate::problem::{InstInfo, Slot, SlotSet, SpillSlot, ThreadAccess};

/// A slot's number, or a spill slot's counted on from the last slot.
pub(super) type Place = usize;

/// The slots in which an instruction writes thread values.
pub(super) fn unmasked_writes(info: &InstInfo, simd: u32) -> SlotSet {
    let writes = info.thread_accesses.iter().filter(|access| access.write);
    writes.fold(SlotSet::EMPTY, |slots, access| slots | slots_of(access, simd))
}

pub(super) fn spill_place(slot: SpillSlot) -> Place {
    Slot::LIMIT as usize + slot.index()
}

/// A slot is this many dwords wide, and at SIMD32 comes again half the file further on.
fn piece_and_period(simd: u32) -> (usize, usize) {
    (simd.min(16) as usize, if simd > 16 { ThreadAccess::FILE_DWORDS / 2 } else { ThreadAccess::FILE_DWORDS })
}

/// The slots that an access touches.
fn slots_of(access: &ThreadAccess, simd: u32) -> SlotSet {
    let (piece, period) = piece_and_period(simd);
    let in_file = access.dwords.clone().map(usize::from).filter(|&dword| dword < ThreadAccess::FILE_DWORDS);
    in_file.map(|dword| Slot((dword % period / piece) as u8)).collect()
}

/// The dwords of a slot.
pub(super) fn dwords_of(slot: Slot, simd: u32) -> impl Iterator<Item = Range<usize>> {
    let (piece, period) = piece_and_period(simd);
    (slot.index() * piece..ThreadAccess::FILE_DWORDS).step_by(period).map(move |start| start..start + piece)
}
