//! The cost model, and what decides by it: `early-fills`, `timed` and renaming.

use genlab_model::check::check;
use genlab_model::estimate::{LANES, estimate, has_bank_conflict};
use genlab_model::generate::{self, Shape};
use genlab_model::problem::{Allocation, Problem, Residency, Slot, SlotSet, SolverStatus};
use genlab_model::refine::{advance_fills, rename};
use proptest::prelude::{TestCaseError, any, prop_assert, prop_assert_eq, proptest};

use crate::generated::{config, shapes};
use crate::{allocate, problems, unconstrained};

const PLAIN: &str = "ssa:early-fills=false";

/// Long blocks that must spill, on a subslice with so many threads.
pub fn crowded(threads: u32) -> Vec<Problem> {
    let mut shape = Shape::new(200, 30, 24);
    shape.control = 0.0;
    let mut problems = unconstrained(shape);
    problems.truncate(4);
    problems.iter_mut().for_each(|problem| problem.machine.residency = vec![Residency::new(64, threads)]);
    problems
}

fn cycles(spec: &str, problems: &[Problem]) -> f64 {
    problems.iter().map(|problem| estimate(problem, &allocate(spec, problem, 0).unwrap()).cycles()).sum()
}

fn conflicts(problem: &Problem, allocation: &Allocation) -> usize {
    problem.insts.keys().filter(|&inst| has_bank_conflict(problem, allocation, inst)).count()
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn refining_keeps_an_allocation_right_and_its_spills_as_they_are(shape in shapes(), seed in any::<u64>()) {
        let problem = generate::problem(&shape, seed);
        for spec in [PLAIN, "coloring:early-fills=false", "spill-all"] {
            let plain = allocate(spec, &problem, seed).map_err(TestCaseError::fail)?;
            let (mut advanced, mut renamed) = (plain.clone(), plain.clone());
            advance_fills(&problem, &mut advanced);
            rename(&problem, &mut renamed);
            for refined in [&advanced, &renamed] {
                prop_assert_eq!(check(&problem, refined), Ok(()), "{}", spec);
                prop_assert!(refined.spill_cost(&problem) <= plain.spill_cost(&problem) + 1e-9);
            }
            prop_assert!(renamed.edits.len() <= plain.edits.len());
            prop_assert!(conflicts(&problem, &renamed) <= conflicts(&problem, &plain));
        }
    }
}

#[test]
fn the_limits_of_units_follow_from_the_counts() {
    for problem in crowded(56) {
        let allocation = allocate("spill-all", &problem, 0).unwrap();
        let (cost, threads) = (estimate(&problem, &allocation), f64::from(LANES / problem.simd));
        let messages = allocation.edits.iter().filter(|(_, edit)| edit.spill_slot().is_some()).count();
        // The port takes one message of SIMD16 a cycle.
        assert_eq!(cost.ports, threads * messages as f64);
        assert!(cost.cycles() > cost.ports.max(cost.latency) && cost.fill_stalls < cost.latency);
    }
}

#[test]
fn threads_hide_latency_until_their_scratch_overflows_the_cache() {
    let mut problem = crowded(8).remove(0);
    let allocation = allocate(PLAIN, &problem, 0).unwrap();
    let few = estimate(&problem, &allocation);
    problem.machine.residency = vec![Residency::new(64, 32)];
    let many = estimate(&problem, &allocation);
    assert_eq!((many.latency, many.misses, many.arithmetic), (few.latency / 4.0, 0.0, few.arithmetic));
    problem.machine.caches[0].spill_slots = 32 * allocation.spill_slot_count() / 4;
    let overflowing = estimate(&problem, &allocation);
    assert!(overflowing.misses > 0.0 && overflowing.latency > many.latency);
}

#[test]
fn where_registers_cost_threads_the_highest_slot_in_use_decides() {
    let mut problem = unconstrained(Shape::new(80, 10, 64)).remove(0);
    let mut in_slots = |first| {
        problem.slots = SlotSet::run(Slot(0), 4) | SlotSet::run(Slot(first), 20);
        allocate("ssa", &problem, 0).unwrap()
    };
    let [low, high] = [in_slots(4), in_slots(44)];
    let before = [&low, &high].map(|allocation| estimate(&problem, allocation).latency);
    problem.machine.residency = vec![Residency::new(24, 56), Residency::new(64, 28)];
    let after = [&low, &high].map(|allocation| estimate(&problem, allocation).latency);
    assert_eq!(after, [before[0], 2.0 * before[1]]);
}

#[test]
fn early_fills_make_every_allocator_faster() {
    let problems = crowded(8);
    for name in ["ssa", "timed", "linear-scan", "coloring", "brw", "greedy", "poletto"] {
        let [plain, early] = [false, true].map(|on| cycles(&format!("{name}:early-fills={on}"), &problems));
        assert!(early < 0.9 * plain, "{name} takes {plain} cycles, and with early fills {early}");
    }
}

#[test]
fn the_solver_trades_spills_for_time_and_never_loses_to_timed() {
    let mut shape = Shape::new(60, 20, 16);
    shape.control = 0.0;
    let mut problems = unconstrained(shape);
    problems.truncate(6);
    problems.iter_mut().for_each(|problem| problem.machine.residency = vec![Residency::new(64, 8)]);
    for problem in problems.chunks(1) {
        assert!(cycles("ilp:nodes=0", problem) <= cycles("timed", problem));
        let idle = allocate("ilp:whole=0:total=0", &problem[0], 0).unwrap();
        assert_ne!(idle.solver.unwrap().status, SolverStatus::Feasible);
    }
    let [timed, for_time, for_spills] =
        ["timed", "ilp:nodes=0", "ilp:nodes=0:objective=spills"].map(|spec| cycles(spec, &problems));
    assert!(for_time < timed && for_time < for_spills, "{for_time}, against {timed} and {for_spills}");
    let spills = |spec| problems.iter().map(|it| allocate(spec, it, 0).unwrap().spill_cost(it)).sum::<f64>();
    assert!(spills("ilp:nodes=0:objective=spills") < spills("ilp:nodes=0"));
}

#[test]
fn early_fills_leave_alone_what_does_not_spill() {
    for problem in problems(Shape::new(80, 10, 64)) {
        let allocation = allocate("ssa", &problem, 0).unwrap();
        assert!(!allocation.has_fills());
        assert_eq!(Ok(allocation), allocate(PLAIN, &problem, 0));
    }
}

#[test]
fn renaming_ends_bank_conflicts() {
    let (mut before, mut after) = (0, 0);
    for problem in crowded(56).into_iter().chain(problems(Shape::new(80, 10, 64))) {
        let mut allocation = allocate("ssa:banks=false", &problem, 0).unwrap();
        before += conflicts(&problem, &allocation);
        rename(&problem, &mut allocation);
        after += conflicts(&problem, &allocation);
    }
    assert!(10 * after < 9 * before, "{before} became {after}");
}
