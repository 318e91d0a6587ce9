//! Splits each configuration into a *series*, which is compared, and a *setting*, which is held equal.
//!
//! In a matrix the series is the first axis that varies and the setting is the rest. Named configurations are series
//! as they stand. An axis joins the setting only if that leaves every entry something to be compared with, so a list
//! that is no full product is compared against the one baseline. But a device whose timing is not calibrated is always
//! a setting, so that it is never ranked against another.

use rustc_hash::FxHashMap;

use super::Comparison;
use crate::lists::group_by;
use crate::schema::{Axis, varying};
use crate::{Configuration, Study};

fn without(axes: &[Axis], others: &[Axis]) -> Vec<Axis> {
    axes.iter().copied().filter(|axis| !others.contains(axis)).collect()
}

/// The axes that vary under one name, or among those that have none.
fn swept(all: &[&Configuration], study: &Study) -> Vec<Axis> {
    let same_names = group_by(all.iter().copied(), |it| study.name(it));
    let swept: Vec<Axis> = same_names.iter().flat_map(|same| varying(same)).collect();
    Axis::ALL.into_iter().filter(|axis| swept.contains(axis)).collect()
}

fn has_unranked_device(all: &[&Configuration], study: &Study) -> bool {
    let is_unranked = |it: &&Configuration| study.unranked_devices.iter().any(|name| **name == *it.device);
    varying(all).contains(&Axis::Device) && all.iter().any(is_unranked)
}

fn setting_axes(all: &[&Configuration], baseline: &Configuration, study: &Study) -> Vec<Axis> {
    let swept = swept(all, study);
    let mut setting = Vec::from_iter(has_unranked_device(all, study).then_some(Axis::Device));
    for axis in without(&swept, &setting).into_iter().rev() {
        let wider = [&[axis], &setting[..]].concat();
        let own = without(&swept, &wider);
        let series = |it: &Configuration| (study.name(it), it.label(&own));
        let is_contest =
            |group: &Vec<&&Configuration>| group.len() > 1 && group.iter().any(|it| series(it) == series(baseline));
        if group_by(all, |it| it.label(&wider)).iter().all(is_contest) {
            setting = wider;
        }
    }
    setting
}

/// A configuration's name, with its values along the axes that the name leaves open.
fn named(configuration: &Configuration, study: &Study, open: &[Axis]) -> Option<String> {
    let name = study.name(configuration)?;
    Some(if open.is_empty() { name.to_owned() } else { format!("{name}, {}", configuration.label(open)) })
}

impl Comparison<'_> {
    pub(super) fn lay_out(&mut self, study: &Study) {
        let all = self.configurations();
        let Some(baseline) = all.get(self.baseline.unwrap_or(0)) else { return };
        let setting = setting_axes(&all, baseline, study);
        let open = without(&swept(&all, study), &setting);
        let unranked = if has_unranked_device(&all, study) { study.unranked_devices.clone() } else { Vec::new() };
        let mut series = without(&varying(&all), &setting);
        if series.is_empty() {
            series.push(Axis::Allocator);
        }
        let has_names = all.iter().any(|it| study.name(it).is_some());
        if let ([axis], false) = (&series[..], has_names) {
            self.noun = axis.name();
        }
        let unnamed = |it: &Configuration| match series[..] {
            [axis @ (Axis::Scheduler | Axis::PostScheduler)] if !has_names => it.value(axis),
            _ => it.label(&series),
        };
        self.label(setting, |it| named(it, study, &open).unwrap_or_else(|| unnamed(it)));
        self.unranked_devices = unranked;
    }

    /// Only the device is held equal, since Mesa makes every other choice itself.
    pub(super) fn lay_out_against_mesa(&mut self, study: &Study) {
        let all = self.configurations();
        let setting = varying(&all).into_iter().filter(|&axis| axis == Axis::Device).collect();
        let (mesas, ours): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.is_mesa());
        let open = without(&swept(&ours, study), &[Axis::Device]);
        let [mesas, ours] = [mesas, ours]
            .map(|all| [vec![Axis::Allocator], without(&varying(&all), &[Axis::Allocator, Axis::Device])].concat());
        let unnamed = |it: &Configuration| it.label(if it.is_mesa() { &mesas } else { &ours });
        self.label(setting, |it| named(it, study, &open).unwrap_or_else(|| unnamed(it)));
    }

    fn label(&mut self, setting_axes: Vec<Axis>, series: impl Fn(&Configuration) -> String) {
        for entry in &mut self.entries {
            entry.series = series(entry.configuration);
            entry.setting = entry.configuration.label(&setting_axes);
        }
        let references = self.entries.iter().enumerate().filter(|(_, entry)| entry.series == self.reference());
        let references: FxHashMap<_, _> = references.map(|(index, entry)| (entry.setting.clone(), index)).collect();
        for entry in &mut self.entries {
            entry.counterpart = references.get(&entry.setting).copied();
        }
        self.setting_axes = setting_axes;
    }
}
