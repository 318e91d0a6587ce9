//! Puts numbers and operands in an instruction word. No value is ever cut to fit: an error names the part that does not.

use super::registers::arf_number;
use crate::format::{self as at, Field, Format, Operand, sign_extend};
use crate::{Destination, Place, Region, Source, Target, Type};

pub(super) type Encoded<T = ()> = Result<T, &'static str>;

pub(super) fn require(holds: bool, part: &'static str) -> Encoded {
    if holds { Ok(()) } else { Err(part) }
}

/// An instruction word in the making.
pub(super) struct Writer<'a> {
    pub word: u128,
    pub target: &'a Target,
    pub format: &'static Format,
}

impl Writer<'_> {
    pub fn number(&mut self, field: Field, value: impl Into<u64>, part: &'static str) -> Encoded {
        require(field.set(&mut self.word, value.into()), part)
    }

    pub fn code<T: PartialEq>(&mut self, field: Field, table: &[T], value: T, part: &'static str) -> Encoded {
        self.number(field, table.iter().position(|entry| *entry == value).ok_or(part)? as u64, part)
    }

    pub fn register_type(&mut self, field: Field, ty: Type) -> Encoded {
        self.code(field, self.format.register_types, Some(ty), "operand type")
    }

    /// Sets a bit only if asked to, so that fields of different opcodes can share it.
    pub fn option(&mut self, field: Field, wanted: bool, part: &'static str) -> Encoded {
        if wanted { self.number(field, 1u8, part) } else { Ok(()) }
    }

    /// Whether a direct operand is in the GRFs, and its register and byte.
    pub fn register(&self, place: Place) -> Encoded<(bool, u8, u8)> {
        match place {
            Place::Null => Ok((false, at::ARF_NULL, 0)),
            Place::Grf { reg, byte } if u32::from(reg) < self.target.grf_count() => Ok((true, reg, byte)),
            Place::Arf { reg, byte } => Ok((false, arf_number(reg, self.target).ok_or("architecture register")?, byte)),
            _ => Err("register"),
        }
    }

    pub fn place(&mut self, fields: &Operand, place: Place, align16: bool) -> Encoded {
        if let Place::Indirect { index, offset } = place {
            let (offset, width) = (i64::from(offset), fields.address_offset.width());
            require(!align16 && sign_extend(offset as u64, width) == offset, "indirect offset")?;
            self.number(fields.file, at::FILE_GRF, "register")?;
            self.option(fields.indirect, true, "register")?;
            self.number(fields.address_offset, offset as u64 & fields.address_offset.max(), "indirect offset")?;
            return self.number(fields.address_index, index, "address register");
        }
        require(!matches!(place, Place::Immediate(_)), "destination")?;
        let (is_grf, reg, byte) = self.register(place)?;
        require(!align16 || byte.is_multiple_of(16), "sub-register")?;
        self.number(fields.file, if is_grf { at::FILE_GRF } else { at::FILE_ARF }, "register")?;
        self.number(fields.reg, reg, "register")?;
        self.number(fields.byte, byte, "sub-register")
    }

    pub fn destination(&mut self, dst: Destination, align16: bool) -> Encoded {
        let fields = &self.format.dst;
        self.register_type(fields.ty, dst.ty)?;
        self.place(fields, dst.place, align16)?;
        self.code(fields.horizontal, &at::HORIZONTALS, dst.stride, "destination stride")?;
        if align16 {
            require(dst.stride == 1, "destination stride")?;
            self.number(at::WRITE_MASK, dst.write_mask, "write mask")
        } else {
            require(dst.write_mask == Destination::XYZW, "write mask")
        }
    }

    pub fn source(&mut self, index: usize, source: Source, align16: bool) -> Encoded {
        let fields = &self.format.src[index];
        if let Place::Immediate(bits) = source.place {
            require_plain(&source, bits)?;
            self.number(fields.immediate, fields.immediate.max(), "immediate")?;
            self.code(fields.operand.ty, self.format.immediate_types, Some(source.ty), "immediate type")?;
            return match source.ty.bytes() {
                8 => self.number(self.format.immediate_64, bits, "immediate"),
                2 if !source.ty.is_vector() => self.number(at::IMMEDIATE_32, bits << 16 | bits, "immediate"),
                _ => self.number(at::IMMEDIATE_32, bits, "immediate"),
            };
        }
        let region = source.region;
        self.register_type(fields.operand.ty, source.ty)?;
        self.place(&fields.operand, source.place, align16)?;
        self.option(fields.abs, source.abs, "modifier")?;
        self.option(fields.negate, source.negate, "modifier")?;
        if region.vertical == Region::PER_ROW {
            self.number(fields.vertical, fields.vertical.max(), "region")?;
        } else {
            self.code(fields.vertical, &at::VERTICALS, region.vertical, "region")?;
        }
        if align16 {
            self.number(at::SWIZZLES[index], source.swizzle, "swizzle")?;
            return require(region.width == 4 && region.horizontal == 1, "region");
        }
        require(source.swizzle == Source::XYZW, "swizzle")?;
        self.code(fields.width, &at::WIDTHS, region.width, "region")?;
        self.code(fields.operand.horizontal, &at::HORIZONTALS, region.horizontal, "region")
    }
}

/// An immediate has no modifiers, and no bits beyond its type.
pub(super) fn require_plain(source: &Source, bits: u64) -> Encoded {
    require(!source.negate && !source.abs, "modifier on an immediate")?;
    require(Source::immediate(source.ty, bits).place == source.place, "immediate")
}
