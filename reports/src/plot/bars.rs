//! Groups of horizontal bars that show ratios as changes from 1.
//!
//! Bars grow from "no change", so their lengths are honest, and lying down they leave room for
//! long names. A marker at each end tells the series apart without colour.

use plotters::prelude::{BLACK, ChartBuilder, Color, PathElement, Rectangle};
use plotters::style::text_anchor::HPos;

use super::canvas::{self, Area, GRID, Heading, LINE_HEIGHT, MARGIN, SMALL_TEXT, TEXT};
use super::scale::{Kind, Scale, short};
use super::{Drawn, Figure};
use crate::table::Table;

const BAR_PITCH: i32 = 17;
const GROUP_GAP: i32 = 14;
const AXIS_HEIGHT: i32 = 46;
const MOST_LABEL_WIDTH: i32 = 250;

pub struct Bars {
    pub heading: Heading,
    pub axis_title: String,
    pub legend: Vec<String>,
    pub groups: Vec<BarGroup>,
}

pub struct BarGroup {
    pub label: String,
    /// Each bar's index in the legend, and its ratio.
    pub bars: Vec<(usize, f64)>,
}

impl BarGroup {
    fn label_lines(&self) -> Vec<String> {
        canvas::wrap(&self.label, TEXT, MOST_LABEL_WIDTH)
    }

    fn height(&self) -> i32 {
        (self.bars.len() as i32 * BAR_PITCH).max(self.label_lines().len() as i32 * LINE_HEIGHT) + GROUP_GAP
    }
}

fn percent(ratio: f64) -> f64 {
    100.0 * (ratio - 1.0)
}

impl Bars {
    fn draw(&self, area: &Area, height: i32) -> Drawn {
        let labels = self.groups.iter().flat_map(BarGroup::label_lines);
        let label_width = labels.map(|line| canvas::text_width(&line, TEXT)).max().unwrap_or(0);
        let changes = self.groups.iter().flat_map(|group| &group.bars).map(|&(_, ratio)| percent(ratio));
        let mut chart = ChartBuilder::on(area)
            .margin_left(2 * MARGIN + label_width)
            .margin_right(2 * MARGIN)
            .x_label_area_size(AXIS_HEIGHT)
            .margin_bottom(MARGIN / 2)
            .build_cartesian_2d(Scale::covering(Kind::Change, changes), Scale::bare(0.0..1.0))?;
        chart
            .configure_mesh()
            .bold_line_style(GRID)
            .label_style(canvas::text(SMALL_TEXT))
            .axis_desc_style(canvas::text(TEXT))
            .x_label_formatter(&|&change| format!("{}{}%", if change > 1e-9 { "+" } else { "" }, short(change, 3)))
            .x_desc(&self.axis_title)
            .draw()?;

        let x_of = |change: f64| chart.backend_coord(&(change, 0.0)).0;
        let (zero, mut top) = (x_of(0.0), 0);
        area.draw(&PathElement::new([(zero, 0), (zero, height)], BLACK))?;
        for group in &self.groups {
            let middle = top + group.height() / 2;
            let centred =
                |index: usize, count: usize, pitch| middle + (2 * index as i32 + 1 - count as i32) * pitch / 2;
            let lines = group.label_lines();
            for (index, line) in lines.iter().enumerate() {
                let place = (MARGIN + label_width, centred(index, lines.len(), LINE_HEIGHT));
                area.draw_text(line, &canvas::anchored(TEXT, HPos::Right), place)?;
            }
            for (index, &(series, ratio)) in group.bars.iter().enumerate() {
                let (x, y) = (x_of(percent(ratio)), centred(index, group.bars.len(), BAR_PITCH));
                area.draw(&Rectangle::new([(zero, y - 6), (x, y + 6)], canvas::colour(series).mix(0.55).filled()))?;
                area.draw(&canvas::marker(series, (x, y)))?;
                let (side, offset) = if ratio < 1.0 { (HPos::Right, -10) } else { (HPos::Left, 10) };
                let number = format!("{:+.1}%", percent(ratio));
                area.draw_text(&number, &canvas::anchored(SMALL_TEXT, side), (x + offset, y))?;
            }
            top += group.height();
        }
        Ok(())
    }
}

impl Figure for Bars {
    fn svg(&self) -> Drawn<String> {
        let height = self.groups.iter().map(BarGroup::height).sum::<i32>().max(BAR_PITCH);
        self.heading.above(&self.legend, (height + AXIS_HEIGHT + MARGIN / 2) as u32, |area| self.draw(area, height))
    }

    fn data(&self) -> Table {
        let mut table = Table::new(["group", "series"], ["cycles_ratio"]);
        for group in &self.groups {
            for &(series, ratio) in &group.bars {
                table.push([group.label.clone(), self.legend[series].clone(), short(ratio, 6)]);
            }
        }
        table
    }
}
