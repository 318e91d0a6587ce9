//! How far a budget, or a policy that chooses one, is from each shader's best fixed budget.

use itertools::Itertools;

use super::{Comparison, Entry};
use crate::Row;

impl<'a> Comparison<'a> {
    /// Each shader, with its cycles in `entry` over its least in any fixed budget that was otherwise compiled alike.
    /// Where a policy chooses the width, the best of any width counts. `None` unless there are two budgets to choose from.
    ///
    /// The comparison must have one sample.
    pub(crate) fn over_hindsight(&self, entry: &Entry) -> Option<Vec<(&'a Row, f64)>> {
        use crate::schema::Axis::{Grf, Simd};
        let own = entry.configuration;
        let is_rival = |other: &&Entry| {
            let rival = other.configuration;
            let alike = if own.simd.lanes().is_some() { own.clone() } else { own.with(Simd, rival) };
            rival.grf.grfs().is_some() && alike.equal_but_for(rival, Grf)
        };
        let rivals = self.compared().filter(is_rival).collect_vec();
        if rivals.iter().map(|rival| &rival.configuration.grf).all_equal() {
            return None;
        }
        let ratio = |shader: usize| {
            let best = rivals.iter().map(|rival| rival.log_cycles[shader]).fold(f64::INFINITY, f64::min);
            (self.sample(entry).shaders[shader].row, (entry.log_cycles[shader] - best).exp())
        };
        Some((0..entry.log_cycles.len()).map(ratio).collect())
    }
}
