//! Turns instructions into the target's bytes, compacting what can be.

use genlab_isa::Target;

use crate::Error;
use crate::code::{Binary, Program};

pub(crate) fn run(
    Program { instructions, provenance, edits, .. }: Program,
    target: &'static Target,
) -> Result<Binary, Error> {
    let instructions: Vec<_> = instructions.into_iter().map(|it| genlab_isa::ready_to_compact(it, target)).collect();
    let bytes = genlab_isa::encode(&instructions, target)
        .map_err(|error| Error::Failed(format!("the code cannot be encoded: {error}")))?;
    Ok(Binary { target, bytes, provenance, edits })
}
