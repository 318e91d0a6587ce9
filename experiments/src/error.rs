//! What stops a whole run. What costs only some cells is a [`Failure`](crate::Failure).

use std::io;
use std::path::{Path, PathBuf};

use genlab_corpus::DiscoverError;
use genlab_corpus::fetch::FetchError;
use genlab_diagnostics::document::Complaint;
use genlab_isa::DeviceError;
use genlab_model::strategy::SpecError;

/// Why an experiment cannot start or finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{axis} `{spec}`: {cause}")]
    Strategy { axis: &'static str, spec: String, cause: SpecError },
    #[error("{}, {complaint}", file.display())]
    File { file: PathBuf, complaint: Complaint },
    #[error("the experiment cannot be written as a file: {0}")]
    Unwritable(#[from] toml::ser::Error),
    #[error("the configurations `{0}` and `{1}` are the same; remove one")]
    SameConfiguration(String, String),
    #[error("the matrix has no {0}")]
    EmptyAxis(&'static str),
    #[error(
        "device `{name}` is neither built in nor a file that can be read: {cause}; choose from {}",
        genlab_isa::Device::builtin_names().collect::<Vec<_>>().join(", ")
    )]
    NoDevice { name: String, cause: io::Error },
    #[error("{file}: {cause}")]
    Device { file: String, cause: DeviceError },
    #[error("two different devices are named `{0}`; change `name` in the device file, since it labels the rows")]
    DeviceName(String),
    #[error("a budget of {budget} registers is outside 1 to {most}, which is what {device} has: {steps}")]
    Budget { budget: u32, most: u32, device: String, steps: String },
    #[error("{device} has no SIMD{lanes}; choose from {widths}, auto")]
    Width { lanes: u8, device: String, widths: String },
    #[error(transparent)]
    Path(#[from] DiscoverError),
    #[error(
        "found no shaders in {0}; their names end in .spv, .wgsl, .comp, .vert, .frag, .geom or .shader_test, or in .glsl with one --stage"
    )]
    NoShaders(String),
    #[error("cannot fetch {suite}: {cause}")]
    Fetch { suite: String, cause: FetchError },
    #[error("{0}")]
    Selection(String),
    #[error("{} is not a folder; --mesa-dumps takes one that `mesa-compile --dump` wrote", .0.display())]
    NoDumps(PathBuf),
    #[error("{} {problem}; choose another --out, or pass --overwrite to replace it", folder.display())]
    Occupied { folder: PathBuf, problem: String },
    #[error("every cell is invalid-input, so the results in {} stay as they were:\n  {}", folder.display(), causes.join("\n  "))]
    BadInput { folder: PathBuf, causes: Vec<String> },
    #[error("{}; or pass --allow-unused", .0.join("\n  "))]
    Unused(Vec<String>),
    #[error("the process ended with {0}, and no one cell is to blame; the same command resumes")]
    Died(std::process::ExitStatus),
    #[error("the run was stopped; its finished cells are kept")]
    Stopped,
    #[error("this takes one cell, and the matrix has {0}; give one value on each axis")]
    SeveralCells(usize),
    #[error(transparent)]
    Shader(#[from] crate::Failure),
    #[error("another genlab is writing to {}; wait for it, or choose another --out", .0.display())]
    Busy(PathBuf),
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error(
        "cannot store a row in {}: {cause}; the finished ones are safe, and the same command resumes from them",
        path.display()
    )]
    Journal { path: PathBuf, cause: io::ErrorKind },

    #[error("the shards do not add up to one run, so nothing was written:\n  {}", .0.join("\n  "))]
    Merge(Vec<String>),
    #[error("{0}")]
    Tuning(String),
    #[error("the start of the search has a wrong cell")]
    WrongStart(#[source] crate::Failure),
    #[error("cannot rebuild the test `{test}`")]
    Benchmark {
        test: String,
        #[source]
        cause: crate::Failure,
    },
    #[error("cannot start threads: {0}; try fewer --jobs")]
    Threads(String),
    #[error(transparent)]
    Report(#[from] genlab_reports::Error),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| Error::Io { action, path: path.to_owned(), cause }
    }
}
