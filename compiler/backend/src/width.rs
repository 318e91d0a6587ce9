//! The choice of a shader's SIMD width.

use std::sync::Arc;
use std::time::Duration;

use genlab_ir::{Shader, Stage};
use genlab_isa::{Device, RegisterStep, Simd};
use genlab_model::strategy::Strategy;

use crate::attempts::Spilling;
use crate::clock::{Clock, Times};
use crate::observer::Observer;
use crate::{Compiled, Config, Error, Metrics, Selected, register_steps};

/// Chooses the width of a compute or fragment shader, where `--simd` names it in place of a number.
///
/// ```
/// # use genlab_backend::{WidthPolicy, Widths};
/// /// The widest that needs no spill.
/// struct Widest;
///
/// impl WidthPolicy for Widest {
///     fn choose(&self, widths: &mut Widths) -> u32 {
///         let all = widths.available();
///         all.iter().copied().rfind(|&lanes| widths.compile_without_spills(lanes).is_some()).unwrap_or(all[0])
///     }
/// }
/// ```
pub trait WidthPolicy: Send + Sync {
    /// One of [`Widths::available`]. It must be a pure function of what `widths` tells it.
    fn choose(&self, widths: &mut Widths) -> u32;
}

/// The policies that come with genlab.
pub fn builtin_width_policies() -> Vec<Strategy<dyn WidthPolicy>> {
    let summary = "Mesa's rule: 16, or from Xe2 on 32, unless that spills or the workgroup needs more";
    vec![Strategy::<dyn WidthPolicy>::new("auto", summary, Vec::new(), |_| Box::new(Mesa))]
}

pub(crate) struct Mesa;

impl WidthPolicy for Mesa {
    /// Only the narrowest width that holds the workgroup may spill.
    fn choose(&self, widths: &mut Widths) -> u32 {
        const USUAL: u32 = 16;
        let is_small = widths.workgroup_size().is_some_and(|size| size <= USUAL);
        let preferred = if is_small { USUAL } else { widths.config.device.target.widest.lanes().into() };
        let narrowest = widths.available()[0];
        if narrowest < preferred && widths.compile_without_spills(preferred).is_some() { preferred } else { narrowest }
    }
}

/// Gives a shader's instructions at a width. The caller may keep those for its other configurations.
pub(crate) type Select<'a> = &'a dyn Fn(Simd) -> Result<Arc<Selected>, Error>;

/// The widths that one shader can have under one configuration, for a [`WidthPolicy`] or a
/// [`RegisterPolicy`](crate::RegisterPolicy) to try.
///
/// A width that a try has compiled is not compiled again. The time of every try counts in the row, as a driver would pay it.
pub struct Widths<'a> {
    shader: &'a Shader,
    pub(crate) config: Config<'a>,
    select: Select<'a>,
    pub(crate) available: Vec<Simd>,
    outcomes: Vec<(Shape, Result<Compiled, Error>)>,
    times: Times,
}

/// What one try compiles.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Shape {
    simd: Simd,
    /// The budget, and whether a smaller register step may be taken.
    grf: u32,
    least_step: bool,
    /// Whether it leaves out the smaller steps that a try which may spill goes on to.
    stops_early: bool,
}

impl<'a> Widths<'a> {
    pub(crate) fn new(shader: &'a Shader, config: Config<'a>, select: Select<'a>) -> Self {
        let available = available_widths(shader, config.device);
        Widths { shader, config, select, available, outcomes: Vec::new(), times: Times::default() }
    }

    /// The widths at which a workgroup fits the device, narrowest first. There is at least one.
    pub fn available(&self) -> Vec<u32> {
        self.available.iter().map(|simd| simd.lanes().into()).collect()
    }

    /// The invocations of a workgroup, or `None` for a fragment shader.
    pub fn workgroup_size(&self) -> Option<u32> {
        let interface = &self.shader.interface;
        matches!(interface.stage, Stage::Compute { .. }).then(|| interface.invocations())
    }

    /// The register budget. For a register policy, it is all that the device has.
    pub fn grf(&self) -> u32 {
        self.config.grf
    }

    /// The budgets up to [`Widths::grf`] that are worth trying at a width, each with the threads that an EU then holds.
    /// They are the device's steps at which a workgroup fits, smallest first.
    pub fn steps(&self, lanes: u32) -> Vec<RegisterStep> {
        let (device, threads) = (self.config.device, self.shader.interface.invocations().div_ceil(lanes.max(1)));
        let budgets = register_steps::budgets(device, self.config.grf, threads).into_iter();
        budgets.map(|grfs| RegisterStep { grfs, ..device.step(grfs) }).collect()
    }

    /// What can be measured of the code at a width without running it, or `None` if there is no code.
    pub fn compile(&mut self, lanes: u32) -> Option<Metrics> {
        self.measure(lanes, None, Spilling::Allowed)
    }

    /// Like [`Widths::compile`], but `None` if the code spills. It gives up as soon as that is certain.
    pub fn compile_without_spills(&mut self, lanes: u32) -> Option<Metrics> {
        self.measure(lanes, None, Spilling::Forbidden)
    }

    /// Like [`Widths::compile`], in just this budget.
    pub fn compile_in(&mut self, lanes: u32, grf: u32) -> Option<Metrics> {
        self.measure(lanes, Some(grf), Spilling::Allowed)
    }

    /// Like [`Widths::compile_without_spills`], in just this budget.
    pub fn compile_in_without_spills(&mut self, lanes: u32, grf: u32) -> Option<Metrics> {
        self.measure(lanes, Some(grf), Spilling::Forbidden)
    }

    fn measure(&mut self, lanes: u32, grf: Option<u32>, spilling: Spilling) -> Option<Metrics> {
        let index = self.attempt(self.shape(self.find(lanes)?, grf, spilling), spilling)?;
        let metrics = self.outcomes[index].1.as_ref().ok().map(|compiled| compiled.metrics.clone());
        metrics.filter(|metrics| spilling == Spilling::Allowed || metrics.spills + metrics.fills == 0)
    }

    fn find(&self, lanes: u32) -> Option<Simd> {
        Simd::from_lanes(lanes).filter(|simd| self.available.contains(simd))
    }

    /// A policy's width, or else the fault of choosing it.
    pub(crate) fn checked(&self, policy: &str, lanes: u32) -> Result<Simd, Error> {
        let cause = || format!("the {policy} policy chose {lanes}, which is not among {:?}", self.available());
        self.find(lanes).ok_or_else(|| Error::Failed(cause()))
    }

    fn shape(&self, simd: Simd, grf: Option<u32>, spilling: Spilling) -> Shape {
        let config = grf.map_or(self.config, |grf| self.config.exactly(grf));
        let stops_early = spilling == Spilling::Forbidden && register_steps::spills_for_threads(&config);
        Shape { simd, grf: config.grf, least_step: config.thresholds.least_step, stops_early }
    }

    /// The index of the shape's outcome. A try that gave up leaves none, since one that may spill could still succeed.
    fn attempt(&mut self, shape: Shape, spilling: Spilling) -> Option<usize> {
        if let Some(index) = self.outcomes.iter().position(|&(tried, _)| tried == shape) {
            return Some(index);
        }
        let Shape { simd, grf, least_step, .. } = shape;
        let config = if least_step { Config { grf, ..self.config } } else { self.config.exactly(grf) };
        let outcome = (self.select)(simd).and_then(|selected| {
            let clock = Clock::start();
            let outcome = register_steps::run(&selected, &config, spilling, &clock, &Observer::default());
            let spent = outcome.as_ref().map_or_else(|_| clock.times(), |products| products.compiled.times);
            let is_first = self.outcomes.iter().all(|(tried, _)| tried.simd != simd);
            self.times += Times { select: if is_first { selected.time } else { Duration::ZERO }, ..spent };
            Ok(outcome?.compiled)
        });
        log::debug!("SIMD{simd} in {grf} registers gives {:?}", outcome.as_ref().map(|compiled| &compiled.metrics));
        if spilling == Spilling::Forbidden && outcome.as_ref().is_err_and(Error::is_refusal) {
            return None;
        }
        self.outcomes.push((shape, outcome));
        Some(self.outcomes.len() - 1)
    }

    /// The outcome of what a policy chose, with the time of all its tries.
    pub(crate) fn finish(mut self, simd: Simd, grf: Option<u32>) -> (Simd, Result<Compiled, Error>) {
        // Wrong code in any shape that was tried is a fault, which a policy must not hide by choosing another.
        let fault = self.outcomes.iter().position(|(_, it)| it.as_ref().is_err_and(|error| !error.is_refusal()));
        let index = fault.or_else(|| self.attempt(self.shape(simd, grf, Spilling::Allowed), Spilling::Allowed));
        let (shape, outcome) = self.outcomes.swap_remove(index.expect("a try that may spill does not give up"));
        (shape.simd, outcome.map(|compiled| Compiled { times: self.times, ..compiled }))
    }

    /// Selection says why not even the widest will do.
    pub(crate) fn refuse(self) -> (Simd, Result<Compiled, Error>) {
        let widest = *self.config.device.target.widths.last().expect("a target has a width");
        self.finish(widest, None)
    }
}

/// The width of a shader whose stage has only one.
pub fn only_width(shader: &Shader, device: &Device) -> Option<Simd> {
    matches!(shader.interface.stage, Stage::Vertex { .. } | Stage::Geometry { .. })
        .then_some(device.target.vertex_width)
}

/// The widths at which a shader's workgroup fits the device, narrowest first.
pub fn available_widths(shader: &Shader, device: &Device) -> Vec<Simd> {
    let threads = |simd: Simd| shader.interface.invocations().div_ceil(simd.lanes().into());
    let fitting =
        device.target.widths.iter().copied().filter(|&simd| threads(simd) <= device.max_threads_per_workgroup);
    only_width(shader, device).map_or_else(|| fitting.collect(), |only| vec![only])
}

/// Compiles a shader at the width that a policy chooses, and also tells the width that the outcome is for.
pub fn compile_by_policy(
    policy: &dyn WidthPolicy,
    shader: &Shader,
    config: &Config,
    select: Select,
) -> (Simd, Result<Compiled, Error>) {
    let mut widths = Widths::new(shader, *config, select);
    let Some(&narrowest) = widths.available.first() else { return widths.refuse() };
    let lanes = policy.choose(&mut widths);
    match widths.checked("width", lanes) {
        Ok(simd) => widths.finish(simd, None),
        Err(fault) => (narrowest, Err(fault)),
    }
}
