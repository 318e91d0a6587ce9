//! The scan: gives each interval a slot as its start is reached.

use cranelift_entity::EntityRef;
use genlab_model::analysis::{
    LiveRanges, Liveness, Occupancy, Placement, Point, inst_at, least, place_operands, placed_parts, read_point,
    repeated_uses, write_point,
};
use genlab_model::problem::{Block, Inst, InstInfo, InstKind, Operand, Problem, Slot, SlotSet, Value};
use genlab_model::strategy::{AllocationError, Context};
use log::trace;

use super::intervals::Intervals;
use super::{LinearScan, loops};
use crate::assign::Preferences;
use crate::resolve::Assignment;
use crate::spill::{EvictionRank, Evictions, SpillPlan};

/// With a `plan`, intervals are also split and spilled wherever that says.
pub(super) fn run(
    settings: &LinearScan,
    problem: &Problem,
    liveness: &Liveness,
    ranges: &LiveRanges,
    plan: Option<&SpillPlan>,
    context: &Context,
) -> Result<Assignment, AllocationError> {
    let mut scan = Scan {
        settings,
        problem,
        liveness,
        ranges,
        plan,
        evictions: Evictions::new(problem, settings.switches, settings.bias, context),
        preferences: Preferences::new(problem, ranges, settings.switches, context),
        intervals: Intervals::new(ranges),
        inst: Inst::new(0),
    };
    let operands = problem.insts.keys().map(|inst| scan.visit(inst)).collect::<Result<_, _>>()?;
    Ok(scan.intervals.into_assignment(problem, liveness, operands))
}

struct Scan<'a> {
    settings: &'a LinearScan,
    problem: &'a Problem,
    liveness: &'a Liveness,
    ranges: &'a LiveRanges,
    plan: Option<&'a SpillPlan>,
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
    fn live_through(&self) -> SlotSet {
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
        // Intervals start here where an earlier split said so: before a use, or where their slot stops being free.
        let mut waiting = self.intervals.take_unhandled(now);
        if info.kind == InstKind::Label {
            self.enter(info.block, &mut waiting);
        }
        let starts = if is_constrained(info) { self.pin(waiting)? } else { self.place_one_by_one(waiting) };
        if let Some(plan) = self.plan {
            for value in info.used().chain(info.defined()) {
                if plan.is_released(value, inst) && self.home(value).is_some() {
                    self.spill_as_planned(value, write_point(inst) + 1);
                }
            }
        }
        Ok(starts)
    }

    /// Lifetime holes begin and end here, and the parameters join the intervals that are `waiting` for a slot.
    fn enter(&mut self, block: Block, waiting: &mut Vec<Value>) {
        let (before, now) = (self.intervals.active.occupied(), read_point(self.inst));
        let woken = self.intervals.enter_block(now);
        self.preferences.vacate(before - self.intervals.active.occupied());
        woken.into_iter().for_each(|(value, slot)| self.preferences.record(value, slot, self.ranges.hull(value).end));
        let params = self.problem.blocks[block].params.iter();
        waiting.extend(params.filter(|&&param| !self.ranges.readers(param).is_empty()));

        let Some(plan) = self.plan else { return };
        waiting.clear();
        for value in self.liveness.at_entry(self.problem, block) {
            if !plan.kept_at_entry(block).contains(&value) {
                self.spill_as_planned(value, now);
            } else if self.home(value).is_none() {
                self.intervals.resume_at(value, None);
                waiting.push(value);
            }
        }
    }

    /// The papers' case, in which any slot suits any operand.
    fn place_one_by_one(&mut self, waiting: Vec<Value>) -> Placement {
        let (inst, now) = (self.inst, read_point(self.inst));
        let info = &self.problem.insts[inst];
        self.allocate_all(waiting, self.problem.free_at(inst), now);
        let slot_of = |scan: &Self, value: Value| scan.home(value).expect("an operand's interval is never spilled");
        let mut starts: Placement = info.used().map(|value| slot_of(self, value)).collect();
        self.expire(Ending::LastUses);
        for operand in &info.defs {
            self.allocate(operand.values[0], self.problem.free_at(inst), write_point(inst));
            starts.push(slot_of(self, operand.values[0]));
        }
        self.expire(Ending::DeadResults);
        starts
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
        // The most urgent first, so that none of these evicts another of them.
        waiting.sort_by_cached_key(|&value| self.rank(value, now));
        waiting.into_iter().for_each(|value| self.allocate(value, room, now));
    }

    /// The papers' `TryAllocateFreeReg`, and failing that `AllocateBlockedReg`.
    fn allocate(&mut self, value: Value, room: SlotSet, now: Point) {
        if (room - self.intervals.active.occupied()).is_empty() {
            // Whichever is needed last goes to memory: an active interval, or this one.
            match self.victim(room, now).filter(|&victim| self.rank(victim, now) > self.rank(value, now)) {
                Some(victim) => self.evict(victim, now),
                None => return self.spill(value, now, now),
            }
        }
        let mut free = room - self.intervals.active.occupied();
        debug_assert!(!free.is_empty(), "the eviction freed no slot for {value}");
        // A slot in a lifetime hole is free only until its owner returns. Prefer those that are free longest.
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
        trace!("{}: {value} takes {slot}, until {:?}", self.inst, split.map(inst_at));
        debug_assert!(split.is_none_or(|split| split > now), "{value} must leave {slot} before it has it");
        self.intervals.assign(value, slot, now);
        self.intervals.resume_at(value, split);
        self.preferences.record(value, slot, self.ranges.hull(value).end);
    }

    fn hoisted(&self, now: Point, latest: Point) -> Point {
        if self.settings.hoist { loops::before_loops(self.problem, now, latest) } else { latest }
    }

    /// The greatest is spilled first. What this instruction needs at this point comes last of all.
    fn rank(&self, value: Value, now: Point) -> EvictionRank {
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
        // Edits stand before instructions, so an interval can end only at a read point, which is even.
        let earliest =
            self.intervals.latest_start(value).next_multiple_of(2).max(last_use.map_or(0, |&last| read_point(last)));
        let from =
            if self.settings.hoist { loops::after_loops(self.problem, earliest, now) } else { read_point(self.inst) };
        self.preferences.vacate(self.home(value).into_iter().collect());
        self.spill(value, from, now);
    }

    /// Keeps a value in memory `from` a point until the next instruction that needs it in a slot.
    fn spill(&mut self, value: Value, from: Point, now: Point) {
        trace!("{}: {value} is spilled from {} on", self.inst, inst_at(from));
        self.intervals.spill(value, from);
        self.intervals.resume_at(value, self.next_use(value).map(|next| self.hoisted(now, next)));
        self.evictions.stored.insert(value);
    }

    /// The same with no fill ahead of a loop, since the plan says what enters one in a slot.
    fn spill_as_planned(&mut self, value: Value, from: Point) {
        self.preferences.vacate(self.home(value).into_iter().collect());
        self.intervals.spill(value, from);
        self.intervals.resume_at(value, self.next_use(value));
        self.evictions.stored.insert(value);
    }

    /// Where a later instruction needs a value in a slot. A jump can pass it from memory.
    fn next_use(&self, value: Value) -> Option<Point> {
        let readers = self.ranges.readers(value);
        let mut ahead = readers[readers.partition_point(|&reader| reader <= self.inst)..].iter().copied();
        ahead.find(|&reader| !matches!(self.problem.insts[reader].kind, InstKind::Jump { .. })).map(read_point)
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

        // A value has one home. Where it is read twice, the first use gives that, and the second reads a copy.
        let mut uses: Vec<(Value, Slot)> = placed_parts(&info.uses, use_starts).collect();
        uses.sort_by_key(|&(value, _)| value);
        uses.dedup_by_key(|&mut (value, _)| value);
        waiting.retain(|&value| uses.iter().all(|&(used, _)| used != value));
        let mut displaced: Vec<Value> =
            self.intervals.active.within(self.live_through() - room).map(|(value, _)| value).collect();
        // A use that a result overwrites needs another slot to live on in. One that is in place needs nothing.
        let is_lost = |scan: &Self, value: Value, slot: Slot| scan.stays(value) && written.contains(slot);
        uses.retain(|&(value, slot)| self.home(value) != Some(slot) || is_lost(self, value, slot));
        // All leave before any arrives, so that the moves can form cycles.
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
