//! Starts colouring from another spiller's plan.
//!
//! A live range here is in a slot across a whole gap or not at all. So a gap is cut if the plan takes the value's
//! slot away on any path through it.

use cranelift_entity::SecondaryMap;
use genlab_model::problem::Block;

use super::decisions::Decisions;
use super::references::Reference;
use crate::spill::SpillPlan;

pub(super) fn cut_as_planned(decisions: &mut Decisions, plan: &SpillPlan) {
    let mut visited = SecondaryMap::new();
    for reference in decisions.references.keys() {
        if decisions.is_kept(reference) && loses_slot(decisions, plan, reference, &mut visited) {
            decisions.cut(reference);
        }
    }
    decisions.settle_edges();
}

/// Walks back from a reference to its parent, which dominates it.
fn loses_slot(
    decisions: &Decisions,
    plan: &SpillPlan,
    reference: Reference,
    visited: &mut SecondaryMap<Block, Option<Reference>>,
) -> bool {
    let (problem, info) = (decisions.problem, &decisions.references[reference]);
    let parent = decisions.references[info.parent].inst;
    let mut pending = vec![info.inst];
    while let Some(end) = pending.pop() {
        let block = problem.insts[end].block;
        let (label, reaches_parent) = (problem.blocks[block].label(), block == problem.insts[parent].block);
        let start = if reaches_parent { parent } else { label };
        let is_released = plan.next_release(info.value, start).is_some_and(|release| release < end);
        if is_released || (start == label && !plan.kept_at_entry(block).contains(&info.value)) {
            return true;
        }
        let before = problem.blocks[block].predecessors.iter().filter(|_| !reaches_parent);
        let new = before.filter(|&&before| visited[before].replace(reference) != Some(reference));
        pending.extend(new.map(|&before| problem.blocks[before].terminator()));
    }
    false
}
