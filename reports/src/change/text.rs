//! The helped and HURT summary.
//!
//! It has `report.py`'s form without its blind spots: a rise from zero is counted as such and never as 0%, programs
//! whose loops changed are kept, and intervals are clustered by suite.

use std::fmt;

use itertools::Itertools;

use super::Change;
use super::pair::Measured;
use crate::lists::group_by;
use crate::schema::{Axis, own_configurations, varying};
use crate::statistics::{mean, median};
use crate::table::{Cell, Table};
use crate::text::{counted, printable, short};
use crate::{Estimate, Metric, Row};

/// The ratios of these have a mean.
const NEVER_ZERO: [Metric; 2] = [Metric::Instructions, Metric::Cycles];
const OFTEN_ZERO: [Metric; 4] = [Metric::Spills, Metric::Fills, Metric::Sends, Metric::Loops];
const MOST_REGRESSIONS: usize = 5;
const MOST_NAMED: usize = 20;

impl Measured<'_> {
    fn is_helped(&self) -> bool {
        self.after < self.before
    }

    fn is_hurt(&self) -> bool {
        self.after > self.before
    }
}

fn percent(ratio: f64) -> String {
    format!("{:+.2}%", 100.0 * (ratio - 1.0))
}

/// `600 -> 630 (+5.00%)`, of the sums over these programs.
fn totals<'p>(programs: impl IntoIterator<Item = &'p Measured<'p>>) -> String {
    let (before, after) = programs.into_iter().fold((0.0, 0.0), |sums, it| (sums.0 + it.before, sums.1 + it.after));
    let change = if before > 0.0 { format!(" ({})", percent(after / before)) } else { String::new() };
    format!("{} -> {}{change}", short(before, 1), short(after, 1))
}

fn write_counts(f: &mut fmt::Formatter<'_>, name: &str, programs: &[Measured]) -> fmt::Result {
    let [helped, hurt] =
        [Measured::is_helped, Measured::is_hurt].map(|test| programs.iter().filter(|it| test(it)).count());
    writeln!(f, "\ntotal {name} in shared programs: {}", totals(programs))?;
    writeln!(f, "{name} in affected programs: {}", totals(programs.iter().filter(|it| it.before != it.after)))?;
    writeln!(f, "helped: {helped}\nHURT: {hurt}")
}

fn write_zeros(f: &mut fmt::Formatter<'_>, programs: &[Measured]) -> fmt::Result {
    let from_zero = programs.iter().filter(|it| it.is_hurt() && it.before == 0.0).count();
    let to_zero = programs.iter().filter(|it| it.is_helped() && it.after == 0.0).count();
    writeln!(f, "0 to N: {from_zero}\nN to 0: {to_zero}")
}

fn write_spread(f: &mut fmt::Formatter<'_>, label: &str, values: Vec<f64>, unit: &str) -> fmt::Result {
    let (Some(least), Some(most)) = (values.iter().copied().reduce(f64::min), values.iter().copied().reduce(f64::max))
    else {
        return Ok(());
    };
    let [least, most, mean, median] =
        [least, most, mean(values.iter().copied()), median(values)].map(|it| short(it, 2) + unit);
    writeln!(f, "{label} min: {least} max: {most} mean: {mean} median: {median}")
}

/// How large the changes are, among the helped and among the hurt.
fn write_sizes(f: &mut fmt::Formatter<'_>, programs: &[Measured]) -> fmt::Result {
    for (label, test) in ["helped", "HURT"].into_iter().zip([Measured::is_helped, Measured::is_hurt]) {
        let sizes = || programs.iter().filter(|it| test(it)).map(|it| ((it.after - it.before).abs(), it.before));
        write_spread(f, &format!("{label} stats (abs)"), sizes().map(|(size, _)| size).collect(), "")?;
        write_spread(
            f,
            &format!("{label} stats (rel)"),
            sizes().map(|(size, before)| 100.0 * size / before).collect(),
            "%",
        )?;
    }
    Ok(())
}

fn write_estimate(f: &mut fmt::Formatter<'_>, name: &str, estimate: Estimate) -> fmt::Result {
    writeln!(f, "geometric mean over {}: {}", counted(estimate.shaders, "shader"), percent(estimate.ratio))?;
    let Some((low, high)) = estimate.interval else {
        let unit = if estimate.shaders == 1 { "shader" } else { "suite" };
        return writeln!(f, "Inconclusive result (one {unit} has no interval).");
    };
    writeln!(f, "95% confidence interval for {name} %-change: {} {}", percent(low), percent(high))?;
    let subject = name[..1].to_uppercase() + &name[1..];
    match (high < 1.0, low > 1.0) {
        (true, _) => writeln!(f, "{subject} are helped."),
        (_, true) => writeln!(f, "{subject} are HURT."),
        _ => writeln!(f, "Inconclusive result (the interval includes 0)."),
    }
}

/// A change, with what several parts of its text need.
struct Text<'a> {
    change: &'a Change<'a>,
    /// How many suites have a program that ran in both.
    suites: usize,
    /// Those that tell the later run's configurations apart.
    axes: Vec<Axis>,
}

impl Text<'_> {
    fn measured(&self, metric: Metric) -> Vec<Measured<'_>> {
        self.change.pairs.iter().filter_map(|pair| pair.measure(metric)).collect()
    }

    fn estimate<'p>(&self, programs: impl IntoIterator<Item = &'p Measured<'p>>) -> Option<Estimate> {
        let logs = programs.into_iter().map(|it| (it.rows[0], it.log_ratio));
        Some(Estimate::of_cells(logs)?.in_run_of(self.suites))
    }

    fn label(&self, row: &Row) -> String {
        row.key.configuration.label(&self.axes)
    }

    fn name(&self, row: &Row) -> String {
        let shader = row.key.shader_name();
        printable(&if self.axes.is_empty() { shader } else { format!("{shader} ({})", self.label(row)) })
    }

    fn write_scope(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let change = self.change;
        change.differences().iter().try_for_each(|difference| writeln!(f, "{}", printable(difference)))?;
        change.warnings().iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))?;
        let shaders = change.pairs.iter().map(|pair| pair.first()[0].key.shader_id()).unique().count();
        let (programs, shaders) = (counted(change.pairs.len(), "program"), counted(shaders, "shader"));
        writeln!(
            f,
            "{programs} ran in both, of {shaders} in {}. Cycles are simulated.",
            counted(self.suites, "suite")
        )?;
        for (count, reason) in [
            (change.failed_in_both, "failing in both"),
            (change.one_width, "having only SIMD8"),
            (change.copies, "being a copy of another"),
        ] {
            if count > 0 {
                writeln!(f, "Left out for {reason}: {}.", counted(count, "program"))?;
            }
        }
        writeln!(f, "{}", Estimate::interval_note(self.suites))
    }

    fn write_metric(&self, f: &mut fmt::Formatter<'_>, metric: Metric) -> fmt::Result {
        let programs = self.measured(metric);
        if programs.is_empty() {
            return Ok(());
        }
        write_counts(f, metric.name(), &programs)?;
        if programs.iter().all(|it| it.before == it.after) {
            return Ok(());
        }
        if OFTEN_ZERO.contains(&metric) {
            return write_zeros(f, &programs);
        }
        write_sizes(f, &programs)?;
        self.estimate(&programs).map_or(Ok(()), |estimate| write_estimate(f, metric.name(), estimate))
    }

    fn write_lost(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Change { lost, gained, .. } = self.change;
        writeln!(f, "\nLOST:   {}\nGAINED: {}", lost.len(), gained.len())?;
        for row in lost.iter().take(MOST_NAMED) {
            writeln!(f, "  lost {}: {}", self.name(row), row.status)?;
        }
        match lost.len().saturating_sub(MOST_NAMED) {
            0 => Ok(()),
            more => writeln!(f, "  and {more} more"),
        }
    }

    /// The pooled figures would hide which configuration changed.
    fn write_configurations(&self, f: &mut fmt::Formatter<'_>, cycles: &[Measured]) -> fmt::Result {
        let groups = group_by(cycles, |it| self.label(it.rows[1]));
        if groups.len() < 2 {
            return Ok(());
        }
        let mut table = Table::new(["configuration"], ["n", "helped", "HURT", "cycles", "low", "high"]);
        for same in groups {
            let [helped, hurt] =
                [Measured::is_helped, Measured::is_hurt].map(|test| same.iter().filter(|it| test(it)).count());
            let estimate = self.estimate(same.iter().copied());
            let mut cells = [same.len(), helped, hurt].map(Cell::count).to_vec();
            cells.push(Cell::of(estimate.map(|it| it.ratio), Cell::Ratio));
            cells.extend(Cell::interval(estimate.and_then(|it| it.interval)));
            table.push([self.label(same[0].rows[1])], cells);
        }
        writeln!(f, "\nCycles after over before, by configuration:\n{}", table.to_string().trim_end())
    }

    fn write_regressions(&self, f: &mut fmt::Formatter<'_>, mut cycles: Vec<Measured>) -> fmt::Result {
        cycles.retain(Measured::is_hurt);
        cycles.sort_by(|a, b| (b.after / b.before).total_cmp(&(a.after / a.before)));
        let [theirs, ours] = self.change.sides.map(|side| &side.study);
        if !cycles.is_empty() {
            writeln!(f, "\nWorst regressions in cycles. {}", ours.command_note())?;
        }
        for program in cycles.iter().take(MOST_REGRESSIONS) {
            let [before, after] = program.rows;
            writeln!(f, "  {}: {}", self.name(after), totals([program]))?;
            if !after.key.configuration.is_mesa() {
                let other =
                    Some(&before.key.configuration).filter(|it| !it.is_mesa()).unwrap_or(&after.key.configuration);
                writeln!(f, "    {}", printable(&ours.explain(&after.key, (theirs, other))))?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suites = self.pairs.iter().map(|pair| &pair.first()[0].key.suite).unique().count();
        let text = Text { change: self, suites, axes: varying(&own_configurations(self.sides[1].rows.iter())) };
        text.write_scope(f)?;
        NEVER_ZERO.into_iter().chain(OFTEN_ZERO).try_for_each(|metric| text.write_metric(f, metric))?;
        text.write_lost(f)?;
        let cycles = text.measured(Metric::Cycles);
        text.write_configurations(f, &cycles)?;
        text.write_regressions(f, cycles)
    }
}
