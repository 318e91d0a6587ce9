//! Types, constants and variables outside functions.

use std::rc::Rc;

use genlab_ir::semantics::{FALSE, TRUE};
use spirv::{Op, StorageClass};

use super::alu::pure;
use super::memory::{Memory, private};
use super::stage::inputs;
use super::type_declarations;
use super::types::{Class, Kind, Type};
use super::values::{Address, Context, Object, Pointer, Storage};
use crate::binary::Instruction;
use crate::builder::int;
use crate::error::{Result, require, unsupported};
use crate::specialization::Given;
use crate::{Specialization, Stage};

/// The descriptors in a variable of this type, if their number is fixed.
fn elements(ty: &Type) -> Option<u32> {
    match &ty.kind {
        Kind::Array(element, count) => Some(elements(element)?.saturating_mul((*count)?)),
        _ => Some(1),
    }
}

pub fn declare(cx: &mut Context, memory: &mut Memory, specialization: &Specialization) -> Result<()> {
    for inst in &cx.binary.globals {
        let decorations = cx.binary.check_decorations(inst.result);
        if inst.result_type == 0 {
            let ty = decorations.and_then(|()| type_declarations::declare(cx, inst)).map_err(|fault| fault.at(inst));
            cx.define_type(inst.result, ty);
        } else {
            let object =
                decorations.and_then(|()| global(cx, memory, inst, specialization)).map_err(|fault| fault.at(inst));
            cx.define_global(inst.result, object);
        }
        cx.charge(1)?;
    }
    for &(array, copied) in &cx.notes.copied_lengths {
        if cx.ty(array).is_ok_and(|ty| ty.elements().is_some_and(|(_, length)| length != Some(copied))) {
            return Err(unsupported(
                "copying a whole array of structs with `bool`s that has a specialization constant as its length, \
                 which glslang cuts short; copy it in a loop, or use `uint`",
            ));
        }
    }
    Ok(())
}

fn global(cx: &Context, memory: &mut Memory, inst: &Instruction, specialization: &Specialization) -> Result<Object> {
    let given = cx.binary.constant(inst.result).map_or(Ok(None), |constant| specialization.of(constant))?;
    let value = match inst.op {
        Op::Variable => return global_variable(cx, memory, inst).map(Object::Pointer),
        Op::Constant | Op::SpecConstant => {
            let ty = cx.ty(inst.result_type)?;
            require(ty.size()? == 1 && matches!(ty.kind, Kind::Number(_)), "the type is not a number")?;
            let number = ty.number();
            match given.map(|given| given.number(number.numeric, number.bits)).transpose()? {
                Some(given) => number.constant(cx.builder, given),
                None => number.decode(cx.builder, int(inst.word(0)?)),
            }
        }
        Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
            cx.expect_result(inst, Class::Bool)?;
            let default = matches!(inst.op, Op::ConstantTrue | Op::SpecConstantTrue);
            int(if given.map_or(Ok(default), Given::boolean)? { TRUE } else { FALSE })
        }
        Op::ConstantNull | Op::Undef => return pure::lower(cx, &Instruction { op: Op::Undef, ..*inst }),
        Op::ConstantComposite | Op::SpecConstantComposite => {
            return pure::lower(cx, &Instruction { op: Op::CompositeConstruct, ..*inst });
        }
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
            return pure::lower(cx, &Instruction { op: Op::CompositeConstructReplicateEXT, ..*inst });
        }
        // The operands are constants, so the builder folds whatever this expands to.
        Op::SpecConstantOp => {
            return pure::lower(
                cx,
                &Instruction { op: inst.choice(0, Op::from_u32)?, operands: inst.rest(1), ..*inst },
            );
        }
        other => return Err(unsupported(format!("Op{other:?} outside a function"))),
    };
    cx.result(inst, vec![value])
}

fn global_variable(cx: &Context, memory: &mut Memory, inst: &Instruction) -> Result<Pointer> {
    let ty = Rc::clone(cx.ty(inst.result_type)?.pointee()?);
    let storage = match inst.choice(0, StorageClass::from_u32)? {
        StorageClass::Private => return memory.private_variable(cx, inst),
        StorageClass::Input => Storage::Input(inputs::input_variable(cx, inst.result, &ty)?),
        StorageClass::Output => {
            let listed = cx.stage != Stage::Compute && cx.entry.interface.contains(&inst.result);
            require(listed, "the variable is not an output of the entry point")?;
            let pointer = private::allocate(cx, ty)?;
            memory.outputs.declare(inst.result, &pointer);
            return memory.initialise(cx, inst, pointer);
        }
        class @ (StorageClass::Uniform
        | StorageClass::UniformConstant
        | StorageClass::StorageBuffer
        | StorageClass::PushConstant
        | StorageClass::Workgroup) => Storage::Unbound { variable: inst.result, class, elements: elements(&ty) },
        other => return Err(unsupported(format!("the storage class {other:?}"))),
    };
    Ok(Pointer { ty, storage, address: Address::default() })
}
