//! Finds the registers of one instruction's operands.

use genlab_isa::{Destination, Instruction, Region, Source, Type};
use smallvec::SmallVec;

use crate::mir::{self, Origin, Reg, Src};
use crate::placed::{Allocated, Placed};
use crate::problem::{Inst, Slot, Value};

/// The lanes of one machine instruction.
#[derive(Clone, Copy)]
pub(super) struct Chunk {
    pub first: u8,
    pub size: u8,
    pub masked: bool,
}

impl Chunk {
    /// For a scalar.
    pub const ONE: Chunk = Chunk { first: 0, size: 1, masked: false };

    /// Covers `lanes` lanes, at most `widest` at a time.
    pub fn split(lanes: u8, widest: u8) -> impl Iterator<Item = Chunk> + Clone {
        let size = lanes.min(widest);
        (0..lanes).step_by(size.into()).map(move |first| Chunk { first, size, masked: true })
    }

    /// Makes an instruction of this size run on these lanes.
    pub fn confine(self, instruction: Instruction) -> Instruction {
        Instruction { channel_offset: self.first, no_mask: !self.masked, ..instruction }
    }
}

pub(super) struct Operands<'a> {
    placed: &'a Placed,
    slots: SmallVec<[(Value, Slot); 8]>,
}

impl<'a> Operands<'a> {
    pub fn new(allocated: &'a Allocated, inst: Inst) -> Self {
        Operands { placed: &allocated.placed, slots: allocated.slots_at(inst) }
    }

    /// For an instruction whose only lane value is its result.
    pub fn with_result(placed: &'a Placed, value: Value, slot: Slot) -> Self {
        Operands { placed, slots: [(value, slot)].into_iter().collect() }
    }

    pub fn slot(&self, reg: Reg) -> Slot {
        let placed = self.slots.iter().find(|&&(value, _)| Some(value) == self.placed.values[reg]);
        placed.expect("the problem lists every lane operand").1
    }

    /// The machine instructions that compute an instruction's result: one if it is a scalar.
    pub fn chunks(&self, inst: &mir::Inst, widest: u8) -> SmallVec<[Chunk; 4]> {
        let function = &self.placed.function;
        if function.is_lane(inst.defs[0]) {
            Chunk::split(function.lanes(), widest).collect()
        } else {
            [Chunk::ONE].into_iter().collect()
        }
    }

    /// Likewise, for an instruction that takes as many lanes as any can.
    pub fn pieces(&self, inst: &mir::Inst) -> SmallVec<[Chunk; 4]> {
        self.chunks(inst, self.placed.function.grid.piece().lanes())
    }

    /// The byte at which a lane finds a register's dword; for a thread value, where it starts.
    fn address(&self, reg: Reg, lane: u8) -> usize {
        let mir::Function { target, grid, .. } = self.placed.function;
        if self.placed.function.is_lane(reg) {
            target.grf_bytes * usize::from(self.placed.file.grf(self.slot(reg), lane))
                + 4 * usize::from(grid.dword_in_grf(lane))
        } else {
            4 * usize::from(self.placed.addresses[reg])
        }
    }

    pub fn grf(&self, reg: Reg, lane: u8) -> u8 {
        (self.address(reg, lane) / self.placed.function.target.grf_bytes) as u8
    }

    /// Where the thread value that a source names starts.
    pub fn first_grf(&self, src: Src) -> u8 {
        self.grf(src.reg().expect("the source is a thread value"), 0)
    }

    pub fn temp(&self, inst: &mir::Inst) -> u8 {
        self.grf(inst.temp.expect("selection gave the instruction a temporary"), 0)
    }

    pub fn source(&self, src: Src, chunk: Chunk) -> Source {
        let (address, stride) = match src.origin {
            Origin::Immediate(bits) => return Source::immediate(src.ty, bits.into()),
            Origin::Vector { reg, byte, pitch } => (
                self.address(reg, 0) + usize::from(byte) + usize::from(chunk.first * pitch),
                pitch / src.ty.bytes() as u8,
            ),
            Origin::Reg { reg, byte } => {
                let stride = if self.placed.function.is_lane(reg) { per_dword(src.ty) } else { 0 };
                (self.address(reg, chunk.first) + usize::from(byte), stride)
            }
        };
        let source = Source::new(self.placed.function.target.place(address), src.ty, Region::strided(src.ty, stride));
        Source { negate: src.negate, abs: src.abs, ..source }
    }

    pub fn sources(&self, inst: &mir::Inst, chunk: Chunk) -> SmallVec<[Source; 3]> {
        inst.srcs.iter().map(|&src| self.source(src, chunk)).collect()
    }

    /// The item of type `ty` at `byte` in each lane's dword.
    pub fn destination(&self, reg: Reg, ty: Type, byte: usize, chunk: Chunk) -> Destination {
        Destination::new(self.placed.function.target.place(self.address(reg, chunk.first) + byte), ty, per_dword(ty))
    }
}

/// The stride that gives each lane a dword.
fn per_dword(ty: Type) -> u8 {
    (4 / ty.bytes()) as u8
}
