//! Register files of up to 256 slots.

use std::collections::BTreeSet;

use genlab_model::check::{CheckError, check};
use genlab_model::exchange::{read_allocation, read_problem, write_allocation, write_problem};
use genlab_model::generate::{self, Shape};
use genlab_model::problem::{Inst, Slot, SlotSet, ThreadAccess};
use genlab_model::strategy::Context;
use proptest::collection::btree_set;
use proptest::prelude::{any, prop_assert_eq, proptest};

use crate::allocate;
use crate::generated::config;

#[test]
fn every_allocator_fills_256_slots() {
    // With room, with too little, and with tuples that reach across the words of a set.
    for (seed, live, longest_tuple) in [(0, 200, 4), (1, 275, 4), (2, 262, 11), (3, 120, 140)] {
        let mut shape = Shape::new(if longest_tuple > 100 { 20 } else { 120 }, live, 256);
        (shape.longest_tuple, shape.messages) = (longest_tuple, 0.3);
        let problem = generate::problem(&shape, seed);
        assert_eq!(problem.slots, SlotSet::ALL);
        let crosses = crate::crosses::all().iter().filter(|it| it.name().starts_with("braun-hack"));
        for strategy in genlab_allocators::builtin().iter().chain(crosses) {
            let spec = if strategy.name() == "ilp" { "ilp:nodes=0:whole=0:total=400" } else { strategy.name() };
            let allocation = allocate(spec, &problem, 0).unwrap();
            let highest = allocation.operands.iter().flatten().max().unwrap();
            assert!(live < 256 || spec == "spill-all" || *highest == Slot(255), "{spec} stops at {highest}");
            assert!(live < 256 || allocation.spill_cost(&problem) > 0.0, "{spec} had room");
            assert_eq!(read_allocation(write_allocation(&allocation).as_bytes()), Ok(allocation));
        }
        assert_eq!(read_problem(write_problem(&problem, &Context::default()).as_bytes()).unwrap().0, problem);
    }
}

#[test]
fn values_that_need_more_than_128_slots_are_not_spilled_if_there_are_256() {
    let mut shape = Shape::new(120, 200, 256);
    (shape.control, shape.messages, shape.quirks) = (0.0, 0.0, 0.0);
    let problem = generate::problem(&shape, 0);
    for spec in ["coloring", "brw", "linear-scan", "ssa", "ilp"] {
        assert_eq!(allocate(spec, &problem, 0).unwrap().spill_cost(&problem), 0.0, "{spec}");
    }
}

#[test]
fn the_checker_sees_a_thread_value_that_lands_on_a_high_slot() {
    let mut problem = generate::problem(&Shape::new(10, 250, 256), 0);
    let allocation = allocate("ssa", &problem, 0).unwrap();
    let is_high = |inst: &Inst| {
        let info = &problem.insts[*inst];
        !info.uses.is_empty() && allocation.operands[inst.as_u32() as usize][0] > Slot(200)
    };
    let inst = problem.insts.keys().find(is_high).unwrap();
    let slot = allocation.operands[inst.as_u32() as usize][0];
    let dword = 16 * u16::from(slot.0);
    problem.insts[inst].thread_accesses.push(ThreadAccess::new(0, dword..dword + 1, true));
    assert!(matches!(check(&problem, &allocation), Err(CheckError::WrongValue { slot: hit, .. }) if hit == slot));
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_slot_set_is_a_set_of_numbers(
        a in btree_set(any::<u8>(), 0..220),
        b in btree_set(any::<u8>(), 0..8),
        start in any::<u8>(),
        distance in -300..300_i32,
    ) {
        let [x, y]: [SlotSet; 2] = [&a, &b].map(|set| set.iter().copied().map(Slot).collect());
        let numbers = |set: SlotSet| set.iter().map(|slot| slot.0).collect::<Vec<_>>();
        let those = |holds: &dyn Fn(i32) -> bool| (0..=u8::MAX).filter(|&it| holds(it.into())).collect::<Vec<_>>();
        let has = |set: &BTreeSet<u8>, it: i32| u8::try_from(it).is_ok_and(|it| set.contains(&it));
        let (first, length) = (i32::from(start), distance.abs());

        prop_assert_eq!((x.len(), y.is_empty(), x.contains(Slot(start))), (a.len(), b.is_empty(), a.contains(&start)));
        prop_assert_eq!(numbers(x | y), those(&|it| has(&a, it) || has(&b, it)));
        prop_assert_eq!(numbers(x & y), those(&|it| has(&a, it) && has(&b, it)));
        prop_assert_eq!(numbers(!x - y), those(&|it| !has(&a, it) && !has(&b, it)));
        prop_assert_eq!(numbers(x.shifted(distance)), those(&|it| has(&a, it - distance)));
        prop_assert_eq!(numbers(SlotSet::run(Slot(start), length as usize)), those(&|it| (first..first + length).contains(&it)));
        prop_assert_eq!(numbers(x.run_starts(3)), those(&|it| (it..it + 3).all(|part| has(&a, part))));
        prop_assert_eq!(y.first_from(Slot(start)), b.range(start..).chain(&b).next().copied().map(Slot));
    }
}
