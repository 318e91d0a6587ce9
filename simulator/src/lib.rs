//! A cycle-approximate simulator of the Intel Gen execution unit.
//!
//! It runs a kernel's encoded bytes and sees no compiler state. Each workgroup is first executed in
//! a fixed order, which decides every result and leaves a trace. The timing model then replays the
//! traces with threads interleaved, so no timing constant can change an output.
//! `docs/simulator.md` says what is modelled and what was checked.

mod execute;
mod fault;
pub mod mesa;
mod options;
mod stats;
mod timing;
mod trace;

use genlab_isa::{Device, Kernel};
use genlab_semantics::{Resources, Workload};

pub use fault::{Cause, Fault};
pub use options::{Engine, Options};
pub use stats::{InstructionStats, Stall, Stalls, Stats};

use execute::{Dispatch, Program};

/// A dispatch that ran to its end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// All the workload's resources, as the kernel left them, and the output records of a draw.
    pub resources: Resources,
    pub stats: Stats,
}

/// Executes and times one dispatch or draw on one subslice of `device`.
pub fn simulate(kernel: &Kernel, workload: &Workload, device: &Device, options: &Options) -> Result<Run, Fault> {
    device.validate().map_err(|error| Cause::Setup(error.to_string()))?;
    let program = Program::decode(kernel, device, options.engine)?;
    let mut dispatch = Dispatch::new(&program, kernel, workload, device, options)?;
    let stats = timing::replay(&mut dispatch, &program, kernel, device, options)?;
    Ok(Run { resources: dispatch.into_resources(), stats })
}
