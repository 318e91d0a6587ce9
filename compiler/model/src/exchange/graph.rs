//! The interference graph in the formats of other tools.
//!
//! A plain graph is only a part of the problem, so each file starts by saying what it leaves out.

use cranelift_entity::EntityRef;

use crate::analysis::{Affinity, Interference, Liveness, Pressure, Tuples};
use crate::problem::Problem;

const LIMITS: [&str; 4] = [
    "A colouring is not yet an allocation. The edges do not say that:",
    "- the parts of a tuple must lie in consecutive slots;",
    "- reservations take slots away for parts of the program, and some operands are confined to a few;",
    "- a value may change its slot, or be spilled, between its uses.",
];

/// The interference graph in the DIMACS edge format. Vertex `i + 1` is value `i`.
pub fn dimacs(problem: &Problem) -> String {
    let (graph, mut notes) = describe(problem);
    notes.push("Vertex i + 1 is value i of the problem.".to_owned());
    for (_, tuple) in Tuples::new(problem).iter() {
        notes.push(tuple.values.iter().fold("tuple".to_owned(), |line, part| format!("{line} {}", part.index() + 1)));
    }
    let mut text: String = notes.iter().map(|note| format!("c {note}\n")).collect();
    text += &format!("p edge {} {}\n", problem.values.len(), graph.edges().count());
    text.extend(graph.edges().map(|(a, b)| format!("e {} {}\n", a.index() + 1, b.index() + 1)));
    text
}

/// The interference graph for Graphviz. Dashed edges are copies and block arguments, and each tuple is a cluster.
pub fn dot(problem: &Problem) -> String {
    let (graph, mut notes) = describe(problem);
    notes.push(
        "Solid edges interfere. Dashed ones cost a move unless their ends share a slot. Clusters are tuples.".into(),
    );
    let mut text: String = notes.iter().map(|note| format!("// {note}\n")).collect();
    text += "graph interference {\n";
    text.extend(problem.values.keys().map(|value| format!("  {value};\n")));
    for (tuple, operand) in Tuples::new(problem).iter() {
        let parts: String = operand.values.iter().map(|part| format!(" {part};")).collect();
        text += &format!("  subgraph cluster_{tuple} {{{parts} }}\n");
    }
    text.extend(graph.edges().map(|(a, b)| format!("  {a} -- {b};\n")));
    let wishes = Affinity::of_copies(problem).chain(Affinity::of_params(problem)).filter(|wish| wish.from != wish.to);
    text.extend(wishes.map(|Affinity { from, to, .. }| format!("  {from} -- {to} [style=dashed];\n")));
    text + "}\n"
}

fn describe(problem: &Problem) -> (Interference, Vec<String>) {
    let liveness = Liveness::new(problem);
    let fewest = problem.insts.keys().map(|inst| problem.free_at(inst).len()).min().unwrap_or(0);
    let mut notes = vec![
        format!("genlab: the interference graph of the lane values at SIMD{}, before any spilling.", problem.simd),
        format!("The budget has {} slots, of which reservations leave at least {fewest}.", problem.slots.len()),
        format!("The highest pressure is {} slots.", Pressure::new(problem, &liveness).max()),
    ];
    notes.extend(LIMITS.map(str::to_owned));
    (Interference::new(problem, &liveness), notes)
}
