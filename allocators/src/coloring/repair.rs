//! Colours the stack, and finds what must change where that fails.
//!
//! A web with no colour is taken apart, and its units try again after all the others (Park and Moon,
//! *Optimistic register coalescing*, 2004). A unit with no colour takes the one that is cheapest to
//! clear: each part that is in the way gives way, or has its neighbours there do so. So only some parts
//! of a tuple are spilled, and a temporary, which cannot be, displaces what can.

use genlab_model::problem::{Slot, SlotSet, Value};
use log::trace;

use super::select::Coloring;
use super::simplify::Stack;

/// Values of the rewritten code. If there are none, every value has a slot.
#[derive(Default)]
pub(super) struct Failures {
    /// No slot is free for them.
    pub(super) crowded_out: Vec<Value>,
    /// A slot is free for them, but not one that suits their operands.
    pub(super) misplaced: Vec<Value>,
    /// They cannot be spilled, and neither can what is in their way.
    pub(super) stuck: Vec<Value>,
}

impl Failures {
    pub(super) fn is_empty(&self) -> bool {
        self.crowded_out.is_empty() && self.misplaced.is_empty() && self.stuck.is_empty()
    }
}

/// `price` is what it costs for a value to give way, and infinite if it cannot.
pub(super) fn color(coloring: &mut Coloring, stack: &Stack, price: impl Fn(Value) -> f64) -> Failures {
    let webs = coloring.webs;
    let mut repair = Repair { coloring, price, evicted: Vec::new(), failures: Failures::default() };
    let mut loose: Vec<Vec<Value>> = Vec::new();
    for (position, &web) in stack.webs.iter().enumerate() {
        if !repair.coloring.try_color(webs.members(web), position < stack.tight) {
            trace!("the web of {:?} finds no colour, and is taken apart", webs.members(web));
            let mut members = webs.members(web).to_vec();
            members.sort_by_key(|&member| webs.units[member]);
            loose.extend(members.chunk_by(|&a, &b| webs.units[a] == webs.units[b]).map(<[Value]>::to_vec));
        }
    }
    for unit in loose {
        if !repair.coloring.try_color(&unit, true) {
            repair.clear_color(&unit);
        }
    }
    let Repair { coloring, evicted, mut failures, .. } = repair;
    // What gave way may fit elsewhere. If only its operands forbid a slot, a move will do instead of a spill.
    for value in evicted {
        if !webs.is_in_tuple(value) && coloring.try_color(&[value], true) {
            continue;
        }
        match (webs.lasting[value] - coloring.taken(value)).first() {
            Some(slot) => {
                coloring.assign(value, slot);
                failures.misplaced.push(value);
            }
            None => failures.crowded_out.push(value),
        }
    }
    failures
}

struct Repair<'a, 'b, F> {
    coloring: &'a mut Coloring<'b>,
    price: F,
    /// Values that gave way.
    evicted: Vec<Value>,
    failures: Failures,
}

impl<F: Fn(Value) -> f64> Repair<'_, '_, F> {
    fn clear_color(&mut self, unit: &[Value]) {
        let webs = self.coloring.webs;
        let evictions: Vec<_> = unit.iter().map(|&member| self.evictions(member)).collect();
        // A part that gives way needs no slot, so it may hang over the end of a small grid.
        let grid = SlotSet::run(Slot(0), self.coloring.grid().max(128));
        let on_grid = |colors, &member: &Value| colors & grid.shifted(-self.coloring.distance(unit, member));
        // At each slot the cheaper side gives way: the part, or all its neighbours there.
        let total = |&start: &Slot| {
            let parts = unit.iter().zip(&evictions).map(|(&member, evictions)| {
                evictions[self.coloring.slot_at(unit, member, start).index()].min((self.price)(member))
            });
            parts.sum::<f64>()
        };
        let priced = unit.iter().fold(grid, on_grid).iter().map(|start| (total(&start), start));
        let Some((_, start)) = priced.filter(|(total, _)| total.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0)) else {
            self.failures.stuck.extend(unit.iter().filter(|&&member| (self.price)(member).is_infinite()));
            return;
        };
        for (&member, evictions) in unit.iter().zip(&evictions) {
            let slot = self.coloring.slot_at(unit, member, start);
            if evictions[slot.index()] > 0.0 && (self.price)(member) <= evictions[slot.index()] {
                self.evicted.push(member);
                continue;
            }
            for other in webs.graph.neighbors(member).filter(|&other| webs.units[other] != webs.units[member]) {
                if self.coloring.slots[other].take_if(|&mut taken| taken == slot).is_some() {
                    self.evicted.push(other);
                }
            }
            self.coloring.assign(member, slot);
        }
    }

    /// What it costs to clear each slot for a value.
    fn evictions(&self, value: Value) -> [f64; Slot::LIMIT as usize] {
        let webs = self.coloring.webs;
        let mut prices = [f64::INFINITY; Slot::LIMIT as usize];
        webs.allowed[value].iter().for_each(|slot| prices[slot.index()] = 0.0);
        for other in webs.graph.neighbors(value) {
            if let Some(slot) = self.coloring.slots[other] {
                prices[slot.index()] += (self.price)(other);
            }
        }
        prices
    }
}
