//! The static checker: a search from each claim along every path that a thread can take, until the claim ends.

use super::claim::{Claim, Fate, Holder, own_lack};
use super::effect::Effect;
use super::{Hazard, Rules};
use crate::{Instruction, Opcode, Target};

/// Finds a hazard in decoded code, if there is one on any path. A target with a hardware scoreboard has none.
pub fn check(code: &[Instruction], target: &Target, rules: Rules) -> Result<(), Hazard> {
    let Some(scoreboard) = target.scoreboard else { return Ok(()) };
    let effects: Vec<Effect> = code.iter().map(|it| Effect::of(it, &scoreboard, target, rules)).collect();
    let tokens = scoreboard.tokens_for(code, target);
    for (index, (it, effect)) in code.iter().zip(&effects).enumerate() {
        if let Some(lack) = own_lack(it, effect, tokens) {
            return Err(Hazard::at(index, code, lack));
        }
    }

    let mut claims: Vec<Claim> = effects.iter().enumerate().flat_map(|(at, it)| Claim::all_of(it, at)).collect();
    // Claims that differ only in their owners have one fate, so they share their marks. That keeps the search linear.
    claims.sort_unstable();
    let flow = Flow::new(code, rules == Rules::Strict && target.features.fused_eus);
    let mut search = Search { flow, effects: &effects, rules, marks: vec![[(0, 0); 4]; code.len()], open: Vec::new() };
    for (group, claims) in (1..).zip(claims.chunk_by(|a, b| (a.holder, a.access) == (b.holder, b.access))) {
        for claim in claims {
            if let Some(index) = search.breaker(*claim, group) {
                return Err(claim.hazard(index, &effects[index], code, target));
            }
        }
    }
    Ok(())
}

/// Who has lanes to run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lanes {
    Own,
    /// Only the thread that this one is fused with.
    Partner,
    /// Nobody: all have left by `break`, `cont` or `halt`, and the thread hurries to where some resume.
    Gone,
    /// Nobody, and none resume at the next `endif` either, since they would have come through its `if` or `else`.
    Passing,
}

struct Search<'a> {
    flow: Flow<'a>,
    effects: &'a [Effect],
    rules: Rules,
    /// For each instruction and [`Lanes`], the last group that arrived by a branch, and its least distance there.
    marks: Vec<[(u32, u8); 4]>,
    open: Vec<(usize, Lanes, Claim)>,
}

impl Search<'_> {
    /// An instruction that breaks the claim.
    fn breaker(&mut self, claim: Claim, group: u32) -> Option<usize> {
        let owner = claim.owner as usize;
        self.leave(owner, Lanes::Own, claim, group);
        if !self.effects[owner].masked && self.flow.may_idle(owner) {
            self.leave(owner, Lanes::Partner, claim, group);
        }
        while let Some((start, lanes, mut claim)) = self.open.pop() {
            let idle = self.flow.fused && lanes != Lanes::Own;
            for (index, effect) in self.effects.iter().enumerate().skip(start) {
                match claim.meet(effect, self.rules, idle) {
                    Fate::Ended => break,
                    Fate::Broken => return Some(index),
                    Fate::Kept(kept) => claim = kept,
                }
                if self.flow.ends_run[index] {
                    self.leave(index, lanes, claim, group);
                    break;
                }
            }
        }
        None
    }

    /// Goes on to what may follow an instruction.
    fn leave(&mut self, index: usize, lanes: Lanes, claim: Claim, group: u32) {
        if !self.flow.ends_run[index] {
            return self.open.push((index + 1, lanes, claim));
        }
        let back = if let Holder::Pipe { back, .. } = claim.holder { back } else { 0 };
        self.flow.successors(index, lanes, |to, lanes| {
            let mark = &mut self.marks[to][lanes as usize];
            if (mark.0 != group || back < mark.1) && claim.survives(self.flow.code, index, to, self.rules) {
                *mark = (group, back);
                self.open.push((to, lanes, claim));
            }
        });
    }
}

/// The paths of a thread, which differ from those of a lane: it runs one arm after the other.
struct Flow<'a> {
    code: &'a [Instruction],
    fused: bool,
    /// Whether each instruction branches or ends the thread.
    ends_run: Vec<bool>,
    /// Whether each is a `while` at which lanes resume after a `cont`.
    is_continued: Vec<bool>,
    /// How many constructs that park lanes are around each instruction.
    depths: Vec<i32>,
    /// The first `halt`, and where its lanes resume.
    halted: (usize, usize),
}

impl<'a> Flow<'a> {
    fn new(code: &'a [Instruction], fused: bool) -> Self {
        let mut depths = vec![0; code.len() + 1];
        for (index, it) in code.iter().enumerate() {
            let (first, end) = match it.opcode {
                Opcode::If => (index + 1, it.uip as usize + 1),
                Opcode::While => (it.jip as usize, index + 1),
                Opcode::Halt => (index + 1, it.uip as usize),
                _ => continue,
            };
            depths[first.min(code.len())] += 1;
            depths[end.min(code.len())] -= 1;
        }
        (1..depths.len()).for_each(|index| depths[index] += depths[index - 1]);
        let mut is_continued = vec![false; code.len() + 1];
        for cont in code.iter().filter(|it| it.opcode == Opcode::Cont) {
            is_continued[code.len().min(cont.uip as usize)] = true;
        }
        let halt = code.iter().position(|it| it.opcode == Opcode::Halt);
        let halted = halt.map_or((usize::MAX, usize::MAX), |index| (index, code[index].uip as usize));
        let ends_run = code.iter().map(|it| it.opcode.is_branch() || it.opcode == Opcode::Ret || it.ends_thread());
        Flow { code, fused, ends_run: ends_run.collect(), is_continued, depths, halted }
    }

    fn may_idle(&self, index: usize) -> bool {
        self.fused && self.depths[index] > 0
    }

    fn successors(&self, index: usize, lanes: Lanes, mut visit: impl FnMut(usize, Lanes)) {
        let it = &self.code[index];
        let (next, jip, gone) = (index + 1, it.jip as usize, matches!(lanes, Lanes::Gone | Lanes::Passing));
        let wakes = matches!(it.opcode, Opcode::Else | Opcode::Endif | Opcode::While | Opcode::Join);
        // An edge that is taken with lanes, or without. If it `parks`, they may all be the partner's from there on.
        let mut edge = |to: usize, empty: bool, parks: bool| {
            if to >= self.code.len() {
                return;
            }
            if empty && to != self.halted.1 {
                return visit(
                    to,
                    if matches!(it.opcode, Opcode::If | Opcode::Else) { Lanes::Passing } else { Lanes::Gone },
                );
            }
            if self.may_idle(to) && (parks || lanes != Lanes::Own) {
                visit(to, Lanes::Partner);
            }
            if !self.may_idle(to) || wakes || lanes == Lanes::Own {
                visit(to, Lanes::Own);
            }
        };
        let (chooses, stays) = (it.predicate.is_some(), !gone && it.predicate.is_some());
        // Each edge that the instruction has: whether it can be taken, and then the arguments above.
        let edges: &[(bool, usize, bool, bool)] = match it.opcode {
            Opcode::If => &[(!gone, next, false, true), (true, jip, gone, false)],
            Opcode::Else => &[(true, next, false, true), (true, jip, gone, false)],
            Opcode::Endif => &[(lanes != Lanes::Passing, next, false, false), (gone, jip, true, false)],
            Opcode::Join => &[(true, next, false, false), (gone, jip, false, false)],
            Opcode::Break | Opcode::Cont | Opcode::Halt => &[(stays, next, false, true), (true, jip, true, true)],
            Opcode::While => &[
                (!gone || self.is_continued[index], jip, false, true),
                (gone || chooses, next, false, false),
                (gone && self.halted.0 < index, next, true, false),
            ],
            Opcode::Goto if it.branch_control => &[(true, it.uip as usize, false, true), (true, next, false, false)],
            Opcode::Goto => &[(true, next, false, true), (true, jip, it.jip != it.uip, true)],
            Opcode::Jmpi => &[(chooses, next, gone, false), (true, jip, gone, false)],
            Opcode::Call => &[(true, next, false, false), (true, jip, false, false)],
            _ => &[],
        };
        edges.iter().filter(|edge| edge.0).for_each(|&(_, to, empty, parks)| edge(to, empty, parks));
    }
}
