//! Gives slots to values, a web or a unit at a time.
//!
//! Among the colours that are free it prefers, in this order: one that saves a copy (Briggs's biased
//! colouring), one that no neighbour wants for a copy of its own, and one without a bank conflict.

use cranelift_entity::SecondaryMap;
use genlab_model::analysis::Affinity;
use genlab_model::problem::{Slot, SlotSet, Value};
use genlab_model::strategy::Context;
use log::trace;

use super::rewrite::Rewritten;
use super::webs::Webs;
use crate::switches::{SlotOrder, Switches};

type Partners = SecondaryMap<Value, Vec<(Value, f64)>>;

pub(super) struct Coloring<'a> {
    code: &'a Rewritten,
    pub(super) webs: &'a Webs,
    order: SlotOrder,
    pub(super) slots: SecondaryMap<Value, Option<Slot>>,
    copy_partners: Partners,
    bank_partners: Partners,
    /// For a value with no slot yet, those of its copy partners.
    wanted: SecondaryMap<Value, SlotSet>,
    /// For each slot, the others of its bank.
    banks: Vec<SlotSet>,
    next: Slot,
}

impl<'a> Coloring<'a> {
    pub(super) fn new(
        code: &'a Rewritten,
        webs: &'a Webs,
        copies: &[Affinity],
        switches: Switches,
        context: &Context,
    ) -> Self {
        let problem = &code.problem;
        let pairs = problem.insts.iter().filter(|_| switches.banks).filter_map(|(inst, info)| {
            let [from, to] = <[u8; 2]>::from(info.bank_pair?).map(|index| info.uses[usize::from(index)].values[0]);
            Some(Affinity { from, to, frequency: problem.frequency(inst) })
        });
        let slots_of = |bank: &u8| {
            (0..=u8::MAX).zip(&problem.banks).filter(|&(_, of)| of == bank).map(|(slot, _)| Slot(slot)).collect()
        };
        Coloring {
            code,
            webs,
            order: switches.order,
            slots: SecondaryMap::new(),
            copy_partners: partners(copies.iter().copied()),
            bank_partners: partners(pairs),
            wanted: SecondaryMap::new(),
            banks: problem.banks.iter().map(slots_of).collect(),
            next: SlotOrder::start(problem, context),
        }
    }

    pub(super) fn slot(&self, value: Value) -> Slot {
        self.slots[value].expect("every value has been coloured")
    }

    /// How many slots the register file has, within the budget or not.
    pub(super) fn grid(&self) -> usize {
        self.banks.len()
    }

    /// The slots of a value's neighbours.
    pub(super) fn taken(&self, value: Value) -> SlotSet {
        self.webs.graph.neighbors(value).filter_map(|other| self.slots[other]).collect()
    }

    /// Colours values of one web together, unless no colour is free. Where colours are `tight` it packs them.
    pub(super) fn try_color(&mut self, members: &[Value], tight: bool) -> bool {
        let (mut free, mut wanted) = (SlotSet::ALL, SlotSet::EMPTY);
        for &member in members {
            let (mut taken, mut wished) = (SlotSet::EMPTY, SlotSet::EMPTY);
            // Pinned operands have been fitted to one another, and come before all else.
            for other in self.webs.graph.neighbors(member).filter(|_| self.code.pinned[member].is_none()) {
                match self.slots[other] {
                    Some(slot) => taken.insert(slot),
                    None => wished |= self.wanted[other],
                }
            }
            free &= (self.webs.allowed[member] - taken).shifted(-self.distance(members, member));
            wanted |= wished.shifted(-self.distance(members, member));
        }
        // Each preference narrows the choice and never empties it.
        let free = self.best_by(members, free, &self.copy_partners, |slot| SlotSet::run(slot, 1), 1.0);
        let free = if (free - wanted).is_empty() { free } else { free - wanted };
        let free = self.best_by(members, free, &self.bank_partners, |slot| self.banks[slot.index()], -1.0);
        let Some(start) = if tight { SlotOrder::FirstFit } else { self.order }.choose(free, self.next) else {
            return false;
        };
        members.iter().for_each(|&member| self.assign(member, self.slot_at(members, member, start)));
        self.next = members.iter().map(|&member| self.slot(member)).fold(start, Slot::max).wrapping_next();
        true
    }

    pub(super) fn clear(&mut self, members: &[Value]) {
        members.iter().for_each(|&member| self.slots[member] = None);
    }

    pub(super) fn assign(&mut self, value: Value, slot: Slot) {
        trace!("piece {value} takes {slot}");
        self.slots[value] = Some(slot);
        self.copy_partners[value].iter().for_each(|&(partner, _)| self.wanted[partner].insert(slot));
    }

    /// How far a member lies after the first.
    pub(super) fn distance(&self, members: &[Value], member: Value) -> i32 {
        self.webs.offset(member) - self.webs.offset(members[0])
    }

    /// Where a member lies if the first is at `start`.
    pub(super) fn slot_at(&self, members: &[Value], member: Value, start: Slot) -> Slot {
        Slot((i32::from(start.0) + self.distance(members, member)) as u8)
    }

    /// The colours with the highest score, where a member scores in the `reach` of each coloured partner.
    fn best_by(
        &self,
        members: &[Value],
        free: SlotSet,
        partners: &Partners,
        reach: impl Fn(Slot) -> SlotSet,
        sign: f64,
    ) -> SlotSet {
        let mut votes: Vec<(SlotSet, f64)> = Vec::new();
        for &member in members {
            for (slot, weight) in
                partners[member].iter().filter_map(|&(other, weight)| Some((self.slots[other]?, weight)))
            {
                let colors = reach(slot).shifted(-self.distance(members, member));
                match votes.iter_mut().find(|vote| vote.0 == colors) {
                    Some(vote) => vote.1 += sign * weight,
                    None => votes.push((colors, sign * weight)),
                }
            }
        }
        if votes.is_empty() {
            return free;
        }
        let score = |color: Slot| votes.iter().filter(|vote| vote.0.contains(color)).map(|vote| vote.1).sum::<f64>();
        let best = free.iter().map(score).fold(f64::MIN, f64::max);
        free.iter().filter(|&color| score(color) == best).collect()
    }
}

fn partners(pairs: impl Iterator<Item = Affinity>) -> Partners {
    let mut partners = Partners::new();
    for Affinity { from, to, frequency } in pairs {
        partners[from].push((to, frequency));
        partners[to].push((from, frequency));
    }
    partners
}
