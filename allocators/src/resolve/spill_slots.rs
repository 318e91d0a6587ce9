//! Gives spilled values their spill slots, and reuses those.
//!
//! A value holds its spill slot from its definition to its last fill. A block parameter shares one
//! with its arguments where they do not overlap, so that the edge copies nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::analysis::{Affinity, Groups, LiveRanges, Point};
use genlab_model::problem::{Problem, SpillSlot, Value};

/// The spill slot of each spilled value.
pub struct SpillSlots {
    slots: SecondaryMap<Value, Option<SpillSlot>>,
    count: usize,
}

impl SpillSlots {
    /// Gives each `spilled` value a spill slot, in which it may be stored anywhere in its range.
    pub fn assign(problem: &Problem, ranges: &LiveRanges, spilled: impl Fn(Value) -> bool) -> Self {
        let shared = Affinity::of_params(problem).filter(|pair| spilled(pair.from) && spilled(pair.to));
        Self::assign_sharing(problem, ranges, &spilled, shared)
    }

    pub(super) fn assign_sharing(
        problem: &Problem,
        ranges: &LiveRanges,
        spilled: impl Fn(Value) -> bool,
        shared: impl Iterator<Item = Affinity>,
    ) -> Self {
        let groups = Groups::coalesce(problem, ranges, shared);
        let mut values: Vec<Value> = problem.values.keys().filter(|&value| spilled(value)).collect();
        values.sort_by_key(|&value| ranges.hull(value).start);
        let mut ends: SecondaryMap<Value, Point> = SecondaryMap::new();
        for &value in &values {
            let end = &mut ends[groups.leader(value)];
            *end = ranges.hull(value).end.max(*end);
        }
        let mut this = SpillSlots { slots: SecondaryMap::new(), count: 0 };
        let mut taken: BinaryHeap<Reverse<(Point, SpillSlot)>> = BinaryHeap::new();
        for value in values {
            let leader = groups.leader(value);
            if this.slots[leader].is_none() {
                let expired = taken.peek().is_some_and(|&Reverse((end, _))| end <= ranges.hull(value).start);
                let reused = if expired { taken.pop() } else { None };
                let slot = reused.map_or(SpillSlot::new(taken.len()), |Reverse((_, slot))| slot);
                taken.push(Reverse((ends[leader], slot)));
                this.slots[leader] = Some(slot);
            }
            this.slots[value] = this.slots[leader];
        }
        this.count = taken.len();
        this
    }

    /// A value's spill slot. Panics if the value is not spilled.
    pub fn of(&self, value: Value) -> SpillSlot {
        self.slots[value].expect("only spilled values are looked up")
    }

    /// The first spill slot that no value has. All above it are unused too.
    pub fn spare(&self) -> SpillSlot {
        SpillSlot::new(self.count)
    }
}
