//! The registers that an instruction reads and writes, at the granularity that the hardware's scoreboard has.
//!
//! A footprint never leaves a register out. Where the instruction alone does not tell (an indirect operand, a
//! descriptor in a0), it holds all that could be meant.

use std::ops::Range;

use crate::{Arf, Descriptor, GrfSet, Instruction, Opcode, Place, PredicateMode, Region, SendFields, Source, Target};

/// The longest payload and response that a descriptor can ask for.
const MAX_PAYLOAD: u8 = 15;
const MAX_RESPONSE: u8 = 16;

const ACC0: u8 = 0b001;
const ACC0_AND_ACC1: u8 = 0b011;
const MACRO_ACCUMULATORS: u8 = 0b100;

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers {
    pub grfs: GrfSet,
    /// Bit n is [`crate::Flag`] n.
    pub flags: u8,
    /// Bit n is accumulator n. Bit 2 also stands for all those of the IEEE macros.
    pub accumulators: u8,
    /// a0
    pub address: bool,
    /// Bit n is qword n of s0.
    pub scalar: u8,
    /// Any other architecture register. A write to one (cr0, say) should not be reordered with anything.
    pub special: bool,
}

impl Registers {
    /// Where [`Self::indices`] has the flags, the accumulators, s0 and the GRFs. Before s0 are a0, and one index
    /// for all other architecture registers.
    pub const FLAGS: Range<usize> = 0..8;
    pub const ACCUMULATORS: Range<usize> = 8..16;
    pub const SCALAR: Range<usize> = 18..26;
    pub const GRFS: Range<usize> = 26..26 + GrfSet::CAPACITY;

    /// A number for each member, as an index into a scoreboard. The GRFs come first.
    #[inline]
    pub fn indices(&self) -> impl Iterator<Item = usize> + use<> {
        let mut others = u32::from(self.flags)
            | u32::from(self.accumulators) << Self::ACCUMULATORS.start
            | u32::from(self.address) << Self::ACCUMULATORS.end
            | u32::from(self.special) << (Self::ACCUMULATORS.end + 1)
            | u32::from(self.scalar) << Self::SCALAR.start;
        let others = std::iter::from_fn(move || {
            let next = (others != 0).then(|| others.trailing_zeros() as usize);
            others &= others.wrapping_sub(1);
            next
        });
        self.grfs.iter().map(|grf| Self::GRFS.start + grf).chain(others)
    }

    /// Adds `bytes` bytes from a place on.
    fn add(&mut self, place: Place, bytes: usize, target: &Target) {
        match place {
            Place::Null | Place::Immediate(_) => {}
            Place::Grf { .. } => self.grfs |= grfs(place, bytes, target),
            Place::Indirect { .. } => self.grfs = GrfSet::of(0..target.grf_count() as usize),
            Place::Arf { reg: Arf::Address, .. } => self.address = true,
            Place::Arf { reg: Arf::Accumulator(number), .. } if number >= target.accumulators => {
                self.accumulators |= MACRO_ACCUMULATORS;
            }
            Place::Arf { reg: Arf::Accumulator(number), byte } => {
                self.accumulators |= mask(units(number.into(), byte.into(), bytes, target.grf_bytes))
                    & mask(0..target.accumulators.into());
            }
            Place::Arf { reg: Arf::Flag(number), byte } => {
                self.flags |= mask(units(2 * usize::from(number), byte.into(), bytes, 2)) & all_flags(target);
            }
            Place::Arf { reg: Arf::Scalar, byte } => self.scalar |= mask(units(0, byte.into(), bytes, 8)),
            Place::Arf { .. } => self.special = true,
        }
    }
}

/// The units of size `unit` that `length` items touch, `offset` items into unit `first`.
fn units(first: usize, offset: usize, length: usize, unit: usize) -> Range<usize> {
    if length == 0 { 0..0 } else { first + offset / unit..first + (offset + length).div_ceil(unit) }
}

fn mask(bits: Range<usize>) -> u8 {
    u8::MAX.unbounded_shl(bits.start as u32) & !u8::MAX.unbounded_shl(bits.end as u32)
}

fn all_flags(target: &Target) -> u8 {
    mask(0..target.flags.into())
}

/// The registers of the target that `bytes` bytes from a place on touch, if it is a directly named GRF.
fn grfs(place: Place, bytes: usize, target: &Target) -> GrfSet {
    let Place::Grf { reg, byte } = place else { return GrfSet::EMPTY };
    let Range { start, end } = units(reg.into(), byte.into(), bytes, target.grf_bytes);
    GrfSet::of(start..end.min(target.grf_count() as usize))
}

/// What an instruction touches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    pub reads: Registers,
    pub writes: Registers,
    /// Whether the GRF sets are only an upper bound, because they depend on a0.
    pub inexact: bool,
}

impl Footprint {
    pub fn of(instruction: &Instruction, target: &Target) -> Self {
        let mut footprint = Self::default();
        match instruction.send {
            Some(send) => footprint.add_message(instruction, send, target),
            None => footprint.add_operands(instruction, target),
        }
        let flag_halves = |group: u8| {
            let first = instruction.channel_offset / group * group;
            mask(units(instruction.flag.0.into(), first.into(), instruction.exec_size.max(group).into(), 16))
                & all_flags(target)
        };
        if let Some(predicate) = instruction.predicate {
            footprint.reads.flags |= match predicate.mode {
                PredicateMode::PerLane => flag_halves(1),
                PredicateMode::Any(group) | PredicateMode::All(group) => flag_halves(group.max(1)),
                PredicateMode::AnyVertical | PredicateMode::AllVertical => all_flags(target),
            };
        }
        if instruction.writes_flag() {
            footprint.writes.flags |= flag_halves(1);
        }
        footprint
    }

    /// Only the GRFs that the instruction certainly touches: none for an indirect operand, and one for each part of a
    /// message whose length is in a0.
    pub(crate) fn named(instruction: &Instruction, target: &Target) -> Self {
        let mut footprint = Self::of(instruction, target);
        if footprint.inexact {
            let grfs = |place: Place, bytes| grfs(place, if instruction.opcode.is_send() { 1 } else { bytes }, target);
            let sources = instruction.used_sources().iter().enumerate();
            footprint.reads.grfs =
                sources.fold(GrfSet::EMPTY, |all, (index, it)| all | grfs(it.place, instruction.source_extent(index)));
            footprint.writes.grfs = grfs(instruction.dst.place, instruction.destination_extent(target));
        }
        footprint
    }

    fn add_message(&mut self, instruction: &Instruction, send: SendFields, target: &Target) {
        let second = send.known_second_length().unwrap_or(MAX_PAYLOAD);
        let bytes = |grfs: u8| usize::from(grfs) * target.grf_bytes;
        let (first, gathers) = (send.payload_length().unwrap_or(MAX_PAYLOAD), instruction.gathers_from().is_some());
        self.reads.add(instruction.src[0].place, if gathers { first.into() } else { bytes(first) }, target);
        instruction.gathered.as_slice().iter().for_each(|&grf| self.reads.grfs.set(grf.into(), true));
        self.reads.add(instruction.src[1].place, bytes(second), target);
        self.writes.add(instruction.dst.place, bytes(send.response_length().unwrap_or(MAX_RESPONSE)), target);
        self.inexact = send.payload_length().and(send.known_second_length()).is_none();
        self.reads.address = [send.descriptor, send.extended].iter().any(|part| matches!(part, Descriptor::Address(_)));
        if gathers && instruction.gathered.as_slice().is_empty() {
            (self.reads.grfs, self.inexact) = (GrfSet::of(0..target.grf_count() as usize), true);
        }
    }

    fn add_operands(&mut self, instruction: &Instruction, target: &Target) {
        let (opcode, dst) = (instruction.opcode, instruction.dst);
        for index in 0..opcode.source_count() {
            self.reads.add(instruction.src[index].place, instruction.source_extent(index), target);
        }
        let extent = instruction.destination_extent(target);
        self.writes.add(dst.place, extent, target);
        self.inexact = instruction
            .src
            .iter()
            .map(|source| source.place)
            .chain([dst.place])
            .any(|place| matches!(place, Place::Indirect { .. }));
        self.reads.address |= self.inexact;

        let implicit = if extent > target.grf_bytes { ACC0_AND_ACC1 } else { ACC0 };
        if matches!(opcode, Opcode::Mac | Opcode::Mach | Opcode::Macl) {
            self.reads.accumulators |= implicit;
        }
        if instruction.acc_write || matches!(opcode, Opcode::Mach | Opcode::Macl | Opcode::Addc | Opcode::Subb) {
            self.writes.accumulators |= implicit;
        }
        if opcode.is_macro() {
            self.reads.accumulators |= MACRO_ACCUMULATORS;
            self.writes.accumulators |= MACRO_ACCUMULATORS;
        }
        self.writes.special |= opcode == Opcode::Wait;
    }
}

impl Instruction {
    /// Bytes from a source's place to the end of the last element read.
    pub(crate) fn source_extent(&self, index: usize) -> usize {
        let (source, lanes) = self.effective_source(index);
        let last = if source.swizzle == Source::XYZW && source.region.vertical != Region::PER_ROW {
            source.offset(lanes.saturating_sub(1))
        } else {
            (0..lanes).map(|lane| source.offset(lane)).max().unwrap_or(0)
        };
        last + source.ty.bytes()
    }

    pub(crate) fn writes_two_grfs(&self, target: &Target) -> bool {
        matches!(self.dst.place, Place::Grf { byte, .. } if usize::from(byte) + self.destination_extent(target) > target.grf_bytes)
    }

    /// Bytes from the destination's place to the end of the last element written.
    pub(crate) fn destination_extent(&self, target: &Target) -> usize {
        let lanes = usize::from(self.exec_size);
        let extent = self.dst.offset(lanes.saturating_sub(1)) + self.dst.ty.bytes();
        match self.opcode {
            // The remainders follow the quotients, in the next GRF.
            Opcode::MathDivMod => extent + target.grf_bytes,
            _ => extent,
        }
    }
}
