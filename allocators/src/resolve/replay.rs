//! Follows an itinerary through each block and over each edge, and lists what must be copied.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use genlab_model::analysis::{Liveness, placed_parts};
use genlab_model::problem::{Block, Inst, InstKind, Problem, Slot, SlotSet, Value};

use super::{Itinerary, SlotFile, slot_in};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Destination {
    Slot(Slot),
    /// The spill slot of a parameter.
    Param(Value),
}

/// One part of the parallel copy before an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Transfer {
    pub inst: Inst,
    pub value: Value,
    pub from: Option<Slot>,
    pub to: Destination,
}

/// A spill that stands before an instruction, ahead of all other edits.
#[derive(Clone, Copy)]
pub(super) struct Store {
    pub inst: Inst,
    pub value: Value,
    pub slot: Slot,
}

/// What an itinerary needs copied and stored.
#[derive(Default)]
pub(super) struct Traffic {
    /// Sorted by instruction.
    pub transfers: Vec<Transfer>,
    /// For each instruction that has transfers, the slots that must survive them.
    pub untouched: Vec<SlotSet>,
    /// Wherever a value gives up its slot, the store that would save it. Sorted by instruction.
    pub evictions: Vec<Store>,
    /// The parameters that arrive in spill slots.
    pub born_in_memory: EntitySet<Value>,
    /// The slot in which each other value is defined.
    pub birthplace: SecondaryMap<Value, Option<Slot>>,
    /// What the slots hold as lanes pass each label. After a branch, that is what they held before it.
    pub arrival: SecondaryMap<Block, Vec<(Value, Slot)>>,
}

struct Replay<'a> {
    problem: &'a Problem,
    liveness: &'a Liveness,
    itinerary: &'a Itinerary,
    file: SlotFile,
    /// The changes of home before the current instruction.
    changes: Vec<(Value, Option<Slot>)>,
    traffic: Traffic,
}

impl Traffic {
    pub(super) fn replay(problem: &Problem, liveness: &Liveness, itinerary: &Itinerary) -> Traffic {
        let (file, changes) = (SlotFile::default(), Vec::new());
        let mut replay = Replay { problem, liveness, itinerary, file, changes, traffic: Traffic::default() };
        let mut upcoming = itinerary.changes.iter().peekable();
        for (inst, info) in &problem.insts {
            while let Some(&(_, value, home)) = upcoming.next_if(|change| change.0 == inst) {
                replay.changes.push((value, home));
            }
            match info.kind {
                InstKind::Label => replay.enter(info.block),
                InstKind::Jump { .. } => replay.jump(inst),
                _ => replay.step(inst),
            }
        }
        replay.traffic
    }
}

impl Replay<'_> {
    fn enter(&mut self, block: Block) {
        let (info, wanted) = (&self.problem.blocks[block], &self.itinerary.entry[block]);
        let after_branch = info.predecessors.iter().any(|&before| self.problem.blocks[before].successors.len() > 1);
        self.file.clear();
        if after_branch {
            let arrived = &self.traffic.arrival[block];
            self.changes.extend(arrived.iter().map(|&(value, _)| (value, None)));
            self.changes.extend(wanted.iter().map(|&(value, slot)| (value, Some(slot))));
        } else {
            self.traffic.arrival[block].clone_from(wanted);
        }
        self.traffic.arrival[block].iter().for_each(|&(value, slot)| self.file.insert(value, slot));
        info.params.iter().for_each(|&param| self.traffic.birthplace[param] = self.file.home(param));
    }

    fn step(&mut self, inst: Inst) {
        let (info, ending) = (&self.problem.insts[inst], self.liveness.ending_at(inst));
        let (use_starts, def_starts) = self.itinerary.operands[inst.index()].split_at(info.uses.len());
        self.changes.reverse();
        self.changes.sort_by_key(|&(value, _)| value);
        self.changes.dedup_by_key(|&mut (value, _)| value);
        self.changes.retain(|&(value, home)| self.file.home(value) != home);

        let first = self.traffic.transfers.len();
        let (mut read, mut written) = (SlotSet::EMPTY, SlotSet::EMPTY);
        let arriving = self.changes.iter().filter_map(|&(value, home)| Some((value, home?)));
        for (value, slot) in arriving.chain(placed_parts(&info.uses, use_starts)) {
            let from = self.file.home(value);
            if from == Some(slot) {
                read.insert(slot);
            } else if !written.contains(slot) {
                written.insert(slot);
                self.traffic.transfers.push(Transfer { inst, value, from, to: Destination::Slot(slot) });
            }
        }
        for &(value, home) in &self.changes {
            if let Some(slot) = self.file.remove(value).filter(|_| home.is_none() && !ending.contains(&value)) {
                self.traffic.evictions.push(Store { inst, value, slot });
            }
        }
        if self.traffic.transfers.len() > first {
            self.traffic.untouched.push(self.file.occupied() | read);
        }
        for (value, home) in self.changes.drain(..) {
            home.into_iter().for_each(|slot| self.file.insert(value, slot));
        }
        for &value in ending {
            self.file.remove(value);
        }
        for (value, slot) in placed_parts(&info.defs, def_starts).filter(|(value, _)| !ending.contains(value)) {
            self.file.insert(value, slot);
            self.traffic.birthplace[value] = Some(slot);
        }
        if matches!(info.kind, InstKind::Branch { .. }) {
            for &arm in &self.problem.blocks[info.block].successors {
                self.traffic.arrival[arm] = self.file.snapshot();
                self.traffic.arrival[arm].retain(|(value, _)| self.liveness.live_in(arm).binary_search(value).is_ok());
            }
        }
    }

    fn jump(&mut self, inst: Inst) {
        let block = self.problem.insts[inst].block;
        let next = self.problem.blocks[block].successors[0];
        let (target, wanted) = (&self.problem.blocks[next], &self.itinerary.entry[next]);
        let (live_in, dead) = (self.liveness.live_in(next), self.liveness.ending_at(target.label()));
        self.changes.clear();

        let first = self.traffic.transfers.len();
        let mut untouched = SlotSet::EMPTY;
        let mut send = |value: Value, to: Destination| match (self.file.home(value), to) {
            (Some(from), Destination::Slot(to)) if from == to => untouched.insert(to),
            (from, _) => self.traffic.transfers.push(Transfer { inst, value, from, to }),
        };
        for &(value, slot) in wanted.iter().filter(|(value, _)| self.problem.values[*value].def != target.label()) {
            send(value, Destination::Slot(slot));
        }
        for (&arg, &param) in self.problem.jump_args(block).iter().zip(&target.params) {
            match slot_in(wanted, param) {
                Some(slot) => send(arg, Destination::Slot(slot)),
                None if dead.contains(&param) => {}
                None => {
                    self.traffic.born_in_memory.insert(param);
                    send(arg, Destination::Param(param));
                }
            }
        }
        if self.traffic.transfers.len() > first {
            self.traffic.untouched.push(untouched);
        }
        for (value, slot) in self.file.within(SlotSet::ALL) {
            if slot_in(wanted, value).is_none() && live_in.binary_search(&value).is_ok() {
                self.traffic.evictions.push(Store { inst, value, slot });
            }
        }
    }
}
