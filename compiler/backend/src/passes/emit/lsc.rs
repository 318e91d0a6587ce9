//! Emits what goes through the load/store cache besides the shader's own messages: spills, fills, blocks and fences.
//!
//! A spill or a fill has an address for each lane, and so is masked like any other access. The addresses are the lanes'
//! offsets, which stay in reserved registers, plus the place of the spill slot. Where the message cannot add that itself,
//! one `add` does: for a fill into the registers that it will fill, and for a spill into more reserved ones, in turn.

use genlab_isa::{
    Arf, Destination, Envelope, Instruction, Lsc, LscOp, LscPort, LscShape, LscSurface, Message, Opcode, Source, Type,
};

use super::Emitter;
use super::arithmetic::FIRST_EIGHT;
use super::messages::SCRATCH_BASE;
use super::operands::Chunk;
use crate::code::Item;
use crate::mir::{Access, Memory, Op, Reg, Send};

/// r0 has the offset of the state of scratch this many bits higher than a0 wants it.
const STATE_SHIFT: u32 = 4;
/// The scopes of fences, and what they do to the L1.
const WORKGROUP: (u8, u8) = (0, 0);
const DEVICE: (u8, u8) = (2, 1);
/// The byte of r0 that counts the workgroup's threads, and the first of the two in a barrier's payload that do.
const THREADS_BYTE: u8 = 11;
const BARRIER_COUNTS_BYTE: u8 = 10;
/// The word before those, and its bit that leaves out threads that have ended.
const BARRIER_FLAGS_WORD: u8 = 4;
const ACTIVE_THREADS_ONLY: u16 = 1 << 8;

impl Emitter<'_> {
    /// Makes a0 name scratch, if the kernel has any. Nothing but a shuffle overwrites that.
    pub(super) fn name_scratch(&mut self) {
        let uses = [
            (LscSurface::PRIVATE, self.placed.function.kernel.private_bytes > 0),
            (LscSurface::SPILLS, self.allocated.allocation.spill_slot_count() > 0),
        ];
        let has_lsc = self.target.features.lsc;
        for dword in
            uses.into_iter().filter_map(|(surface, is_used)| surface.address_dword().filter(|_| is_used && has_lsc))
        {
            let steps = [
                (Opcode::And, [Source::scalar(0, SCRATCH_BASE.0, Type::UD), Source::ud(SCRATCH_BASE.1)]),
                (Opcode::Shr, [Source::arf(Arf::Address, dword, Type::UD), Source::ud(STATE_SHIFT)]),
            ];
            for (opcode, sources) in steps {
                self.push(
                    Instruction::alu(opcode, 1, Destination::arf(Arf::Address, dword, Type::UD), &sources).no_mask(),
                );
            }
        }
    }

    /// Eight from an immediate, then twice as many with each addition.
    pub(super) fn lane_offsets(&mut self, grf: u8, ty: Type, lanes: u8, first: u32) {
        let numbers = Source::immediate(Type::UV, FIRST_EIGHT);
        self.push(Instruction::mov(8, Destination::grf(grf, Type::UW), numbers).no_mask());
        let (dst, offsets) = (Destination::grf(grf, ty), Source::grf(grf, ty));
        self.push(Instruction::alu(Opcode::Shl, 8, dst, &[Source::grf(grf, Type::UW), Source::uw(2)]).no_mask());
        if first != 0 {
            self.push(Instruction::alu(Opcode::Add, 8, dst, &[offsets, Source::ud(first)]).no_mask());
        }
        for known in (3..lanes.ilog2()).map(|level| 1 << level) {
            let (dst, sources) =
                (self.array_destination(grf, known, ty, 1), [offsets, Source::uw(4 * u16::from(known))]);
            self.push(Instruction::alu(Opcode::Add, known, dst, &sources).no_mask());
        }
    }

    /// Stores or loads the lanes of a chunk at `grf`, `offset` GRFs into scratch.
    pub(super) fn move_spill(&mut self, op: LscOp, grf: u8, offset: u16, chunk: Chunk) {
        let (function, addresses) = (&self.placed.function, &self.placed.addresses);
        let start = |reg: Reg| (u32::from(addresses[reg]) / function.grid.grf_dwords()) as u8;
        let (&lanes, spare) = function.spill_addresses.split_first().expect("registers are reserved for spills");
        let (lanes, bytes) = (start(lanes), u32::from(offset) * self.grid.grf_bytes());
        let add = |to, ty, bytes: u32| {
            let sources = [Source::grf(lanes, ty), Source::ud(bytes)];
            Instruction::alu(Opcode::Add, chunk.size, Destination::grf(to, Type::UD), &sources)
        };
        let message = Lsc::new(LscPort::Global, op, LscSurface::SPILLS, LscShape::Vector(1), chunk.size);
        let send = |this: &mut Self, addresses: u8, immediate: u32| {
            let envelope = Lsc { offset: immediate as i32, ..message }.envelope(this.target.grf_bytes);
            let (response, data, access) = match op {
                LscOp::Load => (Some(grf), None, Access::Read(Memory::Spill(offset))),
                _ => (None, Some(grf), Access::Write(Memory::Spill(offset))),
            };
            this.push_access(chunk.confine(this.target.send(chunk.size, envelope, response, addresses, data)), access);
        };
        if !self.target.features.address_offsets {
            let addresses =
                if op == LscOp::Load { grf } else { start(spare[self.counts.spills as usize % spare.len()]) };
            self.push(chunk.confine(add(addresses, Type::UW, bytes)));
            return send(self, addresses, 0);
        }
        // Here the offsets start at the first spill slot. For one that is out of a message's reach, they move there and back.
        let bytes = bytes - function.kernel.private_bytes;
        if message.surface.takes_offset(bytes as i32) {
            return send(self, lanes, bytes);
        }
        self.push(add(lanes, Type::UD, bytes).no_mask());
        send(self, lanes, 0);
        self.push(add(lanes, Type::UD, bytes.wrapping_neg()).no_mask());
    }

    /// The address is put where the response will land.
    pub(super) fn load_transposed(&mut self, surface: u8, offset: u32, grf: u8, dwords: u8) {
        self.set_dword(grf, 0, offset);
        let message =
            Lsc::new(LscPort::Global, LscOp::Load, LscSurface::Table(surface), LscShape::Transposed(dwords), 1);
        self.push(self.target.send(1, message.envelope(self.target.grf_bytes), Some(grf), grf, None).no_mask());
    }

    /// All of the workgroup's threads signal the barrier, and all wait for it.
    pub(super) fn count_barrier_threads(&mut self, grf: u8) {
        let counts = self.array_destination(grf, BARRIER_COUNTS_BYTE, Type::UB, 1);
        self.push(Instruction::mov(2, counts, Source::scalar(0, THREADS_BYTE, Type::UB)).no_mask());
        if self.target.features.active_barriers {
            let flags = Destination::scalar(grf, BARRIER_FLAGS_WORD, Type::UW);
            self.push(Instruction::mov(1, flags, Source::uw(ACTIVE_THREADS_ONLY)).no_mask());
        }
    }

    /// Waits for all loads and atomics, which a fence does not order, then fences each port and waits for its reply.
    pub(super) fn fence_ports(&mut self, is_shared: bool, reply: u8) {
        let is_typed = |op| {
            matches!(op, Op::Send(Send { message, .. }) | Op::NarrowSend(Send { message, .. })
                if matches!(message, Message::Lsc(Lsc { port: LscPort::Typed, .. })))
        };
        let (ports, (scope, flush)): (&[LscPort], _) = match is_shared {
            true => (&[LscPort::Shared], WORKGROUP),
            false if self.placed.function.insts().any(|inst| is_typed(inst.op)) => {
                (&[LscPort::Global, LscPort::Typed], DEVICE)
            }
            false => (&[LscPort::Global], DEVICE),
        };
        let mut code = vec![Instruction::sync(Opcode::SyncAllWr, None)];
        for &port in ports {
            let envelope = Envelope::new(Message::LscFence { port, scope, flush }, 1, 0);
            code.push(self.target.send(1, envelope, Some(reply), 0, None));
        }
        code.push(Instruction::mov(1, Destination::NULL, Source::scalar(reply, 0, Type::UD)));
        self.items.push(Item::Pinned(code.into_iter().map(Instruction::no_mask).collect(), self.provenance));
    }
}
