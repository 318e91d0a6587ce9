//! One entry point of a SPIR-V module to the IR.

pub fn import(
    _: &crate::binary::Binary,
    _: &str,
    _: &crate::Specialization,
) -> crate::error::Result<genlab_ir::Shader> {
    Err(crate::error::unsupported("importing, which is not written yet"))
}
