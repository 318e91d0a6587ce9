//! Finds slots for all operands of one instruction at once, disturbing as little as it can.
//!
//! It is a branch-and-bound search over the operands, cheapest start first. It is complete: it finds a
//! placement whenever the operands fit by themselves. Only the search for a better one is cut short.

use smallvec::{SmallVec, smallvec};

use super::repeated_uses;
use crate::problem::{Inst, InstInfo, Operand, Problem, Slot, SlotSet, Value};
use crate::strategy::AllocationError;

/// The first slot of each use and then of each definition: one instruction's entry in
/// [`Allocation::operands`](crate::problem::Allocation::operands).
pub type Placement = SmallVec<[Slot; 4]>;

/// A value left with no slot outweighs any number of moves.
const EVICTION: usize = 1 << 10;
/// The starts that are tried in search of a better placement once there is one.
const RETRIES: u32 = 48;

/// What the slots hold just before an instruction.
pub trait Occupancy {
    /// The slots of the values that outlast the instruction and that it does not read.
    fn live_through(&self) -> SlotSet;
    /// Where a value that the instruction reads lies, unless it must be filled.
    fn home(&self, value: Value) -> Option<Slot>;
    /// Whether a value that the instruction reads wants a slot afterwards.
    fn stays(&self, value: Value) -> bool;
    /// Picks among starts that are equally cheap, of which there are several.
    fn prefer(&self, operand: &Operand, starts: SlotSet) -> Slot;
}

/// A placement of an instruction's operands in an empty register file, in low slots.
pub fn place_alone(problem: &Problem, inst: Inst) -> Result<Placement, AllocationError> {
    struct Empty;
    impl Occupancy for Empty {
        fn live_through(&self) -> SlotSet {
            SlotSet::EMPTY
        }
        fn home(&self, _: Value) -> Option<Slot> {
            None
        }
        fn stays(&self, _: Value) -> bool {
            false
        }
        fn prefer(&self, _: &Operand, starts: SlotSet) -> Slot {
            starts.first().expect("there are several starts")
        }
    }
    place_operands(problem, inst, &Empty)
}

/// A placement that leaves few values without a slot, and then needs few moves.
pub fn place_operands(problem: &Problem, inst: Inst, occupancy: &impl Occupancy) -> Result<Placement, AllocationError> {
    let (info, free) = (&problem.insts[inst], problem.free_at(inst));
    if let Some(placement) = place_simply(info, free, occupancy) {
        return Ok(placement);
    }
    let count = info.uses.len() + info.defs.len();
    let mut search = Search {
        info,
        free,
        occupancy,
        live_through: occupancy.live_through(),
        homes: info.used().filter_map(|value| occupancy.home(value)).collect(),
        order: (0..count).collect(),
        starts: smallvec![Slot(0); count],
        best: None,
        retries: RETRIES,
    };
    let key = |&index: &usize| (index >= info.uses.len(), usize::MAX - operand(info, index).values.len());
    search.order.sort_by_key(key);
    search.descend(0, Covered::default(), 0);
    let fault = || AllocationError::NoAllocation(format!("the operands of {inst} do not fit in {free:?}"));
    search.best.map(|(_, starts)| starts).ok_or_else(fault)
}

/// The search's answer for the usual instruction: single uses that can stay where they are, and at most
/// one single result, for which a slot is free.
fn place_simply(info: &InstInfo, free: SlotSet, occupancy: &impl Occupancy) -> Option<Placement> {
    if info.defs.len() > 1 || info.early_clobber || info.operands().any(|operand| operand.values.len() > 1) {
        return None;
    }
    let (mut starts, mut read, mut staying) = (Placement::new(), SlotSet::EMPTY, SlotSet::EMPTY);
    for Operand { values, within } in &info.uses {
        let home = occupancy.home(values[0]).filter(|&home| ((free - read) & *within).contains(home))?;
        starts.push(home);
        read.insert(home);
        if occupancy.stays(values[0]) {
            staying.insert(home);
        }
    }
    let live_through = occupancy.live_through();
    if !((live_through - free) | (live_through & read)).is_empty() {
        return None;
    }
    if let Some(def) = info.defs.first() {
        let open = def.starts(free - live_through - staying);
        starts.push(if open.len() > 1 { occupancy.prefer(def, open) } else { open.first()? });
    }
    Some(starts)
}

/// Each value of some operands with its slot, given where the operands start.
#[inline]
pub fn placed_parts<'a>(operands: &'a [Operand], starts: &'a [Slot]) -> impl Iterator<Item = (Value, Slot)> + 'a {
    let placed = operands.iter().zip(starts);
    placed.flat_map(|(operand, start)| {
        operand.values.iter().enumerate().map(|(part, &value)| (value, start.offset(part)))
    })
}

/// Those of `slots` that have the least key.
pub fn least(slots: SlotSet, key: impl Fn(Slot) -> u32) -> SlotSet {
    let mut best = (u32::MAX, SlotSet::EMPTY);
    for slot in slots.iter() {
        let key = key(slot);
        if key < best.0 {
            best = (key, SlotSet::EMPTY);
        }
        if key == best.0 {
            best.1.insert(slot);
        }
    }
    best.1
}

fn operand(info: &InstInfo, index: usize) -> &Operand {
    info.uses.get(index).unwrap_or_else(|| &info.defs[index - info.uses.len()])
}

/// The slots of the operands placed so far.
#[derive(Clone, Copy, Default)]
struct Covered {
    read: SlotSet,
    /// Those of `read` whose values stay.
    staying: SlotSet,
    written: SlotSet,
}

struct Search<'a, O> {
    info: &'a InstInfo,
    free: SlotSet,
    occupancy: &'a O,
    live_through: SlotSet,
    /// Where the uses lie now.
    homes: SlotSet,
    /// Uses before definitions, and long before short.
    order: SmallVec<[usize; 8]>,
    starts: Placement,
    best: Option<(usize, Placement)>,
    retries: u32,
}

impl<O: Occupancy> Search<'_, O> {
    fn descend(&mut self, depth: usize, covered: Covered, cost: usize) {
        let Some(&index) = self.order.get(depth) else {
            let cost = cost + EVICTION * self.avoidable_evictions(covered);
            if self.is_promising(cost) {
                self.best = Some((cost, self.starts.clone()));
            }
            return;
        };
        // Give up as soon as some later operand has no start left, not when its turn comes.
        if depth > 0 && self.order[depth..].iter().any(|&later| self.is_shut_out(later, covered)) {
            return;
        }
        let shared_starts = self.shared_starts(depth);
        // Starts are tried by rising price, and priced only once the free ones are used up.
        let mut untried = self.legal_starts(index, covered) | shared_starts;
        let (mut price, mut cheapest) =
            (0, if shared_starts.is_empty() { self.costless(index, covered) & untried } else { shared_starts });
        while !untried.is_empty() && self.is_promising(cost + price) {
            if cheapest.is_empty() {
                (price, cheapest) = self.cheapest(index, covered, untried);
                continue;
            }
            let start = match cheapest.first() {
                Some(only) if cheapest.len() == 1 => only,
                _ => self.occupancy.prefer(operand(self.info, index), cheapest),
            };
            cheapest.remove(start);
            untried.remove(start);
            self.starts[index] = start;
            self.retries -= u32::from(self.best.is_some());
            let covered = if shared_starts.contains(start) { covered } else { self.cover(depth, start, covered) };
            self.descend(depth + 1, covered, cost + price);
        }
    }

    fn is_promising(&self, cost: usize) -> bool {
        self.best.as_ref().is_none_or(|&(best, _)| cost < best && self.retries > 0)
    }

    fn legal_starts(&self, index: usize, covered: Covered) -> SlotSet {
        let apart = index < self.info.uses.len() || self.info.early_clobber;
        operand(self.info, index)
            .starts(self.free - covered.written - if apart { covered.read } else { SlotSet::EMPTY })
    }

    fn is_shut_out(&self, index: usize, covered: Covered) -> bool {
        let may_share = index < self.info.uses.len() && operand(self.info, index).values.len() == 1;
        !may_share && self.legal_starts(index, covered).is_empty()
    }

    /// The starts of the uses already placed that read the same value.
    fn same_value(&self, depth: usize) -> SlotSet {
        let values = &operand(self.info, self.order[depth]).values;
        let same = self.order[..depth].iter().filter(|&&earlier| operand(self.info, earlier).values == *values);
        same.map(|&earlier| self.starts[earlier]).collect()
    }

    /// Those of them that this use may share.
    fn shared_starts(&self, depth: usize) -> SlotSet {
        let within = operand(self.info, self.order[depth]).within;
        if self.info.separate_uses { SlotSet::EMPTY } else { self.same_value(depth) & within }
    }

    /// Starts that disturb nothing, as far as they can be found at a glance.
    fn costless(&self, index: usize, covered: Covered) -> SlotSet {
        let operand = operand(self.info, index);
        if index >= self.info.uses.len() {
            return operand.starts(!((self.live_through - covered.read) | covered.staying));
        }
        let homes = || operand.values.iter().map(|&value| self.occupancy.home(value));
        match self.occupancy.home(operand.values[0]) {
            Some(start) if homes().zip(start.index()..).all(|(home, at)| home.map(Slot::index) == Some(at)) => {
                SlotSet::run(start, 1)
            }
            None if homes().all(|home| home.is_none()) => operand.starts(!(self.live_through | self.homes)),
            _ => SlotSet::EMPTY,
        }
    }

    /// The least number of moves that any of `starts` causes, and those that cause it.
    fn cheapest(&self, index: usize, covered: Covered, starts: SlotSet) -> (usize, SlotSet) {
        let values = &operand(self.info, index).values;
        let is_use = index < self.info.uses.len();
        let homes: SmallVec<[Option<Slot>; 4]> =
            values.iter().filter(|_| is_use).map(|&value| self.occupancy.home(value)).collect();
        let in_the_way = match is_use {
            true => self.live_through | (self.homes - homes.iter().flatten().copied().collect()),
            false => (self.live_through - covered.read) | covered.staying,
        };
        let price = |start: Slot| {
            let moved =
                homes.iter().enumerate().filter(|&(part, home)| home.is_some_and(|at| at != start.offset(part)));
            moved.count() + (SlotSet::run(start, values.len()) & in_the_way).len()
        };
        let cheapest = least(starts, |start| price(start) as u32);
        (cheapest.first().map_or(0, price), cheapest)
    }

    fn cover(&self, depth: usize, start: Slot, mut covered: Covered) -> Covered {
        let index = self.order[depth];
        let values = &operand(self.info, index).values;
        if index >= self.info.uses.len() {
            covered.written |= SlotSet::run(start, values.len());
            return covered;
        }
        covered.read |= SlotSet::run(start, values.len());
        if self.same_value(depth).is_empty() {
            let staying = values.iter().enumerate().filter(|&(_, &value)| self.occupancy.stays(value));
            covered.staying |= staying.map(|(part, _)| start.offset(part)).collect();
        }
        covered
    }

    /// The values left with no slot, beyond those that counting alone condemns.
    fn avoidable_evictions(&self, covered: Covered) -> usize {
        let Covered { read, staying, written } = covered;
        let excess = |operands: usize| (self.live_through.len() + operands).saturating_sub(self.free.len());
        let actual = excess((read | written).len() + (staying & written).len());
        if actual == 0 {
            return 0;
        }
        let distinct =
            self.info.used().enumerate().filter(|&(at, value)| !self.info.used().take(at).any(|v| v == value));
        let reading = distinct.count() + repeated_uses(self.info);
        let writing = written.len() + if self.info.early_clobber { reading } else { staying.len() };
        actual.saturating_sub(excess(reading.max(writing)))
    }
}
