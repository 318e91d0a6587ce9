//! Where a thread can go from each branch. Unlike a lane, it runs one arm of an `if` after the other.

use genlab_isa::{Instruction, Opcode};

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub to: usize,
    /// A fused thread may have no lane there.
    pub may_idle: bool,
    /// The thread may lose its last lane on the way.
    pub parks: bool,
    /// Lanes may resume on the way.
    pub wakes: bool,
}

pub(super) struct Edges<'a> {
    code: &'a [Instruction],
    is_target: Vec<bool>,
    /// Whether a jump may arrive with every lane gone. Only then does an `endif` jump on.
    is_deserted: Vec<bool>,
    may_idle: Vec<bool>,
}

impl<'a> Edges<'a> {
    pub fn new(code: &'a [Instruction], fused: bool) -> Self {
        let none = || vec![false; code.len()];
        let mut edges = Edges { code, is_target: none(), is_deserted: none(), may_idle: none() };
        // For each instruction, the end of the longest construct that starts there.
        let (mut ends, mut has_halted) = (vec![0; code.len() + 1], false);
        for (index, it) in code.iter().enumerate().filter(|(_, it)| it.opcode.is_branch()) {
            let (jip, uip) = (it.jip as usize, it.uip as usize);
            edges.is_target[jip] = true;
            // A thread whose lanes have all halted runs on after a loop, so it may come anywhere without lanes.
            edges.is_deserted[index] |= has_halted;
            edges.is_deserted[jip] |= edges.is_deserted[index] || leaves(it.opcode);
            has_halted |= it.opcode == Opcode::Halt;
            let (start, end) = match it.opcode {
                Opcode::If => (index + 1, uip + 1),
                Opcode::Halt => (index + 1, uip),
                Opcode::While => (jip, index + 1),
                _ => continue,
            };
            ends[start] = ends[start].max(end);
        }
        let mut end = 0;
        for (index, may_idle) in edges.may_idle.iter_mut().enumerate() {
            end = end.max(ends[index]);
            *may_idle = fused && index < end;
        }
        edges
    }

    pub fn is_target(&self, index: usize) -> bool {
        self.is_target[index]
    }

    /// Those of a branch, or none for the end of the thread.
    pub fn from(&self, index: usize) -> impl Iterator<Item = Edge> {
        let it = &self.code[index];
        let wakes = matches!(it.opcode, Opcode::Else | Opcode::Endif | Opcode::While);
        let edge = |to, parks| Edge { to, may_idle: self.may_idle[to], parks, wakes };
        let goes_on = !it.ends_thread() && (it.predicate.is_some() || !leaves(it.opcode));
        let jumps = it.opcode.is_branch() && (it.opcode != Opcode::Endif || self.is_deserted[index]);
        let on = goes_on.then(|| edge(index + 1, !matches!(it.opcode, Opcode::Endif | Opcode::While)));
        let away = jumps.then(|| edge(it.jip as usize, leaves(it.opcode) || it.opcode == Opcode::While));
        on.into_iter().chain(away)
    }
}

fn leaves(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Break | Opcode::Cont | Opcode::Halt)
}
