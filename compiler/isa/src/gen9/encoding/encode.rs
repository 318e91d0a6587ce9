//! One instruction to a 128-bit word. No value is ever cut to fit: an error names the part that does not.
//!
//! Fields that the hardware ignores are filled as `iga64` fills them.

use super::layout::{self as at, Field, GRF_BYTES, GRF_COUNT, Operand, scatter, send, ternary};
use crate::{Arf, Descriptor, Destination, Form, Instruction, Opcode, Place, Region, Source, Type};

type Encoded<T = ()> = Result<T, &'static str>;

fn require(holds: bool, part: &'static str) -> Encoded {
    if holds { Ok(()) } else { Err(part) }
}

struct Word(u128);

/// Branch distances are left zero.
pub fn word(it: &Instruction) -> Encoded<u128> {
    let mut word = Word(it.opcode.code().into());
    require(it.send.is_some() == it.opcode.is_send(), "message")?;
    if it.opcode.form() != Form::Bare {
        word.controls(it)?;
    }
    let distance = Source::d(0);
    match it.opcode.form() {
        Form::Unary | Form::Binary => {
            word.destination(it.dst, it.align16)?;
            let count = it.opcode.source_count();
            for (index, &source) in it.used_sources().iter().enumerate() {
                let fits = index + 1 == count && (source.ty.bytes() < 8 || count == 1);
                require(!source.is_immediate() || fits, "immediate, which must come last, and alone if 64 bits wide")?;
                word.source(index, source, it.align16)?;
            }
        }
        Form::Ternary => word.three_sources(it)?,
        Form::Send | Form::SplitSend => word.message(it)?,
        Form::SourceOnly => {
            let place = if it.opcode == Opcode::Wait { it.src[0].place } else { Place::Null };
            word.destination(Destination::new(place, Type::UD, 1), false)?;
            word.source(0, it.src[0], false)?;
        }
        Form::Jump if it.opcode == Opcode::Jmpi => {
            word.destination(Destination::arf(Arf::Ip, 0, Type::UD), false)?;
            word.source(0, Source::arf(Arf::Ip, 0, Type::UD), false)?;
            word.source(1, distance, false)?;
        }
        Form::Jump | Form::Fork => {
            word.destination(Destination::NULL, false)?;
            word.source(usize::from(it.opcode.form() == Form::Jump), distance, false)?;
        }
        Form::Call => {
            word.destination(it.dst, false)?;
            word.source(0, Source::NULL.region(Region::new(2, 2, 1)), false)?;
            word.source(1, distance, false)?;
        }
        Form::Bare => {}
    }
    Ok(word.0)
}

impl Word {
    fn flag(&mut self, field: Field, value: bool) {
        field.set(&mut self.0, value.into());
    }

    fn number(&mut self, field: Field, value: impl Into<u64>, part: &'static str) -> Encoded {
        let value = value.into();
        field.set(&mut self.0, value);
        require(value <= field.max(), part)
    }

    fn code<T: PartialEq>(&mut self, field: Field, table: &[T], value: T, part: &'static str) -> Encoded {
        self.number(field, table.iter().position(|entry| *entry == value).ok_or(part)? as u64, part)
    }

    fn controls(&mut self, it: &Instruction) -> Encoded {
        let (opcode, align16) = (it.opcode, it.align16 || it.opcode.form() == Form::Ternary);
        self.code(at::EXEC_SIZE, &at::EXEC_SIZES, it.exec_size, "execution size")?;
        require(it.channel_offset.is_multiple_of(4), "channel offset")?;
        self.number(at::CHANNEL_OFFSET, it.channel_offset / 4, "channel offset")?;
        require(opcode.is_arithmetic() || !(it.saturate || it.acc_write || align16), "modifiers")?;
        require(opcode.form() == Form::Fork || !it.branch_control, "branch control")?;
        for (field, value) in [
            (at::ALIGN16, align16),
            (at::NO_MASK, it.no_mask),
            (at::SATURATE, it.saturate),
            (at::ACC_WRITE, it.acc_write || it.branch_control),
            (at::NO_DD_CLEAR, it.options.no_dd_clear),
            (at::NO_DD_CHECK, it.options.no_dd_check),
            (at::ATOMIC, it.options.atomic),
            (at::SWITCH, it.options.switch),
            (at::BREAKPOINT, it.options.breakpoint),
        ] {
            self.flag(field, value);
        }
        if let Some(predicate) = it.predicate {
            require(!align16 || at::ALIGN16_PREDICATES.contains(&predicate.mode), "predicate")?;
            let position = at::PREDICATES.iter().position(|&mode| mode == predicate.mode).ok_or("predicate")?;
            self.number(at::PREDICATE, position as u64 + 1, "predicate")?;
            self.flag(at::PREDICATE_INVERT, predicate.invert);
        }
        if it.names_flag() {
            self.number(at::FLAG, it.flag.0, "flag")?;
        }
        if opcode.is_arithmetic() && !opcode.is_math() {
            return self.code(at::FUNCTION, &at::CONDITIONS, it.condition, "condition");
        }
        require(it.condition.is_none(), "condition")?;
        self.number(at::FUNCTION, it.send.map_or(opcode.math_function(), |send| send.sfid.0), "shared function")
    }

    fn place(&mut self, fields: &Operand, place: Place, ty: Type, align16: bool) -> Encoded {
        self.code(fields.ty, &at::REGISTER_TYPES, ty, "operand type")?;
        let (file, reg, byte) = match place {
            Place::Null => (at::FILE_ARF, at::ARF_NULL, 0),
            Place::Grf { reg, byte } => (at::FILE_GRF, whole_grf(Place::Grf { reg, byte: 0 })?, byte),
            Place::Arf { reg, byte } => (at::FILE_ARF, at::arf_number(reg).ok_or("architecture register")?, byte),
            Place::Indirect { index, offset } => {
                require(!align16 && (-512..512).contains(&offset), "indirect offset")?;
                self.flag(fields.indirect, true);
                scatter(&fields.address_offset, &mut self.0, offset as u64);
                self.number(fields.address_index, index, "address register")?;
                return self.number(fields.file, at::FILE_GRF, "register");
            }
            Place::Immediate(_) => return Err("destination"),
        };
        require(!align16 || byte.is_multiple_of(16), "sub-register")?;
        self.number(fields.file, file, "register")?;
        self.number(fields.reg, reg, "register")?;
        self.number(fields.byte, byte, "sub-register")
    }

    fn destination(&mut self, dst: Destination, align16: bool) -> Encoded {
        self.place(&at::DST, dst.place, dst.ty, align16)?;
        self.code(at::DST.horizontal, &at::HORIZONTALS, dst.stride, "destination stride")?;
        if align16 {
            require(dst.stride == 1, "destination stride")?;
            self.number(at::WRITE_MASK, dst.write_mask, "write mask")
        } else {
            require(dst.write_mask == Destination::XYZW, "write mask")
        }
    }

    fn source(&mut self, index: usize, source: Source, align16: bool) -> Encoded {
        let fields = &at::SRC[index];
        if let Place::Immediate(bits) = source.place {
            require(!source.negate && !source.abs, "modifier on an immediate")?;
            require(Source::immediate(source.ty, bits).place == source.place, "immediate")?;
            self.number(fields.operand.file, at::FILE_IMMEDIATE, "immediate")?;
            self.code(fields.operand.ty, &at::IMMEDIATE_TYPES, source.ty, "immediate type")?;
            return match source.ty.bytes() {
                8 => self.number(at::IMMEDIATE_64, bits, "immediate"),
                2 if !source.ty.is_vector() => self.number(at::IMMEDIATE_32, bits << 16 | bits, "immediate"),
                _ => self.number(at::IMMEDIATE_32, bits, "immediate"),
            };
        }
        let region = source.region;
        self.place(&fields.operand, source.place, source.ty, align16)?;
        self.flag(fields.abs, source.abs);
        self.flag(fields.negate, source.negate);
        self.code(fields.vertical, &at::VERTICALS, Some(region.vertical), "region")?;
        if align16 {
            scatter(&fields.swizzle, &mut self.0, source.swizzle.into());
            return require(region.width == 4 && region.horizontal == 1, "region");
        }
        require(source.swizzle == Source::XYZW, "swizzle")?;
        self.code(fields.width, &at::WIDTHS, region.width, "region")?;
        self.code(fields.operand.horizontal, &at::HORIZONTALS, region.horizontal, "region")
    }

    fn three_sources(&mut self, it: &Instruction) -> Encoded {
        const NOT_GRF: &str = "operand outside the GRFs, which a three-source instruction cannot have";
        let split = |place| match place {
            Place::Grf { reg, byte } if usize::from(reg) < GRF_COUNT && usize::from(byte) < GRF_BYTES => {
                Ok((reg, byte))
            }
            _ => Err(NOT_GRF),
        };
        let (dst, first_type) = (it.dst, it.src[0].ty);
        let ((reg, mut byte), mut write_mask) = (split(dst.place)?, dst.write_mask);
        if it.exec_size == 1 && !it.opcode.is_macro() {
            let ((group, first_mask), size) = (ternary::scalar_group(dst.ty), dst.ty.bytes() as u8);
            let lane = byte / size % group;
            self.code(at::EXEC_SIZE, &at::EXEC_SIZES, group, "execution size")?;
            write_mask = first_mask << (lane * 4 / group);
            byte -= lane * size;
        }
        require(dst.stride == 1 || it.exec_size == 1, "destination stride")?;
        require(byte.is_multiple_of(4), "sub-register")?;
        self.number(ternary::DST_REG, reg, "register")?;
        self.number(ternary::DST_DWORD, byte / 4, "sub-register")?;
        self.number(ternary::WRITE_MASK, write_mask, "write mask")?;
        self.code(ternary::DST_TYPE, &ternary::TYPES, dst.ty, "operand type")?;
        self.code(ternary::SRC_TYPE, &ternary::TYPES, first_type, "operand type")?;

        for (index, (source, fields)) in it.src.iter().zip(&ternary::SRC).enumerate() {
            let ((reg, mut byte), mut swizzle) = (split(source.place)?, source.swizzle);
            let mixable = |ty| matches!(ty, Type::F | Type::HF);
            require(source.ty == first_type || (mixable(source.ty) && mixable(first_type)), "mix of source types")?;
            if index > 0 {
                self.flag(ternary::HALF[index - 1], source.ty == Type::HF);
            }
            if !source.region.is_scalar() && it.exec_size > 1 {
                let Region { vertical, width, horizontal } = source.region;
                let rows_adjoin = vertical == width || width >= it.exec_size;
                require(rows_adjoin && (horizontal == 1 || width == 1), "region, which must be packed or scalar")?;
            } else if it.opcode.is_macro() {
                self.flag(fields.replicate, it.exec_size > 1);
            } else if source.ty == Type::DF {
                swizzle = ternary::DOUBLE_SWIZZLES[usize::from(byte / 8 % 2)];
                byte &= !8;
            } else {
                self.flag(fields.replicate, true);
            }
            require(byte.is_multiple_of(2), "sub-register")?;
            scatter(&fields.word, &mut self.0, (byte / 2).into());
            self.number(fields.reg, reg, "register")?;
            self.number(fields.swizzle, swizzle, "swizzle")?;
            self.flag(fields.abs, source.abs);
            self.flag(fields.negate, source.negate);
        }
        Ok(())
    }

    fn message(&mut self, it: &Instruction) -> Encoded {
        let fields = it.send.ok_or("message")?;
        let optional = |place| if place == Place::Null { Ok(None) } else { whole_grf(place).map(Some) };
        let response = optional(it.dst.place)?;
        let extended = fields.extended.immediate();
        require(extended.is_none_or(|bits| bits & 0xFFFF == 0), "extended descriptor")?;
        require(matches!(fields.descriptor, Descriptor::Immediate(_) | Descriptor::Address(0)), "descriptor")?;
        self.number(at::SRC[0].operand.reg, whole_grf(it.src[0].place)?, "register")?;
        if it.opcode.form() == Form::Send {
            require(fields.second_length == 0, "second payload")?;
            self.destination(Destination::new(it.dst.place, it.dst.ty, 1), false)?;
            self.number(at::SRC[0].operand.file, at::FILE_GRF, "register")?;
            if fields.descriptor.immediate().is_some() {
                self.source(1, Source::ud(0), false)?;
                scatter(&send::EXTENDED, &mut self.0, (extended.ok_or("extended descriptor")? >> 16).into());
            } else {
                require(extended == Some(0), "extended descriptor")?;
                self.source(1, Source::arf(Arf::Address, 0, Type::UD), false)?;
            }
        } else {
            let second = optional(it.src[1].place)?;
            self.flag(send::SPLIT_DST_IS_GRF, response.is_some());
            self.number(at::DST.reg, response.unwrap_or(0), "register")?;
            self.code(at::DST.ty, &at::REGISTER_TYPES, it.dst.ty, "operand type")?;
            self.flag(send::SPLIT_SRC1_IS_GRF, second.is_some());
            self.number(send::SPLIT_SRC1_REG, second.unwrap_or(0), "register")?;
            self.flag(send::SPLIT_DESCRIPTOR_IN_A0, fields.descriptor.immediate().is_none());
            match fields.extended {
                Descriptor::Immediate(bits) => {
                    self.number(send::SPLIT_EXTENDED, bits >> 16, "extended descriptor")?;
                    self.number(send::SPLIT_SRC1_LENGTH, fields.second_length, "second payload length")?;
                }
                Descriptor::Address(index) => {
                    self.flag(send::SPLIT_EXTENDED_IN_A0, true);
                    self.number(send::SPLIT_EXTENDED_INDEX, index, "extended descriptor")?;
                }
            }
        }
        if let Some(descriptor) = fields.descriptor.immediate() {
            self.number(send::DESCRIPTOR, descriptor, "message, which does not fit a descriptor")?;
        }
        self.flag(send::END_OF_THREAD, fields.end_of_thread);
        Ok(())
    }
}

fn whole_grf(place: Place) -> Encoded<u8> {
    match place {
        Place::Grf { reg, byte: 0 } if usize::from(reg) < GRF_COUNT => Ok(reg),
        _ => Err("register"),
    }
}
