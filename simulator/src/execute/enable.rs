//! Which lanes an instruction acts on: the execution mask, predicates and flag writes.
//!
//! Every mask here counts from the instruction's own lane 0, whatever its channel offset.

use genlab_isa::{Instruction, Predicate, PredicateMode};

use super::registers::{FLAGS, Registers};

#[derive(Clone, Copy, Debug)]
pub(super) struct Enable {
    /// The lanes that the instruction has.
    pub lanes: u32,
    /// How many those are.
    pub size: u8,
    pub channel_offset: u8,
    pub no_mask: bool,
    predicate: Option<Predicate>,
    /// The half of a flag register, 0 to 7.
    flag: u8,
}

/// A bit for each lane, and which of them are undefined.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LaneBits {
    pub set: u32,
    pub poison: u32,
}

/// A mask of the first `count` lanes.
#[inline]
pub(super) fn first_lanes(count: u32) -> u32 {
    ((1u64 << count.min(32)) - 1) as u32
}

/// The lanes of a mask, ascending.
#[inline]
pub(super) fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Sets all the bits of each aligned group of `size` that has one set.
#[inline]
pub(super) fn spread(bits: u32, size: u8) -> u32 {
    // Each step swaps neighbouring runs of one length, and merges them.
    let steps = [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f), (8, 0x00ff_00ff), (16, 0x0000_ffff)];
    let within = steps.into_iter().take_while(|&(run, _)| run < size);
    within.fold(bits, |bits, (run, low)| bits | (bits & low) << run | bits >> run & low)
}

impl Enable {
    pub fn of(instruction: &Instruction) -> Self {
        let written = u32::from(instruction.dst.write_mask & 15) * 0x1111_1111;
        let lanes = first_lanes(instruction.exec_size.into()) & written;
        Enable {
            lanes,
            size: lanes.count_ones() as u8,
            channel_offset: instruction.channel_offset % 32,
            no_mask: instruction.no_mask,
            predicate: instruction.predicate,
            flag: instruction.flag.0 % 8,
        }
    }

    pub fn is_predicated(&self) -> bool {
        self.predicate.is_some()
    }

    /// The lanes that run, before any predicate, when the thread has these `active`.
    #[inline(always)]
    pub fn enabled(&self, active: u32) -> u32 {
        if self.no_mask { self.lanes } else { self.lanes & active >> self.channel_offset }
    }

    #[inline(always)]
    fn flag_word(&self) -> usize {
        FLAGS / 4 + usize::from(self.flag / 2)
    }

    /// The bit of the flag register that belongs to lane 0.
    #[inline(always)]
    fn first_bit(&self) -> u32 {
        u32::from(self.flag % 2 * 16 + self.channel_offset)
    }

    /// Where the predicate holds: everywhere, if there is none.
    #[inline(always)]
    pub fn predicate(&self, registers: &Registers) -> LaneBits {
        let Some(Predicate { mode, invert }) = self.predicate else { return LaneBits { set: !0, poison: 0 } };
        let own = LaneBits { set: registers.data[self.flag_word()], poison: registers.poison[self.flag_word()] };
        let bits = if mode == PredicateMode::PerLane { own } else { combine(mode, own, registers) };
        let set = if invert { !bits.set } else { bits.set };
        LaneBits { set: set.rotate_right(self.first_bit()), poison: bits.poison.rotate_right(self.first_bit()) }
    }

    /// Writes the flag bits of `lanes`.
    #[inline(always)]
    pub fn write_flag(&self, registers: &mut Registers, lanes: u32, bits: LaneBits) {
        let mask = lanes.rotate_left(self.first_bit());
        for (file, new) in [(&mut registers.data, bits.set), (&mut registers.poison, bits.poison)] {
            let flag = &mut file[self.flag_word()];
            *flag = *flag & !mask | new.rotate_left(self.first_bit()) & mask;
        }
    }
}

/// A predicate over several flag bits. One defined bit that decides it makes it defined.
fn combine(mode: PredicateMode, own: LaneBits, registers: &Registers) -> LaneBits {
    // "All set" is "none clear".
    let flip = if matches!(mode, PredicateMode::All(_) | PredicateMode::AllVertical) { !0 } else { 0 };
    let deciding = |bits: LaneBits| (bits.set ^ flip) & !bits.poison;
    let (decided, poison) = match mode {
        PredicateMode::Any(size) | PredicateMode::All(size) => (spread(deciding(own), size), spread(own.poison, size)),
        _ => {
            let [f0, f1] =
                [FLAGS / 4, FLAGS / 4 + 1].map(|at| LaneBits { set: registers.data[at], poison: registers.poison[at] });
            (deciding(f0) | deciding(f1), f0.poison | f1.poison)
        }
    };
    LaneBits { set: decided ^ flip, poison: poison & !decided }
}
