//! The traits that allocators and schedulers implement, and how they declare their parameters.

mod parameters;

use std::fmt;
use std::sync::Arc;

use thiserror::Error;

use crate::problem::{Allocation, Problem};
use crate::schedule::{DependenceGraph, Node};

pub use parameters::{Domain, Parameter, Setting, Settings, SpecError};

/// A register allocator: a pure function of the problem and the context.
pub trait Allocator: Send + Sync {
    /// The answer is checked before anything relies on it. The pipeline has made sure that each
    /// instruction's operands fit by themselves, so spilling everything always succeeds.
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError>;
}

/// Why an allocator gave no answer.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[non_exhaustive]
pub enum AllocationError {
    /// It found none within the budget.
    #[error("{0}")]
    NoAllocation(String),
    /// The problem is too large for it.
    #[error("{0}")]
    Limit(String),
    /// It broke.
    #[error("{0}")]
    Failed(String),
}

/// An instruction scheduler, for use before or after allocation.
pub trait Scheduler: Send + Sync {
    /// Every node of one block once, in an order that respects the edges. The order is checked.
    fn schedule(&self, graph: &DependenceGraph, context: &Context) -> Vec<Node>;

    /// How many orders it can offer before allocation. The pipeline schedules the shader with each
    /// [`Context::attempt`] in turn until one allocates without spilling, and otherwise keeps the
    /// one with the least spill cost among those that it allocated.
    fn attempts(&self) -> u32 {
        1
    }
}

/// What a strategy may depend on besides its problem and its parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Context {
    /// Reshuffles tie-breaks.
    pub seed: u64,
    /// Counts from 0 up to [`Scheduler::attempts`].
    pub attempt: u32,
}

impl Context {
    pub fn new(seed: u64) -> Self {
        Context { seed, attempt: 0 }
    }

    /// A key for choosing among candidates that a heuristic finds equal: prefer the lowest.
    /// With seed 0 it is the index itself, and any other seed gives another fixed order.
    pub fn tie_break(&self, index: usize) -> u64 {
        if self.seed == 0 {
            return index as u64;
        }
        // The finaliser of SplitMix64: a bijection, so distinct indices never tie.
        let mut key = (index as u64).wrapping_add(self.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        key = (key ^ (key >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        key = (key ^ (key >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        key ^ (key >> 31)
    }
}

type Build<T> = Arc<dyn Fn(&Settings) -> Box<T> + Send + Sync>;

/// A named family of allocators (`T` is `dyn Allocator`) or schedulers, one for each choice of
/// parameters.
pub struct Strategy<T: ?Sized> {
    name: &'static str,
    summary: &'static str,
    parameters: Vec<Parameter>,
    build: Build<T>,
}

impl<T: ?Sized> Strategy<T> {
    /// `build` gets a value, within its domain, for each of `parameters`.
    pub fn new(
        name: &'static str,
        summary: &'static str,
        parameters: Vec<Parameter>,
        build: impl Fn(&Settings) -> Box<T> + Send + Sync + 'static,
    ) -> Self {
        Strategy { name, summary, parameters, build: Arc::new(build) }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn summary(&self) -> &'static str {
        self.summary
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// Reads `NAME` or `NAME:PARAMETER=VALUE:...`, as the command line gives it.
    pub fn resolve(strategies: &[Strategy<T>], spec: &str) -> Result<Configured<T>, SpecError> {
        let (name, assignments) = spec.split_once(':').unwrap_or((spec, ""));
        let strategy = parameters::find("strategy", name, strategies, |strategy| strategy.name)?;
        let settings = Settings::parse(&strategy.parameters, assignments)?;
        Ok(Configured { name: strategy.name, instance: (strategy.build)(&settings).into(), settings })
    }
}

impl<T: ?Sized> Clone for Strategy<T> {
    fn clone(&self) -> Self {
        Strategy { parameters: self.parameters.clone(), build: self.build.clone(), ..*self }
    }
}

/// A strategy with a value for every parameter. It displays as its name and the parameters that
/// differ from their defaults, so equal configurations display alike however they were typed.
pub struct Configured<T: ?Sized> {
    name: &'static str,
    settings: Settings,
    instance: Arc<T>,
}

impl<T: ?Sized> Configured<T> {
    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn instance(&self) -> &T {
        &self.instance
    }
}

impl<T: ?Sized> Clone for Configured<T> {
    fn clone(&self) -> Self {
        Configured { name: self.name, settings: self.settings.clone(), instance: self.instance.clone() }
    }
}

impl<T: ?Sized> fmt::Display for Configured<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        let mut changed = self.settings.iter().filter(|(parameter, value)| parameter.default != **value);
        changed.try_for_each(|(parameter, value)| write!(f, ":{}={value}", parameter.name))
    }
}
