//! Groups of flags, each with what it does to an experiment or a run. Commands are made of these.

mod axes;
mod ending;
mod experiment;
mod import;
mod report;
mod resources;
mod run;
mod shader;
mod size;
mod work;

pub use axes::show_defaults;
pub use ending::Ending;
pub use experiment::ExperimentFlags;
pub use import::{CacheFlag, ImportFlags};
pub use report::ReportFlags;
pub use resources::WorkloadFlags;
pub use run::RunFlags;
pub use shader::ShaderFlags;
pub use size::SizeFlags;
pub use work::WorkFlags;
