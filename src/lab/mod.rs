//! What the command line does, in process: load a shader, compile it, simulate it, and run or tune an experiment.
//!
//! An [`Experiment`] has the keys of an experiment file as its fields.
//!
//! ```
//! use genlab::Registry;
//! use genlab::decision::{Victim, hook};
//! use genlab::lab::{Cell, Import, Metric, Shader, Status};
//! use genlab::parts::{Base, with_eviction};
//!
//! let oldest = hook("oldest", "Evicts what has been idle for longest", Vec::new(), |_| {
//!     |victims: &[Victim]| (0..victims.len()).min_by_key(|&index| -victims[index].idle).unwrap()
//! });
//! let registry = Registry::builtin().with_allocator(with_eviction(Base::Ssa, &oldest));
//! let shader = Shader::load("builtin:kernels/matmul_4x4.wgsl", &Import::default())?;
//! let row = shader.run(&Cell::parse("allocator=oldest,grf=48", &registry)?)?;
//! assert!(row.status == Status::Ok && row.metrics.get(Metric::Fills) > Some(0.0));
//! # Ok::<(), genlab::lab::Error>(())
//! ```

mod job;
mod shader;

pub use genlab_experiments::{
    Error, Experiment, Failure, Finished, Import, Matrix, Objective, Optimiser, Plan, Tuned, Tuning,
};
pub use genlab_reports::explain::Explanation;
pub use genlab_reports::{Change, Column, Group, Metric, Metrics, Row, Side, Status};

pub use self::job::{Event, Job, report};
pub(crate) use self::job::{inputs, note_report, note_set_aside, provenance};
pub use self::shader::{Cell, Code, Shader};
