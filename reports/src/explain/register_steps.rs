//! What each register step costs in threads, and what it saves in spills.

use super::Explanation;
use crate::table::{Cell, Table};
use crate::{Metric, Metrics};

impl Explanation {
    /// Losses and savings are against the smallest step that gives code. It has no rows on a device with one step.
    pub(super) fn register_table(&self) -> Table {
        let headings =
            ["threads", "threads lost", "spills + fills", "saved", "executed fills", "estimated cycles", "cycles"];
        let mut table = Table::new(["registers"], headings);
        let first = self.register_steps.iter().find_map(|step| step.outcome.as_ref().ok());
        let threads = |it: &Metrics| it.get(Metric::ThreadsPerEu);
        let messages = |it: &Metrics| Some(it.get(Metric::Spills)? + it.get(Metric::Fills)?);
        for step in &self.register_steps {
            let cells = match &step.outcome {
                Ok(own) => {
                    let fall = |value: &dyn Fn(&Metrics) -> Option<f64>| Some(value(first?)? - value(own)?);
                    let shares = [threads(own), fall(&threads)].map(|it| Cell::of(it, |it| Cell::Real(it, 1)));
                    let rest = [Metric::ExecutedFills, Metric::EstimatedCycles, Metric::Cycles].map(|it| own.get(it));
                    let counts = [messages(own), fall(&messages)].into_iter().chain(rest);
                    shares.into_iter().chain(counts.map(|it| Cell::of(it.map(f64::round), Cell::Count))).collect()
                }
                Err(status) => [vec![Cell::Empty; headings.len() - 1], vec![Cell::text(status)]].concat(),
            };
            table.push([step.grfs], cells);
        }
        table
    }
}
