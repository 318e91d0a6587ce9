//! Register banks, and the cycles that reading several sources from one costs.
//!
//! Without bundles this is Mesa's rule for one instruction. With them it is IGC's model of the register file: a bank
//! gives two registers a cycle if they lie in different bundles, and a source that its position has just read is not
//! read again. So conflicts there depend on the order of the code.

use std::ops::Range;

use crate::{Form, Instruction, Target};

/// Mesa counts in registers of this size on every target.
pub(crate) const MESA_GRF_BYTES: usize = 32;
/// The bits of such a register's number that make up its bank.
const MESA_BANK_BITS: usize = 0x41;
/// The registers that a bank with bundles gives in one cycle.
const READS_PER_BANK: usize = 2;

fn gather(grf: u8, bits: &[u8]) -> u8 {
    bits.iter().rev().fold(0, |number, bit| number << 1 | grf >> bit & 1)
}

impl Target {
    pub fn bank(&self, grf: u8) -> u8 {
        gather(grf, self.bank_bits)
    }

    /// A number for its bundle that no bundle of another bank has. Without bundles, its bank.
    pub fn bundle(&self, grf: u8) -> u8 {
        gather(grf, self.bundle_bits) << self.bank_bits.len() | self.bank(grf)
    }

    /// Whether it is a three-source instruction whose second and third source share one of Gen9's banks.
    ///
    /// This is Mesa's empirical rule, which it applies to every target: a register that is read twice is fetched once.
    pub fn has_bank_conflict(&self, instruction: &Instruction) -> bool {
        let grfs = instruction.src.map(|source| self.address(source.place).map(|address| address / MESA_GRF_BYTES));
        let [first, Some(second), Some(third)] = grfs else { return false };
        instruction.opcode.form() == Form::Ternary
            && (second ^ third) & MESA_BANK_BITS == 0
            && second != third
            && first != Some(second)
            && first != Some(third)
    }

    /// For each instruction of a program, the reads of registers that must wait for another.
    pub fn bank_conflicts(&self, code: &[Instruction]) -> Vec<u32> {
        let is_target = Instruction::are_targets(code);
        let mut ports = ReadPorts::default();
        let conflicts = |(instruction, is_target)| {
            if is_target {
                ports = ReadPorts::default();
            }
            ports.read(instruction, self)
        };
        code.iter().zip(is_target).map(conflicts).collect()
    }

    /// Those of an instruction that can reuse no earlier read.
    pub(crate) fn own_bank_conflicts(&self, instruction: &Instruction) -> u32 {
        ReadPorts::default().read(instruction, self)
    }

    /// Among distinct registers that are wanted in one cycle.
    fn collisions(&self, grfs: &[u8]) -> u32 {
        let repeats = |&at: &usize| grfs[..at].iter().any(|&other| self.bundle(other) == self.bundle(grfs[at]));
        let overflows = grfs.len() > READS_PER_BANK && grfs.iter().all(|&grf| self.bank(grf) == self.bank(grfs[0]));
        (0..grfs.len()).filter(repeats).count().max(overflows.into()) as u32
    }

    /// The registers of an operand, if it names GRFs.
    fn span(&self, address: Option<usize>, bytes: usize) -> Range<usize> {
        address.map_or(0..0, |address| address / self.grf_bytes..(address + bytes).div_ceil(self.grf_bytes))
    }
}

/// For each source position, the registers that it still holds from its last read.
#[derive(Default)]
struct ReadPorts([Range<usize>; 3]);

impl ReadPorts {
    fn read(&mut self, instruction: &Instruction, target: &Target) -> u32 {
        if target.bundle_bits.is_empty() {
            return if target.has_bank_conflict(instruction) { instruction.operand_grfs(target) } else { 0 };
        }
        if !instruction.opcode.is_arithmetic() || instruction.opcode.is_math() {
            *self = ReadPorts::default();
            return 0;
        }
        let mut sources = [0..0, 0..0, 0..0];
        for (index, source) in instruction.used_sources().iter().enumerate() {
            sources[index] = target.span(target.address(source.place), instruction.source_extent(index));
        }
        let written = target.span(target.address(instruction.dst.place), instruction.destination_extent(target));
        // An instruction on two registers is carried out as two on one.
        let halves = sources.iter().chain([&written]).map(Range::len).max().unwrap_or(0).min(2);
        let mut conflicts = 0;
        for half in 0..halves {
            let (mut wanted, mut count) = ([0; 3], 0);
            for (held, source) in self.0.iter_mut().zip(&sources).filter(|(_, source)| !source.is_empty()) {
                let grf = (source.start + half).min(source.end - 1);
                if !held.contains(&grf) {
                    *held = grf..grf + 1;
                    if !wanted[..count].contains(&(grf as u8)) {
                        wanted[count] = grf as u8;
                        count += 1;
                    }
                }
            }
            conflicts += target.collisions(&wanted[..count]);
        }
        // The second position has room for both halves of floats.
        if sources[1].len() == 2 && instruction.src[1].ty.is_float() {
            self.0[1] = sources[1].clone();
        }
        for held in self.0.iter_mut().filter(|held| held.start < written.end && written.start < held.end) {
            *held = 0..0;
        }
        conflicts
    }
}
