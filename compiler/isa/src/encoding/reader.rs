//! Reads numbers and operands from an instruction word.

use super::registers::arf;
use crate::format::{self as at, Field, Format, Operand, sign_extend};
use crate::{DecodeProblem, Destination, Instruction, Place, Region, Source, Target, Type};

pub(super) type Decoded<T = ()> = Result<T, DecodeProblem>;

/// Architecture registers that genlab lacks, by the high half of their number.
const OTHER_ARFS: [(u8, &str); 5] = [(5, "`msg`"), (6, "`sp`"), (11, "`tdr`"), (13, "`fc`"), (15, "`dbg`")];

pub(super) fn unsupported(table: &[(u8, &'static str)], code: u8) -> Option<DecodeProblem> {
    table.iter().find(|entry| entry.0 == code).map(|entry| DecodeProblem::Unsupported(entry.1))
}

/// An instruction word being read.
pub(super) struct Reader<'a> {
    pub word: u128,
    pub target: &'a Target,
    pub format: &'static Format,
}

impl Reader<'_> {
    pub fn get(&self, field: Field) -> u64 {
        field.get(self.word)
    }

    pub fn byte(&self, field: Field) -> u8 {
        self.get(field) as u8
    }

    pub fn is_set(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    pub fn is_full(&self, field: Field) -> bool {
        self.get(field) == field.max()
    }

    pub fn look_up<T: Copy>(&self, table: &[T], field: Field, name: &'static str) -> Decoded<T> {
        table.get(self.get(field) as usize).copied().ok_or(DecodeProblem::Field(name))
    }

    pub fn register_type(&self, field: Field) -> Decoded<Type> {
        self.look_up(self.format.register_types, field, "type")?.ok_or(DecodeProblem::Field("type"))
    }

    /// A direct operand.
    pub fn register(&self, is_grf: bool, reg: Field, byte: u8) -> Decoded<Place> {
        match (is_grf, self.byte(reg)) {
            (true, reg) if u32::from(reg) < self.target.grf_count() => Ok(Place::Grf { reg, byte }),
            (true, _) => Err(DecodeProblem::Field("register")),
            (false, at::ARF_NULL) => Ok(Place::Null),
            (false, reg) => {
                let unknown =
                    || unsupported(&OTHER_ARFS, reg >> 4).unwrap_or(DecodeProblem::Field("architecture register"));
                Ok(Place::Arf { reg: arf(reg, self.target).ok_or_else(unknown)?, byte })
            }
        }
    }

    pub fn place(&self, fields: &Operand, align16: bool) -> Decoded<Place> {
        let indirect = self.is_set(fields.indirect);
        let file = if indirect && self.format.offset_covers_file { at::FILE_GRF } else { self.byte(fields.file) };
        let byte = self.byte(fields.byte) & if align16 { 16 } else { u8::MAX };
        match (file, indirect) {
            (at::FILE_GRF | at::FILE_ARF, false) => self.register(file == at::FILE_GRF, fields.reg, byte),
            (at::FILE_GRF, true) if !align16 => Ok(Place::Indirect {
                index: self.byte(fields.address_index),
                offset: sign_extend(self.get(fields.address_offset), fields.address_offset.width()) as i16,
            }),
            (at::FILE_GRF, true) => Err(DecodeProblem::Unsupported("an indirect operand in Align16")),
            _ => Err(DecodeProblem::Field("register")),
        }
    }

    pub fn destination(&self, align16: bool) -> Decoded<Destination> {
        let fields = &self.format.dst;
        let dst = Destination::new(self.place(fields, align16)?, self.register_type(fields.ty)?, 1);
        Ok(if align16 {
            Destination { write_mask: self.byte(at::WRITE_MASK), ..dst }
        } else {
            Destination { stride: self.look_up(&at::HORIZONTALS, fields.horizontal, "region")?, ..dst }
        })
    }

    pub fn source(&self, index: usize, it: &Instruction) -> Decoded<Source> {
        let fields = &self.format.src[index];
        if self.is_full(fields.immediate) {
            let ty = self.look_up(self.format.immediate_types, fields.operand.ty, "type")?;
            let ty = ty.ok_or(DecodeProblem::Field("type"))?;
            let (count, wide) = (it.opcode.source_count(), ty.bytes() == 8);
            let takes_one = it.opcode.is_arithmetic() || (it.opcode.is_sync() && !wide);
            if !takes_one || index + 1 != count || (wide && count != 1) {
                return Err(DecodeProblem::Field("immediate"));
            }
            return Ok(Source::immediate(ty, self.get(if wide { self.format.immediate_64 } else { at::IMMEDIATE_32 })));
        }
        let vertical = if self.is_full(fields.vertical) {
            Region::PER_ROW
        } else {
            self.look_up(&at::VERTICALS, fields.vertical, "region")?
        };
        let (region, swizzle) = if it.align16 {
            (Region::new(vertical, 4, 1), self.byte(at::SWIZZLES[index]))
        } else {
            let horizontal = self.look_up(&at::HORIZONTALS, fields.operand.horizontal, "region")?;
            (Region::new(vertical, self.look_up(&at::WIDTHS, fields.width, "region")?, horizontal), Source::XYZW)
        };
        Ok(Source {
            place: self.place(&fields.operand, it.align16)?,
            ty: self.register_type(fields.operand.ty)?,
            region,
            negate: self.is_set(fields.negate),
            abs: self.is_set(fields.abs),
            swizzle,
        })
    }
}
