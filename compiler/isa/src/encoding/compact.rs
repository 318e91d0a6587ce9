//! The 64-bit form, in which most fields are indices into tables fixed in the hardware.
//!
//! An instruction is compacted only if expanding the result gives back the very same bits.

use crate::format::compaction::Compaction;
use crate::format::{COMPACTED, Field, Format, IMMEDIATE_32, OPCODE, sign_extend};
use crate::{Form, Type};

/// Both forms have the opcode in the same place.
fn is_ternary(word: u128, format: &Format) -> bool {
    format.opcode(OPCODE.get(word) as u8, 0).is_some_and(|opcode| opcode.form() == Form::Ternary)
}

/// The type by which the word's immediate is compacted, if it has one.
fn immediate_type(word: u128, format: &Format) -> Option<Type> {
    let source = format.src.iter().find(|source| source.immediate.get(word) == source.immediate.max())?;
    let stated = format.immediate_types.get(source.operand.ty.get(word) as usize).copied().flatten();
    Some(stated.filter(|_| format.compaction.immediate_has_type).unwrap_or(Type::D))
}

/// The low bits of an immediate that the compact form drops.
fn dropped_bits(ty: Type, field: Field) -> u32 {
    if matches!(ty, Type::F | Type::HF) { 8 * ty.bytes() as u32 - field.width() } else { 0 }
}

pub(super) fn expand(short: u64, format: &Format) -> Option<u128> {
    let (short, Compaction { binary, ternary, immediate, .. }) = (u128::from(short), &format.compaction);
    if is_ternary(short, format) {
        return Some(ternary.as_ref()?.expand(short));
    }
    let mut word = binary.expand(short);
    if let Some(ty) = immediate_type(word, format) {
        let bits = match ty {
            Type::D | Type::W => sign_extend(immediate.get(short), immediate.width()) as u64,
            _ => immediate.get(short) << dropped_bits(ty, *immediate),
        };
        let is_word = matches!(ty, Type::W | Type::UW | Type::HF);
        IMMEDIATE_32.set(&mut word, if is_word { (bits & 0xFFFF) * 0x1_0001 } else { bits });
    }
    Some(word)
}

pub(super) fn compact(word: u128, format: &Format) -> Option<u64> {
    let Compaction { binary, ternary, immediate, .. } = &format.compaction;
    let mut short = if is_ternary(word, format) {
        ternary.as_ref()?.compact(word)?
    } else if let Some(ty) = immediate_type(word, format) {
        let mut rest = word;
        IMMEDIATE_32.set(&mut rest, 0);
        let mut short = binary.compact(rest)?;
        immediate.set(&mut short, IMMEDIATE_32.get(word) >> dropped_bits(ty, *immediate));
        short
    } else {
        binary.compact(word)?
    };
    COMPACTED.set(&mut short, 1);
    Some(short as u64).filter(|&short| expand(short, format) == Some(word))
}
