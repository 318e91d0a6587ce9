//! Functional execution: what a kernel computes.
//!
//! [`program`] decodes the code once, [`dispatch`] starts the threads, and [`run`] takes each through
//! its instructions. Arithmetic is defined by [`lanewise`], and [`vector`] is its fast path. Branches
//! are in [`flow`], and all that a `send` does is in [`message`].
//!
//! Each lane has a resume address, so structured branches, goto and join, halt and jmpi can be mixed.
//!
//! IGC's kernels give the right results only if the following hold. Mesa's code depends on none of them.
//!
//! - The first half of an instruction may overwrite what the second reads, so all sources are read first.
//! - Bit 28 of an address in shared memory is ignored. That is simulated only under the option tagged_shared, since the
//!   reference takes such an address to be out of bounds. Which other bits are ignored is unknown.
//! - Scratch also has 32-bit stateless addresses, from the base in r0.5.
//! - smov is a mov in the lanes that its second source names. It stores to a register array that is indexed per lane.
//! - n0 may be cleared before a barrier is signalled, to no effect.

mod arithmetic;
mod dispatch;
mod draw;
mod enable;
mod flow;
mod halves;
mod idle_arms;
mod input;
mod integer;
mod lanewise;
mod loops;
mod memory;
mod message;
mod number;
mod operation;
mod payload;
mod products;
mod program;
mod registers;
mod rounding;
mod run;
mod sample_map;
mod thread;
mod vector;
mod watch;

pub(crate) use dispatch::Dispatch;
pub(crate) use program::Program;
