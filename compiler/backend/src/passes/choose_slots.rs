//! Settles which slots the budget has, now that the payload and the last message have their final sizes.

use crate::Error;
use crate::mir::Function;
use crate::register_file::RegisterFile;

pub(crate) fn run(function: &Function, file: RegisterFile) -> Result<RegisterFile, Error> {
    let last_message = function.insts().last().map_or(0, |last| last.uses().filter(|&it| function.is_lane(it)).count());
    file.with_payload(function.payload_grfs(), last_message)
}
