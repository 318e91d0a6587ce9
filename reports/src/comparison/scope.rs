//! The sentences that say what a comparison is taken over, and what it leaves out.

use std::mem::discriminant;

use itertools::Itertools;

use super::paired::Sample;
use super::{Comparison, Exclusion};
use crate::lists::group_by;
use crate::statistics::program_of;
use crate::text::counted;
use crate::{Key, Row};

/// With more settings than this, a sentence gives only the least and the greatest n.
const MOST_SETTINGS_NAMED: usize = 6;

/// A shader that is left out.
pub(crate) struct LeftOut<'c> {
    pub exclusion: &'c Exclusion<'c>,
    /// The settings that it is left out of. Empty if that is all of them.
    pub settings: String,
}

/// Shaders that are left out of the same settings for the same reason.
pub(crate) struct LeftOutAlike<'c> {
    /// Such as `at 40 GRFs for being a copy of another`.
    pub phrase: String,
    pub shaders: Vec<&'c Key>,
}

/// `3`, or `3 to 5`.
fn range(counts: impl Iterator<Item = usize>) -> String {
    match counts.minmax().into_option() {
        Some((least, most)) if least < most => format!("{least} to {most}"),
        ends => ends.map_or(0, |ends| ends.0).to_string(),
    }
}

impl<'a> Comparison<'a> {
    /// Whether the settings do not all have the same shaders.
    pub(crate) fn samples_differ(&self) -> bool {
        let names = |sample: &Sample<'a>| sample.shaders.iter().map(|it| it.row.key.shader_id()).collect_vec();
        !self.samples.iter().map(names).all_equal()
    }

    /// `n = 40 shaders`, or that of each setting.
    pub(crate) fn size(&self) -> String {
        if !self.samples_differ() {
            return format!("n = {}", counted(self.n(), "shader"));
        }
        if self.samples.len() > MOST_SETTINGS_NAMED {
            return format!("n = {} shaders, by setting,", range(self.samples.iter().map(|it| it.shaders.len())));
        }
        let size = |same: Vec<&Sample>| {
            let settings = same.iter().map(|sample| &sample.setting).join("; ");
            format!("{} ({settings})", counted(same[0].shaders.len(), "shader"))
        };
        format!("n = {}", group_by(&self.samples, |it| it.shaders.len()).into_iter().map(size).join(" or "))
    }

    /// `n = 40 shaders in 4 suites`, and how they were chosen if the user did that.
    pub(crate) fn extent(&self) -> String {
        let suites = range(self.samples.iter().map(|sample| sample.suites));
        let chosen = self.condition.as_ref().map(|condition| format!(", where the baseline has {condition}"));
        format!(
            "{} in {suites} suite{}{}",
            self.size(),
            if suites == "1" { "" } else { "s" },
            chosen.unwrap_or_default()
        )
    }

    /// All that a caption says of its shaders.
    pub(crate) fn scope(&self) -> String {
        let count = |(index, alike): (usize, &LeftOutAlike)| {
            format!("{} {}{}", alike.shaders.len(), if index == 0 { "more excluded " } else { "" }, alike.phrase)
        };
        let excluded = match &self.left_out_alike()[..] {
            [] => "none excluded".to_owned(),
            groups if groups.len() > MOST_SETTINGS_NAMED => {
                format!("{} excluded in some setting", self.left_out().len())
            }
            groups => groups.iter().enumerate().map(count).join(", "),
        };
        [format!("{}; {excluded}.", self.extent())].into_iter().chain(self.notes()).join(" ")
    }

    /// Sorted by name.
    pub(crate) fn left_out(&self) -> Vec<LeftOut<'_>> {
        let all = self.samples.iter().flat_map(|sample| sample.excluded.iter().map(move |it| (it, &sample.setting)));
        let mut shaders = group_by(all, |&(it, _)| (it.row.key.shader_id(), discriminant(&it.reason)));
        shaders.sort_by_key(|same| same[0].0.row.key.shader_id());
        let settings = |same: &[(_, &String)]| match same.len() < self.samples.len() {
            true => same.iter().map(|(_, setting)| setting).join("; "),
            false => String::new(),
        };
        shaders.iter().map(|same| LeftOut { exclusion: same[0].0, settings: settings(same) }).collect()
    }

    pub(crate) fn left_out_alike(&self) -> Vec<LeftOutAlike<'_>> {
        let phrase = |it: &LeftOut| match &*it.settings {
            "" => it.exclusion.reason.phrase().to_owned(),
            settings => format!("at {settings} {}", it.exclusion.reason.phrase()),
        };
        let groups = group_by(self.left_out(), phrase).into_iter();
        groups
            .map(|same| LeftOutAlike {
                phrase: phrase(&same[0]),
                shaders: same.iter().map(|it| &it.exclusion.row.key).collect(),
            })
            .collect()
    }

    /// What else a reader of its figures must know.
    pub(crate) fn notes(&self) -> impl Iterator<Item = String> {
        [self.variants_note(), self.cold_note(), self.repeats_note(), self.uncompared_note(), self.widths_note()]
            .into_iter()
            .chain([self.devices_note()])
            .flatten()
    }

    fn devices_note(&self) -> Option<String> {
        (!self.unranked_devices.is_empty()).then(|| {
            let devices = self.unranked_devices.join(", ");
            format!(
                "Devices are not ranked, as timing is not calibrated for {devices}: each has the baseline to itself."
            )
        })
    }

    /// A row of each shader that is compared in some setting.
    fn all_shaders(&self) -> impl Iterator<Item = &'a Row> {
        self.samples.iter().flat_map(|sample| &sample.shaders).map(|it| it.row).unique_by(|&row| row.key.shader_id())
    }

    /// A row of each of those that are timed once on an idle subslice, and not in a steady state.
    pub(crate) fn cold(&self) -> Vec<&'a Row> {
        let shaders = self.samples.iter().flat_map(|sample| &sample.shaders).filter(|shader| shader.is_cold);
        shaders.map(|it| it.row).unique_by(|&row| row.key.shader_id()).collect()
    }

    fn cold_note(&self) -> Option<String> {
        let count = Some(self.cold().len()).filter(|&count| count > 0)?;
        Some(format!("Timed cold, and not in a steady state: {}.", counted(count, "shader")))
    }

    fn variants_note(&self) -> Option<String> {
        let (shaders, programs) = (self.all_shaders().count(), self.all_shaders().map(program_of).unique().count());
        (programs < shaders).then(|| {
            let programs = counted(programs, "program");
            format!("The {shaders} shaders are variants of {programs}, and only those count as independent.")
        })
    }

    /// Says which shaders count only within a width.
    fn widths_note(&self) -> Option<String> {
        let count = self.all_shaders().filter(|row| row.has_one_width()).count();
        let widths_differ = !self.compared().map(|entry| &entry.configuration.simd).all_equal();
        (count > 0 && widths_differ).then(|| {
            format!(
                "Vertex and geometry shaders have only one width, so ratios between widths leave out {count} of these."
            )
        })
    }

    /// What became of the seeds, if there are several.
    fn repeats_note(&self) -> Option<String> {
        let counts = || self.samples.iter().flat_map(|sample| &sample.shaders).map(|shader| shader.repeats.len());
        let averaged = (counts().max()? > 1)
            .then(|| format!("Each shader is the mean of its {} seeded repeats.", range(counts())));
        let dropped = self.samples.iter().any(|sample| sample.drops_repeats);
        let dropped = dropped.then(|| "Seeds that some configuration lacks are left out.".to_owned());
        averaged.into_iter().chain(dropped).reduce(|first, second| format!("{first} {second}"))
    }

    /// The sentence about configurations that have no figures, if there are any.
    fn uncompared_note(&self) -> Option<String> {
        let count = self.entries.iter().filter(|entry| entry.ok == 0).count();
        (count > 0).then(|| format!("Not compared: {} with no ok cell.", counted(count, "configuration")))
    }
}
