//! How a strategy fails from where it cannot return an error.

use std::panic::{self, AssertUnwindSafe};

use super::AllocationError;

/// Ends the cell from within a scheduler, a hook or a width policy, with the status that an allocator gets for this error.
pub fn abandon(error: AllocationError) -> ! {
    panic::resume_unwind(Box::new(error))
}

/// What `work` gives, or the error with which it was [abandoned](abandon).
pub fn unless_abandoned<T>(work: impl FnOnce() -> T) -> Result<T, AllocationError> {
    let error_of = |payload: Box<dyn std::any::Any + Send>| match payload.downcast() {
        Ok(error) => *error,
        Err(other) => panic::resume_unwind(other),
    };
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(error_of)
}
