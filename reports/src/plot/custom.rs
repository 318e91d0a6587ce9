//! Single plots for other commands, in the style and the formats of a report's.

use std::path::Path;

use super::Chart;
use super::bars::{Bar, Bars, Group};
use super::lines::{Lines, Panel, Point, Quantity, Style};
use super::scale::Kind;
use crate::Error;
use crate::files::create_folder;

type Dot = (String, f64, f64);

/// A plot of ratios, where 1 is no change.
pub struct Plot {
    title: String,
    chart: Box<dyn Chart>,
}

impl Plot {
    /// Named lines of positive ratios against a count, such as the number of trials.
    pub fn lines(title: &str, x: &'static str, y: &'static str, lines: Vec<(String, Vec<(f64, f64)>)>) -> Plot {
        Plot::series(title, Quantity::new(x, x, Kind::Count), y, Style::Line, lines, |(x, y)| Point::at(x, y))
    }

    /// Named series of dots, each a label, a positive size and a positive ratio.
    pub fn dots(title: &str, x: &'static str, y: &'static str, series: Vec<(String, Vec<Dot>)>) -> Plot {
        let point = |(shader, x, y)| Point { shader, ..Point::at(x, y) };
        Plot::series(title, Quantity::new(x, x, Kind::Size), y, Style::Dots, series, point)
    }

    fn series<T>(
        title: &str,
        x: Quantity,
        y: &'static str,
        style: Style,
        series: Vec<(String, Vec<T>)>,
        point: impl Fn(T) -> Point,
    ) -> Plot {
        let (names, series): (Vec<String>, Vec<Vec<T>>) = series.into_iter().unzip();
        let lines = series.into_iter().map(|items| items.into_iter().map(&point).collect()).enumerate().collect();
        let panels = vec![Panel { title: String::new(), level: Some(1.0), marks: Vec::new(), lines }];
        let (y, legend) = (Quantity::new(y, y, Kind::Ratio), names.into_iter().enumerate().collect());
        Plot { title: title.to_owned(), chart: Box::new(Lines { x, y, style, legend, panels }) }
    }

    /// A labelled bar from 1 to each ratio, with its interval if it has one.
    pub fn bars(title: &str, axis: &str, bars: impl IntoIterator<Item = (String, f64, Option<(f64, f64)>)>) -> Plot {
        let bar = |(label, ratio, interval)| Bar { label, values: vec![ratio], interval, ..Bar::default() };
        let group = Group { title: String::new(), bars: bars.into_iter().map(bar).collect() };
        Plot { title: title.to_owned(), chart: Box::new(Bars::ratios(axis.to_owned(), vec![group])) }
    }

    /// Writes `NAME.svg`, `NAME.pdf`, `NAME.png` and the data as `NAME.csv`. The folder is created.
    pub fn write(&self, folder: &Path, name: &'static str) -> Result<(), Error> {
        create_folder(folder)?;
        super::write(&*self.chart, name, [&self.title, ""], folder).map(drop)
    }
}
