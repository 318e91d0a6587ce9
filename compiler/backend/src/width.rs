//! The choice of a shader's SIMD width.

use std::sync::Arc;

use genlab_ir::{Shader, Stage};
use genlab_isa::{Device, Simd};
use genlab_model::strategy::Strategy;

use crate::attempts::Spilling;
use crate::clock::{Clock, Times};
use crate::observer::Observer;
use crate::{Compiled, Config, Error, Metrics, Selected, compile};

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
    let summary = "Mesa's rule: 16 unless that spills, and 32 only where the workgroup needs it";
    vec![Strategy::<dyn WidthPolicy>::new("auto", summary, Vec::new(), |_| Box::new(Mesa))]
}

struct Mesa;

impl WidthPolicy for Mesa {
    /// Only the narrowest width that holds the workgroup may spill.
    fn choose(&self, widths: &mut Widths) -> u32 {
        const PREFERRED: u32 = 16;
        let narrowest = widths.available()[0];
        if narrowest < PREFERRED && widths.compile_without_spills(PREFERRED).is_some() { PREFERRED } else { narrowest }
    }
}

/// Gives a shader's instructions at a width. The caller may keep those for its other configurations.
type Select<'a> = &'a dyn Fn(Simd) -> Result<Arc<Selected>, Error>;

/// The widths that one shader can have under one configuration, for a [`WidthPolicy`] to try.
///
/// A width that a try has compiled is not compiled again. The time of every try counts in the row, as a driver would pay it.
pub struct Widths<'a> {
    shader: &'a Shader,
    config: &'a Config<'a>,
    select: Select<'a>,
    available: Vec<Simd>,
    outcomes: Vec<(Simd, Result<Compiled, Error>)>,
    times: Times,
}

impl Widths<'_> {
    /// The widths at which a workgroup fits the device, narrowest first. There is at least one.
    pub fn available(&self) -> Vec<u32> {
        self.available.iter().map(|simd| simd.lanes().into()).collect()
    }

    /// The invocations of a workgroup, or `None` for a fragment shader.
    pub fn workgroup_size(&self) -> Option<u32> {
        let interface = &self.shader.interface;
        matches!(interface.stage, Stage::Compute { .. }).then(|| interface.invocations())
    }

    /// The register budget.
    pub fn grf(&self) -> u32 {
        self.config.grf
    }

    /// What can be measured of the code at a width without running it, or `None` if there is no code.
    pub fn compile(&mut self, lanes: u32) -> Option<Metrics> {
        self.measure(lanes, Spilling::Allowed)
    }

    /// Like [`Widths::compile`], but `None` if the code spills. It gives up as soon as that is certain.
    pub fn compile_without_spills(&mut self, lanes: u32) -> Option<Metrics> {
        self.measure(lanes, Spilling::Forbidden).filter(|metrics| metrics.spills + metrics.fills == 0)
    }

    fn measure(&mut self, lanes: u32, spilling: Spilling) -> Option<Metrics> {
        let index = self.attempt(self.find(lanes)?, spilling)?;
        self.outcomes[index].1.as_ref().ok().map(|compiled| compiled.metrics.clone())
    }

    fn find(&self, lanes: u32) -> Option<Simd> {
        Simd::from_lanes(lanes).filter(|simd| self.available.contains(simd))
    }

    /// The index of the width's outcome. A try that gave up leaves none, since one that may spill could still succeed.
    fn attempt(&mut self, simd: Simd, spilling: Spilling) -> Option<usize> {
        if let Some(index) = self.outcomes.iter().position(|&(tried, _)| tried == simd) {
            return Some(index);
        }
        let outcome = (self.select)(simd).and_then(|selected| {
            let clock = Clock::start();
            let outcome = compile::run(&selected, self.config, spilling, &clock, &Observer::default());
            let spent = outcome.as_ref().map_or_else(|_| clock.times(), |products| products.compiled.times);
            self.times += Times { select: selected.time, ..spent };
            Ok(outcome?.compiled)
        });
        log::debug!("SIMD{simd} gives {:?}", outcome.as_ref().map(|compiled| &compiled.metrics));
        if spilling == Spilling::Forbidden && outcome.as_ref().is_err_and(Error::is_refusal) {
            return None;
        }
        self.outcomes.push((simd, outcome));
        Some(self.outcomes.len() - 1)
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
    let available = available_widths(shader, config.device);
    let mut widths = Widths { shader, config, select, available, outcomes: Vec::new(), times: Times::default() };
    let simd = match widths.available.first() {
        // Selection says why not even the widest will do.
        None => *config.device.target.widths.last().expect("a target has a width"),
        Some(&narrowest) => {
            let lanes = policy.choose(&mut widths);
            let Some(simd) = widths.find(lanes) else {
                let cause = format!("the width policy chose {lanes}, which is not among {:?}", widths.available());
                return (narrowest, Err(Error::Failed(cause)));
            };
            simd
        }
    };
    // Wrong code at any width that was tried is a fault, which a policy must not hide by choosing another.
    let fault =
        widths.outcomes.iter().position(|(_, outcome)| outcome.as_ref().is_err_and(|error| !error.is_refusal()));
    let index =
        fault.or_else(|| widths.attempt(simd, Spilling::Allowed)).expect("a try that may spill does not give up");
    let (simd, outcome) = widths.outcomes.swap_remove(index);
    (simd, outcome.map(|compiled| Compiled { times: widths.times, ..compiled }))
}
