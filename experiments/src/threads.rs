//! The threads that cells run on.

use std::num::NonZeroUsize;

use genlab_model::cpu;
use rayon::iter::{IndexedParallelIterator, IntoParallelRefIterator, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Error;

/// Passes recurse over nested control flow. Only the pages that they touch take memory.
const STACK_BYTES: usize = 128 << 20;
/// What Slurm allows a job, which on many clusters nothing enforces.
const ALLOWANCES: [&str; 2] = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"];

/// Maps in parallel. Any idle thread can take any item, since one may cost as much as all the others.
pub(crate) fn each<'a, T: Sync, U: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> Result<U, Error> + Send + Sync,
) -> Result<Vec<U>, Error> {
    // A strategy that uses rayon too runs other cells while it waits, and must not be charged for them.
    items.par_iter().with_max_len(1).map(|item| cpu::apart(|| work(item))).collect()
}

/// Runs `work` with the stack that a run gives its cells.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    Ok(pool(Some(NonZeroUsize::MIN))?.install(work))
}

pub(crate) fn pool(jobs: Option<NonZeroUsize>) -> Result<ThreadPool, Error> {
    let allowance = ALLOWANCES.iter().find_map(|name| std::env::var(name).ok()?.parse::<NonZeroUsize>().ok());
    let available = std::thread::available_parallelism().ok();
    let threads = jobs.or(allowance.into_iter().chain(available).min()).map_or(1, NonZeroUsize::get);
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    builder.thread_name(|index| format!("genlab-{index}")).build().map_err(|error| Error::Threads(error.to_string()))
}
