//! Machine code: 128-bit instructions, some compacted to 64 bits.
//!
//! One encoder and one decoder serve every target. Each family's folder has the [`Format`] tables that they read.

mod align1;
mod align16;
mod compact;
mod decode;
mod encode;
mod macros;
mod reader;
mod registers;
mod send;
mod writer;

use crate::format::{COMPACTED, Format, JIP, UIP};
use crate::{DecodeError, DecodeProblem, EncodeError, Form, Instruction, Opcode, Program, Region, Target};

const FULL_BYTES: usize = 16;
const COMPACT_BYTES: usize = 8;

/// Encodes a program, compacting what can be. Branch targets are instruction indices, up to the one just past the end.
///
/// It refuses what the format cannot hold. Whether the hardware would run the rest is for the legality rules to say.
pub fn encode(instructions: &[Instruction], target: &Target) -> Result<Vec<u8>, EncodeError> {
    assemble(instructions, target, true)
}

/// Like [`encode`], with the full form for every instruction.
pub fn encode_uncompacted(instructions: &[Instruction], target: &Target) -> Result<Vec<u8>, EncodeError> {
    assemble(instructions, target, false)
}

/// The same operation, with its regions written as the target's compaction tables have them.
pub fn ready_to_compact(mut it: Instruction, target: &Target) -> Instruction {
    if target.format.compaction.packs_without_rows && it.opcode.is_arithmetic() {
        let (size, count) = (it.exec_size, it.opcode.source_count());
        for source in it.src[..count].iter_mut().filter(|it| it.region.stride(size) == Some(1)) {
            source.region = Region::new(1, 1, 0);
        }
    }
    it
}

fn assemble(instructions: &[Instruction], target: &Target, compaction: bool) -> Result<Vec<u8>, EncodeError> {
    let refuse = |index: usize, field| EncodeError { index, text: instructions[index].text(target).to_string(), field };
    let mut code = Vec::with_capacity(instructions.len() * FULL_BYTES);
    let mut offsets = Vec::with_capacity(instructions.len() + 1);
    let mut branches = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        let word = encode::word(instruction, target).map_err(|field| refuse(index, field))?;
        offsets.push(code.len());
        if instruction.opcode.is_branch() {
            branches.push((index, word));
        }
        // Branches stay full size, so fixing their offsets moves nothing.
        let compactable = compaction && instruction.opcode.is_arithmetic();
        match compactable.then(|| compact::compact(word, target.format)).flatten() {
            Some(short) => code.extend_from_slice(&short.to_le_bytes()),
            None => code.extend_from_slice(&word.to_le_bytes()),
        }
    }
    offsets.push(code.len());
    for (index, mut word) in branches {
        let branch = &instructions[index];
        let origin = offsets[branch_origin(branch, index, target.format)];
        for (field, to) in [JIP, UIP].into_iter().zip(branch.targets()) {
            let to = offsets.get(to as usize).ok_or_else(|| refuse(index, "branch target"))?;
            field.set(&mut word, to.wrapping_sub(origin) as u64);
        }
        code[offsets[index]..][..FULL_BYTES].copy_from_slice(&word.to_le_bytes());
    }
    Ok(code)
}

/// The instruction from which a branch's distances count.
fn branch_origin(branch: &Instruction, index: usize, format: &Format) -> usize {
    index + usize::from(branch.opcode == Opcode::Jmpi && format.branches.jmpi_counts_from_next)
}

/// Decodes any bytes, or says where they stop making sense.
///
/// It gives back what was encoded, except that fields which the hardware ignores return to their defaults.
pub fn decode(code: &[u8], target: &Target) -> Result<Program, DecodeError> {
    let mut instructions = Vec::with_capacity(code.len() / COMPACT_BYTES);
    let mut offsets = Vec::with_capacity(code.len() / COMPACT_BYTES + 1);
    let mut address = 0;
    while address < code.len() {
        let (instruction, size) =
            decode_one(&code[address..], target).map_err(|problem| DecodeError { address, problem })?;
        instructions.push(instruction);
        offsets.push(address as u32);
        address += size;
    }
    offsets.push(address as u32);
    for (index, branch) in instructions.iter_mut().enumerate().filter(|(_, it)| it.opcode.is_branch()) {
        let origin = i64::from(offsets[branch_origin(branch, index, target.format)]);
        let resolve = |distance: u32| {
            let to = origin + i64::from(distance as i32);
            let found = offsets.binary_search_by_key(&to, |&offset| offset.into());
            let error = DecodeError { address: offsets[index] as usize, problem: DecodeProblem::Target(to) };
            found.map(|index| index as u32).map_err(|_| error)
        };
        branch.jip = resolve(branch.jip)?;
        if branch.opcode.form() == Form::Fork {
            branch.uip = resolve(branch.uip)?;
        }
    }
    offsets.pop();
    crate::gather::find_lists(&mut instructions);
    Ok(Program { instructions, offsets })
}

/// The first instruction, with byte distances as its targets, and its size.
fn decode_one(code: &[u8], target: &Target) -> Result<(Instruction, usize), DecodeProblem> {
    let short = u64::from_le_bytes(*code.first_chunk().ok_or(DecodeProblem::Truncated)?);
    let (word, size) = if COMPACTED.get(short.into()) == 1 {
        (compact::expand(short, target.format).ok_or(DecodeProblem::Field("compact form"))?, COMPACT_BYTES)
    } else {
        (u128::from_le_bytes(*code.first_chunk().ok_or(DecodeProblem::Truncated)?), FULL_BYTES)
    };
    Ok((decode::instruction(word, target)?, size))
}
