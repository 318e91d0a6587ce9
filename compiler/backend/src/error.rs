//! Why the backend gave no kernel.

use thiserror::Error;

use crate::check::CheckError;
use crate::schedule::OrderError;
use crate::strategy::AllocationError;

/// The first three refuse a shader with a reason. The last two are faults of a strategy or of genlab.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Error {
    /// The device cannot run the shader, or not at this width.
    #[error("{0}")]
    Unsupported(String),
    /// The budget is too small, or the allocator found no answer.
    #[error("{0}")]
    NoAllocation(String),
    /// Something is too large for the device or for the allocator.
    #[error("{0}")]
    Limit(String),
    /// An allocation, a schedule or the machine code failed its check.
    #[error("{0}")]
    Check(String),
    /// The allocator or the encoder broke.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// Whether it refuses the shader with a reason, and is no fault.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Error::Unsupported(_) | Error::NoAllocation(_) | Error::Limit(_))
    }
}

impl From<AllocationError> for Error {
    fn from(error: AllocationError) -> Self {
        match error {
            AllocationError::NoAllocation(cause) => Error::NoAllocation(cause),
            AllocationError::Limit(cause) => Error::Limit(cause),
            AllocationError::Wrong(cause) => Error::Check(cause),
            other => Error::Failed(other.to_string()),
        }
    }
}

impl From<CheckError> for Error {
    fn from(error: CheckError) -> Self {
        Error::Check(format!("wrong allocation: {error}"))
    }
}

impl From<OrderError> for Error {
    fn from(error: OrderError) -> Self {
        Error::Check(format!("wrong schedule: {error}"))
    }
}
