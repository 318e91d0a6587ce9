//! The figures of budgets, spills and pressure.

use itertools::Itertools;

use super::draft::{Draft, Sketch, Trace, bar_figure, by_setting, sorted};
use crate::comparison::{Entry, SPILL_CODE};
use crate::lists::group_by;
use crate::plot::bars::{Bar, Bars};
use crate::plot::lines::{Point, Quantity, Style};
use crate::plot::scale::Kind;
use crate::schema::{Axis, varying};
use crate::{Metric, Summary, geometric_mean};

const SPILLS_CAPTION: &str = "Scratch messages in the code, summed over shaders.";

fn is_fixed(entry: &&Entry) -> bool {
    entry.configuration.grf.grfs().is_some()
}

/// A line through each set of entries that differ in the budget alone, if there is such a set.
fn by_budget(
    Summary { common: comparison, study, .. }: &Summary,
    y: Quantity,
    caption: String,
    value: impl Fn(&Entry) -> Option<f64>,
) -> Option<Draft> {
    let apart = |axes: &[Axis]| -> Vec<Axis> { axes.iter().copied().filter(|&axis| axis != Axis::Grf).collect() };
    let sweeps =
        group_by(comparison.compared().filter(is_fixed), |entry| entry.configuration.label(&apart(&Axis::ALL)));
    sweeps.iter().find(|entries| entries.len() > 1)?;
    let mut own = apart(&varying(&comparison.configurations()));
    own.retain(|axis| !comparison.setting_axes.contains(axis));
    let series = |entry: &Entry| match comparison.setting_axes.contains(&Axis::Grf) {
        true => entry.series.clone(),
        false => study.label(entry.configuration, if own.is_empty() { &[Axis::Allocator] } else { &own }),
    };
    let panel = |entry: &Entry| entry.configuration.label(&apart(&comparison.setting_axes));
    let traces = sweeps.iter().map(|it| Trace { panel: panel(it[0]), series: series(it[0]), level: None, source: it });
    let x = Quantity::new("register budget (GRFs)", "grf_budget", Kind::Settings);
    Sketch { x, y, style: Style::Line, caption }.with(comparison, traces.collect(), |entries| {
        let point = |entry: &&Entry| Some(Point::at(entry.configuration.grf.grfs()?.into(), value(entry)?));
        let mut points: Vec<Point> = entries.iter().filter_map(point).collect();
        points.sort_by(|a, b| a.x.total_cmp(&b.x));
        points
    })
}

pub fn cycles_by_budget(summary: &Summary) -> Option<Draft> {
    let baseline = summary.common.baseline()?;
    let name = summary.describe(baseline.configuration);
    let caption = format!("Geometric mean of cycles per invocation over those of the one baseline ({name}).");
    let y = Quantity::new("cycles relative to the baseline", "cycles_ratio", Kind::Ratio);
    by_budget(summary, y, caption, |entry| summary.common.ratio(entry, summary.common.baseline_for(entry)?))
}

/// A panel for each device that has register steps.
pub fn occupancy(Summary { common: comparison, study, varying, .. }: &Summary) -> Option<Draft> {
    let steps = |entry: &Entry| study.register_steps.get(&*entry.configuration.device);
    let mut own = varying.clone();
    own.retain(|axis| ![Axis::Grf, Axis::Device].contains(axis));
    let series = |it: &Entry| study.label(it.configuration, if own.is_empty() { &[Axis::Allocator] } else { &own });
    let entries = comparison.compared().filter(is_fixed).filter(|entry| steps(entry).is_some());
    let sweeps = group_by(entries, |entry| (entry.configuration.device.clone(), series(entry)));
    let traces = sweeps.iter().map(|it| Trace {
        panel: it[0].configuration.device.to_string(),
        series: series(it[0]),
        level: Some(1.0),
        source: it,
    });
    let sketch = Sketch {
        x: Quantity::new("register budget (GRFs)", "grf_budget", Kind::Settings),
        y: Quantity::new("cycles over the best budget's", "cycles_ratio", Kind::Ratio),
        style: Style::Line,
        caption: "Geometric mean of each shader's cycles over those of its own best budget on that device. An upright \
                  line ends a register step, and gives the threads that an EU holds up to there."
            .to_owned(),
    };
    let point = |entry: &&Entry| {
        let ratio = geometric_mean(comparison.over_hindsight(entry)?)?.ratio;
        Some(Point::at(entry.configuration.grf.grfs()?.into(), ratio))
    };
    sketch.with_marks(
        comparison,
        traces.collect(),
        |entries| entries.iter().filter_map(point).sorted_by(|a, b| a.x.total_cmp(&b.x)).collect(),
        |entries| {
            let steps = steps(entries[0]).into_iter().flatten();
            steps.map(|&(grfs, threads)| (grfs.into(), threads.to_string())).collect()
        },
    )
}

pub fn spills_by_budget(summary: &Summary) -> Option<Draft> {
    let y = Quantity::new("spills + fills", "spills_and_fills", Kind::Count);
    by_budget(summary, y, SPILLS_CAPTION.to_owned(), |entry| summary.common.total(entry, &SPILL_CODE))
}

pub fn spills(Summary { comparison, .. }: &Summary) -> Option<Draft> {
    comparison.compared().find(|entry| comparison.total(entry, &SPILL_CODE).is_some_and(|total| total > 0.0))?;
    let bar = |entry| {
        let values = SPILL_CODE.iter().map(|&metric| comparison.total(entry, &[metric])).collect::<Option<_>>()?;
        Some((entry, Bar { values, ..Bar::default() }))
    };
    let groups = by_setting(comparison, comparison.compared().filter_map(bar));
    let bars =
        Bars { axis_title: "scratch messages".to_owned(), kind: Kind::Count, parts: vec!["spills", "fills"], groups };
    bar_figure(comparison, bars, SPILLS_CAPTION)
}

/// Pressure is measured before allocation, so the baseline's allocator tells it for all.
pub fn pressure(Summary { comparison, study, .. }: &Summary) -> Option<Draft> {
    let baseline = comparison.baseline()?.configuration;
    let later = [Axis::Allocator, Axis::PostScheduler, Axis::Device];
    let entries = comparison.compared().filter(|entry| entry.configuration.label(&later) == baseline.label(&later));
    let trace = |entry| {
        let Entry { configuration, .. }: &Entry = entry;
        let (panel, series) =
            (configuration.label(&[Axis::Simd, Axis::Grf]), study.label(configuration, &[Axis::Scheduler]));
        Trace { panel, series, level: configuration.grf.grfs().map(f64::from), source: entry }
    };
    let sketch = Sketch {
        x: Quantity::new("shaders, sorted", "rank", Kind::Count),
        y: Quantity::new("most GRFs live", "max_pressure", Kind::Size),
        style: Style::Line,
        caption: format!(
            "The most registers that each shader has live at once, after scheduling and before spilling, with {}. \
             The dashed line is the budget.",
            study.label(baseline, &[Axis::Allocator])
        ),
    };
    sketch.with(comparison, entries.map(trace).collect(), |entry| {
        let shaders = comparison.sample(entry).shaders.iter().map(|shader| shader.row);
        sorted(shaders.zip(comparison.values(entry, &[Metric::MaxPressure]).unwrap_or_default()))
    })
}
