//! What genlab does about each decoration of SPIR-V.

use spirv::{Decoration, LinkageType};

/// The name under which a decoration is refused, unless the importer honours it or may ignore it.
///
/// `words` are its number and its operands.
pub fn refusal(words: &[u32]) -> Option<String> {
    use Decoration::*;
    let (&number, operands) = words.split_first()?;
    match Decoration::from_u32(number) {
        // Honoured: layout, interface, arithmetic and access.
        Some(Block | BufferBlock | Offset | ArrayStride | MatrixStride | RowMajor | ColMajor) => None,
        Some(SpecId | DescriptorSet | Binding | BuiltIn | Location | Component | Index | Flat | NoPerspective) => None,
        Some(NoContraction | FPFastMathMode | FPRoundingMode | Invariant) => None,
        Some(NonWritable | Volatile | Coherent | Restrict) => None,
        // Permissions and promises, of which no use is made.
        Some(RelaxedPrecision | NoSignedWrap | NoUnsignedWrap | Uniform | UniformId | NonReadable) => None,
        Some(RestrictPointer | Alignment | AlignmentId | MaxByteOffset | MaxByteOffsetId) => None,
        // Assumed anyway: that writable memory may alias, and that an index may differ between lanes.
        Some(Aliased | AliasedPointer | NonUniform) => None,
        // A pixel has one sample, at its centre.
        Some(Centroid | Sample) => None,
        // For the pipeline around the shader, or for reflection. Emitting to a stream other than 0 is refused.
        Some(Stream | XfbBuffer | XfbStride | InputAttachmentIndex | GLSLShared | GLSLPacked) => None,
        Some(CounterBuffer | UserSemantic | UserTypeGOOGLE) => None,
        Some(LinkageAttributes) if operands.last() != Some(&(LinkageType::Import as u32)) => None,

        Some(LinkageAttributes) => Some("functions and variables that are defined in another module".into()),
        Some(PerVertexKHR) => Some("per-vertex inputs of fragment shaders".into()),
        Some(other) => Some(format!("the decoration {other:?}")),
        None => Some(format!("the decoration with the number {number}")),
    }
}
