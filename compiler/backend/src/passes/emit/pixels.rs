//! Emits what only fragment shaders do. The lanes that are live are kept in a reserved flag.

use genlab_isa::{
    Arf, Condition, Descriptor, Destination, Flag, Instruction, Opcode, PayloadContent, Region, Source, Type,
};

use super::Emitter;
use super::messages::CONTROL_DWORD;
use super::operands::{Chunk, Operands};
use crate::mir::{Function, Inst, Src};
use crate::passes::select::pixel_header_byte;

/// Where a pixel header has the coverage mask, and the first quad's x, in words.
const COVERAGE_WORD: u8 = 14;
const FIRST_X_WORD: u8 = 4;
/// What the lanes of two quads add to their quad's x, and to its y, as packed vectors.
const WITHIN_QUAD: [u64; 2] = [0x1010_1010, 0x1100_1100];
/// Where an extended descriptor has a render target's index, and the dword of a0 that holds such a descriptor.
const TARGET_INDEX_SHIFT: u32 = 12;
const EXTENDED_DWORD: u8 = 2;

impl Emitter<'_> {
    pub(super) fn interpolate(&mut self, inst: &Inst, operands: &Operands) {
        for (chunk, &set) in operands.chunks(inst, PayloadContent::HALF_LANES).into_iter().zip(&inst.srcs[1..]) {
            let sources = [operands.source(inst.srcs[0], chunk), Source::grf(operands.first_grf(set), Type::F)];
            let dst = operands.destination(inst.defs[0], Type::F, 0, chunk);
            self.push(chunk.confine(Instruction::alu(Opcode::Pln, chunk.size, dst, &sources)));
        }
    }

    pub(super) fn barycentric(&mut self, v: bool, inst: &Inst, operands: &Operands) {
        for chunk in self.grf_chunks() {
            let (half, lane) = (chunk.first / PayloadContent::HALF_LANES, chunk.first % PayloadContent::HALF_LANES);
            let grf = operands.first_grf(inst.srcs[usize::from(half)]) + 2 * self.grid.grf_offset(lane) + u8::from(v);
            let dst = operands.destination(inst.defs[0], Type::UD, 0, chunk);
            self.push(chunk.confine(Instruction::mov(chunk.size, dst, Source::grf(grf, Type::UD))));
        }
    }

    /// Puts a render target's index in the extended descriptor of a write that has no header, by way of a0 if need be.
    pub(super) fn name_target(&mut self, mut write: Instruction, index: u8) -> Instruction {
        let (Some(fields), bits) = (&mut write.send, u32::from(index & 7) << TARGET_INDEX_SHIFT) else { return write };
        if self.target.features.wide_extended_descriptor {
            fields.extended = Descriptor::Immediate(bits);
        } else {
            let whole = Source::ud(bits | u32::from(fields.sfid.0));
            self.push(Instruction::mov(1, Destination::arf(Arf::Address, EXTENDED_DWORD, Type::UD), whole).no_mask());
            (fields.extended, write.opcode) = (Descriptor::Address(EXTENDED_DWORD), Opcode::Sendsc);
        }
        write
    }

    pub(super) fn join(&mut self, inst: &Inst, operands: &Operands) {
        for (chunk, &half) in operands.chunks(inst, PayloadContent::HALF_LANES).into_iter().zip(&inst.srcs) {
            let dst = operands.destination(inst.defs[0], Type::UD, 0, chunk);
            self.push(chunk.confine(Instruction::mov(
                chunk.size,
                dst,
                Source::grf(operands.first_grf(half), Type::UD),
            )));
        }
    }

    pub(super) fn pixel_coordinate(&mut self, y: bool, inst: &Inst, operands: &Operands) {
        for (half, &pixels) in (0..).zip(&inst.srcs) {
            let quads = self.pixel_word(pixels, FIRST_X_WORD + u8::from(y), operands);
            let sources =
                [quads.region(Region::new(2, 4, 0)), Source::immediate(Type::UV, WITHIN_QUAD[usize::from(y)])];
            let lanes = self.placed.function.lanes().min(PayloadContent::HALF_LANES);
            let dst = self.array_destination(operands.grf(inst.defs[0], 0), half * lanes, Type::UW, 1);
            self.push(Instruction::alu(Opcode::Add, lanes, dst, &sources).no_mask());
        }
    }

    fn pixel_word(&self, pixels: Src, word: u8, operands: &Operands) -> Source {
        operands.source(pixels.part(Type::UW, pixel_header_byte(self.target) + 2 * u16::from(word)), Chunk::ONE)
    }

    pub(super) fn load_coverage(&mut self, inst: &Inst, operands: &Operands) {
        for (flag, &pixels) in (Function::LIVE_PIXELS.0..).zip(&inst.srcs) {
            let coverage = self.pixel_word(pixels, COVERAGE_WORD, operands);
            self.push(Instruction::mov(1, Destination::flag(Flag(flag), Type::UW), coverage).no_mask());
        }
    }

    /// Only live lanes compare, so a lane that is dead stays so.
    pub(super) fn demote(&mut self, invert: bool, condition: Src, operands: &Operands) {
        let stays = if invert { Condition::Ne } else { Condition::Eq };
        for chunk in self.pieces() {
            let sources = [operands.source(condition, chunk), Source::ud(0)];
            let compare = Instruction::alu(Opcode::Cmp, chunk.size, Destination::NULL, &sources);
            self.push(
                chunk.confine(compare).condition(stays, Function::LIVE_PIXELS).predicated(Function::LIVE_PIXELS, false),
            );
        }
    }

    pub(super) fn is_helper(&mut self, inst: &Inst, operands: &Operands) {
        for chunk in self.pieces() {
            let set = |bits| {
                chunk.confine(Instruction::mov(
                    chunk.size,
                    operands.destination(inst.defs[0], Type::D, 0, chunk),
                    Source::d(bits),
                ))
            };
            self.push(set(-1));
            self.push(set(0).predicated(Function::LIVE_PIXELS, false));
        }
    }

    /// r0, then the pixel header, with the target's index and the mask of the pixels to write.
    pub(super) fn target_header(&mut self, target: u32, half: u8, inst: &Inst, operands: &Operands) {
        let header = operands.grf(inst.defs[0], 0);
        for (grf, &part) in (header..).zip(&inst.srcs[..2]) {
            self.copy_grf(operands.first_grf(part), grf);
        }
        self.set_dword(header, CONTROL_DWORD, target);
        if self.target.features.header_picks_pixels && self.placed.function.tracks_live_pixels {
            let mask = match inst.srcs.get(2) {
                Some(lanes) => operands.source(lanes.part(Type::UW, 2 * u16::from(half)), Chunk::ONE),
                None => Source::flag(Flag(Function::LIVE_PIXELS.0 + half), Type::UW),
            };
            self.push(Instruction::mov(1, Destination::scalar(header + 1, COVERAGE_WORD, Type::UW), mask).no_mask());
        }
    }

    /// Where floats cannot change lanes, integer moves first give each lane its two operands, in the temporary's two pieces.
    pub(super) fn swizzled_derivative(
        &mut self,
        y: bool,
        fine: bool,
        converged: bool,
        inst: &Inst,
        operands: &Operands,
    ) {
        let (grid, value) = (self.grid, inst.srcs[0]);
        let [far, near] = [0, 1].map(|piece| operands.temp(inst) + piece * grid.piece_grfs());
        let in_place = value.plain().filter(|&reg| self.placed.function.is_lane(reg) && converged);
        for chunk in self.pieces() {
            if in_place.is_none() {
                self.stage_piece(value, 0, far, chunk, operands);
            }
            let from = in_place.map_or(far, |reg| operands.grf(reg, chunk.first));
            for (to, corner) in [(near, 0), (far, if y { 2 } else { 1 })] {
                // Rows that repeat within a quad are no one region, so each column is moved by itself.
                let (columns, region) = match (y, fine) {
                    (true, true) => (2, Region::new(4, 2, 0)),
                    (false, true) => (1, Region::new(2, 2, 0)),
                    (_, false) => (1, Region::new(4, 4, 0)),
                };
                for column in 0..columns {
                    let source = Source::scalar(from, corner + column, Type::UD).region(region);
                    let dst = self.array_destination(to, column, Type::UD, columns);
                    self.push(Instruction::mov(chunk.size / columns, dst, source).no_mask());
                }
            }
            let sources = [Source::grf(far, Type::F), Source::grf(near, Type::F).negated()];
            let dst = operands.destination(inst.defs[0], Type::F, 0, chunk);
            self.push(chunk.confine(Instruction::alu(Opcode::Add, chunk.size, dst, &sources)));
        }
    }

    pub(super) fn derivative(&mut self, y: bool, fine: bool, inst: &Inst, operands: &Operands) {
        let staged = inst.temp.map(|_| self.stage(inst.srcs[0], 0, operands.temp(inst), operands));
        // Rows that repeat within a quad cannot be written as one region, so that form goes quad by quad.
        let grid = self.grid;
        let (widest, region) = match (y, fine) {
            (true, true) => (4, Region::new(0, 2, 1)),
            (false, true) => (grid.piece().lanes(), Region::new(2, 2, 0)),
            (_, false) => (grid.piece().lanes(), Region::new(4, 4, 0)),
        };
        for chunk in Chunk::split(self.placed.function.lanes(), widest) {
            let grf = staged.map_or_else(
                || operands.grf(inst.srcs[0].plain().expect("it is a lane value"), chunk.first),
                |temp| temp + grid.grf_offset(chunk.first),
            );
            let at = |lane: u8| Source::scalar(grf, grid.dword_in_grf(chunk.first) + lane, Type::F).region(region);
            let sources = [at(if y { 2 } else { 1 }), at(0).negated()];
            let dst = operands.destination(inst.defs[0], Type::F, 0, chunk);
            self.push(chunk.confine(Instruction::alu(Opcode::Add, chunk.size, dst, &sources)));
        }
    }
}
