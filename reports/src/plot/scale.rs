//! An axis that covers some values and has ticks at round numbers.

use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};
use plotters::coord::types::RangedCoordf64;

const MOST_TICKS: usize = 7;

/// What an axis measures, which decides where it starts and where its ticks are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Whole numbers from zero.
    Count,
    /// Either side of zero.
    Change,
    /// Logarithmic around 1, so that half and double are equally far.
    Ratio,
    /// A few settings, each with its own tick.
    Settings,
}

#[derive(Clone)]
pub struct Scale {
    range: Range<f64>,
    ticks: Vec<f64>,
    logarithmic: bool,
}

impl Scale {
    pub fn covering(kind: Kind, values: impl IntoIterator<Item = f64>) -> Scale {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.extend_from_slice(match kind {
            Kind::Count => &[0.0, 1.0],
            Kind::Change => &[-1.0, 1.0],
            Kind::Ratio => &[0.99, 1.01],
            Kind::Settings => &[],
        });
        values.sort_by(f64::total_cmp);
        values.dedup();
        let (least, most) = (*values.first().unwrap_or(&0.0), *values.last().unwrap_or(&0.0));
        let margin = 0.05 * (most - least);
        let range = match kind {
            Kind::Count => -0.5 * margin..most + margin,
            // Room for the number at the end of each bar.
            Kind::Change => least - 4.0 * margin..most + 4.0 * margin,
            Kind::Ratio => least / (most / least).powf(0.05)..most * (most / least).powf(0.05),
            Kind::Settings => least - margin.max(1.0)..most + margin.max(1.0),
        };
        let round = RangedCoordf64::from(range.clone()).key_points(MOST_TICKS);
        let ticks = match kind {
            Kind::Settings if values.len() <= MOST_TICKS => values,
            Kind::Count | Kind::Settings => round.into_iter().filter(|tick| is_whole(*tick)).collect(),
            Kind::Ratio if most / least > 4.0 => powers_of_two(&range),
            Kind::Ratio | Kind::Change => round,
        };
        Scale { range, ticks, logarithmic: kind == Kind::Ratio }
    }

    pub fn ticks(&self) -> &[f64] {
        &self.ticks
    }

    /// An axis with no ticks.
    pub fn bare(range: Range<f64>) -> Scale {
        Scale { range, ticks: Vec::new(), logarithmic: false }
    }
}

fn is_whole(value: f64) -> bool {
    (value - value.round()).abs() < 1e-9
}

fn powers_of_two(range: &Range<f64>) -> Vec<f64> {
    let (first, last) = (range.start.log2().ceil() as i32, range.end.log2().floor() as i32);
    let step = (last - first) / MOST_TICKS as i32 + 1;
    (first..=last).filter(|power| power % step == 0).map(|power| 2f64.powi(power)).collect()
}

/// A number to at most `decimals` places, with no zeros at its end.
pub fn short(value: f64, decimals: i32) -> String {
    let unit = 10f64.powi(decimals);
    // Adding zero turns -0 into 0.
    ((value * unit).round() / unit + 0.0).to_string()
}

impl Ranged for Scale {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        let place = |value: f64| if self.logarithmic { value.ln() } else { value };
        RangedCoordf64::from(place(self.range.start)..place(self.range.end)).map(&place(*value), limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.clone() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}
