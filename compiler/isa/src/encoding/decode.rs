//! One 128-bit word to an instruction. Fields that the hardware ignores are not read.

use super::reader::{Decoded, Reader, unsupported};
use super::{align1, align16, macros, send};
use crate::format::{self as at, Ternary};
use crate::{
    Arf, DecodeProblem, Destination, Flag, Form, Instruction, Opcode, Options, Place, Predicate, Region, Source, Swsb,
    Target, Type,
};

/// Opcodes that the opcode table lacks.
const OTHER_OPCODES: [(u8, &str); 3] = [(33, "`brd`"), (35, "`brc`"), (43, "`calla`")];
/// Likewise, before and after the codes of the dot products and planes were given to others.
const OTHERS_WITH_PLANES: [(u8, &str); 2] = [(80, "`sad2`"), (81, "`sada2`")];
const OTHERS_WITHOUT_PLANES: [(u8, &str); 3] = [(84, "`srnd`"), (89, "`dpas`"), (90, "`dpasw`")];

/// Branch targets are left as byte distances.
pub(super) fn instruction(word: u128, target: &Target) -> Decoded<Instruction> {
    let reader = Reader { word, target, format: target.format };
    let mut it = Instruction::new(reader.opcode()?, 1);
    it.swsb = reader.annotation(it.opcode)?;
    if it.opcode.form() != Form::Bare {
        reader.controls(&mut it)?;
        reader.operands(&mut it)?;
        reader.condition(&mut it)?;
        macros::restore(&mut it, target.format)?;
    }
    Ok(it)
}

impl Reader<'_> {
    fn opcode(&self) -> Decoded<Opcode> {
        let number = self.byte(at::OPCODE);
        let found = self.format.opcode(number, self.byte(self.format.controls.function));
        let is_stored = |opcode: Opcode| !(self.format.send.is_unified() && opcode.form() == Form::SplitSend);
        found.filter(|&opcode| self.target.has_opcode(opcode) && is_stored(opcode)).ok_or_else(|| {
            let others: &[_] = if self.target.features.planes { &OTHERS_WITH_PLANES } else { &OTHERS_WITHOUT_PLANES };
            let known = unsupported(&OTHER_OPCODES, number).or(unsupported(others, number));
            known.unwrap_or(DecodeProblem::Opcode(number))
        })
    }

    fn annotation(&self, opcode: Opcode) -> Decoded<Swsb> {
        let Some(layout) = &self.format.swsb else { return Ok(Swsb::default()) };
        layout.annotation(opcode, self.get(layout.field) as u16).ok_or(DecodeProblem::Field("scoreboard annotation"))
    }

    fn controls(&self, it: &mut Instruction) -> Decoded {
        let fields = &self.format.controls;
        let align16 = self.is_set(fields.align16);
        if align16 && !self.format.has_align16() {
            return Err(DecodeProblem::Field("access mode"));
        }
        it.exec_size = self.look_up(&at::EXEC_SIZES, fields.exec_size, "execution size")?;
        it.channel_offset = 4 * self.byte(fields.channel_offset);
        it.no_mask |= self.is_set(fields.no_mask);
        it.options = Options {
            no_dd_clear: self.is_set(fields.no_dd_clear),
            no_dd_check: self.is_set(fields.no_dd_check),
            atomic: self.is_set(fields.atomic),
            switch: self.is_set(fields.switch),
            breakpoint: self.is_set(at::BREAKPOINT),
            serialize: false,
        };
        if let Some(code) = self.byte(fields.predicate).checked_sub(1) {
            if align16 && (1..=4).contains(&code) {
                return Err(DecodeProblem::Unsupported("a predicate that repeats one channel"));
            }
            let mode = self.format.predicate_modes(it.exec_size).nth(code.into());
            let mode = mode.filter(|mode| !align16 || at::ALIGN16_PREDICATES.contains(mode));
            let mode = mode.ok_or(DecodeProblem::Field("predicate"))?;
            it.predicate = Some(Predicate { mode, invert: self.is_set(fields.predicate_invert) });
        }
        if it.opcode.is_arithmetic() {
            it.saturate = self.is_set(fields.saturate);
            it.acc_write = self.is_set(fields.acc_write);
        }
        Ok(())
    }

    /// The condition and the flag. They come last, because operands can take the condition's place.
    fn condition(&self, it: &mut Instruction) -> Decoded {
        let fields = &self.format.controls;
        if self.format.covers_function(&it.src[0]) {
            if it.opcode.is_math() {
                return Err(DecodeProblem::Field("immediate"));
            }
        } else if it.opcode.is_arithmetic()
            && !it.opcode.is_math()
            && it.opcode != Opcode::Bfn
            && self.is_set(fields.function)
        {
            let condition = self.look_up(&at::CONDITIONS, fields.function, "condition")?;
            it.condition = Some(condition.ok_or(DecodeProblem::Field("condition"))?);
        }
        if it.names_flag() {
            it.flag = Flag(self.byte(fields.flag));
        }
        Ok(())
    }

    fn operands(&self, it: &mut Instruction) -> Decoded {
        let format = self.format;
        match it.opcode.form() {
            Form::Unary | Form::Binary => {
                it.align16 = self.is_set(format.controls.align16);
                it.dst = self.destination(it.align16)?;
                for index in 0..it.opcode.source_count() {
                    it.src[index] = self.source(index, it)?;
                }
            }
            Form::Ternary => match &format.ternary {
                Ternary::Align16(layout) => align16::decode(layout, self, it)?,
                Ternary::Align1(layout) => align1::decode(layout, self, it)?,
            },
            Form::Send | Form::SplitSend => send::decode(&format.send, self, it)?,
            Form::SourceOnly if it.opcode == Opcode::Ret && !format.branches.full_operands => {
                it.src[0] = Source::new(self.place(&format.src[0].operand, false)?, Type::D, Region::SCALAR);
            }
            Form::SourceOnly => {
                let source = self.source(0, it)?;
                match source.place {
                    _ if !it.opcode.is_sync() => it.src[0] = source,
                    Place::Null => {}
                    Place::Immediate(_) | Place::Arf { reg: Arf::Flag(_), .. } if source.ty.bytes() < 8 => {
                        it.src[0] = source
                    }
                    _ => return Err(DecodeProblem::Field("operand of `sync`")),
                }
            }
            Form::Jump | Form::Fork | Form::Call => self.branch(it)?,
            Form::Bare => {}
        }
        Ok(())
    }

    fn branch(&self, it: &mut Instruction) -> Decoded {
        let branches = &self.format.branches;
        if matches!(it.opcode, Opcode::Jmpi | Opcode::Call) && !self.is_full(branches.immediate_target) {
            return Err(DecodeProblem::Unsupported("a branch target in a register"));
        }
        it.jip = self.get(at::JIP) as u32;
        match it.opcode.form() {
            Form::Fork => {
                it.uip = self.get(at::UIP) as u32;
                it.branch_control = self.is_set(branches.control);
            }
            Form::Call if branches.full_operands => it.dst = self.destination(false)?,
            Form::Call => it.dst = Destination::new(self.place(&self.format.dst, false)?, Type::D, 1),
            _ => {}
        }
        Ok(())
    }
}
