//! Three-source instructions up to Gen9, whose operands have swizzles.

use super::reader::{Decoded, Reader};
use super::writer::{Encoded, Writer, require};
use crate::format::{Align16, EXEC_SIZES, Field, bits};
use crate::{DecodeProblem, Destination, Instruction, Place, Region, Source, Type};

const DST_REG: Field = bits![63:56];
const DST_BYTE: Field = bits![55:53, 129:128];
const DST_WRITE_MASK: Field = bits![52:49];
const DST_TYPE: Field = bits![48:46];
const SRC_TYPE: Field = bits![45:43];
const TYPES: [Type; 5] = [Type::F, Type::D, Type::UD, Type::DF, Type::HF];
/// The swizzles that stand for a scalar double: the first or the second of 16 bytes.
const DOUBLE_SWIZZLES: [u8; 2] = [0x44, 0xEE];

struct SourceFields {
    replicate: Field,
    swizzle: Field,
    reg: Field,
    abs: Field,
    negate: Field,
}

const SRC: [SourceFields; 3] = [
    SourceFields { replicate: bits![64], swizzle: bits![72:65], reg: bits![83:76], abs: bits![37], negate: bits![38] },
    SourceFields { replicate: bits![85], swizzle: bits![93:86], reg: bits![104:97], abs: bits![39], negate: bits![40] },
    SourceFields {
        replicate: bits![106],
        swizzle: bits![114:107],
        reg: bits![125:118],
        abs: bits![41],
        negate: bits![42],
    },
];

/// A scalar is computed as a group of lanes with all but one masked off. This gives the lanes in the group, and
/// the write mask of its first.
const fn scalar_group(ty: Type) -> (u8, u8) {
    if ty.bytes() == 8 { (2, 0b11) } else { (4, 0b1) }
}

pub(super) fn encode(layout: &Align16, writer: &mut Writer, it: &Instruction) -> Encoded {
    const NOT_GRF: &str = "operand outside the GRFs, which a three-source instruction cannot have";
    let target = writer.target;
    let split = |place| match place {
        Place::Grf { reg, byte } if u32::from(reg) < target.grf_count() && usize::from(byte) < target.grf_bytes => {
            Ok((reg, byte))
        }
        _ => Err(NOT_GRF),
    };
    let (dst, first_type) = (it.dst, it.src[0].ty);
    let ((reg, mut byte), mut write_mask) = (split(dst.place)?, dst.write_mask);
    if it.exec_size == 1 && !it.opcode.is_macro() {
        let ((group, first_mask), size) = (scalar_group(dst.ty), dst.ty.bytes() as u8);
        let lane = byte / size % group;
        writer.code(writer.format.controls.exec_size, &EXEC_SIZES, group, "execution size")?;
        write_mask = first_mask << (lane * 4 / group);
        byte -= lane * size;
    }
    require(dst.stride == 1 || it.exec_size == 1, "destination stride")?;
    writer.number(DST_BYTE, byte, "sub-register")?;
    writer.number(DST_REG, reg, "register")?;
    writer.number(DST_WRITE_MASK, write_mask, "write mask")?;
    writer.code(DST_TYPE, &TYPES, dst.ty, "operand type")?;
    writer.code(SRC_TYPE, &TYPES, first_type, "operand type")?;

    let mixable = |ty| matches!(ty, Type::F | Type::HF) && layout.half[0].exists();
    for (index, (source, fields)) in it.src.iter().zip(&SRC).enumerate() {
        let ((reg, mut byte), mut swizzle) = (split(source.place)?, source.swizzle);
        require(source.ty == first_type || (mixable(source.ty) && mixable(first_type)), "mix of source types")?;
        if index > 0 && mixable(source.ty) {
            writer.option(layout.half[index - 1], source.ty == Type::HF, "operand type")?;
        }
        if !source.region.is_scalar() && it.exec_size > 1 {
            let Region { vertical, width, horizontal } = source.region;
            let rows_adjoin = vertical == width || width >= it.exec_size;
            require(rows_adjoin && (horizontal == 1 || width == 1), "region, which must be packed or scalar")?;
        } else if it.opcode.is_macro() {
            writer.option(fields.replicate, it.exec_size > 1, "region")?;
        } else if source.ty == Type::DF {
            swizzle = DOUBLE_SWIZZLES[usize::from(byte / 8 % 2)];
            byte &= !8;
        } else {
            writer.option(fields.replicate, true, "region")?;
        }
        writer.number(layout.bytes[index], byte, "sub-register")?;
        writer.number(fields.reg, reg, "register")?;
        writer.number(fields.swizzle, swizzle, "swizzle")?;
        writer.option(fields.abs, source.abs, "modifier")?;
        writer.option(fields.negate, source.negate, "modifier")?;
    }
    Ok(())
}

pub(super) fn decode(layout: &Align16, reader: &Reader, it: &mut Instruction) -> Decoded {
    if !reader.is_set(reader.format.controls.align16) {
        return Err(DecodeProblem::Field("access mode"));
    }
    let first_type = reader.look_up(&TYPES, SRC_TYPE, "type")?;
    for (index, fields) in SRC.iter().enumerate() {
        let ty = match (index, first_type) {
            (1.., Type::F | Type::HF) if reader.is_set(layout.half[index - 1]) => Type::HF,
            (1.., Type::HF) if layout.half[0].exists() => Type::F,
            _ => first_type,
        };
        let (mut byte, mut swizzle) = (reader.byte(layout.bytes[index]), reader.byte(fields.swizzle));
        let double = DOUBLE_SWIZZLES.iter().position(|&known| known == swizzle);
        let double = double.filter(|_| ty == Type::DF && !it.opcode.is_macro());
        let replicate = reader.is_set(fields.replicate);
        let scalar = replicate || double.is_some();
        if scalar && !it.opcode.is_macro() {
            byte |= 8 * double.filter(|_| !replicate).unwrap_or(0) as u8;
            swizzle = Source::XYZW;
        }
        it.src[index] = Source {
            place: reader.register(true, fields.reg, byte)?,
            ty,
            region: Region::strided(ty, u8::from(!scalar)).fitted(it.exec_size),
            negate: reader.is_set(fields.negate),
            abs: reader.is_set(fields.abs),
            swizzle,
        };
    }

    let ty = reader.look_up(&TYPES, DST_TYPE, "type")?;
    let (mut byte, mut write_mask) = (reader.byte(DST_BYTE), reader.byte(DST_WRITE_MASK));
    let swizzled = write_mask != Destination::XYZW || it.src.iter().any(|source| source.swizzle != Source::XYZW);
    if it.exec_size == 1 && swizzled && !it.opcode.is_macro() {
        return Err(DecodeProblem::Unsupported("a swizzle or write mask for one lane"));
    }
    let (group, first_mask) = scalar_group(ty);
    let lane = (0..group).find(|lane| write_mask == first_mask << (lane * 4 / group));
    let is_scalar = it.exec_size == group
        && !it.opcode.is_macro()
        && byte.is_multiple_of(group * ty.bytes() as u8)
        && it.src.iter().all(|source| source.region.is_scalar());
    if let Some(lane) = lane.filter(|_| is_scalar) {
        it.exec_size = 1;
        byte += lane * ty.bytes() as u8;
        write_mask = Destination::XYZW;
    }
    it.dst = Destination { write_mask, ..Destination::new(reader.register(true, DST_REG, byte)?, ty, 1) };
    Ok(())
}
