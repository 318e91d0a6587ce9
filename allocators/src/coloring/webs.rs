//! The nodes to colour. A *web* is a set of values at fixed distances from one another: the parts of
//! a tuple, and whatever was coalesced with them. Its colour is the slot of its first member.
//!
//! Interference stays between values, so a part that has died blocks nothing. Each distance at which
//! a neighbouring web would collide rules out one colour. Counting those gives the degree of Runeson
//! and Nyström (*Retargetable graph-coloring register allocation for irregular architectures*, 2003),
//! which is b + c - 1 for webs of b and c slots that interfere throughout.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use genlab_model::analysis::{Affinity, Interference, unreserved_slots};
use genlab_model::problem::{SlotSet, Value};
use log::trace;
use rustc_hash::FxHashSet;

use super::rewrite::Rewritten;

/// Web `i` starts out as value `i` alone, and is empty once it has been merged into another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Web(u32);
entity_impl!(Web);

pub(super) struct Webs {
    pub(super) graph: Interference,
    /// The slots that reservations leave to each value.
    pub(super) lasting: SecondaryMap<Value, SlotSet>,
    /// Those that its operands allow as well.
    pub(super) allowed: SecondaryMap<Value, SlotSet>,
    /// The web of each value before any coalescing, which cannot be taken apart.
    pub(super) units: PrimaryMap<Value, Web>,
    in_tuple: EntitySet<Value>,
    positions: PrimaryMap<Value, (Web, i32)>,
    members: PrimaryMap<Web, Vec<Value>>,
    colors: PrimaryMap<Web, SlotSet>,
}

/// Two webs that would become one, with the first member of `small` at `offset` in `large`.
#[derive(Clone, Copy)]
pub(super) struct Merge {
    pub(super) large: Web,
    pub(super) small: Web,
    pub(super) offset: i32,
}

impl Webs {
    pub(super) fn new(code: &Rewritten) -> Self {
        let problem = &code.problem;
        let lasting = unreserved_slots(problem, &code.liveness);
        let mut allowed = lasting.clone();
        let operands = || problem.insts.values().flat_map(|info| info.operands());
        for operand in operands() {
            for &value in &operand.values {
                allowed[value] &= code.pinned[value].map_or(operand.within, |slot| SlotSet::run(slot, 1));
            }
        }
        let mut webs = Webs {
            graph: Interference::new(problem, &code.liveness),
            units: PrimaryMap::new(),
            in_tuple: EntitySet::new(),
            positions: problem.values.keys().map(|value| (Web(value.as_u32()), 0)).collect(),
            members: problem.values.keys().map(|value| vec![value]).collect(),
            colors: problem.values.keys().map(|value| allowed[value]).collect(),
            lasting,
            allowed,
        };
        // The parts of a tuple are merged whatever that costs, since they must be adjacent.
        for pair in operands().flat_map(|operand| operand.values.windows(2)) {
            webs.in_tuple.extend(pair.iter().copied());
            if let Some(merge) = webs.merge_at(pair[0], pair[1], 1) {
                webs.merge(merge);
            }
        }
        webs.units = webs.positions.values().map(|&(web, _)| web).collect();
        webs
    }

    /// One more than the highest web.
    pub(super) fn limit(&self) -> usize {
        self.members.len()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Web> + '_ {
        self.members.keys().filter(|&web| !self.members[web].is_empty())
    }

    pub(super) fn of(&self, value: Value) -> Web {
        self.positions[value].0
    }

    pub(super) fn is_in_tuple(&self, value: Value) -> bool {
        self.in_tuple.contains(value)
    }

    pub(super) fn offset(&self, value: Value) -> i32 {
        self.positions[value].1
    }

    pub(super) fn members(&self, web: Web) -> &[Value] {
        &self.members[web]
    }

    /// The colours that it could take if it had no neighbours.
    pub(super) fn colors(&self, web: Web) -> SlotSet {
        self.colors[web]
    }

    /// Each other web, with a difference between its colour and this one's that is ruled out. They repeat.
    pub(super) fn collisions(&self, web: Web) -> impl Iterator<Item = (Web, i32)> + '_ {
        let all = self.members[web].iter().flat_map(|&member| {
            let own = self.offset(member);
            self.graph
                .neighbors(member)
                .map(|other| self.positions[other])
                .map(move |(other, offset)| (other, own - offset))
        });
        all.filter(move |&(other, _)| other != web)
    }

    /// The merge that would give both ends of a copy one slot, if any can.
    pub(super) fn coalescing(&self, code: &Rewritten, Affinity { from, to, .. }: Affinity) -> Option<Merge> {
        let merge = self.merge_at(from, to, 0).filter(|_| code.pinned[from].or(code.pinned[to]).is_none())?;
        let collides = || self.collisions(merge.small).any(|collision| collision == (merge.large, -merge.offset));
        (!self.merged_colors(merge).is_empty() && !collides()).then_some(merge)
    }

    /// Coalesces whatever does not interfere and is `acceptable`, the most frequent first.
    pub(super) fn coalesce(
        &mut self,
        code: &Rewritten,
        mut copies: Vec<Affinity>,
        acceptable: impl Fn(&Self, Merge) -> bool,
    ) {
        copies.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
        for copy in copies {
            if let Some(merge) = self.coalescing(code, copy).filter(|&merge| acceptable(self, merge)) {
                self.merge(merge);
            }
        }
    }

    /// How many of the two sides cover several slots.
    pub(super) fn tuples_in(&self, merge: Merge) -> usize {
        let is_wide = |web: &Web| self.members[*web].iter().any(|&member| self.offset(member) != 0);
        [merge.large, merge.small].into_iter().filter(is_wide).count()
    }

    /// Whether both sides keep more than half of their colours.
    pub(super) fn keeps_most_colors(&self, merge: Merge) -> bool {
        2 * self.merged_colors(merge).len() > self.colors[merge.large].len().max(self.colors[merge.small].len())
    }

    pub(super) fn merged_colors(&self, merge: Merge) -> SlotSet {
        self.colors[merge.large] & self.colors[merge.small].shifted(-merge.offset)
    }

    pub(super) fn merge(&mut self, merge: Merge) {
        trace!(
            "{:?} join the web of {} at offset {}",
            self.members[merge.small], self.members[merge.large][0], merge.offset
        );
        debug_assert!(merge.large != merge.small);
        self.colors[merge.large] = self.merged_colors(merge);
        for member in std::mem::take(&mut self.members[merge.small]) {
            self.positions[member] = (merge.large, self.offset(member) + merge.offset);
            self.members[merge.large].push(member);
        }
    }

    /// The merge that puts `b` at `distance` after `a`, unless they are in one web.
    fn merge_at(&self, a: Value, b: Value, distance: i32) -> Option<Merge> {
        let (large, small, offset) = (self.of(a), self.of(b), self.offset(a) + distance - self.offset(b));
        // The smaller web is the one to be renumbered, which bounds the work of all merges.
        let swap = self.members[large].len() < self.members[small].len();
        let merge =
            if swap { Merge { large: small, small: large, offset: -offset } } else { Merge { large, small, offset } };
        (large != small).then_some(merge)
    }
}

/// A set of collisions that is cleared in constant time.
pub(super) struct Collisions {
    /// For each web, the generation in which it was last seen, and a bit for each distance from -32 to 31.
    near: Vec<(u32, u64)>,
    generation: u32,
    /// The other distances, which only very long tuples have.
    far: FxHashSet<(Web, i32)>,
}

impl Collisions {
    pub(super) fn new(webs: usize) -> Self {
        Collisions { near: vec![(0, 0); webs], generation: 0, far: FxHashSet::default() }
    }

    pub(super) fn clear(&mut self) {
        self.generation += 1;
        if !self.far.is_empty() {
            self.far = FxHashSet::default();
        }
    }

    /// Says whether it is new.
    pub(super) fn insert(&mut self, (web, distance): (Web, i32)) -> bool {
        let Some(bit) = 1_u64.checked_shl((distance + 32) as u32) else { return self.far.insert((web, distance)) };
        let seen = &mut self.near[web.index()];
        let before = if seen.0 == self.generation { seen.1 } else { 0 };
        *seen = (self.generation, before | bit);
        before & bit == 0
    }
}

#[cfg(test)]
mod tests {
    use super::{Collisions, Web};

    #[test]
    fn collisions_tell_every_distance_of_the_largest_grid_apart() {
        let mut seen = Collisions::new(1);
        for _ in 0..2 {
            assert!((-255..=255).all(|distance| seen.insert((Web(0), distance))));
            assert!((-255..=255).all(|distance| !seen.insert((Web(0), distance))));
            seen.clear();
        }
    }
}
