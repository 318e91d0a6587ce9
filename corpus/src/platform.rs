//! Where genlab keeps what it can make again.

use std::path::PathBuf;

use etcetera::BaseStrategy;
use genlab_workloads::WorkloadCache;

/// `genlab/NAME` in the platform's cache folder. `None` if the user has no home.
pub fn cache_folder(name: &str) -> Option<PathBuf> {
    Some(etcetera::base_strategy::choose_native_strategy().ok()?.cache_dir().join("genlab").join(name))
}

/// The cache in `$GENLAB_WORKLOAD_CACHE`, or else in the platform's cache folder. There is none if the variable is empty,
/// or the user has no home.
pub fn user_workload_cache() -> Option<WorkloadCache> {
    match std::env::var_os("GENLAB_WORKLOAD_CACHE") {
        Some(folder) => (!folder.is_empty()).then(|| WorkloadCache::new(folder)),
        None => cache_folder("workloads").map(WorkloadCache::new),
    }
}
