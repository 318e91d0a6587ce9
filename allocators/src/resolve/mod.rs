//! Turns "where each value lies when" into edits, for allocators that split live ranges.
//!
//! A value has one home at a time: a slot, or else memory. Changes of home before one instruction, or
//! on one edge, become one parallel copy. An SSA value never changes, so one store on each path is
//! enough; stores are placed last, where they are cheapest.

mod parallel_copy;
mod replay;
mod slot_file;
mod spill_slots;
mod stores;

use cranelift_entity::SecondaryMap;
use genlab_model::analysis::{Affinity, LiveRanges, Liveness, Placement, read_point};
use genlab_model::problem::{Allocation, Block, Edit, Inst, Location, Problem, Slot, Value};
use log::debug;

use replay::{Destination, Replayed, Store, Transfer};

use crate::switches::Switches;
pub use parallel_copy::{CopyRoom, CopySource, sequence_copies};
pub use slot_file::{SlotFile, slot_in};
pub use spill_slots::SpillSlots;

/// Where each value lies throughout a problem. Its home is one slot at a time, or else memory.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    /// As in [`Allocation::operands`]. A definition's slot becomes its home. A use that is not at its
    /// home gets a copy, from the home that it had before the instruction's changes.
    pub operands: Vec<Placement>,
    /// The live values that have a slot after each block's label, sorted by value.
    pub entry: SecondaryMap<Block, Vec<(Value, Slot)>>,
    /// Before this instruction, this live value's home becomes a slot or memory. They are sorted by
    /// instruction, and the last for a value counts. Those before a jump give way to the edge's.
    pub changes: Vec<(Inst, Value, Option<Slot>)>,
}

impl Assignment {
    /// The allocation with the moves, stores and fills that bring the values to these homes.
    pub fn resolve(self, problem: &Problem, liveness: &Liveness, switches: &Switches) -> Allocation {
        debug_assert_eq!(self.operands.len(), problem.insts.len());
        debug_assert!(self.changes.is_sorted_by_key(|&(inst, ..)| inst));
        // First what must be copied, by value. Spill slots can be chosen only once all fills are known.
        let mut replayed = Replayed::replay(problem, liveness, &self);
        replayed.evictions.retain(|store| !switches.remats(problem, store.value));
        let mut stores = stores::choose(problem, liveness, &replayed);

        // A parameter in memory can share the spill slot of an argument that is there from its birth.
        let mut always_in_memory = replayed.memory_params.clone();
        let at_definition =
            stores.iter().filter(|store| store.inst.as_u32() == problem.values[store.value].def.as_u32() + 1);
        always_in_memory.extend(at_definition.map(|store| store.value));
        let reads_memory = |transfer: &Transfer| match (transfer.from, transfer.to) {
            (None, _) => !switches.remats(problem, transfer.value),
            (Some(_), to) => matches!(to, Destination::Param(_)) && always_in_memory.contains(transfer.value),
        };
        let from_memory = || replayed.transfers.iter().filter(|transfer| reads_memory(transfer));
        let shared = from_memory().filter_map(|&Transfer { inst, value, to, .. }| match to {
            Destination::Param(to) => Some(Affinity { from: value, to, frequency: problem.frequency(inst) }),
            Destination::Slot(_) => None,
        });
        let reads: Vec<_> = from_memory().map(|transfer| (transfer.value, transfer.inst)).collect();
        // A spill slot is needed only up to the last fill, which can be long before the value dies.
        let ranges = LiveRanges::of_reads(problem, &reads);
        // No fill follows where a value lives only to be passed to a parameter that nothing reads.
        stores.retain(|store| ranges.next_live(store.value, read_point(store.inst)) == Some(read_point(store.inst)));
        let mut spilled = replayed.memory_params.clone();
        spilled.extend(stores.iter().map(|store| store.value));
        let spill_slots = SpillSlots::assign_sharing(problem, &ranges, |value| spilled.contains(value), shared);

        let copy_for = |transfer: &Transfer| {
            let to = match transfer.to {
                Destination::Slot(slot) => Location::Slot(slot),
                Destination::Param(param) => Location::Spill(spill_slots.of(param)),
            };
            let in_memory = reads_memory(transfer).then(|| Location::Spill(spill_slots.of(transfer.value)));
            // Best is no copy at all, within one spill slot. Next comes a slot, then memory, then computing it again.
            let from = in_memory.filter(|&from| from == to).or(transfer.from.map(Location::Slot)).or(in_memory);
            (from.map_or(CopySource::Remat(transfer.value), CopySource::At), to)
        };
        let spill = |store: &Store| (store.inst, Edit::Spill { from: store.slot, to: spill_slots.of(store.value) });
        let mut edits: Vec<_> = stores.iter().map(spill).collect();
        // The transfers before one instruction happen at once, so they need an order in which none destroys a source.
        for (group, &live) in replayed.transfers.chunk_by(|a, b| a.inst == b.inst).zip(&replayed.untouched) {
            let (inst, copies) = (group[0].inst, group.iter().map(copy_for).collect::<Vec<_>>());
            let room = CopyRoom::before(problem, inst, live, spill_slots.spare());
            edits.extend(sequence_copies(&copies, room).into_iter().map(|edit| (inst, edit)));
        }
        // The sort is stable, so stores stay ahead of the copies that overwrite their slots.
        edits.sort_by_key(|&(inst, _)| inst);
        debug!("{} evictions need {} stores, among {} edits", replayed.evictions.len(), stores.len(), edits.len());
        Allocation::new(self.operands, edits)
    }
}
