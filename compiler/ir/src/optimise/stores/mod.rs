//! Keeps an element of a buffer or of shared memory in a register while it is updated.
//!
//! Both passes stop at barriers, fences, atomics and volatile accesses. They stop at loops too,
//! which may wait for another thread.

mod cells;
pub mod forward_stores;
pub mod overwritten_stores;
mod recent;
