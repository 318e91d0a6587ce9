//! Emits what the allocator added: moves, swaps, spills, fills and rematerialisations.
//!
//! Spill slots follow the private arrays in scratch. Spills are scratch block writes in dword mode,
//! which honours the execution mask. Fills are the matching reads or, on a device that does not trust
//! those with the mask, NoMask reads that are staged wherever parked lanes have data in their slot.
//! Where there is a load/store cache, the messages are those of `lsc.rs`.

use cranelift_entity::EntityRef;
use genlab_isa::{Destination, Envelope, Fills, Instruction, LscOp, Message, Opcode, Source, Type};

use super::Emitter;
use super::arithmetic::widest;
use super::operands::{Chunk, Operands};
use crate::Error;
use crate::mir::{Access, Memory, Op};
use crate::placed::Placed;
use crate::problem::{Allocation, Edit, Location, Slot, SpillSlot, Value};

pub(super) fn check_scratch_fits(placed: &Placed, allocation: &Allocation) -> Result<(), Error> {
    let target = placed.function.target;
    let (slots, bytes) = (allocation.spill_slot_count(), |grfs: u32| grfs as usize * target.grf_bytes);
    if slots > 0 && placed.scratch_grfs(slots) > target.spill_reach {
        let (needed, most) = (bytes(placed.scratch_grfs(slots)), bytes(target.spill_reach));
        return Err(Error::Limit(format!(
            "spills and private arrays take {needed} bytes per thread, but spill messages reach {most}"
        )));
    }
    Ok(())
}

impl Emitter<'_> {
    pub(super) fn edit(&mut self, edit: Edit) {
        match edit {
            Edit::Move { from, to } => self.copy(from, to),
            Edit::Swap(a, b) if self.undefined.holds(a) => self.copy(b, a),
            Edit::Swap(a, b) if self.undefined.holds(b) => self.copy(a, b),
            Edit::Swap(a, b) => {
                [(a, b), (b, a), (a, b)].into_iter().for_each(|(to, from)| self.combine(Opcode::Xor, to, &[to, from]))
            }
            Edit::Spill { from, to } => self.spill(from, to),
            Edit::Fill { from, to } => self.fill(from, to),
            Edit::Remat { value, to } => self.rematerialise(value, to),
            _ => unreachable!("the backend cannot emit `{edit}`"),
        }
        self.undefined.follow(edit);
    }

    pub(super) fn copy(&mut self, from: Slot, to: Slot) {
        if from != to {
            self.combine(Opcode::Mov, to, &[from]);
        }
    }

    fn combine(&mut self, opcode: Opcode, to: Slot, from: &[Slot]) {
        let file = self.placed.file;
        for chunk in self.pieces() {
            let sources: Vec<Source> =
                from.iter().map(|&slot| Source::grf(file.grf(slot, chunk.first), Type::UD)).collect();
            let dst = Destination::grf(file.grf(to, chunk.first), Type::UD);
            self.push(chunk.confine(Instruction::alu(opcode, chunk.size, dst, &sources)));
            self.counts.copies += 1;
        }
    }

    fn spill(&mut self, from: Slot, to: SpillSlot) {
        let file = self.placed.file;
        for chunk in self.pieces() {
            let (offset, grfs) = (self.offset(to, chunk), self.grid.piece_grfs());
            self.counts.spills += 1;
            if self.target.features.lsc {
                self.move_spill(LscOp::Store, file.grf(from, chunk.first), offset, chunk);
                continue;
            }
            let (message, data) =
                (Message::ScratchWrite { offset, grfs, dword_mode: true }, file.grf(from, chunk.first));
            let store = if self.device.split_sends {
                self.target.send(chunk.size, Envelope::new(message, 1, grfs), None, 0, Some(data))
            } else {
                assert!(self.placed.function.spill_data.is_some(), "the registers after r0 are not reserved");
                let stage = Instruction::mov(chunk.size, Destination::grf(1, Type::UD), Source::grf(data, Type::UD));
                self.push(chunk.confine(stage));
                self.target.send(chunk.size, Envelope::new(message, 1 + grfs, 0), None, 0, None)
            };
            self.push_access(chunk.confine(store), Access::Write(Memory::Spill(offset)));
        }
    }

    fn fill(&mut self, from: SpillSlot, to: Slot) {
        let (file, masked) = (self.placed.file, self.device.fills == Fills::Masked);
        for chunk in self.pieces() {
            let stage = self.staging_for(chunk);
            let (offset, grfs, target) = (self.offset(from, chunk), self.grid.piece_grfs(), file.grf(to, chunk.first));
            if self.target.features.lsc {
                self.move_spill(LscOp::Load, stage.unwrap_or(target), offset, Chunk { masked, ..chunk });
            } else {
                let envelope = Envelope::new(Message::ScratchRead { offset, grfs, dword_mode: masked }, 1, 0);
                let load = self.target.send(chunk.size, envelope, Some(stage.unwrap_or(target)), 0, None);
                self.push_access(Chunk { masked, ..chunk }.confine(load), Access::Read(Memory::Spill(offset)));
            }
            self.counts.fills += 1;
            if let Some(stage) = stage {
                let settle =
                    Instruction::mov(chunk.size, Destination::grf(target, Type::UD), Source::grf(stage, Type::UD));
                self.push(chunk.confine(settle));
            }
        }
    }

    /// Where the fill under way must land first, if anywhere. It takes the register that has rested longest, so that
    /// neighbouring fills do not wait for each other.
    fn staging_for(&mut self, chunk: Chunk) -> Option<u8> {
        let Placed { file, function, addresses, .. } = self.placed;
        let spare = self.staged.get(&self.next_edit)?.iter().map(|slot| file.grf(slot, chunk.first));
        let reserved = function.staging.iter().map(|&reg| (u32::from(addresses[reg]) / self.grid.grf_dwords()) as u8);
        let grf = reserved.chain(spare).min_by_key(|&grf| self.last_staged[usize::from(grf)]);
        let grf = grf.expect("registers are reserved if a fill has no spare slot");
        self.last_staged[usize::from(grf)] = self.counts.fills + 1;
        Some(grf)
    }

    fn rematerialise(&mut self, value: Value, to: Slot) {
        let Placed { function, problem, .. } = self.placed;
        let def = problem.values[value].def;
        let block = problem.insts[def].block;
        let inst = &function.blocks[block].insts[def.index() - problem.blocks[block].label().index()];
        self.undefined.set(Location::Slot(to), inst.op == Op::Undefined);
        if inst.op == Op::Undefined {
            return;
        }
        let Op::Alu(alu) = inst.op else { unreachable!("only arithmetic is marked for rematerialisation") };
        self.alu(alu, inst, &Operands::with_result(self.placed, value, to));
        self.counts.remats += Chunk::split(function.lanes(), widest(alu, self.grid)).count() as u32;
    }

    /// Where a piece of a spill slot lies in scratch, in GRFs.
    fn offset(&self, slot: SpillSlot, chunk: Chunk) -> u16 {
        (self.placed.scratch_grfs(slot.as_u32()) + u32::from(self.grid.grf_offset(chunk.first))) as u16
    }
}
