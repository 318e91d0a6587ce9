//! What a report needs beyond the rows. A run stores it in its manifest; without it, reports only say less.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::schema::Axis;
use crate::text::counted;
use crate::{Configuration, Error, RESULTS_FILE, manifest};

/// The setting of a run. Every field may be left out, and unknown keys are ignored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Study {
    pub title: Option<String>,
    /// The name of a configuration, or some of its values: `ilp`, or `ilp,scheduler=pressure,grf=64`.
    pub baseline: Option<String>,
    /// Named configurations. Several may share a name if they differ along an axis that the whole run sweeps.
    pub configurations: Vec<(String, Configuration)>,
    /// The folder that relative paths start from.
    pub folder: Option<PathBuf>,
    /// By suite and then shader: its path as a user would type it, or `builtin:SUITE/NAME`.
    pub sources: BTreeMap<String, BTreeMap<String, String>>,
    /// The file of each device that is not built in, by the device's name.
    pub devices: BTreeMap<String, String>,
    /// The devices on which spills and fills cost nothing, which makes them controls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub free_spill_devices: Vec<String>,
    /// By the name of each device that has several register steps: the registers and the threads of each.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub register_steps: BTreeMap<String, Vec<(u32, u32)>>,
    /// The devices whose cycles cannot be compared with those of the run's other devices, as their timing is not calibrated.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unranked_devices: Vec<String>,
    /// The unquoted words that make another command read shaders as this run did: `-D`, `N=4`. Never `--entry`.
    pub import_flags: Vec<String>,
    /// Likewise those that give it workloads of this run's size.
    pub workload_flags: Vec<String>,
    /// The run's limit on a shader's instructions, and those for single allocators by their names.
    pub max_instructions: Option<u64>,
    pub max_instructions_for: BTreeMap<String, u64>,
    /// The run's limit on the steps of a reference run, if it set one.
    pub max_steps: Option<u64>,
    /// What the run warned of about its inputs.
    pub warnings: Vec<String>,
    /// How many rows the run wrote.
    pub cells: Option<usize>,
    /// `I/N`, if it is only a part of a run.
    pub shard: Option<String>,
    /// What the shaders were chosen by, if a report has only some.
    #[serde(skip)]
    pub(crate) condition: Option<String>,
    /// The program that commands name, if it is not `genlab`.
    pub program: Option<String>,
    /// Facts for the reader, by label: `version`, `commit`, `command`.
    pub provenance: BTreeMap<String, String>,
}

impl Study {
    /// That of the run in `folder`, or an empty one if it has no manifest.
    pub fn read(folder: &Path) -> Result<Study, Error> {
        #[derive(Deserialize)]
        struct Manifest {
            #[serde(default)]
            study: Study,
        }
        Ok(manifest::read_manifest::<Manifest>(folder)?.map(|manifest| manifest.study).unwrap_or_default())
    }

    /// Checks that the baseline, if one is set, is among these configurations.
    pub fn check_baseline(&self, configurations: &[Configuration]) -> Result<(), Error> {
        self.baselines(&configurations.iter().collect::<Vec<_>>()).map(drop)
    }

    /// The places of those that may serve as the baseline. A name comes before a value that is spelled alike.
    pub(crate) fn baselines(&self, all: &[&Configuration]) -> Result<Vec<usize>, Error> {
        let those = |fits: &dyn Fn(&Configuration) -> bool| (0..all.len()).filter(|&at| fits(all[at])).collect();
        let Some(wanted) = self.baseline.as_deref() else { return Ok(those(&|_| true)) };
        // A name may be followed by values: `plain,grf=64`.
        let (first, rest) = wanted.split_once(',').unwrap_or((wanted, ""));
        let is_named = |it: &Configuration| {
            self.name(it).is_some_and(|name| name == wanted || name == first.trim() && it.matches(rest))
        };
        let found: [Vec<usize>; 2] = [those(&is_named), those(&|it| it.matches(wanted))];
        found.into_iter().find(|places| !places.is_empty()).ok_or_else(|| {
            let names = self.configurations.iter().map(|(name, _)| name.clone());
            let values = Axis::ALL.into_iter().flat_map(|axis| all.iter().map(move |it| it.assignment(axis)));
            Error::Baseline { name: wanted.to_owned(), choices: names.chain(values).unique().collect_vec() }
        })
    }

    /// Says so if the results no longer have as many rows as the run wrote.
    pub(crate) fn edit_warning(&self, rows: usize) -> Option<String> {
        let cells = self.cells.filter(|&cells| cells != rows)?;
        Some(format!("The run wrote {}, but {RESULTS_FILE} now has {rows}.", counted(cells, "row")))
    }

    /// A configuration's values along `axes`. If it has a name, that stands for any outside command among them.
    pub(crate) fn label(&self, configuration: &Configuration, axes: &[Axis]) -> String {
        let name = self.name(configuration);
        let phrase = |&axis: &Axis| match name.filter(|_| configuration.value(axis).contains(":command=")) {
            Some(name) => name.to_owned(),
            None => configuration.label(&[axis]),
        };
        axes.iter().map(phrase).unique().join(", ")
    }

    /// All of a configuration, led by its name if it has one.
    pub(crate) fn describe(&self, configuration: &Configuration) -> String {
        let label = self.label(configuration, &Axis::ALL);
        match self.name(configuration).filter(|name| !label.starts_with(&format!("{name}, "))) {
            Some(name) => format!("{name}: {label}"),
            None => label,
        }
    }

    pub(crate) fn name(&self, configuration: &Configuration) -> Option<&str> {
        self.configurations.iter().find(|(_, named)| named == configuration).map(|(name, _)| name.as_str())
    }
}
