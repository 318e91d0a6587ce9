//! A point of the matrix, and the axes along which such points differ.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::{Budget, Width};

/// What Mesa's rows have for each strategy.
const MESA: &str = "mesa";

/// What a shader was compiled with.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Configuration {
    pub device: Arc<str>,
    pub simd: Width,
    pub grf: Budget,
    pub allocator: Arc<str>,
    pub scheduler: Arc<str>,
    pub post_scheduler: Arc<str>,
}

/// One field of a [`Configuration`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Allocator,
    Scheduler,
    PostScheduler,
    Simd,
    Grf,
    Device,
}

impl Axis {
    /// Those that a study most likely compares come first.
    pub const ALL: [Axis; 6] =
        [Axis::Allocator, Axis::Scheduler, Axis::PostScheduler, Axis::Simd, Axis::Grf, Axis::Device];

    /// As the flag spells it.
    pub fn name(self) -> &'static str {
        match self {
            Axis::Allocator => "allocator",
            Axis::Scheduler => "scheduler",
            Axis::PostScheduler => "post-scheduler",
            Axis::Simd => "simd",
            Axis::Grf => "grf",
            Axis::Device => "device",
        }
    }

    /// As the results spell it.
    pub fn column(self) -> &'static str {
        match self {
            Axis::PostScheduler => "post_scheduler",
            Axis::Simd => "simd_requested",
            Axis::Grf => "grf_budget",
            _ => self.name(),
        }
    }
}

/// The axes along which these differ.
pub(crate) fn varying(configurations: &[&Configuration]) -> Vec<Axis> {
    let varies = |&axis: &Axis| configurations.iter().map(|it| it.value(axis)).unique().count() > 1;
    Axis::ALL.into_iter().filter(varies).collect()
}

impl Configuration {
    /// That of a binary which Mesa made.
    pub fn mesa(device: &str, simd: Width, grf: u32) -> Self {
        let [allocator, scheduler, post_scheduler] = [MESA; 3].map(Arc::from);
        Configuration { device: device.into(), simd, grf: grf.into(), allocator, scheduler, post_scheduler }
    }

    pub(crate) fn is_mesa(&self) -> bool {
        [&self.allocator, &self.scheduler, &self.post_scheduler].iter().all(|name| ***name == *MESA)
    }

    pub(crate) fn assignment(&self, axis: Axis) -> String {
        format!("{}={}", axis.name(), self.value(axis))
    }

    pub(crate) fn value(&self, axis: Axis) -> String {
        match axis {
            Axis::Allocator => self.allocator.to_string(),
            Axis::Scheduler => self.scheduler.to_string(),
            Axis::PostScheduler => self.post_scheduler.to_string(),
            Axis::Simd => self.simd.to_string(),
            Axis::Grf => self.grf.to_string(),
            Axis::Device => self.device.to_string(),
        }
    }

    /// The value in words that need no heading.
    fn phrase(&self, axis: Axis) -> String {
        match axis {
            Axis::Allocator | Axis::Device => self.value(axis),
            Axis::Scheduler | Axis::PostScheduler => format!("{} {}", axis.name(), self.value(axis)),
            Axis::Simd => format!("SIMD {}", self.simd),
            Axis::Grf => format!("{} GRFs", self.grf),
        }
    }

    /// Its values along `axes`, in words.
    pub(crate) fn label(&self, axes: &[Axis]) -> String {
        axes.iter().map(|&axis| self.phrase(axis)).join(", ")
    }

    /// Whether the two differ along `axis` at most.
    pub(crate) fn equal_but_for(&self, other: &Configuration, axis: Axis) -> bool {
        self.with(axis, other) == *other
    }

    /// Itself, with the value that `other` has along `axis`.
    pub(crate) fn with(&self, axis: Axis, other: &Configuration) -> Configuration {
        let mut changed = self.clone();
        match axis {
            Axis::Allocator => changed.allocator = other.allocator.clone(),
            Axis::Scheduler => changed.scheduler = other.scheduler.clone(),
            Axis::PostScheduler => changed.post_scheduler = other.post_scheduler.clone(),
            Axis::Simd => changed.simd = other.simd.clone(),
            Axis::Grf => changed.grf = other.grf.clone(),
            Axis::Device => changed.device = other.device.clone(),
        }
        changed
    }

    /// Whether it has each of the comma-separated values of `name`, which are `VALUE` or
    /// `AXIS=VALUE`. Only the second form names a post-scheduler, since schedulers share their names.
    pub(crate) fn matches(&self, name: &str) -> bool {
        let has = |word: &str| {
            Axis::ALL.into_iter().any(|axis| {
                let bare = axis != Axis::PostScheduler && self.value(axis).eq_ignore_ascii_case(word);
                bare || self.assignment(axis).eq_ignore_ascii_case(word)
            })
        };
        has(name) || name.split(',').map(str::trim).all(has)
    }
}

impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label(&Axis::ALL))
    }
}
