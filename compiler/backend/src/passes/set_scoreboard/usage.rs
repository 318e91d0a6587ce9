//! The registers that an instruction uses, and how others can wait for it.

use genlab_isa::{Arf, Footprint, GrfSet, Instruction, Opcode, Place, Registers, Scoreboard, Target, Tracking};

/// The bits of [`Set::others`]. The flags come first.
const ACCUMULATORS: u32 = 1 << 8;
const ADDRESS: u32 = 1 << 9;
const CONTROL: u32 = 1 << 10;
/// One for each qword of s0.
const SCALAR: u32 = 0xff << 16;
/// What the hardware still tracks within one pipe.
const INTERLOCKED: u32 = 0xff | ACCUMULATORS;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Set {
    grfs: GrfSet,
    others: u32,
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
        let is_control = it.used_sources().iter().map(|source| source.place).chain([it.dst.place]).any(is_control);
        let set = |registers: Registers, control: bool| {
            let bit = |is_member: bool, bit: u32| if is_member { bit } else { 0 };
            let others = u32::from(registers.flags)
                | bit(registers.accumulators != 0, ACCUMULATORS)
                | bit(registers.address, ADDRESS)
                | bit(control, CONTROL)
                | u32::from(registers.scalar) << SCALAR.trailing_zeros();
            let set = Set { grfs: registers.grfs, others };
            if scoreboard.pipes.len() == 1 { set.without_interlocked() } else { set }
        };
        let (reads, writes) = (set(footprint.reads, false), set(footprint.writes, is_control));
        Usage {
            reads,
            writes,
            touches: reads.union(writes).union(Set { others: CONTROL, ..Set::default() }),
            tracking: scoreboard.tracking(it),
            is_counted: !matches!(it.opcode, Opcode::Nop | Opcode::Halt),
            drains: is_control || (it.ends_thread() && scoreboard.drains_at_end),
            token: None,
        }
    }
}

/// Even an instruction that only reads one of these must be alone in the pipes.
fn is_control(place: Place) -> bool {
    matches!(place, Place::Arf { reg: Arf::Control | Arf::State | Arf::ChannelEnable | Arf::Ip | Arf::Timestamp, .. })
}
