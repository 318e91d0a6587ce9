//! One instruction to a 128-bit word.

use super::writer::{Encoded, Writer, require};
use super::{align1, align16, macros, send};
use crate::format::{self as at, Ternary};
use crate::{Destination, Form, Instruction, Opcode, Place, Source, Swsb, Target, Type};

/// Branch distances are left zero.
pub(super) fn word(it: &Instruction, target: &Target) -> Encoded<u128> {
    let (format, opcode) = (target.format, it.opcode);
    // On Xe a second payload needs no opcode of its own.
    let stored = if format.send.is_unified() { opcode.with_payloads(false) } else { opcode };
    let mut writer = Writer { word: format.opcode_number(stored).into(), target, format };
    require(target.has_opcode(opcode), "opcode, which the target lacks")?;
    require(it.send.is_some() == opcode.is_send(), "message")?;
    require(it.truth_table == 0 || opcode == Opcode::Bfn, "truth table")?;
    writer.annotation(it)?;
    if opcode.form() != Form::Bare {
        writer.controls(it)?;
        writer.operands(&macros::stored(it, format))?;
    }
    Ok(writer.word)
}

impl Writer<'_> {
    fn annotation(&mut self, it: &Instruction) -> Encoded {
        const PART: &str = "scoreboard annotation";
        let Some(layout) = &self.format.swsb else { return require(it.swsb == Swsb::default(), PART) };
        self.number(layout.field, layout.code(it.opcode, it.swsb).ok_or(PART)?, PART)
    }

    fn controls(&mut self, it: &Instruction) -> Encoded {
        let (opcode, fields) = (it.opcode, &self.format.controls);
        require(!it.align16 || self.format.has_align16(), "access mode")?;
        let align16 = it.align16 || (opcode.form() == Form::Ternary && self.format.has_align16());
        self.code(fields.exec_size, &at::EXEC_SIZES, it.exec_size, "execution size")?;
        require(it.channel_offset.is_multiple_of(4), "channel offset")?;
        self.number(fields.channel_offset, it.channel_offset / 4, "channel offset")?;
        require(opcode.is_arithmetic() || !(it.saturate || it.acc_write || align16), "modifiers")?;
        require(opcode.form() == Form::Fork || !it.branch_control, "branch control")?;
        require(opcode.is_send() || !it.options.serialize, "option Serialize")?;
        for (field, wanted, part) in [
            (fields.align16, align16, "access mode"),
            (fields.no_mask, it.no_mask, "mask control"),
            (fields.saturate, it.saturate, "saturation"),
            (fields.acc_write, it.acc_write, "option AccWrEn"),
            (self.format.branches.control, it.branch_control, "branch control"),
            (fields.no_dd_clear, it.options.no_dd_clear, "option NoDDClr"),
            (fields.no_dd_check, it.options.no_dd_check, "option NoDDChk"),
            (fields.atomic, it.options.atomic, "option Atomic"),
            (fields.switch, it.options.switch, "option Switch"),
            (at::BREAKPOINT, it.options.breakpoint, "option Breakpoint"),
        ] {
            self.option(field, wanted, part)?;
        }
        if let Some(predicate) = it.predicate {
            require(!align16 || at::ALIGN16_PREDICATES.contains(&predicate.mode), "predicate")?;
            let position = self.format.predicate_modes(it.exec_size).position(|mode| mode == predicate.mode);
            self.number(fields.predicate, position.ok_or("predicate")? as u64 + 1, "predicate")?;
            self.option(fields.predicate_invert, predicate.invert, "predicate")?;
        }
        if it.names_flag() {
            self.number(fields.flag, it.flag.0, "flag")?;
        }
        if opcode == Opcode::Bfn {
            // Its truth table takes the usual place of the condition.
            return Ok(());
        }
        if opcode.is_arithmetic() && !opcode.is_math() {
            return self.code(fields.function, &at::CONDITIONS, it.condition, "condition");
        }
        require(it.condition.is_none(), "condition")?;
        self.number(fields.function, it.send.map_or(opcode.function(), |send| send.sfid.0), "shared function")
    }

    fn operands(&mut self, it: &Instruction) -> Encoded {
        let (format, branches) = (self.format, &self.format.branches);
        match it.opcode.form() {
            Form::Unary | Form::Binary => self.up_to_two_sources(it)?,
            Form::Ternary => match &format.ternary {
                Ternary::Align16(layout) => align16::encode(layout, self, it)?,
                Ternary::Align1(layout) => align1::encode(layout, self, it)?,
            },
            Form::Send | Form::SplitSend => send::encode(&format.send, self, it)?,
            Form::SourceOnly if it.opcode.is_sync() => {
                if it.src[0].place != Place::Null {
                    require(it.src[0].ty.bytes() < 8, "immediate")?;
                    self.source(0, it.src[0], false)?;
                }
            }
            Form::SourceOnly if branches.full_operands => {
                let place = if it.opcode == Opcode::Wait { it.src[0].place } else { Place::Null };
                self.destination(Destination::new(place, Type::UD, 1), false)?;
                self.source(0, it.src[0], false)?;
            }
            Form::SourceOnly => self.place(&format.src[0].operand, it.src[0].place, false)?,
            Form::Jump if it.opcode == Opcode::Jmpi => self.word |= branches.jmpi,
            Form::Jump => self.word |= branches.jump,
            Form::Fork => self.word |= branches.fork,
            Form::Call => {
                self.word |= branches.call;
                if branches.full_operands {
                    self.destination(it.dst, false)?;
                } else {
                    self.place(&format.dst, it.dst.place, false)?;
                }
            }
            Form::Bare => {}
        }
        Ok(())
    }

    fn up_to_two_sources(&mut self, it: &Instruction) -> Encoded {
        self.destination(it.dst, it.align16)?;
        let count = it.opcode.source_count();
        for (index, &source) in it.used_sources().iter().enumerate() {
            let fits = index + 1 == count && (source.ty.bytes() < 8 || count == 1);
            require(!source.is_immediate() || fits, "immediate, which must come last, and alone if 64 bits wide")?;
            let covers_function = self.format.covers_function(&source);
            require(!covers_function || (it.condition.is_none() && !it.opcode.is_math()), "immediate of 64 bits")?;
            self.source(index, source, it.align16)?;
        }
        match self.format.unused_math_region {
            Some(region) if it.opcode.is_math() && count == 1 && !it.src[0].is_immediate() => {
                self.source(1, Source::new(Place::Null, it.src[0].ty, region), false)
            }
            _ => Ok(()),
        }
    }
}
