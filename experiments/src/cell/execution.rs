//! What a run of a kernel leaves, and the run of a kernel that genlab did not make.

use std::fmt::Display;
use std::num::NonZeroU32;

use genlab_isa::legality::{Rule, violations};
use genlab_isa::scoreboard::{self, Rules};
use genlab_isa::{Device, Kernel};
use genlab_reports::{Metrics, Status};
use genlab_semantics::{Resources, Workload};
use genlab_simulator::{Cause, Fault, Options, Stats, simulate};

use super::guard::guarded;
use super::metrics;
use crate::Failure;

/// With no reference to say how long a foreign kernel should run, this ends a damaged one's loop within seconds.
const THREAD_LIMIT: u64 = 10_000_000;

/// A run that ended. From an [`Executor`](crate::Executor), its output equals the reference.
#[non_exhaustive]
pub struct Execution {
    /// As the kernel left them.
    pub resources: Resources,
    /// The executed columns, and the time that simulation took.
    pub metrics: Metrics,
    pub(crate) stats: Stats,
}

/// A run of another compiler's kernel, which no reference has judged.
#[non_exhaustive]
pub struct ForeignRun {
    pub execution: Execution,
    /// The first use of bytes that were never written, which then counted as zero.
    pub undefined: Option<String>,
}

/// Runs a kernel to its end. Other compilers may use undefined values, so that is noted and no fault.
pub fn run_foreign(
    kernel: &Kernel,
    workload: &Workload,
    repeats: Option<NonZeroU32>,
    device: &Device,
) -> Result<ForeignRun, Failure> {
    guarded(|| {
        check_legality(kernel, device)?;
        let options = Options::default().with_thread_limit(THREAD_LIMIT).with_repeats(repeats);
        let attempt = |poison| simulate(kernel, workload, device, &options.clone().with_poison(poison));
        let (run, undefined) = match attempt(true) {
            Err(fault) if matches!(fault.cause, Cause::Poison { .. }) => (attempt(false), Some(fault.to_string())),
            run => (run, None),
        };
        let run = run.map_err(judge_foreign)?;
        let metrics = metrics::simulated(&run.stats);
        Ok(ForeignRun { execution: Execution { resources: run.resources, metrics, stats: run.stats }, undefined })
    })
}

/// The status of a foreign kernel that could not be decoded or run.
pub(super) fn judge_foreign(fault: impl Into<Fault>) -> Failure {
    let fault = fault.into();
    match (fault.is_limit(), fault.is_unsupported()) {
        (true, _) => Failure::new(Status::Limit, format!("Mesa's kernel faulted: {fault}")),
        (_, true) => Failure::new(Status::Unsupported, format!("Mesa's kernel faulted: {fault}")),
        _ => damaged(fault),
    }
}

fn damaged(cause: impl Display) -> Failure {
    let cause = format!("the dump's .bin or .json is damaged, or its kernel cannot run here: {cause}");
    Failure::new(Status::InvalidInput, cause)
}

/// Refuses code that hardware would, or that has a hazard on any path. A message that genlab does not know may be valid.
fn check_legality(kernel: &Kernel, device: &Device) -> Result<(), Failure> {
    let code = genlab_isa::decode(&kernel.code, device.target).map_err(judge_foreign)?.instructions;
    let mut broken =
        violations(&code, device).filter(|it| it.rule != Rule::UnknownMessage && !it.rule.is_broken_by_others());
    broken.next().map(damaged).map_or(Ok(()), Err)?;
    scoreboard::check(&code, device.target, Rules::Common).map_err(damaged)
}
