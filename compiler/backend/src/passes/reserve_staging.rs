//! Sets registers aside for unmasked fills, which cannot go straight to a slot in which parked lanes have data.

use crate::mir::{Class, Function};

pub(crate) fn run(function: &mut Function) {
    let reg = function.classes.push(Class::Grfs(function.grid.piece_grfs()));
    function.entry_mut()[0].defs.push(reg);
    function.staging = Some(reg);
}
