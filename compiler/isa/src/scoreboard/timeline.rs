//! The dynamic checker: all claims, along the path that one thread takes.

use std::borrow::Cow;
use std::ops::Range;

use super::claim::{Claim, Fate, own_lack};
use super::effect::{Access, Effect, File};
use super::{Hazard, Rules};
use crate::{Instruction, Target};

/// What a thread's instructions may not have finished with. A thread starts with none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Claims(Vec<Claim>);

/// The registers that an instruction reads, and writes, through a0 this time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reach {
    pub reads: Range<u16>,
    pub writes: Range<u16>,
}

/// Holds running code to the rules.
pub struct Timeline<'a> {
    code: &'a [Instruction],
    target: &'a Target,
    effects: Vec<Effect>,
    tokens: u8,
    rules: Rules,
}

impl<'a> Timeline<'a> {
    /// `None` for a target with a hardware scoreboard.
    pub fn new(code: &'a [Instruction], target: &'a Target, rules: Rules) -> Option<Self> {
        let scoreboard = target.scoreboard?;
        let effects = code.iter().map(|it| Effect::of(it, &scoreboard, target, rules)).collect();
        Some(Timeline { code, target, effects, rules, tokens: scoreboard.tokens_for(code, target) })
    }

    /// Follows the thread from the instruction that it has run to the next.
    pub fn go(&self, claims: &mut Claims, from: usize, to: usize) {
        claims.0.retain(|claim| claim.survives(self.code, from, to, self.rules));
    }

    /// Runs one instruction, in a thread that is `idle` if only its fused partner has lanes.
    pub fn run(&self, claims: &mut Claims, index: usize, idle: bool, reach: Option<&Reach>) -> Result<(), Hazard> {
        let mut effect = Cow::Borrowed(&self.effects[index]);
        if let Some(lack) = own_lack(&self.code[index], &effect, self.tokens) {
            return Err(Hazard::at(index, self.code, lack));
        }
        for (grfs, writes) in reach.into_iter().flat_map(|it| [(&it.reads, false), (&it.writes, true)]) {
            let [start, end] = [grfs.start, grfs.end].map(|grf| usize::from(grf) * self.target.grf_bytes);
            effect.to_mut().accesses.extend((start < end).then(|| Access::new(File::General, start..end, writes)));
        }
        let mut broken = None;
        claims.0.retain_mut(|claim| match claim.meet(&effect, self.rules, idle) {
            Fate::Kept(kept) => {
                *claim = kept;
                true
            }
            Fate::Ended => false,
            Fate::Broken => {
                broken = Some(*claim);
                false
            }
        });
        if !(idle && effect.masked) {
            claims.0.extend(Claim::all_of(&effect, index));
        }
        broken.map_or(Ok(()), |claim| Err(claim.hazard(index, &effect, self.code, self.target)))
    }
}
