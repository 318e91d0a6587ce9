//! Images.

/// The shape of an image, without its array layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dimension {
    /// A texel buffer: one row, no levels.
    Buffer,
    D1,
    D2,
    D3,
    /// Six square layers for each cube.
    Cube,
}
