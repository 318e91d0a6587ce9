//! What the controls of a run show: how much careless spilling loses, and how much all spilling costs.

use super::{Comparison, Control, Entry};
use crate::Estimate;
use crate::schema::Axis;

/// The allocator that `random` is, but for its choice of victims.
const RANDOMISED: &str = "ssa";

/// A control against the configuration that it is a control of.
pub(crate) struct ControlEffect {
    pub control: Control,
    /// Indices into the entries.
    pub entry: usize,
    pub against: usize,
    pub estimate: Estimate,
}

impl Comparison<'_> {
    /// `common` serves where the two lie in different settings.
    pub(crate) fn control_effects(&self, common: &Comparison) -> Vec<ControlEffect> {
        let effect = |(index, entry): (usize, &Entry)| {
            let (control, against) = (entry.control?, self.controlled(entry)?);
            let over = if entry.sample == self.entries[against].sample { self } else { common };
            let estimate = over.estimate(&over.entries[index], &over.entries[against])?;
            Some(ControlEffect { control, entry: index, against, estimate })
        };
        self.entries.iter().enumerate().filter_map(effect).collect()
    }

    fn controlled(&self, control: &Entry) -> Option<usize> {
        let twins = |axis| {
            let is_twin =
                move |it: &Entry| it.control.is_none() && it.configuration.equal_but_for(control.configuration, axis);
            self.entries.iter().enumerate().filter(move |(_, entry)| is_twin(entry))
        };
        let is_reference = |(_, entry): &(usize, &Entry)| entry.series == self.reference();
        let twin = match control.control? {
            Control::Random => twins(Axis::Allocator)
                .find(|(_, entry)| *entry.configuration.allocator == *RANDOMISED)
                .or_else(|| twins(Axis::Allocator).find(is_reference)),
            // Nothing says which of several targets it is a variant of.
            Control::FreeSpills if !self.unranked_devices.is_empty() => None,
            // Where every series ran on both devices, the baseline's tells enough.
            Control::FreeSpills if self.setting_axes.contains(&Axis::Device) => twins(Axis::Device).find(is_reference),
            Control::FreeSpills => twins(Axis::Device).next(),
        };
        twin.map(|(index, _)| index)
    }
}
