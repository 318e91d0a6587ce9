//! The spilling of Braun and Hack, *Register Spilling and Live-Range Splitting for SSA-Form Programs* (CC 2009):
//! Belady's rule within each block, with next-use distances that look across the whole graph, and a choice of what
//! has a slot on entry that keeps fills out of loops.
//!
//! An evicted value is released right after its last use, since the slot does it no good from there on.
//! That holds across blocks too: a value enters one with a slot only if it keeps it until some use.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::analysis::{Facts, NextUses, ValueSet};
use genlab_model::problem::{Block, Inst, InstKind, LoopInfo, Value};
use genlab_model::strategy::{AllocationError, Parameter, Settings, Strategy};
use log::{debug, trace};

use super::prefetch::Prefetcher;
use super::victims::{Held, VictimHook};
use super::{EvictionBias, Evictions, Prefetch, SpillPlan, Spiller};
use crate::phase::Phase;
use crate::switches::Switches;

/// The default of `loop-exit`.
const LOOP_EXIT: u32 = 100_000;

/// The spiller of `ssa`.
pub fn braun_hack() -> Strategy<dyn Spiller> {
    let summary = "Evicts what is needed last, looking across the whole control-flow graph";
    Strategy::<dyn Spiller>::new("braun-hack", summary, BraunHack::parameters(), |settings| {
        Box::new(BraunHack::new(settings))
    })
}

/// The spiller of `ssa`, for an allocator that starts from its plan.
#[derive(Clone, Copy)]
pub struct BraunHack {
    bias: EvictionBias,
    loop_exit: u32,
}

impl BraunHack {
    /// Its own, after the [`Switches`] that its [`Phase`] needs.
    pub fn parameters() -> Vec<Parameter> {
        let summary = "The distance that leaving a loop adds to a next use";
        let loop_exit = Parameter::integer("loop-exit", summary, LOOP_EXIT.into(), 1..=10_000_000);
        Switches::parameters().into_iter().chain(EvictionBias::parameters()).chain([loop_exit]).collect()
    }

    /// Reads what [`BraunHack::parameters`] declared.
    pub fn new(settings: &Settings) -> Self {
        let loop_exit = settings.integer("loop-exit") as u32;
        BraunHack { bias: EvictionBias::new(settings), loop_exit }
    }

    /// The spiller of `random`.
    pub fn at_random() -> Self {
        BraunHack { bias: EvictionBias::RANDOM, loop_exit: LOOP_EXIT }
    }

    /// A plan that never keeps more values than an instruction has room for.
    pub fn plan(&self, phase: &Phase) -> SpillPlan {
        self.plan_ahead(phase, None)
    }

    /// The same, with fills that stand ahead of their uses.
    pub fn plan_ahead(&self, phase: &Phase, prefetch: Option<Prefetch>) -> SpillPlan {
        let facts @ Facts { problem, liveness, ranges, pressure, .. } = &phase.facts;
        debug!("pressure peaks at {}, with {} slots", pressure.max(), problem.slots.len());
        if pressure.fits(problem) {
            return phase.spill_everywhere(|_| false);
        }
        let excess = |inst: Inst| i64::from(pressure.at(inst)) - problem.free_at(inst).len() as i64;
        let mut walk = Walk {
            loop_exit: self.loop_exit,
            facts,
            evictions: Evictions::new(problem, phase.switches, self.bias, phase.context),
            next_uses: NextUses::new(problem, liveness, ranges, self.loop_exit),
            excess: problem.blocks.values().map(|info| info.insts().map(excess).max().unwrap_or(0)).collect(),
            held: ValueSet::default(),
            last_references: SecondaryMap::with_default((Inst::new(0), 0)),
            evicted_unused: ValueSet::default(),
            exits: SecondaryMap::new(),
            entries: SecondaryMap::new(),
            prefetcher: prefetch.map(Prefetcher::new),
            hook: VictimHook::start(phase),
            switches: phase.switches,
            plan: SpillPlan::default(),
        };
        // In layout order, all predecessors but those on back edges have their exit sets already.
        problem.blocks.keys().for_each(|block| walk.block(block));
        walk.finish()
    }
}

impl Spiller for BraunHack {
    fn plan(&self, phase: &Phase) -> Result<SpillPlan, AllocationError> {
        Ok(BraunHack::plan(self, phase))
    }
}

struct Walk<'a> {
    loop_exit: u32,
    facts: &'a Facts<'a>,
    evictions: Evictions<'a>,
    next_uses: NextUses<'a>,
    /// By how much each block's pressure exceeds its room at worst. It is negative if there is room to spare.
    excess: Vec<i64>,
    /// The values that have a slot: the paper's W.
    held: ValueSet,
    /// For each of them, where it was last read, defined or let in, and how far from there its next use is.
    last_references: SecondaryMap<Value, (Inst, u32)>,
    /// The values that entered this block with a slot and lost it before their first use.
    evicted_unused: ValueSet,
    /// The values that have a slot at the end of each block, sorted.
    exits: SecondaryMap<Block, Vec<Value>>,
    /// The values that enter each block with a slot, sorted, and whether that is known to lead to a use.
    entries: SecondaryMap<Block, Vec<(Value, bool)>>,
    prefetcher: Option<Prefetcher<'a>>,
    hook: Option<VictimHook<'a>>,
    switches: Switches,
    plan: SpillPlan,
}

impl Walk<'_> {
    fn block(&mut self, block: Block) {
        let Facts { problem, liveness, .. } = self.facts;
        let info = &problem.blocks[block];
        let entering = self.entry_set(block);
        trace!("{block}: {entering:?} enter in slots");
        self.held.clear();
        self.evicted_unused.clear();
        entering.iter().for_each(|&value| self.hold(value, info.label()));
        // What enters in memory has been stored, so evicting it again costs only a fill.
        self.evictions.stored.extend(liveness.at_entry(problem, block).filter(|&value| !self.held.contains(value)));
        if self.prefetcher.is_some() {
            for value in liveness.at_entry(problem, block) {
                if !self.held.contains(value) {
                    self.expect(value, info.label());
                }
            }
        }
        // A jump can pass its arguments from memory, so it forces no fill.
        for inst in info.insts().skip(1).filter(|&inst| !matches!(problem.insts[inst].kind, InstKind::Jump { .. })) {
            self.step(inst);
        }
        // A slot on entry is useful if this block reads the value. If it only passes through, `finish` decides.
        let is_read = |value: Value| !self.held.contains(value) || self.last_references[value].0 != info.label();
        let kept = entering.into_iter().filter(|&value| !self.evicted_unused.contains(value));
        self.entries[block] =
            kept.map(|value| (value, is_read(value) || problem.jump_args(block).contains(&value))).collect();
        self.entries[block].sort_unstable();
        self.exits[block] = self.held.as_slice().to_vec();
        self.exits[block].sort_unstable();
    }

    /// Keeps at each entry only the values whose slot lasts until a use on some path.
    fn finish(mut self) -> SpillPlan {
        let blocks = &self.facts.problem.blocks;
        let mut useful: Vec<(Block, Value)> = Vec::new();
        for (block, entering) in self.entries.iter() {
            useful.extend(entering.iter().filter(|entry| entry.1).map(|&(value, _)| (block, value)));
        }
        // Usefulness spreads back from the uses, through the blocks that hold the value from end to end.
        while let Some((block, value)) = useful.pop() {
            self.plan.keep_at_entry(block, value);
            let is_param = self.facts.problem.values[value].def == blocks[block].label();
            for &source in blocks[block].predecessors.iter().filter(|_| !is_param) {
                if let Ok(index) = self.entries[source].binary_search(&(value, false)) {
                    self.entries[source][index].1 = true;
                    useful.push((source, value));
                }
            }
        }
        self.plan
    }

    fn step(&mut self, inst: Inst) {
        let (info, ending) = (&self.facts.problem.insts[inst], self.facts.liveness.ending_at(inst));
        let used = self.facts.used(inst);
        let (reading, writing) = self.facts.room(inst, &used);
        self.prefetch(inst);
        // First make room for the uses, which are set aside so that none of them is evicted.
        for &value in &used {
            self.held.remove(value);
        }
        self.limit(inst, if info.early_clobber { writing } else { reading });
        used.iter().filter(|value| !ending.contains(value)).for_each(|&value| self.hold(value, inst));
        // Then for the results. They can overwrite a use, which may be evicted now that it has been read.
        if !info.early_clobber {
            self.limit(inst, writing);
        }
        info.defined().filter(|value| !ending.contains(value)).for_each(|value| self.hold(value, inst));
        debug_assert!(self.held.as_slice().len() <= self.facts.problem.free_at(inst).len(), "{inst} is overfull");
    }

    /// Values that are fetched compete for slots like any others. One that keeps its slot until its use is filled early.
    fn prefetch(&mut self, inst: Inst) {
        let Some(prefetcher) = &mut self.prefetcher else { return };
        for (value, before) in prefetcher.arrive(inst) {
            self.plan.fill_before(value, before);
        }
        for value in prefetcher.fetch(inst) {
            self.hold(value, inst);
        }
    }

    /// Tells the prefetcher of a value that has no slot after `last`, if this block will fill it.
    fn expect(&mut self, value: Value, last: Inst) {
        let (problem, Some(prefetcher)) = (self.facts.problem, &mut self.prefetcher) else { return };
        let needed = last.as_u32().saturating_add(self.next_uses.after(value, last));
        if needed < problem.blocks[problem.insts[last].block].range.end && !self.switches.remats(problem, value) {
            prefetcher.expect(value, Inst::from_u32(needed));
        }
    }

    fn hold(&mut self, value: Value, inst: Inst) {
        self.held.insert(value);
        self.last_references[value] = (inst, self.next_uses.after(value, inst));
    }

    /// Evicts until at most `room` values have a slot.
    fn limit(&mut self, inst: Inst, room: usize) {
        while self.held.as_slice().len() > room {
            let own = self.victim(inst);
            let victim = if self.hook.is_some() { self.ask_hook(inst, own) } else { own };
            self.held.remove(victim);
            if self.prefetcher.as_mut().is_some_and(|prefetcher| prefetcher.cancel(victim)) {
                continue;
            }
            self.evictions.stored.insert(victim);
            let (last, _) = self.last_references[victim];
            self.expect(victim, last);
            trace!(
                "{inst}: room for {room}; evicts {victim} from {last} on, {} before its use",
                self.last_references[victim].1
            );
            if self.facts.problem.insts[last].kind == InstKind::Label {
                self.evicted_unused.insert(victim);
            } else {
                self.plan.release(victim, last);
            }
        }
    }

    #[inline]
    fn held_at(&self, value: Value, inst: Inst) -> Held {
        let (last, distance) = self.last_references[value];
        let idle = inst.as_u32() - last.as_u32();
        // Nothing has read it since, so its next use has come nearer by the instructions in between.
        Held { value, idle, distance: distance - idle }
    }

    /// The hook's victim, where the spiller's `own` is the first candidate.
    #[cold]
    fn ask_hook(&mut self, inst: Inst, own: Value) -> Value {
        let mut held: Vec<Held> = self.held.as_slice().iter().map(|&value| self.held_at(value, inst)).collect();
        held.sort_by_cached_key(|it| (it.value != own, Reverse(self.evictions.rank(it.value, it.distance))));
        self.hook.as_mut().map_or(own, |hook| hook.choose(inst, &self.evictions, &held))
    }

    /// Lets only `room` of the candidates enter a block with a slot. The last are the first to go.
    fn admit(&mut self, block: Block, candidates: &mut Vec<Candidate>, room: usize) {
        let label = self.facts.problem.blocks[block].label();
        while let Some(hook) = self.hook.as_mut().filter(|_| room > 0 && candidates.len() > room) {
            let held = candidates.iter().rev().map(|it| Held { value: it.value, idle: 0, distance: it.distance });
            let victim = hook.choose(label, &self.evictions, &held.collect::<Vec<_>>());
            candidates.retain(|candidate| candidate.value != victim);
        }
        candidates.truncate(room);
    }

    fn victim(&self, inst: Inst) -> Value {
        let distance = |value: Value| self.held_at(value, inst).distance;
        let held = self.held.as_slice().iter().copied();
        let victim = held.max_by_key(|&value| self.evictions.rank(value, distance(value))).expect("some value is held");
        // Doing no harm: a fill waits, unless the victim is needed much later than its value.
        let waiting = self.prefetcher.as_ref().and_then(|prefetcher| {
            let last = prefetcher.fetched().max_by_key(|&value| distance(value))?;
            (f64::from(distance(last)) * prefetcher.reach() >= f64::from(distance(victim))).then_some(last)
        });
        waiting.unwrap_or(victim)
    }

    /// The values that have a slot on entry to a block.
    fn entry_set(&mut self, block: Block) -> Vec<Value> {
        let Facts { problem, liveness, .. } = self.facts;
        let info = &problem.blocks[block];
        let dead = liveness.ending_at(info.label());
        let params = info.params.iter().enumerate().filter(|(_, param)| !dead.contains(param));
        let live = liveness.live_in(block).iter().map(|&value| (value, None));
        let sources = || info.predecessors.iter().copied().filter(|&source| source < block);
        let candidate = |(value, position): (Value, Option<usize>)| {
            let sent = |source: Block| position.map_or(value, |position| problem.jump_args(source)[position]);
            let held = sources().filter(|&source| self.exits[source].binary_search(&sent(source)).is_ok()).count();
            let distance = self.next_uses.after(value, info.label());
            Candidate {
                value,
                distance,
                somewhere: held > 0,
                everywhere: held == sources().count(),
                is_param: position.is_some(),
            }
        };
        let mut candidates: Vec<Candidate> =
            live.chain(params.map(|(at, &param)| (param, Some(at)))).map(candidate).collect();
        match info.in_loop.map(|id| &problem.loops[id]).filter(|repeat| repeat.header == block) {
            Some(repeat) => self.choose_for_loop(repeat, &mut candidates),
            None => {
                // A value that no predecessor holds is better filled at its use. One that all hold costs no fill.
                candidates.retain(|candidate| candidate.somewhere);
                candidates
                    .sort_by_cached_key(|each| (!each.everywhere, self.evictions.rank(each.value, each.distance)));
            }
        }
        self.admit(block, &mut candidates, problem.free_at(info.label()).len());
        candidates.iter().map(|candidate| candidate.value).collect()
    }

    /// What the loop uses comes first. Values that only pass through stay if it has room for them everywhere.
    fn choose_for_loop(&mut self, repeat: &LoopInfo, candidates: &mut Vec<Candidate>) {
        let passes = |each: &Candidate| each.distance >= self.loop_exit && !each.is_param;
        candidates.sort_by_cached_key(|each| (passes(each), self.evictions.rank(each.value, each.distance)));
        let excess = self.excess[repeat.header.index()..=repeat.last.index()].iter().copied().max().unwrap_or(0);
        // The loop's worst excess must come out of those that pass, or it would spill and fill in every trip.
        let mut passing = candidates.split_off(candidates.partition_point(|each| !passes(each)));
        let room = (passing.len() as i64 - excess).max(0) as usize;
        passing.retain(|each| each.somewhere);
        self.admit(repeat.header, &mut passing, room);
        candidates.append(&mut passing);
    }
}

/// A value that is live on entry to a block.
struct Candidate {
    value: Value,
    distance: u32,
    /// Whether it has a slot at the end of some, and of all, earlier predecessors.
    somewhere: bool,
    everywhere: bool,
    is_param: bool,
}
