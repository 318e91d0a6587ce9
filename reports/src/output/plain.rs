//! `summary.txt`, which is also the text that a run ends with.

use std::fmt;

use itertools::Itertools;

use crate::comparison::SPILL_CODE;
use crate::findings::definitions;
use crate::lists::group_by;
use crate::table::{Cell, Table};
use crate::text::{counted, first_few, printable};
use crate::{Estimate, Key, Row, Status, Summary, Verdict, tables};

/// How many causes one shader lists for one status. A faulty strategy can give one for each cell.
const CAUSES_PER_SHADER: usize = 3;
const SHADERS_PER_HEADING: usize = 100;
const SHADERS_NAMED: usize = 8;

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
        let Summary { comparison, common, .. } = self;
        let Some(baseline) = common.baseline() else {
            return writeln!(f, "\nNothing is compared, because the baseline has no ok cell.");
        };
        // With one setting, an entry's counterpart is the baseline itself.
        let axes = &comparison.setting_axes;
        let against = (!axes.is_empty()).then(|| format!("vs {}", baseline.series));
        let differ = comparison.samples_differ();
        let others = ["ok", "cycles"].into_iter().chain(differ.then_some("n")).chain(against.as_deref());
        let labels = [comparison.noun].into_iter().chain(axes.iter().map(|axis| axis.name()));
        let mut table = Table::new(labels, others.chain(["low", "high", "spills", "fills", "spilling"]));
        for (entry, in_common) in comparison.entries.iter().zip(&common.entries) {
            let mut cells = vec![Cell::text(format!("{}/{}", entry.ok, entry.cells))];
            let ratio = common.baseline_for(in_common).and_then(|baseline| common.ratio(in_common, baseline));
            cells.extend(against.as_ref().map(|_| Cell::of(ratio, Cell::Ratio)));
            cells.extend(differ.then(|| Cell::count(entry.log_cycles.len())));
            cells.extend(comparison.estimate_cells(entry, comparison.counterpart(entry)));
            cells.extend(comparison.spill_cells(entry));
            let setting = axes.iter().map(|&axis| entry.configuration.value(axis));
            table.push([entry.series.clone()].into_iter().chain(setting), cells);
        }
        writeln!(f, "\n{table}")?;
        writeln!(f, "Baseline: {}", printable(&self.study.describe(baseline.configuration)))?;
        writeln!(
            f,
            "cycles: geometric mean of each shader's cycles per invocation over the baseline's; lower is better."
        )?;
        if let Some(against) = against {
            writeln!(f, "{}: the same, against that {} with all else equal.", printable(&against), comparison.noun)?;
        }
        writeln!(f, "low, high: the interval of the column before. {}", comparison.interval_note())?;
        writeln!(f, "spills, fills: total messages in the code. spilling: shaders that have any.")?;
        let (size, rule) = (common.size(), "those that are ok in every configuration compared, and not excluded");
        match differ {
            true => {
                writeln!(f, "cycles is over {size}: {rule}.\nThe rest is over the n that are so in the row's setting.")?
            }
            false => writeln!(f, "All over {size}: {rule}.")?,
        }
        self.exclusions(f)?;
        self.stability().map_or(Ok(()), |stability| writeln!(f, "{stability} See tables/sensitivity.md."))
    }

    fn exclusions(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |keys: &[&Key]| first_few(keys.iter().map(|key| printable(&key.shader_name())), SHADERS_NAMED);
        for alike in self.comparison.left_out_alike() {
            let (phrase, count) = (printable(&alike.phrase), counted(alike.shaders.len(), "shader"));
            writeln!(f, "Excluded {phrase}, {count}: {}", names(&alike.shaders))?;
        }
        self.comparison.notes().try_for_each(|note| writeln!(f, "{note}"))?;
        match &self.comparison.cold().iter().map(|row| &row.key).collect_vec()[..] {
            [] => Ok(()),
            cold => writeln!(f, "Cold, since their workloads have no repeats: {}", names(cold)),
        }
    }

    fn verdicts(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comparison = &self.comparison;
        let apart = !self.spilling_apart().is_empty();
        let headings = ["change", "verdict", "detectable %", "that spill", "change", "verdict", "detectable %"];
        let mut table = comparison.table(&headings[..if apart { 7 } else { 3 }]);
        let cells = |estimate: Estimate| {
            let [detectable, verdict] = estimate.verdict_cells();
            [Cell::Percent(100.0 * (estimate.ratio - 1.0)), verdict, detectable]
        };
        for contrast in &self.contrasts {
            let mut row = cells(contrast.estimate).to_vec();
            if let [_, Some(spilling)] = self.estimates(contrast.entry) {
                row.extend([Cell::count(spilling.shaders)].into_iter().chain(cells(spilling)));
            }
            row.resize(table.headings.len() - table.labels, Cell::Empty);
            comparison.add(&mut table, &comparison.entries[contrast.entry], row);
        }
        if !table.rows.is_empty() {
            writeln!(f, "\nCycles against {}:\n\n{table}\n{}", printable(comparison.reference()), definitions())?;
        }
        self.findings().iter().try_for_each(|(_, sentence)| writeln!(f, "{}", printable(sentence)))
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spills = |row: &&Row| SPILL_CODE.iter().any(|&it| row.metrics.get(it).is_some_and(|count| count > 0.0));
        let spilling = self.rows.iter().filter(|row| row.status == Status::Ok).filter(spills);
        writeln!(f, "{}", printable(&self.outcome()))?;
        writeln!(f, "Shaders that spill in some cell: {}", spilling.map(|row| row.key.shader_id()).unique().count())?;
        self.warnings().try_for_each(|warning| writeln!(f, "Warning: {}", printable(&warning)))?;
        self.causes(f, "Refused:", Verdict::Refused)?;
        self.causes(f, "Wrong:", Verdict::Wrong)?;
        self.configurations(f)?;
        self.verdicts(f)?;
        let Some(comparison) = &self.against_mesa else { return Ok(()) };
        writeln!(f, "\nAgainst Mesa, with as many registers:\n\n{}", tables::mesa(self).1)?;
        writeln!(f, "ratio: cycles per invocation over Mesa's. {}", comparison.interval_note())?;
        writeln!(
            f,
            "All over {}: those that ran in every row of this table, and are not excluded.",
            printable(&comparison.size())
        )?;
        for alike in comparison.left_out_alike() {
            let count = counted(alike.shaders.len(), "compute shader");
            writeln!(f, "That leaves out {count} {}.", printable(&alike.phrase))?;
        }
        writeln!(
            f,
            "Mesa has its own optimiser, and its output need not equal the reference: see `detail` in results.csv."
        )
    }
}
