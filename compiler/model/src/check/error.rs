//! What the checker says of a wrong allocation.

use std::fmt;

use thiserror::Error;

use crate::problem::{Edit, Inst, Slot, Value};

/// The first fault that the checker found.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum CheckError {
    /// The answer does not have the shape of the problem.
    #[error("the allocation is malformed: {0}")]
    Malformed(String),
    /// An operand or an edit lies where it may not.
    #[error("at {inst}, {broken}")]
    #[non_exhaustive]
    Constraint {
        /// The instruction of the operand, or before which the edit stands.
        inst: Inst,
        /// What is wrong, in words.
        broken: String,
    },
    /// On some path a use does not find its value.
    #[error("{inst} expects {value} in {slot}, but {cause}{detail}")]
    #[non_exhaustive]
    WrongValue {
        /// The instruction of the use.
        inst: Inst,
        /// The value that it expects.
        value: Value,
        /// Where it expects it.
        slot: Slot,
        /// Why it is not there.
        cause: Cause,
        /// What is there instead and how it came, in words that follow the cause.
        detail: String,
    },
    /// A thread value was destroyed, which means that the problem's reservations are wrong.
    #[error("{inst} expects thread value {id} in dword {dword} of the register file, but {cause}")]
    #[non_exhaustive]
    WrongThreadValue {
        /// The instruction that reads it.
        inst: Inst,
        /// Tells thread values apart.
        id: u32,
        /// Where it should be.
        dword: u16,
        /// Why it is not there.
        cause: Cause,
    },
}

/// Why a value is not where a use expects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// On some path nothing puts it there.
    Absent,
    /// An instruction's result overwrote it.
    Definition(Inst),
    /// An edit before an instruction overwrote it.
    Edit(Inst, Edit),
    /// An instruction reserves the slot.
    Reserved(Inst),
    /// An instruction wrote there without the execution mask.
    Unmasked(Inst),
    /// An instruction wrote there without the execution mask while the lanes that hold it waited.
    Parked(Inst),
    /// An instruction wrote there while the thread had no lane, and only followed its fused partner.
    Idle(Inst),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::Absent => f.write_str("on some path nothing puts it there"),
            Cause::Definition(inst) => write!(f, "{inst} overwrote it"),
            Cause::Edit(inst, edit) => write!(f, "`{edit}` before {inst} overwrote it"),
            Cause::Reserved(inst) => write!(f, "{inst} reserves that slot"),
            Cause::Unmasked(inst) => write!(f, "a NoMask write by {inst} destroyed it"),
            Cause::Parked(inst) => write!(f, "a NoMask write by {inst} destroyed it while its lanes were parked"),
            Cause::Idle(inst) => write!(f, "{inst} overwrites it when a fused thread runs that block with no lane"),
        }
    }
}
