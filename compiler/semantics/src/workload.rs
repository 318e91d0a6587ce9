//! Everything that one run of a shader reads.

/// Where a resource is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    /// The index in an array of descriptors; 0 for a single one.
    pub element: u32,
}
