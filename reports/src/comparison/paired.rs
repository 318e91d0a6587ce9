//! The shaders that are compared and each configuration's rows for them, with the sums and sentences made of those.

use std::ops::Range;

use itertools::Itertools;

use super::exclusion::{self, Exclusion};
use crate::lists::group_by;
use crate::repeats::Repeats;
use crate::schema::Axis;
use crate::statistics::mean;
use crate::text::counted;
use crate::{Configuration, Key, Metric, Row};

pub(crate) const SPILL_CODE: [Metric; 2] = [Metric::Spills, Metric::Fills];

/// The results of a run, paired by shader.
pub struct Comparison<'a> {
    pub(crate) entries: Vec<Entry<'a>>,
    /// An index into `entries`; `None` if no cell of the baseline is `ok`.
    pub(super) baseline: Option<usize>,
    /// Those compared, sorted by name.
    pub(crate) shaders: Vec<Shader<'a>>,
    pub(crate) suites: Vec<&'a str>,
    /// Sorted by name.
    pub(crate) excluded: Vec<Exclusion<'a>>,
    /// Some shader has seeds that only some configurations were run with.
    pub(super) drops_repeats: bool,
    /// The axes that make an entry's setting.
    pub(crate) setting_axes: Vec<Axis>,
    /// What a series is: `allocator`, say, or `configuration`.
    pub(crate) noun: &'static str,
}

/// One of those compared.
pub(crate) struct Shader<'a> {
    pub key: &'a Key,
    /// An index into the suites.
    pub suite: usize,
    /// Its one row stands for every width.
    pub(super) has_one_width: bool,
    /// Its places in each entry's `paired`.
    pub(super) repeats: Range<usize>,
}

/// One configuration's share of the results.
pub(crate) struct Entry<'a> {
    pub configuration: &'a Configuration,
    /// What is compared, such as an allocator.
    pub series: String,
    /// What is held equal meanwhile, such as a budget. Empty if the run has only one.
    pub setting: String,
    /// The entry of the baseline's series in this setting.
    pub(super) counterpart: Option<usize>,
    pub cells: usize,
    pub ok: usize,
    /// Its row for each repeat of each shader compared. Empty if it is not compared.
    pub paired: Vec<&'a Row>,
    /// For each shader, the mean logarithm of its cycles per invocation.
    pub log_cycles: Vec<f64>,
}

impl<'a> Comparison<'a> {
    /// How many shaders are compared.
    pub fn n(&self) -> usize {
        self.baseline.map_or(0, |_| self.shaders.len())
    }

    /// The geometric mean of the paired ratios of cycles per invocation, against the baseline.
    pub fn cycles_ratio(&self, configuration: &Configuration) -> Option<f64> {
        let entry = self.compared().find(|entry| entry.configuration == configuration)?;
        self.ratio(entry, self.baseline()?)
    }

    /// `n = 40 shaders`.
    pub(crate) fn sample(&self) -> String {
        format!("n = {}", counted(self.n(), "shader"))
    }

    /// The sentences that say what a table or figure is taken over, and what it leaves out.
    pub(crate) fn scope(&self) -> String {
        let mut text = format!("{} in {}; ", self.sample(), counted(self.suites.len(), "suite"));
        text += &exclusion::in_words(&self.excluded);
        text.extend(self.notes().map(|note| format!(" {note}")));
        text
    }

    /// What else a reader of its figures must know.
    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        [self.repeats_note(), self.uncompared_note(), self.widths_note()].into_iter().flatten()
    }

    /// Says which shaders count only within a width.
    fn widths_note(&self) -> Option<String> {
        let count = self.shaders.iter().filter(|shader| shader.has_one_width).count();
        let widths_differ = !self.compared().map(|entry| &entry.configuration.simd).all_equal();
        (count > 0 && widths_differ).then(|| {
            format!("Vertex and geometry shaders have only SIMD8, so ratios between widths leave out {count} of these.")
        })
    }

    /// What became of the seeds, if there are several.
    fn repeats_note(&self) -> Option<String> {
        let counts = || self.shaders.iter().map(|shader| shader.repeats.len());
        let averaged = match (counts().min()?, counts().max()?) {
            (_, 1) => None,
            (least, most) if least == most => Some(format!("Each shader is the mean of its {most} seeded repeats.")),
            (least, most) => Some(format!("Each shader is the mean of its {least} to {most} seeded repeats.")),
        };
        let dropped = self.drops_repeats.then(|| "Seeds that some configuration lacks are left out.".to_owned());
        averaged.into_iter().chain(dropped).reduce(|first, second| format!("{first} {second}"))
    }

    /// The sentence about configurations that have no figures, if there are any.
    fn uncompared_note(&self) -> Option<String> {
        let count = self.entries.iter().filter(|entry| entry.ok == 0).count();
        (count > 0).then(|| format!("Not compared: {} with no ok cell.", counted(count, "configuration")))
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

    pub(crate) fn baseline(&self) -> Option<&Entry<'a>> {
        self.baseline.map(|index| &self.entries[index])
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

    /// Each shader's suite, and the logarithm of its cycles per invocation in `entry` over those in `other`.
    pub(crate) fn logs(&self, entry: &Entry, other: &Entry) -> Vec<(usize, f64)> {
        let same_width = entry.configuration.simd == other.configuration.simd;
        let pairs = self.shaders.iter().zip(entry.log_cycles.iter().zip(&other.log_cycles));
        let telling = pairs.filter(|(shader, _)| same_width || !shader.has_one_width);
        telling.map(|(shader, (ours, theirs))| (shader.suite, ours - theirs)).collect()
    }

    /// The geometric mean of those ratios, if there are any.
    pub(crate) fn ratio(&self, entry: &Entry, other: &Entry) -> Option<f64> {
        let logs = self.logs(entry, other);
        (!logs.is_empty()).then(|| mean(logs.into_iter().map(|(_, log)| log)).exp())
    }

    /// An entry's rows for one shader.
    pub(super) fn repeats<'e>(&self, entry: &'e Entry, shader: usize) -> Repeats<'e> {
        Repeats(entry.paired.get(self.shaders[shader].repeats.clone()).unwrap_or_default())
    }

    /// A value for each shader. `None` unless all have one, because a partial sum would flatter.
    fn each_shader(&self, entry: &Entry, value: impl Fn(Repeats) -> Option<f64>) -> Option<Vec<f64>> {
        let values = (0..self.shaders.len()).map(|shader| value(self.repeats(entry, shader)));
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
}
