//! What shader operations mean.
//!
//! The reference interpreter and the simulator must agree bit for bit, so everything that a
//! specification leaves open is fixed here, once, in portable code.

mod atomic;
mod buffer;
pub mod float;
mod format;
mod image;
mod op;
mod sample;
mod workload;

pub use atomic::AtomicOp;
pub use buffer::Buffer;
pub use format::{Format, Numeric, UnknownFormat};
pub use image::{Dimension, Image, ImageError, ImageShape};
pub use op::{FALSE, Op, TRUE};
pub use sample::{Filter, Sampler, Wrap};
pub use workload::{Binding, Resources, Workload};
