//! The gathering send, whose payload is any registers: s0 lists their numbers, a byte for each.

use crate::{Arf, Destination, GrfList, Instruction, Opcode, Place, Source, Type};

/// The size of s0 by IGC, which has 64 bytes only for parts after Xe3. Mesa uses no more than 16.
pub(crate) const SCALAR_BYTES: usize = 32;
/// The numbers that one `mov` to s0 sets.
const PER_MOVE: usize = 8;

impl GrfList {
    /// How many of the longest lists s0 holds at a time.
    pub const PLACES: u8 = 2;

    /// The `mov`s that put a list of so many registers in s0.
    pub fn moves_for(grfs: usize) -> usize {
        grfs.div_ceil(PER_MOVE)
    }

    /// The `mov`s that put the list at one of the [`Self::PLACES`], and then `send` with it as its payload.
    pub fn send(self, send: Instruction, place: u8) -> Vec<Instruction> {
        let first = place * (SCALAR_BYTES / PER_MOVE) as u8 / Self::PLACES;
        let moves = (first..).zip(self.as_slice().chunks(PER_MOVE)).map(|(qword, grfs)| {
            let bits = grfs.iter().rev().fold(0, |bits, &grf| bits << 8 | u64::from(grf));
            let dst = Destination::arf(Arf::Scalar, qword, Type::UQ);
            Instruction::mov(1, dst, Source::immediate(Type::UQ, bits)).no_mask()
        });
        let list = Source { place: Place::Arf { reg: Arf::Scalar, byte: first * PER_MOVE as u8 }, ..send.src[0] };
        moves.chain([Instruction { src: [list, Source::NULL, Source::NULL], gathered: self, ..send }]).collect()
    }
}

impl Instruction {
    /// For a gathering send, the byte of s0 at which its list starts.
    pub fn gathers_from(&self) -> Option<usize> {
        match self.src[0].place {
            Place::Arf { reg: Arf::Scalar, byte } if self.send.is_some() => Some(byte.into()),
            _ => None,
        }
    }
}

/// Gives each gathering send its list, where constants were moved to s0 on the one path that leads to it.
pub(crate) fn find_lists(code: &mut [Instruction]) {
    if code.iter().all(|it| it.gathers_from().is_none()) {
        return;
    }
    let is_target = Instruction::are_targets(code);
    let mut known = [None; SCALAR_BYTES];
    for (it, is_target) in code.iter_mut().zip(is_target) {
        if is_target {
            known.fill(None);
        }
        if let (Some(first), Some(length)) = (it.gathers_from(), it.send.and_then(|send| send.payload_length())) {
            let grfs = known.get(first..first + usize::from(length)).and_then(|it| it.iter().copied().collect());
            it.gathered = grfs.and_then(|grfs: Vec<u8>| GrfList::new(&grfs)).unwrap_or_default();
        }
        let Place::Arf { reg: Arf::Scalar, byte } = it.dst.place else { continue };
        let is_plain = it.opcode == Opcode::Mov && it.exec_size == 1 && it.no_mask && it.predicate.is_none();
        match it.src[0].place {
            Place::Immediate(bits) if is_plain && it.src[0].ty == it.dst.ty => {
                let written = known.iter_mut().skip(byte.into()).take(it.dst.ty.bytes());
                written.zip(bits.to_le_bytes()).for_each(|(known, grf)| *known = Some(grf));
            }
            _ => known.fill(None),
        }
    }
}
