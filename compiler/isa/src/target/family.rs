//! The part of a target that is code.

use super::Target;
use crate::{DecodeError, EncodeError, Envelope, Instruction, Opcode, Program, SendFields, Sfid, UnknownMessage};

/// The encoding, the messages and the dependence rules that one or more targets share.
///
/// Branch targets are instruction indices on this side of it, and may be the index just past the end.
pub trait Family: Sync {
    /// Machine code, with what can be compacted in its short form if `compact` is set. It refuses what the format
    /// cannot hold. Whether the hardware would run the rest is for the legality rules to say.
    fn encode(&self, instructions: &[Instruction], compact: bool) -> Result<Vec<u8>, EncodeError>;

    /// Gives back what was encoded, except that fields which the hardware ignores return to their defaults. It takes any
    /// bytes, and says where they stop making sense.
    fn decode(&self, code: &[u8]) -> Result<Program, DecodeError>;

    /// The opcode and the descriptors that send a message from one payload, or if `split` from two. A message that
    /// does not fit gets a descriptor that the encoder refuses.
    fn lower_message(&self, envelope: &Envelope, split: bool) -> (Opcode, SendFields);

    /// The message that a descriptor asks for, be it from an instruction or from a0.
    fn read_message(&self, sfid: Sfid, descriptor: u32, second_length: u8) -> Result<Envelope, UnknownMessage>;

    /// Makes a finished program safe against the dependences that the hardware does not track by itself.
    ///
    /// It gives the instructions in their order, each with its index. One that is added stands before the instruction
    /// that it protects, and has that index too. Branch targets are left as they are.
    fn resolve_hazards(&self, target: &Target, instructions: &[Instruction]) -> Vec<(usize, Instruction)>;
}

/// Encodes a program, compacting what can be.
pub fn encode(instructions: &[Instruction], target: &Target) -> Result<Vec<u8>, EncodeError> {
    target.family.encode(instructions, true)
}

/// Like [`encode`], with the full form for every instruction.
pub fn encode_uncompacted(instructions: &[Instruction], target: &Target) -> Result<Vec<u8>, EncodeError> {
    target.family.encode(instructions, false)
}

/// Decodes any bytes, or says where they stop making sense.
pub fn decode(code: &[u8], target: &Target) -> Result<Program, DecodeError> {
    let mut program = target.family.decode(code)?;
    crate::gather::find_lists(&mut program.instructions);
    Ok(program)
}
