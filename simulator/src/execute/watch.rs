//! Faults on an instruction that does not wait for what it depends on, where the hardware keeps no scoreboard.
//!
//! Instructions execute one by one here, so a missing annotation would change no value. Instead each stretch of a thread's
//! path is put to the dynamic checker. Threads take the same stretches from the same states again and again, so the
//! answers are kept as an automaton, and the loop that runs a thread pays only for a lookup at each branch.

use std::collections::HashMap;
use std::ops::Range;

use genlab_isa::scoreboard::{Claims, Reach, Rules, Timeline};
use genlab_isa::{Instruction, Place, Region, Target};

use super::enable::lanes_of;
use super::program::Program;
use super::registers::ADDRESS;
use super::thread::{Thread, Watched};
use crate::Cause;

/// Beyond so many states, they are forgotten before the next workgroup.
const MAX_STATES: usize = 1 << 14;

/// Straight code, of which only the last instruction may have indirect operands.
#[derive(PartialEq, Eq)]
struct Stretch {
    first: u32,
    /// Where the thread goes from there.
    next: u32,
    idle: bool,
    reach: Reach,
}

struct State {
    claims: Claims,
    /// The stretches that have been run from it, and the state after each.
    exits: Vec<(Stretch, u32)>,
}

pub(super) struct Watch<'a> {
    program: &'a Program,
    target: &'a Target,
    timeline: Timeline<'a>,
    /// Whether each instruction ends a stretch. None that does has a fast path.
    ends: Vec<bool>,
    states: Vec<State>,
    numbers: HashMap<Claims, u32>,
}

impl<'a> Watch<'a> {
    pub fn new(program: &'a Program, target: &'a Target, rules: Rules) -> Option<Self> {
        let timeline = Timeline::new(&program.instructions, target, rules)?;
        let ends = program.instructions.iter().map(|it| it.opcode.is_branch() || it.ends_thread() || is_indirect(it));
        let mut watch =
            Watch { program, target, timeline, ends: ends.collect(), states: Vec::new(), numbers: HashMap::new() };
        watch.number(Claims::default());
        Some(watch)
    }

    /// Call it while no thread is under way.
    pub fn tidy(&mut self) {
        if self.states.len() > MAX_STATES {
            self.states.clear();
            self.numbers.clear();
            self.number(Claims::default());
        }
    }

    /// Checks the stretch that ends with the instruction at `last`, if one does, which the thread has just run.
    #[inline]
    pub fn after(&mut self, last: usize, thread: &mut Thread) -> Result<(), Cause> {
        if self.ends[last] { self.end_stretch(last, thread) } else { Ok(()) }
    }

    #[inline(never)]
    fn end_stretch(&mut self, last: usize, thread: &mut Thread) -> Result<(), Cause> {
        let Watched { state, first, idle } = thread.watched;
        let stretch = Stretch { first, next: thread.at as u32, idle, reach: self.reach(last, thread) };
        let known = self.states[state as usize].exits.iter().find(|exit| exit.0 == stretch);
        let state = match known {
            Some(&(_, next)) => next,
            None => self.learn(state as usize, stretch, last, thread)?,
        };
        let idle = self.target.features.fused_eus && thread.lanes.active_at(thread.at) == 0;
        thread.watched = Watched { state, first: thread.at as u32, idle };
        Ok(())
    }

    #[cold]
    fn learn(&mut self, state: usize, stretch: Stretch, last: usize, thread: &mut Thread) -> Result<u32, Cause> {
        let mut claims = self.states[state].claims.clone();
        for index in stretch.first as usize..=last {
            let reach = (index == last).then_some(&stretch.reach);
            if let Err(hazard) = self.timeline.run(&mut claims, index, stretch.idle, reach) {
                thread.at = index;
                return Err(Cause::Hazard(Box::new(hazard)));
            }
        }
        self.timeline.go(&mut claims, last, stretch.next as usize);
        let next = self.number(claims);
        self.states[state].exits.push((stretch, next));
        Ok(next)
    }

    fn number(&mut self, claims: Claims) -> u32 {
        *self.numbers.entry(claims).or_insert_with_key(|claims| {
            self.states.push(State { claims: claims.clone(), exits: Vec::new() });
            self.states.len() as u32 - 1
        })
    }

    /// From the first to the last register that the lanes of an instruction reached through a0.
    fn reach(&self, index: usize, thread: &Thread) -> Reach {
        let (it, footprint) = (&self.program.instructions[index], &self.program.footprints[index]);
        let mut reach = Reach::default();
        if !footprint.inexact || footprint.writes.address {
            return reach;
        }
        let enable = &self.program.steps[index].enable;
        let extend = |grfs: &mut Range<u16>, place, row: usize, offset: usize| {
            let Place::Indirect { index, offset: constant } = place else { return };
            let word = thread.registers.read(ADDRESS + 2 * ((usize::from(index) + row) % 32), 2);
            let address = (word.bits as usize + offset).wrapping_add_signed(constant.into());
            if word.poison == 0 && address < self.target.file_bytes() {
                let grf = (address / self.target.grf_bytes) as u16;
                *grfs = if grfs.start == grfs.end { grf..grf + 1 } else { grfs.start.min(grf)..grfs.end.max(grf + 1) };
            }
        };
        for lane in lanes_of(enable.enabled(thread.lanes.active) & enable.predicate(&thread.registers).set) {
            for source in it.used_sources() {
                let per_row = source.region.vertical == Region::PER_ROW;
                let row = if per_row { lane / usize::from(source.region.width.max(1)) } else { 0 };
                extend(&mut reach.reads, source.place, row, source.offset(lane));
            }
            extend(&mut reach.writes, it.dst.place, 0, it.dst.offset(lane));
        }
        reach
    }
}

fn is_indirect(it: &Instruction) -> bool {
    it.src.iter().map(|source| source.place).chain([it.dst.place]).any(|place| matches!(place, Place::Indirect { .. }))
}
