//! What must hold of every allocator on every problem.

use genlab_model::generate::{self, Shape};
use genlab_model::strategy::{Allocator, Domain, Strategy};
use proptest::prelude::{
    ProptestConfig, TestCaseError, any, prop_assert, prop_assert_eq, prop_compose, prop_oneof, proptest,
};
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::allocate;

prop_compose! {
    pub fn shapes()(
        instructions in 1..120usize,
        live in 1..30usize,
        slots in prop_oneof![4..10usize, 10..32usize, 64..65usize],
        control in select(&[0.0, 0.05, 0.25][..]),
        messages in select(&[0.0, 0.15, 0.6][..]),
        tuple in select(&[2, 4, 11][..]),
        quirks in select(&[0.0, 0.03, 0.25][..]),
    ) -> Shape {
        let mut shape = Shape::new(instructions, live, slots);
        (shape.control, shape.messages, shape.longest_tuple, shape.quirks) = (control, messages, tuple, quirks);
        shape
    }
}

/// The strategy with each of its switches and choices set from some of the bits.
pub fn variant(strategy: &Strategy<dyn Allocator>, bits: u64) -> String {
    let settings = strategy.parameters().iter().enumerate().filter_map(|(index, parameter)| {
        let draw = bits.rotate_right(4 * index as u32) as usize % 16;
        let choices = match parameter.domain {
            Domain::Integer(_) if parameter.name == "nodes" => &["0", "3"][..],
            Domain::Switch => &["true", "false"],
            // These need a tiny problem or an outside program, and have tests of their own.
            Domain::Choice(_) if ["model", "solver"].contains(&parameter.name) => return None,
            Domain::Choice(choices) => choices,
            _ => return None,
        };
        Some(format!(":{}={}", parameter.name, choices[draw % choices.len()]))
    });
    strategy.name().to_owned() + &settings.collect::<String>()
}

pub fn config(cases: u32) -> ProptestConfig {
    let cases = if std::env::var_os("PROPTEST_CASES").is_some() { ProptestConfig::default().cases } else { cases };
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn every_allocator_passes_the_checker_and_respects_the_bound(shape in shapes(), seed in any::<u64>()) {
        let problem = generate::problem(&shape, seed);
        let (mut least, mut bound) = (f64::INFINITY, 0.0);
        for strategy in genlab_allocators::builtin() {
            // The search for a proof would take most of the time, and the other test has it.
            let spec = if strategy.name() == "ilp" { "ilp:nodes=0" } else { strategy.name() };
            let allocation = allocate(spec, &problem, 0).map_err(TestCaseError::fail)?;
            least = least.min(allocation.spill_cost(&problem));
            bound = allocation.solver.and_then(|report| report.bound).unwrap_or(bound);
        }
        prop_assert!(bound <= least, "the bound is {bound}, but an allocation costs {least}");
    }

    #[test]
    fn every_setting_passes_the_checker_and_repeats(shape in shapes(), seed in any::<u64>(), bits in any::<u64>()) {
        let problem = generate::problem(&shape, seed);
        for spec in genlab_allocators::builtin().iter().map(|strategy| variant(strategy, bits)) {
            let first = allocate(&spec, &problem, seed).map_err(TestCaseError::fail)?;
            prop_assert_eq!(Ok(first), allocate(&spec, &problem, seed));
        }
    }
}
