//! What the search ends with.

use std::num::NonZeroU32;

use genlab_diagnostics::document::Complaint;
use genlab_ir::Fault;
use genlab_semantics::{ImageError, Workload};

use crate::MAX_BYTES;
use crate::scene::Scene;

/// A workload, and how the shader ran on it at SIMD32.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Found {
    pub workload: Workload,
    /// How often it runs in a steady state. `None` is once, on an idle device.
    pub repeats: Option<NonZeroU32>,
    /// The share of the shader's instructions that ran.
    pub coverage: f64,
    /// The share of the invocations that ran an instruction, averaged over the instructions.
    pub activity: f64,
    /// The share of sampled memory accesses that were in bounds.
    pub in_bounds: f64,
    /// The share of a draw's vertices, primitives or covered pixels whose outputs were written and finite.
    pub finite_outputs: Option<f64>,
    /// The instructions that all invocations ran, together.
    pub lane_steps: u64,
    /// How many candidates were tried.
    pub trials: u32,
    /// What the draw was made from.
    pub(super) scene: Scene,
    /// The threads of the dispatch or draw at the greatest width, unless the user gave it.
    pub(super) searched_threads: Option<NonZeroU32>,
}

impl Found {
    /// The `workload_hash` of result files.
    pub fn hash(&self) -> String {
        crate::hash::workload_hash(&self.workload, self.repeats)
    }
}

/// Why a shader has no workload.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WorkloadError {
    #[error("the shader's buffers and images need {0} bytes, above the limit of {MAX_BYTES} for a generated workload")]
    MemoryLimit(u64),
    #[error("the shader declares an image that cannot exist: {0}")]
    Image(#[from] ImageError),
    #[error("no input that was tried ran to the end; with the last, {0}")]
    NeverRan(#[from] Fault),
    #[error("cannot read {file}: {cause}")]
    Unreadable { file: String, cause: String },
    #[error("{file}, {complaint}")]
    #[non_exhaustive]
    File { file: String, complaint: Complaint },
}

impl WorkloadError {
    /// Whether the shader is too large or too slow, rather than wrong.
    pub fn is_limit(&self) -> bool {
        matches!(
            self,
            Self::MemoryLimit(_) | Self::NeverRan(Fault::StepLimit(_) | Fault::MemoryLimit(_) | Fault::OutputLimit(_))
        )
    }
}
