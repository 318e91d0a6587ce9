//! What the encoder and the decoder of every target give.

use crate::Instruction;

/// Decoded code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    /// The byte address of each instruction.
    pub offsets: Vec<u32>,
}

/// An instruction that has no encoding.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {index} (`{text}`) cannot be encoded because of its {field}")]
pub struct EncodeError {
    pub index: usize,
    pub text: String,
    pub field: &'static str,
}

/// Bytes that are not a program for the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the instruction at byte {address:#x} {problem}")]
pub struct DecodeError {
    pub address: usize,
    pub problem: DecodeProblem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeProblem {
    #[error("is cut short by the end of the code")]
    Truncated,
    #[error("has the reserved opcode {0}")]
    Opcode(u8),
    #[error("has an invalid {0}")]
    Field(&'static str),
    /// The only problem that valid code can have.
    #[error("uses {0}, which genlab does not decode")]
    Unsupported(&'static str),
    #[error("branches to byte {0}, where no instruction starts")]
    Target(i64),
}
