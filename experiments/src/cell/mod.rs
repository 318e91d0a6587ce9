//! Takes one shader from its file to its rows, sharing each stage among the cells that can share it.

mod built;
mod cell_runner;
mod difference;
mod dumps;
mod entry;
mod execution;
mod executor;
mod guard;
mod ir_text;
mod loaded_shader;
mod memo;
pub(crate) mod metrics;
mod open_shader;
mod origins;
mod records;

pub use self::built::Built;
pub(crate) use self::cell_runner::{Cell, CellRunner, Setups};
pub use self::difference::Difference;
pub(crate) use self::dumps::Wanted;
pub(crate) use self::entry::{Entry, load};
pub use self::execution::{Execution, ForeignRun, run_foreign};
pub use self::executor::Executor;
pub(crate) use self::guard::guarded;
pub use self::loaded_shader::LoadedShader;
pub use self::open_shader::OpenShader;
pub(crate) use self::origins::with_origins;
pub use self::records::output_table;

/// The most steps of a reference run, unless an experiment says otherwise.
const MAX_STEPS: u64 = 200_000_000;
