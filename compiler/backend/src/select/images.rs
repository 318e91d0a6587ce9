//! Selects sampler messages and accesses to storage images.

use genlab_ir::{self as ir, BufferId, ImageId, Operand, SamplerId, Space};
use genlab_isa::{Message, Resource, SamplerOp, Simd};
use genlab_semantics::AtomicOp;

use super::Selector;
use super::memory::first_components;
use super::resources::descriptor;
use crate::mir::{Access, Inst, Memory, Op, Send, Src};

impl Selector<'_> {
    pub(super) fn fetch(&mut self, image: ImageId, inst: &ir::Inst) {
        let (mut parameters, rest) = self.coordinates(image, inst);
        let op = if rest[0] == Operand::Const(0) {
            SamplerOp::LoadLz
        } else {
            parameters.resize(parameters.len().max(2), Src::immediate(0));
            parameters.insert(2, self.raw(rest[0]));
            SamplerOp::Load
        };
        let surface = self.image_surface(image);
        self.sample(surface, 0, op, parameters, inst);
    }

    pub(super) fn sample_lod(&mut self, image: ImageId, sampler: SamplerId, inst: &ir::Inst) {
        let (mut parameters, rest) = self.coordinates(image, inst);
        let op = if rest[0] == Operand::Const(0) {
            SamplerOp::SampleLz
        } else {
            parameters.insert(0, self.raw(rest[0]));
            SamplerOp::SampleLod
        };
        let sampler = self.resources.sampler(self.shader.interface.samplers[sampler].binding);
        let surface = self.image_surface(image);
        self.sample(surface, sampler, op, parameters, inst);
    }

    pub(super) fn image_size(&mut self, image: ImageId, inst: &ir::Inst) {
        let surface = self.image_surface(image);
        self.sample(surface, 0, SamplerOp::ResInfo, self.raw_all(&inst.operands), inst);
    }

    pub(super) fn buffer_size(&mut self, buffer: BufferId, inst: &ir::Inst) {
        let surface = self.surface(Space::Buffer(buffer));
        self.sample(surface, 0, SamplerOp::ResInfo, vec![Src::immediate(0)], inst);
    }

    pub(super) fn image_load(&mut self, image: ImageId, inst: &ir::Inst) {
        let (surface, components) = (self.image_surface(image), first_components(inst.results.len()));
        let message = Message::TypedRead { surface, high: false, components };
        self.typed(message, Access::Read(Memory::Global), inst, self.coordinates(image, inst).0, Vec::new());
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

    fn sample(&mut self, surface: u8, sampler: u8, op: SamplerOp, mut parameters: Vec<Src>, inst: &ir::Inst) {
        // Parameters that are left off read as zero.
        while parameters.len() > 1 && parameters.last() == Some(&Src::immediate(0)) {
            parameters.pop();
        }
        // Two short payloads constrain the allocator less than one long one.
        let (first, second) = parameters.split_at(parameters.len().div_ceil(2));
        let message = Message::Sample { surface, sampler, op, simd: self.message_simd() };
        self.send(message, Access::None, &inst.results, first, second);
    }

    fn typed(&mut self, message: Message, access: Access, inst: &ir::Inst, coordinates: Vec<Src>, data: Vec<Src>) {
        if self.function.simd == Simd::X8 {
            return self.send(message, access, &inst.results, &coordinates, &data);
        }
        let srcs = [coordinates, data].concat();
        let send = Send { message, header: false, split: srcs.len() as u8, access };
        // Room for two responses lets both halves of 16 lanes be in flight.
        let grfs = srcs.len().max(inst.results.len()) * if inst.results.is_empty() { 1 } else { 2 };
        let defs = self.define_all(&inst.results);
        self.push_with_temp(Inst::new(Op::NarrowSend(send), defs, srcs), grfs as u8);
    }

    /// An instruction's coordinates, and its operands after them.
    fn coordinates<'i>(&self, image: ImageId, inst: &'i ir::Inst) -> (Vec<Src>, &'i [Operand]) {
        let (coordinates, rest) = inst.operands.split_at(self.shader.interface.images[image].coordinates());
        (self.raw_all(coordinates), rest)
    }

    fn image_surface(&mut self, image: ImageId) -> u8 {
        self.resources.surface(Resource::Image(descriptor(self.shader.interface.images[image].binding)))
    }
}
