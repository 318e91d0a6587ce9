//! Settles which slots the budget has, now that the payload and the last message have their final sizes.

use crate::Error;
use crate::mir::Function;
use crate::register_file::RegisterFile;

pub(crate) fn run(function: &Function, file: RegisterFile) -> Result<RegisterFile, Error> {
    let last_message = function.insts().last().map_or(0, |last| last.uses().filter(|&it| function.is_lane(it)).count());
    let spill_payload = function.spill_data.map_or(0, |data| 1 + function.grfs(data));
    file.with_payload(function.payload_grfs().max(spill_payload), last_message)
}
