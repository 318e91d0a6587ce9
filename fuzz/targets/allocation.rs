//! Any bytes as an external allocator's answer: what is read can be checked, and reads back once written.

#![no_main]

use std::fs;
use std::hint::black_box;
use std::sync::LazyLock;

use genlab_model::check::check;
use genlab_model::exchange::{read_allocation, read_problem, write_allocation};
use genlab_model::problem::Problem;

/// The problems that the seeds answer.
static PROBLEMS: LazyLock<Vec<Problem>> = LazyLock::new(|| {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/problems")).expect("run fuzz/seed first");
    files.map(|file| read_problem(&fs::read(file.unwrap().path()).unwrap()).unwrap().0).collect()
});

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let Ok(allocation) = read_allocation(json) else { return };
    for problem in PROBLEMS.iter() {
        black_box(check(problem, &allocation).map_err(|error| error.to_string())).ok();
    }
    let again = read_allocation(write_allocation(&allocation).as_bytes()).expect("a written allocation is read");
    assert_eq!((again.operands, again.edits), (allocation.operands, allocation.edits));
});
