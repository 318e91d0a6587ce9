//! One call from Python. Its work runs on other threads, while the caller's waits with the interpreter lock free, and
//! watches for Ctrl-C.

use std::ffi::c_long;
use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use pyo3::exceptions::{PyException, PyKeyboardInterrupt};
use pyo3::prelude::*;
use pyo3::{create_exception, ffi};

create_exception!(genlab, Error, PyException, "genlab cannot do what was asked.");

/// Between looks for a signal.
const PAUSE: Duration = Duration::from_millis(50);
/// How long Ctrl-C waits for the cells under way. A longer one is left to end by itself, and its row is dropped.
const GRACE: Duration = Duration::from_secs(1);

pub fn error(cause: impl Display) -> PyErr {
    Error::new_err(format!("{cause:#}"))
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

#[derive(Default)]
pub struct Call {
    pub stop: Arc<AtomicBool>,
    /// What a callback raised that ends the whole call.
    raised: Mutex<Option<PyErr>>,
    /// Python's names for the threads that are running a policy.
    threads: Mutex<Vec<c_long>>,
}

impl Call {
    /// Does `work` on a thread of its own.
    pub fn wait<T: Send + 'static>(
        &self,
        py: Python,
        work: impl FnOnce() -> PyResult<T> + Send + 'static,
    ) -> PyResult<T> {
        let (sender, mut receiver) = mpsc::channel();
        spawn(move || _ = sender.send(work()))?;
        self.receive(py, &mut receiver)?
    }

    /// The next thing that the work sends.
    pub fn receive<T: Send>(&self, py: Python, receiver: &mut Receiver<T>) -> PyResult<T> {
        let mut next = |patience| {
            let receiver = &mut *receiver;
            py.detach(move || receiver.recv_timeout(patience))
        };
        loop {
            let sent = next(PAUSE);
            let raised = lock(&self.raised).take();
            match (sent, raised.map_or_else(|| py.check_signals(), Err)) {
                (Ok(sent), Ok(())) => return Ok(sent),
                (Err(RecvTimeoutError::Timeout), Ok(())) => {}
                (Err(RecvTimeoutError::Disconnected), Ok(())) => return Err(error("a thread of genlab's has died")),
                (sent, Err(raised)) => {
                    self.interrupt(py);
                    _ = sent.or_else(|_| next(GRACE));
                    return Err(raised);
                }
            }
        }
    }

    /// Stops the work, even where a policy is in an endless loop.
    fn interrupt(&self, py: Python) {
        self.stop.store(true, Ordering::Relaxed);
        let exception = py.get_type::<PyKeyboardInterrupt>();
        for &thread in lock(&self.threads).iter() {
            // SAFETY: this thread is attached, and the exception is a live class.
            unsafe { ffi::PyThreadState_SetAsyncExc(thread, exception.as_ptr()) };
        }
    }

    /// Ends the call with this exception.
    pub fn raise(&self, exception: PyErr) {
        self.stop.store(true, Ordering::Relaxed);
        lock(&self.raised).get_or_insert(exception);
    }

    /// Runs Python code for the work, unless that has been stopped.
    pub fn attach<T>(&self, code: impl FnOnce(Python) -> T) -> Option<T> {
        let is_wanted = || !self.stop.load(Ordering::Relaxed);
        // The lock may have been long in coming.
        is_wanted().then(|| Python::try_attach(|py| is_wanted().then(|| code(py))))??
    }
}

pub fn spawn(work: impl FnOnce() + Send + 'static) -> PyResult<()> {
    std::thread::Builder::new().name("genlab".to_owned()).spawn(work).map(drop).map_err(error)
}

/// Keeps a worker known to Python between the decisions of a pass. Otherwise each would make and free its thread state.
pub struct Visit {
    call: Arc<Call>,
    thread: c_long,
    state: ffi::PyGILState_STATE,
    /// It must end on the thread that began it.
    _unsendable: std::marker::PhantomData<*const ()>,
}

impl Visit {
    pub fn begin(py: Python, call: &Arc<Call>) -> PyResult<Visit> {
        let thread = py.import("threading")?.call_method0("get_ident")?.extract::<u64>()? as c_long;
        lock(&call.threads).push(thread);
        // SAFETY: the thread is attached, so this only counts one more use of its state.
        let state = unsafe { ffi::PyGILState_Ensure() };
        Ok(Visit { call: call.clone(), thread, state, _unsendable: std::marker::PhantomData })
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        lock(&self.call.threads).retain(|&thread| thread != self.thread);
        // SAFETY: it is the thread that made `state`, and is attached as it was then.
        Python::try_attach(|_| unsafe { ffi::PyGILState_Release(self.state) });
    }
}
