//! Hooks in `ssa` and `timed`: the first candidate is the built-in choice, and no choice gives a wrong allocation.

use std::sync::mpsc;

use genlab_allocators::mechanisms::evictions_of;
use genlab_allocators::parts::{Base, with_eviction, with_slot_choice};
use genlab_model::check::check;
use genlab_model::decision::{Hook, Victim, hook};
use genlab_model::generate::{self, Shape};
use genlab_model::problem::{Allocation, Problem};
use genlab_model::strategy::{Allocator, Context, Strategy, unless_abandoned};
use proptest::prelude::{any, prop_assert_eq, proptest};

use crate::generated::{config, shapes};
use crate::{allocate, unconstrained};

/// With seed 0 it takes the first candidate, and otherwise any.
fn drawing<C: 'static>(seed: u64) -> Strategy<Hook<C>> {
    hook("drawn", "", Vec::new(), move |_| {
        let mut draws = 0;
        move |candidates: &[C]| {
            draws += usize::from(seed != 0);
            Context::new(seed).tie_break(draws) as usize % candidates.len()
        }
    })
}

fn highest_score() -> Strategy<Hook<Victim>> {
    hook("highest", "", Vec::new(), |_| {
        |all: &[Victim]| {
            (0..all.len()).fold(0, |best: usize, at| if all[at].score > all[best].score { at } else { best })
        }
    })
}

fn answer(allocator: &Strategy<dyn Allocator>, assignments: &str, problem: &Problem, seed: u64) -> Allocation {
    allocator.configure(assignments).unwrap().instance().allocate(problem, &Context::new(seed)).unwrap()
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn the_first_candidate_is_built_in_and_any_is_right(shape in shapes(), seed in any::<u64>()) {
        let problem = generate::problem(&shape, seed);
        for (base, name) in [(Base::Ssa, "ssa"), (Base::Timed, "timed")] {
            let hooked = |seed| [with_eviction(base, &drawing(seed)), with_slot_choice(base, &drawing(seed))];
            for allocator in hooked(0) {
                prop_assert_eq!(Ok(answer(&allocator, "", &problem, seed)), allocate(name, &problem, seed));
            }
            let by_score = with_eviction(base, &highest_score());
            prop_assert_eq!(Ok(answer(&by_score, "", &problem, seed)), allocate(name, &problem, seed));
            for allocator in hooked(seed | 1) {
                let drawn = answer(&allocator, "", &problem, 0);
                prop_assert_eq!(check(&problem, &drawn), Ok(()));
                prop_assert_eq!(drawn, answer(&allocator, "", &problem, 0), "state outlived its pass");
            }
        }
    }
}

#[test]
fn choices_have_an_effect_and_one_out_of_range_is_an_error() {
    let problem = generate::problem(&Shape::new(150, 20, 12), 1);
    for allocator in [with_eviction(Base::Timed, &drawing(1)), with_slot_choice(Base::Timed, &drawing(1))] {
        assert_ne!(Ok(answer(&allocator, "", &problem, 0)), allocate("timed", &problem, 0));
    }
    let beyond = with_eviction(Base::Ssa, &hook("beyond", "", Vec::new(), |_| |all: &[Victim]| all.len()));
    let error = unless_abandoned(|| answer(&beyond, "", &problem, 0)).unwrap_err();
    assert!(error.to_string().starts_with("the hook chose candidate"), "{error}");
}

#[test]
fn features_are_those_of_the_problem() {
    let mut shape = Shape::new(150, 20, 12);
    shape.control = 0.0;
    let (problem, (sender, seen)) = (&unconstrained(shape)[0], mpsc::channel());
    let watcher = hook("watcher", "", Vec::new(), move |_| {
        let sender = sender.clone();
        move |all: &[Victim]| sender.send(all.to_vec()).map_or(0, |()| 0)
    });
    answer(&with_eviction(Base::Ssa, &watcher), "early-fills=false:stored-bias=3", problem, 0);
    let seen: Vec<Vec<Victim>> = seen.try_iter().collect();
    assert!(seen.len() > 10 && seen.iter().all(|all| all.is_sorted_by(|a, b| a.score >= b.score)));
    for victim in seen.concat() {
        let reads =
            |info: &genlab_model::problem::InstInfo| info.used().any(|it| i64::from(it.as_u32()) == victim.value);
        let later: Vec<bool> = problem.insts.values().skip(victim.instruction as usize + 1).map(reads).collect();
        assert_eq!(later.iter().position(|&reads| reads), Some(victim.next_use as usize - 1));
        let factor = if victim.remat { 16.0 } else { [1.0, 3.0][usize::from(victim.stored)] };
        assert_eq!(victim.score, factor * victim.next_use as f64);
        assert!(victim.used_in_block && victim.excess > 0 && victim.uses_left > 0, "{victim:?}");
    }
}

#[test]
fn an_allocation_is_restated_as_evictions_that_agree_with_it() {
    let share_of_first = |spec: &str| {
        let of_problem =
            |problem: &Problem| evictions_of(problem, &allocate(spec, problem, 0).unwrap(), &Context::new(0));
        let examples: Vec<_> = unconstrained(Shape::new(150, 20, 12)).iter().flat_map(of_problem).collect();
        let count = |holds: fn(&[bool]) -> bool| examples.iter().filter(|it| holds(&it.agrees)).count() as f64;
        assert!(count(|agrees| agrees.contains(&true)) > 0.95 * examples.len() as f64, "{spec}");
        count(|agrees| agrees[0]) / examples.len() as f64
    };
    let [own, random] = ["ssa:early-fills=false", "random:early-fills=false"].map(share_of_first);
    assert!(own > 0.95 && random < 0.7, "{own} {random}");
}
