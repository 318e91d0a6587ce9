//! What may be unfinished at a point of the code, on any path to it.

use std::collections::VecDeque;

use genlab_isa::{DistancePipe, Scoreboard, TokenWaits, Tracking};

use super::edges::Edge;
use super::usage::{Set, Usage};

/// Tables are indexed by [`DistancePipe`].
const PIPES: usize = DistancePipe::Scalar as usize + 1;

/// The registers that some instructions have yet to read and to write.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Pending {
    reads: Set,
    writes: Set,
}

impl Pending {
    /// Says whether that added any.
    fn merge(&mut self, other: &Pending) -> bool {
        let merged = Pending { reads: self.reads.union(other.reads), writes: self.writes.union(other.writes) };
        std::mem::replace(self, merged) != merged
    }
}

/// What an instruction must wait for.
#[derive(Default)]
pub(super) struct Needs {
    /// For each pipe, how far back the nearest instruction is.
    distances: [Option<u8>; PIPES],
    pub tokens: TokenWaits,
}

impl Needs {
    pub fn distance(&self, pipe: DistancePipe) -> Option<u8> {
        self.distances[pipe as usize]
    }
}

#[derive(Clone, Default)]
struct Board {
    /// For each pipe, its last instruction first.
    pipes: [VecDeque<Pending>; PIPES],
    /// The tokens that have any, in no order.
    tokens: Vec<(u8, Pending)>,
}

impl Board {
    fn add_needs(&self, usage: &Usage, scoreboard: &Scoreboard, needs: &mut Needs) {
        for &pipe in scoreboard.pipes {
            let mut window = self.pipes[pipe as usize].iter();
            // A pipe reads its sources in order, so there a write cannot pass a read.
            let nearest = if usage.tracking == Tracking::Distance(pipe) {
                let touches = usage.touches.without_interlocked();
                window.position(|it| it.writes.meets(&touches))
            } else {
                window.position(|it| it.writes.meets(&usage.touches) || it.reads.meets(&usage.writes))
            };
            let known = &mut needs.distances[pipe as usize];
            *known = nearest.map(|at| at as u8 + 1).into_iter().chain(*known).min();
        }
        for (id, pending) in &self.tokens {
            needs.tokens.results |= u32::from(pending.writes.meets(&usage.touches)) << id;
            needs.tokens.sources |= u32::from(pending.reads.meets(&usage.writes)) << id;
        }
    }

    fn wait(&mut self, pipes: &[DistancePipe], back: u8, tokens: TokenWaits) {
        pipes.iter().for_each(|&pipe| self.pipes[pipe as usize].truncate(usize::from(back) - 1));
        if tokens != TokenWaits::default() {
            self.tokens.retain_mut(|(id, pending)| {
                if tokens.sources >> *id & 1 != 0 {
                    pending.reads = Set::default();
                }
                tokens.results >> *id & 1 == 0 && *pending != Pending::default()
            });
        }
    }

    /// An instruction that does not run still takes its place in its pipe.
    fn issue(&mut self, usage: &Usage, runs: bool) {
        let pending = if runs { Pending { reads: usage.reads, writes: usage.writes } } else { Pending::default() };
        if let Tracking::Distance(pipe) = usage.tracking {
            let window = &mut self.pipes[pipe as usize];
            if usage.is_counted || window.is_empty() {
                window.push_front(Pending::default());
                window.truncate(Scoreboard::depth(pipe).into());
            }
            window[0].merge(&pending);
        } else if let Some(id) = usage.token.filter(|_| runs) {
            self.tokens.push((id, Pending { reads: pending.reads.payload(), writes: pending.writes.payload() }));
        }
    }

    /// Says whether that added anything.
    fn merge(&mut self, other: &Board) -> bool {
        let mut grew = false;
        for (window, theirs) in self.pipes.iter_mut().zip(&other.pipes) {
            window.resize(window.len().max(theirs.len()), Pending::default());
            window.iter_mut().zip(theirs).for_each(|(ours, theirs)| grew |= ours.merge(theirs));
        }
        for &(id, theirs) in &other.tokens {
            match self.tokens.iter_mut().find(|ours| ours.0 == id) {
                Some((_, ours)) => grew |= ours.merge(&theirs),
                None => {
                    self.tokens.push((id, theirs));
                    grew = true;
                }
            }
        }
        grew
    }
}

/// The board of a thread that has lanes here, and that of a fused thread that has none, where that can be.
#[derive(Clone, Default)]
pub(super) struct Boards {
    live: Board,
    idle: Option<Board>,
}

impl Boards {
    pub fn may_idle(&self) -> bool {
        self.idle.is_some()
    }

    pub fn needs(&self, usage: &Usage, no_mask: bool, scoreboard: &Scoreboard) -> Needs {
        let mut needs = Needs::default();
        for board in self.idle.iter().filter(|_| no_mask).chain([&self.live]) {
            board.add_needs(usage, scoreboard, &mut needs);
        }
        needs.tokens.sources &= !needs.tokens.results;
        needs
    }

    /// Takes off what an instruction waits for: in some pipes all from `back` on, and some tokens.
    pub fn wait(&mut self, no_mask: bool, pipes: &[DistancePipe], back: u8, tokens: TokenWaits) {
        for board in self.idle.iter_mut().filter(|_| no_mask).chain([&mut self.live]) {
            board.wait(pipes, back, tokens);
        }
    }

    pub fn issue(&mut self, usage: &Usage, no_mask: bool) {
        self.live.issue(usage, true);
        self.idle.iter_mut().for_each(|board| board.issue(usage, no_mask));
    }

    /// What arrives at the end of an edge.
    pub fn along(&self, edge: Edge) -> Boards {
        let mut boards = Boards { live: self.live.clone(), idle: self.idle.clone().filter(|_| edge.may_idle) };
        if let Some(idle) = self.idle.as_ref().filter(|_| edge.wakes || !edge.may_idle) {
            boards.live.merge(idle);
        }
        if edge.parks && edge.may_idle {
            boards.idle.get_or_insert_default().merge(&self.live);
        }
        boards
    }

    /// Says whether that added anything.
    pub fn merge(&mut self, other: &Boards) -> bool {
        let mut grew = self.live.merge(&other.live);
        if let Some(theirs) = &other.idle {
            grew |= self.idle.is_none();
            grew |= self.idle.get_or_insert_default().merge(theirs);
        }
        grew
    }
}
