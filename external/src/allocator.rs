//! The allocator that asks a program.

use genlab_model::check::check;
use genlab_model::exchange::{ReadError, read_allocation, write_problem};
use genlab_model::problem::{Allocation, Problem, SpillSlot};
use genlab_model::strategy::{AllocationError, Allocator, Context, Strategy};

use crate::program::{self, Program};

/// Each edit becomes machine code that is held in memory. This allows six for each instruction of the
/// largest shader known, which is more than spilling everything takes.
const EDIT_LIMIT: usize = 500_000;

/// `--allocator external`.
pub fn allocator() -> Strategy<dyn Allocator> {
    let summary = "Asks another program: the problem as JSON on its standard input, the allocation on its output";
    program::strategy(summary).map::<dyn Allocator>(|program| program)
}

impl Allocator for Program {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        use AllocationError::{Limit, NoAllocation, Wrong};
        self.ask(write_problem(problem, context), |answer| {
            let allocation = read_allocation(answer).map_err(|error| match error {
                ReadError::Refusal(reason) => NoAllocation(format!("the program refused: {reason}")),
                _ => Wrong(format!("the program's answer is no allocation: {error}")),
            })?;
            check_size(&allocation).map_err(Limit)?;
            // The pipeline checks every allocation, but could not add what the program said.
            check(problem, &allocation).map_err(|error| Wrong(format!("wrong allocation: {error}")))?;
            Ok(allocation)
        })
    }
}

/// Keeps the checker's tables and the machine code within bounds.
fn check_size(allocation: &Allocation) -> Result<(), String> {
    let (edits, slots, reach) = (allocation.edits.len(), allocation.spill_slot_count(), SpillSlot::LIMIT);
    if edits > EDIT_LIMIT {
        return Err(format!("the answer has {edits} edits, and the limit is {EDIT_LIMIT}"));
    }
    if slots > reach {
        let highest = slots - 1;
        return Err(format!(
            "the answer uses spill slot {highest}, but at most {reach} exist; number them from 0 and reuse them"
        ));
    }
    Ok(())
}
