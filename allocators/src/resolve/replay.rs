//! Follows an assignment through each block and over each edge, and lists what must be copied.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use genlab_model::analysis::{Liveness, placed_parts};
use genlab_model::problem::{Block, Inst, InstKind, Problem, Slot, SlotSet, Value};

use super::{Assignment, SlotFile, slot_in};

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

/// What an assignment needs copied and stored.
#[derive(Default)]
pub(super) struct Replayed {
    /// Sorted by instruction.
    pub transfers: Vec<Transfer>,
    /// For each instruction that has transfers, the slots that must survive them.
    pub untouched: Vec<SlotSet>,
    /// Wherever a value gives up its slot, the store that would save it. Sorted by instruction.
    pub evictions: Vec<Store>,
    /// The parameters that arrive in spill slots.
    pub memory_params: EntitySet<Value>,
    /// The slot in which each other value is defined.
    pub def_slot: SecondaryMap<Value, Option<Slot>>,
    /// What the slots hold as lanes pass each label. After a branch, that is what they held before it.
    pub arrival: SecondaryMap<Block, Vec<(Value, Slot)>>,
}

struct Replay<'a> {
    problem: &'a Problem,
    liveness: &'a Liveness,
    assignment: &'a Assignment,
    file: SlotFile,
    /// The changes of home before the current instruction.
    changes: Vec<(Value, Option<Slot>)>,
    replayed: Replayed,
}

impl Replayed {
    pub(super) fn replay(problem: &Problem, liveness: &Liveness, assignment: &Assignment) -> Replayed {
        let (file, changes) = (SlotFile::default(), Vec::new());
        let mut replay = Replay { problem, liveness, assignment, file, changes, replayed: Replayed::default() };
        let mut upcoming = assignment.changes.iter().peekable();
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
        replay.replayed
    }
}

impl Replay<'_> {
    fn enter(&mut self, block: Block) {
        let (info, wanted) = (&self.problem.blocks[block], &self.assignment.entry[block]);
        let after_branch = info.predecessors.iter().any(|&before| self.problem.blocks[before].successors.len() > 1);
        self.file.clear();
        // A branch has two successors, so the edits of its edges stand at the top of the arms, as changes of home.
        // Any other predecessor ends with a jump, before which `jump` has put them.
        if after_branch {
            let arrived = &self.replayed.arrival[block];
            self.changes.extend(arrived.iter().map(|&(value, _)| (value, None)));
            self.changes.extend(wanted.iter().map(|&(value, slot)| (value, Some(slot))));
        } else {
            self.replayed.arrival[block].clone_from(wanted);
        }
        self.replayed.arrival[block].iter().for_each(|&(value, slot)| self.file.insert(value, slot));
        info.params.iter().for_each(|&param| self.replayed.def_slot[param] = self.file.home(param));
    }

    fn step(&mut self, inst: Inst) {
        let (info, ending) = (&self.problem.insts[inst], self.liveness.ending_at(inst));
        let (use_starts, def_starts) = self.assignment.operands[inst.index()].split_at(info.uses.len());
        // Only the last change of each value counts, and only if it differs from the present home.
        self.changes.reverse();
        self.changes.sort_by_key(|&(value, _)| value);
        self.changes.dedup_by_key(|&mut (value, _)| value);
        self.changes.retain(|&(value, home)| self.file.home(value) != home);

        let first = self.replayed.transfers.len();
        let (mut read, mut written) = (SlotSet::EMPTY, SlotSet::EMPTY);
        // Every new home and every use must be written, unless the value is there already.
        let arriving = self.changes.iter().filter_map(|&(value, home)| Some((value, home?)));
        for (value, slot) in arriving.chain(placed_parts(&info.uses, use_starts)) {
            let from = self.file.home(value);
            if from == Some(slot) {
                read.insert(slot);
            } else if !written.contains(slot) {
                written.insert(slot);
                self.replayed.transfers.push(Transfer { inst, value, from, to: Destination::Slot(slot) });
            }
        }
        // A value that gives up its slot and lives on must be in memory by now.
        for &(value, home) in &self.changes {
            if let Some(slot) = self.file.remove(value).filter(|_| home.is_none() && !ending.contains(&value)) {
                self.replayed.evictions.push(Store { inst, value, slot });
            }
        }
        if self.replayed.transfers.len() > first {
            self.replayed.untouched.push(self.file.occupied() | read);
        }
        for (value, home) in self.changes.drain(..) {
            home.into_iter().for_each(|slot| self.file.insert(value, slot));
        }
        for &value in ending {
            self.file.remove(value);
        }
        for (value, slot) in placed_parts(&info.defs, def_starts).filter(|(value, _)| !ending.contains(value)) {
            self.file.insert(value, slot);
            self.replayed.def_slot[value] = Some(slot);
        }
        // Both arms start with what the slots hold now, as far as it is live in them.
        if matches!(info.kind, InstKind::Branch { .. }) {
            for &arm in &self.problem.blocks[info.block].successors {
                self.replayed.arrival[arm] = self.file.snapshot();
                self.replayed.arrival[arm].retain(|(value, _)| self.liveness.live_in(arm).binary_search(value).is_ok());
            }
        }
    }

    fn jump(&mut self, inst: Inst) {
        let block = self.problem.insts[inst].block;
        let next = self.problem.blocks[block].successors[0];
        let (target, wanted) = (&self.problem.blocks[next], &self.assignment.entry[next]);
        let (live_in, dead) = (self.liveness.live_in(next), self.liveness.ending_at(target.label()));
        // The successor says where everything must be, so a stop on the way would be wasted.
        self.changes.clear();

        let first = self.replayed.transfers.len();
        let mut untouched = SlotSet::EMPTY;
        let mut send = |value: Value, to: Destination| match (self.file.home(value), to) {
            (Some(from), Destination::Slot(to)) if from == to => untouched.insert(to),
            (from, _) => self.replayed.transfers.push(Transfer { inst, value, from, to }),
        };
        for &(value, slot) in wanted.iter().filter(|(value, _)| self.problem.values[*value].def != target.label()) {
            send(value, Destination::Slot(slot));
        }
        for (&arg, &param) in self.problem.jump_args(block).iter().zip(&target.params) {
            match slot_in(wanted, param) {
                Some(slot) => send(arg, Destination::Slot(slot)),
                None if dead.contains(&param) => {}
                None => {
                    self.replayed.memory_params.insert(param);
                    send(arg, Destination::Param(param));
                }
            }
        }
        if self.replayed.transfers.len() > first {
            self.replayed.untouched.push(untouched);
        }
        // What is live across the edge and has no slot beyond it is evicted here.
        for (value, slot) in self.file.within(SlotSet::ALL) {
            if slot_in(wanted, value).is_none() && live_in.binary_search(&value).is_ok() {
                self.replayed.evictions.push(Store { inst, value, slot });
            }
        }
    }
}
