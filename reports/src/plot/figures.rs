//! Which figures a report has, and what each shows. All use the comparison's one set of shaders.

use super::Figure;
use super::bars::{BarGroup, Bars};
use super::canvas::Heading;
use super::lines::{Lines, Panel, Point, Quantity};
use super::scale::Kind;
use crate::comparison::{Entry, group_by};
use crate::configuration::Axis;
use crate::{Comparison, Metric, Row};

const BUDGET: Quantity = Quantity { title: "register budget (GRFs)", column: "grf_budget", kind: Kind::Settings };
const RANK: Quantity = Quantity { title: "shaders, sorted", column: "rank", kind: Kind::Count };
const CYCLES: Quantity = Quantity { title: "cycles over baseline (log)", column: "cycles_ratio", kind: Kind::Ratio };

/// Each figure with the name of its files. One with nothing to show is still drawn, and says so,
/// or an earlier run's picture would stay in its place.
pub fn all(comparison: &Comparison) -> Vec<(&'static str, Box<dyn Figure>)> {
    vec![
        ("cycles", Box::new(cycles(comparison))),
        ("cycles-by-shader", Box::new(cycles_by_shader(comparison))),
        ("cycles-by-budget", Box::new(cycles_by_budget(comparison))),
        ("spills-by-budget", Box::new(spills_by_budget(comparison))),
        ("pressure", Box::new(pressure(comparison))),
    ]
}

pub const AGAINST_MESA: &str = "cycles-against-mesa";

/// Of a comparison whose baseline is Mesa.
pub fn against_mesa(comparison: &Comparison) -> (&'static str, Box<dyn Figure>) {
    let title =
        format!("Cycles of each shader, against {}", baseline_label(comparison, &[Axis::Allocator, Axis::Simd]));
    let heading = heading(comparison, title, "Below 1 is faster. Each line has its own order.");
    let points =
        |entries: &[&Entry]| sorted(comparison.baseline().map_or(Vec::new(), |mesa| entries[0].cycles_ratios(mesa)));
    let ours = || comparison.compared().filter(|entry| !entry.configuration.is_mesa());
    let varies = |&axis: &Axis| group_by(ours(), |entry| entry.configuration.value(axis)).len() > 1;
    let panels: Vec<Axis> = Axis::ALL.into_iter().filter(|axis| *axis != Axis::Allocator && varies(axis)).collect();
    let arrangement = Arrangement::new(ours(), &[Axis::Allocator], &panels);
    (AGAINST_MESA, Box::new(arrangement.lines(heading, (RANK, CYCLES), |_| None, points)))
}

/// Entries split into panels and, within each, into series.
struct Arrangement<'c, 'a> {
    legend: Vec<String>,
    panels: Vec<(String, Vec<Series<'c, 'a>>)>,
}

/// An index into the legend, and the entries that the series is made from.
type Series<'c, 'a> = (usize, Vec<&'c Entry<'a>>);

impl<'c, 'a> Arrangement<'c, 'a> {
    fn new(entries: impl Iterator<Item = &'c Entry<'a>>, series: &[Axis], panels: &[Axis]) -> Self {
        let entries: Vec<&Entry> = entries.collect();
        let name = |entry: &Entry| entry.configuration.label(series);
        let legend: Vec<String> = group_by(&entries, |entry| name(entry)).iter().map(|same| name(same[0])).collect();
        let panel = |entries: Vec<&'c Entry<'a>>| {
            let members = |wanted: &String| entries.iter().copied().filter(|entry| name(entry) == *wanted).collect();
            let series = legend.iter().map(members).enumerate().filter(|(_, members): &Series| !members.is_empty());
            (entries[0].configuration.label(panels), series.collect())
        };
        let panels = group_by(entries, |entry| entry.configuration.label(panels)).into_iter().map(panel).collect();
        Arrangement { legend, panels }
    }

    /// A series for each value of `axis`, and a panel for each setting of the axes not in `apart`.
    fn along(comparison: &'c Comparison<'a>, axis: Axis, apart: &[Axis]) -> Self {
        let mut panels = comparison.varying();
        panels.retain(|other| *other != axis && !apart.contains(other));
        Arrangement::new(comparison.compared(), &[axis], &panels)
    }

    fn lines(
        self,
        heading: Heading,
        (x, y): (Quantity, Quantity),
        level: impl Fn(&Entry) -> Option<f64>,
        points: impl Fn(&[&Entry]) -> Vec<Point>,
    ) -> Lines {
        let panel = |(title, series): (String, Vec<Series>)| Panel {
            title,
            level: level(series[0].1[0]),
            lines: series.iter().map(|(index, entries)| (*index, points(entries))).collect(),
        };
        Lines { heading, x, y, legend: self.legend, panels: self.panels.into_iter().map(panel).collect() }
    }
}

fn heading(comparison: &Comparison, title: String, note: &str) -> Heading {
    // No line may break inside it.
    let sample = comparison.sample().replace(' ', "\u{a0}");
    let note = match (comparison.n(), comparison.excluded().len()) {
        (0, _) => "Nothing to show: no shader is ok in every configuration.".to_owned(),
        (_, 0) => format!("{note} {sample}."),
        (_, excluded) => format!("{note} {sample}; {excluded} excluded for not being ok throughout."),
    };
    Heading { title, note }
}

fn baseline_label(comparison: &Comparison, axes: &[Axis]) -> String {
    comparison.baseline().map_or("the baseline".to_owned(), |baseline| baseline.configuration.label(axes))
}

fn sorted(mut values: Vec<(&Row, f64)>) -> Vec<Point> {
    values.sort_by(|a, b| a.1.total_cmp(&b.1));
    let point = |(rank, (row, y)): (u32, (&Row, f64))| Point { x: rank.into(), y, shader: row.key.shader_name() };
    (1..).zip(values).map(point).collect()
}

fn cycles(comparison: &Comparison) -> Bars {
    let axis = comparison.main_axis();
    let Arrangement { legend, panels } = Arrangement::along(comparison, axis, &[]);
    let bar = |(series, entries): &Series| {
        Some((*series, entries[0].cycles_ratio(comparison.counterpart(entries[0], axis)?)?))
    };
    let group =
        |(label, series): (String, Vec<Series>)| BarGroup { label, bars: series.iter().filter_map(bar).collect() };
    let title = format!("Cycles by {}, against {}", axis.name(), baseline_label(comparison, &[axis]));
    Bars {
        heading: heading(comparison, title, "Geometric mean of paired ratios, all else being equal."),
        axis_title: "change in cycles per invocation (less is better)".to_owned(),
        legend,
        groups: panels.into_iter().map(group).collect(),
    }
}

fn cycles_by_shader(comparison: &Comparison) -> Lines {
    let axis = comparison.main_axis();
    let title = format!("Cycles of each shader, against {}", baseline_label(comparison, &[axis]));
    let heading = heading(comparison, title, "Below 1 is faster, all else being equal. Each line has its own order.");
    let points = |entries: &[&Entry]| {
        sorted(comparison.counterpart(entries[0], axis).map_or(Vec::new(), |other| entries[0].cycles_ratios(other)))
    };
    Arrangement::along(comparison, axis, &[]).lines(heading, (RANK, CYCLES), |_| None, points)
}

fn by_budget(comparison: &Comparison, heading: Heading, y: Quantity, value: impl Fn(&Entry) -> Option<f64>) -> Lines {
    let axis = comparison.varying().into_iter().find(|&axis| axis != Axis::Grf).unwrap_or(Axis::Allocator);
    let points = |entries: &[&Entry]| {
        let point =
            |entry: &&Entry| Some(Point { x: entry.configuration.grf.into(), y: value(entry)?, shader: String::new() });
        let mut points: Vec<Point> = entries.iter().filter_map(point).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        points
    };
    Arrangement::along(comparison, axis, &[Axis::Grf]).lines(heading, (BUDGET, y), |_| None, points)
}

fn cycles_by_budget(comparison: &Comparison) -> Lines {
    let note = format!("Geometric mean of paired ratios against {}.", baseline_label(comparison, &Axis::ALL));
    let heading = heading(comparison, "Cycles against register budget".to_owned(), &note);
    by_budget(comparison, heading, CYCLES, |entry| comparison.cycles_ratio(entry.configuration))
}

fn spills_by_budget(comparison: &Comparison) -> Lines {
    let messages = |entry: &Entry| Some(entry.total(Metric::Spills)? + entry.total(Metric::Fills)?);
    let none = comparison.compared().all(|entry| entry.spilling() == Some(0));
    let note = if none { "No shader spills." } else { "Scratch messages in the code, summed over shaders." };
    let heading = heading(comparison, "Spills against register budget".to_owned(), note);
    let y = Quantity { title: "spills + fills", column: "spills_and_fills", kind: Kind::Count };
    by_budget(comparison, heading, y, messages)
}

/// Pressure is measured before allocation, so one allocator's rows tell it.
fn pressure(comparison: &Comparison) -> Lines {
    let later = [Axis::Allocator, Axis::PostScheduler];
    let chosen = baseline_label(comparison, &later);
    let entries = comparison.compared().filter(|entry| entry.configuration.label(&later) == chosen);
    let mut panels = comparison.varying();
    panels.retain(|axis| matches!(axis, Axis::Simd | Axis::Device));
    panels.push(Axis::Grf);
    let note = format!("After scheduling and before spilling, with {chosen}. The dashed line is the budget.");
    let heading = heading(comparison, "Peak GRF pressure of each shader".to_owned(), &note);
    let y = Quantity { title: "most GRFs live", column: "max_pressure", kind: Kind::Count };
    let points = |entries: &[&Entry]| {
        sorted(entries[0].paired.iter().filter_map(|&row| Some((row, row.metrics.get(Metric::MaxPressure)?))).collect())
    };
    let budget = |entry: &Entry| Some(entry.configuration.grf.into());
    Arrangement::new(entries, &[Axis::Scheduler], &panels).lines(heading, (RANK, y), budget, points)
}
