//! Shaders are imported and interpreted, and their output is compared with values computed on the host.

mod arithmetic;
mod assemble;
mod bad_input;
#[cfg(feature = "glsl")]
mod control_flow;
mod files;
#[cfg(feature = "glsl")]
mod memory;
mod support;
#[cfg(feature = "glsl")]
mod vectors;
