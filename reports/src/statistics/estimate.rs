//! The geometric mean of paired ratios, with a 95% interval clustered by suite.
//!
//! Shaders of one suite share authors and code, so the bootstrap draws whole suites. Its percentiles are far too
//! narrow with few clusters (Cameron, Gelbach and Miller, 2008), so only its standard error is used, corrected by
//! G/(G-1) and with Student's t for G-1 degrees of freedom. Suites may agree by chance, so the interval is never
//! narrower than the one that takes each shader as independent.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Row;
use crate::lists::group_by;

const RESAMPLES: usize = 2000;
const SEED: u64 = 0;

/// A geometric mean over shaders.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    pub ratio: f64,
    /// The ends of the 95% interval. `None` for one suite, which cannot tell how suites differ. With two it is
    /// very wide, as it should be.
    pub interval: Option<(f64, f64)>,
    pub shaders: usize,
    pub suites: usize,
    /// The interval if shaders were independent.
    among_shaders: Option<(f64, f64)>,
}

/// The geometric mean of each cell's ratio. Cells of one shader (seeds, budgets, copies of its file) are repeats, so
/// they are averaged first and each shader counts once. `None` if there are none, or if any is not a positive number.
pub fn geometric_mean<'a>(ratios: impl IntoIterator<Item = (&'a Row, f64)>) -> Option<Estimate> {
    Estimate::of_cells(ratios.into_iter().map(|(row, ratio)| (row, ratio.ln())))
}

#[derive(Clone, Copy, Default)]
struct Sum {
    total: f64,
    count: usize,
}

impl Sum {
    fn of(value: f64) -> Sum {
        Sum { total: value, count: 1 }
    }

    fn add(&mut self, other: Sum) {
        self.total += other.total;
        self.count += other.count;
    }

    fn mean(self) -> f64 {
        self.total / self.count as f64
    }
}

impl Estimate {
    /// As [`geometric_mean`], from the logarithms of the ratios.
    pub(crate) fn of_cells<'a>(logs: impl IntoIterator<Item = (&'a Row, f64)>) -> Option<Estimate> {
        // In the order of names, so that a shader counts for the first suite that has it, as in a report.
        let cells = logs.into_iter().sorted_by_key(|&(row, _)| row.key.shader_id());
        let shaders = group_by(cells, |&(row, _)| row.content());
        let suites = shaders.chunk_by(|a, b| a[0].0.key.suite == b[0].0.key.suite).enumerate();
        let logs = suites.flat_map(|(suite, shaders)| {
            shaders.iter().map(move |cells| (suite, super::mean(cells.iter().map(|&(_, log)| log))))
        });
        Estimate::of_logs(&logs.collect::<Vec<_>>())
    }

    /// From each shader's suite, as an index, and the logarithm of its ratio.
    pub(crate) fn of_logs(logs: &[(usize, f64)]) -> Option<Estimate> {
        let mut suites = vec![Sum::default(); logs.iter().map(|&(suite, _)| suite).max()? + 1];
        logs.iter().for_each(|&(suite, log)| suites[suite].add(Sum::of(log)));
        suites.retain(|suite| suite.count > 0);
        let values = || logs.iter().map(|&(_, log)| log);
        let mean = Some(values().sum::<f64>() / logs.len() as f64).filter(|mean| mean.is_finite())?;
        let by_shader = half_width(variance(values()) / logs.len() as f64, logs.len());
        let by_suite = half_width(bootstrap_variance(&suites), suites.len());
        let ends = |reach: f64| ((mean - reach).exp(), (mean + reach).exp());
        Some(Estimate {
            ratio: mean.exp(),
            interval: by_suite.zip(by_shader).map(|(by_suite, by_shader)| ends(by_suite.max(by_shader))),
            shaders: logs.len(),
            suites: suites.len(),
            among_shaders: by_shader.map(ends),
        })
    }

    /// With the interval that [`Estimate::interval_note`] describes for a run of this many suites. So a part of a larger
    /// run that falls within one suite has none.
    pub(crate) fn in_run_of(self, suites: usize) -> Estimate {
        if suites == 1 { Estimate { interval: self.among_shaders, ..self } } else { self }
    }

    /// What the intervals of a run with this many suites mean.
    pub(crate) fn interval_note(suites: usize) -> &'static str {
        match suites {
            0 | 1 => "With one suite, 95% intervals take shaders as independent and say nothing of other suites.",
            2 | 3 => "Intervals are 95%, from a bootstrap over suites, and wide because there are so few.",
            _ => "Intervals are 95%, from a bootstrap over suites.",
        }
    }
}

fn bootstrap_variance(suites: &[Sum]) -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(SEED);
    let resample = |_| {
        let mut drawn = Sum::default();
        suites.iter().for_each(|_| drawn.add(suites[random.random_range(0..suites.len() as u32) as usize]));
        drawn.mean()
    };
    variance((0..RESAMPLES).map(resample).collect::<Vec<_>>().into_iter())
}

/// Divided by the count, as a bootstrap would find it.
fn variance(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let count = values.len() as f64;
    let mean = values.clone().sum::<f64>() / count;
    values.map(|value| (value - mean).powi(2)).sum::<f64>() / count
}

/// Of a 95% interval, from the plug-in variance of a mean of that many units. One unit gives none.
fn half_width(variance: f64, units: usize) -> Option<f64> {
    let freedom = units as f64 - 1.0;
    let student = StudentsT::new(0.0, 1.0, freedom).ok()?;
    Some(student.inverse_cdf(0.975) * (variance * units as f64 / freedom).sqrt())
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::Estimate;

    /// Suites of unequal size whose effects are three times the spread within them, around a true ratio of 1.
    #[test]
    fn the_interval_covers_the_truth_with_few_unequal_suites() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let mut noise = || (0..4).map(|_| random.random::<f64>() - 0.5).sum::<f64>();
        for sizes in [&[10, 20][..], &[10, 9, 10, 23], &[16, 7, 53, 10, 31, 2, 42, 20, 22, 30]] {
            let mut covers = || {
                let mut logs = Vec::new();
                for (suite, &size) in sizes.iter().enumerate() {
                    let effect = 0.3 * noise();
                    logs.extend((0..size).map(|_| (suite, effect + 0.1 * noise())));
                }
                let (low, high) = Estimate::of_logs(&logs).unwrap().interval.unwrap();
                low <= 1.0 && 1.0 <= high
            };
            let covered = (0..400).filter(|_| covers()).count();
            assert!((364..=396).contains(&covered), "{covered} of 400 with {} suites", sizes.len());
        }
    }
}
