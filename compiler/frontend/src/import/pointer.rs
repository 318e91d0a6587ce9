//! Pointers, which exist only while importing: each is a place known then, and an address in it.

use std::rc::Rc;

use genlab_ir::{ImageId, Operand, Space, Variable};
use spirv::StorageClass;

use super::address::Address;
use super::choice::Choice;
use super::input_slots::InputPart;
use super::layout::Layout;
use super::sharing::Sharing;
use super::types::Type;
use crate::binary::Id;

#[derive(Clone)]
pub struct Pointer {
    /// The type pointed to.
    pub ty: Rc<Type>,
    pub place: Place,
    pub address: Address,
}

impl Pointer {
    /// The same pointer, with at least this sharing if it is to memory that is bound.
    pub fn shared(mut self, least: Sharing) -> Pointer {
        if let Place::Memory { sharing, .. } = &mut self.place {
            *sharing = least.max(*sharing);
        }
        self
    }
}

#[derive(Clone)]
pub enum Place {
    /// A private variable has one IR variable for each leaf of its type, so an array of structs is
    /// a struct of arrays. The address counts elements of the pointer's type within each leaf.
    Private {
        leaves: Rc<[Variable]>,
        first: u32,
    },
    /// The address is in bytes.
    Memory {
        space: Choice<Space>,
        layout: Layout,
        sharing: Sharing,
    },
    /// A constant with this id. The address is in bytes, at a dword for each scalar.
    Table(Id),
    /// This has no use for the address.
    Input(InputPart),
    /// A resource or shared variable, which joins the interface when it is first used. The
    /// address counts the descriptors of an array.
    Unbound {
        variable: Id,
        class: StorageClass,
        elements: Option<u32>,
    },
    Texel {
        image: Choice<ImageId>,
        coordinates: Rc<[Operand]>,
    },
}
