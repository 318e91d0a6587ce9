//! Where the time of one compile goes.

use std::cell::Cell;
use std::ops::AddAssign;
use std::time::Duration;

use genlab_model::cpu::Stopwatch;

/// CPU times of one compilation, without its checks.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Times {
    /// Selecting instructions, which is not part of the total.
    pub select: Duration,
    /// Before and after allocation, with the dependence graphs and every attempt.
    pub schedule: Duration,
    /// Placing thread values and flags, and the allocator, over every attempt.
    pub allocate: Duration,
    /// From selected instructions to bytes.
    pub total: Duration,
}

impl AddAssign for Times {
    fn add_assign(&mut self, other: Times) {
        self.select += other.select;
        self.schedule += other.schedule;
        self.allocate += other.allocate;
        self.total += other.total;
    }
}

/// Runs from its start. Its methods do some work, and charge the time to one account.
pub(crate) struct Clock {
    started: Stopwatch,
    schedule: Cell<Duration>,
    allocate: Cell<Duration>,
    check: Cell<Duration>,
}

impl Clock {
    pub fn start() -> Self {
        Clock {
            started: Stopwatch::start(),
            schedule: Cell::default(),
            allocate: Cell::default(),
            check: Cell::default(),
        }
    }

    pub fn scheduling<T>(&self, work: impl FnOnce() -> T) -> T {
        charge(&self.schedule, work)
    }

    pub fn allocating<T>(&self, work: impl FnOnce() -> T) -> T {
        charge(&self.allocate, work)
    }

    /// This time counts nowhere.
    pub fn checking<T>(&self, work: impl FnOnce() -> T) -> T {
        charge(&self.check, work)
    }

    pub fn times(&self) -> Times {
        let total = self.started.elapsed() - self.check.get();
        Times { schedule: self.schedule.get(), allocate: self.allocate.get(), total, ..Times::default() }
    }
}

fn charge<T>(account: &Cell<Duration>, work: impl FnOnce() -> T) -> T {
    let started = Stopwatch::start();
    let result = work();
    account.set(account.get() + started.elapsed());
    result
}
