//! Places everything that is not a lane value, the same way for every allocator, and states what is
//! left as a [`Problem`](crate::problem::Problem).

mod constants;
mod file;
mod flags;
mod params;
mod payload;
mod placed;
mod problem;
mod relieve;
mod reservations;
mod threads;
mod tuples;

use genlab_isa::{Kernel, PayloadEntry};

use crate::Error;
use crate::mir::{Class, GRF_DWORDS, Intervals, Reg, Scheduled};

pub(crate) use file::RegisterFile;
pub(crate) use placed::Placed;

/// Whether GRFs are set aside for unmasked fills that cannot go straight to their slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Staging {
    None,
    Reserved,
}

pub(crate) fn place(
    scheduled: Scheduled,
    kernel: &Kernel,
    file: RegisterFile,
    staging: Staging,
) -> Result<Placed, Error> {
    let (mut function, mut kernel) = (scheduled.0, kernel.clone());
    constants::materialise(&mut function);
    let pulled = payload::pull_pushed_data(&mut function, &mut kernel, file.grfs());
    payload::move_vectors_to_lanes(&mut function, file.grfs());
    relieve::rematerialise(&mut function, &pulled, file.grfs());
    relieve::demote(&mut function, file.grfs());
    flags::assign(&mut function);
    params::lower_scalar_params(&mut function);
    tuples::isolate_operands(&mut function);
    if staging == Staging::Reserved {
        let reg = function.classes.push(Class::Grfs(file.piece_grfs()));
        function.entry_mut()[0].defs.push(reg);
        function.staging = Some(reg);
    }

    let last_message = function.insts().last().map_or(0, |last| last.uses().filter(|&it| function.is_lane(it)).count());
    let file = file.with_payload(function.payload_grfs(), last_message)?;
    let folded = payload::fold(&mut function, &file);
    let intervals = Intervals::of(&function);
    let addresses = threads::assign(&function, &intervals, &file, &folded)?;
    let entry =
        |(reg, content): &(Reg, _)| PayloadEntry { at: 4 * u32::from(addresses[*reg]), content: Clone::clone(content) };
    kernel.payload = function.payload.iter().map(entry).collect();

    let (problem, values) = problem::state(&function, &intervals, &addresses, &file)?;
    let thread_dwords = intervals.profile(|reg| if function.is_lane(reg) { 0 } else { function.dwords(reg) });
    let thread_grfs = thread_dwords.into_iter().map(|dwords| dwords.div_ceil(GRF_DWORDS)).collect();
    Ok(Placed { function, kernel, file, addresses, values, thread_grfs, problem })
}
