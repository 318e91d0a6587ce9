//! The part of a target that is code.

use super::Target;
use crate::{Envelope, Instruction, Opcode, SendFields, Sfid, UnknownMessage};

/// The messages and the dependence rules that one or more targets share.
pub trait Family: Sync {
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
