//! What a search minimises: a metric over the same metric at the start, in the same cells.
//!
//! A metric that is never zero gives the geometric mean of the paired ratios. One that can be, such as
//! spills, gives the ratio of the totals, with a jackknife interval over suites.

use std::fmt;
use std::str::FromStr;

use genlab_reports::{Group, Metric, Row, Status, Verdict, geometric_mean};
use itertools::Itertools;

const NEVER_ZERO: [Metric; 9] = [
    Metric::Cycles,
    Metric::CyclesPerInvocation,
    Metric::ExecutedInstructions,
    Metric::Instructions,
    Metric::CodeBytes,
    Metric::StaticCycles,
    Metric::MaxPressure,
    Metric::MeanPressure,
    Metric::GrfUsed,
];

/// A column of the results, or a sum of them such as `spills+fills`. Lower is better.
#[derive(Clone, Debug, PartialEq)]
pub struct Objective(Vec<Metric>);

/// Times do not repeat, and the other columns left out say nothing about the code.
fn candidates() -> impl Iterator<Item = Metric> {
    let is_of_code = |metric: &Metric| {
        !matches!(metric.group(), Group::Timing | Group::Solver)
            && ![Metric::Invocations, Metric::Coverage, Metric::Activity, Metric::InBounds].contains(metric)
    };
    Metric::ALL.iter().copied().filter(is_of_code)
}

impl FromStr for Objective {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let metric =
            |name: &str| candidates().find(|it| it.name().eq_ignore_ascii_case(&name.trim().replace('-', "_")));
        let known = || candidates().map(Metric::name).join(", ");
        let metrics = text.split('+').map(metric).collect::<Option<_>>();
        metrics.map(Objective).ok_or_else(|| format!("expected one of {}, or a sum such as spills+fills", known()))
    }
}

impl Default for Objective {
    fn default() -> Self {
        Objective(vec![Metric::Cycles])
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|metric| metric.name()).join("+"))
    }
}

/// How some rows compare with those that the same cells had before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Change {
    /// Over the cells that are `ok` both times. `None` if there is nothing to divide by.
    pub ratio: Option<f64>,
    /// 95%, with suites as the independent units.
    pub interval: Option<(f64, f64)>,
    pub shaders: usize,
    /// The cells that were `ok`, and now are refused.
    pub lost: usize,
    pub wrong: usize,
}

impl Change {
    /// What the search is told. A trial with a lost or wrong cell cannot win, whatever the rest gain.
    pub fn score(&self) -> f64 {
        self.ratio.filter(|_| self.lost + self.wrong == 0).unwrap_or(f64::INFINITY)
    }
}

/// A row, and the metric before and after.
type Pair<'a> = (&'a Row, f64, f64);

impl Objective {
    fn is_never_zero(&self) -> bool {
        self.0.iter().any(|metric| NEVER_ZERO.contains(metric))
    }

    pub(super) fn method(&self) -> &'static str {
        if self.is_never_zero() { "geometric mean of paired ratios" } else { "ratio of totals" }
    }

    fn of(&self, row: &Row) -> Option<f64> {
        let counts =
            |metric: Metric| row.status == Status::Ok && !(metric.group() == Group::Executed && row.is_out_of_bounds());
        self.0.iter().map(|&metric| row.metrics.get(metric).filter(|_| counts(metric))).sum()
    }

    /// The two lists are of the same cells, in the order of suites.
    pub(super) fn change(&self, before: &[Row], after: &[Row]) -> Change {
        let cells = || before.iter().zip(after);
        let pairs: Vec<Pair> = cells().filter_map(|(old, new)| Some((old, self.of(old)?, self.of(new)?))).collect();
        let (ratio, interval) = if self.is_never_zero() {
            let estimate = geometric_mean(pairs.iter().map(|(row, old, new)| (*row, new / old)));
            (estimate.map(|estimate| estimate.ratio), estimate.and_then(|estimate| estimate.interval))
        } else {
            ratio_of_totals(&pairs)
        };
        let is_lost = |(old, new): &(&Row, &Row)| old.status == Status::Ok && new.status.verdict() == Verdict::Refused;
        Change {
            ratio,
            interval,
            shaders: pairs.iter().map(|(row, ..)| row.key.shader_name()).unique().count(),
            lost: cells().filter(is_lost).count(),
            wrong: after.iter().filter(|row| row.status.verdict() == Verdict::Wrong).count(),
        }
    }
}

fn ratio_of_totals(pairs: &[Pair]) -> (Option<f64>, Option<(f64, f64)>) {
    let without = |suite: Option<&str>| {
        let kept = pairs.iter().filter(|(row, ..)| Some(&*row.key.suite) != suite);
        let (old, new) = kept.fold((0.0, 0.0), |totals, (_, old, new)| (totals.0 + old, totals.1 + new));
        new / old
    };
    let ratio = without(None);
    // A suite that is zero throughout is no evidence, and must not add a degree of freedom.
    let telling = pairs.iter().filter(|(_, old, new)| old + new > 0.0).map(|&(row, ..)| row);
    let suites: Vec<_> = telling.unique_by(|&row| &row.key.suite).collect();
    // Student's interval about the mean of the pseudo-values is the jackknife's.
    let others = suites.len() as f64 - 1.0;
    let pseudo_values = suites.iter().map(|&row| (row, ratio * (ratio / without(Some(&row.key.suite))).powf(others)));
    let reach = geometric_mean(pseudo_values).and_then(|mean| Some(mean.interval?.1 / mean.ratio));
    (Some(ratio).filter(|ratio| ratio.is_finite()), reach.map(|reach| (ratio / reach, ratio * reach)))
}

#[cfg(test)]
mod tests {
    use genlab_reports::{Configuration, Key, Metric, Row, Status, Width};

    use super::Objective;

    /// One shader in each of as many suites.
    fn rows(metric: Metric, values: &[f64]) -> Vec<Row> {
        let row = |(index, &value): (usize, &f64)| {
            let (suite, configuration) = (index.to_string().into(), Configuration::mesa("gen9", Width::X16, 128));
            let key = Key {
                suite,
                shader: "a".into(),
                entry: "main".into(),
                configuration,
                seed: 0,
                scheduler_seed: None,
                workload_seed: 0,
            };
            let mut row = Row::new(key, Status::Ok);
            row.metrics.set(metric, value);
            row
        };
        values.iter().enumerate().map(row).collect()
    }

    #[test]
    fn a_metric_with_zeros_is_compared_by_totals() {
        let [before, after] =
            [[10.0, 0.0, 30.0, 0.0], [5.0, 5.0, 20.0, 0.0]].map(|values| rows(Metric::Spills, &values));
        let change = "spills".parse::<Objective>().unwrap().change(&before, &after);
        assert_eq!(change.ratio, Some(0.75));
        // Leaving out a suite gives 25/30, 25/40 and 10/10. Their logarithms have a jackknife error of 0.27362,
        // and Student's quantile for two degrees of freedom is 4.30265.
        let (low, high) = change.interval.unwrap();
        // The interval may be wider by the sampling error of the bootstrap.
        assert!((3.245..3.4).contains(&(high / 0.75)) && (low * high - 0.5625).abs() < 1e-9, "{low} to {high}");
    }

    #[test]
    fn a_lost_or_wrong_cell_outweighs_any_gain() {
        let [before, mut after] = [[100.0, 100.0], [1.0, 4.0]].map(|values| rows(Metric::Cycles, &values));
        assert!((Objective::default().change(&before, &after).score() - 0.02).abs() < 1e-12);
        for status in [Status::NoAllocation, Status::Limit, Status::Mismatch, Status::Crash] {
            after[1].status = status;
            assert_eq!(Objective::default().change(&before, &after).score(), f64::INFINITY);
        }
    }
}
