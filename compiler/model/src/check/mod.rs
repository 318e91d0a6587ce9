//! The symbolic checker: proves an allocation right for every input, or says where it is not.
//!
//! It follows names instead of numbers, as regalloc2's checker does: each location holds a set of
//! values, and a use must find its value in its slot on every path. It shares no analysis with the
//! allocators, and it does not take the reservations on trust either. Lane values are followed along
//! the control-flow graph, where an unmasked write also hits the lanes that are parked meanwhile.
//! Thread values and flags are followed along the path that the thread takes.

mod blame;
mod constraints;
mod error;
mod lanes;
mod liveness;
mod locations;
mod parking;
mod threads;

use log::debug;

use crate::problem::{Allocation, Problem};

pub use error::{Cause, CheckError};

/// Checks everything that [`Problem`] asks of an allocation. Any answer at all is safe to pass.
pub fn check(problem: &Problem, allocation: &Allocation) -> Result<(), CheckError> {
    debug!("checks {} instructions and {} edits", problem.insts.len(), allocation.edits.len());
    // This comes first, since the other passes index tables by what the answer names.
    constraints::check(problem, allocation)?;
    let parking = parking::Parking::analyse(problem);
    lanes::check(problem, allocation, &parking)?;
    threads::check(problem, allocation, &parking)
}
