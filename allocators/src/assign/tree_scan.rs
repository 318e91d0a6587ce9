//! Assigns slots once it is known which values have one when (Colombet et al., *Graph-Coloring and
//! Treescan Register Allocation Using Repairing*, 2011).
//!
//! In SSA form a scan in layout order always finds a free slot for a definition if the count fits.
//! Tuples, fixed places and reservations are met by repair: values in the way are moved. Only where
//! no arrangement leaves room does a value lose its slot against the plan.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::analysis::{
    Facts, LiveRanges, Liveness, Occupancy, Point, place_operands, placed_parts, read_point, write_point,
};
use genlab_model::problem::{Allocation, Block, Inst, InstKind, Operand, Problem, Slot, SlotSet, Value};
use genlab_model::strategy::{AllocationError, Context};
use smallvec::SmallVec;

use super::{Preferences, SlotChoice};
use crate::resolve::{Itinerary, SlotFile, slot_in};
use crate::spill_plan::SpillPlan;
use crate::switches::Switches;

/// A correct allocation for any plan. Where the plan keeps more values than fit, it spills more.
///
/// `choose` may overrule each choice among slots that need equally few moves now.
pub fn tree_scan(
    plan: &SpillPlan,
    facts: &Facts,
    switches: Switches,
    context: &Context,
    choose: Option<&dyn Fn(&SlotChoice) -> Slot>,
) -> Result<Allocation, AllocationError> {
    let Facts { problem, liveness, ranges, .. } = facts;
    let mut scan = Scan {
        choose,
        problem,
        liveness,
        ranges,
        plan,
        context,
        coalesce: switches.coalesce,
        preferences: Preferences::new(problem, ranges, switches),
        file: SlotFile::default(),
        exits: SecondaryMap::with_capacity(problem.blocks.len()),
        itinerary: Itinerary::default(),
        now: Inst::new(0),
    };
    for (inst, info) in &problem.insts {
        scan.now = inst;
        scan.preferences.advance(inst);
        let starts = place_operands(problem, inst, &scan)?;
        match info.kind {
            InstKind::Label => scan.enter(info.block),
            InstKind::Jump { .. } => {}
            _ => scan.step(&starts),
        }
        scan.itinerary.operands.push(starts);
        if inst == problem.blocks[info.block].terminator() {
            scan.exits[info.block] = scan.file.snapshot();
        }
    }
    Ok(scan.itinerary.resolve(problem, liveness, &switches))
}

struct Scan<'a> {
    choose: Option<&'a dyn Fn(&SlotChoice) -> Slot>,
    problem: &'a Problem,
    liveness: &'a Liveness,
    ranges: &'a LiveRanges,
    plan: &'a SpillPlan,
    context: &'a Context,
    coalesce: bool,
    preferences: Preferences<'a>,
    file: SlotFile,
    exits: SecondaryMap<Block, Vec<(Value, Slot)>>,
    itinerary: Itinerary,
    now: Inst,
}

impl Occupancy for Scan<'_> {
    fn bystanders(&self) -> SlotSet {
        self.file.occupied() - self.file.homes_of(self.problem.insts[self.now].used())
    }

    fn home(&self, value: Value) -> Option<Slot> {
        self.file.home(value)
    }

    fn stays(&self, value: Value) -> bool {
        !self.liveness.ending_at(self.now).contains(&value) && !self.plan.is_released(value, self.now)
    }

    fn prefer(&self, operand: &Operand, starts: SlotSet) -> Slot {
        let advice = self.preferences.choose_operand(operand, starts, |value| self.until(value));
        SlotChoice::new(self.now, &operand.values, starts, advice, &self.file).put_to(self.choose)
    }
}

impl Scan<'_> {
    /// How long the plan lets a value keep the slot that it has now.
    fn until(&self, value: Value) -> Point {
        match self.plan.next_release(value, self.now) {
            Some(release) => write_point(release) + Point::from(self.problem.values[value].def == release),
            None => self.ranges.hull(value).end,
        }
    }

    fn settle(&mut self, value: Value, slot: Slot) {
        self.file.insert(value, slot);
        self.preferences.record(value, slot, self.until(value));
    }

    fn find_slot(&mut self, value: Value, room: SlotSet) -> Option<Slot> {
        let free = room - self.file.occupied();
        let advice = (!free.is_empty()).then(|| self.preferences.choose(value, free, self.until(value)))?;
        let slot = SlotChoice::new(self.now, &[value], free, advice, &self.file).put_to(self.choose);
        self.settle(value, slot);
        Some(slot)
    }

    /// Values stay where the most frequent predecessors have them, as far as that goes together.
    fn enter(&mut self, block: Block) {
        let (problem, room) = (self.problem, self.problem.free_at(self.now));
        let info = &problem.blocks[block];
        self.preferences.vacate(self.file.occupied());
        self.file.clear();
        let mut sources: SmallVec<[Block; 2]> =
            info.predecessors.iter().copied().filter(|&from| from < block).collect();
        sources.sort_by(|&a, &b| problem.blocks[b].frequency.total_cmp(&problem.blocks[a].frequency));
        // A move out of a slot that the loop reserves is better made before the loop.
        let headed = info.in_loop.map(|id| &problem.loops[id]).filter(|repeat| repeat.header == block);
        let loop_end = headed.map_or(0, |repeat| write_point(problem.blocks[repeat.last].terminator()));

        let mut waiting: SmallVec<[(Value, Option<usize>); 16]> = SmallVec::new();
        for &value in self.plan.kept_at_entry(block) {
            let is_param = problem.values[value].def == self.now;
            waiting.push((value, is_param.then(|| info.params.iter().position(|&param| param == value)).flatten()));
        }
        waiting.sort_by_key(|&(_, position)| position.is_some());
        for source in sources {
            waiting.retain(|&mut (value, position)| {
                let sent = position.map_or(value, |position| problem.jump_args(source)[position]);
                let slot = slot_in(&self.exits[source], sent).filter(|&slot| {
                    let lasts =
                        loop_end == 0 || self.preferences.next_reservation(slot) >= loop_end.min(self.until(value));
                    (room - self.file.occupied()).contains(slot) && lasts && (self.coalesce || position.is_none())
                });
                slot.inspect(|&slot| self.settle(value, slot)).is_none()
            });
        }
        for (value, _) in waiting {
            self.find_slot(value, room);
        }
        self.itinerary.entry[block] = self.file.snapshot();
    }

    fn step(&mut self, starts: &[Slot]) {
        let (inst, info) = (self.now, &self.problem.insts[self.now]);
        let (use_starts, def_starts) = starts.split_at(info.uses.len());
        let read: SlotSet = placed_parts(&info.uses, use_starts).map(|(_, slot)| slot).collect();
        let written: SlotSet = placed_parts(&info.defs, def_starts).map(|(_, slot)| slot).collect();
        let room = self.problem.free_at(inst) - read - written;

        let mut homeless: SmallVec<[Value; 4]> =
            self.file.within(self.bystanders() - room).map(|(value, _)| value).collect();
        let mut arriving: SmallVec<[(Value, Slot); 4]> = SmallVec::new();
        for &value in &homeless {
            self.file.remove(value);
        }
        for (index, (value, slot)) in placed_parts(&info.uses, use_starts).enumerate() {
            let (home, stays) = (self.file.home(value), self.stays(value));
            if info.used().take(index).any(|earlier| earlier == value) {
                continue;
            }
            let kept = home.is_some_and(|home| room.contains(home) || (home == slot && !written.contains(slot)));
            if stays && kept {
                continue;
            }
            self.preferences.vacate(self.file.remove(value).into_iter().collect());
            if !stays {
                self.itinerary.changes.push((inst, value, None));
            } else if written.contains(slot) {
                homeless.push(value);
            } else {
                arriving.push((value, slot));
            }
        }
        for (value, slot) in arriving {
            self.settle(value, slot);
            self.itinerary.changes.push((inst, value, Some(slot)));
        }
        self.rehouse(homeless, room);
        self.define(&info.defs, def_starts);
    }

    /// Moves the values that were in the way. If `room` is too small, those that are needed last are spilled.
    fn rehouse(&mut self, mut homeless: SmallVec<[Value; 4]>, room: SlotSet) {
        while homeless.len() > (room - self.file.occupied()).len() {
            let next_read = |value: Value| {
                let readers = self.ranges.readers(value);
                let next = readers.get(readers.partition_point(|&reader| reader <= self.now));
                (next.map_or(Point::MAX, |&reader| read_point(reader)), Reverse(self.context.tie_break(value.index())))
            };
            let candidates = self.file.within(room).map(|(value, _)| value).chain(homeless.iter().copied());
            let victim = candidates.max_by_key(|&value| next_read(value)).expect("some value is homeless");
            homeless.retain(|value| *value != victim);
            self.file.remove(victim);
            self.itinerary.changes.push((self.now, victim, None));
        }
        for value in homeless {
            let slot = self.find_slot(value, room);
            self.itinerary.changes.push((self.now, value, slot));
        }
    }

    fn define(&mut self, defs: &[Operand], starts: &[Slot]) {
        for (value, slot) in placed_parts(defs, starts) {
            self.settle(value, slot);
            if !self.stays(value) {
                self.file.remove(value);
                self.itinerary.changes.push((Inst::new(self.now.index() + 1), value, None));
            }
        }
    }
}
