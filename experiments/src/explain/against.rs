//! The second configuration of `explain`, which is named by how it differs from the first.

use genlab_model::strategy::Strategy;
use genlab_reports::Width;

use crate::{Matrix, Registry, Setup, WidthChoice};

/// Each axis, as its flag spells it, with a setup's value on it.
fn axes(setup: &Setup) -> [(&'static str, String); 8] {
    [
        ("allocator", setup.allocator.to_string()),
        ("scheduler", setup.scheduler.to_string()),
        ("post-scheduler", setup.post_scheduler.to_string()),
        ("simd", setup.width.name().to_string()),
        ("grf", setup.grf.name().to_string()),
        ("device", setup.device.name.clone()),
        ("seed", setup.seed.to_string()),
        ("scheduler-seed", setup.scheduler_seed.map_or("seed".to_owned(), |seed| seed.to_string())),
    ]
}

/// Its values on the axes where `all` differ, or else its allocator.
pub(super) fn label(setup: &Setup, all: &[Setup]) -> String {
    let differs = |axis: &(&str, String)| all.iter().any(|other| !axes(other).contains(axis));
    let word = |(axis, value): (&str, String)| if axis == "allocator" { value } else { format!("{axis}={value}") };
    let words: Vec<String> = axes(setup).into_iter().filter(differs).map(word).collect();
    if words.is_empty() { setup.allocator.to_string() } else { words.join(",") }
}

/// `matrix` with the axes that `spec` names replaced: `ilp`, say, or `ilp,scheduler=pressure,grf=64`.
pub fn changed(matrix: &Matrix, spec: &str, registry: &Registry) -> Result<Matrix, String> {
    let (mut matrix, mut seen) = (matrix.clone(), Vec::new());
    for word in spec.split(',').map(str::trim) {
        let (axis, value) = match word.split_once('=').filter(|(axis, _)| !axis.contains(':')) {
            Some((axis, value)) => (axis.trim().to_ascii_lowercase().replace('_', "-"), value.trim()),
            None => (axis_of(word, registry).to_owned(), word),
        };
        let wrong = || format!("`{value}` is no value for {axis}");
        match &*axis {
            "allocator" => matrix.allocator = vec![value.to_owned()],
            "scheduler" => matrix.scheduler = vec![value.to_owned()],
            "post-scheduler" => matrix.post_scheduler = vec![value.to_owned()],
            "device" => matrix.device = vec![value.to_owned()],
            "simd" => matrix.simd = vec![value.parse().map_err(|_| wrong())?],
            "grf" => matrix.grf = vec![value.parse().map_err(|_| wrong())?],
            "seed" => matrix.seed = vec![value.parse().map_err(|_| wrong())?],
            "scheduler-seed" => matrix.scheduler_seed = vec![value.parse().map_err(|_| wrong())?],
            _ => {
                return Err(format!(
                    "`{axis}` is none of allocator, scheduler, post-scheduler, simd, grf, device, seed and scheduler-seed"
                ));
            }
        }
        if seen.contains(&axis) {
            return Err(format!("{axis} is given twice"));
        }
        seen.push(axis);
    }
    Ok(matrix)
}

/// The axis that a value belongs to. What fits none is taken for an allocator, whose error lists the choices.
fn axis_of(value: &str, registry: &Registry) -> &'static str {
    let name = value.split(':').next().unwrap_or(value);
    if Strategy::resolve(registry.allocators(), name).is_err() && Strategy::resolve(registry.schedulers(), name).is_ok()
    {
        "scheduler"
    } else if name.parse().is_ok_and(|width: Width| WidthChoice::resolve(&width, registry).is_ok()) {
        "simd"
    } else if value.parse().is_ok_and(|budget| crate::BudgetChoice::resolve(&budget, registry).is_ok()) {
        "grf"
    } else if genlab_isa::Device::builtin_text(value).is_some() {
        "device"
    } else {
        "allocator"
    }
}
