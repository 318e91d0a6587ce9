//! Pointers to the parts of what another pointer is to, the distance between two, and the length of a runtime array.

use std::rc::Rc;

use genlab_ir::semantics::Op;
use genlab_ir::{InstKind, Operand, Space};
use spirv::Decoration;

use super::resources::Resources;
use crate::binary::{Id, Instruction};
use crate::builder::int;
use crate::error::{Result, invalid, require, unsupported};
use crate::import::types::{Class, Kind, Layout};
use crate::import::values::{Context, Object, Pointer, Sharing, Storage};

pub fn access_chain(cx: &Context, resources: &mut Resources, inst: &Instruction) -> Result<Object> {
    let mut pointer = cx.pointer(inst.word(0)?)?;
    let mut indices = inst.rest(1);
    if inst.op == spirv::Op::PtrAccessChain {
        let (element, stride) = (cx.scalar(inst.word(1)?, Class::Signed)?, pointer_stride(cx, inst.word(0)?)?);
        pointer = resources.bind(cx, pointer)?;
        if !matches!(pointer.storage, Storage::Memory { .. }) {
            return Err(unsupported("variable pointers outside buffers and shared memory"));
        }
        (pointer.address, indices) = (pointer.address.indexed(cx.builder, element, stride), inst.rest(2));
    }
    for &index in indices {
        pointer = resources.bind(cx, pointer)?;
        pointer = match pointer.ty.kind {
            Kind::Struct(_) => member(cx, &pointer, cx.constant(index)?)?,
            _ => element(cx, &pointer, cx.scalar(index, Class::Int)?)?,
        };
    }
    cx.ty(inst.result_type)?.pointee()?.expect(&pointer.ty)?;
    Ok(Object::Pointer(pointer))
}

fn member(cx: &Context, pointer: &Pointer, index: u32) -> Result<Pointer> {
    let (ty, first_scalar) = pointer.ty.part(index)?;
    let mut storage = pointer.storage.clone();
    let offset = match (&mut storage, &pointer.ty.kind) {
        (Storage::Private { first, .. }, Kind::Struct(fields)) => {
            *first += fields[index as usize].first_leaf;
            0
        }
        (Storage::Memory { layout, sharing, .. }, _) => {
            *sharing = Sharing::declared(cx.binary, pointer.ty.id, Some(index)).max(*sharing);
            let (offset, inner) = layout.member(cx.binary, &pointer.ty, index)?;
            *layout = inner;
            offset
        }
        (Storage::Input(part), _) => {
            *part = part.advanced(first_scalar);
            0
        }
        _ => Layout::Dwords.member(cx.binary, &pointer.ty, index)?.0,
    };
    Ok(Pointer { ty: Rc::clone(ty), storage, address: pointer.address.plus(offset) })
}

fn element(cx: &Context, pointer: &Pointer, index: Operand) -> Result<Pointer> {
    let b = cx.builder;
    let (ty, count) = pointer.ty.elements().ok_or_else(|| invalid("an index goes into a scalar"))?;
    if let (Storage::Input(part), Some(count)) = (&pointer.storage, count) {
        let storage = Storage::Input(part.element(b, index, count, ty.scalars));
        return Ok(Pointer { ty: Rc::clone(ty), storage, address: pointer.address });
    }
    let address = match pointer.storage {
        Storage::Private { .. } | Storage::Unbound { .. } => {
            pointer.address.times(b, count.unwrap_or(1)).indexed(b, index, 1)
        }
        Storage::Memory { layout, .. } => pointer.address.indexed(b, index, layout.stride(cx.binary, &pointer.ty)?),
        _ => pointer.address.indexed(b, index, Layout::Dwords.stride(cx.binary, &pointer.ty)?),
    };
    Ok(Pointer { ty: Rc::clone(ty), storage: pointer.storage.clone(), address })
}

/// The bytes from what a pointer is to, to the next element of the array that holds that.
fn pointer_stride(cx: &Context, id: Id) -> Result<u32> {
    let pointer = cx.pointer(id)?;
    let declared = cx.binary.decoration(cx.binary.type_of(id), None, Decoration::ArrayStride);
    match (&pointer.storage, declared) {
        (Storage::Memory { layout: Layout::Explicit { .. }, .. }, Some(stride @ 1..)) => Ok(stride),
        (Storage::Memory { layout: Layout::Explicit { .. }, .. }, _) => Err(invalid("the pointer has no stride")),
        _ => Ok(pointer.ty.bytes),
    }
}

/// Whether two pointers are equal, or how many elements apart they are.
pub fn compare_pointers(cx: &Context, resources: &mut Resources, inst: &Instruction) -> Result<Vec<Operand>> {
    let b = cx.builder;
    let mut locate = |index| match resources.bind(cx, cx.pointer(inst.word(index)?)?)? {
        Pointer { storage: Storage::Memory { space, .. }, address, .. } => {
            let memory = space.access(b, &mut |space| Ok(vec![int(resources.memory_number(space))]))?;
            Ok((memory[0], address.operand(b)))
        }
        _ => Err(unsupported("variable pointers outside buffers and shared memory")),
    };
    let ((first_memory, first), (second_memory, second)) = (locate(0)?, locate(1)?);
    if inst.op == spirv::Op::PtrDiff {
        cx.expect_result(inst, Class::Int)?;
        let elements = b.op(Op::SDiv, &[b.isub(first, second), int(pointer_stride(cx, inst.word(0)?)?)]);
        return cx.narrow_result(inst, vec![elements]);
    }
    cx.expect_result(inst, Class::Bool)?;
    let equal = b.and(b.ieq(first, second), b.ieq(first_memory, second_memory));
    Ok(vec![if inst.op == spirv::Op::PtrEqual { equal } else { b.not(equal) }])
}

pub fn array_length(cx: &Context, resources: &mut Resources, inst: &Instruction) -> Result<Operand> {
    cx.expect_result(inst, Class::Int)?;
    let block = resources.bind(cx, cx.pointer(inst.word(0)?)?)?;
    require(matches!(block.ty.kind, Kind::Struct(_)), "the operand is not a block")?;
    let array = member(cx, &block, inst.word(1)?)?;
    let misplaced = || invalid("the member is not a runtime array in a buffer");
    let (Storage::Memory { space, layout, .. }, Kind::Array(_, None)) = (&array.storage, &array.ty.kind) else {
        return Err(misplaced());
    };
    let b = cx.builder;
    let size = space.access(b, &mut |space| match space {
        Space::Buffer(buffer) => Ok(b.emit(InstKind::BufferSize(buffer), &[], 1)),
        _ => Err(misplaced()),
    })?;
    let (size, start) = (size[0], array.address.operand(b));
    // A buffer may end before its array starts.
    let bytes = if start == int(0) { size } else { b.isub(b.op(Op::UMax, &[size, start]), start) };
    Ok(b.op(Op::UDiv, &[bytes, int(layout.stride(cx.binary, &array.ty)?)]))
}
