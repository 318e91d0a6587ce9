//! The scan: gives each interval a slot as its start is reached.

use cranelift_entity::EntityRef;
use genlab_model::analysis::{
    LiveRanges, Liveness, Occupancy, Placement, Point, inst_at, least, place_operands, placed_parts, read_point,
    repeated_uses, write_point,
};
use genlab_model::problem::{Inst, InstInfo, InstKind, Operand, Problem, Slot, SlotSet, Value};
use genlab_model::strategy::{AllocationError, Context};

use super::intervals::Intervals;
use super::{LinearScan, loops};
use crate::assign::Preferences;
use crate::resolve::Itinerary;
use crate::spill::{Evictions, Rank};

pub(super) fn run(
    settings: &LinearScan,
    problem: &Problem,
    liveness: &Liveness,
    ranges: &LiveRanges,
    context: &Context,
) -> Result<Itinerary, AllocationError> {
    let mut scan = Scan {
        settings,
        problem,
        liveness,
        ranges,
        evictions: Evictions::new(problem, settings.switches, settings.bias, context),
        preferences: Preferences::new(problem, ranges, settings.switches),
        intervals: Intervals::new(ranges),
        inst: Inst::new(0),
    };
    let operands = problem.insts.keys().map(|inst| scan.visit(inst)).collect::<Result<_, _>>()?;
    Ok(scan.intervals.into_itinerary(problem, liveness, operands))
}

struct Scan<'a> {
    settings: &'a LinearScan,
    problem: &'a Problem,
    liveness: &'a Liveness,
    ranges: &'a LiveRanges,
    evictions: Evictions<'a>,
    preferences: Preferences<'a>,
    intervals: Intervals<'a>,
    /// The instruction that the scan has reached.
    inst: Inst,
}

/// The ranges that end at an instruction: the first before it writes, and the others after.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    LastUses,
    DeadResults,
}

impl Occupancy for Scan<'_> {
    fn bystanders(&self) -> SlotSet {
        self.intervals.active.occupied() - self.intervals.active.homes_of(self.problem.insts[self.inst].used())
    }

    fn home(&self, value: Value) -> Option<Slot> {
        self.intervals.active.home(value)
    }

    fn stays(&self, value: Value) -> bool {
        !self.liveness.ending_at(self.inst).contains(&value)
    }

    fn prefer(&self, operand: &Operand, starts: SlotSet) -> Slot {
        self.preferences.choose_operand(operand, starts, |value| self.ranges.hull(value).end)
    }
}

/// Whether an instruction's operands cannot be given any slots one by one.
fn is_constrained(info: &InstInfo) -> bool {
    let is_picky = |operand: &Operand| operand.values.len() > 1 || operand.within != SlotSet::ALL;
    info.early_clobber || info.operands().any(is_picky) || repeated_uses(info) > 0
}

impl Scan<'_> {
    fn visit(&mut self, inst: Inst) -> Result<Placement, AllocationError> {
        let (info, now) = (&self.problem.insts[inst], read_point(inst));
        self.inst = inst;
        self.preferences.advance(inst);
        let mut waiting = self.intervals.take_unhandled(now);
        if info.kind == InstKind::Label {
            let before = self.intervals.active.occupied();
            let woken = self.intervals.enter_block(now);
            self.preferences.vacate(before - self.intervals.active.occupied());
            woken
                .into_iter()
                .for_each(|(value, slot)| self.preferences.record(value, slot, self.ranges.hull(value).end));
            let params = self.problem.blocks[info.block].params.iter();
            waiting.extend(params.filter(|&&param| !self.ranges.readers(param).is_empty()));
        }
        if is_constrained(info) {
            return self.pin(waiting);
        }
        self.allocate_all(waiting, self.problem.free_at(inst), now);
        let slot_of = |scan: &Self, value: Value| scan.home(value).expect("an operand's interval is never spilled");
        let mut starts: Placement = info.used().map(|value| slot_of(self, value)).collect();
        self.expire(Ending::LastUses);
        for operand in &info.defs {
            self.allocate(operand.values[0], self.problem.free_at(inst), write_point(inst));
            starts.push(slot_of(self, operand.values[0]));
        }
        self.expire(Ending::DeadResults);
        Ok(starts)
    }

    fn expire(&mut self, which: Ending) {
        let definitions = which == Ending::DeadResults;
        let ending = self.liveness.ending_at(self.inst).iter();
        for &value in ending.filter(|&&value| (self.problem.values[value].def == self.inst) == definitions) {
            self.preferences.vacate(self.home(value).into_iter().collect());
            self.intervals.expire(value, write_point(self.inst) + Point::from(definitions));
        }
    }

    fn allocate_all(&mut self, mut waiting: Vec<Value>, room: SlotSet, now: Point) {
        waiting.sort_by_cached_key(|&value| self.rank(value, now));
        waiting.into_iter().for_each(|value| self.allocate(value, room, now));
    }

    /// The papers' `TryAllocateFreeReg`, and failing that `AllocateBlockedReg`.
    fn allocate(&mut self, value: Value, room: SlotSet, now: Point) {
        if (room - self.intervals.active.occupied()).is_empty() {
            match self.victim(room, now).filter(|&victim| self.rank(victim, now) > self.rank(value, now)) {
                Some(victim) => self.evict(victim, now),
                None => return self.spill(value, now, now),
            }
        }
        let mut free = room - self.intervals.active.occupied();
        let collisions: Vec<_> = self.intervals.collisions(value, free, now).collect();
        if !collisions.is_empty() {
            let first = |slot: Slot| collisions.iter().filter(|each| each.0 == slot).map(|each| each.1).min();
            free = least(free, |slot| Point::MAX - first(slot).unwrap_or(Point::MAX));
        }
        let operand = self.problem.insts[self.inst].operands().find(|operand| operand.values[..] == [value]);
        let slot = match operand {
            Some(operand) => self.prefer(operand, free),
            None => self.preferences.choose(value, free, self.ranges.hull(value).end),
        };
        self.assign(value, slot, now);
    }

    /// Gives a value a slot, and splits its interval where the slot stops being free.
    fn assign(&mut self, value: Value, slot: Slot, now: Point) {
        let collisions = self.intervals.collisions(value, SlotSet::run(slot, 1), now).map(|(_, point)| point);
        let blocked = collisions.fold(self.preferences.next_reservation(slot), Point::min);
        let split = self.ranges.next_live(value, blocked).map(|latest| self.hoisted(now, latest));
        self.intervals.assign(value, slot, now);
        self.intervals.resume_at(value, split);
        self.preferences.record(value, slot, self.ranges.hull(value).end);
    }

    fn hoisted(&self, now: Point, latest: Point) -> Point {
        if self.settings.hoist { loops::before_loops(self.problem, now, latest) } else { latest }
    }

    /// The greatest is spilled first. What this instruction needs at this point comes last of all.
    fn rank(&self, value: Value, now: Point) -> Rank {
        let def = self.problem.values[value].def;
        let distance = match write_point(def) == now {
            true => 0,
            false => loops::distance(self.problem, def, self.ranges.readers(value), now),
        };
        self.evictions.rank(value, distance)
    }

    fn victim(&self, among: SlotSet, now: Point) -> Option<Value> {
        self.intervals.active.within(among).map(|(value, _)| value).max_by_key(|&value| self.rank(value, now))
    }

    /// Splits an active interval as soon after its last use as loops allow, and spills what follows.
    fn evict(&mut self, value: Value, now: Point) {
        let readers = self.ranges.readers(value);
        let last_use = readers[..readers.partition_point(|&reader| read_point(reader) < now)].last();
        let earliest =
            self.intervals.latest_start(value).next_multiple_of(2).max(last_use.map_or(0, |&last| read_point(last)));
        let from =
            if self.settings.hoist { loops::after_loops(self.problem, earliest, now) } else { read_point(self.inst) };
        self.preferences.vacate(self.home(value).into_iter().collect());
        self.spill(value, from, now);
    }

    /// Keeps a value in memory `from` a point until the next instruction that needs it in a slot.
    fn spill(&mut self, value: Value, from: Point, now: Point) {
        let readers = self.ranges.readers(value);
        let mut ahead = readers[readers.partition_point(|&reader| reader <= inst_at(now))..].iter();
        let next_use = ahead.find(|&&reader| !matches!(self.problem.insts[reader].kind, InstKind::Jump { .. }));
        self.intervals.spill(value, from);
        self.intervals.resume_at(value, next_use.map(|&reader| self.hoisted(now, read_point(reader))));
        self.evictions.stored.insert(value);
    }

    /// Places the operands of a constrained instruction together, and splits the intervals in their way.
    fn pin(&mut self, mut waiting: Vec<Value>) -> Result<Placement, AllocationError> {
        let (inst, now) = (self.inst, read_point(self.inst));
        let (info, free) = (&self.problem.insts[inst], self.problem.free_at(inst));
        let starts = place_operands(self.problem, inst, self)?;
        let (use_starts, def_starts) = starts.split_at(info.uses.len());
        let read: SlotSet = placed_parts(&info.uses, use_starts).map(|(_, slot)| slot).collect();
        let written: SlotSet = placed_parts(&info.defs, def_starts).map(|(_, slot)| slot).collect();
        let room = free - read - written;

        let mut uses: Vec<(Value, Slot)> = placed_parts(&info.uses, use_starts).collect();
        uses.sort_by_key(|&(value, _)| value);
        uses.dedup_by_key(|&mut (value, _)| value);
        waiting.retain(|&value| uses.iter().all(|&(used, _)| used != value));
        let mut displaced: Vec<Value> =
            self.intervals.active.within(self.bystanders() - room).map(|(value, _)| value).collect();
        let is_lost = |scan: &Self, value: Value, slot: Slot| scan.stays(value) && written.contains(slot);
        uses.retain(|&(value, slot)| self.home(value) != Some(slot) || is_lost(self, value, slot));
        for value in displaced.iter().copied().chain(uses.iter().map(|&(value, _)| value)) {
            self.preferences.vacate(self.intervals.active.remove(value).into_iter().collect());
        }
        for (value, slot) in uses {
            if is_lost(self, value, slot) { displaced.push(value) } else { self.assign(value, slot, now) }
        }
        // This instruction is served, so only later uses count.
        let later = write_point(inst);
        while displaced.len() > (room - self.intervals.active.occupied()).len() {
            let candidates = displaced.iter().copied().chain(self.victim(room, later));
            let victim = candidates.max_by_key(|&value| self.rank(value, later)).expect("some value is displaced");
            displaced.retain(|&value| value != victim);
            self.evict(victim, later);
        }
        displaced.into_iter().for_each(|value| self.allocate(value, room, now));
        self.allocate_all(waiting, room, now);
        self.expire(Ending::LastUses);
        placed_parts(&info.defs, def_starts).for_each(|(value, slot)| self.assign(value, slot, later));
        self.expire(Ending::DeadResults);
        Ok(starts)
    }
}
