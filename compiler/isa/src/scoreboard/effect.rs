//! One instruction as the checkers see it: the bytes that it touches, and what it waits for.

use std::fmt;
use std::ops::Range;

use super::{Rules, TokenWaits, Tracking};
use crate::{
    Arf, DistancePipe, Instruction, Opcode, Place, PredicateMode, Scoreboard, SendFields, Sfid, Target, TokenMode,
};

/// The most registers of a payload, and of a response, whose length is in a0.
const LONGEST: [u8; 2] = [15, 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum File {
    General,
    Flags,
    Accumulators,
    Address,
    Scalar,
    /// cr0, sr0 and the like, on which every instruction depends.
    Control,
}

/// A range of one file: in bytes of the general registers, halves of the flags, or qwords of s0. The other files are one unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Access {
    pub file: File,
    pub start: u16,
    pub end: u16,
    pub writes: bool,
}

impl Access {
    pub fn new(file: File, Range { start, end }: Range<usize>, writes: bool) -> Self {
        Access { file, start: start as u16, end: end as u16, writes }
    }

    pub fn overlaps(&self, other: &Access) -> bool {
        self.file == other.file && self.start < other.end && other.start < self.end
    }

    pub fn covers(&self, other: &Access) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }

    /// The name of its first register.
    pub fn register(&self, target: &Target) -> impl fmt::Display + use<> {
        match self.file {
            File::General => format!("r{}", usize::from(self.start) / target.grf_bytes),
            File::Flags => format!("f{}.{}", self.start / 2, self.start % 2),
            File::Accumulators => "the accumulator".to_owned(),
            File::Address => "a0".to_owned(),
            File::Scalar => "s0".to_owned(),
            File::Control => "a control register".to_owned(),
        }
    }
}

#[derive(Clone)]
pub(super) struct Effect {
    pub accesses: Vec<Access>,
    pub tracking: Tracking,
    /// It waits in these pipes for the instruction that is so far back.
    pub distance: (&'static [DistancePipe], u8),
    pub awaited: TokenWaits,
    pub taken: Option<u8>,
    pub function: Option<Sfid>,
    pub masked: bool,
    /// It must wait for all in-order instructions, and does not.
    pub is_undrained: bool,
}

impl Effect {
    pub fn of(it: &Instruction, scoreboard: &Scoreboard, target: &Target, rules: Rules) -> Self {
        let mut operands = Operands { accesses: Vec::new(), target, strict: rules == Rules::Strict };
        match it.send {
            Some(send) => operands.message(it, send),
            None if is_placebo(it) && rules == Rules::Common => {}
            None if it.opcode.is_arithmetic() => operands.arithmetic(it),
            None => {}
        }
        operands.flags(it);
        let mut accesses = operands.accesses;
        accesses.retain(|access| match access.file {
            // The hardware tracks these within a pipe, and IGC trusts it across pipes too.
            File::Flags | File::Accumulators => rules == Rules::Strict && scoreboard.pipes.len() > 1,
            // Mesa waits for an address in a0, but not for a descriptor.
            File::Address => rules == Rules::Strict,
            _ => true,
        });
        let distance =
            it.swsb.distance.map_or((&[][..], 0), |wait| (scoreboard.pipes_awaited(it, wait.pipe), wait.back));
        let must_drain = accesses.iter().any(|access| access.file == File::Control)
            || (it.ends_thread() && scoreboard.drains_at_end);
        Effect {
            is_undrained: rules == Rules::Strict && must_drain && distance != (scoreboard.pipes, 1),
            accesses,
            tracking: scoreboard.tracking(it),
            distance,
            awaited: it.awaited_tokens(),
            taken: it.swsb.token.filter(|token| token.mode == TokenMode::Take).map(|token| token.id),
            function: it.send.map(|send| send.sfid),
            masked: !it.no_mask,
        }
    }
}

/// Whether it selects a register into itself, which changes nothing. IGC adds those after it has set its annotations.
fn is_placebo(it: &Instruction) -> bool {
    it.opcode == Opcode::Csel && it.src.iter().all(|source| (source.place, source.ty) == (it.dst.place, it.dst.ty))
}

struct Operands<'a> {
    accesses: Vec<Access>,
    target: &'a Target,
    strict: bool,
}

impl Operands<'_> {
    fn message(&mut self, it: &Instruction, send: SendFields) {
        let [payload, response] = if self.strict { LONGEST } else { [1, 1] };
        let (first, grf_bytes) = (usize::from(send.payload_length().unwrap_or(payload)), self.target.grf_bytes);
        if matches!(it.src[0].place, Place::Arf { reg: Arf::Scalar, .. }) {
            // s0 has a byte for each register of the payload.
            self.place(it.src[0].place, first, false);
            it.gathered.as_slice().iter().for_each(|&reg| self.place(Place::Grf { reg, byte: 0 }, grf_bytes, false));
            if it.gathered.as_slice().is_empty() {
                self.anywhere(false);
            }
        } else {
            self.place(it.src[0].place, first * grf_bytes, false);
        }
        self.place(it.src[1].place, usize::from(send.known_second_length().unwrap_or(payload)) * grf_bytes, false);
        self.place(it.dst.place, usize::from(send.response_length().unwrap_or(response)) * grf_bytes, true);
        if send.descriptor.immediate().is_none() || send.extended.immediate().is_none() {
            self.whole(File::Address, false);
        }
    }

    fn arithmetic(&mut self, it: &Instruction) {
        for (index, source) in it.used_sources().iter().enumerate() {
            self.place(source.place, it.source_extent(index), false);
        }
        self.place(it.dst.place, it.destination_extent(self.target), true);
        if matches!(it.opcode, Opcode::Mac | Opcode::Mach | Opcode::Macl) {
            self.whole(File::Accumulators, false);
        }
        if it.acc_write || matches!(it.opcode, Opcode::Mach | Opcode::Macl | Opcode::Addc | Opcode::Subb) {
            self.whole(File::Accumulators, true);
        }
    }

    fn flags(&mut self, it: &Instruction) {
        let halves = |group: u8| {
            let first = 16 * usize::from(it.flag.0) + usize::from(it.channel_offset / group * group);
            first / 16..(first + usize::from(it.exec_size.max(group))).div_ceil(16)
        };
        let read = it.predicate.map(|predicate| match predicate.mode {
            PredicateMode::PerLane => halves(1),
            PredicateMode::Any(group) | PredicateMode::All(group) => halves(group.max(1)),
            PredicateMode::AnyVertical | PredicateMode::AllVertical => 0..self.target.flags.into(),
        });
        self.accesses.extend(read.map(|range| Access::new(File::Flags, range, false)));
        self.accesses.extend(it.writes_flag().then(|| Access::new(File::Flags, halves(1), true)));
    }

    fn place(&mut self, place: Place, bytes: usize, writes: bool) {
        let unit = if self.strict { self.target.grf_bytes } else { 1 };
        match place {
            _ if bytes == 0 => {}
            Place::Null | Place::Immediate(_) | Place::Arf { reg: Arf::Notification, .. } => {}
            Place::Grf { reg, byte } => {
                let start = usize::from(reg) * self.target.grf_bytes + usize::from(byte);
                let range = start / unit * unit..(start + bytes).next_multiple_of(unit);
                self.accesses.push(Access::new(File::General, range, writes));
            }
            Place::Indirect { .. } => {
                self.whole(File::Address, false);
                self.anywhere(writes);
            }
            Place::Arf { reg: Arf::Flag(number), byte } => {
                let start = 4 * usize::from(number) + usize::from(byte);
                self.accesses.push(Access::new(File::Flags, start / 2..(start + bytes).div_ceil(2), writes));
            }
            Place::Arf { reg: Arf::Accumulator(_), .. } => self.whole(File::Accumulators, writes),
            Place::Arf { reg: Arf::Address, .. } => self.whole(File::Address, writes),
            Place::Arf { reg: Arf::Scalar, byte } => {
                let start = usize::from(byte);
                self.accesses.push(Access::new(File::Scalar, start / 8..(start + bytes).div_ceil(8), writes));
            }
            // Even a read of one must be alone in the pipes.
            Place::Arf { .. } if self.strict || writes => self.whole(File::Control, true),
            Place::Arf { .. } => {}
        }
    }

    /// General registers that the instruction does not name.
    fn anywhere(&mut self, writes: bool) {
        self.accesses.extend(self.strict.then(|| Access::new(File::General, 0..self.target.file_bytes(), writes)));
    }

    fn whole(&mut self, file: File, writes: bool) {
        self.accesses.push(Access::new(file, 0..1, writes));
    }
}
