//! `timed`: the allocator that minimises estimated time.
//!
//! A spill costs little where other threads hide it, and a fill that comes too late costs much, so the fewest spills
//! are seldom the fastest code. This evicts as `ssa` does, but fills ahead of time and spills more to make room for
//! that, the further the fewer threads there are. The cost model then judges each refinement and each of the
//! scheduler's orders, and steers any further trial.

use genlab_model::estimate::{Estimate, start_times};
use genlab_model::problem::{Allocation, Problem};
use genlab_model::refine::{Trial, advance_fills, rename};
use genlab_model::strategy::{AllocationError, Allocator, Context, Parameter, Strategy};
use log::debug;

use crate::parameters::early_fills;
use crate::phase::{Hooks, Phase};
use crate::spill::{BraunHack, Prefetch};
use crate::switches::Switches;

/// The share of the cycles that must be at stake, for another trial.
const WORTH_A_TRIAL: f64 = 0.02;
/// Likewise, for moving the fills of the best trial.
const WORTH_MOVING: f64 = 0.005;
/// The threads for each FPU at which `lead` and `depth` hold as they are. Fewer hide less, and need more.
const USUAL_THREADS: f64 = 1.5;

pub(crate) fn strategy() -> Strategy<dyn Allocator> {
    declare().map::<dyn Allocator>(|timed| timed)
}

/// Under the name of the hooks, and with their parameters first.
pub(crate) fn strategy_with(hooks: &Strategy<Hooks>) -> Strategy<dyn Allocator> {
    hooks.zip::<_, dyn Allocator>(&declare(), hooks.name(), hooks.summary(), |hooks, timed| {
        Box::new(Timed { hooks: *hooks, ..*timed })
    })
}

fn declare() -> Strategy<Timed> {
    let mut parameters = BraunHack::parameters();
    parameters.extend([
        early_fills(true),
        Parameter::real(
            "lead",
            "How many of its latencies a fill stands ahead, with 1.5 threads an FPU",
            1.0,
            0.0..=8.0,
        ),
        Parameter::integer("depth", "The most values that are filled and not yet read, likewise", 8, 0..=32),
        Parameter::real("reach", "How many times later a value must be needed, to give way to a fill", 2.0, 1.0..=64.0),
        Parameter::integer("trials", "The most allocations, each with `lead` and `depth` doubled or halved", 1, 1..=16),
        Parameter::switch("rename", "Rename slots against bank conflicts and false dependences", true),
    ]);
    let summary = "Fills ahead of time, and chooses among allocations and orders by the cost model";
    Strategy::new("timed", summary, parameters, |settings| {
        Box::new(Timed {
            spiller: BraunHack::new(settings),
            switches: Switches::new(settings),
            early_fills: settings.switch("early-fills"),
            lead: settings.real("lead"),
            depth: settings.integer("depth") as f64,
            reach: settings.real("reach"),
            trials: settings.integer("trials"),
            renames: settings.switch("rename"),
            hooks: Hooks::default(),
        })
    })
}

struct Timed {
    spiller: BraunHack,
    switches: Switches,
    early_fills: bool,
    lead: f64,
    depth: f64,
    reach: f64,
    trials: i64,
    renames: bool,
    hooks: Hooks,
}

/// By what to multiply the distance of fills next: more where they are late, less where their traffic is the limit.
fn steer(cost: &Estimate) -> Option<f64> {
    let mut lighter = *cost;
    // Halving the distance saves about a tenth of the traffic.
    (lighter.misses, lighter.ports) = (0.9 * lighter.misses, 0.9 * lighter.ports);
    let (further, nearer) = (cost.gain_from_hiding(cost.fill_stalls / 2.0), 1.0 - lighter.cycles() / cost.cycles());
    (further.max(nearer) > WORTH_A_TRIAL).then_some(if further > nearer { 2.0 } else { 0.5 })
}

impl Allocator for Timed {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        let (phase, times) =
            (Phase::new(problem, self.switches, context).with_hooks(&self.hooks), start_times(problem));
        let trial = |scale: f64| -> Result<Trial, AllocationError> {
            let lead = scale * self.lead * f64::from(problem.machine.fill.latency);
            let prefetch = Prefetch::new(&times, lead as u64, (scale * self.depth) as usize, self.reach);
            let plan = self.spiller.plan_ahead(&phase, self.early_fills.then_some(prefetch));
            let trial = Trial::new(problem, phase.assign(&plan)?);
            debug!("with fills {lead} cycles ahead: {:.0} cycles, {:.0?}", trial.cost.cycles(), trial.cost);
            Ok(trial)
        };
        let threads = f64::from(problem.machine.threads(problem.slots.len()));
        let first = (USUAL_THREADS * f64::from(problem.machine.fpus) / threads).clamp(0.5, 3.0);
        let mut best = trial(first)?;
        if self.early_fills && best.allocation.has_fills() {
            if let Some(factor) = steer(&best.cost) {
                for scale in std::iter::successors(Some(first * factor), |scale| Some(scale * factor))
                    .take(self.trials as usize - 1)
                {
                    let next = trial(scale)?;
                    if !next.beats(&best) {
                        break;
                    }
                    best = next;
                }
            }
            // The spiller fills ahead only within a block, and never on an edge.
            if best.lost_to_fills() > WORTH_MOVING {
                best = best.refined(problem, advance_fills);
            }
        }
        Ok(if self.renames { best.refined(problem, rename) } else { best }.allocation)
    }

    fn minimises_time(&self) -> bool {
        true
    }
}
