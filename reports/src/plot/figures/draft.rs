//! What the figures share: bars and lines from a comparison, cut down to a page, with a caption that says so.

use itertools::Itertools;

use crate::comparison::Entry;
use crate::lists::group_by;
use crate::plot::Chart;
use crate::plot::bars::{Bar, Bars, Group};
use crate::plot::canvas::MOST_SERIES;
use crate::plot::lines::{Lines, Panel, Point, Quantity, Style};
use crate::{Comparison, Row};

/// These keep a figure within one page.
const MOST_PANELS: usize = 8;
pub const MOST_BAR_LINES: usize = 52;
/// A curve with more has some at even distances, and both its ends.
const MOST_POINTS: usize = 300;

/// A figure without its names.
pub(crate) struct Draft {
    pub(super) chart: Box<dyn Chart>,
    pub caption: String,
    pub note: String,
}

impl Draft {
    pub(super) fn new(
        comparison: &Comparison,
        chart: impl Chart + 'static,
        caption: &str,
        omissions: Vec<String>,
    ) -> Draft {
        let excluded = Some(comparison.left_out().len()).filter(|&count| count > 0);
        let which = if comparison.samples_differ() { "excluded in some setting" } else { "more excluded" };
        let excluded = excluded.map(|count| format!(", {count} {which}")).unwrap_or_default();
        let note = format!("{}{excluded}.", comparison.extent());
        let with_omissions = |start: String| [vec![start], omissions.clone()].concat().join(" ");
        let caption = with_omissions(format!("{caption} {}", comparison.scope()));
        Draft { chart: Box::new(chart), caption, note: with_omissions(note) }
    }
}

/// Cuts a list down to `most`, and says so.
fn limit<T>(items: &mut Vec<T>, most: usize, noun: &str, omissions: &mut Vec<String>) {
    if items.len() > most {
        omissions.push(format!("Only the first {most} of {} {noun} are drawn.", items.len()));
        items.truncate(most);
    }
}

/// Bars for the entries that have one, grouped by setting.
pub fn by_setting<'e>(comparison: &Comparison, bars: impl Iterator<Item = (&'e Entry<'e>, Bar)>) -> Vec<Group> {
    let series = comparison.series();
    let named = |(entry, bar): (&Entry, Bar)| Bar {
        label: entry.series.clone(),
        series: series.iter().position(|name| *name == entry.series).unwrap_or(0),
        is_control: entry.control.is_some(),
        ..bar
    };
    let group = |same: Vec<(&Entry, Bar)>| Group {
        title: same[0].0.setting.clone(),
        bars: same.into_iter().map(named).collect(),
    };
    group_by(bars, |&(entry, _)| &entry.setting).into_iter().map(group).collect()
}

pub fn bar_figure(comparison: &Comparison, mut bars: Bars, caption: &str) -> Option<Draft> {
    let mut omissions = Vec::new();
    let longest = bars.groups.iter().map(|group| group.bars.len()).max().filter(|&count| count > 0)?;
    limit(&mut bars.groups, (MOST_BAR_LINES / (longest + 1)).max(1), "groups", &mut omissions);
    bars.groups.iter_mut().for_each(|group| limit(&mut group.bars, MOST_BAR_LINES, "bars", &mut omissions));
    omissions.extend(bars.has_broken_bar().then(|| "Broken bars are not to scale.".to_owned()));
    Some(Draft::new(comparison, bars, caption, omissions))
}

/// What a figure of lines shows, apart from the lines.
pub struct Sketch {
    pub x: Quantity,
    pub y: Quantity,
    pub style: Style,
    pub caption: String,
}

/// A line that is yet to be computed, so that those which are not drawn cost nothing.
pub struct Trace<T> {
    pub panel: String,
    pub series: String,
    pub level: Option<f64>,
    pub source: T,
}

impl<'e> Trace<&'e Entry<'e>> {
    /// In the panel of the entry's setting.
    pub fn of(entry: &'e Entry<'e>, level: Option<f64>) -> Self {
        Trace { panel: entry.setting.clone(), series: entry.series.clone(), level, source: entry }
    }
}

impl Sketch {
    /// `None` if no trace has any points.
    pub fn with<T>(
        self,
        comparison: &Comparison,
        traces: Vec<Trace<T>>,
        points: impl Fn(&T) -> Vec<Point>,
    ) -> Option<Draft> {
        self.with_marks(comparison, traces, points, |_| Vec::new())
    }

    /// Likewise, with the [marks](Panel::marks) of each panel's first trace.
    pub fn with_marks<T>(
        self,
        comparison: &Comparison,
        traces: Vec<Trace<T>>,
        points: impl Fn(&T) -> Vec<Point>,
        marks: impl Fn(&T) -> Vec<(f64, String)>,
    ) -> Option<Draft> {
        let mut omissions = Vec::new();
        let mut names = traces.iter().map(|trace| trace.series.clone()).unique().collect_vec();
        limit(&mut names, MOST_SERIES, "series", &mut omissions);
        // A series keeps its colour and marker in every figure, unless there are too many for that.
        let known = comparison.series();
        let places: Option<Vec<usize>> =
            names.iter().map(|name| known.iter().position(|it| it == name).filter(|&at| at < MOST_SERIES)).collect();
        let legend: Vec<(usize, String)> =
            places.unwrap_or((0..names.len()).collect()).into_iter().zip(names).collect();

        let mut groups = group_by(traces, |trace| trace.panel.clone());
        limit(&mut groups, MOST_PANELS, "panels", &mut omissions);
        let mut thinned = false;
        let mut line = |trace: &Trace<T>| {
            let (series, _) = legend.iter().find(|(_, name)| *name == trace.series)?;
            let mut points = points(&trace.source);
            if let count @ MOST_POINTS.. = points.len().saturating_sub(1) {
                let kept = |step| std::mem::take(&mut points[step * count / (MOST_POINTS - 1)]);
                (points, thinned) = ((0..MOST_POINTS).map(kept).collect(), true);
            }
            (!points.is_empty()).then_some((*series, points))
        };
        let panel = |same: &Vec<Trace<T>>| Panel {
            title: same[0].panel.clone(),
            level: same[0].level,
            marks: marks(&same[0].source),
            lines: same.iter().filter_map(&mut line).collect(),
        };
        let panels: Vec<Panel> = groups.iter().map(panel).filter(|panel| !panel.lines.is_empty()).collect();
        omissions.extend(thinned.then(|| format!("Each series is thinned to {MOST_POINTS} evenly ranked points.")));
        let Sketch { x, y, style, caption } = self;
        (!panels.is_empty()).then(|| Draft::new(comparison, Lines { x, y, style, legend, panels }, &caption, omissions))
    }
}

/// Each shader's value against its rank.
pub fn sorted<'r>(values: impl IntoIterator<Item = (&'r Row, f64)>) -> Vec<Point> {
    let ranked = (1u32..).zip(values.into_iter().sorted_by(|a, b| a.1.total_cmp(&b.1)));
    ranked.map(|(rank, (row, y))| Point { shader: row.key.shader_name(), ..Point::at(rank.into(), y) }).collect()
}
