//! Three-source instructions from Gen11 on, which have strides, accumulators and 16-bit immediates.

use super::reader::{Decoded, Reader};
use super::writer::{Encoded, Writer, require, require_plain};
use crate::format::align1::{Layout, Operand, region};
use crate::format::{Field, HORIZONTALS, bits};
use crate::{Condition, DecodeProblem, Destination, Instruction, Opcode, Place, Region, Source};

const DST_STRIDES: [u8; 2] = [1, 2];
/// `bfn` has these in place of the condition and the source modifiers.
const TRUTH_TABLE: Field = bits![95:92, 87:84];
const BFN_CONDITION: Field = bits![45:44];
const BFN_CONDITIONS: [Option<Condition>; 4] = [None, Some(Condition::Eq), Some(Condition::Gt), Some(Condition::Lt)];

fn write_place(layout: &Layout, writer: &mut Writer, fields: &Operand, place: Place) -> Encoded {
    const UNFIT: &str = "operand, which cannot stand there in a three-source instruction";
    require(!matches!(place, Place::Indirect { .. } | Place::Immediate(_)), UNFIT)?;
    let (is_grf, reg, byte) = writer.register(place)?;
    writer.number(fields.file, is_grf == layout.grf_code, UNFIT)?;
    writer.number(fields.reg, reg, "register")?;
    writer.number(fields.byte, byte, "sub-register")
}

pub(super) fn encode(layout: &Layout, writer: &mut Writer, it: &Instruction) -> Encoded {
    let dst = it.dst;
    require(it.src.iter().all(|source| source.ty.is_float() == dst.ty.is_float()), "mix of types")?;
    require(dst.write_mask == Destination::XYZW, "write mask")?;
    writer.register_type(layout.dst.ty, dst.ty)?;
    write_place(layout, writer, &layout.dst, dst.place)?;
    writer.code(layout.dst.horizontal, &DST_STRIDES, dst.stride, "destination stride")?;
    for (index, (source, fields)) in it.src.iter().zip(&layout.src).enumerate() {
        writer.register_type(fields.operand.ty, source.ty)?;
        if let Place::Immediate(bits) = source.place {
            const UNFIT: &str = "immediate, which must have 16 bits and not be the second of three sources";
            require_plain(source, bits)?;
            require(source.ty.bytes() == 2, UNFIT)?;
            writer.option(fields.is_immediate, true, UNFIT)?;
            writer.number(fields.immediate, bits, UNFIT)?;
            continue;
        }
        require(source.swizzle == Source::XYZW, "swizzle")?;
        require(it.opcode != Opcode::Bfn || !(source.abs || source.negate), "modifier")?;
        write_place(layout, writer, &fields.operand, source.place)?;
        let (vertical, horizontal) = layout.strides(it, index).ok_or("region")?;
        if fields.vertical.exists() {
            writer.code(fields.vertical, &layout.verticals, vertical, "region")?;
        }
        writer.code(fields.operand.horizontal, &HORIZONTALS, horizontal, "region")?;
        writer.option(fields.abs, source.abs, "modifier")?;
        writer.option(fields.negate, source.negate, "modifier")?;
    }
    if it.opcode == Opcode::Bfn {
        writer.number(TRUTH_TABLE, it.truth_table, "truth table")?;
        writer.code(BFN_CONDITION, &BFN_CONDITIONS, it.condition, "condition")?;
    }
    Ok(())
}

fn read_place(layout: &Layout, reader: &Reader, fields: &Operand) -> Decoded<Place> {
    reader.register(reader.is_set(fields.file) == layout.grf_code, fields.reg, reader.byte(fields.byte))
}

pub(super) fn decode(layout: &Layout, reader: &Reader, it: &mut Instruction) -> Decoded {
    let stride = reader.look_up(&DST_STRIDES, layout.dst.horizontal, "region")?;
    it.dst = Destination::new(read_place(layout, reader, &layout.dst)?, reader.register_type(layout.dst.ty)?, stride);
    let has_modifiers = it.opcode != Opcode::Bfn;
    for (source, fields) in it.src.iter_mut().zip(&layout.src) {
        let ty = reader.register_type(fields.operand.ty)?;
        if reader.is_set(fields.is_immediate) {
            if ty.bytes() != 2 {
                return Err(DecodeProblem::Field("immediate"));
            }
            *source = Source::immediate(ty, reader.get(fields.immediate));
            continue;
        }
        let horizontal = reader.look_up(&HORIZONTALS, fields.operand.horizontal, "region")?;
        let region = if fields.vertical.exists() {
            region(reader.look_up(&layout.verticals, fields.vertical, "region")?, horizontal)
        } else {
            // Even one lane keeps its stride, so that it is stored again as it was.
            Region::strided(ty, horizontal).fitted(it.exec_size.max(2))
        };
        *source = Source {
            negate: has_modifiers && reader.is_set(fields.negate),
            abs: has_modifiers && reader.is_set(fields.abs),
            ..Source::new(read_place(layout, reader, &fields.operand)?, ty, region)
        };
    }
    if it.opcode == Opcode::Bfn {
        it.truth_table = reader.byte(TRUTH_TABLE);
        it.condition = reader.look_up(&BFN_CONDITIONS, BFN_CONDITION, "condition")?;
    }
    Ok(())
}
