//! The table of register policies and fixed budgets, against the best choice in hindsight.

use crate::statistics::{geometric_mean, mean};
use crate::table::{Cell, Table};
use crate::{Metric, Summary};

/// A choice within this factor of the best counts as good.
const NEAR: f64 = 1.03;

pub(super) fn table(summary: &Summary) -> (String, Table) {
    let comparison = &summary.common;
    let headings = ["n", "ratio", "low", "high", "worst", "within 3%", "threads", "spilling"];
    let mut table = Table::new(["configuration"], headings);
    let has_policy = comparison.compared().any(|entry| entry.configuration.grf.grfs().is_none());
    for entry in comparison.compared() {
        if !has_policy && !summary.study.register_steps.contains_key(&*entry.configuration.device) {
            continue;
        }
        let Some(ratios) = comparison.over_hindsight(entry) else { continue };
        let Some(estimate) = geometric_mean(ratios.iter().copied()) else { continue };
        let mut cells = vec![Cell::count(ratios.len())];
        cells.extend(estimate.cells());
        cells.push(Cell::Ratio(ratios.iter().map(|&(_, ratio)| ratio).fold(0.0, f64::max)));
        cells.push(Cell::count(ratios.iter().filter(|&&(_, ratio)| ratio <= NEAR).count()));
        cells.push(Cell::of(comparison.values(entry, &[Metric::ThreadsPerEu]).map(mean), |it| Cell::Real(it, 1)));
        let [.., spilling] = comparison.spill_cells(entry);
        cells.push(spilling);
        table.push([summary.study.label(entry.configuration, &summary.varying)], cells);
    }
    let caption = format!(
        "Geometric mean (ratio) and greatest (worst) of each shader's cycles over those of its own best fixed budget in \
         this run, on the same device and under the same strategies. Where a policy chooses the width, the best is of \
         any width. Threads is the mean that an EU holds. {} {}",
        comparison.interval_note(),
        comparison.scope()
    );
    (caption, table)
}
