//! The shaders that are compared and each configuration's rows for them, with the sums that are made of those.

use std::ops::Range;

use itertools::Itertools;

use super::exclusion::Exclusion;
use crate::lists::group_by;
use crate::repeats::Repeats;
use crate::schema::Axis;
use crate::statistics::mean;
use crate::{Configuration, Metric, Row};

pub(crate) const SPILL_CODE: [Metric; 2] = [Metric::Spills, Metric::Fills];

/// The results of a run, paired by shader.
#[derive(Clone)]
pub struct Comparison<'a> {
    pub(crate) entries: Vec<Entry<'a>>,
    /// An index into `entries`; `None` if no cell of the baseline is `ok`.
    pub(super) baseline: Option<usize>,
    /// One for all entries, or one for each setting. There is at least one.
    pub(super) samples: Vec<Sample<'a>>,
    /// What the user chose the shaders by.
    pub(super) condition: Option<String>,
    /// The axes that make an entry's setting.
    pub(crate) setting_axes: Vec<Axis>,
    /// Those whose timing is not calibrated, if the run has others that they might be compared with.
    pub(super) unranked_devices: Vec<String>,
    /// What a series is: `allocator`, say, or `configuration`.
    pub(crate) noun: &'static str,
}

/// The shaders over which some entries are compared.
#[derive(Clone, Default)]
pub(crate) struct Sample<'a> {
    /// That of its first entry.
    pub(super) setting: String,
    /// Sorted by name.
    pub shaders: Vec<Shader<'a>>,
    pub suites: usize,
    pub(super) excluded: Vec<Exclusion<'a>>,
    /// Some shader has seeds that only some configurations were run with.
    pub(super) drops_repeats: bool,
}

/// One of those compared.
#[derive(Clone)]
pub(crate) struct Shader<'a> {
    /// Any of its rows.
    pub row: &'a Row,
    /// Some repeat of it was not timed in a steady state.
    pub is_cold: bool,
    /// Its places in each entry's `paired`.
    pub(super) repeats: Range<usize>,
}

/// A configuration that is no contender, but gives the others' differences a scale.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Control {
    /// The allocator that draws its victims at random.
    Random,
    /// A device whose spills and fills cost nothing.
    FreeSpills,
}

/// One configuration's share of the results.
#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub configuration: &'a Configuration,
    /// What is compared, such as an allocator.
    pub series: String,
    /// What is held equal meanwhile, such as a budget. Empty if the run has only one.
    pub setting: String,
    /// The entry of the baseline's series in this setting.
    pub(super) counterpart: Option<usize>,
    /// An index into the samples.
    pub(super) sample: usize,
    pub control: Option<Control>,
    pub cells: usize,
    pub ok: usize,
    /// Its row for each repeat of each shader compared. Empty if it is not compared.
    pub paired: Vec<&'a Row>,
    /// For each shader, the mean logarithm of its cycles per invocation.
    pub log_cycles: Vec<f64>,
}

impl Entry<'_> {
    /// Its series, with its setting if there is one.
    pub fn name(&self) -> String {
        if self.setting.is_empty() { self.series.clone() } else { format!("{} at {}", self.series, self.setting) }
    }
}

impl<'a> Comparison<'a> {
    /// How many shaders are compared with the baseline.
    pub fn n(&self) -> usize {
        self.baseline().map_or(0, |baseline| baseline.log_cycles.len())
    }

    /// The geometric mean of the paired ratios of cycles per invocation, against the baseline.
    pub fn cycles_ratio(&self, configuration: &Configuration) -> Option<f64> {
        let entry = self.compared().find(|entry| entry.configuration == configuration)?;
        self.ratio(entry, self.baseline_for(entry)?)
    }

    pub(crate) fn sample(&self, entry: &Entry) -> &Sample<'a> {
        &self.samples[entry.sample]
    }

    /// The most suites that a sample has.
    pub(crate) fn suites(&self) -> usize {
        self.samples.iter().map(|sample| sample.suites).max().unwrap_or(0)
    }

    pub(crate) fn configurations(&self) -> Vec<&'a Configuration> {
        self.entries.iter().map(|entry| entry.configuration).collect()
    }

    /// The entries that have figures.
    pub(crate) fn compared(&self) -> impl Iterator<Item = &Entry<'a>> + Clone {
        self.entries.iter().filter(|entry| self.baseline.is_some() && !entry.paired.is_empty())
    }

    /// Those entries, by setting.
    pub(crate) fn settings(&self) -> Vec<Vec<&Entry<'a>>> {
        group_by(self.compared(), |&entry| &entry.setting)
    }

    /// The names of their series.
    pub(crate) fn series(&self) -> Vec<&str> {
        self.compared().map(|entry| entry.series.as_str()).unique().collect_vec()
    }

    /// Those but the baseline's.
    pub(crate) fn other_series(&self) -> Vec<&str> {
        self.series().into_iter().filter(|name| *name != self.reference()).collect()
    }

    /// The indices of all entries, setting by setting.
    pub(super) fn in_order_of_settings(&self) -> Vec<usize> {
        group_by(0..self.entries.len(), |&index| &self.entries[index].setting).concat()
    }

    pub(crate) fn baseline(&self) -> Option<&Entry<'a>> {
        self.baseline.map(|index| &self.entries[index])
    }

    /// What an entry's cycles are given relative to: the baseline, on the entry's own device if devices are not ranked.
    pub(crate) fn baseline_for(&self, entry: &Entry) -> Option<&Entry<'a>> {
        let baseline = self.baseline()?;
        if self.unranked_devices.is_empty() {
            return Some(baseline);
        }
        let wanted = Configuration { device: entry.configuration.device.clone(), ..baseline.configuration.clone() };
        self.compared().find(|it| *it.configuration == wanted)
    }

    /// The name of the baseline's series.
    pub(crate) fn reference(&self) -> &str {
        self.baseline().map_or("the baseline", |baseline| &baseline.series)
    }

    /// The entry of the baseline's series in the same setting, if both are compared.
    pub(crate) fn counterpart(&self, entry: &Entry) -> Option<&Entry<'a>> {
        let other = &self.entries[entry.counterpart?];
        (!entry.paired.is_empty() && !other.paired.is_empty()).then_some(other)
    }

    /// Each shader, with the logarithm of its cycles per invocation in `entry` over those in `other`.
    pub(crate) fn logs(&self, entry: &Entry, other: &Entry) -> Vec<(&'a Row, f64)> {
        assert!(entry.sample == other.sample || entry.ok == 0 || other.ok == 0, "only one sample's shaders pair up");
        let same_width = entry.configuration.simd == other.configuration.simd;
        let pairs = self.sample(entry).shaders.iter().zip(entry.log_cycles.iter().zip(&other.log_cycles));
        let telling = pairs.filter(|(shader, _)| same_width || !shader.row.has_one_width());
        telling.map(|(shader, (ours, theirs))| (shader.row, ours - theirs)).collect()
    }

    /// The geometric mean of those ratios, if there are any.
    pub(crate) fn ratio(&self, entry: &Entry, other: &Entry) -> Option<f64> {
        let logs = self.logs(entry, other);
        (!logs.is_empty()).then(|| mean(logs.into_iter().map(|(_, log)| log)).exp())
    }

    /// An entry's rows for one shader.
    pub(super) fn repeats<'e>(&self, entry: &'e Entry, shader: usize) -> Repeats<'e> {
        Repeats(entry.paired.get(self.sample(entry).shaders[shader].repeats.clone()).unwrap_or_default())
    }

    /// A value for each shader. `None` unless all have one, because a partial sum would flatter.
    fn each_shader(&self, entry: &Entry, value: impl Fn(Repeats) -> Option<f64>) -> Option<Vec<f64>> {
        let values = (0..entry.log_cycles.len()).map(|shader| value(self.repeats(entry, shader)));
        values.collect::<Option<Vec<f64>>>().filter(|values| !values.is_empty())
    }

    /// One shader's sum of these metrics, as the mean of its repeats.
    pub(crate) fn value(&self, entry: &Entry, shader: usize, metrics: &[Metric]) -> Option<f64> {
        self.repeats(entry, shader).mean_sum(metrics)
    }

    /// That of each shader.
    pub(crate) fn values(&self, entry: &Entry, metrics: &[Metric]) -> Option<Vec<f64>> {
        self.each_shader(entry, |repeats| repeats.mean_sum(metrics))
    }

    pub(crate) fn total(&self, entry: &Entry, metrics: &[Metric]) -> Option<f64> {
        Some(self.values(entry, metrics)?.iter().sum())
    }

    /// The total of what is counted for a whole thread, with each row's part divided by its SIMD width.
    pub(crate) fn total_per_lane(&self, entry: &Entry, metrics: &[Metric]) -> Option<f64> {
        let per_lane = |row: &Row| metrics.iter().map(|&it| Some(row.metrics.get(it)? / f64::from(row.simd?))).sum();
        Some(self.each_shader(entry, |repeats| repeats.mean(per_lane))?.iter().sum())
    }

    /// Whether each shader has spill code in some repeat.
    pub(crate) fn spilling(&self, entry: &Entry) -> Option<Vec<bool>> {
        Some(self.values(entry, &SPILL_CODE)?.iter().map(|&messages| messages > 0.0).collect())
    }

    pub(super) fn spilling_on_either_side(&self, entry: &Entry, other: &Entry) -> Option<Vec<bool>> {
        Some(
            self.spilling(entry)?.into_iter().zip(self.spilling(other)?).map(|(ours, theirs)| ours || theirs).collect(),
        )
    }
}
