//! What can be counted in decoded code without running it, defined as Mesa defines it.

use crate::{Footprint, GrfSet, Instruction, Opcode, Target};

/// Static counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Without `nop`, and with `sync`.
    pub instructions: u32,
    pub syncs: u32,
    /// Backward branches.
    pub loops: u32,
    /// Messages other than `scratch_reads` and `scratch_writes`.
    pub sends: u32,
    /// Block reads of scratch: fills, unless the compiler also keeps arrays that way.
    pub scratch_reads: u32,
    pub scratch_writes: u32,
    pub bank_conflicts: u32,
    /// Distinct GRFs that the code names. Those reached only through a0 cannot be counted.
    pub grfs_used: u32,
}

impl Counts {
    pub fn of(instructions: &[Instruction], target: &Target) -> Self {
        let mut counts = Self::default();
        let mut grfs = GrfSet::EMPTY;
        for (index, instruction) in instructions.iter().enumerate() {
            counts.instructions += u32::from(instruction.opcode != Opcode::Nop);
            counts.syncs += u32::from(instruction.opcode.is_sync());
            counts.loops += u32::from(instruction.loop_head(index).is_some());
            match target.envelope(instruction).filter(|envelope| envelope.message.is_scratch_block()) {
                Some(envelope) if envelope.response_length > 0 => counts.scratch_reads += 1,
                Some(_) => counts.scratch_writes += 1,
                None => counts.sends += u32::from(instruction.opcode.is_send()),
            }
            let footprint = Footprint::named(instruction, target);
            grfs |= footprint.reads.grfs | footprint.writes.grfs;
        }
        counts.bank_conflicts = target.bank_conflicts(instructions).iter().filter(|&&reads| reads > 0).count() as u32;
        Self { grfs_used: grfs.count(), ..counts }
    }
}
