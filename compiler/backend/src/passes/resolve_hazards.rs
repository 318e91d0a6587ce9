//! Keeps the sequences that the target's hardware gets wrong out of the code.

use genlab_isa::Target;

use crate::code::Program;

pub(crate) fn run(program: &mut Program, target: &Target) {
    program.expand(&target.family.resolve_hazards(target, &program.instructions));
}
