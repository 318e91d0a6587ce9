//! Fits an instruction's waits into the few annotations that the encoding has.
//!
//! The instruction itself holds its distance, and one token if the two can be combined. Another token goes on an
//! instruction just before it that has room. Only what is left then takes a `sync`.

use genlab_isa::{
    Distance, DistancePipe, Instruction, Opcode, Scoreboard, Swsb, Target, Token, TokenMode, TokenWaits, Tracking,
};

use super::board::{Boards, Needs};
use super::usage::Usage;

/// The farthest that a distance can say. A wait for that instruction covers those before it.
const FARTHEST: u8 = 7;
/// How many instructions early a wait for a token may come. Those cannot overlap the wait, which is its price.
const EARLIEST: usize = 3;

pub(super) struct Annotator<'a> {
    scoreboard: Scoreboard,
    target: &'a Target,
    /// Each with the index of the instruction that it is, or stands before.
    code: Vec<(usize, Instruction)>,
    /// From here on, `code` is in-order arithmetic that runs whenever the next instruction does.
    carriers: usize,
    /// Where in `code` each token was last taken.
    taken_at: [usize; u32::BITS as usize],
}

impl<'a> Annotator<'a> {
    pub fn new(scoreboard: Scoreboard, target: &'a Target, length: usize) -> Self {
        Annotator { scoreboard, target, code: Vec::with_capacity(length), carriers: 0, taken_at: [0; _] }
    }

    pub fn finish(self) -> Vec<(usize, Instruction)> {
        self.code
    }

    /// Says that a branch leads to the next instruction.
    pub fn start_block(&mut self) {
        self.carriers = self.code.len();
    }

    pub fn push(&mut self, index: usize, mut it: Instruction, usage: &Usage, boards: &mut Boards) {
        let needs = boards.needs(usage, it.no_mask, &self.scoreboard);
        let (distance, mut tokens) = (self.distance(&needs, usage.drains), needs.tokens);
        it.swsb = Swsb { distance, token: None };
        if let Some(id) = usage.token {
            let take = Token { id, mode: TokenMode::Take };
            remove(&mut tokens, take);
            it.swsb = self.with_token(&it, take).unwrap_or(Swsb { distance: None, token: Some(take) });
        } else if usage.tracking != Tracking::Token {
            // The wait that will last longest stays with the instruction.
            let fitting =
                self.latest_first(tokens).into_iter().find_map(|token| Some((token, self.with_token(&it, token)?)));
            if let Some((token, swsb)) = fitting {
                it.swsb = swsb;
                remove(&mut tokens, token);
            }
        }
        for token in self.latest_first(tokens) {
            if self.wait_early(token, it.no_mask, boards) {
                remove(&mut tokens, token);
            }
        }
        let unplaced = distance.filter(|_| it.swsb.distance.is_none());
        for sync in syncs(tokens, unplaced) {
            debug_assert!(!it.opcode.is_branch(), "other branches must find this one where they point");
            self.append(index, sync, boards);
        }
        if let Some(id) = usage.token {
            self.taken_at[usize::from(id)] = self.code.len();
        }
        self.append(index, it, boards);
        boards.issue(usage, it.no_mask);
        if usage.tracking == Tracking::Token || !it.opcode.is_arithmetic() {
            self.start_block();
        }
    }

    fn append(&mut self, index: usize, it: Instruction, boards: &mut Boards) {
        let (pipes, back) = match it.swsb.distance {
            Some(Distance { pipe, back }) => (self.scoreboard.pipes_awaited(&it, pipe), back),
            None => (&[][..], 0),
        };
        boards.wait(it.no_mask, pipes, back, it.awaited_tokens());
        self.code.push((index, it));
    }

    /// The one distance that covers the needs in all pipes.
    fn distance(&self, needs: &Needs, drains: bool) -> Option<Distance> {
        let pipes = self.scoreboard.pipes;
        let all = if let [only] = pipes { *only } else { DistancePipe::All };
        let each = pipes.iter().filter_map(|&pipe| Some(Distance { pipe, back: needs.distance(pipe)?.min(FARTHEST) }));
        let drain = drains.then_some(Distance { pipe: all, back: 1 });
        each.chain(drain).reduce(|a, b| Distance { pipe: all, back: a.back.min(b.back) })
    }

    /// An annotation that adds a token to an instruction's distance, which may have to name its pipe in another way.
    fn with_token(&self, it: &Instruction, token: Token) -> Option<Swsb> {
        let Some(Distance { pipe, back }) = it.swsb.distance else {
            return Some(Swsb { distance: None, token: Some(token) });
        };
        let needed = self.scoreboard.pipes_awaited(it, pipe);
        let covers =
            |name: &DistancePipe| needed.iter().all(|pipe| self.scoreboard.pipes_awaited(it, *name).contains(pipe));
        let names = [pipe, DistancePipe::Implied, DistancePipe::All].into_iter().filter(covers);
        names
            .map(|pipe| Swsb { distance: Some(Distance { pipe, back }), token: Some(token) })
            .find(|&swsb| self.target.can_annotate(it.opcode, swsb))
    }

    /// Puts a wait on an earlier instruction, if one has room for it.
    fn wait_early(&mut self, token: Token, no_mask: bool, boards: &mut Boards) -> bool {
        // An idle thread would drop the wait of a masked instruction.
        let must_run = no_mask && boards.may_idle();
        for at in (self.carriers..self.code.len()).rev().take(EARLIEST) {
            let carrier = self.code[at].1;
            let has_room = carrier.swsb.token.is_none() && !carrier.opcode.is_sync() && (carrier.no_mask || !must_run);
            if let Some(swsb) = has_room.then(|| self.with_token(&carrier, token)).flatten() {
                self.code[at].1.swsb = swsb;
                boards.wait(carrier.no_mask, &[], 0, self.code[at].1.awaited_tokens());
                return true;
            }
        }
        false
    }

    /// Results before sources, and the latest holder first.
    fn latest_first(&self, TokenWaits { sources, results }: TokenWaits) -> Vec<Token> {
        let mut tokens: Vec<Token> =
            each(results, TokenMode::Destination).chain(each(sources, TokenMode::Source)).collect();
        tokens.sort_by_key(|it| (it.mode == TokenMode::Source, !self.taken_at[usize::from(it.id)]));
        tokens
    }
}

fn each(mask: u32, mode: TokenMode) -> impl Iterator<Item = Token> {
    (0..(u32::BITS - mask.leading_zeros()) as u8)
        .filter(move |id| mask >> id & 1 != 0)
        .map(move |id| Token { id, mode })
}

fn remove(waits: &mut TokenWaits, token: Token) {
    waits.sources &= !(1 << token.id);
    waits.results &= !(1 << token.id);
}

/// At most two, for the waits that nothing else holds.
fn syncs(TokenWaits { sources, results }: TokenWaits, mut distance: Option<Distance>) -> Vec<Instruction> {
    let kinds = [(sources, TokenMode::Source, Opcode::SyncAllRd), (results, TokenMode::Destination, Opcode::SyncAllWr)];
    let nop = |swsb| Instruction { swsb, ..Instruction::sync(Opcode::SyncNop, None) };
    let mut syncs = Vec::new();
    for (mask, mode, opcode) in kinds.into_iter().filter(|kind| kind.0 != 0) {
        syncs.push(if mask.is_power_of_two() && distance.is_none() {
            nop(Swsb { distance: None, token: each(mask, mode).next() })
        } else {
            Instruction {
                swsb: Swsb { distance: distance.take(), token: None },
                ..Instruction::sync(opcode, Some(mask))
            }
        });
    }
    syncs.extend(distance.map(|distance| nop(Swsb { distance: Some(distance), token: None })));
    syncs
}
