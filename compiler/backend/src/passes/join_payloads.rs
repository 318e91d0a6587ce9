//! Where a message has only one payload, puts its header and all its lane values in one run of registers.
//!
//! Lane values alone become one tuple. A header is written without the mask, so it can be part of a tuple only where no
//! lane is parked. There it takes the end of a first part that holds nothing, and the allocator is free to compute the
//! others in place. Elsewhere the whole payload is a thread value, into which the lane values are moved.

use cranelift_entity::SecondaryMap;
use genlab_isa::{Message, Type};

use crate::mir::{Class, Function, Header, Inst, Op, Reg, Send, Src};

pub(crate) fn run(function: &mut Function) {
    let mut sampler_headers: SecondaryMap<Reg, Option<Header>> = SecondaryMap::new();
    for block in function.blocks.keys() {
        // A thread that is fused with another may run a block with all its lanes parked.
        let may_park = !function.blocks[block].converged || function.target.features.fused_eus;
        let mut insts = Vec::with_capacity(function.blocks[block].insts.len());
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            match inst.op {
                Op::SamplerHeader { control, state, channels } => {
                    sampler_headers[inst.defs[0]] = Some(Header::Sampler { control, state, channels });
                }
                Op::Send(mut send) | Op::NarrowSend(mut send) => {
                    send.joined = header_to_join(function, &mut send, &mut inst, &sampler_headers);
                    inst.op = match inst.op {
                        Op::NarrowSend(_) => Op::NarrowSend(widen_areas(function, send, &inst)),
                        _ if send.headers == 0 => Op::Send(Send { split: inst.srcs.len() as u8, ..send }),
                        _ if may_park => Op::Send(gather(function, send, &mut inst, &mut insts)),
                        _ => Op::Send(lead_tuple(function, send, &mut inst, &mut insts)),
                    };
                }
                _ => {}
            }
            insts.push(inst);
        }
        function.blocks[block].insts = insts;
    }
    function.remove_unread(|def| sampler_headers[def].is_some());
}

/// How to write the message's header, if it has one with lane values after it. One that is made from r0 is made in place.
fn header_to_join(
    function: &Function,
    send: &mut Send,
    inst: &mut Inst,
    sampler_headers: &SecondaryMap<Reg, Option<Header>>,
) -> Option<Header> {
    let r0 = Src::of(function.header);
    if function.target.features.typed_headers && send.message.is_typed() {
        inst.srcs.insert(0, r0);
        (send.headers, send.split) = (1, 1);
        return Some(Header::Typed);
    }
    let first = inst.srcs[0].reg().filter(|_| send.headers > 0 && inst.srcs.len() > send.headers.into())?;
    if let Message::UrbWrite { .. } = send.message {
        // The handles are a dword for each lane, so they can be a lane value anywhere.
        (inst.srcs[0], send.headers) = (Src::vector(first, Type::UD), 0);
        return None;
    }
    Some(sampler_headers[first].inspect(|_| inst.srcs[0] = r0).unwrap_or(Header::Copied))
}

fn header_grfs(function: &Function, inst: &Inst) -> u8 {
    function.grfs(inst.srcs[0].reg().expect("a header is a thread value")) as u8
}

/// A narrow message gathers its payload anyway.
fn widen_areas(function: &mut Function, send: Send, inst: &Inst) -> Send {
    if let (Some(_), Some(temp)) = (send.joined, inst.temp) {
        let (grfs, area) = (function.grfs(temp) as usize, inst.defs.len().max(inst.srcs.len() - 1));
        function.classes[temp] = Class::Grfs((grfs + grfs / area) as u8);
    }
    send
}

fn lead_tuple(function: &mut Function, send: Send, inst: &mut Inst, code: &mut Vec<Inst>) -> Send {
    if send.joined.is_some() {
        for _ in 0..header_grfs(function, inst).div_ceil(function.grid.piece_grfs()) {
            let room = function.classes.push(Class::Lane);
            code.push(Inst { line: inst.line, ..Inst::new(Op::Undefined, [room], []) });
            inst.srcs.insert(send.headers.into(), Src::of(room));
        }
    }
    send
}

/// The payload of each piece takes the place of its header.
fn gather(function: &mut Function, send: Send, inst: &mut Inst, code: &mut Vec<Inst>) -> Send {
    let (Some(header), grid) = (send.joined, function.grid) else { return send };
    let lead = header_grfs(function, inst);
    let sources = std::mem::take(&mut inst.srcs);
    let (headers, data) = sources.split_at(send.headers.into());
    for (piece, &source) in (0..grid.pieces()).zip(headers.iter().cycle()) {
        let payload = function.classes.push(Class::Grfs(lead + data.len() as u8 * grid.piece_grfs()));
        let op = Op::JoinPayload { header, first: piece * grid.piece().lanes() };
        code.push(Inst { line: inst.line, ..Inst::new(op, [payload], std::iter::once(source).chain(data.to_vec())) });
        inst.srcs.push(Src::of(payload));
    }
    Send { headers: grid.pieces(), split: grid.pieces(), joined: None, ..send }
}
