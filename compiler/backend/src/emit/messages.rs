//! Emits messages and their headers.

use genlab_isa::{Destination, Envelope, Instruction, Message, Opcode, Source, Type};

use super::operands::{Chunk, Operands};
use super::{Emitter, Item};
use crate::mir::{Inst, Send, Src};

/// The bits of r0 that a header needs: the barrier's ID, and the size and base of scratch.
const BARRIER_ID: (u8, u32) = (2, 0x8f00_0000);
const SCRATCH_SIZE: (u8, u32) = (3, 0xf);
const SCRATCH_BASE: (u8, u32) = (5, 0xffff_fc00);
const OWORD_BYTES: u32 = 16;

impl Emitter<'_> {
    pub(super) fn send(&mut self, send: Send, inst: &Inst, operands: &Operands) {
        let (first, second) = inst.srcs.split_at(send.split.into());
        let length = |values: usize| values as u8 * self.placed.file.piece_grfs();
        let envelope = if send.header {
            Envelope::new(send.message, 1, length(second.len())).with_header()
        } else {
            Envelope::new(send.message, length(first.len()), length(second.len()))
        };
        let envelope = envelope.with_response_length(length(inst.defs.len()));
        for chunk in Chunk::split(self.placed.function.lanes(), 16) {
            let start = |payload: &[Src]| Some(operands.grf(payload.first()?.reg()?, chunk.first));
            let response = inst.defs.first().map(|&def| operands.grf(def, chunk.first));
            let payload = start(first).expect("a message has a payload in registers");
            let instruction = Instruction::send(chunk.size, envelope, response, payload, start(second));
            self.push_access(chunk.confine(instruction), send.access);
        }
    }

    pub(super) fn narrow_send(&mut self, send: Send, inst: &Inst, operands: &Operands) {
        let (payload, response) = (inst.srcs.len() as u8, inst.defs.len() as u8);
        let area = |chunk: Chunk| {
            operands.temp(inst) + if response > 0 { chunk.first / 8 % 2 * payload.max(response) } else { 0 }
        };
        let chunks: Vec<Chunk> = Chunk::split(self.placed.function.lanes(), 8).collect();
        for pair in chunks.chunks(2) {
            for &chunk in pair {
                for (grf, &src) in (area(chunk)..).zip(&inst.srcs) {
                    self.push(chunk.confine(Instruction::mov(
                        8,
                        Destination::grf(grf, src.ty),
                        operands.source(src, chunk),
                    )));
                }
                let mut message = send.message;
                if let Message::TypedRead { high, .. }
                | Message::TypedWrite { high, .. }
                | Message::TypedAtomic { high, .. } = &mut message
                {
                    *high = chunk.first % 16 != 0;
                }
                let reply = (response > 0).then(|| area(chunk));
                let instruction = Instruction::send(8, Envelope::new(message, payload, 0), reply, area(chunk), None);
                self.push_access(chunk.confine(instruction), send.access);
            }
            for &chunk in pair {
                for (grf, &def) in (area(chunk)..).zip(&inst.defs) {
                    let dst = operands.destination(def, Type::UD, 0, chunk);
                    self.push(chunk.confine(Instruction::mov(8, dst, Source::grf(grf, Type::UD))));
                }
            }
        }
    }

    /// The header is built where the response will land.
    pub(super) fn block_load(&mut self, surface: u8, offset: u32, inst: &Inst, operands: &Operands) {
        let (grf, owords) = (operands.grf(inst.defs[0], 0), self.placed.function.dwords(inst.defs[0]) as u8 / 4);
        self.header(grf, &[]);
        if offset != 0 {
            self.push(
                Instruction::mov(1, Destination::scalar(grf, 2, Type::UD), Source::ud(offset / OWORD_BYTES)).no_mask(),
            );
        }
        let envelope = Envelope::new(Message::ConstantBlockRead { surface, owords }, 1, 0);
        self.push(Instruction::send(8, envelope, Some(grf), grf, None).no_mask());
    }

    pub(super) fn scratch_header(&mut self, grf: u8) {
        self.header(grf, &[SCRATCH_SIZE, SCRATCH_BASE]);
    }

    pub(super) fn barrier(&mut self, grf: u8) {
        self.header(grf, &[BARRIER_ID]);
        let signal = Instruction::send(8, Envelope::new(Message::Barrier, 1, 0), None, grf, None).no_mask();
        self.items.push(Item::Pinned(vec![signal, Instruction::wait()]));
    }

    /// With a register for the reply, it waits for that by reading it.
    pub(super) fn fence(&mut self, reply: Option<u8>) {
        let envelope = Envelope::new(Message::Fence { commit: true }, 1, 0);
        let code = reply.into_iter().flat_map(|grf| {
            [
                Instruction::send(8, envelope, Some(grf), 0, None),
                Instruction::mov(8, Destination::NULL, Source::grf(grf, Type::UD)),
            ]
        });
        self.items.push(Item::Pinned(code.map(Instruction::no_mask).collect()));
    }

    /// The next thread's payload may already be arriving in r0, so a copy of it is sent.
    pub(super) fn end_thread(&mut self) {
        let grf = self.placed.file.last_grf();
        self.push(Instruction::mov(8, Destination::grf(grf, Type::UD), Source::grf(0, Type::UD)).no_mask());
        let end = Instruction::send(8, Envelope::new(Message::EndOfThread, 1, 0), None, grf, None);
        self.items.push(Item::Pinned(vec![end.no_mask().end_of_thread()]));
    }

    /// Zeros, but for the given bits of the given dwords of r0.
    fn header(&mut self, grf: u8, fields: &[(u8, u32)]) {
        self.push(Instruction::mov(8, Destination::grf(grf, Type::UD), Source::ud(0)).no_mask());
        for &(dword, mask) in fields {
            let sources = [Source::scalar(0, dword, Type::UD), Source::ud(mask)];
            self.push(Instruction::alu(Opcode::And, 1, Destination::scalar(grf, dword, Type::UD), &sources).no_mask());
        }
    }
}
