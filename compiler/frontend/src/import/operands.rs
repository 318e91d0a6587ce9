//! Checked ways to read an instruction's operands and to make its result.

use std::rc::Rc;

use genlab_ir::Operand;

use super::importer::Importer;
use super::items::{Data, Handle, Item};
use super::pointer::Pointer;
use super::types::{Class, Type};
use crate::binary::{Id, Instruction};
use crate::error::{Result, ill_typed, invalid, require};

impl Importer<'_> {
    pub(super) fn ty(&self, id: Id) -> Result<Rc<Type>> {
        self.types.get(&id).cloned().unwrap_or_else(|| Err(ill_typed(format!("%{id} is not a type"))))
    }

    pub(super) fn item(&self, id: Id) -> Result<Item> {
        let item = self.frame.items.get(&id).cloned().map(Ok).or_else(|| self.globals.get(&id).cloned());
        item.unwrap_or_else(|| Err(ill_typed(format!("%{id} is not defined here"))))
    }

    pub(super) fn data(&self, id: Id) -> Result<Data> {
        match self.item(id)? {
            Item::Data(data) => Ok(data),
            _ => Err(ill_typed(format!("%{id} is not a value"))),
        }
    }

    pub(super) fn pointer(&self, id: Id) -> Result<Pointer> {
        match self.item(id)? {
            Item::Pointer(pointer) => Ok(pointer),
            _ => Err(ill_typed(format!("%{id} is not a pointer"))),
        }
    }

    pub(super) fn handle(&self, id: Id) -> Result<Handle> {
        match self.item(id)? {
            Item::Handle(handle) => Ok(handle),
            _ => Err(ill_typed(format!("%{id} is not an image or sampler"))),
        }
    }

    /// The components of a scalar or vector.
    pub(super) fn vector(&self, id: Id, class: Class) -> Result<Rc<[Operand]>> {
        let data = self.data(id)?;
        if class == Class::Signed && data.ty.class() == Some(Class::Int) {
            return Ok(data.scalars.iter().map(|&x| data.ty.number().sign_extend(self.builder, x)).collect());
        }
        if data.ty.class() != Some(class) {
            return Err(ill_typed(format!("%{id} is not a scalar or vector of type {class:?}")));
        }
        Ok(data.scalars)
    }

    /// The first `N` operands of `ids`, which are scalars or vectors of one length.
    pub(super) fn vectors<const N: usize>(&self, ids: &[Id], class: Class) -> Result<[Rc<[Operand]>; N]> {
        let vectors = ids.iter().take(N).map(|&id| self.vector(id, class)).collect::<Result<Vec<_>>>()?;
        require(vectors.iter().all(|vector| vector.len() == vectors[0].len()), "the operands differ in length")?;
        vectors.try_into().map_err(|_| invalid("too few operands"))
    }

    /// Applies `build` to each component of `N` such operands.
    pub(super) fn map<const N: usize>(
        &self,
        ids: &[Id],
        class: Class,
        build: impl Fn([Operand; N]) -> Operand,
    ) -> Result<Vec<Operand>> {
        let vectors = self.vectors::<N>(ids, class)?;
        Ok((0..vectors[0].len()).map(|index| build(vectors.each_ref().map(|vector| vector[index]))).collect())
    }

    pub(super) fn scalar(&self, id: Id, class: Class) -> Result<Operand> {
        match *self.vector(id, class)? {
            [scalar] => Ok(scalar),
            _ => Err(ill_typed(format!("%{id} is not a scalar"))),
        }
    }

    pub(super) fn constant(&self, id: Id) -> Result<u32> {
        match self.scalar(id, Class::Int)? {
            Operand::Const(value) => Ok(value),
            Operand::Value(_) => Err(ill_typed(format!("%{id} is not a constant"))),
        }
    }

    /// Requires the result of `inst` to be a scalar or vector of a class.
    pub(super) fn gives(&self, inst: &Instruction, class: Class) -> Result<()> {
        require(self.ty(inst.result_type)?.class() == Some(class), "the result has the wrong type")
    }

    /// Brings what was computed at 32 bits to the width of the result of `inst`.
    pub(super) fn fit(&self, inst: &Instruction, scalars: Vec<Operand>) -> Result<Vec<Operand>> {
        self.ty(inst.result_type)?.fit(self.builder, scalars)
    }

    /// The result of `inst`, made of these scalars.
    pub(super) fn result(&mut self, inst: &Instruction, scalars: Vec<Operand>) -> Result<Item> {
        let ty = self.ty(inst.result_type)?;
        require(ty.size()? == scalars.len(), "the result's type does not fit the operands")?;
        self.spend(scalars.len())?;
        Ok(Item::Data(Data { ty, scalars: scalars.into() }))
    }
}
