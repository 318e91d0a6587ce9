//! genlab's register allocators. They use only the backend's public interface, as an outside one would.

mod spill_all;

use genlab_backend::strategy::{Allocator, Strategy};

/// Every allocator that comes with genlab.
pub fn builtin() -> Vec<Strategy<dyn Allocator>> {
    vec![spill_all::strategy()]
}
