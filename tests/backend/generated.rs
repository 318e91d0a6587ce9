//! Generated programs give the reference's bytes under every device, strategy, width and budget.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer run.

use genlab_corpus::Shape;
use genlab_isa::{Fills, Simd};
use genlab_semantics::Workload;
use proptest::prelude::{ProptestConfig, Strategy, TestCaseError, any, proptest};
use proptest::sample::select;
use proptest::test_runner::{RngSeed, contextualize_config};

use crate::harness::{Cell, OTHER_DEVICES, from_wgsl, noise, workload};

fn shapes() -> impl Strategy<Value = Shape> {
    (any::<u64>(), 1..80u32, 1..40u32, 0.0..=1.0f32, 0.0..0.3f32).prop_map(
        |(seed, size, pressure, divergence, tuples)| {
            let mut shape = Shape::default();
            (shape.seed, shape.size, shape.pressure, shape.divergence, shape.tuples) =
                (seed, size, pressure, divergence, tuples);
            shape
        },
    )
}

/// Those that a generated program reads and writes.
fn buffers() -> Workload {
    workload([noise(1, 1024), noise(2, 1280), noise(3, 64)])
}

fn names<T: ?Sized>(strategies: Vec<genlab_model::strategy::Strategy<T>>) -> Vec<&'static str> {
    strategies.iter().map(|strategy| strategy.name()).collect()
}

proptest! {
    #![proptest_config(contextualize_config(ProptestConfig {
        cases: 70,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }))]

    #[test]
    fn every_allocator_agrees_with_the_reference(
        shape in shapes(),
        device in select([&["gen9"], OTHER_DEVICES].concat()),
        simd in select(&Simd::ALL[..]),
        slots in 14..40u32,
        scheduler in select(names(genlab_schedulers::builtin())),
        motion in select(&["none", "sink", "remat", "hoist", "all", "all"][..]),
        fills in select(&[Fills::Masked, Fills::Unmasked][..]),
    ) {
        let shader = from_wgsl(&shape.generate(), true);
        let workload = buffers();
        let grf = (slots * u32::from(simd.lanes()) / 8).clamp(20, 128);
        for allocator in names(genlab_allocators::builtin()) {
            let mut cell = Cell::new(simd, grf, allocator, &format!("{scheduler}:motion={motion}")).on(device, &shader);
            cell.device.fills = fills;
            cell.run(&shader, &workload).map_err(TestCaseError::fail)?;
        }
    }
}

/// Unoptimised code has shapes that the optimiser would remove: constant conditions, loops that run once.
#[test]
fn unoptimised_programs_agree_with_the_reference() {
    for (seed, simd) in (0..12).zip(Simd::ALL.into_iter().cycle()) {
        let mut shape = Shape::default();
        (shape.seed, shape.size, shape.pressure) = (seed, 40, 6);
        Cell::new(simd, 64, "linear-scan", "latency").run(&from_wgsl(&shape.generate(), false), &buffers()).unwrap();
    }
}

#[test]
fn a_swap_with_the_room_for_a_header_keeps_the_other_value_defined() {
    let mut shape = Shape::default();
    (shape.seed, shape.size, shape.pressure, shape.divergence) = (107, 16, 20, 0.6);
    let shader = from_wgsl(&shape.generate(), true);
    for allocator in ["ssa", "linear-scan"] {
        Cell::new(Simd::X8, 48, allocator, "latency").on("gen8", &shader).run(&shader, &buffers()).unwrap();
    }
}
