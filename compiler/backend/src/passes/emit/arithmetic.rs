//! Emits arithmetic, split into as many instructions as the hardware's size limits demand.

use genlab_isa::{Arf, Destination, Flag, Instruction, Opcode, SlotGrid, Source, Type};

use super::Emitter;
use super::operands::{Chunk, Operands};
use crate::mir::{Alu, FlagScope, Inst, Op};

/// The numbers 0 to 7, as a packed vector of nibbles.
pub(super) const FIRST_EIGHT: u64 = 0x7654_3210;

/// The most lanes that one machine instruction of this kind takes.
pub(super) fn widest(alu: Alu, grid: SlotGrid) -> u8 {
    if alu.opcode.is_integer_divide() { grid.grf_lanes() } else { grid.piece().lanes() }
}

impl Emitter<'_> {
    pub(super) fn alu(&mut self, alu: Alu, inst: &Inst, operands: &Operands) {
        let widest = widest(alu, self.grid);
        let build = |dst: Destination, chunk: Chunk| {
            let instruction = Instruction::alu(alu.opcode, chunk.size, dst, &operands.sources(inst, chunk));
            let flag = inst.flag.map_or(Flag::F0_0, |flag| flag.flag);
            let Alu { saturate, condition, truth_table, .. } = alu;
            chunk.confine(Instruction { saturate, condition, truth_table, flag, ..instruction })
        };
        let (null, all_lanes) = (Destination::null(alu.ty), Chunk::split(self.placed.function.lanes(), widest));
        // A flag needs instructions of its own if there is no result, or a scalar must set it for all lanes.
        match (inst.flag.map(|flag| flag.scope), inst.defs.is_empty()) {
            (Some(FlagScope::All), _) => {
                all_lanes.for_each(|chunk| self.push(build(null, Chunk { masked: false, ..chunk })))
            }
            (Some(FlagScope::Active), true) => all_lanes.for_each(|chunk| self.push(build(null, chunk))),
            (Some(FlagScope::First), true) => self.push(build(null, Chunk::ONE)),
            _ => {}
        }
        if let Some(&def) = inst.defs.first() {
            for chunk in operands.chunks(inst, widest) {
                self.push(build(operands.destination(def, alu.ty, 0, chunk), chunk));
            }
        }
    }

    pub(super) fn select(&mut self, invert: bool, inst: &Inst, operands: &Operands) {
        let flag = inst.flag.expect("flags are placed").flag;
        for chunk in operands.pieces(inst) {
            let dst = operands.destination(inst.defs[0], inst.srcs[0].ty, 0, chunk);
            let select = Instruction::alu(Opcode::Sel, chunk.size, dst, &operands.sources(inst, chunk));
            self.push(chunk.confine(select).predicated(flag, invert));
        }
    }

    /// `mul` leaves the product with the second source's low word in the accumulator, which holds
    /// one register of integers, and `mach` or `macl` finishes it.
    pub(super) fn multiply(&mut self, finish: Opcode, inst: &Inst, operands: &Operands) {
        let ty = inst.srcs[0].ty;
        for chunk in operands.chunks(inst, self.grid.grf_lanes()) {
            let partial = [operands.source(inst.srcs[0], chunk), operands.source(inst.srcs[1].typed(Type::UW), chunk)];
            let dst = operands.destination(inst.defs[0], ty, 0, chunk);
            let dword = self.target.implicit_accumulator_byte(dst.place) / 4;
            let accumulator = Destination::arf(Arf::Accumulator(0), dword, ty);
            self.push(chunk.confine(Instruction::alu(Opcode::Mul, chunk.size, accumulator, &partial)));
            let last = Instruction::alu(finish, chunk.size, dst, &operands.sources(inst, chunk));
            // Where there is `macl`, both write the accumulator unasked.
            self.push(Instruction { acc_write: !self.target.features.macl, ..chunk.confine(last) });
        }
    }

    /// Before the thread ends, where the target demands it.
    pub(super) fn clear_accumulator(&mut self) {
        if self.target.features.accumulator_hazard && self.placed.function.insts().any(|inst| inst.op == Op::MulHigh) {
            let clear = Instruction::mov(2 * self.grid.grf_lanes(), Destination::acc(Type::F), Source::f(0.0));
            self.push(clear.no_mask());
        }
    }

    /// The low words come first, since the result may have the source's slot.
    pub(super) fn convert_to_half(&mut self, inst: &Inst, operands: &Operands) {
        for (ty, byte) in [(Type::HF, 0), (Type::UW, 2)] {
            for chunk in operands.pieces(inst) {
                let source = if ty == Type::HF { operands.source(inst.srcs[0], chunk) } else { Source::uw(0) };
                let dst = operands.destination(inst.defs[0], ty, byte, chunk);
                self.push(chunk.confine(Instruction::mov(chunk.size, dst, source)));
            }
        }
    }

    pub(super) fn first_lane(&mut self, inst: &Inst, operands: &Operands) {
        let dst = operands.destination(inst.defs[0], Type::UD, 0, Chunk::ONE);
        self.push(Instruction::mov(1, dst, operands.source(inst.srcs[0], Chunk::ONE)).no_mask());
    }

    /// Eight from an immediate, then twice as many with each addition.
    pub(super) fn lane_numbers(&mut self, grf: u8) {
        let first = Source::immediate(Type::UV, FIRST_EIGHT);
        self.push(Instruction::mov(8, Destination::grf(grf, Type::UW), first).no_mask());
        for known in (3..self.grid.lanes().ilog2()).map(|level| 1 << level) {
            let sources = [Source::grf(grf, Type::UW), Source::uw(known.into())];
            self.push(
                Instruction::alu(Opcode::Add, known, self.array_destination(grf, known, Type::UW, 1), &sources)
                    .no_mask(),
            );
        }
    }
}
