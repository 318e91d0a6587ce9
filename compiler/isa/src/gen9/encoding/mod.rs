//! Machine code: 128-bit instructions, some compacted to 64 bits.

mod compact;
mod decode;
mod encode;
mod layout;

use self::layout::{COMPACTED, JIP, UIP};
pub(super) use self::layout::{GRF_BYTES, GRF_COUNT};
use crate::{DecodeError, DecodeProblem, EncodeError, Form, Instruction, Opcode, Program};

const FULL_BYTES: usize = 16;
const COMPACT_BYTES: usize = 8;

pub(super) fn assemble(instructions: &[Instruction], compaction: bool) -> Result<Vec<u8>, EncodeError> {
    let refuse = |index: usize, field| EncodeError { index, text: instructions[index].to_string(), field };
    let mut code = Vec::with_capacity(instructions.len() * FULL_BYTES);
    let mut offsets = Vec::with_capacity(instructions.len() + 1);
    let mut branches = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        let word = encode::word(instruction).map_err(|field| refuse(index, field))?;
        offsets.push(code.len());
        if instruction.opcode.is_branch() {
            branches.push((index, word));
        }
        // Branches stay full size, so fixing their offsets moves nothing.
        let compactable = compaction && instruction.opcode.is_arithmetic();
        match compactable.then(|| compact::compact(word, instruction.opcode.form())).flatten() {
            Some(short) => code.extend_from_slice(&short.to_le_bytes()),
            None => code.extend_from_slice(&word.to_le_bytes()),
        }
    }
    offsets.push(code.len());
    for (index, mut word) in branches {
        let branch = &instructions[index];
        let origin = offsets[branch_origin(branch, index)];
        for (field, target) in [JIP, UIP].into_iter().zip(branch.targets()) {
            let target = offsets.get(target as usize).ok_or_else(|| refuse(index, "branch target"))?;
            field.set(&mut word, target.wrapping_sub(origin) as u64);
        }
        code[offsets[index]..][..FULL_BYTES].copy_from_slice(&word.to_le_bytes());
    }
    Ok(code)
}

/// The instruction from which a branch's distances count.
fn branch_origin(branch: &Instruction, index: usize) -> usize {
    index + usize::from(branch.opcode == Opcode::Jmpi)
}

pub(super) fn disassemble(code: &[u8]) -> Result<Program, DecodeError> {
    let mut instructions = Vec::with_capacity(code.len() / COMPACT_BYTES);
    let mut offsets = Vec::with_capacity(code.len() / COMPACT_BYTES + 1);
    let mut address = 0;
    while address < code.len() {
        let (instruction, size) = decode_one(&code[address..]).map_err(|problem| DecodeError { address, problem })?;
        instructions.push(instruction);
        offsets.push(address as u32);
        address += size;
    }
    offsets.push(address as u32);
    for (index, branch) in instructions.iter_mut().enumerate().filter(|(_, it)| it.opcode.is_branch()) {
        let origin = i64::from(offsets[branch_origin(branch, index)]);
        let resolve = |distance: u32| {
            let target = origin + i64::from(distance as i32);
            let found = offsets.binary_search_by_key(&target, |&offset| offset.into());
            let error = DecodeError { address: offsets[index] as usize, problem: DecodeProblem::Target(target) };
            found.map(|index| index as u32).map_err(|_| error)
        };
        branch.jip = resolve(branch.jip)?;
        if branch.opcode.form() == Form::Fork {
            branch.uip = resolve(branch.uip)?;
        }
    }
    offsets.pop();
    Ok(Program { instructions, offsets })
}

/// The first instruction, with byte distances as its targets, and its size.
fn decode_one(code: &[u8]) -> Result<(Instruction, usize), DecodeProblem> {
    let short = u64::from_le_bytes(*code.first_chunk().ok_or(DecodeProblem::Truncated)?);
    let (word, size) = if COMPACTED.is_set(short.into()) {
        (compact::expand(short), COMPACT_BYTES)
    } else {
        (u128::from_le_bytes(*code.first_chunk().ok_or(DecodeProblem::Truncated)?), FULL_BYTES)
    };
    Ok((decode::instruction(word)?, size))
}
