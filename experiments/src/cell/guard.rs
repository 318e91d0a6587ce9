//! Turns a panic into the failure of one cell.

use genlab_diagnostics::{Panic, catch_panic};
use genlab_model::strategy::unless_abandoned;
use genlab_reports::Status;

use crate::Failure;

/// Runs `work`, and turns a panic into a `crash` that has its message. A strategy may also abandon it.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_panic(|| unless_abandoned(work).map_err(genlab_backend::Error::from)?)
        .unwrap_or_else(|Panic { place, message }| Err(Failure::new(Status::Crash, format!("panic{place}: {message}"))))
}
