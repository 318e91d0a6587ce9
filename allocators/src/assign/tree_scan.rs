//! Assigns slots once it is known which values have one when (Colombet et al., *Graph-Coloring and
//! Treescan Register Allocation Using Repairing*, 2011).
//!
//! In SSA form a scan in layout order always finds a free slot for a definition if the count fits.
//! Tuples, fixed slots and reservations are met by repair: values in the way are moved. Only where
//! no arrangement leaves room does a value lose its slot against the plan.

use std::cell::RefCell;
use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::analysis::{
    Facts, LiveRanges, Liveness, Occupancy, Point, place_operands, placed_parts, read_point, write_point,
};
use genlab_model::decision::{Chooser, FreeSlot};
use genlab_model::problem::{Allocation, Block, Inst, InstKind, Operand, Problem, Slot, SlotSet, Value};
use genlab_model::strategy::{AllocationError, Context, Strategy};
use log::trace;
use smallvec::SmallVec;

use super::{Assigner, Preferences, SlotChoice, assigner};
use crate::phase::Phase;
use crate::resolve::{Assignment, SlotFile, slot_in};
use crate::spill::SpillPlan;

/// The assigner of `ssa` and `ilp`.
pub fn tree_scan() -> Strategy<dyn Assigner> {
    let summary = "One pass in dominance order, which moves values out of the way of tuples and reservations";
    assigner("tree-scan", summary, Vec::new(), |_| |phase: &Phase, plan: &SpillPlan| phase.assign(plan))
}

impl Phase<'_> {
    /// The assigner of `ssa` and `ilp`: a tree scan that meets tuples and reservations with moves.
    pub fn assign(&self, plan: &SpillPlan) -> Result<Allocation, AllocationError> {
        run(self, plan, None)
    }

    /// The same scan, where `choose` picks among the slots that need equally few moves now. Panics if it
    /// picks another.
    pub fn assign_choosing(
        &self,
        plan: &SpillPlan,
        choose: impl Fn(&SlotChoice) -> Slot,
    ) -> Result<Allocation, AllocationError> {
        run(self, plan, Some(&choose))
    }
}

/// `choose` may overrule each choice among slots that need equally few moves now.
fn run(
    phase: &Phase,
    plan: &SpillPlan,
    choose: Option<&dyn Fn(&SlotChoice) -> Slot>,
) -> Result<Allocation, AllocationError> {
    let (Facts { problem, liveness, ranges, .. }, switches, context) = (&phase.facts, phase.switches, phase.context);
    let mut scan = Scan {
        choose,
        hook: phase.hooks.slot.as_ref().map(|hook| RefCell::new(hook.start())),
        problem,
        liveness,
        ranges,
        plan,
        context,
        coalesce: switches.coalesce,
        preferences: Preferences::new(problem, ranges, switches, context),
        file: SlotFile::default(),
        exits: SecondaryMap::with_capacity(problem.blocks.len()),
        assignment: Assignment::default(),
        awaited: Vec::new(),
        now: Inst::new(0),
    };
    // The layout is a reverse postorder, so every value has been given a slot before any of its uses is reached.
    for (inst, info) in &problem.insts {
        scan.now = inst;
        scan.preferences.advance(inst);
        let starts = place_operands(problem, inst, &scan)?;
        match info.kind {
            InstKind::Label => scan.enter(info.block),
            // Arguments need no slot. Resolution brings them to where the successor has its parameters.
            InstKind::Jump { .. } => {}
            _ => scan.step(&starts),
        }
        scan.assignment.operands.push(starts);
        if inst == problem.blocks[info.block].terminator() {
            scan.exits[info.block] = scan.file.snapshot();
        }
    }
    Ok(scan.assignment.resolve(problem, liveness, &switches))
}

struct Scan<'a> {
    choose: Option<&'a dyn Fn(&SlotChoice) -> Slot>,
    hook: Option<RefCell<Chooser<FreeSlot>>>,
    problem: &'a Problem,
    liveness: &'a Liveness,
    ranges: &'a LiveRanges,
    plan: &'a SpillPlan,
    context: &'a Context,
    coalesce: bool,
    preferences: Preferences<'a>,
    file: SlotFile,
    exits: SecondaryMap<Block, Vec<(Value, Slot)>>,
    assignment: Assignment,
    /// The values whose early fills have found no slot yet.
    awaited: Vec<Value>,
    now: Inst,
}

impl Occupancy for Scan<'_> {
    fn live_through(&self) -> SlotSet {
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
        self.decide(&SlotChoice::new(self.now, &operand.values, starts, advice, &self.file))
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

    fn decide(&self, choice: &SlotChoice) -> Slot {
        let Some(hook) = &self.hook else { return choice.put_to(self.choose) };
        let slots = self.preferences.describe(choice, self.until(choice.values[0]));
        Slot(slots[hook.borrow_mut().choose(&slots)].slot as u8)
    }

    fn occupy(&mut self, value: Value, slot: Slot) {
        self.file.insert(value, slot);
        trace!("{}: {value} takes {slot}", self.now);
        self.preferences.record(value, slot, self.until(value));
    }

    fn find_slot(&mut self, value: Value, room: SlotSet) -> Option<Slot> {
        let free = room - self.file.occupied();
        let advice = (!free.is_empty()).then(|| self.preferences.choose(value, free, self.until(value)))?;
        let slot = self.decide(&SlotChoice::new(self.now, &[value], free, advice, &self.file));
        self.occupy(value, slot);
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
        // Parameters come last, since one may take its argument's slot only if the argument does not live on.
        waiting.sort_by_key(|&(_, position)| position.is_some());
        for source in sources {
            waiting.retain(|&mut (value, position)| {
                let sent = position.map_or(value, |position| problem.jump_args(source)[position]);
                let slot = slot_in(&self.exits[source], sent).filter(|&slot| {
                    let lasts =
                        loop_end == 0 || self.preferences.next_reservation(slot) >= loop_end.min(self.until(value));
                    (room - self.file.occupied()).contains(slot) && lasts && (self.coalesce || position.is_none())
                });
                slot.inspect(|&slot| self.occupy(value, slot)).is_none()
            });
        }
        // The rest cost a move or a fill on the edge. One that finds no slot enters in memory.
        for (value, _) in waiting {
            self.find_slot(value, room);
        }
        self.assignment.entry[block] = self.file.snapshot();
    }

    fn step(&mut self, starts: &[Slot]) {
        let (inst, info) = (self.now, &self.problem.insts[self.now]);
        let (use_starts, def_starts) = starts.split_at(info.uses.len());
        let read: SlotSet = placed_parts(&info.uses, use_starts).map(|(_, slot)| slot).collect();
        let written: SlotSet = placed_parts(&info.defs, def_starts).map(|(_, slot)| slot).collect();
        let room = self.problem.free_at(inst) - read - written;

        // What lies under an operand or a reservation must move. It is lifted out first, so that moves can form cycles.
        let mut displaced: SmallVec<[Value; 4]> =
            self.file.within(self.live_through() - room).map(|(value, _)| value).collect();
        let mut arriving: SmallVec<[(Value, Slot); 4]> = SmallVec::new();
        for &value in &displaced {
            self.file.remove(value);
        }
        for (index, (value, slot)) in placed_parts(&info.uses, use_starts).enumerate() {
            let (home, stays) = (self.file.home(value), self.stays(value));
            // Only the first use of a value can become its home. The others read copies.
            if info.used().take(index).any(|earlier| earlier == value) {
                continue;
            }
            // A home that nothing here disturbs is kept, even if the use reads a copy.
            let kept = home.is_some_and(|home| room.contains(home) || (home == slot && !written.contains(slot)));
            if stays && kept {
                continue;
            }
            self.preferences.vacate(self.file.remove(value).into_iter().collect());
            if !stays {
                self.assignment.changes.push((inst, value, None));
            } else if written.contains(slot) {
                // A result overwrites the use, so the value lives on in a copy elsewhere.
                displaced.push(value);
            } else {
                arriving.push((value, slot));
            }
        }
        for (value, slot) in arriving {
            self.occupy(value, slot);
            self.assignment.changes.push((inst, value, Some(slot)));
        }
        self.relocate(displaced, room);
        self.fill_early(room);
        self.define(&info.defs, def_starts);
        debug_assert!((self.file.occupied() - self.problem.free_at(inst)).is_empty(), "{inst} reserves a slot in use");
    }

    /// Moves the values that were in the way. If `room` is too small, those that are needed last are spilled.
    fn relocate(&mut self, mut displaced: SmallVec<[Value; 4]>, room: SlotSet) {
        while displaced.len() > (room - self.file.occupied()).len() {
            let next_read = |value: Value| {
                let readers = self.ranges.readers(value);
                let next = readers.get(readers.partition_point(|&reader| reader <= self.now));
                (next.map_or(Point::MAX, |&reader| read_point(reader)), Reverse(self.context.tie_break(value.index())))
            };
            let candidates = self.file.within(room).map(|(value, _)| value).chain(displaced.iter().copied());
            let victim = candidates.max_by_key(|&value| next_read(value)).expect("some value is displaced");
            trace!("{}: {victim} is spilled against the plan, as {} slots are left", self.now, room.len());
            displaced.retain(|value| *value != victim);
            self.file.remove(victim);
            self.assignment.changes.push((self.now, victim, None));
        }
        for value in displaced {
            let slot = self.find_slot(value, room);
            debug_assert!(slot.is_some(), "the evictions left no slot for {value}");
            self.assignment.changes.push((self.now, value, slot));
        }
    }

    /// A fill that finds no slot waits for one, at most until its use.
    fn fill_early(&mut self, room: SlotSet) {
        let mut awaited = std::mem::take(&mut self.awaited);
        awaited.extend(self.plan.filled_before(self.now));
        awaited.retain(|&value| {
            if self.file.home(value).is_some() || self.problem.insts[self.now].used().any(|used| used == value) {
                return false;
            }
            let slot = self.find_slot(value, room);
            self.assignment.changes.extend(slot.map(|slot| (self.now, value, Some(slot))));
            slot.is_none()
        });
        self.awaited = awaited;
    }

    fn define(&mut self, defs: &[Operand], starts: &[Slot]) {
        for (value, slot) in placed_parts(defs, starts) {
            self.occupy(value, slot);
            if !self.stays(value) {
                self.file.remove(value);
                self.assignment.changes.push((Inst::new(self.now.index() + 1), value, None));
            }
        }
    }
}
