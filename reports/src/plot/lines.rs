//! Lines in a grid of panels. All panels share their scales, so they can be compared by eye.

use plotters::coord::ranged1d::Ranged;
use plotters::prelude::{ChartBuilder, Color, DashedLineSeries, EmptyElement, LineSeries};
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, GREY, GRID, Heading, LINE_HEIGHT, MARGIN, SMALL_TEXT, TEXT, WIDTH};
use super::scale::{Kind, Scale, short};
use super::{Drawn, Figure};
use crate::table::Table;

const CHART_HEIGHT: i32 = 270;
const MOST_MARKERS: usize = 10;

pub struct Lines {
    pub heading: Heading,
    pub x: Quantity,
    pub y: Quantity,
    pub legend: Vec<String>,
    pub panels: Vec<Panel>,
}

/// What lies along an axis.
pub struct Quantity {
    pub title: &'static str,
    /// Its name in the data file.
    pub column: &'static str,
    pub kind: Kind,
}

pub struct Panel {
    pub title: String,
    /// The height of a dashed line.
    pub level: Option<f64>,
    /// Each line's index in the legend, and its points from left to right.
    pub lines: Vec<(usize, Vec<Point>)>,
}

pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Empty where the point sums up many.
    pub shader: String,
}

impl Lines {
    fn columns(&self) -> usize {
        match self.panels.len() {
            0 | 1 => 1,
            2 | 4 => 2,
            _ => 3,
        }
    }

    fn title_lines(&self, panel: &Panel) -> Vec<String> {
        canvas::wrap(&panel.title, TEXT, WIDTH as i32 / self.columns() as i32 - 2 * MARGIN)
    }

    fn draw_panel(&self, panel: &Panel, area: &Area, title_height: i32, (x, y): (&Scale, &Scale)) -> Drawn {
        for (index, line) in self.title_lines(panel).iter().enumerate() {
            let place = (area.dim_in_pixel().0 as i32 / 2 + MARGIN, index as i32 * LINE_HEIGHT + LINE_HEIGHT / 2);
            area.draw_text(line, &canvas::anchored(TEXT, HPos::Center), place)?;
        }
        let tick = |value: &f64| short(*value, 4);
        let tick_width = y.ticks().iter().map(|value| canvas::text_width(&tick(value), SMALL_TEXT)).max();
        let mut chart = ChartBuilder::on(area)
            .margin(MARGIN / 2)
            .margin_right(MARGIN)
            .margin_top(title_height + 2)
            .x_label_area_size(42)
            .y_label_area_size(tick_width.unwrap_or(0) + 30)
            .build_cartesian_2d(x.clone(), y.clone())?;
        chart
            .configure_mesh()
            .bold_line_style(GRID)
            .label_style(canvas::text(SMALL_TEXT))
            .axis_desc_style(canvas::text(TEXT))
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .x_desc(self.x.title)
            .y_desc(self.y.title)
            .draw()?;
        if let Some(level) = panel.level {
            let ends = [(x.range().start, level), (x.range().end, level)];
            chart.draw_series(DashedLineSeries::new(ends, 6, 4, GREY.into()))?;
        }
        for (series, points) in &panel.lines {
            let places = points.iter().map(|point| (point.x, point.y));
            chart.draw_series(LineSeries::new(places.clone(), canvas::colour(*series).stroke_width(2)))?;
            // Each series marks other points, so that lines which coincide all show.
            let step = points.len().div_ceil(MOST_MARKERS).max(1);
            let marked = places.rev().skip(series * step / self.legend.len()).step_by(step);
            chart.draw_series(marked.map(|place| EmptyElement::at(place) + canvas::marker(*series, (0, 0))))?;
        }
        Ok(())
    }
}

impl Figure for Lines {
    fn svg(&self) -> Drawn<String> {
        let points = || self.panels.iter().flat_map(|panel| &panel.lines).flat_map(|(_, points)| points);
        let levels = self.panels.iter().filter_map(|panel| panel.level);
        let x = Scale::covering(self.x.kind, points().map(|point| point.x));
        let y = Scale::covering(self.y.kind, points().map(|point| point.y).chain(levels));
        let title_lines = self.panels.iter().map(|panel| self.title_lines(panel).len()).max().unwrap_or(0);
        let title_height = title_lines as i32 * LINE_HEIGHT;
        let rows = self.panels.len().div_ceil(self.columns());
        self.heading.above(&self.legend, rows as u32 * (title_height + CHART_HEIGHT) as u32, |area| {
            let areas = area.split_evenly((rows.max(1), self.columns()));
            self.panels
                .iter()
                .zip(areas)
                .try_for_each(|(panel, area)| self.draw_panel(panel, &area, title_height, (&x, &y)))
        })
    }

    fn data(&self) -> Table {
        let mut table = Table::new(["panel", "series", "shader"], [self.x.column, self.y.column]);
        for panel in &self.panels {
            for (series, points) in &panel.lines {
                for Point { x, y, shader } in points {
                    let texts = [&panel.title, &self.legend[*series], shader].map(String::clone);
                    table.push(texts.into_iter().chain([short(*x, 6), short(*y, 6)]));
                }
            }
        }
        table
    }
}
