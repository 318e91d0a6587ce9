//! Buffers, formats and sampling.

mod resources;
mod sampling;
