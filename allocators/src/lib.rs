//! genlab's register allocators. They use only the backend's public interface, as an outside one would.

mod brw;
mod coloring;
mod eviction;
mod facts;
mod ilp;
mod linear_scan;
mod spill_all;
mod ssa;

use genlab_backend::strategy::{Allocator, Strategy};

/// Every allocator that comes with genlab.
pub fn builtin() -> Vec<Strategy<dyn Allocator>> {
    vec![
        coloring::strategy(),
        brw::strategy(),
        linear_scan::strategy(),
        ilp::strategy(),
        ssa::strategy(),
        spill_all::strategy(),
    ]
}
