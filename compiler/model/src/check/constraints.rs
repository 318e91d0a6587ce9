//! The rules that can be checked one instruction at a time. The later passes rely on them.

use cranelift_entity::EntityRef;

use super::CheckError;
use crate::problem::{Allocation, Edit, Inst, InstInfo, InstKind, Problem, Slot, SlotSet};

/// Far more than scratch memory holds, and few enough to give each a location in a table.
const SPILL_SLOT_LIMIT: u32 = 1 << 20;

pub(super) fn check(problem: &Problem, allocation: &Allocation) -> Result<(), CheckError> {
    let (found, expected) = (allocation.operands.len(), problem.insts.len());
    if found != expected {
        return Err(CheckError::Malformed(format!("it places the operands of {found} instructions, not {expected}")));
    }
    if !allocation.edits.is_sorted_by_key(|&(inst, _)| inst) {
        return Err(CheckError::Malformed("its edits are not sorted by instruction".to_owned()));
    }
    if allocation.spill_slot_count() > SPILL_SLOT_LIMIT {
        return Err(CheckError::Malformed(format!("it numbers a spill slot above {SPILL_SLOT_LIMIT}")));
    }
    for (inst, info) in &problem.insts {
        check_operands(info, &allocation.operands[inst.index()], problem.free_at(inst))
            .map_err(|broken| CheckError::Constraint { inst, broken })?;
    }
    for &(inst, edit) in &allocation.edits {
        check_edit(problem, inst, edit)
            .map_err(|broken| CheckError::Constraint { inst, broken: format!("`{edit}` {broken}") })?;
    }
    Ok(())
}

fn check_operands(info: &InstInfo, slots: &[Slot], free: SlotSet) -> Result<(), String> {
    let expected = info.uses.len() + info.defs.len();
    if slots.len() != expected {
        return Err(format!("{} slots are given for {expected} operands", slots.len()));
    }
    let (mut read, mut written) = (SlotSet::EMPTY, SlotSet::EMPTY);
    for (index, (operand, &slot)) in info.operands().zip(slots).enumerate() {
        let (values, starts) = (&operand.values, operand.starts(free));
        if !starts.contains(slot) {
            return Err(format!("{values:?} starts at {slot}, but can start only at {starts:?}"));
        }
        let covered = SlotSet::run(slot, values.len());
        let is_use = index < info.uses.len();
        let apart_from_uses = if is_use { info.separate_uses } else { info.early_clobber };
        let barred = if apart_from_uses { read | written } else { written };
        if let Some(shared) = (covered & barred).first() {
            return Err(format!("{values:?} shares {shared} with an operand that it must not overlap"));
        }
        *(if is_use { &mut read } else { &mut written }) |= covered;
    }
    Ok(())
}

fn check_edit(problem: &Problem, inst: Inst, edit: Edit) -> Result<(), String> {
    match problem.insts.get(inst) {
        None => return Err("stands before no instruction".to_owned()),
        Some(info) if info.kind == InstKind::Label => return Err("stands before a label".to_owned()),
        Some(_) => {}
    }
    match edit {
        Edit::Move { from, .. } | Edit::Spill { from, .. } if !problem.slots.contains(from) => {
            return Err(format!("reads {from}, which is outside the budget"));
        }
        Edit::Swap(a, b) if a == b => return Err("names one slot twice".to_owned()),
        Edit::Remat { value, .. } if !problem.values.get(value).is_some_and(|info| info.remat) => {
            return Err("names a value that cannot be rematerialised".to_owned());
        }
        _ => {}
    }
    match edit.written().find(|&slot| !problem.free_before(inst).contains(slot)) {
        Some(slot) => Err(format!("writes {slot}, which is reserved or outside the budget")),
        None => Ok(()),
    }
}
