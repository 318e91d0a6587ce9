//! The papers' sets of intervals: active, inactive and unhandled, and the record of the handled ones.
//!
//! A value's lifetime is split into intervals as the scan goes, so at most two of them matter at a
//! time: the one that has a slot, and the unhandled rest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
use genlab_model::analysis::{LiveRanges, Liveness, Placement, Point, inst_at, read_point};
use genlab_model::problem::{InstKind, Problem, Slot, SlotSet, Value};
use smallvec::SmallVec;

use crate::resolve::{Assignment, SlotFile};

/// Where each of a value's intervals starts, and its slot unless it is spilled.
type History = SmallVec<[(Point, Option<Slot>); 2]>;

pub(super) struct Intervals<'a> {
    ranges: &'a LiveRanges,
    pub active: SlotFile,
    /// Intervals that have a slot and are in a lifetime hole.
    inactive: Vec<(Value, Slot)>,
    unhandled: BinaryHeap<Reverse<(Point, Value)>>,
    /// Where each value's unhandled interval starts. Other entries of the queue are stale.
    resumes: SecondaryMap<Value, Option<Point>>,
    history: SecondaryMap<Value, History>,
}

impl<'a> Intervals<'a> {
    pub(super) fn new(ranges: &'a LiveRanges) -> Self {
        Intervals {
            ranges,
            active: SlotFile::default(),
            inactive: Vec::new(),
            unhandled: BinaryHeap::new(),
            resumes: SecondaryMap::new(),
            history: SecondaryMap::new(),
        }
    }

    /// Starts an active interval.
    pub(super) fn assign(&mut self, value: Value, slot: Slot, now: Point) {
        self.active.insert(value, slot);
        self.history[value].push((now, Some(slot)));
    }

    /// Puts a value in memory from a point on, which may lie in the past.
    pub(super) fn spill(&mut self, value: Value, from: Point) {
        self.active.remove(value);
        let history = &mut self.history[value];
        history.truncate(history.partition_point(|&(start, _)| start < from));
        history.push((from, None));
    }

    /// Splits off the rest of a lifetime as unhandled, in place of any earlier such split.
    pub(super) fn resume_at(&mut self, value: Value, point: Option<Point>) {
        self.resumes[value] = point;
        self.unhandled.extend(point.map(|point| Reverse((point, value))));
    }

    /// The values whose unhandled interval starts now. Their earlier intervals end.
    pub(super) fn take_unhandled(&mut self, now: Point) -> Vec<Value> {
        let mut due = Vec::new();
        while let Some(&Reverse((point, value))) = self.unhandled.peek().filter(|next| next.0.0 <= now) {
            self.unhandled.pop();
            if self.resumes[value].take_if(|resume| *resume == point).is_some() {
                if self.active.remove(value).is_none() {
                    self.inactive.retain(|&(other, _)| other != value);
                }
                due.push(value);
            }
        }
        due
    }

    /// An active interval's range has ended: it is handled, or inactive if another range follows.
    pub(super) fn expire(&mut self, value: Value, now: Point) {
        if let Some(slot) = self.active.remove(value)
            && self.ranges.hull(value).end > now
        {
            self.inactive.push((value, slot));
        }
    }

    /// Holes end only where blocks start. Returns the intervals that are active again.
    pub(super) fn enter_block(&mut self, now: Point) -> Vec<(Value, Slot)> {
        let is_live = |value: Value| self.ranges.next_live(value, now) == Some(now);
        let resting: Vec<_> = self.active.within(SlotSet::ALL).filter(|&(value, _)| !is_live(value)).collect();
        let woken: Vec<_> = self.inactive.extract_if(.., |&mut (value, _)| is_live(value)).collect();
        resting.into_iter().for_each(|(value, _)| self.expire(value, now));
        woken.iter().for_each(|&(value, slot)| self.active.insert(value, slot));
        woken
    }

    /// The inactive intervals in some slots that the rest of a lifetime meets, each with its slot and where.
    pub(super) fn collisions(&self, value: Value, slots: SlotSet, now: Point) -> impl Iterator<Item = (Slot, Point)> {
        // In SSA form, what is in a hole where a value is defined never meets that value.
        let inactive = if self.ranges.hull(value).start == now { &[] } else { self.inactive.as_slice() };
        inactive.iter().filter(move |&&(_, slot)| slots.contains(slot)).filter_map(move |&(other, slot)| {
            let mut point = now;
            loop {
                let theirs = self.ranges.next_live(other, point)?;
                point = self.ranges.next_live(value, theirs)?;
                if point == theirs {
                    return Some((slot, point));
                }
            }
        })
    }

    /// Where a value's latest interval starts.
    pub(super) fn latest_start(&self, value: Value) -> Point {
        self.history[value].last().map_or(0, |&(start, _)| start)
    }

    pub(super) fn into_assignment(
        self,
        problem: &Problem,
        liveness: &Liveness,
        operands: Vec<Placement>,
    ) -> Assignment {
        let mut assignment = Assignment { operands, ..Assignment::default() };
        for (block, info) in &problem.blocks {
            let slot_of = |value: Value| {
                let history = &self.history[value];
                let started = history.partition_point(|&(start, _)| start <= read_point(info.label()));
                Some((value, history[..started].last()?.1?))
            };
            assignment.entry[block] = liveness.at_entry(problem, block).filter_map(slot_of).collect();
            assignment.entry[block].sort_unstable();
        }
        for (value, history) in self.history.iter() {
            let splits = history.iter().filter(|&&(start, _)| start > self.ranges.hull(value).start);
            let inside = splits.filter(|&&(start, _)| problem.insts[inst_at(start)].kind != InstKind::Label);
            assignment.changes.extend(inside.map(|&(start, slot)| (inst_at(start), value, slot)));
        }
        assignment.changes.sort_by_key(|&(inst, ..)| inst);
        assignment
    }
}
