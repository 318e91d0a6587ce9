//! A testbed for register allocators and instruction schedulers on Intel Gen GPUs.
