//! The size of a generated problem, and how often each construct occurs in it.

/// What a generated problem is like.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shape {
    /// About how many instructions it has.
    pub instructions: usize,
    /// About how many values are live.
    pub live: usize,
    /// The budget, from 4 to 256, split between the bottom and the top of the file. Slot 0 is always reserved.
    pub slots: usize,
    /// The chance that a statement is an `if` or a loop.
    pub control: f64,
    /// The chance that a statement is a load or a store.
    pub messages: f64,
    /// The most values in a tuple.
    pub longest_tuple: usize,
    /// The chance of each rarer constraint: an early clobber, a narrow `within`, a change of reservations.
    pub quirks: f64,
}

impl Shape {
    /// Moderate control flow and constraints.
    pub fn new(instructions: usize, live: usize, slots: usize) -> Self {
        Shape { instructions, live, slots, control: 0.04, messages: 0.15, longest_tuple: 4, quirks: 0.03 }
    }
}
