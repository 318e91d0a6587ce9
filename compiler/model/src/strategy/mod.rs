//! The traits that allocators and schedulers implement, and how they declare their parameters.

mod allocator;
mod context;
mod family;
mod motion;
mod parameters;
mod scheduler;
mod settings;

pub use allocator::{AllocationError, Allocator};
pub use context::Context;
pub use family::{Configured, Strategy};
pub use parameters::{Domain, Parameter, Setting};
pub use scheduler::{Motion, Orders, Scheduler};
pub use settings::{Settings, SpecError};
