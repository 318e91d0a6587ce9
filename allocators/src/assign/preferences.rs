//! Chooses among free slots for allocators that assign in layout order, so as to avoid later moves.
//!
//! Values joined by copies and parameters form groups, and a group's hint is the slot that it had last.
//! The first part of a tuple anchors the rest. A value that is yet to be born claims the slot that it
//! will want, and others stay out of that slot unless they are gone by then. All of it is advice.

mod features;

use cranelift_entity::SecondaryMap;
use genlab_model::analysis::{
    Affinity, Groups, LiveRanges, Point, Tuple, Tuples, ValueSet, least, read_point, write_point, writes,
};
use genlab_model::problem::{Inst, InstKind, Operand, Problem, Slot, SlotSet, Value};
use genlab_model::strategy::Context;
use smallvec::SmallVec;

use crate::switches::{SlotOrder, Switches};

const SLOTS: usize = Slot::LIMIT as usize;

/// What a scan has learnt about where values should go.
///
/// Call [`advance`](Self::advance) at each instruction, and report every slot that is taken or freed.
pub struct Preferences<'a> {
    problem: &'a Problem,
    ranges: &'a LiveRanges,
    switches: Switches,
    tuples: Tuples,
    groups: Groups,
    /// Each group's values, by leader, in order of birth.
    members: SecondaryMap<Value, SmallVec<[Value; 2]>>,
    /// The first tuple part among a value and the later members of its group.
    tuple_parts: SecondaryMap<Value, Option<Value>>,
    /// The slots that suit all uses of a value by itself.
    suitable: SecondaryMap<Value, SlotSet>,
    /// The slot that each group had last, by leader.
    hints: SecondaryMap<Value, Option<Slot>>,
    /// Where each tuple is meant to start.
    anchors: SecondaryMap<Tuple, Option<Slot>>,
    /// The last moment at which each tuple must be together.
    needed_until: SecondaryMap<Tuple, Point>,
    /// The unborn values that know which slot they will want.
    claimants: ValueSet,
    /// When each slot is expected to be free again.
    busy_until: [Point; SLOTS],
    /// For each slot, where its reservations begin.
    reservations: Vec<Vec<Point>>,
    sometimes_reserved: SlotSet,
    /// The slots of each bank.
    banks: Vec<SlotSet>,
    /// The slots given out in this round.
    recent: SlotSet,
    /// The slot after the last that was given out.
    next: Slot,
    now: Inst,
}

impl<'a> Preferences<'a> {
    /// The state before the first instruction.
    pub fn new(problem: &'a Problem, ranges: &'a LiveRanges, switches: Switches, context: &Context) -> Self {
        let affinities = Affinity::of_params(problem).chain(Affinity::of_copies(problem));
        let banks = problem.banks.iter().max().map_or(0, |&last| usize::from(last) + 1);
        let mut this = Preferences {
            problem,
            ranges,
            switches,
            tuples: Tuples::new(problem),
            groups: Groups::coalesce(problem, ranges, affinities.filter(|_| switches.coalesce)),
            members: SecondaryMap::with_capacity(problem.values.len()),
            tuple_parts: SecondaryMap::with_capacity(problem.values.len()),
            suitable: SecondaryMap::with_default(SlotSet::ALL),
            hints: SecondaryMap::with_capacity(problem.values.len()),
            anchors: SecondaryMap::new(),
            needed_until: SecondaryMap::new(),
            claimants: ValueSet::default(),
            busy_until: [0; SLOTS],
            reservations: vec![Vec::new(); SLOTS],
            sometimes_reserved: SlotSet::EMPTY,
            banks: vec![SlotSet::EMPTY; banks],
            recent: SlotSet::EMPTY,
            next: SlotOrder::start(problem, context),
            now: Inst::from_u32(0),
        };
        for (slot, &bank) in problem.banks.iter().enumerate() {
            this.banks[usize::from(bank)].insert(Slot(slot as u8));
        }
        this.survey();
        this
    }

    fn survey(&mut self) {
        let mut reserved = SlotSet::EMPTY;
        for (inst, info) in &self.problem.insts {
            (info.reserved - reserved).iter().for_each(|slot| self.reservations[slot.index()].push(read_point(inst)));
            self.sometimes_reserved |= info.reserved;
            reserved = info.reserved;
            writes(self.problem, inst).for_each(|value| self.members[self.groups.leader(value)].push(value));
            for (index, Operand { values, within, .. }) in info.operands().enumerate() {
                match self.tuples.of(values[0]) {
                    Some((tuple, _)) if values.len() > 1 => self.needed_until[tuple] = write_point(inst),
                    _ if index < info.uses.len() && *within != SlotSet::ALL => self.suitable[values[0]] &= *within,
                    _ => {}
                }
            }
        }
        for members in self.members.values() {
            let mut part = None;
            for &member in members.iter().rev() {
                part = self.tuples.of(member).map(|_| member).or(part);
                self.tuple_parts[member] = part;
            }
        }
    }

    /// Moves on to the next instruction.
    pub fn advance(&mut self, inst: Inst) {
        for value in writes(self.problem, self.now) {
            self.claimants.remove(value);
        }
        self.now = inst;
    }

    /// Where the next reservation of a slot begins, after this instruction.
    pub fn next_reservation(&self, slot: Slot) -> Point {
        let starts = &self.reservations[slot.index()];
        starts.get(starts.partition_point(|&start| start <= read_point(self.now))).copied().unwrap_or(Point::MAX)
    }

    /// Notes that a value holds a slot from now `until` a point.
    pub fn record(&mut self, value: Value, slot: Slot, until: Point) {
        let leader = self.groups.leader(value);
        self.busy_until[slot.index()] = until;
        let is_new = self.hints[leader].replace(slot) != Some(slot);
        let unborn = self.members[leader].partition_point(|&member| self.birth(member) <= write_point(self.now));
        self.claimants.extend(self.members[leader].get(unborn).copied());
        if is_new {
            if self.recent.contains(slot) {
                self.recent -= self.bank_of(slot);
            }
            self.recent.insert(slot);
            self.next = slot.wrapping_next();
        }
        if let Some((tuple, position)) = self.future_tuple(value, until)
            && let Some(start) = slot.0.checked_sub(position as u8).map(Slot)
            && self.anchors[tuple] != Some(start)
            && self.tuples.operand(tuple).starts(self.problem.slots).contains(start)
            && (self.anchors[tuple].is_none() || self.tuples.of(value).is_some())
        {
            self.anchor(tuple, start);
        }
    }

    /// Notes that some slots are empty, sooner than was recorded.
    pub fn vacate(&mut self, slots: SlotSet) {
        slots.iter().for_each(|slot| self.busy_until[slot.index()] = 0);
    }

    /// One of `starts` for an operand of this instruction. `until` says how long each value will keep its slot.
    pub fn choose_operand(&self, operand: &Operand, starts: SlotSet, until: impl Fn(Value) -> Point) -> Slot {
        let info = &self.problem.insts[self.now];
        let &[value] = operand.values.as_slice() else { return self.choose_tuple(operand, starts, until) };
        if info.kind != InstKind::Copy || !self.switches.coalesce {
            return self.choose(value, starts, until(value));
        }
        let (source, result) = (info.uses[0].values[0], info.defs[0].values[0]);
        if value == source {
            // A source that is filled just for this copy goes straight to the result's slot.
            let owner = if until(source) <= write_point(self.now) { result } else { source };
            return self.choose(owner, starts, until(owner));
        }
        let vacated =
            self.hints[self.groups.leader(source)].filter(|_| self.future_tuple(result, until(result)).is_none());
        let hint = self.wanted(result).into_iter().chain(vacated).find(|&slot| starts.contains(slot));
        hint.unwrap_or_else(|| self.choose(result, starts, until(result)))
    }

    /// One of `free`, which must not be empty, for a value that will keep it `until` a point.
    pub fn choose(&self, value: Value, free: SlotSet, until: Point) -> Slot {
        // The hint saves a move, unless a reservation would force one later.
        let lasts = |slot: Slot| self.tuples.of(value).is_some() || self.next_reservation(slot) >= until;
        if let Some(slot) = self.wanted(value).filter(|&slot| free.contains(slot) && lasts(slot)) {
            return slot;
        }
        // Each rule from here on narrows the choice and never empties it, so the earlier ones weigh more.
        let mut best = narrow(free, self.suitable[value]);
        let (contested, free_until) = self.competition(&[value], until);
        if let Some((tuple, position)) = self.future_tuple(value, until) {
            let starts = self.tuples.operand(tuple).starts(self.problem.slots) & best.shifted(-(position as i32));
            let starts = least(starts, |start| self.anchor_cost(tuple, start, position, until, &free_until));
            best = narrow(best, starts.shifted(position as i32));
        }
        // A slot that nobody wants while the value lives, or else one that is wanted as late as possible.
        let uncontested = best - contested;
        best = if uncontested.is_empty() {
            least(best, |slot| Point::MAX - free_until[slot.index()])
        } else {
            uncontested
        };
        if self.switches.banks && best.len() > 1 {
            best = self.avoid_conflicts(value, best, until);
        }
        self.in_order(best)
    }

    fn choose_tuple(&self, operand: &Operand, starts: SlotSet, until: impl Fn(Value) -> Point) -> Slot {
        let untils: SmallVec<[Point; 4]> = operand.values.iter().map(|&value| until(value)).collect();
        let (_, free_until) = self.competition(&operand.values, Point::MAX);
        let hints: SmallVec<[Option<Slot>; 4]> = operand.values.iter().map(|&value| self.hint(value)).collect();
        let moves = |start: Slot| {
            let moves = |part: usize| {
                let slot = start.offset(part);
                u32::from(hints[part].is_some_and(|hint| hint != slot))
                    + u32::from(free_until[slot.index()] < untils[part])
            };
            (0..untils.len()).map(moves).sum()
        };
        self.in_order(least(starts, moves))
    }

    fn birth(&self, value: Value) -> Point {
        self.ranges.of(value)[0].start
    }

    fn bank_of(&self, slot: Slot) -> SlotSet {
        self.banks[usize::from(self.problem.banks[slot.index()])]
    }

    /// The slot of a tuple's part, if the tuple is anchored and still to be read, or else the group's hint.
    fn wanted(&self, value: Value) -> Option<Slot> {
        match self.tuples.of(value).filter(|&(tuple, _)| self.needed_until[tuple] >= write_point(self.now)) {
            Some((tuple, position)) => self.anchors[tuple].map(|start| start.offset(position)),
            None => self.hint(value),
        }
    }

    fn hint(&self, value: Value) -> Option<Slot> {
        self.hints[self.groups.leader(value)]
    }

    /// The tuple that a value will be part of, itself or through its group, unless it is spilled first.
    fn future_tuple(&self, value: Value, until: Point) -> Option<(Tuple, usize)> {
        let (tuple, position) = self.tuples.of(self.tuple_parts[value]?)?;
        let needed = self.needed_until[tuple];
        (needed > write_point(self.now) && until >= needed.min(self.ranges.hull(value).end))
            .then_some((tuple, position))
    }

    fn anchor(&mut self, tuple: Tuple, start: Slot) {
        self.anchors[tuple] = Some(start);
        for (position, &part) in self.tuples.operand(tuple).values.iter().enumerate() {
            let leader = self.groups.leader(part);
            if self.hints[leader].is_none() {
                self.hints[leader] = Some(start.offset(position));
                let first = self.members[leader][0];
                self.claimants.extend((self.birth(first) >= read_point(self.now)).then_some(first));
            }
            if self.birth(part) > write_point(self.now) {
                self.claimants.insert(part);
            }
        }
    }

    /// The moves to expect if a tuple starts at `start`, for the sake of its part at `position`.
    fn anchor_cost(&self, tuple: Tuple, start: Slot, position: usize, until: Point, free_until: &[Point]) -> u32 {
        let needed = self.needed_until[tuple];
        let cost = |(index, &part): (usize, &Value)| {
            let (slot, leader) = (start.offset(index), self.groups.leader(part));
            let (hint, taken) = (self.hints[leader], self.busy_until[slot.index()]);
            let (elsewhere, arrives) = match hint {
                _ if index == position => (hint.is_some_and(|hint| hint != slot), Point::MAX),
                Some(hint) if hint == slot => return 0,
                Some(_) => (true, self.birth(part).max(read_point(self.now))),
                None => (false, self.birth(self.members[leader][0])),
            };
            let leaves = if index == position { until.min(needed) } else { needed };
            u32::from(elsewhere) + u32::from(taken > arrives) + u32::from(free_until[slot.index()] < leaves)
        };
        self.tuples.operand(tuple).values.iter().enumerate().map(cost).sum()
    }

    /// When each slot is next reserved or claimed by others than `values`, and the slots where that is before `until`.
    fn competition(&self, values: &[Value], until: Point) -> (SlotSet, [Point; SLOTS]) {
        let own = |other: Value| values.iter().any(|&value| self.groups.leader(value) == self.groups.leader(other));
        let claims = self.claimants.as_slice().iter().filter(|&&other| !own(other));
        let claims = claims.filter_map(|&other| Some((self.wanted(other)?, self.birth(other))));
        let reservations =
            (self.sometimes_reserved & self.problem.slots).iter().map(|slot| (slot, self.next_reservation(slot)));
        let (mut contested, mut free_until) = (SlotSet::EMPTY, [Point::MAX; SLOTS]);
        for (slot, from) in claims.chain(reservations) {
            free_until[slot.index()] = from.min(free_until[slot.index()]);
            if from < until {
                contested.insert(slot);
            }
        }
        self.problem.insts[self.now].reserved.iter().for_each(|slot| free_until[slot.index()] = 0);
        (contested, free_until)
    }

    /// How often each bank would conflict with the slots that the value's partners had last.
    fn conflicts(&self, value: Value, until: Point) -> SmallVec<[f64; 4]> {
        let readers = self.ranges.readers(value);
        let ahead = readers[readers.partition_point(|&reader| reader < self.now)..].iter();
        let mut conflicts: SmallVec<[f64; 4]> = SmallVec::from_elem(0.0, self.banks.len());
        for &reader in ahead.take_while(|&&reader| read_point(reader) < until) {
            let info = &self.problem.insts[reader];
            let Some((a, b)) = info.bank_pair else { continue };
            let [a, b] = [a, b].map(|index| info.uses[usize::from(index)].values[0]);
            let partner = if a == value { b } else { a };
            if let Some(slot) = self.hint(partner).filter(|_| a != b && (a == value || b == value)) {
                conflicts[usize::from(self.problem.banks[slot.index()])] += self.problem.frequency(reader);
            }
        }
        conflicts
    }

    /// Those of `free` whose bank conflicts least often.
    fn avoid_conflicts(&self, value: Value, free: SlotSet, until: Point) -> SlotSet {
        let conflicts = self.conflicts(value, until);
        let open = || self.banks.iter().zip(&conflicts).filter(|&(&bank, _)| !(bank & free).is_empty());
        let fewest = open().map(|(_, &count)| count).fold(f64::INFINITY, f64::min);
        free & open().filter(|&(_, &count)| count == fewest).fold(SlotSet::EMPTY, |all, (&bank, _)| all | bank)
    }

    fn in_order(&self, slots: SlotSet) -> Slot {
        let slots = if self.switches.order == SlotOrder::RoundRobin { narrow(slots, !self.recent) } else { slots };
        self.switches.order.choose(slots, self.next).expect("there is a slot to choose")
    }
}

/// Those of `slots` that are also `better`, or all of them if none is.
fn narrow(slots: SlotSet, better: SlotSet) -> SlotSet {
    if (slots & better).is_empty() { slots } else { slots & better }
}
