//! The floor for comparisons: every value lives in a spill slot, is filled before each use and is
//! stored after its definition. No slot holds anything from one instruction to the next.

use genlab_model::analysis::{LiveRanges, place_alone, placed_parts};
use genlab_model::problem::{Allocation, Edit, InstKind, Location, Problem, SlotSet, Value};
use genlab_model::strategy::{AllocationError, Allocator, Context, Strategy};

use crate::resolve::{CopyRoom, CopySource, SpillSlots, sequence_copies};

pub(crate) fn strategy() -> Strategy<dyn Allocator> {
    let summary = "Keeps every value in scratch memory: the floor for comparisons";
    Strategy::<dyn Allocator>::new("spill-all", summary, Vec::new(), |_| Box::new(SpillAll))
}

struct SpillAll;

impl Allocator for SpillAll {
    fn allocate(&self, problem: &Problem, _: &Context) -> Result<Allocation, AllocationError> {
        let ranges = LiveRanges::new(problem);
        let is_read = |value: Value| !ranges.readers(value).is_empty();
        let homes = SpillSlots::assign(problem, &ranges, is_read);
        let mut allocation = Allocation::default();
        let mut edits = Vec::new();
        for (inst, info) in &problem.insts {
            let starts = place_alone(problem, inst)?;
            let (use_starts, def_starts) = starts.split_at(info.uses.len());
            for (value, to) in placed_parts(&info.uses, use_starts) {
                let fill = Edit::Fill { from: homes.of(value), to };
                if !edits.contains(&fill) {
                    edits.push(fill);
                }
            }
            if let InstKind::Jump { args } = &info.kind {
                let home = |value: Value| Location::Spill(homes.of(value));
                let params = &problem.blocks[problem.blocks[info.block].successors[0]].params;
                let passed = args.iter().zip(params).filter(|&(_, &param)| is_read(param));
                let copies: Vec<_> = passed.map(|(&arg, &param)| (CopySource::At(home(arg)), home(param))).collect();
                edits.extend(sequence_copies(&copies, CopyRoom::before(problem, inst, SlotSet::EMPTY, homes.spare())));
            }
            allocation.edits.extend(edits.drain(..).map(|edit| (inst, edit)));
            // These stand before the next instruction.
            let results = placed_parts(&info.defs, def_starts).filter(|&(value, _)| is_read(value));
            edits.extend(results.map(|(value, from)| Edit::Spill { from, to: homes.of(value) }));
            allocation.operands.push(starts);
        }
        Ok(allocation)
    }
}
