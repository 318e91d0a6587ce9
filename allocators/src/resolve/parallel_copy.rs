//! Turns copies that happen at once into edits that run one after another.
//!
//! A copy runs when nothing still reads its destination. Stores go first and fills last, which keeps
//! slots free for as long as possible. What then remains is cycles, each of which is opened through a
//! free slot, a swap, or a spare spill slot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use genlab_model::problem::{Edit, Inst, Location, Problem, Slot, SlotSet, SpillSlot, Value};
use log::trace;
use rustc_hash::FxHashMap;

/// Where a copy gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CopySource {
    /// From a slot or a spill slot.
    At(Location),
    /// By computing it again.
    Remat(Value),
}

/// What a parallel copy may use on its way.
#[derive(Clone, Copy, Debug)]
pub struct CopyRoom {
    writable: SlotSet,
    live: SlotSet,
    spare: SpillSlot,
}

impl CopyRoom {
    /// The room before an instruction, which must not be a label.
    ///
    /// `live` has the slots whose contents must survive although no copy writes them. The spill slot `spare` and
    /// those above it must hold nothing, as with [`SpillSlots::spare`](super::SpillSlots::spare).
    pub fn before(problem: &Problem, inst: Inst, live: SlotSet, spare: SpillSlot) -> Self {
        CopyRoom { writable: problem.free_before(inst), live, spare }
    }
}

/// The edits that do all of `copies` as if at once, no two of which may have the same destination.
///
/// Panics if a value must pass through a slot and none is writable.
pub fn sequence_copies(copies: &[(CopySource, Location)], room: CopyRoom) -> Vec<Edit> {
    let mut this = Sequencer {
        room,
        pending: Vec::with_capacity(copies.len()),
        locations: FxHashMap::default(),
        ready: BinaryHeap::new(),
        needed: SlotSet::EMPTY,
        borrowed: None,
        edits: Vec::with_capacity(copies.len()),
    };
    for &(from, to) in copies {
        if from == CopySource::At(to) {
            this.mark_written(to);
        } else {
            let earlier = this.locations.entry(to).or_default().writer.replace(this.pending.len());
            debug_assert!(earlier.is_none(), "two copies write {to}");
            this.pending.push(Some((from, to)));
            this.start_reading(from);
        }
    }
    (0..this.pending.len()).for_each(|index| this.queue_if_ready(index));
    loop {
        // Each copy that runs may free its source, and so let the copy that writes there run.
        while let Some(Reverse((_, index))) = this.ready.pop() {
            let Some((from, to)) = this.pending[index].take() else { continue };
            this.transfer(from, to);
            this.mark_written(to);
            this.stop_reading(from);
        }
        if !this.open_cycle() {
            this.return_slot();
            debug_assert!(this.pending.iter().all(Option::is_none), "a copy is neither ready nor in a cycle");
            return this.edits;
        }
    }
}

/// The order among copies that can run.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Store,
    Move,
    ThroughSlot,
    Load,
}

/// The pending copies that read a location, and the one that writes it.
#[derive(Default)]
struct Dependences {
    readers: u32,
    writer: Option<usize>,
}

struct Sequencer {
    room: CopyRoom,
    pending: Vec<Option<(CopySource, Location)>>,
    locations: FxHashMap<Location, Dependences>,
    /// Pending copies that can run.
    ready: BinaryHeap<Reverse<(Priority, usize)>>,
    /// The slots that pending copies read.
    needed: SlotSet,
    /// A slot that is on loan while its contents wait in the first spare spill slot.
    borrowed: Option<Slot>,
    edits: Vec<Edit>,
}

impl Sequencer {
    fn mark_written(&mut self, location: Location) {
        if let Location::Slot(slot) = location {
            self.room.live.insert(slot);
        }
    }

    fn start_reading(&mut self, source: CopySource) {
        let CopySource::At(location) = source else { return };
        self.locations.entry(location).or_default().readers += 1;
        if let Location::Slot(slot) = location {
            self.needed.insert(slot);
        }
    }

    fn stop_reading(&mut self, source: CopySource) {
        let CopySource::At(location) = source else { return };
        let copies = self.locations.entry(location).or_default();
        copies.readers -= 1;
        if copies.readers == 0 {
            if let Location::Slot(slot) = location {
                self.needed.remove(slot);
            }
            if let Some(writer) = copies.writer {
                self.queue_if_ready(writer);
            }
        }
    }

    fn queue_if_ready(&mut self, index: usize) {
        let Some((from, to)) = self.pending[index].filter(|(_, to)| self.locations[to].readers == 0) else { return };
        let priority = match (from, to) {
            (CopySource::At(Location::Slot(_)), Location::Spill(_)) => Priority::Store,
            (CopySource::At(Location::Slot(_)), Location::Slot(_)) => Priority::Move,
            (_, Location::Spill(_)) => Priority::ThroughSlot,
            (_, Location::Slot(_)) => Priority::Load,
        };
        self.ready.push(Reverse((priority, index)));
    }

    fn free_slot(&self) -> Option<Slot> {
        (self.room.writable - self.room.live - self.needed).first()
    }

    fn transfer(&mut self, from: CopySource, to: Location) {
        // A borrowed slot gets its contents back before anything reads or writes it.
        let on_loan = self.borrowed.map(Location::Slot);
        if on_loan.is_some_and(|slot| to == slot || from == CopySource::At(slot)) {
            self.return_slot();
        }
        match (from, to) {
            (_, Location::Slot(to)) => self.edits.push(load(from, to)),
            (CopySource::At(Location::Slot(from)), Location::Spill(to)) => self.edits.push(Edit::Spill { from, to }),
            (_, Location::Spill(to)) => {
                // No instruction goes from memory to memory.
                let through = self.borrowed.or(self.free_slot()).unwrap_or_else(|| self.borrow_slot());
                self.edits.extend([load(from, through), Edit::Spill { from: through, to }]);
            }
        }
    }

    /// Frees a slot by storing it, if possible one that no copy reads, which need not come back until the end.
    fn borrow_slot(&mut self) -> Slot {
        let writable = self.room.writable;
        let from = (writable - self.needed).first().or(writable.first()).expect("some slot is writable");
        self.edits.push(Edit::Spill { from, to: self.room.spare });
        *self.borrowed.insert(from)
    }

    fn return_slot(&mut self) {
        self.edits.extend(self.borrowed.take().map(|to| Edit::Fill { from: self.room.spare, to }));
    }

    /// Makes progress when only cycles are left, unless nothing is.
    fn open_cycle(&mut self) -> bool {
        let in_slot = |location: Location| matches!(location, Location::Slot(_));
        let left = self.pending.iter().enumerate().filter_map(|(index, copy)| match *copy {
            Some((CopySource::At(from), to)) => Some((index, from, to)),
            _ => None,
        });
        // A cycle is cheapest to open between two slots, and dearest between two spill slots.
        let Some((index, from, to)) = left.min_by_key(|&(_, from, to)| (!in_slot(from), !in_slot(to))) else {
            return false;
        };
        trace!("opens a cycle at the copy from {from} to {to}; the free slot is {:?}", self.free_slot());
        match (self.free_slot(), from, to) {
            // A swap takes three instructions, so it is only for a full file. It completes one copy of the cycle.
            (None, Location::Slot(a), Location::Slot(b)) => {
                self.return_slot();
                self.edits.push(Edit::Swap(a, b));
                self.pending[index] = None;
                self.mark_written(to);
                // The one copy that read `to` finds its value in `from` now.
                self.needed.remove(b);
                for copy in &mut self.pending {
                    if let Some((source, destination)) = *copy
                        && source == CopySource::At(to)
                    {
                        *copy = (destination != from).then_some((CopySource::At(from), destination));
                    }
                }
            }
            // With one source set aside the cycle is a chain. The first spare spill slot is kept for borrowing.
            (free, ..) => {
                let aside = free.map_or(Location::Spill(SpillSlot::new(self.room.spare.index() + 1)), Location::Slot);
                self.transfer(CopySource::At(from), aside);
                self.pending[index] = Some((CopySource::At(aside), to));
                self.start_reading(CopySource::At(aside));
                self.stop_reading(CopySource::At(from));
            }
        }
        true
    }
}

fn load(from: CopySource, to: Slot) -> Edit {
    match from {
        CopySource::At(Location::Slot(from)) => Edit::Move { from, to },
        CopySource::At(Location::Spill(from)) => Edit::Fill { from, to },
        CopySource::Remat(value) => Edit::Remat { value, to },
    }
}
