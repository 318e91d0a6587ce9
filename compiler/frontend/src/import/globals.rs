//! Types, constants and variables outside functions.

use std::rc::Rc;

use genlab_ir::semantics::{FALSE, TRUE};
use spirv::{Op, StorageClass};

use super::address::Address;
use super::importer::Importer;
use super::items::Item;
use super::pointer::{Place, Pointer};
use super::types::{Class, Kind, Type};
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

impl Importer<'_> {
    pub(super) fn declare_globals(&mut self, specialization: &Specialization) -> Result<()> {
        for inst in &self.binary.globals {
            let decorations = self.binary.check_decorations(inst.result);
            if inst.result_type == 0 {
                let ty = decorations.and_then(|()| self.declare_type(inst)).map_err(|fault| fault.at(inst));
                self.types.insert(inst.result, ty);
            } else {
                let item = decorations.and_then(|()| self.global(inst, specialization)).map_err(|fault| fault.at(inst));
                self.globals.insert(inst.result, item);
            }
            self.spend(1)?;
        }
        for &(array, copied) in &self.notes.copied_lengths {
            if self.ty(array).is_ok_and(|ty| ty.elements().is_some_and(|(_, length)| length != Some(copied))) {
                return Err(unsupported(
                    "copying a whole array of structs with `bool`s that has a specialization constant as its length, \
                     which glslang cuts short; copy it in a loop, or use `uint`",
                ));
            }
        }
        Ok(())
    }

    fn global(&mut self, inst: &Instruction, specialization: &Specialization) -> Result<Item> {
        let given = self.binary.constant(inst.result).map_or(Ok(None), |constant| specialization.of(constant))?;
        let value = match inst.op {
            Op::Variable => return self.global_variable(inst).map(Item::Pointer),
            Op::Constant | Op::SpecConstant => {
                let ty = self.ty(inst.result_type)?;
                require(ty.size()? == 1 && matches!(ty.kind, Kind::Number(_)), "the type is not a number")?;
                let number = ty.number();
                match given.map(|given| given.number(number.numeric, number.bits)).transpose()? {
                    Some(given) => number.constant(self.builder, given),
                    None => number.decode(self.builder, int(inst.word(0)?)),
                }
            }
            Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                self.gives(inst, Class::Bool)?;
                let default = matches!(inst.op, Op::ConstantTrue | Op::SpecConstantTrue);
                int(if given.map_or(Ok(default), Given::boolean)? { TRUE } else { FALSE })
            }
            Op::ConstantNull | Op::Undef => return self.pure(&Instruction { op: Op::Undef, ..*inst }),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                return self.pure(&Instruction { op: Op::CompositeConstruct, ..*inst });
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                return self.pure(&Instruction { op: Op::CompositeConstructReplicateEXT, ..*inst });
            }
            // The operands are constants, so the builder folds whatever this expands to.
            Op::SpecConstantOp => {
                return self.pure(&Instruction { op: inst.choice(0, Op::from_u32)?, operands: inst.rest(1), ..*inst });
            }
            other => return Err(unsupported(format!("Op{other:?} outside a function"))),
        };
        self.result(inst, vec![value])
    }

    fn global_variable(&mut self, inst: &Instruction) -> Result<Pointer> {
        let ty = Rc::clone(self.ty(inst.result_type)?.pointee()?);
        let place = match inst.choice(0, StorageClass::from_u32)? {
            StorageClass::Private => return self.private_variable(inst),
            StorageClass::Input => Place::Input(self.input_variable(inst.result, &ty)?),
            StorageClass::Output => {
                let listed = self.stage != Stage::Compute && self.entry.interface.contains(&inst.result);
                require(listed, "the variable is not an output of the entry point")?;
                let pointer = self.allocate(ty)?;
                self.outputs.declare(inst.result, &pointer);
                return self.initialise(inst, pointer);
            }
            class @ (StorageClass::Uniform
            | StorageClass::UniformConstant
            | StorageClass::StorageBuffer
            | StorageClass::PushConstant
            | StorageClass::Workgroup) => Place::Unbound { variable: inst.result, class, elements: elements(&ty) },
            other => return Err(unsupported(format!("the storage class {other:?}"))),
        };
        Ok(Pointer { ty, place, address: Address::default() })
    }
}
