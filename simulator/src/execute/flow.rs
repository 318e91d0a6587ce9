//! Branches, by the model in which each lane has a resume address.
//!
//! A lane is active, or parked at an instruction. It wakes when the thread reaches that instruction,
//! be it a branch or not. Unlike a mask stack, this also runs code that mixes `if` with `goto`.

use genlab_isa::{Instruction, Opcode, Target};

use super::enable::{Enable, LaneBits};
use crate::Cause;

/// The lanes of a thread. Each dispatched lane is in exactly one of these masks.
pub(super) struct LaneStates {
    pub active: u32,
    /// By instruction. All zero whenever a thread has ended, so the next one can reuse it.
    parked: Vec<u32>,
}

impl LaneStates {
    pub fn new(instructions: usize) -> Self {
        LaneStates { active: 0, parked: vec![0; instructions + 1] }
    }

    #[inline(always)]
    pub fn wake(&mut self, at: usize) {
        self.active |= std::mem::take(&mut self.parked[at]);
    }

    /// The lanes that will be active at an instruction, if the thread goes there next.
    pub fn active_at(&self, at: usize) -> u32 {
        self.active | self.parked[at]
    }

    #[inline(always)]
    fn park(&mut self, lanes: u32, at: usize) {
        self.active &= !lanes;
        self.parked[at] |= lanes;
    }
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    /// `if`, and on some targets a forward `goto`: lanes that fail park.
    Enter,
    Else,
    /// `break`, `cont`, `halt`, and on the others a forward `goto`: lanes that pass park.
    Leave,
    /// `endif` and `join`.
    Join,
    /// `while` and a backward `goto`: lanes that pass go round.
    Repeat,
    /// `jmpi`: no lane changes.
    Jump,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    kind: Kind,
    /// Where the thread goes, if not on.
    target: u32,
    /// Where lanes park.
    resume: u32,
}

impl Branch {
    /// The branch at `index` of `code`.
    pub fn new(code: &[Instruction], index: usize, target: &Target) -> Result<Self, Cause> {
        let (instruction, goto_on_true) = (&code[index], target.features.goto_on_true);
        if instruction.targets().any(|target| target as usize >= code.len()) {
            return Err(Cause::Illegal("it branches out of the code".into()));
        }
        let (jip, uip, next) = (instruction.jip, instruction.uip, index as u32 + 1);
        let (kind, target, resume) = match instruction.opcode {
            Opcode::If => (Kind::Enter, jip, jip),
            Opcode::Else if instruction.branch_control => (Kind::Else, jip, uip),
            Opcode::Else => (Kind::Else, jip, jip),
            Opcode::Endif | Opcode::Join => (Kind::Join, jip, next),
            Opcode::While => (Kind::Repeat, jip, next),
            Opcode::Break | Opcode::Cont if code[uip as usize].opcode != Opcode::While => {
                return Err(Cause::Illegal("the UIP of a break or cont must be a while".into()));
            }
            Opcode::Break => (Kind::Leave, jip, uip + 1),
            Opcode::Cont | Opcode::Halt => (Kind::Leave, jip, uip),
            Opcode::Goto if instruction.branch_control => (Kind::Repeat, uip, next),
            Opcode::Goto if goto_on_true => (Kind::Leave, jip, uip),
            Opcode::Goto => (Kind::Enter, jip, uip),
            Opcode::Jmpi => (Kind::Jump, jip, next),
            other => return Err(Cause::unsupported_opcode(other)),
        };
        Ok(Branch { kind, target, resume })
    }

    /// Parks lanes, and returns the instruction to run next: `next`, or the target.
    #[inline(always)]
    pub fn execute(
        &self,
        enable: &Enable,
        predicate: LaneBits,
        lanes: &mut LaneStates,
        next: usize,
    ) -> Result<usize, Cause> {
        const CONDITION: &str = "a branch's condition";
        let active = lanes.active;
        let passing = if enable.lanes == 1 {
            // With one lane, its bit decides for the whole thread.
            let matters = active != 0 || matches!(self.kind, Kind::Jump);
            Cause::forbid_poison(predicate.poison & u32::from(matters), CONDITION)?;
            (predicate.set & 1).wrapping_neg()
        } else if active & !(enable.lanes << enable.channel_offset) != 0 {
            return Err(Cause::Illegal("the branch does not cover every active lane".into()));
        } else {
            Cause::forbid_poison(predicate.poison << enable.channel_offset & active, CONDITION)?;
            predicate.set << enable.channel_offset
        };
        let parking = match self.kind {
            Kind::Enter | Kind::Repeat => active & !passing,
            Kind::Leave => active & passing,
            Kind::Else => active,
            Kind::Join | Kind::Jump => 0,
        };
        lanes.park(parking, self.resume as usize);
        let taken = match self.kind {
            Kind::Enter | Kind::Leave | Kind::Join => lanes.active == 0,
            Kind::Else => lanes.parked[next] == 0,
            Kind::Repeat => lanes.active != 0,
            Kind::Jump => passing >> enable.channel_offset & 1 != 0,
        };
        Ok(if taken { self.target as usize } else { next })
    }
}
