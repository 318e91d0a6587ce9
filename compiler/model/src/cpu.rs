//! CPU time, which the `_ms` columns hold, so that a busy machine does not change them.
//!
//! A strategy is charged for the thread that calls it. One that has work done elsewhere adds that: a program's time
//! by ending it with [`wait`], and another thread's with [`charge`].

use std::cell::Cell;
use std::io;
use std::process::{Child, ExitStatus};
use std::time::Duration;

use cpu_time::ThreadTime;
use wait4::{ResUse, Wait4};

thread_local! {
    static CHARGED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
    static EXCUSED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

fn now() -> Duration {
    ThreadTime::now().as_duration() + CHARGED.get() - EXCUSED.get()
}

/// Measures the CPU time of the thread that starts it, with what that thread is charged for.
#[derive(Clone, Copy, Debug)]
pub struct Stopwatch(Duration);

impl Stopwatch {
    /// Starts at zero.
    pub fn start() -> Self {
        Stopwatch(now())
    }

    /// The time so far. Only the thread that started it may ask.
    pub fn elapsed(&self) -> Duration {
        now().saturating_sub(self.0)
    }
}

/// Counts time that was spent elsewhere as this thread's.
pub fn charge(time: Duration) {
    CHARGED.set(CHARGED.get() + time);
}

/// Hides `work` from the stopwatches that are running. A thread pool may hand it to a thread that waits amid other work.
pub fn apart<T>(work: impl FnOnce() -> T) -> T {
    let stopwatch = Stopwatch::start();
    let outcome = work();
    let spent = stopwatch.elapsed();
    EXCUSED.set(EXCUSED.get() + spent);
    outcome
}

/// Like [`Child::wait`]. It charges this thread for the program, and for all processes that the program waited for.
pub fn wait(program: Child) -> io::Result<ExitStatus> {
    program.wait4().map(settle)
}

/// Like [`wait`], but gives the program back if it has not ended.
pub fn try_wait(mut program: Child) -> io::Result<Result<ExitStatus, Child>> {
    Ok(program.try_wait4()?.map(settle).ok_or(program))
}

fn settle(ResUse { status, rusage }: ResUse) -> ExitStatus {
    charge(rusage.utime + rusage.stime);
    status
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: Duration = Duration::from_secs(100);

    #[test]
    fn sleep_is_free() {
        let (stopwatch, nap) = (Stopwatch::start(), Duration::from_millis(100));
        std::thread::sleep(nap);
        assert!(stopwatch.elapsed() < nap / 2);
    }

    #[test]
    fn work_apart_counts_only_for_the_stopwatches_that_it_starts() {
        let outer = Stopwatch::start();
        charge(LONG);
        let inner = apart(|| {
            let inner = Stopwatch::start();
            charge(2 * LONG);
            apart(|| charge(4 * LONG));
            inner.elapsed()
        });
        assert_eq!([outer.elapsed(), inner].map(|time| time.as_secs() / LONG.as_secs()), [1, 2]);
    }
}
