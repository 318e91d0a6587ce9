//! Output variables, which are private variables until a vertex or a pixel is complete, and the stores to them.

use genlab_ir::{Operand, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Decoration;

use super::pointer::{Place, Pointer};
use super::types::{Kind, Type};
use crate::binary::{Binary, Id};
use crate::builder::int;

/// For each IR variable of an output, the indices that are stored to; `None` is a dynamic one.
#[derive(Default)]
pub struct Stores(FxHashMap<Variable, FxHashSet<Option<u32>>>);

impl Stores {
    pub fn note(&mut self, variable: Variable, index: Operand) {
        if let Some(indices) = self.0.get_mut(&variable) {
            indices.insert(if let Operand::Const(index) = index { Some(index) } else { None });
        }
    }

    pub fn reach(&self, variable: Variable, index: Operand) -> bool {
        self.0[&variable].iter().any(|stored| stored.is_none_or(|stored| int(stored) == index))
    }
}

#[derive(Default)]
pub struct Outputs {
    pub variables: Vec<(Id, Pointer)>,
    pub stores: Stores,
    /// Known once the stage is finished.
    pub layout: genlab_ir::Outputs,
}

impl Outputs {
    pub fn declare(&mut self, variable: Id, pointer: &Pointer) {
        if let Place::Private { leaves, .. } = &pointer.place {
            for &leaf in leaves.iter() {
                self.stores.0.entry(leaf).or_default();
            }
        }
        self.variables.push((variable, pointer.clone()));
    }

    /// The IR variables of the outputs, and of their members, that are `invariant`.
    pub fn invariant(&self, binary: &Binary) -> Vec<Variable> {
        let mut found = Vec::new();
        for (id, pointer) in &self.variables {
            match &pointer.place {
                Place::Private { leaves, .. } if binary.is_decorated(*id, None, Decoration::Invariant) => {
                    found.extend_from_slice(leaves);
                }
                Place::Private { leaves, .. } => add_invariant_members(binary, &pointer.ty, leaves, &mut found),
                _ => {}
            }
        }
        found
    }
}

fn add_invariant_members(binary: &Binary, ty: &Type, leaves: &[Variable], found: &mut Vec<Variable>) {
    match &ty.kind {
        Kind::Array(element, _) => add_invariant_members(binary, element, leaves, found),
        Kind::Struct(fields) => {
            for (index, field) in (0..).zip(fields) {
                let leaves = &leaves[field.first_leaf as usize..][..field.ty.leaves as usize];
                if binary.is_decorated(ty.id, Some(index), Decoration::Invariant) {
                    found.extend_from_slice(leaves);
                } else {
                    add_invariant_members(binary, &field.ty, leaves, found);
                }
            }
        }
        _ => {}
    }
}
