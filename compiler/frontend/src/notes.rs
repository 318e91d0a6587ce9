//! What a shader's source says that its SPIR-V does not.

use std::collections::BTreeMap;

use crate::binary::Id;

/// The block in which glslang gathers the loose uniforms of OpenGL's dialect.
pub const DEFAULT_UNIFORM_BLOCK: &str = "gl_DefaultUniformBlock";

#[derive(Debug, Default)]
pub struct SourceNotes {
    /// For members of the [`DEFAULT_UNIFORM_BLOCK`], by name, the bits that their scalars start with.
    pub initialisers: BTreeMap<String, Vec<u32>>,
    /// Array types whose length is a specialization constant, each with the length that a copy of it assumes.
    pub copied_lengths: Vec<(Id, u32)>,
}
