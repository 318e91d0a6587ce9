//! When and where large variables are accessed. Time counts instructions in program order.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use genlab_semantics::Op;
use rustc_hash::FxHashMap;

use crate::Operand::{self, Const};
use crate::optimise::edit::children;
use crate::{ExitKind, Inst, InstKind, Node, Region, Shader, Variable};

pub type Time = usize;

#[derive(Clone, Copy)]
pub struct Access {
    pub time: Time,
    /// An index into [`Survey::regions`].
    pub region: usize,
    pub index: Operand,
    /// `None` for a load.
    pub stored: Option<Operand>,
}

/// Where a loaded value came from.
#[derive(Clone, Copy)]
pub struct Read {
    pub kind: InstKind,
    pub base: Operand,
    pub offset: u32,
    pub time: Time,
}

pub struct Span {
    pub times: Range<Time>,
    /// The body of the innermost loop around it, which may be this region itself.
    pub in_loop: Option<usize>,
    /// For a loop's body, the loop around that.
    outer_loop: Option<usize>,
    /// For a loop's body, when lanes `break` or `continue`.
    departures: Vec<Time>,
}

#[derive(Default)]
pub struct Survey {
    pub accesses: SecondaryMap<Variable, Vec<Access>>,
    pub regions: Vec<Span>,
    pub reads: FxHashMap<Operand, Read>,
    stores: SecondaryMap<Variable, Vec<Time>>,
    global_writes: Vec<Time>,
    shared_writes: Vec<Time>,
    sums: FxHashMap<Operand, (Operand, u32)>,
    now: Time,
}

fn any_within(times: &[Time], range: Range<Time>) -> bool {
    times.get(times.partition_point(|&time| time < range.start)).is_some_and(|&time| time < range.end)
}

impl Survey {
    /// Covers the variables of more than `small` dwords.
    pub fn of(shader: &Shader, small: u32) -> Survey {
        let mut survey = Survey::default();
        survey.region(shader, small, &shader.body, None, false);
        survey
    }

    fn region(&mut self, shader: &Shader, small: u32, region: &Region, outer_loop: Option<usize>, repeats: bool) {
        let id = self.regions.len();
        let in_loop = if repeats { Some(id) } else { outer_loop };
        self.regions.push(Span { times: self.now..self.now, in_loop, outer_loop, departures: Vec::new() });
        for node in &region.nodes {
            if let Node::Inst(inst) = node {
                self.inst(shader, small, inst, id);
                self.now += 1;
            }
            children(node).for_each(|child| self.region(shader, small, child, in_loop, matches!(node, Node::Loop(_))));
        }
        self.regions[id].times.end = self.now;
        if let Some(body) = in_loop.filter(|_| region.exit.kind != ExitKind::Yield) {
            self.regions[body].departures.push(self.now);
        }
    }

    fn inst(&mut self, shader: &Shader, small: u32, inst: &Inst, region: usize) {
        let (time, writes) = (self.now, inst.effects(&shader.interface).writes);
        self.global_writes.extend(writes.global.then_some(time));
        self.shared_writes.extend(writes.shared.then_some(time));
        match (inst.kind, &inst.operands[..]) {
            (InstKind::Arith(Op::IAdd), &[base, Const(offset)]) => {
                self.sums.insert(Operand::Value(inst.results[0]), (base, offset));
            }
            (InstKind::Load { .. }, _) if !inst.volatile => self.read(inst),
            (InstKind::LoadVariable(variable) | InstKind::StoreVariable(variable), &[index, ref stored @ ..])
                if shader.variables[variable].dwords > small =>
            {
                self.accesses[variable].push(Access { time, region, index, stored: stored.first().copied() });
                self.stores[variable].extend(stored.first().map(|_| time));
                self.read(inst);
            }
            _ => {}
        }
    }

    fn read(&mut self, inst: &Inst) {
        let (base, offset) = match inst.operands[0] {
            Const(offset) => (Const(0), offset),
            address => self.sums.get(&address).copied().unwrap_or((address, 0)),
        };
        for (component, &result) in (0..).zip(&inst.results) {
            let read = Read { kind: inst.kind, base, offset: offset.wrapping_add(4 * component), time: self.now };
            self.reads.insert(Operand::Value(result), read);
        }
    }

    /// Whether what a load of this kind reads may be written in that time.
    pub fn is_written(&self, shader: &Shader, load: InstKind, times: Range<Time>) -> bool {
        let reads = Inst::new(load, Default::default(), Default::default()).effects(&shader.interface).reads;
        reads.variable.is_some_and(|variable| any_within(&self.stores[variable], times.clone()))
            || (reads.global && any_within(&self.global_writes, times.clone()))
            || (reads.shared && any_within(&self.shared_writes, times))
    }

    /// All that can run between an earlier instruction and an access that it dominates. That takes in the whole of
    /// any loop that starts between them.
    pub fn between(&self, earlier: Time, access: Access) -> Range<Time> {
        let loops = std::iter::successors(self.regions[access.region].in_loop, |&body| self.regions[body].outer_loop);
        let entered = loops.map(|body| &self.regions[body].times).take_while(|times| times.start > earlier).last();
        earlier + 1..entered.map_or(access.time, |times| times.end)
    }

    /// Whether every lane that gets to a time has made an access.
    pub fn dominates(&self, access: Access, time: Time) -> bool {
        access.time < time && time < self.regions[access.region].times.end
    }

    /// Whether every lane that makes one access goes on to a later one.
    pub fn leads_to(&self, first: Access, last: Access) -> bool {
        let departures = self.regions[first.region].in_loop.map_or(&[][..], |body| &self.regions[body].departures);
        first.region == last.region && !any_within(departures, first.time + 1..last.time + 1)
    }
}
