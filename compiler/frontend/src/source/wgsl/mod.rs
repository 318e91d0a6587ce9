//! WGSL, through naga. What the language allows and naga does not is reworded first, in the text or in naga's IR.

mod handles;
mod module;
mod pointers;
mod refusal;
mod returns;
mod reword;

pub use module::Wgsl;
