//! Atomics and barriers.

use genlab_ir::semantics::AtomicOp;
use genlab_ir::{InstKind, Operand};
use spirv::{MemorySemantics, Op, Scope};

use super::importer::Importer;
use super::pointer::Place;
use super::sharing::Sharing;
use super::types::Class;
use crate::Stage;
use crate::binary::{self, Id, Instruction};
use crate::builder::int;
use crate::error::{Result, invalid, require, unsupported};

const ORDERS_BOTH_WAYS: MemorySemantics =
    MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const RELEASES: MemorySemantics = MemorySemantics::RELEASE.union(ORDERS_BOTH_WAYS);
const ACQUIRES: MemorySemantics = MemorySemantics::ACQUIRE.union(ORDERS_BOTH_WAYS);
const GLOBAL: MemorySemantics = MemorySemantics::UNIFORM_MEMORY
    .union(MemorySemantics::IMAGE_MEMORY)
    .union(MemorySemantics::CROSS_WORKGROUP_MEMORY)
    .union(MemorySemantics::ATOMIC_COUNTER_MEMORY);

/// What a read-modify-write instruction does.
pub fn operation(op: Op) -> Option<AtomicOp> {
    Some(match op {
        Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
        Op::AtomicISub | Op::AtomicIDecrement => AtomicOp::Sub,
        Op::AtomicAnd => AtomicOp::And,
        Op::AtomicOr => AtomicOp::Or,
        Op::AtomicXor => AtomicOp::Xor,
        Op::AtomicUMin => AtomicOp::UMin,
        Op::AtomicUMax => AtomicOp::UMax,
        Op::AtomicSMin => AtomicOp::SMin,
        Op::AtomicSMax => AtomicOp::SMax,
        Op::AtomicExchange => AtomicOp::Exchange,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => AtomicOp::CompareExchange,
        _ => return None,
    })
}

impl Importer<'_> {
    pub(super) fn atomic(&mut self, inst: &Instruction, op: AtomicOp) -> Result<Vec<Operand>> {
        let pointer = self.bind_memory(self.pointer(inst.word(0)?)?)?;
        require(pointer.ty.size()? == 1, "the pointer is not to a scalar")?;
        self.ty(inst.result_type)?.expect(&pointer.ty)?;
        let class = pointer.ty.class().filter(|&class| class == Class::Float && op == AtomicOp::Exchange);
        require(class.is_some() || pointer.ty.class() == Some(Class::Int), "the pointer is not to an integer")?;
        if pointer.ty.number().bits != 32 {
            return Err(unsupported("atomics on 8- and 16-bit numbers"));
        }
        let value = |index| self.scalar(inst.word(index)?, class.unwrap_or(Class::Int));
        let data = match inst.op {
            Op::AtomicIIncrement | Op::AtomicIDecrement => vec![int(1)],
            _ if op == AtomicOp::CompareExchange => vec![value(5)?, value(4)?],
            _ => vec![value(3)?],
        };
        let b = self.builder;
        let update = |kind, target: &[Operand]| Ok(b.emit(kind, &[target, &data].concat(), 1));
        self.fence(inst.word(2)?, RELEASES)?;
        let old = self.side_effect(|| match &pointer.place {
            Place::Memory { space, .. } if self.resources.is_writable(space.first()) => {
                space.access(b, &mut |space| update(InstKind::Atomic { space, op }, &[pointer.address.operand(b)]))
            }
            Place::Texel { image, coordinates } => {
                image.access(b, &mut |image| update(InstKind::ImageAtomic { image, op }, coordinates))
            }
            _ => Err(invalid("the pointer is not to a writable buffer, an image or shared memory")),
        })?;
        self.fence(inst.word(2)?, ACQUIRES).map(|()| old)
    }

    /// Gen reads and writes an aligned dword in one piece, so this and the store are volatile accesses.
    pub(super) fn atomic_load(&mut self, inst: &Instruction) -> Result<Vec<Operand>> {
        let pointer = self.accessed(inst.word(0)?, Sharing::Volatile)?;
        self.ty(inst.result_type)?.expect(&pointer.ty)?;
        let value = match &pointer.place {
            Place::Texel { image, coordinates } => {
                let b = self.builder;
                image.access(b, &mut |image| Ok(vec![b.access(InstKind::ImageLoad(image), coordinates, 4, true)[0]]))?
            }
            _ => self.load(&pointer)?,
        };
        self.fence(inst.word(2)?, ACQUIRES).map(|()| value)
    }

    pub(super) fn atomic_store(&mut self, inst: &Instruction) -> Result<()> {
        let (pointer, data) = (self.accessed(inst.word(0)?, Sharing::Volatile)?, self.data(inst.word(3)?)?);
        self.fence(inst.word(2)?, RELEASES)?;
        let Place::Texel { image, coordinates } = &pointer.place else { return self.store_data(&pointer, &data) };
        pointer.ty.expect(&data.ty)?;
        self.store_texel(image, coordinates, &data.scalars, true)
    }

    pub(super) fn barrier(&self, inst: &Instruction) -> Result<()> {
        let waits = inst.op == Op::ControlBarrier;
        self.fence(inst.word(if waits { 2 } else { 1 })?, MemorySemantics::all())?;
        // The lanes of a subgroup are in lockstep already.
        if waits && self.constant(inst.word(0)?)? != Scope::Subgroup as u32 {
            require(self.stage == Stage::Compute, "only a compute shader has a workgroup to wait for")?;
            self.builder.emit(InstKind::Barrier, &[], 0);
        }
        Ok(())
    }

    /// Fences the memory that the semantics name, if they have any of the bits in `when`.
    fn fence(&self, semantics: Id, when: MemorySemantics) -> Result<()> {
        let semantics = binary::flags(self.constant(semantics)?, MemorySemantics::from_bits, "memory semantics")?;
        if semantics.intersects(when) && semantics.intersects(GLOBAL | MemorySemantics::WORKGROUP_MEMORY) {
            self.builder.emit(InstKind::Fence { global: semantics.intersects(GLOBAL) }, &[], 0);
        }
        Ok(())
    }
}
