//! Finds which value each slot and spill slot holds when, for an allocation that has been checked.
//!
//! An allocation names values only at their uses and definitions, so demand flows backwards from
//! the uses: through moves, fills and spills to their sources, and from parameters to arguments.
//! A place counts as taken only while something will still read it.

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::analysis::placed_parts;
use crate::problem::{Allocation, Block, Edit, Location, Problem, Value};

/// The value that each place must hold. Where copies share a place, one of their names stands for all.
type Needs = BTreeMap<Location, Value>;

#[derive(Default)]
pub(super) struct Occupancy {
    /// In half steps.
    pub segments: Vec<(Location, Value, Range<u32>)>,
    /// What each edit moves.
    pub edits: Vec<Option<Value>>,
    /// A forest over the values that meet in a spill slot, in which parents have lower numbers.
    parents: FxHashMap<Value, Value>,
    /// What is needed at the point that the walk has reached, and until when.
    open: BTreeMap<Location, (Value, u32)>,
}

impl Occupancy {
    pub fn follow(problem: &Problem, allocation: &Allocation) -> Occupancy {
        let mut this = Occupancy { edits: vec![None; allocation.edits.len()], ..Occupancy::default() };
        let mut on_entry: SecondaryMap<Block, Needs> = SecondaryMap::new();
        let mut grown = true;
        while std::mem::take(&mut grown) {
            this.segments.clear();
            for block in problem.blocks.keys().rev() {
                this.leave(problem, block, &on_entry);
                this.walk(problem, allocation, block);
                for (place, (value, until)) in std::mem::take(&mut this.open) {
                    this.segments.push((place, value, 2 * problem.blocks[block].range.start..until));
                    on_entry[block].entry(place).or_insert_with(|| {
                        grown = true;
                        value
                    });
                }
            }
        }
        this.join_segments();
        this
    }

    pub fn spilled_as(&self, value: Value) -> Value {
        std::iter::successors(Some(value), |value| self.parents.get(value).copied()).last().unwrap_or(value)
    }

    fn unite(&mut self, place: Location, a: Value, b: Value) {
        let (a, b) = (self.spilled_as(a), self.spilled_as(b));
        if a != b && matches!(place, Location::Spill(_)) {
            self.parents.insert(a.max(b), a.min(b));
        }
    }

    /// Opens what the block's successors need.
    fn leave(&mut self, problem: &Problem, block: Block, on_entry: &SecondaryMap<Block, Needs>) {
        let info = &problem.blocks[block];
        for &successor in &info.successors {
            let args: FxHashMap<_, _> = problem.blocks[successor].params.iter().zip(problem.jump_args(block)).collect();
            for (&place, &value) in &on_entry[successor] {
                let before = args.get(&value).map_or(value, |&&arg| arg);
                self.unite(place, value, before);
                self.read(place, Some(before), 2 * info.range.end);
            }
        }
    }

    fn walk(&mut self, problem: &Problem, allocation: &Allocation, block: Block) {
        for inst in problem.blocks[block].insts().rev() {
            let (info, now) = (&problem.insts[inst], 2 * inst.as_u32() + 1);
            let (uses, defs) = allocation.operands[inst.index()].split_at(info.uses.len());
            for (value, slot) in placed_parts(&info.defs, defs) {
                if self.write(Location::Slot(slot), now).is_none() {
                    self.segments.push((Location::Slot(slot), value, now..now + 1));
                }
            }
            for (value, slot) in placed_parts(&info.uses, uses) {
                self.read(Location::Slot(slot), Some(value), now);
            }
            let edits = &allocation.edits;
            for index in
                (edits.partition_point(|edit| edit.0 < inst)..edits.partition_point(|edit| edit.0 <= inst)).rev()
            {
                self.edits[index] = self.undo(edits[index].1, now - 1);
            }
        }
    }

    fn undo(&mut self, edit: Edit, now: u32) -> Option<Value> {
        use Location::{Slot, Spill};
        let (from, to) = match edit {
            Edit::Move { from, to } => (Slot(from), Slot(to)),
            Edit::Spill { from, to } => (Slot(from), Spill(to)),
            Edit::Fill { from, to } => (Spill(from), Slot(to)),
            Edit::Remat { value, to } => return self.write(Slot(to), now).or(Some(value)),
            Edit::Swap(a, b) => {
                let (in_a, in_b) = (self.write(Slot(a), now), self.write(Slot(b), now));
                self.read(Slot(a), in_b, now);
                self.read(Slot(b), in_a, now);
                return in_a.or(in_b);
            }
            _ => unreachable!("the backend cannot trace `{edit}`"),
        };
        let value = self.write(to, now);
        self.read(from, value, now);
        value
    }

    /// Starts the segment of what is needed in a place, and gives that.
    fn write(&mut self, place: Location, now: u32) -> Option<Value> {
        let (value, until) = self.open.remove(&place)?;
        self.segments.push((place, value, now..until));
        Some(value)
    }

    fn read(&mut self, place: Location, value: Option<Value>, now: u32) {
        if let Some(value) = value {
            let (needed, _) = *self.open.entry(place).or_insert((value, now));
            self.unite(place, needed, value);
        }
    }

    /// Joins segments that go on across the ends of blocks.
    fn join_segments(&mut self) {
        self.segments.retain(|(.., during)| !during.is_empty());
        self.segments.sort_by_key(|(place, _, during)| (*place, during.start));
        self.segments.dedup_by(|later, earlier| {
            let goes_on = (later.0, later.1, later.2.start) == (earlier.0, earlier.1, earlier.2.end);
            if goes_on {
                earlier.2.end = later.2.end;
            }
            goes_on
        });
    }
}
