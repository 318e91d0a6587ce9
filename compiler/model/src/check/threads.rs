//! Follows thread values and flags along the path that the thread takes. They have one copy for
//! all lanes, so a write under any mask destroys them.
//!
//! A fused thread also runs blocks with no lane, while all of its own wait on an edge. What it writes there is not
//! what those lanes must find, even under the right name.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::locations::dwords_of;
use super::parking::Parking;
use super::{Cause, CheckError};
use crate::problem::{Allocation, BlockInfo, Edit, Inst, Problem, Slot, ThreadAccess};

/// What a dword holds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Held {
    Nothing,
    Value {
        id: u32,
        writer: Inst,
    },
    /// A lane value that this instruction, or an edit before it, wrote.
    Lanes(Inst),
    /// What this instruction wrote while the thread had no lane.
    Idle(Inst),
}

impl Held {
    fn id(self) -> Option<u32> {
        if let Held::Value { id, .. } = self { Some(id) } else { None }
    }
}

pub(super) fn check(problem: &Problem, allocation: &Allocation, parking: &Parking) -> Result<(), CheckError> {
    let dwords = problem.file_dwords() + ThreadAccess::FLAGS;
    let mut on_entry: Vec<Option<Vec<Held>>> = vec![None; problem.blocks.len()];
    let mut stale = vec![true; problem.blocks.len()];
    let writes: Vec<_> =
        problem.blocks.values().filter(|_| problem.fused).map(|it| thread_writes(problem, it)).collect();
    while stale.contains(&true) {
        for (block, info) in &problem.blocks {
            if !std::mem::take(&mut stale[block.index()]) {
                continue;
            }
            let mut file = on_entry[block.index()].clone().unwrap_or_else(|| vec![Held::Nothing; dwords]);
            info.insts().try_for_each(|inst| step(problem, allocation, inst, &mut file))?;
            for successor in parking.physical_successors(block) {
                stale[successor.index()] |= meet(&mut on_entry[successor.index()], &file);
            }
            for &successor in info.successors.iter().filter(|_| problem.fused) {
                let mut after_idling = file.clone();
                for (writer, dwords) in parking.span(block, successor).flat_map(|idle| &writes[idle]) {
                    after_idling[dwords.clone()].fill(Held::Idle(*writer));
                }
                stale[successor.index()] |= meet(&mut on_entry[successor.index()], &after_idling);
            }
        }
    }
    Ok(())
}

/// The dwords that each instruction of a block writes.
fn thread_writes(problem: &Problem, block: &BlockInfo) -> Vec<(Inst, Range<usize>)> {
    let accesses = block.insts().flat_map(|inst| problem.insts[inst].thread_accesses.iter().map(move |it| (inst, it)));
    accesses.filter(|(_, it)| it.write).map(|(inst, it)| (inst, it.dwords.start.into()..it.dwords.end.into())).collect()
}

/// A dword keeps its value only if every way in brings the same one. Dwords only lose values, so the walk ends.
/// Says whether any did.
fn meet(known: &mut Option<Vec<Held>>, file: &[Held]) -> bool {
    let mut changed = false;
    for (known, &arriving) in known.get_or_insert_with(|| file.to_vec()).iter_mut().zip(file) {
        if known.id().is_some() && known.id() != arriving.id() {
            *known = if arriving.id().is_some() { Held::Nothing } else { arriving };
            changed = true;
        }
    }
    changed
}

fn step(problem: &Problem, allocation: &Allocation, inst: Inst, file: &mut [Held]) -> Result<(), CheckError> {
    let write_lanes = |file: &mut [Held], slot: Slot| {
        dwords_of(slot, problem).for_each(|dwords| file[dwords].fill(Held::Lanes(inst)));
    };
    for edit in allocation.edits_before(inst) {
        // Computing a value again reads the thread values that its definition did.
        if let Edit::Remat { value, .. } = edit {
            check_reads(inst, &problem.insts[problem.values[value].def].thread_accesses, file)?;
        }
        edit.written().for_each(|slot| write_lanes(file, slot));
    }
    let info = &problem.insts[inst];
    // An instruction may run in halves, so its lane results must not land on what it reads.
    for (operand, start) in info.defs.iter().zip(&allocation.operands[inst.index()][info.uses.len()..]) {
        (0..operand.values.len()).for_each(|part| write_lanes(file, start.offset(part)));
    }
    check_reads(inst, &info.thread_accesses, file)?;
    for access in info.thread_accesses.iter().filter(|access| access.write) {
        let dwords = usize::from(access.dwords.start)..usize::from(access.dwords.end);
        file[dwords].fill(Held::Value { id: access.id, writer: inst });
    }
    Ok(())
}

fn check_reads(inst: Inst, accesses: &[ThreadAccess], file: &[Held]) -> Result<(), CheckError> {
    for access in accesses.iter().filter(|access| !access.write) {
        for dword in access.dwords.clone() {
            let cause = match file[usize::from(dword)] {
                Held::Value { id, .. } if id == access.id => continue,
                Held::Value { writer, .. } => Cause::Unmasked(writer),
                Held::Lanes(writer) => Cause::Definition(writer),
                Held::Idle(writer) => Cause::Idle(writer),
                Held::Nothing => Cause::Absent,
            };
            return Err(CheckError::WrongThreadValue { inst, id: access.id, dword, cause });
        }
    }
    Ok(())
}
