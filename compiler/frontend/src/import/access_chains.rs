//! Pointers to the parts of what another pointer is to, the distance between two, and the length of a runtime array.

use std::rc::Rc;

use genlab_ir::semantics::Op;
use genlab_ir::{InstKind, Operand, Space};
use spirv::Decoration;

use super::importer::Importer;
use super::items::Item;
use super::layout::Layout;
use super::pointer::{Place, Pointer};
use super::sharing::Sharing;
use super::types::{Class, Kind};
use crate::binary::{Id, Instruction};
use crate::builder::int;
use crate::error::{Result, invalid, require, unsupported};

impl Importer<'_> {
    pub(super) fn access_chain(&mut self, inst: &Instruction) -> Result<Item> {
        let mut pointer = self.pointer(inst.word(0)?)?;
        let mut indices = inst.rest(1);
        if inst.op == spirv::Op::PtrAccessChain {
            let (element, stride) = (self.scalar(inst.word(1)?, Class::Signed)?, self.pointer_stride(inst.word(0)?)?);
            pointer = self.bind_memory(pointer)?;
            if !matches!(pointer.place, Place::Memory { .. }) {
                return Err(unsupported("variable pointers outside buffers and shared memory"));
            }
            (pointer.address, indices) = (pointer.address.indexed(self.builder, element, stride), inst.rest(2));
        }
        for &index in indices {
            pointer = self.bind_memory(pointer)?;
            pointer = match pointer.ty.kind {
                Kind::Struct(_) => self.member(&pointer, self.constant(index)?)?,
                _ => self.element(&pointer, self.scalar(index, Class::Int)?)?,
            };
        }
        self.ty(inst.result_type)?.pointee()?.expect(&pointer.ty)?;
        Ok(Item::Pointer(pointer))
    }

    fn member(&self, pointer: &Pointer, index: u32) -> Result<Pointer> {
        let (ty, first_scalar) = pointer.ty.part(index)?;
        let mut place = pointer.place.clone();
        let offset = match (&mut place, &pointer.ty.kind) {
            (Place::Private { first, .. }, Kind::Struct(fields)) => {
                *first += fields[index as usize].first_leaf;
                0
            }
            (Place::Memory { layout, sharing, .. }, _) => {
                *sharing = Sharing::declared(self.binary, pointer.ty.id, Some(index)).max(*sharing);
                let (offset, inner) = layout.member(self.binary, &pointer.ty, index)?;
                *layout = inner;
                offset
            }
            (Place::Input(part), _) => {
                *part = part.advanced(first_scalar);
                0
            }
            _ => Layout::Dwords.member(self.binary, &pointer.ty, index)?.0,
        };
        Ok(Pointer { ty: Rc::clone(ty), place, address: pointer.address.plus(offset) })
    }

    fn element(&self, pointer: &Pointer, index: Operand) -> Result<Pointer> {
        let b = self.builder;
        let (ty, count) = pointer.ty.elements().ok_or_else(|| invalid("an index goes into a scalar"))?;
        if let (Place::Input(part), Some(count)) = (&pointer.place, count) {
            let place = Place::Input(part.element(b, index, count, ty.scalars));
            return Ok(Pointer { ty: Rc::clone(ty), place, address: pointer.address });
        }
        let address = match pointer.place {
            Place::Private { .. } | Place::Unbound { .. } => {
                pointer.address.times(b, count.unwrap_or(1)).indexed(b, index, 1)
            }
            Place::Memory { layout, .. } => pointer.address.indexed(b, index, layout.stride(self.binary, &pointer.ty)?),
            _ => pointer.address.indexed(b, index, Layout::Dwords.stride(self.binary, &pointer.ty)?),
        };
        Ok(Pointer { ty: Rc::clone(ty), place: pointer.place.clone(), address })
    }

    /// The bytes from what a pointer is to, to the next element of the array that holds that.
    fn pointer_stride(&self, id: Id) -> Result<u32> {
        let pointer = self.pointer(id)?;
        let declared = self.binary.decoration(self.binary.type_of(id), None, Decoration::ArrayStride);
        match (&pointer.place, declared) {
            (Place::Memory { layout: Layout::Explicit { .. }, .. }, Some(stride @ 1..)) => Ok(stride),
            (Place::Memory { layout: Layout::Explicit { .. }, .. }, _) => Err(invalid("the pointer has no stride")),
            _ => Ok(pointer.ty.bytes),
        }
    }

    /// Whether two pointers are equal, or how many elements apart they are.
    pub(super) fn compare_pointers(&mut self, inst: &Instruction) -> Result<Vec<Operand>> {
        let b = self.builder;
        let mut locate = |index| match self.bind_memory(self.pointer(inst.word(index)?)?)? {
            Pointer { place: Place::Memory { space, .. }, address, .. } => {
                let memory = space.access(b, &mut |space| Ok(vec![int(self.resources.memory_number(space))]))?;
                Ok((memory[0], address.operand(b)))
            }
            _ => Err(unsupported("variable pointers outside buffers and shared memory")),
        };
        let ((first_memory, first), (second_memory, second)) = (locate(0)?, locate(1)?);
        if inst.op == spirv::Op::PtrDiff {
            self.gives(inst, Class::Int)?;
            let elements = b.op(Op::SDiv, &[b.isub(first, second), int(self.pointer_stride(inst.word(0)?)?)]);
            return self.fit(inst, vec![elements]);
        }
        self.gives(inst, Class::Bool)?;
        let equal = b.and(b.ieq(first, second), b.ieq(first_memory, second_memory));
        Ok(vec![if inst.op == spirv::Op::PtrEqual { equal } else { b.not(equal) }])
    }

    pub(super) fn array_length(&mut self, inst: &Instruction) -> Result<Operand> {
        self.gives(inst, Class::Int)?;
        let block = self.bind_memory(self.pointer(inst.word(0)?)?)?;
        require(matches!(block.ty.kind, Kind::Struct(_)), "the operand is not a block")?;
        let array = self.member(&block, inst.word(1)?)?;
        let misplaced = || invalid("the member is not a runtime array in a buffer");
        let (Place::Memory { space, layout, .. }, Kind::Array(_, None)) = (&array.place, &array.ty.kind) else {
            return Err(misplaced());
        };
        let b = self.builder;
        let size = space.access(b, &mut |space| match space {
            Space::Buffer(buffer) => Ok(b.emit(InstKind::BufferSize(buffer), &[], 1)),
            _ => Err(misplaced()),
        })?;
        let (size, start) = (size[0], array.address.operand(b));
        // A buffer may end before its array starts.
        let bytes = if start == int(0) { size } else { b.isub(b.op(Op::UMax, &[size, start]), start) };
        Ok(b.op(Op::UDiv, &[bytes, int(layout.stride(self.binary, &array.ty)?)]))
    }
}
