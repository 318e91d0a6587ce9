//! The cheapest allocation of one block, by trying every state of the register file at every instruction.
//! It reads only the problem, and shares nothing with the allocators.

use std::collections::{BTreeMap, BTreeSet};

use genlab_model::problem::{InstInfo, InstKind, Problem, Slot, SlotSet, Value};

/// The slot of each live value, if it has one.
type Homes = BTreeMap<Value, Option<Slot>>;

/// One way to run an instruction.
#[derive(Clone, Default)]
struct Way {
    /// What the slots must hold as it starts.
    held: BTreeMap<Slot, Value>,
    written: SlotSet,
    is_copy_in_place: bool,
    homes: Homes,
}

/// A spill or a fill costs 1, and nothing is rematerialised. Between instructions a value has one slot or none.
pub fn least_cost(problem: &Problem, move_cost: f64) -> f64 {
    let mut states = BTreeMap::from([((Homes::new(), BTreeSet::<Value>::new()), 0.0)]);
    for (inst, info) in &problem.insts {
        let later = problem.insts.iter().filter(|&(other, _)| other > inst).flat_map(|(_, info)| info.used());
        let live: BTreeSet<Value> = later.filter(|&value| problem.values[value].def <= inst).collect();
        let mut next = BTreeMap::new();
        for way in ways(info, problem.free_at(inst), &live) {
            let needs = |value: Value| way.held.iter().filter(move |held| *held.1 == value).map(|held| *held.0);
            let is_real_copy = info.kind == InstKind::Copy && !way.is_copy_in_place;
            for ((homes, stored), &before) in &states {
                let mut cost = before + if is_real_copy { move_cost } else { 0.0 };
                for (&value, &home) in homes {
                    let new = needs(value).filter(|&slot| Some(slot) != home).count() as f64;
                    cost += if home.is_none() && new > 0.0 { 1.0 + (new - 1.0) * move_cost } else { new * move_cost };
                }
                let mut stored: BTreeSet<Value> = stored & &live;
                cost +=
                    way.homes.iter().filter(|&(&value, home)| home.is_none() && stored.insert(value)).count() as f64;
                let best = next.entry((way.homes.clone(), stored)).or_insert(cost);
                *best = cost.min(*best);
            }
        }
        states = next;
    }
    states.into_values().fold(f64::INFINITY, f64::min)
}

fn ways(info: &InstInfo, free: SlotSet, live: &BTreeSet<Value>) -> Vec<Way> {
    let mut ways = vec![Way::default()];
    for (index, operand) in info.operands().enumerate() {
        let place = |mut way: Way, start: Slot| {
            for (part, &value) in operand.values.iter().enumerate() {
                let (slot, other) = (start.offset(part), way.held.get(&start.offset(part)).copied());
                if index < info.uses.len() {
                    way.held.insert(slot, value);
                    other.is_none_or(|other| other == value && !info.separate_uses).then_some(())?;
                } else {
                    (!(way.written.contains(slot) || info.early_clobber && other.is_some())).then_some(())?;
                    way.written.insert(slot);
                    way.is_copy_in_place = other.is_some();
                    way.homes.extend(live.contains(&value).then_some((value, Some(slot))));
                }
            }
            Some(way)
        };
        let starts = operand.starts(free);
        ways = ways.iter().flat_map(|way| starts.iter().filter_map(|start| place(way.clone(), start))).collect();
    }
    for &value in live.iter().filter(|&&value| !info.defined().any(|defined| defined == value)) {
        let settle = |mut way: Way, home: Option<Slot>| {
            way.homes.insert(value, home);
            let fits = |slot: Slot| !way.written.contains(slot) && *way.held.entry(slot).or_insert(value) == value;
            home.is_none_or(fits).then_some(way)
        };
        let homes = || free.iter().map(Some).chain([None]);
        ways = ways.iter().flat_map(|way| homes().filter_map(|home| settle(way.clone(), home))).collect();
    }
    ways
}
