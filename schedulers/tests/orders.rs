//! The schedulers against models of time and pressure that share no code with them.

mod exact;
mod files;
mod hooks;

use std::collections::HashMap;

use genlab_model::schedule::{DependenceGraph, Node, NodeInfo, Register, RegisterInfo, Unit};
use genlab_model::strategy::{Context, Domain, Strategy as Family};
use proptest::prelude::{ProptestConfig, Strategy, any, prop, prop_assert, prop_assert_eq, proptest};
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};

const GRF: u32 = 32;

#[derive(Default)]
struct Builder {
    graph: DependenceGraph,
    writers: HashMap<Register, Node>,
    last_store: Option<Node>,
}

impl Builder {
    fn register(&mut self) -> Register {
        self.graph.registers.push(RegisterInfo::new(GRF))
    }

    fn node(&mut self, unit: Unit, uses: &[Register], results: usize) -> Vec<Register> {
        let defs: Vec<Register> = (0..results).map(|_| self.register()).collect();
        let mut info = NodeInfo::default();
        (info.unit, info.issue, info.busy) = (unit, 2, 2);
        info.latency = if unit == Unit::Send && results > 0 { 200 } else { 10 };
        info.uses.extend_from_slice(uses);
        info.uses.sort();
        info.uses.dedup();
        info.defs.extend_from_slice(&defs);
        let node = self.graph.nodes.push(info);
        for &writer in uses.iter().filter_map(|register| self.writers.get(register)) {
            self.graph.add_edge(writer, node, self.graph.nodes[writer].latency);
        }
        if results == 0
            && let Some(store) = self.last_store.replace(node)
        {
            self.graph.add_edge(store, node, 0);
        }
        self.writers.extend(defs.iter().map(|&register| (register, node)));
        defs
    }

    fn load(&mut self) -> Register {
        self.node(Unit::Send, &[], 1)[0]
    }

    fn alu(&mut self, uses: &[Register]) -> Register {
        self.node(Unit::Alu, uses, 1)[0]
    }

    fn store(&mut self, value: Register) {
        self.node(Unit::Send, &[value], 0);
    }

    fn finish(mut self, budget_grfs: u32) -> DependenceGraph {
        self.graph.budget_bytes = budget_grfs * GRF;
        self.graph
    }
}

fn graphs() -> impl Strategy<Value = DependenceGraph> {
    graphs_below(150)
}

fn graphs_below(size: usize) -> impl Strategy<Value = DependenceGraph> {
    let node = (0..10_usize, prop::collection::vec(0..24_usize, 0..4), 1..5_usize, prop::bool::weighted(0.05));
    (prop::collection::vec(node, 0..size), 4..40_u32, 0..6_u32).prop_map(|(nodes, budget, passing)| {
        let mut builder = Builder::default();
        let mut values: Vec<Register> = (0..3).map(|_| builder.register()).collect();
        builder.graph.live_in_bytes = (3 + passing) * GRF;
        for (kind, distances, width, live_out) in nodes {
            let uses: Vec<Register> =
                distances.iter().map(|back| values[values.len() - 1 - back % values.len()]).collect();
            let (unit, results) = [(Unit::Send, 0), (Unit::Send, width), (Unit::Math, 1), (Unit::Alu, 1)][kind.min(3)];
            for register in builder.node(unit, &uses, results) {
                builder.graph.registers[register].live_out = live_out;
                values.push(register);
            }
        }
        builder.finish(budget)
    })
}

fn samples() -> Vec<DependenceGraph> {
    let mut runner = TestRunner::deterministic();
    (0..200).map(|_| graphs().new_tree(&mut runner).unwrap().current()).collect()
}

fn attempt(spec: &str, graph: &DependenceGraph, seed: u64, attempt: u32) -> Vec<Node> {
    let mut context = Context::new(seed);
    context.attempt = attempt;
    let order = Family::resolve(&genlab_schedulers::builtin(), spec).unwrap().instance().schedule(graph, &context);
    assert_eq!(graph.check_order(&order), Ok(()), "{spec}");
    order
}

#[test]
fn seeds_vary_only_the_orders_whose_ties_are_arbitrary() {
    let graphs = samples();
    let varies = |spec| graphs.iter().any(|graph| attempt(spec, graph, 1, 0) != order(spec, graph));
    for spec in ["latency", "adaptive"] {
        assert!(varies(spec), "{spec}");
    }
    for spec in ["pressure", "sethi-ullman", "top-down", "non-lifo", "lifo", "mesa"] {
        assert!(!varies(spec), "{spec}");
    }
}

fn order(spec: &str, graph: &DependenceGraph) -> Vec<Node> {
    attempt(spec, graph, 0, 0)
}

fn peak(spec: &str, graph: &DependenceGraph) -> u32 {
    peak_of(&order(spec, graph), graph)
}

fn peak_of(order: &[Node], graph: &DependenceGraph) -> u32 {
    let last_reader: HashMap<Register, Node> =
        order.iter().flat_map(|&node| graph.nodes[node].uses.iter().map(move |&register| (register, node))).collect();
    let (mut live, mut peak) = (graph.live_in_bytes / GRF, graph.live_in_bytes / GRF);
    for &node in order {
        let (info, stays) = (&graph.nodes[node], |register: &Register| graph.registers[*register].live_out);
        live +=
            info.defs.iter().filter(|register| stays(register) || last_reader.contains_key(register)).count() as u32;
        live -= info.uses.iter().filter(|register| !stays(register) && last_reader[register] == node).count() as u32;
        peak = peak.max(live);
    }
    peak
}

fn cycles(spec: &str, graph: &DependenceGraph) -> u32 {
    let (mut starts, mut now) = (HashMap::new(), 0);
    for node in order(spec, graph) {
        let info = &graph.nodes[node];
        let start = info.predecessors.iter().map(|edge| starts[&edge.node] + edge.latency).fold(now, u32::max);
        starts.insert(node, start);
        now = start + info.issue;
    }
    now
}

fn indices(order: Vec<Node>) -> Vec<u32> {
    order.into_iter().map(Node::as_u32).collect()
}

/// Independent chains of a load, an addition and a store.
fn streams(count: usize, budget_grfs: u32) -> DependenceGraph {
    let mut builder = Builder::default();
    for _ in 0..count {
        let loaded = builder.load();
        let sum = builder.alu(&[loaded]);
        builder.store(sum);
    }
    builder.finish(budget_grfs)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_attempt_is_legal_and_repeatable(graph in graphs(), seed in any::<u64>()) {
        let all = genlab_schedulers::builtin();
        for name in all.iter().map(Family::name) {
            let spec = if name == "exact" { "exact:nodes=20" } else { name };
            for number in 0..Family::resolve(&all, name).unwrap().instance().attempts() {
                prop_assert_eq!(attempt(spec, &graph, seed, number), attempt(spec, &graph, seed, number));
            }
        }
    }

    #[test]
    fn pressure_never_raises_the_peak(graph in graphs()) {
        for other in ["none", "sethi-ullman", "lifo:barriers=false"] {
            prop_assert!(peak("pressure", &graph) <= peak(other, &graph));
        }
    }

    #[test]
    fn adaptive_fits_wherever_pressure_does(mut graph in graphs(), spare in 0..6_u32) {
        let budget = peak("pressure", &graph) + spare;
        graph.budget_bytes = budget * GRF;
        prop_assert!(peak("adaptive:margin=0", &graph) <= budget);
    }
}

#[test]
fn latency_is_fastest_and_adaptive_next_in_aggregate() {
    let samples = samples();
    let total = |spec| samples.iter().map(|graph| cycles(spec, graph)).sum::<u32>();
    let totals = ["latency", "adaptive", "none", "pressure"].map(total);
    assert!(totals[0] < totals[1] && totals[1] < totals[2].min(totals[3]), "{totals:?}");
}

/// `motion` acts before the scheduler does, and the backend's tests have it.
#[test]
fn every_parameter_is_documented_and_changes_some_order() {
    let (docs, samples) = (include_str!("../../docs/strategies.md"), samples());
    for strategy in genlab_schedulers::builtin() {
        for parameter in strategy.parameters().iter().filter(|parameter| parameter.name != "motion") {
            let least = match &parameter.domain {
                Domain::Integer(range) => range.start().to_string(),
                Domain::Real(range) => range.start().to_string(),
                _ => false.to_string(),
            };
            let (name, spec) = (strategy.name(), format!("{}:{}={least}", strategy.name(), parameter.name));
            // The first two attempts, and the first alternative if there is one.
            let orders = |spec: &str, graph| {
                let scheduler = Family::resolve(&genlab_schedulers::builtin(), spec).unwrap();
                let alternative = (scheduler.instance().alternatives() > 0).then(|| scheduler.instance().attempts());
                (0..2).chain(alternative).map(|number| attempt(spec, graph, 0, number)).collect::<Vec<_>>()
            };
            let differs = |graph| orders(name, graph) != orders(&spec, graph);
            assert!(samples.iter().any(differs), "{spec} changes nothing");
            assert!(docs.contains(&format!("`{}`", parameter.name)), "{spec} is not documented");
        }
    }
}

#[test]
fn latency_overlaps_all_loads() {
    let graph = streams(3, 128);
    assert_eq!(indices(order("latency", &graph)), [0, 3, 6, 1, 4, 7, 2, 5, 8]);
    assert_eq!((cycles("none", &graph), cycles("latency", &graph)), (636, 216));
}

#[test]
fn adaptive_keeps_as_many_loads_in_flight_as_fit() {
    let graph = streams(64, 8);
    assert_eq!(peak("adaptive:margin=0", &graph), 8);
    assert!(cycles("adaptive:margin=0", &graph) * 7 < cycles("none", &graph));
    let later = [1, 2, 3].map(|number| attempt("adaptive:margin=0:margin-step=0.5", &graph, 0, number));
    assert_eq!(later, ["adaptive:margin=0.5", "pressure", "adaptive:margin=0.5"].map(|spec| order(spec, &graph)));
}

#[test]
fn a_tree_takes_its_sethi_ullman_number() {
    // A full tree of 16 leaves, level by level, and one more leaf that is best left until last.
    let mut builder = Builder::default();
    let lone = builder.load();
    let mut level: Vec<Register> = (0..16).map(|_| builder.load()).collect();
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| builder.alu(pair)).collect();
    }
    let root = builder.alu(&[lone, level[0]]);
    builder.store(root);
    let graph = builder.finish(128);
    assert_eq!(["none", "sethi-ullman", "pressure"].map(|spec| peak(spec, &graph)), [17, 5, 5]);
}

#[test]
fn mesa_goes_by_breadth_then_by_depth_and_stops_at_stores() {
    let mut builder = Builder::default();
    for _ in 0..2 {
        let loaded = builder.load();
        let first = builder.alu(&[loaded]);
        let second = builder.alu(&[first]);
        builder.graph.registers[second].live_out = true;
    }
    let graph = builder.finish(128);
    assert_eq!(indices(order("top-down:barriers=false", &graph)), [0, 3, 1, 4, 2, 5]);
    assert_eq!(indices(order("non-lifo:barriers=false", &graph)), [0, 3, 4, 1, 2, 5]);
    assert_eq!(indices(order("lifo:barriers=false", &graph)), [0, 1, 2, 3, 4, 5]);
    assert_eq!(indices(order("top-down", &streams(2, 128))), [0, 1, 2, 3, 4, 5]);
    assert_eq!(indices(order("top-down:barriers=false", &streams(2, 128))), [0, 3, 1, 4, 2, 5]);
    let modes = ["top-down:barriers=false", "non-lifo:barriers=false", "none", "lifo:barriers=false"];
    for (number, mode) in (0..).zip(modes) {
        assert_eq!(attempt("mesa:barriers=false", &graph, 0, number), order(mode, &graph));
    }
}

/// Quadratic time would take minutes here.
#[test]
fn a_wide_ready_list_is_no_obstacle() {
    let graph = streams(40_000, 64);
    for strategy in genlab_schedulers::builtin() {
        order(strategy.name(), &graph);
    }
}
