//! An experiment with every name resolved, so that no mistake in it is found halfway through a run.

mod axes;
mod budget;
mod setup;
mod width;

use std::collections::HashMap;
use std::fs;

use genlab_isa::Device;
use genlab_model::strategy::Configured;
use genlab_reports::{Configuration, Study};
use genlab_workloads::Waves;
use itertools::Itertools;
use serde_json::{Value, json};

use self::axes::{Axes, check_device_names};
pub(crate) use self::axes::{Lookup, configure};
pub use self::budget::BudgetChoice;
pub use self::setup::Setup;
use self::setup::describe;
pub use self::width::WidthChoice;
use crate::{Error, Experiment, Matrix, Named, Registry};

/// What to run.
pub struct Plan {
    experiment: Experiment,
    /// The experiment's matrix and those of its configurations, each in its one spelling and without repeats.
    spelled: Vec<Matrix>,
    setups: Vec<Setup>,
    names: Vec<(String, Configuration)>,
}

impl Plan {
    pub fn new(experiment: &Experiment, registry: &Registry) -> Result<Plan, Error> {
        if let Some(folder) = experiment.mesa_dumps.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(Error::NoDumps(folder.clone()));
        }
        let whole = [Named { name: None, axes: Matrix::empty() }];
        let parts = if experiment.configurations.is_empty() { &whole[..] } else { &experiment.configurations };
        let mut spelled = vec![Axes::resolve(&experiment.matrix, experiment, registry)?.spelled];
        let (mut setups, mut names) = (Vec::new(), Vec::new());
        for Named { name, axes } in parts {
            let own = Axes::resolve(&experiment.matrix.under(axes), experiment, registry)?.setups()?;
            if let Some(name) = name {
                let configurations = own.iter().map(Setup::configuration).unique();
                names.extend(configurations.map(|configuration| (name.clone(), configuration)));
            }
            setups.extend(own);
            spelled.push(Axes::resolve(axes, experiment, registry)?.spelled);
        }

        let mut first_names = HashMap::new();
        for (name, configuration) in &names {
            if let Some(first) = first_names.insert(configuration, name) {
                return Err(Error::SameConfiguration(first.clone(), name.clone()));
            }
        }
        check_device_names(setups.iter().map(|setup| &setup.device))?;
        check_choices(&setups)?;
        let setups = setups.into_iter().unique_by(Setup::identity).collect();
        Ok(Plan { experiment: experiment.clone(), spelled, setups, names })
    }

    /// In the order of the rows. There is at least one.
    pub fn setups(&self) -> &[Setup] {
        &self.setups
    }

    /// Those of the setups, without their seeds.
    pub fn configurations(&self) -> Vec<Configuration> {
        self.setups.iter().map(Setup::configuration).unique().collect()
    }

    pub(crate) fn devices(&self) -> Vec<&Device> {
        self.setups.iter().map(|setup| &*setup.device).unique_by(|&device| &device.name).collect()
    }

    /// Each seed with each of the schedulers'.
    pub(crate) fn seeds(&self) -> impl Iterator<Item = (u64, Option<u64>)> {
        self.setups.iter().map(|setup| (setup.seed, setup.scheduler_seed)).unique()
    }

    pub(crate) fn workload_seeds(&self) -> &[u64] {
        &self.spelled[0].workload_seed
    }

    /// The size of its searched workloads.
    pub fn waves(&self) -> Waves {
        self.experiment.size.on(self.devices())
    }

    pub fn experiment(&self) -> &Experiment {
        &self.experiment
    }

    /// What reports need to know of it, but for its shaders and its provenance.
    pub fn study(&self) -> Study {
        let mut study = Study::default();
        (study.title, study.baseline) = (self.experiment.title.clone(), self.experiment.baseline.clone());
        (study.configurations, study.import_flags) = (self.names.clone(), self.experiment.import.flags());
        study.workload_flags = self.experiment.size.flags(&self.devices());
        study.free_spill_devices =
            self.devices().iter().filter(|it| it.free_spills).map(|it| it.name.clone()).collect();
        let stepped = self.devices().into_iter().filter(|it| it.steps().count() > 1);
        study.register_steps =
            stepped.map(|it| (it.name.clone(), it.steps().map(|step| (step.grfs, step.threads)).collect())).collect();
        // Devices of one target are variants of one set of tables, and comparing those is a sweep.
        if !self.devices().iter().map(|it| it.target.name).all_equal() {
            study.unranked_devices =
                self.devices().iter().filter(|it| !it.calibrated).map(|it| it.name.clone()).collect();
        }
        let limits = &self.experiment.limits;
        (study.max_instructions, study.max_steps) = (limits.instructions, limits.steps);
        study.max_instructions_for = limits.instructions_for.clone();
        study.shard = self.experiment.shard.map(|shard| shard.to_string());
        study
    }

    /// What was asked for, without what only reports read. Two commands ask for the same run if this is equal.
    pub(crate) fn request(&self) -> Value {
        let mut request = self.experiment.clone();
        (request.title, request.baseline, request.import.workload_cache) = (None, None, None);
        (request.import.allow_unused, request.resume_external) = (false, false);
        // A changed variant is like a changed device file: the same run, with other results.
        request.devices.clear();
        request.size = request.size.shortest(&self.devices());
        request.matrix = self.spelled[0].clone();
        for (named, axes) in request.configurations.iter_mut().zip(&self.spelled[1..]) {
            *named = Named { name: None, axes: axes.clone() };
        }
        for path in request.paths.iter_mut().chain(&mut request.import.include).chain(&mut request.mesa_dumps) {
            *path = fs::canonicalize(&path).as_ref().unwrap_or(path).display().to_string().into();
        }
        json!(request)
    }

    /// Every device and strategy in full.
    pub(crate) fn resolved(&self) -> Value {
        let mut resolved = json!({
            "devices": self.devices(),
            "allocators": self.descriptions(|setup| &setup.allocator),
            "schedulers": self.descriptions(|setup| &setup.scheduler),
            "post_schedulers": self.descriptions(|setup| &setup.post_scheduler),
        });
        let policies = self.setups.iter().filter_map(|setup| setup.width.configurable());
        let policies = policies.unique_by(ToString::to_string).map(describe).collect_vec();
        if !policies.is_empty() {
            resolved["width_policies"] = policies.into();
        }
        let policies = self.setups.iter().filter_map(|setup| setup.grf.policy());
        let policies = policies.unique_by(ToString::to_string).map(describe).collect_vec();
        if !policies.is_empty() {
            resolved["register_policies"] = policies.into();
        }
        resolved
    }

    fn descriptions<T: ?Sized>(&self, axis: fn(&Setup) -> &Configured<T>) -> Value {
        self.setups.iter().map(axis).unique_by(ToString::to_string).map(describe).collect()
    }
}

/// Refuses a budget that its device lacks, and a width that every device lacks. Where only some do, their cells say so.
fn check_choices(setups: &[Setup]) -> Result<(), Error> {
    let devices = setups.iter().map(|setup| &setup.device).unique_by(|&device| &device.name).collect_vec();
    for Setup { device, width, grf, .. } in setups {
        if let &BudgetChoice::Fixed(budget) = grf
            && !(1..=device.grf_count).contains(&budget)
        {
            let steps = device.steps().map(|step| format!("{} with {} threads", step.grfs, step.threads)).join(", ");
            return Err(Error::Budget { budget, most: device.grf_count, device: device.name.clone(), steps });
        }
        if let WidthChoice::Fixed(simd) = width
            && !devices.iter().any(|device| device.target.widths.contains(simd))
        {
            let widths = device.target.widths.iter().join(", ");
            return Err(Error::Width { lanes: simd.lanes(), device: device.name.clone(), widths });
        }
    }
    Ok(())
}
