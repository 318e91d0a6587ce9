//! Adds what the target needs where its hardware does not track a dependence, and moves branch targets to suit.

use genlab_isa::{Form, Target};

use crate::code::Program;

pub(crate) fn run(program: &mut Program, target: &Target) {
    let safe = target.family.resolve_hazards(target, &program.instructions);
    debug_assert!(safe.is_sorted_by_key(|&(index, _)| index), "resolving hazards reorders nothing");
    // A branch must not skip what protects its target, so it goes to the first instruction with that index.
    let moved = |target: u32| safe.partition_point(|&(index, _)| index < target as usize) as u32;
    program.provenance = safe.iter().map(|&(index, _)| program.provenance[index]).collect();
    program.instructions = safe.iter().map(|&(_, instruction)| instruction).collect();
    for branch in program.instructions.iter_mut().filter(|instruction| instruction.opcode.is_branch()) {
        branch.jip = moved(branch.jip);
        if branch.opcode.form() == Form::Fork {
            branch.uip = moved(branch.uip);
        }
    }
}
