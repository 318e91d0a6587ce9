//! Loads and stores.

use genlab_ir::{BufferKind, InstKind, Operand, Space};
use spirv::Op;

use super::address::Address;
use super::importer::Importer;
use super::items::{Data, Handle, Item};
use super::layout::{Layout, Run};
use super::pointer::{Place, Pointer};
use super::sharing::Sharing;
use super::types::Type;
use crate::binary::{Id, Instruction};
use crate::builder::ZERO;
use crate::error::{Result, invalid, require};

impl Importer<'_> {
    pub(super) fn load_instruction(&mut self, inst: &Instruction) -> Result<Item> {
        let pointer = self.accessed(inst.word(0)?, Sharing::of_memory_operands(inst.rest(1))?.0)?;
        if let Some(handle) = self.bind_handle(&pointer)? {
            let sharing = handle.sharing.max(Sharing::declared(self.binary, inst.word(0)?, None));
            return Ok(Item::Handle(Handle { sharing, ..handle }));
        }
        self.ty(inst.result_type)?.expect(&pointer.ty)?;
        let scalars = self.load(&pointer)?;
        self.result(inst, scalars)
    }

    pub(super) fn store_instruction(&mut self, inst: &Instruction) -> Result<()> {
        let (sharing, rest) = Sharing::of_memory_operands(inst.rest(2))?;
        let target = self.accessed(inst.word(0)?, sharing)?;
        let data = if inst.op == Op::CopyMemory {
            // A copy's one set of memory operands serves both pointers, or a second one serves the source.
            let sharing = if rest.is_empty() { sharing } else { Sharing::of_memory_operands(rest)?.0 };
            let source = self.accessed(inst.word(1)?, sharing)?;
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

    /// The pointer of an access that itself asks for this sharing.
    pub(super) fn accessed(&mut self, id: Id, sharing: Sharing) -> Result<Pointer> {
        let sharing = sharing.max(Sharing::declared(self.binary, id, None));
        Ok(self.bind_memory(self.pointer(id)?)?.shared(sharing))
    }

    fn is_volatile(&self, space: Space, sharing: Sharing, ty: &Type) -> bool {
        let sharing = sharing.max(Sharing::within(self.binary, ty));
        match self.resources.kind(space) {
            BufferKind::Uniform => false,
            // The IR takes such a buffer never to change, whereas a coherent one may.
            BufferKind::ReadOnly => sharing >= Sharing::Coherent,
            BufferKind::Writable => sharing == Sharing::Volatile,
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
            (Place::Memory { space, layout, sharing }, _) => {
                let volatile = self.is_volatile(space.first(), *sharing, &pointer.ty);
                space.access(b, &mut |space| self.load_runs(space, *layout, &pointer.ty, pointer.address, volatile))
            }
            (&Place::Table(constant), Some(byte)) => {
                let scalars = self.data(constant)?.scalars;
                Ok((0..size).map(|index| scalars.get(byte as usize / 4 + index).copied().unwrap_or(ZERO)).collect())
            }
            (&Place::Table(constant), None) => {
                let start = self.tables.address(constant, &self.data(constant)?.scalars);
                self.load_runs(Space::Constant, Layout::Dwords, &pointer.ty, pointer.address.plus(start), false)
            }
            (Place::Input(part), _) => self.read_input(part, size, Self::port_value),
            _ => Err(invalid("the pointer cannot be loaded from")),
        }
    }

    fn load_runs(
        &self,
        space: Space,
        layout: Layout,
        ty: &Type,
        address: Address,
        volatile: bool,
    ) -> Result<Vec<Operand>> {
        let b = self.builder;
        let load = |Run { offset, scalars, number }| {
            let kind = InstKind::Load { space, width: number.width() };
            let items = b.access(kind, &[address.plus(offset).operand(b)], scalars, volatile);
            items.into_iter().map(move |x| number.decode(b, x))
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
            Place::Memory { space, layout, sharing } if self.resources.is_writable(space.first()) => {
                let volatile = self.is_volatile(space.first(), *sharing, &pointer.ty);
                let runs = self.runs(*layout, &pointer.ty)?;
                let mut store = |space| {
                    let mut scalars = scalars.iter();
                    for run in &runs {
                        let mut operands = vec![pointer.address.plus(run.offset).operand(b)];
                        operands.extend(scalars.by_ref().take(run.scalars).map(|&x| run.number.encode(b, x)));
                        b.access(InstKind::Store { space, width: run.number.width() }, &operands, 0, volatile);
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
