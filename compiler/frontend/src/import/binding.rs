//! Gives a buffer, image, sampler or shared variable its place among the resources, when it is first used.

use std::collections::BTreeMap;

use genlab_ir::semantics::Binding;
use genlab_ir::{BufferId, BufferInfo, BufferKind, ImageId, SamplerId, SamplerInfo, Space};
use spirv::{Decoration, StorageClass};

use super::address::Address;
use super::choice::Choice;
use super::importer::Importer;
use super::items::Handle;
use super::layout::Layout;
use super::pointer::{Place, Pointer};
use super::resources::Resources;
use super::sharing::Sharing;
use super::types::{Kind, Type};
use crate::binary::{Binary, Id};
use crate::error::{Result, invalid, require, unsupported, within};
use crate::notes::{DEFAULT_UNIFORM_BLOCK, SourceNotes};
use crate::{Stage, limits};

impl Importer<'_> {
    /// Gives a pointer to a whole block or shared variable its memory, and leaves others as they are.
    pub(super) fn bind_memory(&mut self, pointer: Pointer) -> Result<Pointer> {
        let Place::Unbound { variable, class, .. } = pointer.place else { return Ok(pointer) };
        let ty = &pointer.ty;
        let (space, layout, start) = match (class, &ty.kind) {
            (StorageClass::Workgroup, _) => {
                (Choice::only(Space::Shared), Layout::Packed, self.bind_shared(variable, ty)?)
            }
            (StorageClass::PushConstant, Kind::Struct(_)) => {
                match &self.resources.push {
                    Some((known, _)) => require(*known == variable, "there are two blocks of push constants")?,
                    None => self.resources.push = Some((variable, Layout::BLOCK.describe(self.binary, ty)?)),
                }
                (Choice::only(Space::Push), Layout::BLOCK, 0)
            }
            (StorageClass::Uniform | StorageClass::StorageBuffer, Kind::Struct(fields)) => {
                let wholly = |decoration| {
                    self.binary.is_decorated(variable, None, decoration)
                        || (0..fields.len() as u32)
                            .all(|index| self.binary.is_decorated(ty.id, Some(index), decoration))
                };
                let (read_only, restrict) = (wholly(Decoration::NonWritable), wholly(Decoration::Restrict));
                let kind = match class {
                    StorageClass::Uniform if !self.binary.is_decorated(ty.id, None, Decoration::BufferBlock) => {
                        BufferKind::Uniform
                    }
                    _ if read_only => BufferKind::ReadOnly,
                    _ => BufferKind::Writable,
                };
                let space = self.bindings(&pointer)?.1.try_map(|binding| {
                    let number = self.resources.buffers.number((variable, binding), || {
                        let name = self.binary.name(variable, None).or(self.binary.name(ty.id, None));
                        let layout = Layout::BLOCK.describe(self.binary, ty)?;
                        let initial = initial_dwords(self.binary, self.notes, ty)?;
                        Ok(BufferInfo { name: resource_name(name, binding), binding, kind, restrict, layout, initial })
                    })?;
                    Ok(Space::Buffer(BufferId::from_u32(number)))
                })?;
                (space, Layout::BLOCK, 0)
            }
            (StorageClass::UniformConstant, Kind::Struct(_)) => return Err(unsupported("uniforms outside a block")),
            _ => return Ok(pointer),
        };
        let place = Place::Memory { space, layout, sharing: Sharing::declared(self.binary, variable, None) };
        Ok(Pointer { place, address: Address::default().plus(start), ..pointer })
    }

    fn bind_shared(&mut self, variable: Id, ty: &Type) -> Result<u32> {
        if let Some(&start) = self.resources.shared.get(&variable) {
            return Ok(start);
        }
        require(self.stage == Stage::Compute, "only a compute shader has shared memory")?;
        if self.binary.is_decorated(ty.id, None, Decoration::Block) {
            return Err(unsupported("blocks in shared memory"));
        }
        let start = self.resources.shared_bytes;
        within(u64::from(start) + u64::from(ty.bytes), limits::SHARED_BYTES, "bytes of shared memory")?;
        ty.size()?;
        self.resources.shared_bytes += ty.bytes.next_multiple_of(4);
        self.resources.shared.insert(variable, start);
        Ok(start)
    }

    /// The image or sampler that a pointer is to, if it is to one.
    pub(super) fn bind_handle(&mut self, pointer: &Pointer) -> Result<Option<Handle>> {
        let (image, samples) = match pointer.ty.kind {
            Kind::Image(image) => (Some(image), false),
            Kind::SampledImage(image) => (Some(image), true),
            Kind::Sampler => (None, true),
            _ => return Ok(None),
        };
        let (variable, bindings) = self.bindings(pointer)?;
        let name = |binding| resource_name(self.binary.name(variable, None), binding);
        let Resources { images, samplers, .. } = &mut self.resources;
        let is_attachment = image.is_some_and(|image| image.is_attachment);
        let image = image.map(|image| {
            bindings.try_map(|binding| {
                let describe = || Ok(image.describe(name(binding), binding));
                images.number((variable, binding), describe).map(ImageId::from_u32)
            })
        });
        let sampler = samples.then(|| {
            bindings.try_map(|binding| {
                let describe = || Ok(SamplerInfo { name: name(binding), binding });
                samplers.number((variable, binding), describe).map(SamplerId::from_u32)
            })
        });
        let sharing = Sharing::declared(self.binary, variable, None);
        Ok(Some(Handle { image: image.transpose()?, sampler: sampler.transpose()?, is_attachment, sharing }))
    }

    /// The variable that a pointer is into, and the descriptors that it may be to.
    fn bindings(&self, pointer: &Pointer) -> Result<(Id, Choice<Binding>)> {
        let Place::Unbound { variable, elements, .. } = pointer.place else {
            return Err(invalid("an image or sampler is not a descriptor"));
        };
        let literal = |decoration| self.binary.decoration(variable, None, decoration);
        let set = literal(Decoration::DescriptorSet).unwrap_or(0);
        let binding = literal(Decoration::Binding).ok_or_else(|| invalid(format!("%{variable} has no binding")))?;
        let element = |element| Binding { set, binding, element };
        if let Some(index) = pointer.address.constant() {
            return Ok((variable, Choice::only(element(index))));
        }
        let count = elements.ok_or_else(|| unsupported("dynamic indices into arrays of descriptors with no length"))?;
        within(count, limits::RESOURCES, "resources of one kind")?;
        Ok((variable, Choice::among(pointer.address.operand(self.builder), count, element)))
    }
}

/// The dwords of a block that the initialisers of loose uniforms set, each after its address.
fn initial_dwords(binary: &Binary, notes: &SourceNotes, block: &Type) -> Result<Vec<(u32, u32)>> {
    let (Kind::Struct(fields), Some(DEFAULT_UNIFORM_BLOCK)) = (&block.kind, binary.name(block.id, None)) else {
        return Ok(Vec::new());
    };
    let mut dwords = BTreeMap::new();
    // A member that can have no value is refused if it is read.
    for (index, field) in (0..).zip(fields).filter(|(_, field)| field.ty.size().is_ok()) {
        let Some(scalars) = binary.name(block.id, Some(index)).and_then(|name| notes.initialisers.get(name)) else {
            continue;
        };
        let ((offset, layout), mut runs) = (Layout::BLOCK.member(binary, block, index)?, Vec::new());
        layout.runs(binary, &field.ty, offset, &mut runs)?;
        let places = runs.iter().flat_map(|run| (0..run.scalars as u32).map(|at| (run.offset + 4 * at, run.number)));
        for ((address, number), bits) in places.zip(scalars) {
            *dwords.entry(address & !3).or_default() |= (bits & (!0 >> (32 - number.bits))) << (address % 4 * 8);
        }
    }
    Ok(dwords.into_iter().collect())
}

fn resource_name(declared: Option<&str>, binding: Binding) -> String {
    let name = declared.map_or_else(|| format!("set{}_binding{}", binding.set, binding.binding), str::to_owned);
    if binding.element == 0 { name } else { format!("{name}[{}]", binding.element) }
}
