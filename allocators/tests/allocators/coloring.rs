//! The interference graph, and what each part of the colouring allocators buys.

use genlab_model::analysis::{Interference, LiveRanges, Liveness};
use genlab_model::generate::Shape;
use genlab_model::problem::{Edit, InstKind, Problem, Value};

use crate::{allocate, just_fitting, problems, unconstrained};

/// The geometric mean, as the one problem with the deepest loops would decide a sum.
fn spill_cost(spec: &str, problems: &[Problem]) -> f64 {
    let costs = problems.iter().map(|problem| allocate(spec, problem, 0).unwrap().spill_cost(problem));
    (costs.map(f64::ln).sum::<f64>() / problems.len() as f64).exp()
}

fn edits(spec: &str, problems: &[Problem], counts: fn(&Edit) -> bool) -> usize {
    let all = problems.iter().flat_map(|problem| allocate(spec, problem, 0).unwrap().edits);
    all.filter(|(_, edit)| counts(edit)).count()
}

#[test]
fn values_interfere_where_their_ranges_overlap() {
    for problem in unconstrained(Shape::new(150, 12, 32)) {
        let (graph, ranges) = (Interference::new(&problem, &Liveness::new(&problem)), LiveRanges::new(&problem));
        let def = |value: Value| &problem.insts[problem.values[value].def];
        let copies = |a: Value, b: Value| def(a).kind == InstKind::Copy && def(a).used().any(|source| source == b);
        let is_written = |&value: &Value| def(value).kind != InstKind::Label || !ranges.readers(value).is_empty();
        let values: Vec<Value> = problem.values.keys().filter(is_written).collect();
        let pairs = values.iter().flat_map(|&a| values.iter().filter(move |&&b| a < b).map(move |&b| (a, b)));
        let overlapping = pairs.filter(|&(a, b)| {
            let meet = ranges.of(a).iter().any(|x| ranges.of(b).iter().any(|y| x.start < y.end && y.start < x.end));
            meet && !copies(a, b) && !copies(b, a)
        });
        assert!(graph.edges().eq(overlapping));
    }
}

/// The graph of SSA code is chordal, so simplification cannot get stuck below the budget.
#[test]
fn plain_code_needs_no_more_slots_than_its_pressure() {
    for problem in unconstrained(Shape::new(150, 12, 64)).into_iter().map(just_fitting) {
        assert_eq!(allocate("coloring:coalesce=false:remat=false", &problem, 0).unwrap().spill_slot_count(), 0);
    }
}

#[test]
fn splitting_beats_spilling_everywhere_and_that_beats_mesa() {
    let problems = problems(Shape::new(200, 24, 20));
    let specs = ["coloring", "coloring:split=false", "brw", "spill-all"];
    let costs = specs.map(|spec| spill_cost(spec, &problems));
    assert!(costs.is_sorted_by(|a, b| a < b), "{costs:?}");
}

#[test]
fn coalescing_removes_moves() {
    let problems = problems(Shape::new(200, 16, 64));
    for name in ["coloring", "brw"] {
        let moves = |coalesce: bool| {
            edits(&format!("{name}:coalesce={coalesce}"), &problems, |edit| matches!(edit, Edit::Move { .. }))
        };
        assert!(moves(true) < moves(false), "{name}");
    }
}

#[test]
fn only_coloring_rematerialises_unasked() {
    let problems = problems(Shape::new(100, 24, 16));
    let remats = |spec| edits(spec, &problems, |edit| matches!(edit, Edit::Remat { .. }));
    assert_eq!((remats("coloring:remat=false"), remats("brw")), (0, 0));
    assert!(remats("coloring") > 0 && remats("brw:remat=true") > 0);
}

#[test]
fn leaving_short_gaps_for_later_saves_fills_in_one_block() {
    let mut shape = Shape::new(200, 24, 20);
    shape.control = 0.0;
    let problems = problems(shape);
    assert!(spill_cost("coloring", &problems) < spill_cost("coloring:gap-share=0", &problems));
}

#[test]
fn brw_in_a_hurry_stays_near_mesas_rule() {
    let problems = problems(Shape::new(150, 24, 20));
    let [exact, hurried] = ["brw:batch-share=0", "brw:edges=0"].map(|spec| spill_cost(spec, &problems));
    assert!(exact != hurried && (0.7..1.3).contains(&(hurried / exact)), "{hurried} against {exact}");
}
