//! The allocation as JSON. Reading trusts nothing: unknown keys are errors, since they are mostly
//! misspelt ones, and memory stays proportional to the text whatever numbers it holds.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{FORMAT_VERSION, ReadError, parse, print, shortened};
use crate::problem::{Allocation, Edit, Inst, Slot, SolverReport, SpillSlot, Value};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format_version: u32,
    operands: Option<Vec<SmallVec<[Slot; 4]>>>,
    #[serde(default)]
    edits: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    solver: Option<SolverReport>,
    #[serde(skip_serializing)]
    refusal: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an edit: an object with before, kind, src and dst")]
struct Entry {
    before: u32,
    kind: Kind,
    /// A slot, a spill slot or a value, as the kind says.
    src: u32,
    dst: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Move,
    Swap,
    Spill,
    Fill,
    Remat,
}

/// What an external allocator writes.
pub fn write_allocation(allocation: &Allocation) -> String {
    print(&Document {
        format_version: FORMAT_VERSION,
        operands: Some(allocation.operands.clone()),
        edits: allocation.edits.iter().map(|&(inst, edit)| Entry::new(inst, edit)).collect(),
        solver: allocation.solver.clone(),
        refusal: None,
    })
}

/// Reads any text safely. Whether the allocation is right is for [`check`](crate::check::check) to say.
/// The edits may come in any order of instructions; those before one instruction keep theirs.
pub fn read_allocation(json: &[u8]) -> Result<Allocation, ReadError> {
    let Document { operands, edits, solver, refusal, .. } = parse(json)?;
    let operands = match (operands, refusal) {
        (Some(operands), None) => operands,
        (None, Some(reason)) => return Err(ReadError::Refusal(shortened(&reason))),
        _ => return Err(ReadError::Malformed("it must have either `operands` or `refusal`".to_owned())),
    };
    let read = |(index, entry): (usize, &Entry)| {
        entry.edit().map_err(|fault| ReadError::Malformed(format!("in edits[{index}], {fault}")))
    };
    let mut edits = edits.iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
    edits.sort_by_key(|&(inst, _)| inst);
    Ok(Allocation { operands, edits, solver })
}

impl Entry {
    fn new(inst: Inst, edit: Edit) -> Self {
        let (kind, src, dst) = match edit {
            Edit::Move { from, to } => (Kind::Move, from.0.into(), to.0.into()),
            Edit::Swap(a, b) => (Kind::Swap, a.0.into(), b.0.into()),
            Edit::Spill { from, to } => (Kind::Spill, from.0.into(), to.as_u32()),
            Edit::Fill { from, to } => (Kind::Fill, from.as_u32(), to.0.into()),
            Edit::Remat { value, to } => (Kind::Remat, value.as_u32(), to.0.into()),
        };
        Entry { before: inst.as_u32(), kind, src, dst }
    }

    fn edit(&self) -> Result<(Inst, Edit), String> {
        let Entry { before, kind, src, dst } = *self;
        // The index types keep the highest number for themselves.
        if [before, src, dst].contains(&u32::MAX) {
            return Err(format!("{} is too large a number", u32::MAX));
        }
        let slot = |number: u32| u8::try_from(number).map(Slot).map_err(|_| format!("there is no slot {number}"));
        let edit = match kind {
            Kind::Move => Edit::Move { from: slot(src)?, to: slot(dst)? },
            Kind::Swap => Edit::Swap(slot(src)?, slot(dst)?),
            Kind::Spill => Edit::Spill { from: slot(src)?, to: SpillSlot::from_u32(dst) },
            Kind::Fill => Edit::Fill { from: SpillSlot::from_u32(src), to: slot(dst)? },
            Kind::Remat => Edit::Remat { value: Value::from_u32(src), to: slot(dst)? },
        };
        Ok((Inst::from_u32(before), edit))
    }
}
