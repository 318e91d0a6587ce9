//! Emits what makes, reads and takes apart packed values, which have a qword for each lane.
//!
//! A register of lanes takes two of qwords, which is the most that an instruction can write.

use genlab_isa::{Condition, Destination, Instruction, Opcode, Region, Source, Type};

use super::Emitter;
use super::operands::{Chunk, Operands};
use crate::mir::{Alu, FlagScope, Inst, Lanes, Origin, Src};

/// The hardware runs an instruction that writes two registers as two halves, and no row may span those.
fn halved(source: Source, chunk: Chunk) -> Source {
    let (width, stride) = (chunk.size / 2, source.region.horizontal);
    if stride == 0 || source.region.width <= width {
        source
    } else {
        source.region(Region::new(width * stride, width, stride))
    }
}

impl Emitter<'_> {
    fn chunk_of(&self, lanes: Lanes) -> Chunk {
        let size = self.grid.grf_lanes();
        match lanes {
            Lanes::From(first) => Chunk { first, size, masked: true },
            Lanes::All => Chunk { first: 0, size, masked: false },
        }
    }

    /// A packed double, or a dword that is converted to one.
    fn packed_source(&self, src: Src, chunk: Chunk, operands: &Operands) -> Source {
        if src.ty == Type::DF {
            Source { negate: src.negate, abs: src.abs, ..Source::grf(operands.first_grf(src), Type::DF) }
        } else if let Origin::Vector { pitch: 8, .. } = src.origin {
            // It holds only this chunk's lanes.
            operands.source(src, Chunk { first: 0, ..chunk })
        } else {
            halved(operands.source(src, chunk), chunk)
        }
    }

    /// Moves a dword of each lane of the chunk to the low or high half of its qword, in the registers from `grf` on.
    pub(super) fn pack_half(&mut self, grf: u8, half: u8, src: Src, chunk: Chunk, operands: &Operands) {
        let (dst, source) = (self.array_destination(grf, half, src.ty, 2), halved(operands.source(src, chunk), chunk));
        self.push(chunk.confine(Instruction::mov(chunk.size, dst, source)));
    }

    pub(super) fn pack(&mut self, lanes: Lanes, inst: &Inst, operands: &Operands) {
        let (grf, first) = (operands.grf(inst.defs[0], 0), self.chunk_of(lanes));
        for (half, &src) in (0..).zip(&inst.srcs) {
            for part in 0..self.placed.function.grfs(inst.defs[0]) as u8 / 2 {
                let chunk = Chunk { first: first.first + part * first.size, ..first };
                self.pack_half(grf + 2 * part, half, src, chunk, operands);
            }
        }
    }

    pub(super) fn packed(&mut self, alu: Alu, lanes: Lanes, inst: &Inst, operands: &Operands) {
        let chunk = self.chunk_of(lanes);
        let dst = self.array_destination(operands.grf(inst.defs[0], 0), 0, alu.ty, 8 / alu.ty.bytes() as u8);
        let sources: Vec<Source> = inst.srcs.iter().map(|&src| self.packed_source(src, chunk, operands)).collect();
        let instruction = Instruction::alu(alu.opcode, chunk.size, dst, &sources);
        self.push(chunk.confine(Instruction { condition: alu.condition, ..instruction }));
    }

    /// A comparison's own result would be packed, so the condition is made from the flag, if anything reads it.
    pub(super) fn packed_compare(&mut self, condition: Condition, inst: &Inst, operands: &Operands) {
        let flag = inst.flag.expect("flags are placed");
        let chunks = self.grf_chunks().take(if flag.scope == FlagScope::First { 1 } else { usize::MAX });
        for (chunk, pair) in chunks.zip(inst.srcs.chunks(2).cycle()) {
            let chunk = Chunk { masked: flag.scope == FlagScope::Active, ..chunk };
            let sources = [pair[0], pair[1]].map(|src| self.packed_source(src, chunk, operands));
            let compare = Instruction::alu(Opcode::Cmp, chunk.size, Destination::null(Type::DF), &sources);
            self.push(chunk.confine(compare).condition(condition, flag.flag));
        }
        let Some(&def) = inst.defs.first() else { return };
        for chunk in operands.pieces(inst) {
            let set = |bits| {
                chunk.confine(Instruction::mov(
                    chunk.size,
                    operands.destination(def, Type::UD, 0, chunk),
                    Source::ud(bits),
                ))
            };
            self.push(set(0));
            self.push(set(!0).predicated(flag.flag, false));
        }
    }

    pub(super) fn unpack(&mut self, high: bool, inst: &Inst, operands: &Operands) {
        for (chunk, &part) in self.grf_chunks().zip(&inst.srcs) {
            let source = self.array_source(operands.first_grf(part), high.into(), Type::UD, 2);
            let dst = operands.destination(inst.defs[0], Type::UD, 0, chunk);
            self.push(chunk.confine(Instruction::mov(chunk.size, dst, source)));
        }
    }
}
