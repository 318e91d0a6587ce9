//! The groups that columns fall into.

/// A run of related columns. The files have them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Group {
    Key,
    Identity,
    Outcome,
    Code,
    Spills,
    Pressure,
    Executed,
    Solver,
    /// CPU times, which `results.csv` leaves out so that it repeats exactly.
    Timing,
}
