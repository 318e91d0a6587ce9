//! SPIR-V, WGSL and GLSL to genlab's IR.
