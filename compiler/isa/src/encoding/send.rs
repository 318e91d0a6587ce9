//! Sends, whose descriptors take the bits that their operands leave free.

use super::reader::{Decoded, Reader};
use super::writer::{Encoded, Writer, require};
use crate::format::send::{Fields, Layout};
use crate::format::{FILE_GRF, Field, bits};
use crate::{Arf, DecodeProblem, Descriptor, Destination, Form, Instruction, Place, SendFields, Sfid, Source, Type};

/// `sends`, where it is an opcode of its own.
const SPLIT: Fields = Fields {
    response_is_grf: bits![35],
    response_type: bits![40:37],
    first_is_grf: bits![],
    second_is_grf: bits![36],
    second_reg: bits![51:44],
    second_length: bits![67:64],
    end_of_thread: bits![127],
    serialize: bits![],
    descriptor: bits![126:96],
    descriptor_in_a0: bits![77],
    extended: bits![95:80, 143:128],
    extended_in_a0: bits![61],
    extended_index: bits![82:80],
    extended_bits: bits![],
    ex_bso: bits![],
    ex_bso_implied: None,
};

const TOO_LARGE: &str = "message, which does not fit a descriptor";

pub(super) fn encode(layout: &Layout, writer: &mut Writer, it: &Instruction) -> Encoded {
    let send = it.send.ok_or("message")?;
    require(matches!(send.descriptor, Descriptor::Immediate(_) | Descriptor::Address(0)), "descriptor")?;
    require(send.descriptor != Descriptor::Immediate(u32::MAX), TOO_LARGE)?;
    require(it.opcode.form() == Form::SplitSend || send.second_length == 0, "second payload")?;
    match layout {
        Layout::TwoOpcodes { extended } if it.opcode.form() == Form::Send => write_whole(writer, it, send, *extended),
        Layout::TwoOpcodes { .. } => write(&SPLIT, writer, it, send),
        Layout::Unified(fields) => write(fields, writer, it, send),
    }
}

pub(super) fn decode(layout: &Layout, reader: &Reader, it: &mut Instruction) -> Decoded {
    let format = reader.format;
    let mut send = SendFields::new(Sfid(reader.byte(format.controls.function)), 0, 0);
    let is_indirect = reader.is_set(format.dst.indirect) || reader.is_set(format.src[0].operand.indirect);
    match layout {
        Layout::Unified(fields) => {
            read(fields, reader, it, &mut send)?;
            it.opcode = it.opcode.with_payloads(it.src[1].place != Place::Null || send.second_length > 0);
        }
        _ if is_indirect => return Err(DecodeProblem::Unsupported("an indirect payload or response")),
        Layout::TwoOpcodes { extended } if it.opcode.form() == Form::Send => {
            read_whole(reader, it, &mut send, *extended)?;
        }
        Layout::TwoOpcodes { .. } => read(&SPLIT, reader, it, &mut send)?,
    }
    it.send = Some(send);
    Ok(())
}

/// A payload or response is `null`, or a run of whole GRFs. This gives the first.
fn run(writer: &Writer, place: Place) -> Encoded<Option<u8>> {
    match (place, writer.register(place)?) {
        (Place::Null, _) => Ok(None),
        (_, (true, reg, 0)) => Ok(Some(reg)),
        _ => Err("register"),
    }
}

fn read_run(reader: &Reader, is_grf: bool, reg: Field) -> Decoded<Place> {
    if is_grf { reader.register(true, reg, 0) } else { Ok(Place::Null) }
}

fn write_whole(writer: &mut Writer, it: &Instruction, send: SendFields, extended: Field) -> Encoded {
    let first = &writer.format.src[0].operand;
    require(!send.ex_bso && send.extended_bits == 0, "extended descriptor")?;
    require(!it.options.serialize, "option Serialize")?;
    run(writer, it.dst.place)?;
    writer.destination(Destination::new(it.dst.place, it.dst.ty, 1), false)?;
    writer.number(first.reg, run(writer, it.src[0].place)?.ok_or("register")?, "register")?;
    writer.number(first.file, FILE_GRF, "register")?;
    if let Some(descriptor) = send.descriptor.immediate() {
        writer.source(1, Source::ud(0), false)?;
        writer.number(extended, send.extended.immediate().ok_or("extended descriptor")?, "extended descriptor")?;
        writer.number(SPLIT.descriptor, descriptor, TOO_LARGE)?;
    } else {
        require(send.extended == Descriptor::Immediate(0), "extended descriptor")?;
        writer.source(1, Source::arf(Arf::Address, 0, Type::UD), false)?;
    }
    writer.option(SPLIT.end_of_thread, send.end_of_thread, "end of thread")
}

fn read_whole(reader: &Reader, it: &mut Instruction, send: &mut SendFields, extended: Field) -> Decoded {
    let (dst, [first, second]) = (&reader.format.dst, &reader.format.src);
    let response = read_run(reader, reader.byte(dst.file) == FILE_GRF, dst.reg)?;
    it.dst = Destination::new(response, reader.register_type(dst.ty)?, 1);
    if reader.byte(first.operand.file) != FILE_GRF {
        return Err(DecodeProblem::Field("payload register"));
    }
    it.src[0].place = reader.register(true, first.operand.reg, 0)?;
    send.descriptor = Descriptor::Address(0);
    if reader.is_full(second.immediate) {
        send.descriptor = Descriptor::Immediate(reader.get(SPLIT.descriptor) as u32);
        send.extended = Descriptor::Immediate(reader.get(extended) as u32);
    }
    send.end_of_thread = reader.is_set(SPLIT.end_of_thread);
    Ok(())
}

fn write(fields: &Fields, writer: &mut Writer, it: &Instruction, send: SendFields) -> Encoded {
    let (dst_reg, first_reg) = (writer.format.dst.reg, writer.format.src[0].operand.reg);
    let second = if it.opcode.form() == Form::SplitSend { it.src[1].place } else { Place::Null };
    for (is_grf, reg, place) in
        [(fields.response_is_grf, dst_reg, it.dst.place), (fields.second_is_grf, fields.second_reg, second)]
    {
        let first = run(writer, place)?;
        writer.option(is_grf, first.is_some(), "register")?;
        writer.number(reg, first.unwrap_or(0), "register")?;
    }
    if fields.response_type.exists() {
        writer.register_type(fields.response_type, it.dst.ty)?;
    }
    writer.option(fields.end_of_thread, send.end_of_thread, "end of thread")?;
    writer.option(fields.serialize, it.options.serialize, "option Serialize")?;
    match send.descriptor {
        Descriptor::Immediate(bits) => writer.number(fields.descriptor, bits, TOO_LARGE)?,
        Descriptor::Address(_) => writer.option(fields.descriptor_in_a0, true, "descriptor")?,
    }
    let has_length = write_extended(fields, writer, send)?;

    if let Place::Arf { reg: Arf::Scalar, byte } = it.src[0].place {
        // A gathering send has one payload, and the other's length says where in s0 its list starts.
        require(it.opcode.form() == Form::Send, "second payload")?;
        require(byte.is_multiple_of(2), "sub-register")?;
        writer.number(first_reg, writer.register(it.src[0].place)?.1, "register")?;
        return writer.number(fields.second_length, byte / 2, "sub-register");
    }
    let first = run(writer, it.src[0].place)?;
    require(first.is_some() || fields.first_is_grf.exists(), "register")?;
    writer.option(fields.first_is_grf, first.is_some() && fields.first_is_grf.exists(), "register")?;
    writer.number(first_reg, first.unwrap_or(0), "register")?;
    if has_length {
        writer.number(fields.second_length, send.second_length, "second payload length")?;
    }
    Ok(())
}

/// It says whether the instruction, and not a0, must hold the length of the second payload.
fn write_extended(fields: &Fields, writer: &mut Writer, send: SendFields) -> Encoded<bool> {
    const PART: &str = "extended descriptor";
    let index = match send.extended {
        Descriptor::Immediate(bits) => {
            require(!send.ex_bso && send.extended_bits == 0, PART)?;
            return writer.number(fields.extended, bits, PART).map(|()| true);
        }
        Descriptor::Address(index) => index,
    };
    writer.option(fields.extended_in_a0, true, PART)?;
    writer.number(fields.extended_index, index, PART)?;
    writer.number(fields.extended_bits, send.extended_bits, PART)?;
    let implied = fields.ex_bso_implied == Some(send.sfid);
    require(implied || fields.ex_bso.get(writer.word) == 0, PART)?;
    writer.option(fields.ex_bso, send.ex_bso && !implied, PART)?;
    Ok(send.ex_bso || implied)
}

fn read(fields: &Fields, reader: &Reader, it: &mut Instruction, send: &mut SendFields) -> Decoded {
    let (dst_reg, first_reg) = (reader.format.dst.reg, reader.format.src[0].operand.reg);
    it.dst.place = read_run(reader, reader.is_set(fields.response_is_grf), dst_reg)?;
    if fields.response_type.exists() {
        it.dst.ty = reader.register_type(fields.response_type)?;
    }
    it.options.serialize = reader.is_set(fields.serialize);
    send.end_of_thread = reader.is_set(fields.end_of_thread);
    send.descriptor = if reader.is_set(fields.descriptor_in_a0) {
        Descriptor::Address(0)
    } else {
        Descriptor::Immediate(reader.get(fields.descriptor) as u32)
    };
    if reader.is_set(fields.extended_in_a0) {
        let (implied, mut rest) = (fields.ex_bso_implied == Some(send.sfid), reader.word);
        if !implied {
            fields.ex_bso.set(&mut rest, 0);
        }
        send.extended = Descriptor::Address(reader.byte(fields.extended_index));
        send.extended_bits = fields.extended_bits.get(rest) as u32;
        send.ex_bso = implied || reader.is_set(fields.ex_bso);
    } else {
        send.extended = Descriptor::Immediate(reader.get(fields.extended) as u32);
    }

    let length = reader.byte(fields.second_length);
    it.src[0].place = reader.register(reader.is_full(fields.first_is_grf), first_reg, 0)?;
    it.src[1].place = read_run(reader, reader.is_set(fields.second_is_grf), fields.second_reg)?;
    match &mut it.src[0].place {
        Place::Arf { reg: Arf::Scalar, byte } if !reader.is_set(fields.second_is_grf) => *byte = 2 * length,
        Place::Arf { .. } => return Err(DecodeProblem::Field("payload register")),
        _ if send.known_second_length().is_some() => send.second_length = length,
        _ => {}
    }
    Ok(())
}
