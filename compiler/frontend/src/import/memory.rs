//! Loads and stores.

use genlab_ir::{InstKind, Operand, Space};
use spirv::{MemoryAccess, Op};

use super::address::Address;
use super::importer::Importer;
use super::items::{Data, Item};
use super::layout::{Layout, Run};
use super::pointer::{Place, Pointer};
use super::types::Type;
use crate::binary::{self, Instruction};
use crate::builder::ZERO;
use crate::error::{Result, invalid, require};

impl Importer<'_> {
    pub(super) fn load_instruction(&mut self, inst: &Instruction) -> Result<Item> {
        check_memory_operands(inst.rest(1))?;
        let pointer = self.pointer(inst.word(0)?)?;
        if let Some(handle) = self.bind_handle(&pointer)? {
            return Ok(Item::Handle(handle));
        }
        self.ty(inst.result_type)?.expect(&pointer.ty)?;
        let scalars = self.load(&pointer)?;
        self.result(inst, scalars)
    }

    pub(super) fn store_instruction(&mut self, inst: &Instruction) -> Result<()> {
        check_memory_operands(inst.rest(2))?;
        let target = self.pointer(inst.word(0)?)?;
        let data = if inst.op == Op::CopyMemory {
            let source = self.pointer(inst.word(1)?)?;
            Data { scalars: self.load(&source)?.into(), ty: source.ty }
        } else {
            self.data(inst.word(1)?)?
        };
        match target.place {
            // The store that made the variable a table.
            Place::Table(constant) if constant == inst.word(1)? => target.ty.expect(&data.ty),
            _ => self.store_data(&target, &data),
        }
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Vec<Operand>> {
        let (b, size) = (self.builder, pointer.ty.size()?);
        let pointer = self.bind_memory(pointer.clone())?;
        match (&pointer.place, pointer.address.constant()) {
            (Place::Private { .. }, _) => {
                let cells = self.cells(&pointer).into_iter();
                Ok(cells.map(|(variable, index)| b.load(variable, index)).collect())
            }
            (Place::Memory { space, layout }, _) => {
                space.access(b, &mut |space| self.load_runs(space, *layout, &pointer.ty, pointer.address))
            }
            (&Place::Table(constant), Some(byte)) => {
                let scalars = self.data(constant)?.scalars;
                Ok((0..size).map(|index| scalars.get(byte as usize / 4 + index).copied().unwrap_or(ZERO)).collect())
            }
            (&Place::Table(constant), None) => {
                let start = self.tables.address(constant, &self.data(constant)?.scalars);
                self.load_runs(Space::Constant, Layout::Dwords, &pointer.ty, pointer.address.plus(start))
            }
            (Place::Input(part), _) => self.read_input(part, size, Self::port_value),
            _ => Err(invalid("the pointer cannot be loaded from")),
        }
    }

    fn load_runs(&self, space: Space, layout: Layout, ty: &Type, address: Address) -> Result<Vec<Operand>> {
        let b = self.builder;
        let load = |Run { offset, scalars, number }| {
            let kind = InstKind::Load { space, width: number.width() };
            b.emit(kind, &[address.plus(offset).operand(b)], scalars).into_iter().map(move |x| number.decode(b, x))
        };
        Ok(self.runs(layout, ty)?.into_iter().flat_map(load).collect())
    }

    pub(super) fn store_data(&mut self, pointer: &Pointer, data: &Data) -> Result<()> {
        pointer.ty.expect(&data.ty)?;
        self.store(pointer, &data.scalars)
    }

    pub(super) fn store(&mut self, pointer: &Pointer, scalars: &[Operand]) -> Result<()> {
        require(pointer.ty.size()? == scalars.len(), "the value does not fit the pointer")?;
        self.spend(scalars.len())?;
        let (b, pointer) = (self.builder, self.bind_memory(pointer.clone())?);
        match &pointer.place {
            Place::Private { .. } => {
                for ((variable, index), &scalar) in self.cells(&pointer).into_iter().zip(scalars) {
                    self.outputs.stores.note(variable, index);
                    b.store(variable, index, scalar);
                }
            }
            Place::Memory { space, layout } if self.resources.is_writable(space.first()) => {
                let runs = self.runs(*layout, &pointer.ty)?;
                let mut store = |space| {
                    let mut scalars = scalars.iter();
                    for run in &runs {
                        let mut operands = vec![pointer.address.plus(run.offset).operand(b)];
                        operands.extend(scalars.by_ref().take(run.scalars).map(|&x| run.number.encode(b, x)));
                        b.emit(InstKind::Store { space, width: run.number.width() }, &operands, 0);
                    }
                    Ok(Vec::new())
                };
                self.side_effect(|| space.access(b, &mut store))?;
            }
            _ => return Err(invalid("the pointer is to read-only memory")),
        }
        Ok(())
    }

    fn runs(&self, layout: Layout, ty: &Type) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        layout.runs(self.binary, ty, 0, &mut runs).map(|()| runs)
    }
}

/// Refuses unknown memory operands. A copy may have two masks, each followed by the operands of its bits.
///
/// Alignment, aliasing scopes and `Nontemporal` are hints, and every store is available to all lanes at once.
fn check_memory_operands(mut words: &[u32]) -> Result<()> {
    let plain = MemoryAccess::VOLATILE | MemoryAccess::NONTEMPORAL | MemoryAccess::NON_PRIVATE_POINTER;
    while let [mask, rest @ ..] = words {
        let with_operands = binary::flags(*mask, MemoryAccess::from_bits, "memory operand")? - plain;
        let after = rest.get(with_operands.bits().count_ones() as usize..);
        words = after.ok_or_else(|| invalid("a memory operand is missing"))?;
    }
    Ok(())
}
