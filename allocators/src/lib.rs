//! genlab's register allocators.
