//! Which tables a report has, and what each says. One with no rows is left out.

mod benchmarks;
mod occupancy;

use itertools::Itertools;

use crate::comparison::{Contrast, ControlEffect, Exclusion, PREDICTORS, Reason};
use crate::findings::definitions;
use crate::lists::group_by;
use crate::schema::Axis;
use crate::statistics::{MARGIN_PERCENT, mean, median};
use crate::table::{Cell, Table};
use crate::{Comparison, Metric, SolverStatus, Summary};

/// A table with what a reader needs to understand it.
pub(crate) struct CaptionedTable {
    /// Of its files.
    pub name: &'static str,
    pub title: &'static str,
    pub caption: String,
    pub table: Table,
}

type Maker = fn(&Summary) -> (String, Table);

pub(crate) const FAILURES: &str = "failures";

/// The name, the title and the maker of each.
pub(crate) const ALL: [(&str, &str, Maker); 17] = [
    ("cycles", "Cycles", |it| cycles(&it.comparison, &it.contrasts, "")),
    ("cycles-spilling", "Cycles of the shaders that spill", |it| {
        let subset = "Each row has only the n shaders that spill on either of its sides, out of these:";
        cycles(&it.comparison, it.spilling_apart(), subset)
    }),
    ("controls", "Controls", controls),
    ("benchmarks", "Cycles of each benchmark", benchmarks::table),
    ("occupancy", "Budgets and policies against the best choice", occupancy::table),
    ("spills", "Spills", spills),
    ("totals", "Totals", totals),
    ("leave-one-out", "Leaving out each suite", leave_one_out),
    ("suites", "Cycles by suite", suites),
    ("sensitivity", "Sensitivity of the ranking", sensitivity),
    ("predictors", "What predicts cycles", predictions),
    ("compile-time", "Compile time", compile_time),
    ("solver", "How far the solver got", solver),
    ("mesa", "Against Mesa", mesa),
    ("cold", "Shaders that are timed cold", cold),
    ("excluded", "Excluded shaders", excluded),
    (FAILURES, "Failures", failures),
];

pub(crate) fn all(summary: &Summary) -> Vec<CaptionedTable> {
    let captioned = |(name, title, make): (_, _, Maker)| {
        let (caption, table) = make(summary);
        (!table.rows.is_empty()).then_some(CaptionedTable { name, title, caption, table })
    };
    ALL.into_iter().filter_map(captioned).collect()
}

fn cycles(comparison: &Comparison, contrasts: &[Contrast], subset: &str) -> (String, Table) {
    let headings = ["n", "ratio", "low", "high", "median", "wins", "ties", "losses", "p shaders", "p suites"];
    let mut table = comparison.table(&[&headings[..], &["detectable", "verdict"]].concat());
    for Contrast { entry, estimate, median, record, p_values, .. } in contrasts {
        let mut cells = vec![Cell::count(estimate.shaders)];
        cells.extend(estimate.cells());
        cells.push(Cell::Ratio(*median));
        cells.extend(record.map(Cell::count));
        let tests = p_values.iter().zip([estimate.programs, estimate.suites]);
        cells.extend(tests.map(|(&p, units)| if units > 1 { Cell::PValue(p) } else { Cell::Empty }));
        cells.extend(estimate.verdict_cells());
        comparison.add(&mut table, &comparison.entries[*entry], cells);
    }
    // The least p that the test can give, which is when every suite goes the same way.
    let least = 2.0 * contrasts.len() as f64 / 2f64.powf(comparison.suites() as f64);
    let power = if least > 0.05 { " (and needs more suites than these to reach 0.05)" } else { "" };
    let caption = format!(
        "Geometric mean (ratio) and median of each shader's {}. {} A tie is within {MARGIN_PERCENT}%. p is from \
         Wilcoxon's signed-rank test with Holm's correction over the rows: over shaders, which takes all but \
         variants as independent, and over the suites' means, which does not{power}. {} {}",
        comparison.ratio_note(),
        comparison.interval_note(),
        definitions(),
        format!("{subset} {}", comparison.scope()).trim_start(),
    );
    (caption, table)
}

fn controls(Summary { comparison, common, controls, .. }: &Summary) -> (String, Table) {
    let mut table = comparison.table(&["against", "n", "ratio", "low", "high", "detectable", "verdict"]);
    for ControlEffect { entry, against, estimate, .. } in controls {
        let (entry, against) = (&comparison.entries[*entry], &comparison.entries[*against]);
        let name = if entry.setting == against.setting { against.series.clone() } else { against.name() };
        let cells = [Cell::Text(name), Cell::count(estimate.shaders)].into_iter().chain(estimate.cells());
        comparison.add(&mut table, entry, cells.chain(estimate.verdict_cells()));
    }
    let scope = if comparison.setting_axes.contains(&Axis::Device) { common } else { comparison }.scope();
    let caption = format!(
        "Geometric mean of each control's cycles per invocation over those of the configuration that it otherwise \
         equals. Random eviction shows how much the choice of victims matters, and a device with free spills and fills \
         how much of the time they take. {} {scope}",
        comparison.interval_note()
    );
    (caption, table)
}

fn predictions(Summary { comparison, predictions, .. }: &Summary) -> (String, Table) {
    let known = |&column: &usize| predictions.iter().any(|it| it.correlations[column].is_some());
    let columns = (0..PREDICTORS.len()).filter(known).collect_vec();
    let mut table =
        comparison.table(&["n"].into_iter().chain(columns.iter().map(|&it| PREDICTORS[it].name())).collect_vec());
    for prediction in predictions {
        let entry = prediction.entry.map(|index| &comparison.entries[index]);
        let labels = entry.map_or(comparison.labels("all", "all"), |it| comparison.labels(&it.setting, &it.series));
        let cells = columns.iter().map(|&column| Cell::of(prediction.correlations[column], |it| Cell::Real(it, 2)));
        table.push(labels, [Cell::count(prediction.pairs)].into_iter().chain(cells));
    }
    let caption = format!(
        "Spearman's rank correlation of a shader's relative change in cycles, from {} to another allocator, with its \
         change in each column; 1 is a perfect guide. The last row pools all but spill-all and the controls. Each row has \
         only the n pairs that spill on either side, at one width, out of these: {}",
        comparison.reference(),
        comparison.scope()
    );
    (caption, table)
}

fn cold(Summary { comparison, .. }: &Summary) -> (String, Table) {
    let mut table = Table::new(["shader"], ["invocations"]);
    for row in comparison.cold() {
        table.push([row.key.shader_name()], [Cell::of(row.metrics.get(Metric::Invocations), Cell::Count)]);
    }
    let caption = "Their workloads have no repeats, so they run once on an idle subslice with cold caches, and their \
                   cycles include the start and the tail. All others are timed in a steady state.";
    (caption.to_owned(), table)
}

fn spills(Summary { comparison, .. }: &Summary) -> (String, Table) {
    let mut table =
        comparison.table(&["spills", "fills", "spilling", "0 to N", "N to 0", "bytes per lane", "executed"]);
    for entry in comparison.settings().concat() {
        let other = comparison.counterpart(entry).filter(|other| other.series != entry.series);
        let sides = other.and_then(|other| comparison.spilling(other)).zip(comparison.spilling(entry));
        let changes = [(false, true), (true, false)].map(|change| match &sides {
            Some((before, after)) => Cell::count(before.iter().zip(after).filter(|&(&a, &b)| (a, b) == change).count()),
            None => Cell::Empty,
        });
        let bytes = comparison.total_per_lane(entry, &[Metric::SpillBytes, Metric::FillBytes]);
        let executed = comparison.total(entry, &[Metric::ExecutedSpills, Metric::ExecutedFills]);
        let sums = [bytes, executed].map(|sum| Cell::of(sum, Cell::Count));
        comparison.add(&mut table, entry, comparison.spill_cells(entry).into_iter().chain(changes).chain(sums));
    }
    let caption = format!(
        "Scratch messages in the code, summed over shaders, and how many shaders have any (spilling). 0 to N counts \
         the shaders that spill here but not with {}, and N to 0 the reverse. Bytes per lane is what those messages \
         move for one invocation. Executed counts them as the workloads issue them, and a narrower SIMD width \
         runs more threads. {}",
        comparison.reference(),
        comparison.scope()
    );
    (caption, table)
}

fn totals(summary: &Summary) -> (String, Table) {
    let comparison = &summary.common;
    let mut table = comparison.table(&["cells", "ok", "instructions", "copies", "cycles", "ratio", "low", "high"]);
    for entry in group_by(&comparison.entries, |&entry| &entry.setting).concat() {
        let mut cells = vec![Cell::count(entry.cells), Cell::count(entry.ok)];
        cells.extend([Metric::Instructions, Metric::Copies, Metric::Cycles].map(|it| comparison.total_cell(entry, it)));
        cells.extend(comparison.estimate_cells(entry, comparison.baseline_for(entry)));
        comparison.add(&mut table, entry, cells);
    }
    let baseline = summary.baseline().unwrap_or_else(|| "which has no ok cell".to_owned());
    let caption = format!(
        "How many cells were run and were ok, and sums over the shaders compared, which the largest dominate. Ratio is \
         the geometric mean of cycles per invocation over those of the one baseline ({baseline}). {} {}",
        comparison.interval_note(),
        comparison.scope()
    );
    (caption, table)
}

fn leave_one_out(Summary { comparison, contrasts, .. }: &Summary) -> (String, Table) {
    let mut table = comparison.table(&["ratio", "lowest", "lowest without", "highest", "highest without", "crosses 1"]);
    for contrast in contrasts {
        let mut ratios: Vec<(&str, f64)> = contrast.without_each_suite().collect();
        ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
        let (Some(lowest), Some(highest)) = (ratios.first(), ratios.last()) else { continue };
        let ends = [lowest, highest].map(|&(suite, ratio)| [Cell::Ratio(ratio), Cell::text(suite)]);
        let crosses = Cell::text(if lowest.1 < 1.0 && highest.1 > 1.0 { "yes" } else { "no" });
        let cells = [Cell::Ratio(contrast.estimate.ratio)].into_iter().chain(ends.concat()).chain([crosses]);
        comparison.add(&mut table, &comparison.entries[contrast.entry], cells);
    }
    let caption = format!(
        "Geometric mean of {}. It is taken again without each suite in turn. Where that range crosses 1, one suite \
         decides which is faster. {}",
        comparison.ratio_note(),
        comparison.scope()
    );
    (caption, table)
}

fn suites(Summary { comparison, contrasts, .. }: &Summary) -> (String, Table) {
    let series = comparison.other_series();
    let mut table = Table::new(comparison.labels("setting", "suite"), ["n"].into_iter().chain(series.iter().copied()));
    let entry = |contrast: &Contrast| &comparison.entries[contrast.entry];
    for same in group_by(contrasts, |it| &entry(it).setting).iter().filter(|_| comparison.suites() > 1) {
        let column = |name: &&str| Some(same.iter().find(|it| entry(it).series == *name)?.by_suite().collect_vec());
        let columns = series.iter().map(column).collect_vec();
        for (row, (suite, shaders, _)) in same[0].by_suite().enumerate() {
            let cells = columns.iter().map(|column| Cell::of(column.as_ref().map(|it| it[row].2), Cell::Ratio));
            table.push(
                comparison.labels(&entry(same[0]).setting, suite),
                [Cell::count(shaders)].into_iter().chain(cells),
            );
        }
    }
    (format!("Geometric mean in each suite of {}. {}", comparison.ratio_note(), comparison.scope()), table)
}

fn sensitivity(summary: &Summary) -> (String, Table) {
    let (comparison, rankings) = (summary.ranked(), &summary.rankings);
    let mut series = comparison.other_series();
    series.retain(|name| rankings.iter().any(|ranking| ranking.ratio(name).is_some()));
    let skipped = usize::from(rankings.iter().all(|ranking| ranking.setting.is_empty()));
    let others = series.iter().copied().chain(["fastest", "ranking"]);
    let mut table = Table::new(["setting", "variant"].into_iter().skip(skipped), others);
    for ranking in rankings {
        let verdict = match ranking.reversed.as_deref() {
            None => "reference".to_owned(),
            Some([]) => "holds".to_owned(),
            Some([(faster, slower)]) => format!("{faster} passes {slower}"),
            Some([(faster, slower), more @ ..]) => format!("{faster} passes {slower}, and {} more", more.len()),
        };
        let best = ranking.order.iter().take_while(|(_, ratio)| *ratio == ranking.order[0].1);
        let fastest = best.map(|(name, _)| name.as_str()).join(" = ");
        let ratios = series.iter().map(|name| Cell::of(ranking.ratio(name), Cell::Ratio));
        let labels = [&ranking.setting, &ranking.variant].into_iter().skip(skipped);
        table.push(labels, ratios.chain([Cell::Text(fastest), Cell::Text(verdict)]));
    }
    let caption = format!(
        "Geometric mean of {}. Each device, seed of the tie-breaks and seed of the workloads is taken alone, and its \
         order is checked against the reference row. {} {}",
        comparison.ratio_note(),
        summary.stability().unwrap_or_default(),
        comparison.scope()
    );
    (caption, table)
}

fn compile_time(Summary { comparison, .. }: &Summary) -> (String, Table) {
    let mut table = comparison.table(&["total s", "allocator s", "median ms", "longest ms", "ratio"]);
    for entry in comparison.settings().concat() {
        let Some(times) = comparison.values(entry, &[Metric::CompileMs]) else { continue };
        let theirs = comparison.counterpart(entry).and_then(|other| comparison.values(other, &[Metric::CompileMs]));
        let ratio = theirs.map(|theirs| mean(times.iter().zip(theirs).map(|(a, b)| (a / b).ln())).exp());
        let seconds = |metric| Cell::of(comparison.total(entry, &[metric]), |total| Cell::Real(total / 1000.0, 2));
        let longest = times.iter().copied().fold(0.0, f64::max);
        let mut cells = vec![seconds(Metric::CompileMs), seconds(Metric::AllocateMs)];
        cells.extend([Cell::Real(median(times), 1), Cell::Real(longest, 1), Cell::of(ratio, Cell::Ratio)]);
        comparison.add(&mut table, entry, cells);
    }
    let caption = format!(
        "Time from SPIR-V to binary, and the part of it for allocation. Ratio is the geometric mean over the time of \
         {}. {CLOCK_NOTE} {}",
        comparison.reference(),
        comparison.scope()
    );
    (caption, table)
}

pub(crate) const CLOCK_NOTE: &str = "These are CPU times, which depend on the machine.";

fn solver(Summary { comparison, .. }: &Summary) -> (String, Table) {
    let mut table = comparison.table(&SolverStatus::ALL.iter().map(|status| status.name()).collect::<Vec<_>>());
    for entry in comparison.settings().concat() {
        let count = |status| entry.paired.iter().filter(|row| row.solver_status == Some(status)).count();
        let counts: Vec<usize> = SolverStatus::ALL.iter().copied().map(count).collect();
        if counts.iter().any(|&count| count > 0) {
            comparison.add(&mut table, entry, counts.into_iter().map(Cell::count));
        }
    }
    let caption = "Cells by the solver's status. Optimal means within the solver's own model, and a fallback is the \
                   answer of a heuristic.";
    (format!("{caption} {}", comparison.scope()), table)
}

pub(crate) fn mesa(summary: &Summary) -> (String, Table) {
    let Some(comparison) = &summary.against_mesa else { return (String::new(), Table::new([], [])) };
    let headings = ["cells", "ran", "ratio", "low", "high", "instructions", "spills", "fills", "spilling"];
    let mut table = comparison.table(&headings);
    for entry in group_by(&comparison.entries, |&entry| &entry.setting).concat() {
        let mut cells = vec![Cell::count(entry.cells), Cell::count(entry.ok)];
        cells.extend(comparison.estimate_cells(entry, comparison.counterpart(entry)));
        cells.push(comparison.total_cell(entry, Metric::Instructions));
        comparison.add(&mut table, entry, cells.into_iter().chain(comparison.spill_cells(entry)));
    }
    let caption = format!(
        "Compute shaders with as many registers as Mesa has. Ratio is the geometric mean of {}. Mesa has its own \
         optimiser, and its output need not equal the reference. {} {}",
        comparison.ratio_note(),
        comparison.interval_note(),
        comparison.scope()
    );
    (caption, table)
}

fn excluded(summary: &Summary) -> (String, Table) {
    let by_setting = summary.comparison.samples_differ();
    let mut table = Table::new(["shader"], ["status", "first in"].into_iter().chain(by_setting.then_some("settings")));
    for left_out in summary.comparison.left_out() {
        let &Exclusion { row, reason } = left_out.exclusion;
        let alone = |status: String| [Cell::Text(status), Cell::Empty];
        let cells = match reason {
            Reason::Incomplete if row.ran() => alone("not run in every configuration".to_owned()),
            Reason::Incomplete => [Cell::text(row.status), Cell::text(summary.describe(&row.key.configuration))],
            Reason::OutOfBounds => {
                alone(format!("out of bounds: in_bounds is {:.2}", row.metrics.get(Metric::InBounds).unwrap_or(0.0)))
            }
            Reason::OneWidth => alone("has only SIMD8".to_owned()),
            Reason::CopyOf(original) => alone(format!("a copy of {}", original.shader_name())),
        };
        let settings = Cell::text(if left_out.settings.is_empty() { "all" } else { &left_out.settings });
        table.push([row.key.shader_name()], cells.into_iter().chain(by_setting.then_some(settings)));
    }
    let spanning = if by_setting { " Figures that span settings leave out all of them." } else { "" };
    (format!("The shaders that are left out where genlab's configurations are compared.{spanning}"), table)
}

fn failures(summary: &Summary) -> (String, Table) {
    let mut table = Table::new(["status", "shader"], ["cells", "cause"]);
    for failure in &summary.failures {
        let labels = [failure.row.status.to_string(), failure.row.key.shader_name()];
        table.push(labels, [Cell::count(failure.cells), Cell::Text(failure.cause())]);
    }
    ("Every cell that did not run to its end or was wrong, by shader and cause.".to_owned(), table)
}
