//! Spreads a run over threads.
//!
//! Each thread takes one file at a time, so no more shaders are in memory than there are threads.
//! Within a shader the cells are parallel too, and a thread that finds no file left helps with
//! those. The order of the rows is that of the files and the plan, whichever thread made them.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

use genlab_corpus::ShaderFile;
use genlab_reports::Row;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cells::Cells;
use crate::{Error, Output, Plan};

/// Passes recurse over nested control flow. Only the pages that they touch take memory.
const STACK_BYTES: usize = 128 << 20;

/// How far a run is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    pub done: usize,
    /// It assumes one entry point in each file that has not been opened yet.
    pub total: usize,
    /// The row that has just been finished.
    pub row: &'a Row,
}

/// A run whose results have been written.
#[non_exhaustive]
pub struct Finished {
    pub rows: Vec<Row>,
    /// How many of them an earlier run had finished.
    pub resumed: usize,
    /// Whether different results were moved to [`PREVIOUS_FOLDER`](crate::PREVIOUS_FOLDER).
    pub replaced: bool,
}

/// Runs every cell that `output` does not hold yet, and writes the results there. `jobs` defaults
/// to the processors that this process may use.
pub fn run(
    files: &[ShaderFile],
    plan: &Plan,
    output: &Output,
    jobs: Option<NonZeroUsize>,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Finished, Error> {
    let cells = Cells::new(plan, files.len(), &output.journal, progress);
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < files.len());
    let shares = pool(jobs.map_or(0, NonZeroUsize::get))?.broadcast(|_| {
        let rows_of = |index: usize| Ok((index, cells.of_file(&files[index])?));
        let share: Result<Vec<_>, Error> = std::iter::from_fn(take).map(rows_of).collect();
        // After an error, the other threads take no more files.
        next.fetch_max(files.len(), Ordering::Relaxed);
        share
    });
    let mut by_file: Vec<_> = shares.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    by_file.sort_by_key(|&(index, _)| index);
    let rows: Vec<Row> = by_file.into_iter().flat_map(|(_, rows)| rows).collect();
    let replaced = output.publish(&rows)?;
    Ok(Finished { rows, resumed: cells.resumed(), replaced })
}

/// Runs `work` with the stack that a run gives its cells.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    Ok(pool(1)?.install(work))
}

/// Zero threads means rayon's default.
fn pool(threads: usize) -> Result<ThreadPool, Error> {
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    builder.thread_name(|index| format!("genlab-{index}")).build().map_err(|error| Error::Threads(error.to_string()))
}
