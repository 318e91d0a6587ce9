//! How far an access must allow for other invocations, as decorations and operands say.

use spirv::{Decoration, ImageOperands, MemoryAccess};

use crate::binary::{self, Binary, Id};
use crate::error::{Result, invalid};
use crate::import::types::{Kind, Type};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    #[default]
    Plain,
    /// A load may see what others wrote. The optimiser assumes that of all memory that the shader can write.
    Coherent,
    /// Every access happens as written. Atomic loads and stores are such.
    Volatile,
}

impl Sharing {
    fn of(volatile: bool, coherent: bool) -> Sharing {
        match (volatile, coherent) {
            (true, _) => Sharing::Volatile,
            (_, true) => Sharing::Coherent,
            _ => Sharing::Plain,
        }
    }

    /// Of a variable or a parameter, or of a member of a struct.
    pub fn declared(binary: &Binary, id: Id, member: Option<u32>) -> Sharing {
        let has = |decoration| binary.is_decorated(id, member, decoration);
        Sharing::of(has(Decoration::Volatile), has(Decoration::Coherent))
    }

    /// The most that any member inside a type asks for.
    pub fn within(binary: &Binary, ty: &Type) -> Sharing {
        match &ty.kind {
            Kind::Struct(fields) => (0..).zip(fields).fold(Sharing::Plain, |most, (index, field)| {
                most.max(Sharing::declared(binary, ty.id, Some(index))).max(Sharing::within(binary, &field.ty))
            }),
            Kind::Array(element, _) => Sharing::within(binary, element),
            _ => Sharing::Plain,
        }
    }

    /// Of the memory operands that start `words`, and the words after those.
    ///
    /// Alignment, aliasing scopes and `Nontemporal` are hints, and every store is available to all lanes at once.
    pub fn of_memory_operands(words: &[u32]) -> Result<(Sharing, &[u32])> {
        let [mask, rest @ ..] = words else { return Ok((Sharing::Plain, words)) };
        let mask = binary::flags(*mask, MemoryAccess::from_bits, "memory operand")?;
        let with_operands =
            mask - MemoryAccess::VOLATILE - MemoryAccess::NONTEMPORAL - MemoryAccess::NON_PRIVATE_POINTER;
        let after = rest.get(with_operands.bits().count_ones() as usize..);
        let sharing =
            Sharing::of(mask.contains(MemoryAccess::VOLATILE), mask.contains(MemoryAccess::MAKE_POINTER_VISIBLE));
        Ok((sharing, after.ok_or_else(|| invalid("a memory operand is missing"))?))
    }

    pub fn of_image_operands(mask: ImageOperands) -> Sharing {
        Sharing::of(mask.contains(ImageOperands::VOLATILE_TEXEL), mask.contains(ImageOperands::MAKE_TEXEL_VISIBLE))
    }
}
