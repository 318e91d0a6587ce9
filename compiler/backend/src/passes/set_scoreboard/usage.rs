//! The registers that an instruction uses, and how others can wait for it.

use genlab_isa::{Arf, Footprint, GrfSet, Instruction, Opcode, Place, Registers, Scoreboard, Target, Tracking};

/// The bits of [`Set::others`]. The flags come first.
const ACCUMULATORS: u16 = 1 << 8;
const ADDRESS: u16 = 1 << 9;
const SCALAR: u16 = 1 << 10;
const CONTROL: u16 = 1 << 11;
/// What the hardware still tracks within one pipe.
const INTERLOCKED: u16 = 0xff | ACCUMULATORS;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Set {
    grfs: GrfSet,
    others: u16,
}

impl Set {
    pub fn meets(&self, other: &Set) -> bool {
        self.others & other.others != 0 || self.grfs.meets(&other.grfs)
    }

    pub fn union(self, other: Set) -> Set {
        Set { grfs: self.grfs | other.grfs, others: self.others | other.others }
    }

    pub fn without_interlocked(self) -> Set {
        Set { others: self.others & !INTERLOCKED, ..self }
    }

    /// Without what an out-of-order instruction is done with once it has issued.
    pub fn payload(self) -> Set {
        Set { others: self.others & SCALAR, ..self }
    }
}

pub(super) struct Usage {
    pub reads: Set,
    pub writes: Set,
    /// Both, and the control registers, on which everything depends.
    pub touches: Set,
    pub tracking: Tracking,
    /// Mesa counts `nop` and `halt` in distances, and IGC does not. Leaving them out is safe whoever is right.
    pub is_counted: bool,
    /// It must wait for all in-order instructions.
    pub drains: bool,
    /// The one that it takes.
    pub token: Option<u8>,
}

impl Usage {
    pub fn of(it: &Instruction, scoreboard: &Scoreboard, target: &Target) -> Self {
        let footprint = Footprint::of(it, target);
        let set = |registers: Registers, named: u16| {
            let bit = |is_member: bool, bit: u16| if is_member { bit } else { 0 };
            let others = bit(registers.accumulators != 0, ACCUMULATORS) | bit(registers.address, ADDRESS);
            let set = Set { grfs: registers.grfs, others: others | u16::from(registers.flags) | named };
            if scoreboard.pipes.len() == 1 { set.without_interlocked() } else { set }
        };
        let read = it.used_sources().iter().fold(0, |all, source| all | special(source.place));
        let written = special(it.dst.place) | read & CONTROL;
        let (reads, writes) = (set(footprint.reads, read), set(footprint.writes, written));
        Usage {
            reads,
            writes,
            touches: reads.union(writes).union(Set { others: CONTROL, ..Set::default() }),
            tracking: scoreboard.tracking(it),
            is_counted: !matches!(it.opcode, Opcode::Nop | Opcode::Halt),
            drains: written & CONTROL != 0 || (it.ends_thread() && scoreboard.drains_at_end),
            token: None,
        }
    }
}

/// The architecture registers that a footprint does not tell apart.
fn special(place: Place) -> u16 {
    match place {
        Place::Arf { reg: Arf::Scalar, .. } => SCALAR,
        Place::Arf { reg: Arf::Control | Arf::State | Arf::ChannelEnable | Arf::Ip | Arf::Timestamp, .. } => CONTROL,
        _ => 0,
    }
}
