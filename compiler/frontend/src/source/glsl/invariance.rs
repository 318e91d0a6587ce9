//! `#pragma STDGL invariant(all)`, which glslang no longer knows once its preprocessor has joined the words.

use spirv::{Decoration, Op, StorageClass};

use crate::binary::Binary;
use crate::error::Result;

/// The first word of an `OpDecorate` with no literal.
const DECORATE: u32 = 3 << 16 | Op::Decorate as u32;

/// Decorates every output, if the `preprocessed` text has the pragma.
pub fn apply_pragma(words: &mut Vec<u32>, preprocessed: &str) -> Result<()> {
    if !preprocessed.lines().any(|line| line.replace(' ', "") == "#pragmaSTDGLinvariant(all)") {
        return Ok(());
    }
    let binary = Binary::parse(words)?;
    let outputs = binary.globals.iter().filter(|inst| {
        let is_output = inst.op == Op::Variable && inst.operands.first() == Some(&(StorageClass::Output as u32));
        is_output && !binary.is_decorated(inst.result, None, Decoration::Invariant)
    });
    let decorations: Vec<u32> =
        outputs.flat_map(|inst| [DECORATE, inst.result, Decoration::Invariant as u32]).collect();
    if let Some(start) = binary.globals.first().map(|first_type| first_type.extent().start) {
        words.splice(start..start, decorations);
    }
    Ok(())
}
