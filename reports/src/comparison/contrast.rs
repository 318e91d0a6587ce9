//! One configuration against its counterpart: the mean with its interval, the spread, and the tests.

use super::{Comparison, Entry};
use crate::Estimate;
use crate::lists::group_by;
use crate::statistics::{holm, median, wilcoxon};

/// A shader whose cycles change by less than this is a tie.
pub(crate) const TIE_PERCENT: f64 = 1.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subset {
    All,
    /// The shaders that spill on either side, so that the choice favours neither.
    Spilling,
}

pub(crate) struct Contrast {
    /// An index into the entries.
    pub entry: usize,
    pub estimate: Estimate,
    pub median: f64,
    /// Wins, ties and losses.
    pub record: [usize; 3],
    /// Wilcoxon's p over shaders and over the suites' means, each corrected for all contrasts of the subset.
    pub p_values: [f64; 2],
    suites: Vec<SuiteSum>,
}

struct SuiteSum {
    /// An index into the comparison's suites.
    suite: usize,
    shaders: usize,
    /// Of their log ratios.
    total: f64,
}

impl Contrast {
    /// `logs` has each shader's suite and log ratio.
    fn new(entry: usize, logs: &[(usize, f64)], estimate: Estimate) -> Contrast {
        let values: Vec<f64> = logs.iter().map(|&(_, log)| log).collect();
        let tie = (1.0 + TIE_PERCENT / 100.0).ln();
        let wins = values.iter().filter(|&&log| log < -tie).count();
        let losses = values.iter().filter(|&&log| log > tie).count();
        let sum = |same: Vec<&(usize, f64)>| SuiteSum {
            suite: same[0].0,
            shaders: same.len(),
            total: same.iter().map(|(_, log)| log).sum(),
        };
        let suites: Vec<_> = group_by(logs, |&&(suite, _)| suite).into_iter().map(sum).collect();
        let means: Vec<f64> = suites.iter().map(|sum| sum.total / sum.shaders as f64).collect();
        Contrast {
            entry,
            estimate,
            record: [wins, values.len() - wins - losses, losses],
            p_values: [wilcoxon(&values), wilcoxon(&means)],
            median: median(values).exp(),
            suites,
        }
    }

    /// Each suite's index, with the ratio over that suite alone.
    pub fn by_suite(&self) -> impl Iterator<Item = (usize, f64)> {
        self.suites.iter().map(|&SuiteSum { suite, shaders, total }| (suite, (total / shaders as f64).exp()))
    }

    /// Each suite's index, with the ratio over all the others.
    pub fn without_each_suite(&self) -> impl Iterator<Item = (usize, f64)> {
        let (all, count) = (self.suites.iter().map(|sum| sum.total).sum::<f64>(), self.estimate.shaders);
        let others = self.suites.iter().filter(move |sum| sum.shaders < count);
        others.map(move |&SuiteSum { suite, shaders, total }| (suite, ((all - total) / (count - shaders) as f64).exp()))
    }
}

impl Comparison<'_> {
    /// Of every entry but those of the baseline's series, setting by setting.
    pub(crate) fn contrasts(&self, subset: Subset) -> Vec<Contrast> {
        let contrast = |index: usize| {
            let entry = Some(&self.entries[index]).filter(|entry| entry.series != self.reference())?;
            let other = self.counterpart(entry)?;
            let mut logs = self.logs(entry, other);
            if subset == Subset::Spilling {
                let mut spills = self.spilling(entry)?.into_iter().zip(self.spilling(other)?);
                logs.retain(|_| spills.next().is_some_and(|(ours, theirs)| ours || theirs));
            }
            Some(Contrast::new(index, &logs, self.estimate_of(&logs)?))
        };
        let order = group_by(0..self.entries.len(), |&index| &self.entries[index].setting);
        let mut contrasts: Vec<Contrast> = order.into_iter().flatten().filter_map(contrast).collect();
        for level in 0..2 {
            let corrected = holm(&contrasts.iter().map(|it| it.p_values[level]).collect::<Vec<_>>());
            contrasts.iter_mut().zip(corrected).for_each(|(contrast, p)| contrast.p_values[level] = p);
        }
        contrasts
    }

    /// The cycles of `entry` over those of `other`.
    pub(crate) fn estimate(&self, entry: &Entry, other: &Entry) -> Option<Estimate> {
        self.estimate_of(&self.logs(entry, other))
    }

    fn estimate_of(&self, logs: &[(usize, f64)]) -> Option<Estimate> {
        Estimate::of_logs(logs).map(|estimate| estimate.in_run_of(self.suites.len()))
    }

    /// The sentence that says what the intervals mean.
    pub(crate) fn interval_note(&self) -> &'static str {
        Estimate::interval_note(self.suites.len())
    }
}
