//! GLSL, through glslang: in Vulkan's dialect if the text is valid in it, and else in OpenGL's.

mod arrays;
mod bindings;
mod compile;
mod declarations;
mod dialect;
mod includes;
mod initialisers;
mod integers;
mod invariance;
mod lines;
mod locations;
mod messages;
mod prepare;
mod spec_constants;
mod versions;

pub use compile::{compile, preprocess};
