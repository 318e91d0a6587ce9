//! Emits messages and their headers.

use genlab_isa::{Destination, Envelope, Instruction, Lsc, LscElement, Message, Opcode, Source, Type};

use super::Emitter;
use super::operands::{Chunk, Operands};
use crate::code::Item;
use crate::mir::{Access, Function, Inst, Send};

/// The dword and the bits of r0 that a header needs: the size and base of scratch.
const SCRATCH_SIZE: (u8, u32) = (3, 0xf);
pub(super) const SCRATCH_BASE: (u8, u32) = (5, 0xffff_fc00);
const OWORD_BYTES: u32 = 16;
/// The dword of a header that says what is asked for: an offset, sampler controls or a render target.
pub(super) const CONTROL_DWORD: u8 = 2;
/// The first of the bits in that dword that turn channels of the sampler's response off.
const DISABLED_CHANNELS: u32 = 12;
/// The dword of r0, and of a sampler header, that points to the sampler table.
const SAMPLER_TABLE_DWORD: u8 = 3;
const SAMPLER_TABLE_BITS: u32 = !0x1f;

impl Emitter<'_> {
    pub(super) fn send(&mut self, send: Send, inst: &Inst, operands: &Operands) {
        let (function, grid) = (&self.placed.function, self.grid);
        let (first, second) = inst.srcs.split_at(send.split.into());
        let length = |values: usize| values as u8 * grid.piece_grfs();
        let mut code = Vec::new();
        for (piece, chunk) in self.pieces().enumerate() {
            let (mut message, mut guarded) = (send.message, false);
            if let Message::RenderTargetWrite { upper, .. } = &mut message {
                (*upper, guarded) = (piece > 0, function.tracks_live_pixels);
            }
            let lead = if send.headers > 0 { first[piece % first.len()] } else { first[0] };
            let lead = lead.reg().expect("a payload is in registers");
            let envelope = if send.headers > 0 {
                let envelope = Envelope::new(message, function.grfs(lead) as u8, length(second.len()));
                if send.is_a64() || matches!(message, Message::Lsc(_)) { envelope } else { envelope.with_header() }
            } else {
                Envelope::new(message, length(first.len()), length(second.len()))
            };
            let grf = |reg| operands.grf(reg, chunk.first);
            let (response, rest) =
                (inst.defs.first().copied().map(grf), second.first().and_then(|src| src.reg()).map(grf));
            let (envelope, lead, rest) = if send.joined.is_some() {
                let (envelope, lead) = self.lead_tuple(Send { message, ..send }, piece as u8, inst, operands);
                (envelope, lead, None)
            } else {
                (envelope, grf(lead), rest)
            };
            let envelope = envelope.with_response_length(length(inst.defs.len()));
            let mut instruction = chunk.confine(self.target.send(chunk.size, envelope, response, lead, rest));
            if let (Message::RenderTargetWrite { surface: index @ 1.., .. }, false) = (message, envelope.header)
                && !self.target.features.wide_graphics
            {
                instruction = self.name_target(instruction, index);
            }
            if guarded {
                instruction = instruction.predicated(Function::LIVE_PIXELS, false);
            }
            if send.gathers {
                code.extend(self.gather(instruction, envelope, send, inst, operands));
            } else {
                code.push(instruction);
            }
        }
        if send.ends_thread {
            self.items.push(Item::End(code, self.provenance));
        } else {
            for instruction in code {
                self.push_access(instruction, if instruction.send.is_some() { send.access } else { Access::None });
            }
        }
    }

    /// The temporary holds one or two areas, each for the payload and then the response of one register of lanes. A
    /// header that is joined to the payload stays before it.
    pub(super) fn narrow_send(&mut self, send: Send, inst: &Inst, operands: &Operands) {
        let (header, data) = inst.srcs.split_at(send.headers.into());
        let (payload, response) = (data.len() as u8, inst.defs.len() as u8);
        let (grid, lead) = (self.grid, u8::from(send.joined.is_some()));
        let size = lead + payload.max(response);
        let areas = inst.temp.map_or(1, |temp| self.placed.function.grfs(temp) as u8 / size);
        let area = |chunk: Chunk| operands.temp(inst) + grid.grf_offset(chunk.first) % areas * size + lead;
        // One register of response needs no tuple, so it can land in its slot.
        let is_direct = (send.is_a64() || matches!(send.message, Message::Lsc(_))) && response == 1;
        let data_grfs =
            if let Message::Lsc(it) = send.message { it.envelope(self.target.grf_bytes).second_length } else { 0 };
        let chunks: Vec<Chunk> = self.grf_chunks().collect();
        // So many dwords at the start of the payload, and of the response, are the halves of qwords.
        let (packed, packed_response) = match send.message {
            Message::A64Atomic { wide: true, .. } | Message::Lsc(Lsc { element: LscElement::D64, .. }) => {
                (payload, response)
            }
            Message::A64Atomic { .. } => (2, 0),
            _ if send.is_a64() => (2, 0),
            _ => (0, 0),
        };
        for in_flight in chunks.chunks(areas.into()) {
            for &chunk in in_flight {
                for (index, &src) in (0..packed).zip(data) {
                    self.pack_half(area(chunk) + index / 2 * 2, index % 2, src, chunk, operands);
                }
                for (grf, &src) in (area(chunk)..).zip(data).skip(packed.into()) {
                    let gather =
                        Instruction::mov(chunk.size, Destination::grf(grf, src.ty), operands.source(src, chunk));
                    self.push(chunk.confine(gather));
                }
                let message = for_half(send.message, chunk);
                let (envelope, first, second) = match (header.first(), send.joined) {
                    (Some(&source), Some(header)) => {
                        if grid.grf_offset(chunk.first) < areas {
                            self.write_header(header, source, area(chunk) - lead, operands);
                        }
                        (Envelope::new(message, lead + payload, 0).with_header(), area(chunk) - lead, None)
                    }
                    (Some(&header), None) => (
                        Envelope::new(message, 1, payload).with_header(),
                        operands.first_grf(header),
                        Some(area(chunk)),
                    ),
                    (None, _) => {
                        let addresses = payload - data_grfs;
                        (
                            Envelope::new(message, addresses, data_grfs),
                            area(chunk),
                            (data_grfs > 0).then(|| area(chunk) + addresses),
                        )
                    }
                };
                let reply =
                    inst.defs.first().map(|&def| if is_direct { operands.grf(def, chunk.first) } else { area(chunk) });
                let instruction =
                    self.target.send(chunk.size, envelope.with_response_length(response), reply, first, second);
                self.push_access(chunk.confine(instruction), send.access);
            }
            for &chunk in in_flight.iter().filter(|_| !is_direct) {
                for (index, &def) in (0..).zip(&inst.defs) {
                    let source = if index < packed_response {
                        self.array_source(area(chunk), index, Type::UD, 2)
                    } else {
                        Source::grf(area(chunk) + index, Type::UD)
                    };
                    let dst = operands.destination(def, Type::UD, 0, chunk);
                    self.push(chunk.confine(Instruction::mov(chunk.size, dst, source)));
                }
            }
        }
    }

    pub(super) fn sampler_header(&mut self, control: u32, state: u32, channels: u8, grf: u8) {
        let disabled = if self.target.features.header_picks_channels { 0xf << channels & 0xf } else { 0 };
        self.copy_grf(0, grf);
        self.set_dword(grf, CONTROL_DWORD, control | disabled << DISABLED_CHANNELS);
        let clear_flags = self.target.features.sampler_header_flags.then_some((Opcode::And, SAMPLER_TABLE_BITS));
        let mut from = 0;
        for (opcode, bits) in clear_flags.into_iter().chain((state != 0).then_some((Opcode::Add, state))) {
            let sources = [Source::scalar(from, SAMPLER_TABLE_DWORD, Type::UD), Source::ud(bits)];
            let table = Destination::scalar(grf, SAMPLER_TABLE_DWORD, Type::UD);
            self.push(Instruction::alu(opcode, 1, table, &sources).no_mask());
            from = grf;
        }
    }

    /// The header is built where the response will land.
    pub(super) fn block_load(&mut self, surface: u8, offset: u32, inst: &Inst, operands: &Operands) {
        let (grf, owords) = (operands.grf(inst.defs[0], 0), self.placed.function.dwords(inst.defs[0]) as u8 / 4);
        if self.target.features.lsc {
            return self.load_transposed(surface, offset, grf, 4 * owords);
        }
        self.header(grf, &[]);
        if offset != 0 {
            self.set_dword(grf, CONTROL_DWORD, offset / OWORD_BYTES);
        }
        let envelope = Envelope::new(Message::ConstantBlockRead { surface, owords }, 1, 0);
        self.push(self.target.send(self.grid.grf_lanes(), envelope, Some(grf), grf, None).no_mask());
    }

    pub(super) fn scratch_header(&mut self, grf: u8) {
        self.header(grf, &[SCRATCH_SIZE, SCRATCH_BASE]);
    }

    pub(super) fn barrier(&mut self, grf: u8) {
        if self.target.features.lsc {
            self.header(grf, &[]);
            self.count_barrier_threads(grf);
        } else {
            self.header(grf, &[(CONTROL_DWORD, self.target.features.barrier_id)]);
        }
        let signal =
            self.target.send(self.grid.grf_lanes(), Envelope::new(Message::Barrier, 1, 0), None, grf, None).no_mask();
        self.items.push(Item::Pinned(vec![signal, Instruction::wait()], self.provenance));
    }

    /// With a register for the reply, it waits for that by reading it.
    pub(super) fn fence(&mut self, message: Message, reply: Option<u8>) {
        let envelope = Envelope::new(message, 1, 0);
        let code = reply.into_iter().flat_map(|grf| {
            [
                self.target.send(self.grid.grf_lanes(), envelope, Some(grf), 0, None),
                Instruction::mov(self.grid.grf_lanes(), Destination::NULL, Source::grf(grf, Type::UD)),
            ]
        });
        let code = code.map(Instruction::no_mask).collect();
        self.items.push(Item::Pinned(code, self.provenance));
    }

    /// The next thread's payload may already be arriving in r0, so a copy of it is sent.
    pub(super) fn end_thread(&mut self) {
        let grf = self.placed.file.end_grf();
        self.copy_grf(0, grf);
        let end = self.target.send(self.grid.grf_lanes(), Envelope::new(Message::EndOfThread, 1, 0), None, grf, None);
        self.items.push(Item::End(vec![end.no_mask()], self.provenance));
    }

    pub(super) fn copy_grf(&mut self, from: u8, to: u8) {
        self.push(
            Instruction::mov(self.grid.grf_lanes(), Destination::grf(to, Type::UD), Source::grf(from, Type::UD))
                .no_mask(),
        );
    }

    pub(super) fn set_dword(&mut self, grf: u8, dword: u8, bits: u32) {
        self.push(Instruction::mov(1, Destination::scalar(grf, dword, Type::UD), Source::ud(bits)).no_mask());
    }

    /// Zeros, but for the given bits of the given dwords of r0.
    fn header(&mut self, grf: u8, fields: &[(u8, u32)]) {
        self.push(Instruction::mov(self.grid.grf_lanes(), Destination::grf(grf, Type::UD), Source::ud(0)).no_mask());
        for &(dword, mask) in fields {
            let sources = [Source::scalar(0, dword, Type::UD), Source::ud(mask)];
            self.push(Instruction::alu(Opcode::And, 1, Destination::scalar(grf, dword, Type::UD), &sources).no_mask());
        }
    }
}

/// A typed message must say which half of a piece it serves.
fn for_half(mut message: Message, chunk: Chunk) -> Message {
    if let Message::TypedRead { high, .. } | Message::TypedWrite { high, .. } | Message::TypedAtomic { high, .. } =
        &mut message
    {
        *high = !chunk.first.is_multiple_of(2 * chunk.size);
    }
    message
}
