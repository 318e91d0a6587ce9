//! Loads and stores.

use genlab_ir::{InstKind, Operand, Space, Variable, Width};
use spirv::Op;

use super::Importer;
use super::address::Address;
use super::composite::pick;
use super::items::{Data, Item};
use super::layout::{Layout, Run};
use super::pointer::{Place, Pointer};
use super::types::{Kind, Type};
use crate::binary::Instruction;
use crate::builder::{ZERO, int};
use crate::error::{Result, invalid, require};

impl Importer<'_> {
    pub(super) fn load_instruction(&mut self, inst: &Instruction) -> Result<Item> {
        let pointer = self.pointer(inst.word(0)?)?;
        if let Some(handle) = self.bind_handle(&pointer)? {
            return Ok(handle);
        }
        self.ty(inst.result_type)?.expect(&pointer.ty)?;
        let scalars = self.load(&pointer)?;
        self.result(inst, scalars)
    }

    pub(super) fn store_instruction(&mut self, inst: &Instruction) -> Result<()> {
        let target = self.pointer(inst.word(0)?)?;
        let data = if inst.op == Op::CopyMemory {
            let source = self.pointer(inst.word(1)?)?;
            Data { scalars: self.load(&source)?.into(), ty: source.ty }
        } else {
            self.data(inst.word(1)?)?
        };
        match target.place {
            Place::Table(constant) if constant == inst.word(1)? => Ok(()),
            _ => self.store_data(&target, &data),
        }
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Vec<Operand>> {
        let (b, size) = (self.builder, pointer.ty.size()?);
        let pointer = self.bind_memory(pointer.clone())?;
        let known = |scalars: &[Operand], byte: u32| {
            (0..size).map(|index| scalars.get(byte as usize / 4 + index).copied().unwrap_or(ZERO)).collect()
        };
        match (&pointer.place, pointer.address.constant()) {
            (Place::Private { leaves, first }, _) => {
                let slots = self.slots(&pointer, &leaves[*first as usize..]).into_iter();
                Ok(slots.map(|(variable, index)| b.emit(InstKind::LoadVariable(variable), &[index], 1)[0]).collect())
            }
            (&Place::Memory { space, layout }, _) => self.load_runs(space, layout, &pointer.ty, pointer.address),
            (&Place::Table(constant), Some(byte)) => Ok(known(&self.data(constant)?.scalars, byte)),
            (&Place::Table(constant), None) => {
                let start = self.tables.address(constant, &self.data(constant)?.scalars);
                self.load_runs(Space::Constant, Layout::Packed, &pointer.ty, pointer.address.plus(start))
            }
            (&Place::BuiltIn(built_in), Some(byte)) => Ok(known(&self.built_in(built_in)?, byte)),
            (&Place::BuiltIn(built_in), None) => {
                require(size == 1, "a built-in variable has the wrong type")?;
                Ok(vec![pick(b, &self.built_in(built_in)?, b.shr(pointer.address.operand(b), int(2)))])
            }
            _ => Err(invalid("the pointer cannot be loaded from")),
        }
    }

    fn load_runs(&self, space: Space, layout: Layout, ty: &Type, address: Address) -> Result<Vec<Operand>> {
        let (b, kind) = (self.builder, InstKind::Load { space, width: Width::Dword });
        let runs = self.runs(layout, ty)?.into_iter();
        Ok(runs.flat_map(|run| b.emit(kind, &[address.plus(run.offset).operand(b)], run.dwords)).collect())
    }

    pub(super) fn store_data(&mut self, pointer: &Pointer, data: &Data) -> Result<()> {
        pointer.ty.expect(&data.ty)?;
        self.store(pointer, &data.scalars)
    }

    pub(super) fn store(&mut self, pointer: &Pointer, mut scalars: &[Operand]) -> Result<()> {
        require(pointer.ty.size()? == scalars.len(), "the value does not fit the pointer")?;
        self.spend(scalars.len())?;
        let (b, pointer) = (self.builder, self.bind_memory(pointer.clone())?);
        match pointer.place {
            Place::Private { ref leaves, first } => {
                for ((variable, index), &scalar) in
                    self.slots(&pointer, &leaves[first as usize..]).into_iter().zip(scalars)
                {
                    b.emit(InstKind::StoreVariable(variable), &[index, scalar], 0);
                }
            }
            Place::Memory { space, layout } if self.resources.is_writable(space) => {
                for run in self.runs(layout, &pointer.ty)? {
                    let (data, rest) = scalars.split_at(run.dwords);
                    let operands = [&[pointer.address.plus(run.offset).operand(b)], data].concat();
                    b.emit(InstKind::Store { space, width: Width::Dword }, &operands, 0);
                    scalars = rest;
                }
            }
            _ => return Err(invalid("the pointer is to read-only memory")),
        }
        Ok(())
    }

    fn runs(&self, layout: Layout, ty: &Type) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        layout.runs(self.binary, ty, 0, &mut runs).map(|()| runs)
    }

    /// The variable and index of each scalar behind a pointer to private memory.
    fn slots(&self, pointer: &Pointer, leaves: &[Variable]) -> Vec<(Variable, Operand)> {
        let mut slots = Vec::new();
        self.add_slots(&pointer.ty, leaves, pointer.address, &mut slots);
        slots
    }

    fn add_slots(&self, ty: &Type, leaves: &[Variable], address: Address, slots: &mut Vec<(Variable, Operand)>) {
        match (&ty.kind, ty.elements()) {
            (Kind::Struct(fields), _) => {
                for field in fields {
                    self.add_slots(&field.ty, &leaves[field.first_leaf as usize..], address, slots);
                }
            }
            (_, Some((element, Some(count)))) => {
                let first = address.times(self.builder, count);
                (0..count).for_each(|index| self.add_slots(element, leaves, first.plus(index), slots));
            }
            _ => slots.push((leaves[0], address.operand(self.builder))),
        }
    }
}
