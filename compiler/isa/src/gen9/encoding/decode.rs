//! One 128-bit word to an instruction. Fields that the hardware ignores are not read.

use super::layout::{self as at, Field, GRF_COUNT, Operand, SourceFields, gather, send, sign_extend, ternary};
use crate::{
    DecodeProblem, Descriptor, Destination, Flag, Form, Instruction, Opcode, Options, Place, Predicate, Region,
    SendFields, Sfid, Source, Type,
};

type Decoded<T> = Result<T, DecodeProblem>;

/// Opcodes that Gen9 has and the opcode table does not.
const OTHER_OPCODES: [(u8, &str); 5] = [(33, "`brd`"), (35, "`brc`"), (43, "`calla`"), (80, "`sad2`"), (81, "`sada2`")];
/// Likewise for architecture registers, by the high half of their number.
const OTHER_ARFS: [(u8, &str); 5] = [(5, "`msg`"), (6, "`sp`"), (11, "`tdr`"), (13, "`fc`"), (15, "`dbg`")];

fn unsupported(table: &[(u8, &'static str)], code: u8) -> Option<DecodeProblem> {
    table.iter().find(|entry| entry.0 == code).map(|entry| DecodeProblem::Unsupported(entry.1))
}

fn look_up<T: Copy>(table: &[T], field: Field, word: u128, name: &'static str) -> Decoded<T> {
    table.get(field.get(word) as usize).copied().ok_or(DecodeProblem::Field(name))
}

/// Branch targets are left as byte distances.
pub fn instruction(word: u128) -> Decoded<Instruction> {
    let code = at::OPCODE.byte(word);
    let opcode = Opcode::from_code(code, at::FUNCTION.byte(word))
        .ok_or_else(|| unsupported(&OTHER_OPCODES, code).unwrap_or(DecodeProblem::Opcode(code)))?;
    if opcode.form() == Form::Bare {
        return Ok(Instruction::new(opcode, 1));
    }
    let mut it = controls(opcode, word)?;
    match opcode.form() {
        Form::Unary | Form::Binary => {
            it.align16 = at::ALIGN16.is_set(word);
            it.dst = destination(word, it.align16)?;
            for index in 0..opcode.source_count() {
                it.src[index] = source(word, index, &it)?;
            }
        }
        Form::Ternary => three_sources(word, &mut it)?,
        Form::Send => whole_send(word, &mut it)?,
        Form::SplitSend => split_send(word, &mut it)?,
        Form::SourceOnly => it.src[0] = source(word, 0, &it)?,
        Form::Jump | Form::Fork | Form::Call => branch(word, &mut it)?,
        Form::Bare => {}
    }
    Ok(it)
}

fn controls(opcode: Opcode, word: u128) -> Decoded<Instruction> {
    let mut it = Instruction::new(opcode, look_up(&at::EXEC_SIZES, at::EXEC_SIZE, word, "execution size")?);
    it.channel_offset = 4 * at::CHANNEL_OFFSET.byte(word);
    it.no_mask |= at::NO_MASK.is_set(word);
    it.options = Options {
        no_dd_clear: at::NO_DD_CLEAR.is_set(word),
        no_dd_check: at::NO_DD_CHECK.is_set(word),
        atomic: at::ATOMIC.is_set(word),
        switch: at::SWITCH.is_set(word),
        breakpoint: at::BREAKPOINT.is_set(word),
    };
    if let Some(code) = at::PREDICATE.byte(word).checked_sub(1) {
        let mode = at::PREDICATES.get(usize::from(code)).copied();
        let mode = mode.filter(|mode| !at::ALIGN16.is_set(word) || at::ALIGN16_PREDICATES.contains(mode));
        if at::ALIGN16.is_set(word) && (1..=4).contains(&code) {
            return Err(DecodeProblem::Unsupported("a predicate that repeats one channel"));
        }
        let mode = mode.ok_or(DecodeProblem::Field("predicate"))?;
        it.predicate = Some(Predicate { mode, invert: at::PREDICATE_INVERT.is_set(word) });
    }
    if opcode.is_arithmetic() {
        it.saturate = at::SATURATE.is_set(word);
        it.acc_write = at::ACC_WRITE.is_set(word);
        if !opcode.is_math() && at::FUNCTION.is_set(word) {
            let condition = look_up(&at::CONDITIONS, at::FUNCTION, word, "condition")?;
            it.condition = Some(condition.ok_or(DecodeProblem::Field("condition"))?);
        }
    }
    if it.names_flag() {
        it.flag = Flag(at::FLAG.byte(word));
    }
    Ok(it)
}

fn branch(word: u128, it: &mut Instruction) -> Decoded<()> {
    let may_use_register = matches!(it.opcode, Opcode::Jmpi | Opcode::Call);
    if may_use_register && at::SRC[1].operand.file.byte(word) != at::FILE_IMMEDIATE {
        return Err(DecodeProblem::Unsupported("a branch target in a register"));
    }
    it.jip = at::JIP.get(word) as u32;
    match it.opcode.form() {
        Form::Fork => {
            it.uip = at::UIP.get(word) as u32;
            it.branch_control = at::ACC_WRITE.is_set(word);
        }
        Form::Call => it.dst = destination(word, false)?,
        _ => {}
    }
    Ok(())
}

fn place(word: u128, fields: &Operand, align16: bool) -> Decoded<Place> {
    let reg = fields.reg.byte(word);
    let byte = fields.byte.byte(word) & if align16 { 16 } else { 31 };
    match (fields.file.byte(word), fields.indirect.is_set(word)) {
        (at::FILE_GRF, false) => grf(fields.reg, byte, word),
        (at::FILE_GRF, true) if !align16 => Ok(Place::Indirect {
            index: fields.address_index.byte(word),
            offset: sign_extend(gather(&fields.address_offset, word), 10) as i16,
        }),
        (at::FILE_ARF, false) if reg == at::ARF_NULL => Ok(Place::Null),
        (at::FILE_ARF, false) => {
            let unknown =
                || unsupported(&OTHER_ARFS, reg >> 4).unwrap_or(DecodeProblem::Field("architecture register"));
            Ok(Place::Arf { reg: at::arf(reg).ok_or_else(unknown)?, byte })
        }
        (at::FILE_GRF, true) => Err(DecodeProblem::Unsupported("an indirect operand in Align16")),
        _ => Err(DecodeProblem::Field("register")),
    }
}

fn register_type(word: u128, fields: &Operand) -> Decoded<Type> {
    look_up(&at::REGISTER_TYPES, fields.ty, word, "type")
}

fn destination(word: u128, align16: bool) -> Decoded<Destination> {
    let dst = Destination::new(place(word, &at::DST, align16)?, register_type(word, &at::DST)?, 1);
    Ok(if align16 {
        Destination { write_mask: at::WRITE_MASK.byte(word), ..dst }
    } else {
        Destination { stride: at::HORIZONTALS[at::DST.horizontal.get(word) as usize], ..dst }
    })
}

fn source(word: u128, index: usize, it: &Instruction) -> Decoded<Source> {
    let fields: &SourceFields = &at::SRC[index];
    if fields.operand.file.byte(word) == at::FILE_IMMEDIATE {
        let ty = look_up(&at::IMMEDIATE_TYPES, fields.operand.ty, word, "type")?;
        let count = it.opcode.source_count();
        if !it.opcode.is_arithmetic() || index + 1 != count || (ty.bytes() == 8 && count != 1) {
            return Err(DecodeProblem::Field("immediate"));
        }
        return Ok(Source::immediate(ty, if ty.bytes() == 8 { at::IMMEDIATE_64 } else { at::IMMEDIATE_32 }.get(word)));
    }
    let vertical = at::VERTICALS[fields.vertical.get(word) as usize].ok_or(DecodeProblem::Field("region"))?;
    let (region, swizzle) = if it.align16 {
        (Region::new(vertical, 4, 1), gather(&fields.swizzle, word) as u8)
    } else {
        let horizontal = at::HORIZONTALS[fields.operand.horizontal.get(word) as usize];
        (Region::new(vertical, look_up(&at::WIDTHS, fields.width, word, "region")?, horizontal), Source::XYZW)
    };
    Ok(Source {
        place: place(word, &fields.operand, it.align16)?,
        ty: register_type(word, &fields.operand)?,
        region,
        negate: fields.negate.is_set(word),
        abs: fields.abs.is_set(word),
        swizzle,
    })
}

fn grf(reg: Field, byte: u8, word: u128) -> Decoded<Place> {
    let reg = reg.byte(word);
    if usize::from(reg) < GRF_COUNT { Ok(Place::Grf { reg, byte }) } else { Err(DecodeProblem::Field("register")) }
}

fn three_sources(word: u128, it: &mut Instruction) -> Decoded<()> {
    if !at::ALIGN16.is_set(word) {
        return Err(DecodeProblem::Field("access mode"));
    }
    let first_type = look_up(&ternary::TYPES, ternary::SRC_TYPE, word, "type")?;
    for (index, fields) in ternary::SRC.iter().enumerate() {
        let ty = match (index, first_type) {
            (1.., Type::F | Type::HF) if ternary::HALF[index - 1].is_set(word) => Type::HF,
            (1.., Type::HF) => Type::F,
            _ => first_type,
        };
        let (mut byte, mut swizzle) = (2 * gather(&fields.word, word) as u8, fields.swizzle.byte(word));
        let double = ternary::DOUBLE_SWIZZLES
            .iter()
            .position(|&known| known == swizzle)
            .filter(|_| ty == Type::DF && !it.opcode.is_macro());
        let scalar = fields.replicate.is_set(word) || double.is_some();
        if scalar && !it.opcode.is_macro() {
            byte |= 8 * double.filter(|_| !fields.replicate.is_set(word)).unwrap_or(0) as u8;
            swizzle = Source::XYZW;
        }
        it.src[index] = Source {
            place: grf(fields.reg, byte, word)?,
            ty,
            region: Region::strided(ty, u8::from(!scalar)).fitted(it.exec_size),
            negate: fields.negate.is_set(word),
            abs: fields.abs.is_set(word),
            swizzle,
        };
    }

    let ty = look_up(&ternary::TYPES, ternary::DST_TYPE, word, "type")?;
    let (mut byte, mut write_mask) = (4 * ternary::DST_DWORD.byte(word), ternary::WRITE_MASK.byte(word));
    let swizzled = write_mask != Destination::XYZW || it.src.iter().any(|source| source.swizzle != Source::XYZW);
    if it.exec_size == 1 && swizzled && !it.opcode.is_macro() {
        return Err(DecodeProblem::Unsupported("a swizzle or write mask for one lane"));
    }
    let (group, first_mask) = ternary::scalar_group(ty);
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
    it.dst = Destination { write_mask, ..Destination::new(grf(ternary::DST_REG, byte, word)?, ty, 1) };
    Ok(())
}

/// A payload or response: `null`, or a run of whole GRFs.
fn run(is_grf: bool, reg: Field, word: u128) -> Decoded<Place> {
    if is_grf { grf(reg, 0, word) } else { Ok(Place::Null) }
}

fn message(word: u128, it: &mut Instruction, dst_is_grf: bool, in_a0: bool) -> Decoded<SendFields> {
    if at::DST.indirect.is_set(word) || at::SRC[0].operand.indirect.is_set(word) {
        return Err(DecodeProblem::Unsupported("an indirect payload or response"));
    }
    it.dst = Destination::new(run(dst_is_grf, at::DST.reg, word)?, register_type(word, &at::DST)?, 1);
    Ok(SendFields {
        sfid: Sfid(at::FUNCTION.byte(word)),
        descriptor: if in_a0 {
            Descriptor::Address(0)
        } else {
            Descriptor::Immediate(send::DESCRIPTOR.get(word) as u32)
        },
        extended: Descriptor::Immediate(0),
        second_length: 0,
        end_of_thread: send::END_OF_THREAD.is_set(word),
    })
}

fn whole_send(word: u128, it: &mut Instruction) -> Decoded<()> {
    let is_grf = |operand: &Operand| operand.file.byte(word) == at::FILE_GRF;
    let in_a0 = at::SRC[1].operand.file.byte(word) != at::FILE_IMMEDIATE;
    let mut fields = message(word, it, is_grf(&at::DST), in_a0)?;
    if !in_a0 {
        fields.extended = Descriptor::Immediate((gather(&send::EXTENDED, word) as u32) << 16);
    }
    if !is_grf(&at::SRC[0].operand) {
        return Err(DecodeProblem::Field("payload register"));
    }
    it.src[0].place = grf(at::SRC[0].operand.reg, 0, word)?;
    it.send = Some(fields);
    Ok(())
}

fn split_send(word: u128, it: &mut Instruction) -> Decoded<()> {
    let mut fields = message(word, it, send::SPLIT_DST_IS_GRF.is_set(word), send::SPLIT_DESCRIPTOR_IN_A0.is_set(word))?;
    if send::SPLIT_EXTENDED_IN_A0.is_set(word) {
        fields.extended = Descriptor::Address(send::SPLIT_EXTENDED_INDEX.byte(word));
    } else {
        fields.extended = Descriptor::Immediate((send::SPLIT_EXTENDED.get(word) as u32) << 16);
        fields.second_length = send::SPLIT_SRC1_LENGTH.byte(word);
    }
    it.src[0].place = run(true, at::SRC[0].operand.reg, word)?;
    it.src[1].place = run(send::SPLIT_SRC1_IS_GRF.is_set(word), send::SPLIT_SRC1_REG, word)?;
    it.send = Some(fields);
    Ok(())
}
