//! The problem with the spill code decided so far written into it, and the way back to an allocation.
//!
//! Each piece and each temporary is a value of the rewritten problem, and each edit an instruction,
//! so the shared analyses apply. Its jumps name only the arguments that are in slots, and its tuples
//! may overlap where a part was filled.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use genlab_model::analysis::{Affinity, Liveness, placed_parts};
use genlab_model::problem::{
    Allocation, Edit, Inst, InstInfo, InstKind, Location, Operand, Problem, Slot, SlotSet, Value, ValueInfo,
};

use super::decisions::Decisions;
use super::references::{Kind, Reference, definition};
use crate::resolve::{CopyRoom, CopySource, SpillSlots, sequence_copies};

/// What an instruction of the rewritten problem is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Original,
    /// A fill or a rematerialisation of an original value.
    Reload(Value),
    Store(Value),
    Move,
}

pub(super) struct Rewritten {
    pub(super) problem: Problem,
    pub(super) liveness: Liveness,
    /// With the original instruction that each is, or stands before.
    pub(super) steps: PrimaryMap<Inst, (Inst, Step)>,
    /// The piece to which each reference belongs, if it finds the value in a slot.
    pub(super) pieces: SecondaryMap<Reference, Option<Value>>,
    /// The slots of the operands of pinned instructions.
    pub(super) pinned: SecondaryMap<Value, Option<Slot>>,
    /// Between parameters and arguments that are both in slots.
    pub(super) edges: Vec<Affinity>,
}

impl Rewritten {
    pub(super) fn new(decisions: &Decisions) -> Self {
        let mut problem = Problem::new(decisions.problem.simd, decisions.problem.slots);
        problem.banks.clone_from(&decisions.problem.banks);
        (problem.blocks, problem.loops) = (decisions.problem.blocks.clone(), decisions.problem.loops.clone());
        let (steps, pieces, pinned) = Default::default();
        let mut writer = Writer { decisions, problem, steps, pieces, pinned, at: Inst::new(0) };
        let mut reads = decisions.reads();
        for (block, info) in &decisions.problem.blocks {
            let start = writer.problem.insts.len() as u32;
            for inst in info.insts() {
                let count = reads.iter().take_while(|&&read| decisions.references[read].inst == inst).count();
                writer.rewrite(inst, reads.split_off(..count).unwrap_or_default());
            }
            writer.problem.blocks[block].range = start..writer.problem.insts.len() as u32;
        }
        let Writer { problem, steps, pieces, pinned, .. } = writer;
        let edges = decisions.references.iter().filter_map(|(reference, info)| {
            let Kind::Argument(param) = info.kind else { return None };
            let frequency = decisions.problem.frequency(info.inst);
            Some(Affinity { from: pieces[reference]?, to: pieces[definition(param)]?, frequency })
        });
        Rewritten { liveness: Liveness::new(&problem), edges: edges.collect(), problem, steps, pieces, pinned }
    }

    /// The original instruction whose operand a temporary is.
    pub(super) fn served_by(&self, temporary: Value) -> Inst {
        self.steps[self.problem.values[temporary].def].0
    }

    /// The answer, given a slot for every value.
    pub(super) fn allocation(&self, decisions: &Decisions, slot: impl Fn(Value) -> Slot) -> Allocation {
        let homes = SpillSlots::assign(decisions.problem, &decisions.ranges, |value| decisions.is_stored(value));
        let mut arguments = decisions.reads().iter().copied().peekable();
        let mut allocation = Allocation::default();
        for (info, &(inst, step)) in self.problem.insts.values().zip(self.steps.values()) {
            let starts: Vec<Slot> = info.operands().map(|operand| slot(operand.values[0])).collect();
            let edit = match step {
                Step::Reload(value) if decisions.remats(value) => Some(Edit::Remat { value, to: starts[0] }),
                Step::Reload(value) => Some(Edit::Fill { from: homes.of(value), to: starts[0] }),
                Step::Store(value) => Some(Edit::Spill { from: starts[0], to: homes.of(value) }),
                Step::Move => (starts[0] != starts[1]).then(|| Edit::Move { from: starts[0], to: starts[1] }),
                Step::Original => {
                    allocation.operands.push(starts.into());
                    None
                }
            };
            allocation.edits.extend(edit.map(|edit| (inst, edit)));
            if matches!(info.kind, InstKind::Jump { .. }) {
                let location = |reference: Reference| {
                    let value = decisions.references[reference].value;
                    let in_slot = self.pieces[reference].map(|piece| Location::Slot(slot(piece)));
                    in_slot.or_else(|| decisions.is_stored(value).then(|| Location::Spill(homes.of(value))))
                };
                let reads = std::iter::from_fn(|| arguments.next_if(|&read| decisions.references[read].inst <= inst));
                let copies = reads.filter_map(|read| {
                    let Kind::Argument(param) = decisions.references[read].kind else { return None };
                    Some((
                        location(read).map_or(CopySource::Remat(decisions.references[read].value), CopySource::At),
                        location(definition(param))?,
                    ))
                });
                let live = self.liveness.live_out(info.block).iter().map(|&value| slot(value)).collect();
                let room = CopyRoom::before(decisions.problem, inst, live, homes.spare());
                let edits = sequence_copies(&copies.collect::<Vec<_>>(), room);
                allocation.edits.extend(edits.into_iter().map(|edit| (inst, edit)));
            }
        }
        allocation
    }
}

struct Writer<'a> {
    decisions: &'a Decisions<'a>,
    problem: Problem,
    steps: PrimaryMap<Inst, (Inst, Step)>,
    pieces: SecondaryMap<Reference, Option<Value>>,
    pinned: SecondaryMap<Value, Option<Slot>>,
    /// The original instruction before which edits go.
    at: Inst,
}

impl Writer<'_> {
    fn rewrite(&mut self, inst: Inst, reads: &[Reference]) {
        let (decisions, original) = (self.decisions, &self.decisions.problem.insts[inst]);
        self.at = inst;
        let mut info = InstInfo::new(original.kind.clone(), original.block);
        (info.reserved, info.bank_pair) = (original.reserved, original.bank_pair);
        (info.early_clobber, info.separate_uses) = (original.early_clobber, original.separate_uses);
        (info.uses, info.defs) = (original.uses.clone(), original.defs.clone());
        match decisions.pinned(inst) {
            Some(starts) => self.fill_pinned(&mut info, starts),
            None => self.read(&mut info, reads),
        }

        let params = if info.kind == InstKind::Label { &decisions.problem.blocks[info.block].params[..] } else { &[] };
        let params = params.iter().filter(|&&param| decisions.stays_after(definition(param)));
        // Each result: the original value, the one that is written, and whether a move then isolates it.
        let mut results: Vec<(Value, Value, bool)> = params.map(|&param| (param, self.next_result(), false)).collect();
        if info.kind == InstKind::Label {
            self.problem.blocks[info.block].params = results.iter().map(|&(_, piece, _)| piece).collect();
        }
        for (index, operand) in info.defs.iter_mut().enumerate() {
            let constrained = is_constrained(operand);
            for (part, value) in operand.values.iter_mut().enumerate() {
                let written = self.next_result();
                self.pinned[written] =
                    decisions.pinned(inst).map(|starts| starts[original.uses.len() + index].offset(part));
                results.push((
                    *value,
                    written,
                    constrained && decisions.is_isolated(*value) && decisions.stays_after(definition(*value)),
                ));
                *value = written;
            }
        }
        self.problem.insts.push(info);
        self.steps.push((inst, Step::Original));

        self.at = Inst::new(inst.index() + 1);
        for &(value, written, _) in results.iter().filter(|&&(value, ..)| decisions.is_stored(value)) {
            self.edit(Step::Store(value), Some(written), None);
        }
        for (value, written, moves) in results {
            self.pieces[definition(value)] = Some(if moves { self.load(Step::Move, Some(written)) } else { written });
        }
    }

    fn read(&mut self, info: &mut InstInfo, reads: &[Reference]) {
        let decisions = self.decisions;
        for &read in reads {
            let reference = &decisions.references[read];
            self.pieces[read] = if decisions.is_kept(read) {
                self.pieces[reference.parent]
            } else {
                let wanted = reference.kind == Kind::Use || decisions.stays_after(read);
                wanted.then(|| self.load(Step::Reload(reference.value), None))
            };
        }
        if let InstKind::Jump { args } = &mut info.kind {
            let passed = reads.iter().filter(|&&read| matches!(decisions.references[read].kind, Kind::Argument(_)));
            *args = passed.filter_map(|&read| self.pieces[read]).collect();
        }
        let mut seen = Vec::new();
        for operand in &mut info.uses {
            let constrained = is_constrained(operand);
            for value in &mut operand.values {
                let read =
                    *reads.iter().find(|&&read| decisions.references[read].value == *value).expect("it is read here");
                let piece = self.pieces[read].expect("a use has a piece");
                let lives_on = decisions.is_kept(read) || decisions.stays_after(read);
                let moves = (constrained && lives_on && decisions.is_isolated(*value)) || seen.contains(value);
                seen.extend(info.separate_uses.then_some(*value));
                *value = if moves { self.load(Step::Move, Some(piece)) } else { piece };
            }
        }
    }

    /// One temporary for each slot that the uses of a pinned instruction cover.
    fn fill_pinned(&mut self, info: &mut InstInfo, starts: &[Slot]) {
        let mut filled: Vec<(Slot, Value)> = Vec::new();
        let parts: Vec<(Value, Slot)> = placed_parts(&info.uses, starts).collect();
        for (operand, (value, slot)) in info.uses.iter_mut().flat_map(|operand| &mut operand.values).zip(parts) {
            let twin = filled.iter().find(|&&(taken, _)| taken == slot);
            *operand = twin.map(|&(_, temporary)| temporary).unwrap_or_else(|| self.load(Step::Reload(value), None));
            self.pinned[*operand] = Some(slot);
            filled.push((slot, *operand));
        }
    }

    /// A value that the next instruction defines.
    fn next_result(&mut self) -> Value {
        self.problem.values.push(ValueInfo::new(self.problem.insts.next_key()))
    }

    fn load(&mut self, step: Step, from: Option<Value>) -> Value {
        let to = self.next_result();
        self.edit(step, from, Some(to));
        to
    }

    fn edit(&mut self, step: Step, from: Option<Value>, to: Option<Value>) {
        let kind = if step == Step::Move { InstKind::Copy } else { InstKind::Op };
        let mut info = InstInfo::new(kind, self.decisions.problem.insts[self.at].block);
        info.reserved = self.problem.slots - self.decisions.problem.free_before(self.at);
        info.uses.extend(from.map(|value| Operand::new([value])));
        info.defs.extend(to.map(|value| Operand::new([value])));
        self.problem.insts.push(info);
        self.steps.push((self.at, step));
    }
}

fn is_constrained(operand: &Operand) -> bool {
    operand.values.len() > 1 || operand.within != SlotSet::ALL
}
