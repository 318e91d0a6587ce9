//! Catches a panic quietly, so that the caller can report it as an error.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// How many calls of [`catch_panic`] are under way, on all threads.
static GUARDS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
    static PANIC_PLACE: RefCell<String> = const { RefCell::new(String::new()) };
}

/// A panic that was caught.
#[derive(Debug)]
pub struct Panic {
    /// ` at FILE:LINE`, or nothing if it began on another thread.
    pub place: String,
    /// What it said.
    pub message: String,
}

/// Runs `work`. If it panics, nothing is printed, unless `RUST_BACKTRACE` asks for it.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    GUARDS.fetch_add(1, Ordering::Relaxed);
    let outer = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_GUARDED.set(outer);
    GUARDS.fetch_sub(1, Ordering::Relaxed);
    let place = PANIC_PLACE.take();
    outcome.map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        Panic { place, message: message.unwrap_or("no message").to_owned() }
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
