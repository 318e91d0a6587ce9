//! Lines or dots in a grid of panels. All panels share their scales, so they can be compared by eye.

use itertools::Itertools;
use plotters::prelude::{BLACK, Color, FontTransform, Rectangle};
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, GREY, GRID, LINE_HEIGHT, MARGIN, Picture, Place, Sign, WIDTH, stroke};
use super::scale::{Kind, Scale};
use super::{Chart, Drawn};
use crate::lists::group_by;
use crate::statistics::median;
use crate::table::{Cell, Table};
use crate::text::short;

/// Where a series has more dots than this, all are drawn smaller.
const CLOUD_POINTS: usize = 20;
const PANEL_GAP: i32 = 16;
/// How far apart the markers on a line are at least, and the room that those of each other line need between them.
const MARKER_PITCH: f64 = 64.0;
const MARKER_ROOM: f64 = 12.0;

pub struct Lines {
    pub x: Quantity,
    pub y: Quantity,
    pub style: Style,
    /// Each series with its name.
    pub legend: Vec<(usize, String)>,
    pub panels: Vec<Panel>,
}

/// What lies along an axis.
pub struct Quantity {
    pub title: String,
    /// Its name in the data file.
    pub column: &'static str,
    pub kind: Kind,
}

impl Quantity {
    pub fn new(title: impl Into<String>, column: &'static str, kind: Kind) -> Quantity {
        Quantity { title: title.into(), column, kind }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Line,
    /// Each height holds until the next point.
    Steps,
    Dots,
}

pub struct Panel {
    pub title: String,
    /// The height of a dashed line.
    pub level: Option<f64>,
    /// Upright lines, each with its place and its label.
    pub marks: Vec<(f64, String)>,
    /// Each line's series, and its points from left to right.
    pub lines: Vec<(usize, Vec<Point>)>,
}

#[derive(Default)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Of `y`.
    pub interval: Option<(f64, f64)>,
    /// Empty where the point sums up many.
    pub shader: String,
}

impl Point {
    pub fn at(x: f64, y: f64) -> Point {
        Point { x, y, ..Point::default() }
    }
}

/// One panel's place on the page.
struct Frame<'s> {
    scales: &'s [Scale; 2],
    /// Left to right, and bottom to top.
    spans: [(i32, i32); 2],
}

impl Frame<'_> {
    fn place(&self, x: f64, y: f64) -> Place {
        (self.scales[0].map(x, self.spans[0]), self.scales[1].map(y, self.spans[1]))
    }
}

impl Lines {
    fn points(&self) -> impl Iterator<Item = (usize, &Point)> {
        let lines = self.panels.iter().flat_map(|panel| &panel.lines);
        lines.flat_map(|(series, points)| points.iter().map(|point| (*series, point)))
    }

    /// The value that series are compared by.
    fn measure(&self, point: &Point) -> f64 {
        if self.style == Style::Steps { point.x } else { point.y }
    }

    /// The series that is named in the legend but not drawn.
    fn outlier(&self) -> Option<usize> {
        let kind = if self.style == Style::Steps { self.x.kind } else { self.y.kind };
        let values = || self.points().map(|(series, point)| (series, self.measure(point)));
        // Among ratios, one shader's extreme in another series would hide a series that is far off throughout.
        let middle = |same: Vec<(usize, f64)>| (same[0].0, median(same.iter().map(|it| it.1).collect()));
        let middles = || group_by(values(), |it| it.0).into_iter().map(middle).filter(|_| kind == Kind::Ratio);
        kind.outlier(values()).or_else(|| kind.outlier(middles()))
    }

    fn legend(&self, outlier: Option<usize>) -> Vec<(Sign, String)> {
        let key = |(series, name): &(usize, String)| {
            let values = || self.points().filter(|(own, _)| own == series).map(|(_, point)| self.measure(point));
            let ends = [values().fold(f64::INFINITY, f64::min), values().fold(0.0, f64::max)];
            let [least, most] = ends.map(|end| short(end, if end < 100.0 { 1 } else { 0 }));
            let range = if least == most { least } else { format!("{least} to {most}") };
            let name = if outlier == Some(*series) { format!("{name} (off scale: {range})") } else { name.clone() };
            (Sign::Series(*series), name)
        };
        self.legend.iter().filter(|(series, _)| self.points().any(|(own, _)| own == *series)).map(key).collect()
    }

    fn draw_series(&self, area: &Area, frame: &Frame, series: usize, points: &[Point]) -> Drawn {
        let mut places: Vec<Place> = points.iter().map(|point| frame.place(point.x, point.y)).collect();
        for (point, (low, high)) in points.iter().filter_map(|point| Some((point, point.interval?))) {
            stroke(area, [low, high].map(|end| frame.place(point.x, end)), canvas::colour(series).stroke_width(2))?;
        }
        if self.style == Style::Steps {
            let ends = places.iter().skip(1).map(|place| place.0).chain([frame.spans[0].1]);
            places = places.iter().zip(ends).flat_map(|(&(x, y), end)| [(x, y), (end, y)]).collect();
        }
        places.dedup();
        if self.style != Style::Dots {
            stroke(area, places.clone(), canvas::colour(series).stroke_width(2))?;
        }
        let is_cloud = self.style == Style::Dots
            && self.panels.iter().flat_map(|panel| &panel.lines).any(|line| line.1.len() > CLOUD_POINTS);
        if self.style != Style::Dots && self.x.kind != Kind::Settings && places.len() > 1 {
            // Each series marks other places, so that lines which coincide all show.
            let order = self.legend.iter().position(|(own, _)| *own == series).unwrap_or(0);
            let points = points.iter().map(|point| frame.place(point.x, point.y)).collect_vec();
            let pitch = MARKER_PITCH.max(MARKER_ROOM * self.legend.len() as f64);
            places = spaced(&points, pitch, (order as f64 + 0.5) / self.legend.len() as f64);
        }
        places.into_iter().try_for_each(|place| canvas::marker(area, series, place, if is_cloud { 6 } else { 10 }))
    }

    fn draw_panel(&self, area: &Area, panel: &Panel, frame: &Frame, outlier: Option<usize>) -> Drawn {
        let [(left, right), (bottom, top)] = frame.spans;
        area.draw(&Rectangle::new([(left, top), (right, bottom)], GREY))?;
        if let Some(level) = panel.level {
            let y = frame.place(0.0, level).1;
            for x in (left..right).step_by(10) {
                stroke(area, [(x, y), ((x + 6).min(right), y)], BLACK)?;
            }
        }
        let (least, most) = self.points().map(|(_, point)| point.x).minmax().into_option().unwrap_or_default();
        let mut free_from = i32::MIN;
        for (place, label) in panel.marks.iter().filter(|(place, _)| (least..=most).contains(place)) {
            let x = frame.place(*place, 1.0).0;
            stroke(area, [(x, top), (x, bottom)], GREY)?;
            if x - canvas::text_width(label) - 4 >= free_from {
                area.draw_text(label, &canvas::text(HPos::Right), (x - 2, top + LINE_HEIGHT / 2 + 2))?;
                free_from = x;
            }
        }
        let mut shown = panel.lines.iter().filter(|(series, _)| Some(*series) != outlier);
        shown.try_for_each(|(series, points)| self.draw_series(area, frame, *series, points))
    }
}

/// Some of the points, about `pitch` apart and the first after `phase` of that. A marker between two would look like data.
fn spaced(points: &[Place], pitch: f64, phase: f64) -> Vec<Place> {
    let (mut chosen, mut ahead) = (Vec::new(), phase * pitch);
    for (&from, &to) in points.iter().tuple_windows() {
        let length = f64::from(to.0 - from.0).hypot(f64::from(to.1 - from.1));
        while ahead < length {
            chosen.push(if 2.0 * ahead < length { from } else { to });
            ahead += pitch;
        }
        ahead -= length;
    }
    chosen.dedup();
    if chosen.is_empty() { points[..1].to_vec() } else { chosen }
}

impl Chart for Lines {
    fn draw(&self, title: &str, note: &str) -> Drawn<Picture> {
        let outlier = self.outlier();
        let shown = || self.points().filter(|(series, _)| Some(*series) != outlier).map(|(_, point)| point);
        let ends = shown().filter_map(|point| point.interval).flat_map(|(low, high)| [low, high]);
        let heights = shown().map(|point| point.y).chain(ends).chain(self.panels.iter().filter_map(|it| it.level));
        let scales =
            [Scale::covering(self.x.kind, shown().map(|point| point.x)), Scale::covering(self.y.kind, heights)];

        let (columns, tall) = if self.panels.len() > 1 { (2, 160) } else { (1, 240) };
        let rows = self.panels.len().div_ceil(columns) as i32;
        let y_ticks = scales[1].ticks(tall, false);
        let y_title = canvas::wrap(&self.y.title, rows.max(1) * tall + 2 * LINE_HEIGHT);
        let widest_tick = y_ticks.iter().map(|(_, label)| canvas::text_width(label)).max().unwrap_or(0);
        let edge = y_title.len() as i32 * LINE_HEIGHT + 3 * MARGIN + widest_tick;
        let wide = (WIDTH - edge - 2 * MARGIN + PANEL_GAP) / columns as i32 - PANEL_GAP;
        let x_ticks = scales[0].ticks(wide, true);
        let x_title = canvas::wrap(&self.x.title, WIDTH - edge);
        let titles: Vec<Vec<String>> = self.panels.iter().map(|panel| canvas::wrap(&panel.title, wide)).collect();
        let above = titles.iter().map(Vec::len).max().unwrap_or(0) as i32 * LINE_HEIGHT + MARGIN;
        // Every row has its ticks' labels.
        let pitch = above + tall + LINE_HEIGHT + MARGIN;
        let height = rows * pitch + x_title.len() as i32 * LINE_HEIGHT + MARGIN;

        canvas::compose([title, note], &self.legend(outlier), (WIDTH, height), |area| {
            for (index, (panel, title)) in self.panels.iter().zip(&titles).enumerate() {
                let left = edge + (index % columns) as i32 * (wide + PANEL_GAP);
                let top = (index / columns) as i32 * pitch + above;
                let frame = Frame { scales: &scales, spans: [(left, left + wide), (top + tall, top)] };
                let first_line = top - title.len() as i32 * LINE_HEIGHT + LINE_HEIGHT / 2 - 2;
                canvas::write(area, title, HPos::Center, (left + wide / 2, first_line))?;
                for (tick, label) in &x_ticks {
                    let x = frame.place(*tick, 1.0).0;
                    stroke(area, [(x, top), (x, top + tall + 3)], GRID)?;
                    // Kept within the panel's reach, clear of its neighbour's and of the page's edge.
                    let half = canvas::text_width(label) / 2;
                    let x = x.min(left + wide + MARGIN - half).max(left - MARGIN + half);
                    area.draw_text(label, &canvas::text(HPos::Center), (x, top + tall + 12))?;
                }
                for (tick, label) in &y_ticks {
                    let y = frame.place(1.0, *tick).1;
                    stroke(area, [(left - 3, y), (left + wide, y)], GRID)?;
                    if index % columns == 0 {
                        area.draw_text(label, &canvas::text(HPos::Right), (left - MARGIN, y))?;
                    }
                }
                self.draw_panel(area, panel, &frame, outlier)?;
            }
            let upright = canvas::text(HPos::Center).transform(FontTransform::Rotate270);
            for (index, line) in (0..).zip(&y_title) {
                let middle = (rows * pitch + above - LINE_HEIGHT - MARGIN) / 2;
                area.draw_text(line, &upright, (2 * MARGIN + index * LINE_HEIGHT, middle))?;
            }
            canvas::write(area, &x_title, HPos::Center, ((edge + WIDTH) / 2 - MARGIN, rows * pitch + LINE_HEIGHT / 2))
        })
    }

    fn data(&self) -> Table {
        let has_intervals = self.points().any(|(_, point)| point.interval.is_some());
        let ends = ["low", "high"].into_iter().filter(|_| has_intervals);
        let mut table =
            Table::new(["panel", "series", "shader"], [self.x.column, self.y.column].into_iter().chain(ends));
        for panel in &self.panels {
            for (series, points) in &panel.lines {
                let name = self.legend.iter().find(|(own, _)| own == series).map_or("", |(_, name)| name);
                for point in points {
                    let ends = Cell::interval(point.interval).into_iter().filter(|_| has_intervals);
                    table.push(
                        [&panel.title, name, &point.shader],
                        [point.x, point.y].map(Cell::Ratio).into_iter().chain(ends),
                    );
                }
            }
        }
        table
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn markers_lie_on_points() {
        let points = [(0, 0), (100, 5), (200, 10), (210, 300), (211, 301)];
        assert_eq!(super::spaced(&points, 64.0, 0.25), points[..4]);
        assert_eq!(super::spaced(&points, 1000.0, 0.9), points[..1]);
    }
}
