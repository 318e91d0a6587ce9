//! Looks up the names in a matrix, and multiplies its axes out.

use std::collections::HashMap;
use std::sync::Arc;

use genlab_isa::Device;
use genlab_model::strategy::{Allocator, Configured, Scheduler, SpecError, Strategy};
use genlab_reports::{Budget, Width};
use itertools::Itertools;

use super::budget::BudgetChoice;
use super::setup::Setup;
use super::width::WidthChoice;
use crate::experiment::devices;
use crate::{Error, Experiment, Matrix, Registry};

/// A matrix with its names looked up. An axis may be empty.
pub(super) struct Axes {
    /// In its one spelling, and without repeats, which would give two rows one key.
    pub spelled: Matrix,
    devices: Vec<Arc<Device>>,
    widths: Vec<WidthChoice>,
    budgets: Vec<BudgetChoice>,
    allocators: Vec<Configured<dyn Allocator>>,
    schedulers: Vec<Configured<dyn Scheduler>>,
    post_schedulers: Vec<Configured<dyn Scheduler>>,
    profiled: bool,
}

impl Axes {
    pub fn resolve(asked: &Matrix, experiment: &Experiment, registry: &Registry) -> Result<Axes, Error> {
        let load = |name: &String| devices::load(name, &experiment.devices);
        let devices = asked.device.iter().map(load).collect::<Result<Vec<_>, _>>()?;
        check_device_names(devices.iter())?;
        let devices: Vec<_> = devices.into_iter().unique_by(|device| device.name.clone()).collect();
        let width = |width: &Width| {
            let unknown = |cause| Error::Strategy { axis: "simd", spec: width.to_string(), cause };
            WidthChoice::resolve(width, registry).map_err(unknown)
        };
        let widths = asked.simd.iter().map(width).collect::<Result<Vec<_>, _>>()?;
        let widths: Vec<_> = widths.into_iter().unique_by(WidthChoice::name).collect();
        let budget = |budget: &Budget| {
            let unknown = |cause| Error::Strategy { axis: "grf", spec: budget.to_string(), cause };
            BudgetChoice::resolve(budget, registry).map_err(unknown)
        };
        let budgets = asked.grf.iter().map(budget).collect::<Result<Vec<_>, _>>()?;
        let budgets: Vec<_> = budgets.into_iter().unique_by(BudgetChoice::name).collect();
        let allocators = resolve("allocator", &|spec| registry.allocator(spec), &asked.allocator)?;
        let schedulers =
            resolve("scheduler", &|spec| Strategy::resolve(registry.schedulers(), spec), &asked.scheduler)?;
        let post_schedulers = resolve(
            "post-scheduler",
            &|spec| Strategy::resolve(registry.post_schedulers(), spec),
            &asked.post_scheduler,
        )?;
        let spelled = Matrix {
            device: devices.iter().map(|device| device.name.clone()).collect(),
            simd: widths.iter().map(WidthChoice::name).collect(),
            grf: budgets.iter().map(BudgetChoice::name).collect(),
            allocator: allocators.iter().map(ToString::to_string).collect(),
            scheduler: schedulers.iter().map(ToString::to_string).collect(),
            post_scheduler: post_schedulers.iter().map(ToString::to_string).collect(),
            seed: asked.seed.iter().copied().unique().collect(),
            scheduler_seed: asked.scheduler_seed.iter().copied().unique().collect(),
            workload_seed: asked.workload_seed.iter().copied().unique().collect(),
        };
        Ok(Axes {
            spelled,
            devices,
            widths,
            budgets,
            allocators,
            schedulers,
            post_schedulers,
            profiled: experiment.import.profile,
        })
    }

    /// Every combination.
    pub fn setups(&self) -> Result<Vec<Setup>, Error> {
        let matrix = &self.spelled;
        first("workload-seed", &matrix.workload_seed)?;
        let mut setups = vec![Setup {
            device: first("device", &self.devices)?,
            width: first("simd", &self.widths)?,
            grf: first("grf", &self.budgets)?,
            allocator: first("allocator", &self.allocators)?,
            scheduler: first("scheduler", &self.schedulers)?,
            post_scheduler: first("post-scheduler", &self.post_schedulers)?,
            seed: first("seed", &matrix.seed)?,
            scheduler_seed: None,
            profiled: self.profiled,
        }];
        if !matrix.scheduler_seed.is_empty() {
            let held = matrix.scheduler_seed.iter().copied().map(Some).collect_vec();
            vary(&mut setups, &held, |setup| &mut setup.scheduler_seed);
        }
        vary(&mut setups, &matrix.seed, |setup| &mut setup.seed);
        vary(&mut setups, &self.devices, |setup| &mut setup.device);
        vary(&mut setups, &self.widths, |setup| &mut setup.width);
        vary(&mut setups, &self.budgets, |setup| &mut setup.grf);
        vary(&mut setups, &self.post_schedulers, |setup| &mut setup.post_scheduler);
        vary(&mut setups, &self.schedulers, |setup| &mut setup.scheduler);
        // Allocators vary fastest, so that the rows which a reader compares are adjacent.
        vary(&mut setups, &self.allocators, |setup| &mut setup.allocator);
        Ok(setups)
    }
}

fn first<T: Clone>(axis: &'static str, values: &[T]) -> Result<T, Error> {
    values.first().cloned().ok_or(Error::EmptyAxis(axis))
}

/// Replaces each setup with one for each value of an axis.
fn vary<T: Clone>(setups: &mut Vec<Setup>, values: &[T], axis: fn(&mut Setup) -> &mut T) {
    for mut setup in std::mem::take(setups) {
        for value in values {
            *axis(&mut setup) = value.clone();
            setups.push(setup.clone());
        }
    }
}

/// Configures the strategy that a specification names on one axis.
pub(crate) type Lookup<'a, T> = &'a dyn Fn(&str) -> Result<Configured<T>, SpecError>;

pub(crate) fn configure<T: ?Sized>(axis: &'static str, known: Lookup<T>, spec: &str) -> Result<Configured<T>, Error> {
    known(spec).map_err(|cause| Error::Strategy { axis, spec: spec.to_owned(), cause })
}

fn resolve<T: ?Sized>(axis: &'static str, known: Lookup<T>, specs: &[String]) -> Result<Vec<Configured<T>>, Error> {
    let all = specs.iter().map(|spec| configure(axis, known, spec)).collect::<Result<Vec<_>, _>>()?;
    Ok(all.into_iter().unique_by(ToString::to_string).collect())
}

pub(super) fn check_device_names<'a>(devices: impl Iterator<Item = &'a Arc<Device>>) -> Result<(), Error> {
    let mut by_name = HashMap::new();
    for device in devices {
        if *by_name.entry(&device.name).or_insert(device) != device {
            return Err(Error::DeviceName(device.name.clone()));
        }
    }
    Ok(())
}
