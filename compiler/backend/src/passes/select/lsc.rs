//! Selects the messages of the load/store cache, and the fences that a thread owes it before it ends.

use genlab_ir::semantics::Op as IrOp;
use genlab_ir::{self as ir, DeviceAccess, Operand, Space, Width};
use genlab_isa::{Lsc, LscElement, LscOp, LscPort, LscShape, LscSurface, Message, Opcode, Type};

use super::Selector;
use super::memory::first_components;
use super::messages::Payload;
use crate::mir::{Access, Alu, Class, Flow, Inst, Memory, Op, Origin, Src};

impl Selector<'_> {
    pub(super) fn has_lsc(&self) -> bool {
        self.function.target.features.lsc
    }

    /// A message for all that an instruction loads, stores or updates. What is volatile must not linger in the L1.
    fn cache_message(
        &self,
        port: LscPort,
        surface: LscSurface,
        op: LscOp,
        width: Width,
        inst: &ir::Inst,
        data: &[Src],
    ) -> Lsc {
        let (count, is_coherent) = match op {
            LscOp::Load => (inst.results.len(), inst.volatile),
            LscOp::Store => (data.len(), inst.volatile),
            LscOp::Atomic { .. } => (1, true),
        };
        let shape = match (port, op) {
            (LscPort::Typed, LscOp::Load | LscOp::Store) => LscShape::Channels(first_components(count)),
            _ => LscShape::Vector(count as u8),
        };
        let element = match width {
            Width::Byte => LscElement::D8U32,
            Width::Word => LscElement::D16U32,
            Width::Dword => LscElement::D32,
        };
        let cache = if is_coherent && port != LscPort::Shared { Lsc::COHERENT } else { 0 };
        Lsc { element, cache, ..Lsc::new(port, op, surface, shape, self.message_simd().lanes()) }
    }

    /// An access to a buffer or to shared memory.
    pub(super) fn lsc_access(
        &mut self,
        space: Space,
        op: LscOp,
        width: Width,
        access: Access,
        inst: &ir::Inst,
        data: &[Src],
    ) {
        let (port, surface) = match space {
            Space::Shared => (LscPort::Shared, LscSurface::Flat),
            _ => (LscPort::Global, LscSurface::Table(self.surface(space))),
        };
        let (base, offset) = self.split_offset(inst.operands[0], surface);
        let (message, address) = (self.cache_message(port, surface, op, width, inst, data), self.aligned(base, width));
        self.send(Message::Lsc(Lsc { offset, ..message }), access, &inst.results, Payload::Lanes(&[address], data));
        self.note_narrow(width, inst);
    }

    /// An access by a 64-bit address. The qwords of a wide atomic are packed a register of lanes at a time.
    pub(super) fn lsc_device_access(&mut self, what: DeviceAccess, access: Access, inst: &ir::Inst) {
        let (returns, data) = (!inst.results.is_empty(), &inst.operands[2..]);
        let (op, width, data) = match what {
            DeviceAccess::Load(width) => (LscOp::Load, width, Vec::new()),
            DeviceAccess::Store(width) => (LscOp::Store, width, self.raw_all(data)),
            DeviceAccess::Atomic(op) => {
                let (op, data) = self.atomic_operands(op, data);
                (LscOp::Atomic { op, returns }, Width::Dword, data)
            }
            DeviceAccess::WideAtomic(op) => {
                (LscOp::Atomic { op: super::memory::machine_atomic(op), returns }, Width::Dword, self.raw_all(data))
            }
        };
        let message =
            Lsc { address_bytes: 8, ..self.cache_message(LscPort::Global, LscSurface::Flat, op, width, inst, &data) };
        let address = [self.aligned(inst.operands[0], width), self.raw(inst.operands[1])];
        if let DeviceAccess::WideAtomic(_) = what {
            let message = Lsc { element: LscElement::D64, lanes: self.function.grid.grf_lanes(), ..message };
            let data = [&address[..], &data].concat();
            return self.send(
                Message::Lsc(message),
                access,
                &inst.results,
                Payload::Narrow { header: None, data: &data },
            );
        }
        self.send(Message::Lsc(message), access, &inst.results, Payload::Lanes(&address, &data));
        self.note_narrow(width, inst);
    }

    pub(super) fn lsc_typed(
        &mut self,
        surface: u8,
        op: LscOp,
        access: Access,
        inst: &ir::Inst,
        coordinates: &[Src],
        data: &[Src],
    ) {
        let message = self.cache_message(LscPort::Typed, LscSurface::Table(surface), op, Width::Dword, inst, data);
        let grid = self.function.grid;
        if self.function.target.features.wide_typed_messages || grid.slot_grfs() == 1 {
            return self.send(Message::Lsc(message), access, &inst.results, Payload::Lanes(coordinates, data));
        }
        let (message, data) = (Lsc { lanes: grid.grf_lanes(), ..message }, [coordinates, data].concat());
        self.send(Message::Lsc(message), access, &inst.results, Payload::Narrow { header: None, data: &data });
    }

    /// An access to the element `start + index` of scratch, where each element has a dword for every lane.
    pub(super) fn lsc_private(&mut self, start: u32, index: Src, memory: Memory, inst: &ir::Inst) {
        let (op, access) = if inst.results.is_empty() {
            (LscOp::Store, Access::Write(memory))
        } else {
            (LscOp::Load, Access::Read(memory))
        };
        let (pitch, lanes) = (4 * u32::from(self.function.lanes()), self.lane_offsets());
        let with = |opcode| Op::Alu(Alu::new(opcode, Type::UD));
        let (mut address, mut constant) = match index.origin {
            Origin::Immediate(index) => (lanes, (start + index) * pitch),
            _ => {
                let pitch_source = Src::immediate(pitch).typed(Type::UW);
                (self.compute(with(Opcode::Mad), [lanes, index, pitch_source]), start * pitch)
            }
        };
        let fits = self.function.target.features.address_offsets && LscSurface::PRIVATE.takes_offset(constant as i32);
        if !fits && constant != 0 {
            address = self.compute(with(Opcode::Add), [address, Src::immediate(std::mem::take(&mut constant))]);
        } else if address == lanes {
            address = self.compute(with(Opcode::Mov), [lanes]);
        }
        let data = self.raw_all(&inst.operands[1..]);
        let message =
            Lsc::new(LscPort::Global, op, LscSurface::PRIVATE, LscShape::Vector(1), self.message_simd().lanes());
        let message = Message::Lsc(Lsc { offset: constant as i32, ..message });
        self.send(message, access, &inst.results, Payload::Lanes(&[address], &data));
    }

    /// The part of an address that a message can add itself. Nothing says how it would treat a sum that wraps round.
    fn split_offset(&self, address: Operand, surface: LscSurface) -> (Operand, i32) {
        match self.definitions.arithmetic(address) {
            Some((IrOp::IAdd, &[base, Operand::Const(offset @ ..0x8000_0000)]))
                if self.function.target.features.address_offsets
                    && offset.is_multiple_of(4)
                    && surface.takes_offset(offset as i32)
                    && self.ranges.as_ref().is_some_and(|ranges| ranges.is_natural(base)) =>
            {
                (base, offset as i32)
            }
            _ => (address, 0),
        }
    }

    /// The IR ignores address bits below the width, and these messages do not.
    fn aligned(&mut self, address: Operand, width: Width) -> Src {
        let ignored = match width {
            Width::Byte => 0,
            Width::Word => 1,
            Width::Dword => 2,
        };
        match address {
            Operand::Const(bits) => Src::immediate(bits >> ignored << ignored),
            _ if self.alignments.as_ref().is_some_and(|known| known.zeros(address) >= ignored) => self.raw(address),
            _ => self
                .compute(Op::Alu(Alu::new(Opcode::And, Type::UD)), [self.raw(address), Src::immediate(!0 << ignored)]),
        }
    }

    /// A byte or a word arrives zero-extended.
    fn note_narrow(&mut self, width: Width, inst: &ir::Inst) {
        if let (&[result], Width::Byte | Width::Word) = (&inst.results[..], width) {
            let ty = if width == Width::Byte { Type::UB } else { Type::UW };
            self.narrow[result] = Some(self.raw(Operand::Value(result)).typed(ty));
        }
    }

    /// Puts fences before the last message, for the writes that could otherwise outlive the thread.
    pub(super) fn fence_last_writes(&mut self) {
        let fences = [(self.leaves_shared_writes(), Op::SharedFence), (self.needs_final_fence, Op::Fence)];
        for (_, op) in fences.into_iter().filter(|&(is_needed, _)| is_needed) {
            let temp = Some(self.function.classes.push(Class::Grfs(1)));
            let fence = Inst { temp, ..Inst::new(op, [], [Src::of(self.function.header)]) };
            let insts = &mut self.block().insts;
            insts.insert(insts.len() - 1, fence);
        }
    }

    /// Whether a write to shared memory may be unfenced at the end, and so land after one of the next workgroup there.
    fn leaves_shared_writes(&self) -> bool {
        if !self.has_lsc() || self.resources.threads() == 1 {
            return false;
        }
        for (block, data) in self.function.blocks.iter().rev() {
            let latest =
                data.insts.iter().rfind(|it| it.op == Op::SharedFence || it.access() == Access::Write(Memory::Shared));
            let always_runs = || self.function.flow.iter().any(|part| matches!(part, Flow::Block(it) if *it == block));
            match latest.map(|inst| inst.op) {
                Some(Op::SharedFence) if always_runs() => return false,
                Some(Op::SharedFence) | None => {}
                Some(_) => return true,
            }
        }
        false
    }
}
