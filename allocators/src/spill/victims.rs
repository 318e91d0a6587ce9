//! Puts a spiller's choice of victim to a hook.

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::analysis::{Facts, Tuples};
use genlab_model::decision::{Chooser, Victim};
use genlab_model::problem::{Inst, InstKind, Value};

use super::Evictions;
use crate::phase::Phase;

/// A value that has a slot, with the distances from its last reference and to its next use.
#[derive(Clone, Copy)]
pub(super) struct Held {
    pub value: Value,
    pub idle: u32,
    pub distance: u32,
}

pub(super) struct VictimHook<'a> {
    facts: &'a Facts<'a>,
    chooser: Chooser<Victim>,
    /// The features that hold for a value wherever it is.
    constant: SecondaryMap<Value, Victim>,
    candidates: Vec<Victim>,
}

impl<'a> VictimHook<'a> {
    pub(super) fn start(phase: &'a Phase) -> Option<Self> {
        let chooser = phase.hooks.eviction.as_ref()?.start();
        let facts @ Facts { problem, ranges, .. } = &phase.facts;
        let (tuples, mut constant) = (Tuples::new(problem), SecondaryMap::<Value, Victim>::new());
        for (value, info) in &problem.values {
            let victim = &mut constant[value];
            victim.value = value.index() as i64;
            victim.use_frequency = ranges.readers(value).iter().map(|&reader| problem.frequency(reader)).sum();
            victim.def_frequency = problem.frequency(info.def);
            victim.latency = problem.insts[info.def].cost.latency.into();
            victim.remat = phase.switches.remats(problem, value);
            victim.in_tuple = tuples.of(value).is_some();
        }
        Some(VictimHook { facts, chooser, constant, candidates: Vec::new() })
    }

    /// One of `held`, which come in the spiller's order of preference.
    pub(super) fn choose(&mut self, inst: Inst, evictions: &Evictions, held: &[Held]) -> Value {
        let Facts { problem, ranges, pressure, .. } = self.facts;
        let (info, excess) = (&problem.insts[inst], pressure.excess(problem, inst));
        let end = problem.blocks[info.block].terminator();
        self.candidates.clear();
        for &Held { value, idle, distance } in held {
            let readers = ranges.readers(value);
            let (earlier, later) = readers.split_at(readers.partition_point(|&reader| reader <= inst));
            let next = problem.insts[self.next_reader(value, inst, earlier, later)].block;
            let mut victim = self.constant[value];
            victim.score = evictions.score(value, distance);
            victim.next_use = distance.into();
            victim.idle = idle.into();
            victim.uses_left = later.len() as i64;
            victim.frequency = problem.blocks[next].frequency;
            victim.loop_depth = problem.loop_depth(next).into();
            victim.stored = evictions.stored.contains(value);
            victim.used_in_block = distance <= end.as_u32() - inst.as_u32();
            victim.instruction = inst.index() as i64;
            victim.at_entry = info.kind == InstKind::Label;
            victim.block_frequency = problem.frequency(inst);
            victim.excess = excess.into();
            self.candidates.push(victim);
        }
        // A value that some predecessor lacks, or whose fill can wait, goes first whatever its distance. Its score says so
        // too, or taking the highest would not be the built-in strategy.
        let mut highest = 0.0_f64;
        for victim in self.candidates.iter_mut().rev() {
            highest = highest.max(victim.score);
            victim.score = highest;
        }
        held[self.chooser.choose(&self.candidates)].value
    }

    /// The next reader in the layout, unless a loop comes round to an earlier one before it ends.
    fn next_reader(&self, value: Value, inst: Inst, earlier: &[Inst], later: &[Inst]) -> Inst {
        let problem = self.facts.problem;
        let innermost = problem.blocks[problem.insts[inst].block].in_loop;
        for id in std::iter::successors(innermost, |&id| problem.loops[id].parent) {
            let repeat = &problem.loops[id];
            let (start, end) = (problem.blocks[repeat.header].label(), problem.blocks[repeat.last].terminator());
            if problem.values[value].def >= start || later.first().is_some_and(|&next| next <= end) {
                break;
            }
            if let Some(&again) = earlier.get(earlier.partition_point(|&reader| reader < start)) {
                return again;
            }
        }
        later.first().copied().unwrap_or(inst)
    }
}
