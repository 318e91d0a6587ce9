//! The shaders that an experiment runs, and the inputs that it runs them on.

mod builtin;
mod dice;
mod discover;
pub mod fetch;
mod file;
mod generate;
mod hash;
pub mod node;
mod platform;
mod workload;

pub use builtin::builtin;
pub use discover::{DiscoverError, discover, sources_of_binaries};
pub use file::{BUILTIN_PREFIX, LoadError, ShaderFile};
pub use generate::Shape;
pub use hash::workload_hash;
pub use workload::{
    Found, STEP_LIMIT, Waves, WorkloadCache, WorkloadError, find_workload, in_bounds, read_workload,
    stray_workload_files, workload_file,
};
