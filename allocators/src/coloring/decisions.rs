//! The spilling and splitting that the rounds so far have decided on.
//!
//! A value is in a slot across the gaps that are kept, and in memory across those that are cut. What
//! hangs together by kept gaps is one *piece*, and one live range to colour. Decisions are never
//! taken back, so the rounds end: at worst every instruction is pinned and nothing else is live.

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};
use genlab_model::analysis::{Affinity, Groups, LiveRanges, Placement, place_alone};
use genlab_model::problem::{Inst, Problem, Value};
use genlab_model::strategy::AllocationError;
use log::trace;

use super::references::{self, Kind, Reference, ReferenceInfo, definition, is_param};
use crate::switches::Switches;

pub(super) struct Decisions<'a> {
    pub(super) problem: &'a Problem,
    pub(super) switches: Switches,
    pub(super) references: PrimaryMap<Reference, ReferenceInfo>,
    pub(super) ranges: LiveRanges,
    /// All references but the definitions, by instruction.
    reads: Vec<Reference>,
    /// Parameters and arguments that can share a spill slot.
    spill_groups: Groups,
    states: PrimaryMap<Reference, State>,
    stored: EntitySet<Value>,
    /// Values that are moved to and from their constrained operands.
    isolated: EntitySet<Value>,
    pinned: SecondaryMap<Inst, Option<Placement>>,
}

#[derive(Clone, Copy, Default)]
struct State {
    cut: bool,
    /// The children that take the value over in its slot.
    kept_children: u32,
}

impl<'a> Decisions<'a> {
    pub(super) fn new(problem: &'a Problem, switches: Switches) -> Self {
        let references = references::find(problem);
        let mut reads: Vec<Reference> = references.keys().skip(problem.values.len()).collect();
        reads.sort_by_key(|&read| references[read].inst);
        let mut states: PrimaryMap<Reference, State> = references.keys().map(|_| State::default()).collect();
        reads.iter().for_each(|&read| states[references[read].parent].kept_children += 1);
        let ranges = LiveRanges::new(problem);
        let spill_groups = Groups::coalesce(problem, &ranges, Affinity::of_params(problem));
        let (stored, isolated, pinned) = Default::default();
        Decisions { problem, switches, references, ranges, reads, spill_groups, states, stored, isolated, pinned }
    }

    pub(super) fn reads(&self) -> &[Reference] {
        &self.reads
    }

    /// Whether the value comes to this reference from its parent, in a slot.
    pub(super) fn is_kept(&self, reference: Reference) -> bool {
        self.references[reference].kind != Kind::Definition && !self.states[reference].cut
    }

    /// Whether the value stays in its slot after this reference.
    pub(super) fn stays_after(&self, reference: Reference) -> bool {
        self.states[reference].kept_children > 0
    }

    pub(super) fn is_stored(&self, value: Value) -> bool {
        self.stored.contains(value)
    }

    pub(super) fn remats(&self, value: Value) -> bool {
        self.switches.remats(self.problem, value)
    }

    /// Whether a parameter arrives in its spill slot.
    pub(super) fn arrives_in_memory(&self, param: Value) -> bool {
        self.is_stored(param) && !self.stays_after(definition(param))
    }

    /// Whether nothing is copied on the edge if both are in memory.
    pub(super) fn share_spill_slot(&self, arg: Value, param: Value) -> bool {
        self.spill_groups.leader(arg) == self.spill_groups.leader(param) && !self.remats(arg)
    }

    pub(super) fn is_isolated(&self, value: Value) -> bool {
        self.isolated.contains(value)
    }

    pub(super) fn pinned(&self, inst: Inst) -> Option<&Placement> {
        self.pinned[inst].as_ref()
    }

    pub(super) fn isolate(&mut self, value: Value) {
        trace!("{value} is moved to and from its constrained operands");
        self.isolated.insert(value);
    }

    /// Sends a value through memory on its way to a reference.
    pub(super) fn cut(&mut self, mut reference: Reference) {
        let value = self.references[reference].value;
        if self.is_kept(reference) && !self.remats(value) {
            self.stored.insert(value);
        }
        while self.is_kept(reference) {
            trace!("{value} has no slot on its way to {}", self.references[reference].inst);
            self.states[reference].cut = true;
            reference = self.references[reference].parent;
            self.states[reference].kept_children -= 1;
            // A loop's entry is there for the references in the loop alone.
            if self.stays_after(reference) || !matches!(self.references[reference].kind, Kind::LoopEntry(_)) {
                break;
            }
        }
    }

    /// The last resort: fixes an instruction's operands, and keeps them in slots for it alone.
    pub(super) fn pin(&mut self, inst: Inst) -> Result<(), AllocationError> {
        trace!("{inst} has its operands pinned");
        self.pinned[inst] = Some(place_alone(self.problem, inst)?);
        let info = &self.problem.insts[inst];
        // With the gaps on both sides cut, the fixed slots bind no other instruction.
        for value in info.used().chain(info.defined()) {
            let readers = self.ranges.readers(value);
            let last = readers
                .last()
                .map_or(0, |&last| self.reads.partition_point(|&read| self.references[read].inst <= last));
            let first = self.reads.partition_point(|&read| self.references[read].inst < inst);
            for index in first..last {
                let (read, references) = (self.reads[index], &self.references);
                let ends = [references[read].inst, references[references[read].parent].inst];
                if references[read].value == value && ends.contains(&inst) {
                    self.cut(read);
                }
            }
        }
        Ok(())
    }

    /// Makes parameters and their arguments agree on memory, wherever that costs nothing more.
    pub(super) fn settle_edges(&mut self) {
        // The parameters that are better off in memory, because a frequent argument is there. Parameters are
        // arguments in turn, so the choice spreads until nothing changes.
        let mut follows_memory = EntitySet::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for reference in self.references.keys().skip(self.problem.values.len()) {
                let ReferenceInfo { value, inst, kind, parent, .. } = self.references[reference];
                let mut goes = parent.index() == value.index() && follows_memory.contains(value);
                if let Kind::Argument(param) = kind
                    && self.is_stored(param)
                    && self.share_spill_slot(value, param)
                {
                    // The argument follows its parameter to memory if an early store is no dearer than the edge's.
                    let frequency = |value: Value| self.problem.frequency(self.problem.values[value].def);
                    let store_is_free = self.is_stored(value) || frequency(value) <= self.problem.frequency(inst);
                    let is_passed_on = is_param(self.problem, value) && self.states[parent].kept_children == 1;
                    goes |=
                        self.arrives_in_memory(param) && (store_is_free || is_passed_on && parent == definition(value));
                    // Or else it would be filled on the edge, only to be stored again.
                    if !self.is_kept(reference) && 2.0 * self.problem.frequency(inst) >= frequency(param) {
                        changed |= follows_memory.insert(param);
                    }
                }
                if goes && self.is_kept(reference) {
                    self.cut(reference);
                    changed = true;
                }
            }
        }
    }
}
