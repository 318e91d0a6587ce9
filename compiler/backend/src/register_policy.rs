//! The choice of a shader's register budget: whether to spill, or to give up threads.

use genlab_ir::Shader;
use genlab_isa::Simd;
use genlab_model::decision::{CompiledWidth, Hook};
use genlab_model::strategy::Strategy;

use crate::step_cost::StepCost;
use crate::width::{self, Select};
use crate::{Compiled, Config, Error, Metrics, WidthPolicy, Widths};

/// Chooses the register budget where `--grf` names it in place of a number, and under `--simd auto` the width too.
///
/// ```
/// # use genlab_backend::{RegisterPolicy, Widths};
/// /// As many threads as the device has, whatever that spills.
/// struct MostThreads;
///
/// impl RegisterPolicy for MostThreads {
///     fn choose(&self, widths: &mut Widths) -> (u32, u32) {
///         let lanes = widths.available()[0];
///         (lanes, widths.steps(lanes)[0].grfs)
///     }
/// }
/// ```
pub trait RegisterPolicy: Send + Sync {
    /// One of [`Widths::available`], and a budget up to [`Widths::grf`]. They must be a pure function of what `widths`
    /// tells it.
    fn choose(&self, widths: &mut Widths) -> (u32, u32);
}

/// The policies that come with genlab.
pub fn builtin_register_policies() -> Vec<Strategy<dyn RegisterPolicy>> {
    vec![
        fastest().map::<dyn RegisterPolicy>(|policy| policy),
        Strategy::<dyn RegisterPolicy>::new(
            "mesa",
            "Mesa's rule: 128 registers until Xe3, and there the fewest that need no spill",
            Vec::new(),
            |_| Box::new(Mesa),
        ),
    ]
}

/// `auto`, in which `hook` chooses among the code for every width and register step, under the hook's name.
pub fn with_width(hook: &Strategy<Hook<CompiledWidth>>) -> Strategy<dyn RegisterPolicy> {
    hook.zip::<_, dyn RegisterPolicy>(&fastest(), hook.name(), hook.summary(), |hook, base| {
        Box::new(Hooked { base: *base, hook: *hook })
    })
}

fn fastest() -> Strategy<Fastest> {
    Strategy::new(
        "auto",
        "Compiles at each register step, and keeps what the cost model finds fastest",
        StepCost::parameters(),
        |settings| Box::new(Fastest(StepCost::new(settings))),
    )
}

struct Mesa;

impl RegisterPolicy for Mesa {
    fn choose(&self, widths: &mut Widths) -> (u32, u32) {
        widths.config.grf = widths.config.device.mesa_grfs();
        let lanes = width::Mesa.choose(widths);
        let budgets: Vec<u32> = widths.steps(lanes).iter().map(|step| step.grfs).collect();
        let most = budgets.last().copied().unwrap_or(widths.grf());
        let fitting =
            budgets.into_iter().find(|&grf| grf == most || widths.compile_in_without_spills(lanes, grf).is_some());
        (lanes, fitting.unwrap_or(most))
    }
}

struct Fastest(StepCost);

impl Fastest {
    /// With the lanes that a workgroup leaves empty.
    fn cost(&self, code: &Metrics, lanes: u32, widths: &Widths) -> f64 {
        let waste =
            widths.workgroup_size().map_or(1.0, |size| f64::from(size.next_multiple_of(lanes)) / f64::from(size));
        waste * self.0.of(code, widths.config.device)
    }
}

impl RegisterPolicy for Fastest {
    fn choose(&self, widths: &mut Widths) -> (u32, u32) {
        let mut best = (f64::INFINITY, (widths.available()[0], widths.grf()));
        for lanes in widths.available() {
            for step in widths.steps(lanes) {
                let Some(code) = widths.compile_in(lanes, step.grfs) else { continue };
                let cost = self.cost(&code, lanes, widths);
                if cost < best.0 {
                    best = (cost, (lanes, step.grfs));
                }
                // With a quarter of this step idle, a larger one can only lose threads.
                if code.fills == 0 && 4 * code.max_pressure <= 3 * u64::from(step.grfs) {
                    break;
                }
            }
        }
        best.1
    }
}

struct Hooked {
    base: Fastest,
    hook: Hook<CompiledWidth>,
}

impl RegisterPolicy for Hooked {
    fn choose(&self, widths: &mut Widths) -> (u32, u32) {
        let (own, mut candidates) = (self.base.choose(widths), Vec::new());
        for lanes in widths.available() {
            for step in widths.steps(lanes) {
                let Some(code) = widths.compile_in(lanes, step.grfs) else { continue };
                let mut candidate = CompiledWidth::default();
                (candidate.simd, candidate.grf) = (lanes.into(), step.grfs.into());
                candidate.threads = step.threads.into();
                candidate.score = self.base.cost(&code, lanes, widths);
                candidate.estimated_cycles = code.estimated_cycles;
                [candidate.instructions, candidate.sends, candidate.spills, candidate.fills, candidate.max_pressure] =
                    [code.instructions, code.sends, code.spills, code.fills, code.max_pressure].map(u64::cast_signed);
                candidate.workgroup_size = widths.workgroup_size().unwrap_or(0).into();
                candidates.push(candidate);
            }
        }
        let shape = |candidate: &CompiledWidth| (candidate.simd as u32, candidate.grf as u32);
        candidates.sort_by(|a, b| (shape(a) != own).cmp(&(shape(b) != own)).then(a.score.total_cmp(&b.score)));
        if candidates.is_empty() { own } else { shape(&candidates[self.hook.start().choose(&candidates)]) }
    }
}

/// Who chooses the width, where a policy chooses the registers.
#[derive(Clone, Copy)]
pub enum WidthRule<'a> {
    /// Nobody: it is given.
    Fixed(Simd),
    /// This policy, first, and with all the device's registers.
    Policy(&'a dyn WidthPolicy),
    /// The register policy.
    Free,
}

/// Compiles a shader in the budget that a policy chooses, and also tells the width that the outcome is for.
pub fn compile_by_register_policy(
    policy: &dyn RegisterPolicy,
    rule: WidthRule,
    shader: &Shader,
    config: &Config,
    select: Select,
) -> (Simd, Result<Compiled, Error>) {
    let mut widths = Widths::new(shader, *config, select);
    let given = match rule {
        // Selection says why it will not do.
        WidthRule::Fixed(simd) if !widths.available.contains(&simd) => return widths.finish(simd, None),
        _ if widths.available.is_empty() => return widths.refuse(),
        WidthRule::Fixed(simd) => Ok(vec![simd]),
        WidthRule::Policy(policy) => {
            let lanes = policy.choose(&mut widths);
            widths.checked("width", lanes).map(|simd| vec![simd])
        }
        WidthRule::Free => Ok(widths.available.clone()),
    };
    let chosen = given.and_then(|given| {
        widths.available = given;
        let (lanes, grf) = policy.choose(&mut widths);
        if !(1..=config.grf).contains(&grf) {
            let most = config.grf;
            return Err(Error::Failed(format!("the register policy chose {grf} registers, outside 1 to {most}")));
        }
        Ok((widths.checked("register", lanes)?, grf))
    });
    match chosen {
        Ok((simd, grf)) => widths.finish(simd, Some(grf)),
        Err(fault) => (widths.available[0], Err(fault)),
    }
}
