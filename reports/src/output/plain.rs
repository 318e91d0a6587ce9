//! `summary.txt`, which is also the text that a run ends with.

use std::fmt;

use itertools::Itertools;

use crate::comparison::{SPILL_CODE, by_reason};
use crate::lists::group_by;
use crate::table::{Cell, Table};
use crate::text::{counted, first_few, printable};
use crate::{Row, Status, Summary, Verdict, tables};

/// How many causes one shader lists for one status. A faulty strategy can give one for each cell.
const CAUSES_PER_SHADER: usize = 3;
const SHADERS_PER_HEADING: usize = 100;
const EXCLUSIONS_NAMED: usize = 8;

impl Summary<'_> {
    fn causes(&self, f: &mut fmt::Formatter<'_>, heading: &str, verdict: Verdict) -> fmt::Result {
        let failures = self.failures.iter().filter(|failure| failure.row.status.verdict() == verdict);
        let shaders = group_by(failures, |&failure| (failure.row.status, failure.row.key.shader_id()));
        if !shaders.is_empty() {
            writeln!(f, "\n{heading}")?;
        }
        for causes in shaders.iter().take(SHADERS_PER_HEADING) {
            for failure in causes.iter().take(CAUSES_PER_SHADER) {
                let (row, mut cells) = (failure.row, counted(failure.cells, "cell"));
                if verdict == Verdict::Wrong && !self.varying.is_empty() {
                    cells += &format!(", first with {}", self.describe(&row.key.configuration));
                }
                let line = format!("  {}: {} ({cells}): {}", row.status, row.key.shader_name(), failure.cause());
                writeln!(f, "{}", printable(&line))?;
            }
            if let more @ 1.. = causes.len().saturating_sub(CAUSES_PER_SHADER) {
                writeln!(f, "    and {} in results.csv", counted(more, "more cause"))?;
            }
        }
        match shaders.len().saturating_sub(SHADERS_PER_HEADING) {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more in tables/failures.csv"),
        }
    }

    fn configurations(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comparison = &self.comparison;
        let Some(baseline) = comparison.baseline() else {
            return writeln!(f, "\nNothing is compared, because the baseline has no ok cell.");
        };
        // With one setting, an entry's counterpart is the baseline itself.
        let axes = &comparison.setting_axes;
        let against = (!axes.is_empty()).then(|| format!("vs {}", baseline.series));
        let others = ["ok", "cycles"].into_iter().chain(against.as_deref());
        let labels = [comparison.noun].into_iter().chain(axes.iter().map(|axis| axis.name()));
        let mut table = Table::new(labels, others.chain(["low", "high", "spills", "fills", "spilling"]));
        for entry in &comparison.entries {
            let mut cells = vec![Cell::text(format!("{}/{}", entry.ok, entry.cells))];
            cells.extend(against.as_ref().map(|_| Cell::of(comparison.ratio(entry, baseline), Cell::Ratio)));
            cells.extend(comparison.estimate_cells(entry, comparison.counterpart(entry)));
            cells.extend(comparison.spill_cells(entry));
            let setting = axes.iter().map(|&axis| entry.configuration.value(axis));
            table.push([entry.series.clone()].into_iter().chain(setting), cells);
        }
        writeln!(f, "\n{table}")?;
        writeln!(f, "Baseline: {}", printable(&baseline.configuration.to_string()))?;
        writeln!(
            f,
            "cycles: geometric mean of each shader's cycles per invocation over the baseline's; lower is better."
        )?;
        if let Some(against) = against {
            writeln!(f, "{}: the same, against that {} with all else equal.", printable(&against), comparison.noun)?;
        }
        writeln!(f, "low, high: the interval of the column before. {}", comparison.interval_note())?;
        writeln!(f, "spills, fills: total messages in the code. spilling: shaders that have any.")?;
        writeln!(
            f,
            "All over {}: those that are ok in every configuration compared, and not excluded.",
            comparison.sample()
        )?;
        self.exclusions(f)?;
        self.stability().map_or(Ok(()), |stability| writeln!(f, "{stability} See tables/sensitivity.md."))
    }

    fn exclusions(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (reason, shaders) in by_reason(&self.comparison.excluded) {
            let names = first_few(shaders.iter().map(|key| printable(&key.shader_name())), EXCLUSIONS_NAMED);
            writeln!(f, "Excluded {reason}, {}: {names}", counted(shaders.len(), "shader"))?;
        }
        self.comparison.notes().try_for_each(|note| writeln!(f, "{note}"))
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spills = |row: &&Row| SPILL_CODE.iter().any(|&it| row.metrics.get(it).is_some_and(|count| count > 0.0));
        let spilling = self.rows.iter().filter(|row| row.status == Status::Ok).filter(spills);
        writeln!(f, "{}", self.outcome())?;
        writeln!(f, "Shaders that spill in some cell: {}", spilling.map(|row| row.key.shader_id()).unique().count())?;
        self.warnings().try_for_each(|warning| writeln!(f, "Warning: {}", printable(&warning)))?;
        self.causes(f, "Refused:", Verdict::Refused)?;
        self.causes(f, "Wrong:", Verdict::Wrong)?;
        self.configurations(f)?;
        let Some(comparison) = &self.against_mesa else { return Ok(()) };
        writeln!(f, "\nAgainst Mesa, with as many registers:\n\n{}", tables::mesa(self).1)?;
        writeln!(f, "ratio: cycles per invocation over Mesa's. {}", comparison.interval_note())?;
        writeln!(
            f,
            "All over {}: those that ran in every row of this table, and are not excluded.",
            comparison.sample()
        )?;
        for (reason, shaders) in by_reason(&comparison.excluded) {
            writeln!(f, "That leaves out {} {reason}.", counted(shaders.len(), "compute shader"))?;
        }
        writeln!(
            f,
            "Mesa has its own optimiser, and its output need not equal the reference: see `detail` in results.csv."
        )
    }
}
