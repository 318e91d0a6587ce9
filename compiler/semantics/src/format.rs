//! Texel formats.

/// How a shader reads a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Numeric {
    Float,
    Signed,
    Unsigned,
}

/// The storage formats of Vulkan's core profile, named as in GLSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    R8,
    Rg8,
    Rgba8,
    R8Snorm,
    Rg8Snorm,
    Rgba8Snorm,
    R8Ui,
    Rg8Ui,
    Rgba8Ui,
    R8I,
    Rg8I,
    Rgba8I,
    R16,
    Rg16,
    Rgba16,
    R16Snorm,
    Rg16Snorm,
    Rgba16Snorm,
    R16Ui,
    Rg16Ui,
    Rgba16Ui,
    R16I,
    Rg16I,
    Rgba16I,
    R16F,
    Rg16F,
    Rgba16F,
    R32Ui,
    Rg32Ui,
    Rgba32Ui,
    R32I,
    Rg32I,
    Rgba32I,
    R32F,
    Rg32F,
    Rgba32F,
    Rgb10A2,
    Rgb10A2Ui,
    R11FG11FB10F,
}
