//! What an id stands for, and checked ways to read an operand.

use std::rc::Rc;

use genlab_ir::{ImageId, Operand, SamplerId};

use super::Importer;
use super::choice::Choice;
use super::pointer::Pointer;
use super::types::{Class, Type};
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, require};

#[derive(Clone)]
pub enum Item {
    Data(Data),
    Pointer(Pointer),
    Handle(Handle),
}

/// An image, a sampler or both.
#[derive(Clone)]
pub struct Handle {
    pub image: Option<Choice<ImageId>>,
    pub sampler: Option<Choice<SamplerId>>,
    /// Coordinates count from the pixel, as those of a subpass input do.
    pub is_attachment: bool,
}

/// A value, which has as many scalars as its type says.
#[derive(Clone)]
pub struct Data {
    pub ty: Rc<Type>,
    pub scalars: Rc<[Operand]>,
}

impl Importer<'_> {
    pub(super) fn item(&self, id: Id) -> Result<Item> {
        let item = self.frame.item(id).map(Ok).or_else(|| self.globals.get(&id).cloned());
        item.unwrap_or_else(|| Err(invalid(format!("%{id} is not defined here"))))
    }

    pub(super) fn data(&self, id: Id) -> Result<Data> {
        match self.item(id)? {
            Item::Data(data) => Ok(data),
            _ => Err(invalid(format!("%{id} is not a value"))),
        }
    }

    pub(super) fn pointer(&self, id: Id) -> Result<Pointer> {
        match self.item(id)? {
            Item::Pointer(pointer) => Ok(pointer),
            _ => Err(invalid(format!("%{id} is not a pointer"))),
        }
    }

    /// The components of a scalar or vector.
    pub(super) fn vector(&self, id: Id, class: Class) -> Result<Rc<[Operand]>> {
        let data = self.data(id)?;
        if class == Class::Signed && data.ty.class() == Some(Class::Int) {
            return Ok(data.scalars.iter().map(|&x| data.ty.number().sign_extend(self.builder, x)).collect());
        }
        if data.ty.class() != Some(class) {
            return Err(invalid(format!("%{id} is not a scalar or vector of type {class:?}")));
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
            _ => Err(invalid(format!("%{id} is not a scalar"))),
        }
    }

    pub(super) fn constant(&self, id: Id) -> Result<u32> {
        match self.scalar(id, Class::Int)? {
            Operand::Const(value) => Ok(value),
            Operand::Value(_) => Err(invalid(format!("%{id} is not a constant"))),
        }
    }

    /// Requires the result of `inst` to be a scalar or vector of a class.
    pub(super) fn gives(&self, inst: &Instruction, class: Class) -> Result<()> {
        require(self.ty(inst.result_type)?.class() == Some(class), "the result has the wrong type")
    }

    /// The result of `inst`, made of these scalars.
    pub(super) fn result(&mut self, inst: &Instruction, scalars: Vec<Operand>) -> Result<Item> {
        let ty = self.ty(inst.result_type)?;
        require(ty.size()? == scalars.len(), "the result's type does not fit the operands")?;
        self.spend(scalars.len())?;
        Ok(Item::Data(Data { ty, scalars: scalars.into() }))
    }
}
