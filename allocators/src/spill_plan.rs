//! What a spiller hands to an assigner.

use cranelift_entity::SecondaryMap;
use genlab_model::problem::{Block, Inst, Value};
use smallvec::SmallVec;

/// Which values have a slot when. A value gets one when it is defined or used, and keeps it until it
/// dies, is released, or enters a block that does not list it. Fills and stores follow from that.
#[derive(Clone, Debug, Default)]
pub struct SpillPlan {
    entry: SecondaryMap<Block, Vec<Value>>,
    /// Sorted.
    releases: SecondaryMap<Value, SmallVec<[Inst; 2]>>,
}

impl SpillPlan {
    /// Lets a value that is live into a block, or a parameter that is read, have a slot there.
    pub fn keep_at_entry(&mut self, block: Block, value: Value) {
        self.entry[block].push(value);
    }

    /// Takes a value's slot away as soon as an instruction has read or defined it.
    pub fn release(&mut self, value: Value, inst: Inst) {
        let releases = &mut self.releases[value];
        releases.insert(releases.partition_point(|&earlier| earlier < inst), inst);
    }

    /// The values that have a slot after a block's label.
    pub fn kept_at_entry(&self, block: Block) -> &[Value] {
        &self.entry[block]
    }

    /// Whether a value loses its slot after an instruction.
    pub fn is_released(&self, value: Value, inst: Inst) -> bool {
        self.releases[value].binary_search(&inst).is_ok()
    }

    /// The first instruction, at or after `from`, that releases a value.
    pub(crate) fn next_release(&self, value: Value, from: Inst) -> Option<Inst> {
        let releases = &self.releases[value];
        releases.get(releases.partition_point(|&release| release < from)).copied()
    }
}
