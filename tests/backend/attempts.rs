//! The bounds by which orders are dropped before allocation never drop one that would have done.

use std::sync::{Arc, Mutex};

use genlab_backend::{Metrics, WidthPolicy, Widths, compile_by_policy};
use genlab_isa::Simd;

use crate::harness::{Cell, builtin_shaders, width_for};

/// Keeps what a try without spills gives at one width, and then takes that width.
struct Probe(Simd, Mutex<Option<Metrics>>);

impl WidthPolicy for Probe {
    fn choose(&self, widths: &mut Widths) -> u32 {
        *self.1.lock().unwrap() = widths.compile_without_spills(self.0.lanes().into());
        self.0.lanes().into()
    }
}

#[test]
fn giving_up_early_never_loses_a_kernel_without_spills() {
    let mut outcomes = [0, 0];
    // Each case is tried under `pressure`, and under each other scheduler in turn.
    let schedulers = genlab_schedulers::builtin();
    let mut others = schedulers.iter().map(|it| it.name()).filter(|&name| name != "pressure").cycle();
    for (name, shader) in builtin_shaders("m").chain(builtin_shaders("s")) {
        for (grf, allocator) in [(40, "coloring"), (64, "ssa"), (128, "linear-scan")] {
            for scheduler in ["pressure", others.next().unwrap()] {
                let cell = Cell::new(width_for(&shader, Simd::X16), grf, allocator, scheduler);
                let (full, probe) = (cell.compile(&shader).ok(), Probe(cell.simd, Mutex::default()));
                let select = |_| Ok(Arc::new(cell.select(&shader)));
                let chosen = compile_by_policy(&probe, &shader, &cell.config(), &select).1.ok();
                let quick = probe.1.into_inner().unwrap();
                outcomes[usize::from(quick.is_some())] += 1;
                let unspilled = full.as_ref().map(|full| &full.metrics).filter(|full| full.spills + full.fills == 0);
                let same = quick.as_ref() == unspilled && chosen.map(|it| it.kernel) == full.map(|it| it.kernel);
                assert!(same, "{name} in {grf} registers under {scheduler}");
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 6), "{outcomes:?}");
}
