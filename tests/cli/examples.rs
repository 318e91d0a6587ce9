//! The programs in `examples/`, which use only the `genlab` crate, and the hooks that they rest on.
//!
//! Their sources are included here so that their own tests run without linking each of them twice.

#[allow(dead_code)]
#[path = "../../examples/allocator.rs"]
mod allocator;
#[allow(dead_code)]
#[path = "../../examples/parts.rs"]
mod parts;
#[allow(dead_code)]
#[path = "../../examples/scheduler.rs"]
mod scheduler;

use std::path::Path;
use std::process::Command;

use genlab::analysis::SpillPlan;
use genlab::check::check;
use genlab::generate::{self, Shape, dependence_graph};
use genlab::parts::{
    Phase, ReadyNode, SpillCandidate, ssa_with_assigner, ssa_with_spiller, with_assigner, with_priority,
    with_spill_cost,
};
use genlab::problem::Allocation;
use genlab::schedule::Node;
use genlab::{Allocator, Context, Registry, Scheduler, Strategy};
use genlab_reports::Status;
use itertools::Itertools;

use crate::{CACHE, Desk, crowded};

/// The checked answers to some problems that need spills.
fn answers(strategy: &Strategy<dyn Allocator>, assignments: &str) -> Vec<Allocation> {
    let allocator = strategy.configure(assignments).unwrap();
    let answer = |seed: u64| {
        let problem = generate::problem(&Shape::new(150, 20, 8 + seed as usize), seed);
        let allocation = allocator.instance().allocate(&problem, &Context::default()).unwrap();
        assert_eq!(check(&problem, &allocation), Ok(()), "{allocator} with seed {seed}");
        allocation
    };
    (0..12).map(answer).collect()
}

fn orders(strategy: &Strategy<dyn Scheduler>, assignments: &str) -> Vec<Vec<Node>> {
    let scheduler = strategy.configure(assignments).unwrap();
    let order = |seed: u64| {
        let graph = dependence_graph(80, 16, seed);
        let order = scheduler.instance().schedule(&graph, &Context::default());
        assert_eq!(graph.check_order(&order), Ok(()));
        order
    };
    (0..12).map(order).collect()
}

#[test]
fn a_part_that_does_as_the_built_in_one_gives_the_same_answers() {
    let registry = Registry::builtin();
    let builtin = |name: &str| registry.allocators().iter().find(|it| it.name() == name).unwrap();
    let chaitin = with_spill_cost("", "", Vec::new(), |_| |range: &SpillCandidate| range.cost / range.degree);
    assert!(answers(&chaitin, "") == answers(builtin("coloring"), "spill-cost=chaitin"));
    let docile = with_assigner("", "", Vec::new(), |_| {
        |phase: &Phase, plan: &SpillPlan| phase.assign_choosing(plan, |choice| choice.advice)
    });
    assert!(answers(&docile, "") == answers(builtin("ssa"), ""));
    let soonest = with_priority("", "", Vec::new(), |_| |ready: &ReadyNode| ready.height - 1e6 * ready.stall);
    let latency = registry.schedulers().iter().find(|it| it.name() == "latency").unwrap();
    assert_eq!(orders(&soonest, ""), orders(latency, ""));
}

#[test]
fn each_part_is_heeded_and_reads_its_parameter() {
    for (strategy, other) in [
        (parts::blend(), "area-weight=10"),
        (ssa_with_spiller(&parts::sparse()), "gap=2"),
        (ssa_with_assigner(&parts::packed()), "long=2"),
    ] {
        assert!(answers(&strategy, "") != answers(&strategy, other), "{other}");
    }
    assert_ne!(orders(&parts::thrifty(), ""), orders(&parts::thrifty(), "price=0"));
}

#[test]
fn the_parts_of_users_cross_with_each_other_and_with_the_built_in_ones() {
    let registry = Registry::builtin().with_spiller(parts::sparse()).with_assigner(parts::packed());
    let problem = generate::problem(&Shape::new(150, 20, 14), 0);
    let answer = |spec: &str| {
        let allocation = registry.allocator(spec).unwrap().instance().allocate(&problem, &Context::default()).unwrap();
        assert_eq!(check(&problem, &allocation), Ok(()), "{spec}");
        allocation
    };
    assert!(answer("sparse") == answer("sparse+tree-scan") && answer("packed") == answer("braun-hack+packed"));
    let specs =
        ["sparse+packed:long=2", "sparse+packed:long=2:gap=2", "sparse+coloring", "brw+packed", "sparse", "ssa"];
    assert!(specs.map(answer).iter().tuple_combinations().all(|(a, b)| a != b));
}

#[test]
fn each_example_is_a_whole_genlab() {
    for (example, matrix, cells) in [
        ("allocator", "--allocator heat,heat:horizon=2 --scheduler pressure", 2),
        ("scheduler", "--allocator ssa --scheduler market,market:price=1", 2),
        ("parts", "--allocator blend,sparse,packed,sparse+packed:gap=9:long=9 --scheduler thrifty", 4),
    ] {
        let program = Path::new(env!("CARGO_BIN_EXE_genlab")).with_file_name("examples").join(example);
        if !program.exists() {
            return genlab_test_support::skip("cargo builds the examples only for a test run with no --test filter");
        }
        let desk = Desk::new();
        desk.write("s/a.wgsl", crowded());
        let mut command = Command::new(program);
        command.args(format!("run s {matrix} --grf 40 --out out").split(' ')).current_dir(desk.path(""));
        let output = command.env("GENLAB_WORKLOAD_CACHE", desk.path(CACHE)).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(desk.statuses("out"), vec![Status::Ok; cells]);
    }
}
