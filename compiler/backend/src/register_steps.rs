//! Aims at a register step, on a device where fewer registers buy more threads.
//!
//! A budget is the most that a kernel may use. Within it the kernel gets the smallest step that needs no spill: the
//! scheduler and the allocator are given only that step's registers, so each of them packs low without knowing of steps.
//! An allocator that minimises time also tries to spill its way into the next smaller ones.

use genlab_isa::Device;

use crate::attempts::Spilling;
use crate::clock::Clock;
use crate::compile::{Products, within_budget};
use crate::observer::Observer;
use crate::step_cost::StepCost;
use crate::{Compiled, Config, Error, Selected, Times};

/// The budgets of the device's steps up to `most`, at which a workgroup of so many threads is resident. If there is
/// none, selection has refused the shader.
pub(crate) fn budgets(device: &Device, most: u32, workgroup_threads: u32) -> Vec<u32> {
    let smaller = device.steps().map(|step| step.grfs).filter(|&grfs| grfs < most);
    smaller.chain([most]).filter(|&grfs| workgroup_threads <= device.workgroup_threads(grfs)).collect()
}

/// Compiles a shader under one configuration.
pub fn compile(selected: &Selected, config: &Config) -> Result<Compiled, Error> {
    Ok(run(selected, config, Spilling::Allowed, &Clock::start(), &Observer::default())?.compiled)
}

/// All the passes after selection, in the step that suits the shader.
pub(crate) fn run(
    selected: &Selected,
    config: &Config,
    spilling: Spilling,
    clock: &Clock,
    observer: &Observer,
) -> Result<Products, Error> {
    let at = |grf, spilling| within_budget(selected, &Config { grf, ..*config }, spilling, clock, observer);
    let mut smaller = budgets(config.device, config.grf, selected.function.workgroup_threads());
    let most = smaller.pop().unwrap_or(config.grf);
    if !config.thresholds.least_step {
        smaller.clear();
    }

    let fitting = smaller.iter().find_map(|&grf| unless_refused(at(grf, Spilling::Forbidden)).transpose());
    let mut best = fitting.unwrap_or_else(|| at(most, spilling))?;

    if spilling == Spilling::Allowed && spills_for_threads(config) {
        smaller.retain(|&grf| grf < best.compiled.budget);
        let mut listing = observer.listing.borrow().clone();
        for &grf in smaller.iter().rev().take(config.thresholds.spill_steps as usize) {
            let Some(next) = unless_refused(at(grf, spilling))? else { break };
            let [new, old] = [&next, &best].map(|it| StepCost::DEFAULT.of(&it.compiled.metrics, config.device));
            log::debug!("a cost of {new:.0} in {grf} registers, against {old:.0}");
            if new < old {
                (best, listing) = (next, observer.listing.borrow().clone());
            }
        }
        observer.listing.replace(listing);
    }
    best.compiled.times = Times { select: selected.time, ..clock.times() };
    Ok(best)
}

/// Whether code that needs no spill may still give way to code that spills in a smaller step.
pub(crate) fn spills_for_threads(config: &Config) -> bool {
    config.thresholds.least_step && config.allocator.minimises_time() && config.device.has_variable_registers()
}

fn unless_refused(outcome: Result<Products, Error>) -> Result<Option<Products>, Error> {
    match outcome {
        Err(error) if error.is_refusal() => Ok(None),
        outcome => outcome.map(Some),
    }
}
