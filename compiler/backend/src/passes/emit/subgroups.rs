//! Emits subgroup operations, which work without the mask on a staged copy of their operand.

use genlab_isa::{Arf, Condition, Destination, Instruction, Opcode, Region, Source, Type};

use super::Emitter;
use super::operands::{Chunk, Operands};
use crate::mir::{Inst, Origin, Scan, Src};

/// The size of a0.
const ADDRESS_WORDS: u8 = 16;

impl Emitter<'_> {
    /// Fills the GRFs from `grf` on with the active lanes' values, and `neutral` for the others.
    pub(super) fn stage(&mut self, value: Src, neutral: u32, grf: u8, operands: &Operands) -> u8 {
        for chunk in self.pieces() {
            self.stage_piece(value, neutral, grf + self.grid.grf_offset(chunk.first), chunk, operands);
        }
        grf
    }

    pub(super) fn stage_piece(&mut self, value: Src, neutral: u32, grf: u8, chunk: Chunk, operands: &Operands) {
        let dst = Destination::grf(grf, Type::UD);
        self.push(Instruction::mov(chunk.size, dst, Source::ud(neutral)).no_mask());
        self.push(chunk.confine(Instruction::mov(chunk.size, dst, operands.source(value, chunk))));
    }

    pub(super) fn ballot(&mut self, invert: bool, inst: &Inst, operands: &Operands) {
        let flag = inst.flag.expect("flags are placed").flag;
        let ty = if self.grid.flags() > 1 { Type::UD } else { Type::UW };
        self.push(Instruction::mov(1, Destination::flag(flag, ty), Source::immediate(ty, 0)).no_mask());
        for chunk in self.pieces() {
            let test = Instruction::mov(chunk.size, Destination::NULL, operands.source(inst.srcs[0], chunk));
            self.push(chunk.confine(test).condition(if invert { Condition::Eq } else { Condition::Ne }, flag));
        }
        self.set_result(inst, operands, |_, _| Source::flag(flag, ty));
    }

    pub(super) fn shuffle(&mut self, inst: &Inst, operands: &Operands) {
        let (grf, lanes) = (self.stage(inst.srcs[0], 0, operands.temp(inst), operands), self.placed.function.lanes());
        if let Origin::Immediate(lane) = inst.srcs[1].origin {
            let value = self.array_source(grf, lane as u8 % lanes, Type::UD, 0);
            return self.set_result(inst, operands, |_, _| value);
        }
        let base = Source::uw(u16::from(grf) * self.target.grf_bytes as u16);
        let (a0, addresses) = (Destination::arf(Arf::Address, 0, Type::UW), Source::arf(Arf::Address, 0, Type::UW));
        let addresses = addresses.region(Region::strided(Type::UW, 1));
        for chunk in Chunk::split(lanes, ADDRESS_WORDS) {
            // The hardware reads the addresses of inactive lanes too.
            self.push(Instruction::mov(chunk.size, a0, base).no_mask());
            let lane = operands.source(inst.srcs[1].typed(Type::UW), chunk);
            let steps = [
                (Opcode::And, lane, Source::uw(u16::from(lanes) - 1)),
                (Opcode::Shl, addresses, Source::uw(2)),
                (Opcode::Add, addresses, base),
            ];
            for (opcode, first, second) in steps {
                self.push(chunk.confine(Instruction::alu(opcode, chunk.size, a0, &[first, second])));
            }
            let dst = operands.destination(inst.defs[0], Type::UD, 0, chunk);
            self.push(chunk.confine(Instruction::mov(chunk.size, dst, Source::indirect_per_lane(0, Type::UD))));
        }
        self.name_scratch();
    }

    pub(super) fn scan(&mut self, scan: Scan, inst: &Inst, operands: &Operands) {
        let lanes = self.placed.function.lanes();
        let grf = self.stage(inst.srcs[0], scan.identity, operands.temp(inst) + u8::from(scan.exclusive), operands);
        if scan.exclusive {
            // Each GRF moves up by one lane, the first taking the identity from the GRF before it.
            let per_grf = self.grid.grf_lanes();
            self.set_dword(grf - 1, per_grf - 1, scan.identity);
            for grf in (grf..grf + self.grid.slot_grfs()).rev() {
                let below = Source::scalar(grf - 1, per_grf - 1, Type::UD).region(Region::new(1, 1, 0));
                self.push(Instruction::mov(per_grf, Destination::grf(grf, Type::UD), below).no_mask());
            }
        }
        let span = scan.cluster.unwrap_or(lanes);
        for step in (0..span.ilog2()).map(|level| 1 << level) {
            self.scan_step(scan, grf, step);
        }
        self.set_result(inst, operands, |this, chunk| match scan.cluster {
            None => this.array_source(grf, chunk.first, Type::UD, 1),
            Some(cluster) => {
                let last = this.array_source(grf, chunk.first / cluster * cluster + cluster - 1, Type::UD, 0);
                if cluster < chunk.size { last.region(Region::new(cluster, cluster, 0)) } else { last }
            }
        });
    }

    /// Each lane with the bit `step` set takes in the last lane of the `step` lanes before its own.
    fn scan_step(&mut self, scan: Scan, grf: u8, step: u8) {
        let (alu, lanes) = (scan.alu, self.placed.function.lanes());
        let combine = |this: &mut Self, count: u8, from: Source, to: u8, stride: u8| {
            if scan.multiplies_by_words(this.target) {
                return this.multiply_in_place(count, from, grf, to, stride);
            }
            let from = if scan.shifts_as_integers(this.target) && stride > 1 {
                let spare = grf + this.grid.slot_grfs();
                let shift = Instruction::mov(
                    count,
                    this.array_destination(spare, to, Type::UD, stride),
                    Source { ty: Type::UD, ..from },
                );
                this.push(shift.no_mask());
                this.array_source(spare, to, alu.ty, stride)
            } else {
                from
            };
            let sources = [from, this.array_source(grf, to, alu.ty, stride)];
            let instruction =
                Instruction::alu(alu.opcode, count, this.array_destination(grf, to, alu.ty, stride), &sources);
            this.push(Instruction { condition: alu.condition, ..instruction }.no_mask());
        };
        // Short steps take one strided instruction for each position in a group. A stride of 8 does not exist, so
        // longer ones take one instruction for each group.
        if step < 4 {
            for Chunk { first, size, .. } in self.pieces() {
                let from = self.array_source(grf, first + step - 1, alu.ty, 2 * step);
                (step..2 * step).for_each(|to| combine(self, size / (2 * step), from, first + to, 2 * step));
            }
        } else {
            for to in (step..lanes).step_by(2 * usize::from(step)) {
                let from = self.array_source(grf, to - 1, alu.ty, 0);
                combine(self, step, from, to, 1);
            }
        }
    }

    /// Multiplies every `stride`th staged dword from `first` on by `factor`, a word at a time. The product with the high
    /// word waits in the registers after the staged ones.
    fn multiply_in_place(&mut self, count: u8, factor: Source, grf: u8, first: u8, stride: u8) {
        let [own, high] = [grf, grf + self.grid.slot_grfs()].map(|grf| {
            (self.array_destination(grf, first, Type::D, stride), self.array_source(grf, first, Type::D, stride))
        });
        let word = |index| self.array_source(grf, 2 * first + index, Type::UW, 2 * stride);
        let steps = [
            (Opcode::Mul, high.0, [factor, word(1)]),
            (Opcode::Mul, own.0, [factor, word(0)]),
            (Opcode::Shl, high.0, [high.1, Source::d(16)]),
            (Opcode::Add, own.0, [own.1, high.1]),
        ];
        for (opcode, dst, sources) in steps {
            self.push(Instruction::alu(opcode, count, dst, &sources).no_mask());
        }
    }

    fn set_result(&mut self, inst: &Inst, operands: &Operands, source: impl Fn(&Self, Chunk) -> Source) {
        for chunk in operands.pieces(inst) {
            let dst = operands.destination(inst.defs[0], Type::UD, 0, chunk);
            self.push(chunk.confine(Instruction::mov(chunk.size, dst, source(self, chunk))));
        }
    }
}
