//! Emits the messages whose header and lane values lie in one run of registers, as `join_payloads` arranged them.

use genlab_isa::{Destination, Envelope, Instruction, Source, Type};

use super::Emitter;
use super::operands::{Chunk, Operands};
use crate::mir::{Header, Inst, Send, Src};

/// The dword of a typed message's header that has a bit for each lane that may take part.
const LANE_MASK_DWORD: u8 = 7;

impl Emitter<'_> {
    fn header_grfs(&self, source: Src) -> u8 {
        self.placed.function.grfs(source.reg().expect("a header is a thread value")) as u8
    }

    pub(super) fn write_header(&mut self, header: Header, source: Src, grf: u8, operands: &Operands) {
        let (lanes, dst) = (self.header_grfs(source) * self.grid.grf_lanes(), Destination::grf(grf, Type::UD));
        match header {
            Header::Copied => {
                self.push(Instruction::mov(lanes, dst, Source::grf(operands.first_grf(source), Type::UD)).no_mask())
            }
            Header::Sampler { control, state, channels } => self.sampler_header(control, state, channels, grf),
            Header::Typed => {
                self.push(Instruction::mov(lanes, dst, Source::ud(0)).no_mask());
                self.set_dword(grf, LANE_MASK_DWORD, 0xffff);
            }
        }
    }

    /// Writes a header at the end of the tuple's empty first parts. Gives the payload's envelope and its first register.
    pub(super) fn lead_tuple(&mut self, send: Send, piece: u8, inst: &Inst, operands: &Operands) -> (Envelope, u8) {
        let (headers, tuple) = inst.srcs.split_at(send.headers.into());
        let (source, size) = (headers[usize::from(piece) % headers.len()], self.grid.piece_grfs());
        let unused = self.header_grfs(source).next_multiple_of(size) - self.header_grfs(source);
        let first = tuple[0].reg().expect("a payload is in registers");
        let grf = operands.grf(first, piece * self.grid.piece().lanes()) + unused;
        self.write_header(send.joined.expect("the header is part of the tuple"), source, grf, operands);
        (Envelope::new(send.message, tuple.len() as u8 * size - unused, 0).with_header(), grf)
    }

    pub(super) fn join_payload(&mut self, header: Header, first: u8, inst: &Inst, operands: &Operands) {
        let (grf, chunk) =
            (operands.grf(inst.defs[0], 0), Chunk { first, size: self.grid.piece().lanes(), masked: true });
        self.write_header(header, inst.srcs[0], grf, operands);
        let places = (grf + self.header_grfs(inst.srcs[0])..).step_by(self.grid.piece_grfs().into());
        for (&src, grf) in inst.srcs[1..].iter().zip(places) {
            let gather = Instruction::mov(chunk.size, Destination::grf(grf, src.ty), operands.source(src, chunk));
            self.push(chunk.confine(gather));
        }
    }
}
