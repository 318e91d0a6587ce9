//! Selects accesses to buffers, shared memory and private arrays.

use genlab_ir::semantics::AtomicOp;
use genlab_ir::{self as ir, BufferId, BufferKind, DeviceAccess, Operand, Space, Variable, Width};
use genlab_isa::{
    self as isa, Condition, LscOp, Message, Opcode, Resource, SURFACE_SCRATCH, SURFACE_SHARED, Simd, Type,
};

use super::Selector;
use super::messages::Payload;
use super::resources::descriptor;
use crate::mir::{Access, Alu, Memory, Op, Origin, Src};

impl Selector<'_> {
    pub(super) fn load(&mut self, space: Space, width: Width, inst: &ir::Inst) {
        if let (Operand::Const(address), Width::Dword, true) = (inst.operands[0], width, self.is_constant(space)) {
            for (component, &result) in (0..).zip(&inst.results) {
                self.sources[result] = Some(self.constant_dword(space, (address & !3).wrapping_add(4 * component)));
            }
            return;
        }
        let access = if inst.volatile {
            self.write_access(space)
        } else {
            self.memory(space).map_or(Access::None, Access::Read)
        };
        if self.has_lsc() {
            return self.lsc_access(space, LscOp::Load, width, access, inst, &[]);
        }
        let (surface, simd) = (self.surface(space), self.message_simd());
        let message = match narrow_bytes(width) {
            Some(bytes) => Message::ByteScatteredRead { surface, simd, bytes },
            None => Message::UntypedRead { surface, simd, components: first_components(inst.results.len()) },
        };

        let address = self.address(inst.operands[0], width);
        self.send(message, access, &inst.results, Payload::Lanes(&[address], &[]));
        self.extend_narrow(width, inst);
    }

    /// A narrow read leaves the dword's upper bytes undefined.
    fn extend_narrow(&mut self, width: Width, inst: &ir::Inst) {
        let Some(bytes) = narrow_bytes(width) else { return };
        let item = self.raw(Operand::Value(inst.results[0])).typed(if bytes == 1 { Type::UB } else { Type::UW });
        self.sources[inst.results[0]] = Some(self.widen(item, inst.results[0]));
    }

    /// A dword at a fixed address is pushed in the payload, or else loaded once for all lanes.
    fn constant_dword(&mut self, space: Space, address: u32) -> Src {
        match self.resource(space) {
            Some(Resource::PushConstants) | None => self.push_constant(address),
            // Only the graphics stages can have parts of buffers pushed.
            Some(buffer @ Resource::Buffer(_)) if self.shader.interface.stage.draw().is_some() => {
                let surface = self.resources.surface(buffer);
                self.pushed(Some(surface), address)
            }
            Some(resource) => self.block_loaded(resource, address),
        }
    }

    pub(super) fn store(&mut self, space: Space, width: Width, inst: &ir::Inst) {
        let (surface, simd, data) = (self.surface(space), self.message_simd(), self.raw_all(&inst.operands[1..]));
        if self.has_lsc() {
            return self.lsc_access(space, LscOp::Store, width, self.write_access(space), inst, &data);
        }
        let message = match narrow_bytes(width) {
            Some(bytes) => Message::ByteScatteredWrite { surface, simd, bytes },
            None => Message::UntypedWrite { surface, simd, components: first_components(data.len()) },
        };
        let address = self.address(inst.operands[0], width);
        self.send(message, self.write_access(space), &[], Payload::Lanes(&[address], &data));
    }

    /// The IR ignores address bits below the width. So do dword messages, but not byte-scattered ones.
    fn address(&mut self, address: Operand, width: Width) -> Src {
        if width != Width::Word || self.is_even(address) {
            return self.raw(address);
        }
        self.compute(Op::Alu(Alu::new(Opcode::And, Type::UD)), [self.raw(address), Src::immediate(!1)])
    }

    pub(super) fn atomic(&mut self, space: Space, op: AtomicOp, inst: &ir::Inst) {
        let (op, data) = self.atomic_operands(op, &inst.operands[1..]);
        let (surface, simd, returns) = (self.surface(space), self.message_simd(), !inst.results.is_empty());
        if self.has_lsc() {
            return self.lsc_access(
                space,
                LscOp::Atomic { op, returns },
                Width::Dword,
                self.write_access(space),
                inst,
                &data,
            );
        }
        let message = Message::UntypedAtomic { surface, simd, op, returns };
        let address = self.raw(inst.operands[0]);
        self.send(message, self.write_access(space), &inst.results, Payload::Lanes(&[address], &data));
    }

    /// An A64 message. Its atomics take only one register of lanes, as on some targets all do.
    pub(super) fn device_access(&mut self, what: DeviceAccess, inst: &ir::Inst) {
        let only_reads = matches!(what, DeviceAccess::Load(_)) && !inst.volatile;
        let access = if only_reads { Access::Read(Memory::Global) } else { Access::Write(Memory::Global) };
        if self.has_lsc() {
            return self.lsc_device_access(what, access, inst);
        }
        let (returns, data) = (!inst.results.is_empty(), &inst.operands[2..]);
        let takes_piece = self.function.target.features.wide_a64 || self.function.grid.slot_grfs() == 1;
        let is_narrow = match what {
            DeviceAccess::Load(_) => !takes_piece,
            // Packed addresses are a thread value, which cannot be part of a tuple.
            DeviceAccess::Store(_) => !takes_piece || !self.split_sends,
            DeviceAccess::Atomic(_) | DeviceAccess::WideAtomic(_) => true,
        };
        let simd = if is_narrow { Simd::X8 } else { self.message_simd() };
        let (message, width, data) = match what {
            DeviceAccess::Load(width) => {
                let untyped = || Message::A64UntypedRead { simd, components: first_components(inst.results.len()) };
                let narrow = |count| Message::A64ScatteredRead { simd, element_bytes: 1, count };
                (narrow_bytes(width).map_or_else(untyped, narrow), width, Vec::new())
            }
            DeviceAccess::Store(width) => {
                let untyped = || Message::A64UntypedWrite { simd, components: first_components(data.len()) };
                let narrow = |count| Message::A64ScatteredWrite { simd, element_bytes: 1, count };
                (narrow_bytes(width).map_or_else(untyped, narrow), width, self.raw_all(data))
            }
            DeviceAccess::Atomic(op) => {
                let (op, data) = self.atomic_operands(op, data);
                (Message::A64Atomic { op, wide: false, returns }, Width::Dword, data)
            }
            DeviceAccess::WideAtomic(op) => {
                (Message::A64Atomic { op: machine_atomic(op), wide: true, returns }, Width::Dword, self.raw_all(data))
            }
        };

        let address = [self.address(inst.operands[0], width), self.raw(inst.operands[1])];
        if is_narrow {
            let data = [&address[..], &data].concat();
            self.send(message, access, &inst.results, Payload::Narrow { header: None, data: &data });
        } else {
            self.send(message, access, &inst.results, Payload::Lanes(&address, &data));
        }
        if returns {
            self.extend_narrow(width, inst);
        }
    }

    /// A driver would load the address from the buffer's descriptor, once for the thread.
    pub(super) fn window(&mut self, buffer: BufferId, result: ir::Value) {
        let window =
            self.shader.interface.window(buffer).expect("verified IR asks only for the window of a writable buffer");
        self.sources[result] = Some(self.compute(Op::Alu(Alu::new(Opcode::Mov, Type::UD)), [Src::immediate(window)]));
    }

    pub(super) fn atomic_operands(&self, op: AtomicOp, data: &[Operand]) -> (isa::AtomicOp, Vec<Src>) {
        let op = match (op, data[0]) {
            (AtomicOp::Add, Operand::Const(1)) => isa::AtomicOp::Increment,
            (AtomicOp::Add, Operand::Const(u32::MAX)) | (AtomicOp::Sub, Operand::Const(1)) => isa::AtomicOp::Decrement,
            _ => machine_atomic(op),
        };
        (op, self.raw_all(&data[..op.operands().into()]))
    }

    /// Private arrays lie in scratch with the lanes' elements side by side, so that a uniform index
    /// touches one cache line.
    pub(super) fn private(&mut self, variable: Variable, inst: &ir::Inst) {
        let (start, last) = (self.resources.variable_start(variable), self.shader.variables[variable].dwords - 1);
        let (index, memory) = (self.at_most(inst.operands[0], last), Memory::Private(variable.as_u32()));
        let element = match index.origin {
            _ if self.has_lsc() => return self.lsc_private(start, index, memory, inst),
            Origin::Immediate(index) => Src::immediate(start + index),
            _ if start == 0 => index,
            _ => self.compute(Op::Alu(Alu::new(Opcode::Add, Type::UD)), [index, Src::immediate(start)]),
        };
        let (header, mut data) = (self.scratch_header(), vec![self.interleave(element)]);
        data.extend(self.raw_all(&inst.operands[1..]));
        let (surface, simd) = (SURFACE_SCRATCH, self.message_simd());
        let (message, access) = if inst.results.is_empty() {
            (Message::DwordScatteredWrite { surface, simd }, Access::Write(memory))
        } else {
            (Message::DwordScatteredRead { surface, simd }, Access::Read(memory))
        };
        self.send(message, access, &inst.results, Payload::Headed { headers: &[header], data: &data });
    }

    pub(super) fn at_most(&mut self, operand: Operand, most: u32) -> Src {
        match operand {
            Operand::Const(bits) => Src::immediate(bits.min(most)),
            _ => self.compute(
                Op::Alu(Alu::new(Opcode::Sel, Type::UD).when(Condition::Lt)),
                [self.raw(operand), Src::immediate(most)],
            ),
        }
    }

    /// Whether the constant cache may serve it.
    fn is_constant(&self, space: Space) -> bool {
        match space {
            Space::Buffer(id) => self.shader.interface.buffers[id].kind == BufferKind::Uniform,
            Space::Shared => false,
            Space::Push | Space::Constant => true,
        }
    }

    /// `None` for shared memory.
    fn resource(&self, space: Space) -> Option<Resource> {
        Some(match space {
            Space::Buffer(id) if self.formats.contains_key(&id) => {
                Resource::ImageFormat(descriptor(self.shader.interface.images[self.formats[&id]].binding))
            }
            Space::Buffer(id) => Resource::Buffer(descriptor(self.shader.interface.buffers[id].binding)),
            Space::Push => Resource::PushConstants,
            Space::Constant => {
                Resource::Constant(self.shader.constants.iter().flat_map(|dword| dword.to_le_bytes()).collect())
            }
            Space::Shared => return None,
        })
    }

    pub(super) fn surface(&mut self, space: Space) -> u8 {
        self.resource(space).map_or(SURFACE_SHARED, |resource| self.resources.surface(resource))
    }

    /// `None` if nothing writes it.
    fn memory(&self, space: Space) -> Option<Memory> {
        match space {
            Space::Buffer(id) if self.shader.interface.buffers[id].kind == BufferKind::Writable => Some(Memory::Global),
            Space::Shared => Some(Memory::Shared),
            _ => None,
        }
    }

    fn write_access(&self, space: Space) -> Access {
        Access::Write(self.memory(space).unwrap_or(Memory::Global))
    }
}

pub(super) fn machine_atomic(op: AtomicOp) -> isa::AtomicOp {
    match op {
        AtomicOp::Add => isa::AtomicOp::Add,
        AtomicOp::Sub => isa::AtomicOp::Sub,
        AtomicOp::And => isa::AtomicOp::And,
        AtomicOp::Or => isa::AtomicOp::Or,
        AtomicOp::Xor => isa::AtomicOp::Xor,
        AtomicOp::UMin => isa::AtomicOp::UnsignedMin,
        AtomicOp::UMax => isa::AtomicOp::UnsignedMax,
        AtomicOp::SMin => isa::AtomicOp::SignedMin,
        AtomicOp::SMax => isa::AtomicOp::SignedMax,
        AtomicOp::Exchange => isa::AtomicOp::Exchange,
        AtomicOp::CompareExchange => isa::AtomicOp::CompareExchange,
    }
}

fn narrow_bytes(width: Width) -> Option<u8> {
    match width {
        Width::Byte => Some(1),
        Width::Word => Some(2),
        Width::Dword => None,
    }
}

/// The mask that enables the first `count` of R, G, B and A.
pub(super) fn first_components(count: usize) -> u8 {
    (1 << count) - 1
}
