//! What shader operations mean.
//!
//! The reference interpreter and the simulator must agree bit for bit, so everything that a
//! specification leaves open is fixed here, once, in portable code.

mod atomic;
pub mod float;
mod format;
mod image;
mod op;
mod workload;

pub use atomic::AtomicOp;
pub use format::{Format, Numeric};
pub use image::Dimension;
pub use op::{FALSE, Op, TRUE};
pub use workload::Binding;
