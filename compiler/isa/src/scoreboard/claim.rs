//! The rules: what an instruction claims, what ends a claim, and what breaks one.

use super::effect::{Access, Effect, File};
use super::{Hazard, Lack, Rules, Tracking};
use crate::{DistancePipe, Instruction, Opcode, Scoreboard, Target};

/// An access that may not have happened yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Claim {
    pub holder: Holder,
    pub access: Access,
    /// The index of the instruction.
    pub owner: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Holder {
    /// The owner is so far back in this pipe.
    Pipe { pipe: DistancePipe, back: u8 },
    /// A message has the number of its shared function.
    Token { id: u8, function: Option<u8> },
}

/// What a later instruction does to a claim.
pub(super) enum Fate {
    Ended,
    Kept(Claim),
    Broken,
}

impl Claim {
    pub fn all_of(effect: &Effect, owner: usize) -> impl Iterator<Item = Claim> {
        let holder = match effect.tracking {
            Tracking::Distance(pipe) => Some(Holder::Pipe { pipe, back: 1 }),
            Tracking::Token => effect.taken.map(|id| Holder::Token { id, function: effect.function.map(|it| it.0) }),
            Tracking::Untracked => None,
        };
        // An out-of-order instruction reads its predicate and its descriptors as it issues.
        let lasts = |access: &&Access| {
            effect.tracking != Tracking::Token || matches!(access.file, File::General | File::Scalar)
        };
        let claim = move |&access| Some(Claim { holder: holder?, access, owner: owner as u32 });
        effect.accesses.iter().filter(lasts).filter_map(claim)
    }

    /// If the thread is `idle`, it has no lane. Then a masked instruction is counted, but neither waits nor runs.
    #[inline]
    pub fn meet(mut self, next: &Effect, rules: Rules, idle: bool) -> Fate {
        if !(idle && next.masked) {
            if self.is_awaited_by(next) || (rules == Rules::Common && self.passes_to(next)) {
                return Fate::Ended;
            }
            if self.access.file == File::Control || next.accesses.iter().any(|it| self.forbids(it, next, rules)) {
                return Fate::Broken;
            }
        }
        if let Holder::Pipe { pipe, back } = &mut self.holder
            && next.tracking == Tracking::Distance(*pipe)
        {
            *back += 1;
            if *back > Scoreboard::depth(*pipe) {
                return Fate::Ended;
            }
        }
        Fate::Kept(self)
    }

    /// Whether it still holds once the thread has gone from one instruction to another.
    pub fn survives(&self, code: &[Instruction], from: usize, to: usize, rules: Rules) -> bool {
        let branch = &code[from];
        let leaves_arm = matches!(branch.opcode, Opcode::Break | Opcode::Cont) && branch.jip != branch.uip;
        match self.holder {
            _ if rules == Rules::Strict => true,
            // IGC counts distances in the order of the code, and so trusts a jump to outlast the pipes.
            Holder::Pipe { .. } => to == from + 1,
            // Mesa does not see that the thread goes on to another arm. That arm's lanes are not the message's.
            Holder::Token { .. } => self.access.writes || !(leaves_arm && to == branch.jip as usize),
        }
    }

    fn is_awaited_by(&self, next: &Effect) -> bool {
        match self.holder {
            Holder::Pipe { pipe, back } => back >= next.distance.1 && next.distance.0.contains(&pipe),
            Holder::Token { id, .. } => {
                let tokens = next.awaited.results | if self.access.writes { 0 } else { next.awaited.sources };
                tokens.unbounded_shr(id.into()) & 1 != 0
            }
        }
    }

    /// Whether both run in the math unit or in one shared function, which read their sources in order.
    fn queues_with(&self, next: &Effect) -> bool {
        next.tracking == Tracking::Token
            && matches!(self.holder, Holder::Token { function, .. } if function == next.function.map(|it| it.0))
    }

    /// Whether a wait for the later instruction's claim will do for this one.
    fn passes_to(&self, next: &Effect) -> bool {
        !self.access.writes && self.queues_with(next) && next.accesses.iter().any(|it| it.covers(&self.access))
    }

    fn forbids(&self, access: &Access, next: &Effect, rules: Rules) -> bool {
        if !self.access.overlaps(access) || !(self.access.writes || access.writes) {
            return false;
        }
        match self.holder {
            Holder::Pipe { pipe, .. } if next.tracking == Tracking::Distance(pipe) => {
                let is_interlocked = matches!(access.file, File::Flags | File::Accumulators);
                self.access.writes && !is_interlocked && (!access.writes || rules == Rules::Strict)
            }
            Holder::Pipe { .. } => true,
            Holder::Token { .. } => self.access.writes || rules == Rules::Strict || !self.queues_with(next),
        }
    }

    /// The hazard if the instruction at `index` breaks it.
    pub fn hazard(&self, index: usize, next: &Effect, code: &[Instruction], target: &Target) -> Hazard {
        let owner = self.owner as usize;
        let shared = next.accesses.iter().find(|it| it.overlaps(&self.access)).map_or(0, |it| it.start);
        let register = Access { start: shared.max(self.access.start), ..self.access }.register(target).to_string();
        let lack = Lack::Wait { owner, text: code[owner].to_string(), written: self.access.writes, register };
        Hazard::at(index, code, lack)
    }
}

impl Hazard {
    pub(super) fn at(index: usize, code: &[Instruction], lack: Lack) -> Self {
        Hazard { index, text: code[index].to_string(), lack }
    }
}

/// What an instruction lacks wherever it stands, in a thread that has so many `tokens`.
pub(super) fn own_lack(it: &Instruction, effect: &Effect, tokens: u8) -> Option<Lack> {
    if it.swsb.token.is_some_and(|token| token.id >= tokens) {
        return Some(Lack::TokenInRange(tokens));
    }
    if effect.is_undrained {
        return Some(Lack::Drain);
    }
    (effect.tracking == Tracking::Token && effect.taken.is_none() && !it.ends_thread()).then_some(Lack::Token)
}
