//! Selects accesses to storage images, whose messages on most targets take only one register of lanes.

use genlab_ir::semantics::AtomicOp;
use genlab_ir::{self as ir, ImageId, Operand};
use genlab_isa::{LscOp, Message, Resource};

use super::Selector;
use super::memory::first_components;
use super::messages::Payload;
use super::resources::descriptor;
use crate::mir::{Access, Memory, Src};

impl Selector<'_> {
    pub(super) fn image_load(&mut self, image: ImageId, inst: &ir::Inst) {
        let (surface, components) = (self.image_surface(image), first_components(inst.results.len()));
        let message = Message::TypedRead { surface, high: false, components };
        let access = if inst.volatile { Access::Write(Memory::Global) } else { Access::Read(Memory::Global) };
        self.typed(message, access, inst, self.coordinates(image, inst).0, Vec::new());
    }

    pub(super) fn image_store(&mut self, image: ImageId, inst: &ir::Inst) {
        let (coordinates, texel) = self.coordinates(image, inst);
        let (surface, components) = (self.image_surface(image), first_components(texel.len()));
        let message = Message::TypedWrite { surface, high: false, components };
        self.typed(message, Access::Write(Memory::Global), inst, coordinates, self.raw_all(texel));
    }

    pub(super) fn image_atomic(&mut self, image: ImageId, op: AtomicOp, inst: &ir::Inst) {
        let (coordinates, data) = self.coordinates(image, inst);
        let (op, data) = self.atomic_operands(op, data);
        let (surface, returns) = (self.image_surface(image), !inst.results.is_empty());
        let message = Message::TypedAtomic { surface, high: false, op, returns };
        self.typed(message, Access::Write(Memory::Global), inst, coordinates, data);
    }

    fn typed(&mut self, message: Message, access: Access, inst: &ir::Inst, coordinates: Vec<Src>, data: Vec<Src>) {
        if let (true, Some(surface)) = (self.has_lsc(), message.surface()) {
            let op = match message {
                Message::TypedAtomic { op, returns, .. } => LscOp::Atomic { op, returns },
                Message::TypedWrite { .. } => LscOp::Store,
                _ => LscOp::Load,
            };
            return self.lsc_typed(surface, op, access, inst, &coordinates, &data);
        }
        if self.function.grid.slot_grfs() == 1 {
            return self.send(message, access, &inst.results, Payload::Lanes(&coordinates, &data));
        }
        self.send(
            message,
            access,
            &inst.results,
            Payload::Narrow { header: None, data: &[coordinates, data].concat() },
        );
    }

    /// An instruction's coordinates, and its operands after them.
    pub(super) fn coordinates<'i>(&self, image: ImageId, inst: &'i ir::Inst) -> (Vec<Src>, &'i [Operand]) {
        let (coordinates, rest) = inst.operands.split_at(self.shader.interface.images[image].coordinates());
        (self.raw_all(coordinates), rest)
    }

    pub(super) fn image_surface(&mut self, image: ImageId) -> u8 {
        self.resources.surface(Resource::Image(descriptor(self.shader.interface.images[image].binding)))
    }
}
