//! Why a cell is not `ok`: the status that each stage's errors stand for, and panics as errors.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use genlab_corpus::{LoadError, WorkloadError};
use genlab_frontend::ErrorKind;
use genlab_reports::Status;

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

/// How many calls of [`guarded`] are under way, on all threads.
static GUARDS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
    static PANIC_PLACE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Runs `work`, and turns a panic into a `crash` that has its message. Nothing is printed, unless
/// `RUST_BACKTRACE` asks for it.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    GUARDS.fetch_add(1, Ordering::Relaxed);
    let outer = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(outer);
    GUARDS.fetch_sub(1, Ordering::Relaxed);
    let place = PANIC_PLACE.take();
    outcome.unwrap_or_else(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Err(Failure::new(Status::Crash, format!("panic{place}: {}", message.unwrap_or("no message"))))
    })
}

fn install_hook() {
    let report = panic::take_hook();
    let wanted = std::env::var_os("RUST_BACKTRACE").is_some_and(|value| value != "0");
    panic::set_hook(Box::new(move |info| {
        // Guarded work may start unnamed threads, whose panics it then resumes.
        let caught = IS_GUARDED.get() || thread::current().name().is_none() && GUARDS.load(Ordering::Relaxed) > 0;
        if let Some(place) = info.location() {
            // The start of the path would differ between machines.
            let parts: Vec<&str> = place.file().split(['/', '\\']).collect();
            PANIC_PLACE.set(format!(" at {}:{}", parts[parts.len().saturating_sub(3)..].join("/"), place.line()));
        }
        if wanted || !caught {
            report(info);
        }
    }));
}
