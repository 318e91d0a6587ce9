//! The traits that allocators and schedulers implement, and how they declare their parameters.

mod abandon;
mod allocator;
mod context;
mod family;
mod motion;
mod names;
mod parameters;
mod scheduler;
mod settings;

pub use abandon::{abandon, unless_abandoned};
pub use allocator::{AllocationError, Allocator};
pub use context::Context;
pub use family::{Configured, Strategy};
pub use names::intern;
pub use parameters::{Domain, Parameter, Setting};
pub use scheduler::{Motion, Orders, Scheduler};
pub(crate) use settings::is_name;
pub use settings::{Settings, SpecError};
