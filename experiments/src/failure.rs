//! Why a cell is not `ok`: the status that each stage's errors stand for.

use genlab_corpus::LoadError;
use genlab_frontend::ErrorKind;
use genlab_reports::Status;
use genlab_workloads::WorkloadError;

/// What costs one cell, or all those of one shader.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{status}: {cause}")]
#[non_exhaustive]
pub struct Failure {
    pub status: Status,
    /// In words, without the file.
    pub cause: String,
}

impl Failure {
    pub fn new(status: Status, cause: impl ToString) -> Self {
        Failure { status, cause: cause.to_string() }
    }
}

impl From<genlab_frontend::Error> for Failure {
    fn from(error: genlab_frontend::Error) -> Self {
        let status = match error.kind {
            ErrorKind::Invalid => Status::InvalidInput,
            ErrorKind::Unsupported => Status::Unsupported,
            ErrorKind::Limit => Status::Limit,
        };
        Failure::new(status, error.detail)
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Refused(error) => error.into(),
            LoadError::Unreadable { cause, .. } => Failure::new(Status::InvalidInput, cause),
            _ => Failure::new(Status::InvalidInput, error),
        }
    }
}

impl From<WorkloadError> for Failure {
    fn from(error: WorkloadError) -> Self {
        Failure::new(if error.is_limit() { Status::Limit } else { Status::InvalidInput }, error)
    }
}

impl From<genlab_backend::Error> for Failure {
    fn from(error: genlab_backend::Error) -> Self {
        use genlab_backend::Error;
        let status = match error {
            Error::Unsupported(_) => Status::Unsupported,
            Error::NoAllocation(_) => Status::NoAllocation,
            Error::Limit(_) => Status::Limit,
            Error::Check(_) => Status::CheckerFail,
            Error::Failed(_) => Status::Crash,
        };
        Failure::new(status, error)
    }
}

impl From<genlab_ir::Fault> for Failure {
    fn from(fault: genlab_ir::Fault) -> Self {
        use genlab_ir::Fault;
        let status = match fault {
            Fault::StepLimit(_) | Fault::MemoryLimit(_) | Fault::OutputLimit(_) => Status::Limit,
            Fault::AbandonedBarrier(_) | Fault::MissingBinding { .. } => Status::InvalidInput,
            _ => Status::Crash,
        };
        Failure::new(status, fault)
    }
}
