//! Private variables, in and outside functions, which are made of the IR's variables.

use std::rc::Rc;

use genlab_ir::{Operand, Variable};

use super::address::Address;
use super::importer::Importer;
use super::items::Item;
use super::pointer::{Place, Pointer};
use super::types::{Kind, Type};
use crate::binary::Instruction;
use crate::builder::ZERO;
use crate::error::Result;

impl Importer<'_> {
    /// A new private variable.
    pub(super) fn allocate(&mut self, ty: Rc<Type>) -> Result<Pointer> {
        self.spend(ty.size()?)?;
        let mut leaves = Vec::new();
        self.allocate_leaves(&ty, 1, &mut leaves);
        Ok(Pointer { ty, place: Place::Private { leaves: leaves.into(), first: 0 }, address: Address::default() })
    }

    fn allocate_leaves(&self, ty: &Type, copies: u32, leaves: &mut Vec<Variable>) {
        match (&ty.kind, ty.elements()) {
            (Kind::Struct(fields), _) => {
                fields.iter().for_each(|field| self.allocate_leaves(&field.ty, copies, leaves))
            }
            (_, Some((element, Some(count)))) => self.allocate_leaves(element, copies * count, leaves),
            _ => leaves.push(self.builder.variable(copies)),
        }
    }

    pub(super) fn local_variable(&mut self, inst: &Instruction) -> Result<Item> {
        let pointer = self.private_variable(inst)?;
        if inst.rest(1).is_empty() {
            self.forget(&pointer)?;
        }
        Ok(Item::Pointer(pointer))
    }

    /// Zeroes a new variable inside a loop, so that what an earlier iteration left there does not
    /// look live. Arrays are let be: they may stay in memory, where the stores would be real.
    pub(super) fn forget(&mut self, pointer: &Pointer) -> Result<()> {
        if self.loops > 0 && !pointer.ty.has_array() {
            self.store(pointer, &vec![ZERO; pointer.ty.size()?])?;
        }
        Ok(())
    }

    pub(super) fn private_variable(&mut self, inst: &Instruction) -> Result<Pointer> {
        let ty = Rc::clone(self.ty(inst.result_type)?.pointee()?);
        if let Some(constant) = self.tables.contents(inst.result).filter(|_| ty.has_array()) {
            // A constant that is stored later may be declared after the variable, so the store checks its type.
            if let Some(&initial) = inst.operands.get(1) {
                ty.expect(&self.data(initial)?.ty)?;
            }
            return Ok(Pointer { ty, place: Place::Table(constant), address: Address::default() });
        }
        let pointer = self.allocate(ty)?;
        self.initialise(inst, pointer)
    }

    pub(super) fn initialise(&mut self, inst: &Instruction, pointer: Pointer) -> Result<Pointer> {
        if let Some(&initial) = inst.operands.get(1) {
            self.store_data(&pointer, &self.data(initial)?)?;
        }
        Ok(pointer)
    }

    /// The variable and index of each scalar behind a pointer to private memory.
    pub(super) fn cells(&self, pointer: &Pointer) -> Vec<(Variable, Operand)> {
        let mut cells = Vec::new();
        if let Place::Private { leaves, first } = &pointer.place {
            self.add_cells(&pointer.ty, &leaves[*first as usize..], pointer.address, &mut cells);
        }
        cells
    }

    fn add_cells(&self, ty: &Type, leaves: &[Variable], address: Address, cells: &mut Vec<(Variable, Operand)>) {
        match (&ty.kind, ty.elements()) {
            (Kind::Struct(fields), _) => {
                for field in fields {
                    self.add_cells(&field.ty, &leaves[field.first_leaf as usize..], address, cells);
                }
            }
            (_, Some((element, Some(count)))) => {
                let first = address.times(self.builder, count);
                (0..count).for_each(|index| self.add_cells(element, leaves, first.plus(index), cells));
            }
            _ => cells.push((leaves[0], address.operand(self.builder))),
        }
    }
}
