//! Which lane values may not share a slot (Chaitin et al., *Register allocation via coloring*, 1981).
//!
//! A value interferes with all that is live where it is written, except with the value that it is a
//! copy of. The parts of a tuple are nodes of their own, as they are born and die separately.

use cranelift_entity::EntityRef;
use petgraph::Undirected;
use petgraph::csr::Csr;

use super::{Liveness, ValueSet, writes};
use crate::problem::{InstKind, Problem, Value};

/// An interference graph, whose node `i` is value `i`.
pub struct Interference(Csr<(), (), Undirected>);

impl Interference {
    /// The graph of a problem, with the edges that early clobbers and separate uses ask for. A parameter that nothing reads has none.
    pub fn new(problem: &Problem, liveness: &Liveness) -> Self {
        let mut edges = Vec::new();
        let mut live = ValueSet::default();
        for block in problem.blocks.keys() {
            liveness.walk_back(problem, block, &mut live, |inst, live| {
                let info = &problem.insts[inst];
                let source = info.used().next().filter(|_| info.kind == InstKind::Copy);
                for value in writes(problem, inst).filter(|&value| info.kind != InstKind::Label || live.contains(value))
                {
                    let others = live.as_slice().iter().copied().filter(|&other| Some(other) != source);
                    edges.extend(others.map(|other| (value, other)));
                    edges.extend(info.defined().map(|other| (value, other)));
                    edges.extend(info.used().filter(|_| info.early_clobber).map(|other| (value, other)));
                }
                for value in info.used().filter(|_| info.separate_uses) {
                    edges.extend(info.used().map(|other| (value, other)));
                }
            });
        }
        Self::from_edges(problem.values.len(), &edges)
    }

    /// A graph of `values` nodes. Repeated edges and loops are dropped. It takes linear time.
    pub fn from_edges(values: usize, edges: &[(Value, Value)]) -> Self {
        let mut starts = vec![0; values + 1];
        for &(a, b) in edges {
            starts[a.index() + 1] += 1;
            starts[b.index() + 1] += 1;
        }
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let (mut rows, mut ends) = (vec![0; 2 * edges.len()], starts.clone());
        for &(a, b) in edges {
            for (from, to) in [(a, b), (b, a)] {
                rows[ends[from.index()]] = to.as_u32();
                ends[from.index()] += 1;
            }
        }
        // The matrix is symmetric, so transposing it sorts each row.
        let mut sorted = vec![(0, 0); rows.len()];
        ends.copy_from_slice(&starts);
        for (from, bounds) in (0..).zip(starts.windows(2)) {
            for &to in &rows[bounds[0]..bounds[1]] {
                sorted[ends[to as usize]] = (to, from);
                ends[to as usize] += 1;
            }
        }
        sorted.dedup();
        sorted.retain(|(from, to)| from != to);
        let mut graph = Csr::from_sorted_edges(&sorted).expect("the edges are sorted and distinct");
        while graph.node_count() < values {
            graph.add_node(());
        }
        Interference(graph)
    }

    /// The values that a value interferes with, in ascending order.
    pub fn neighbors(&self, value: Value) -> impl ExactSizeIterator<Item = Value> + '_ {
        self.0.neighbors_slice(value.as_u32()).iter().copied().map(Value::from_u32)
    }

    /// Whether an edge joins two values.
    pub fn interfere(&self, a: Value, b: Value) -> bool {
        self.0.contains_edge(a.as_u32(), b.as_u32())
    }

    /// Each edge once, the lower value first, in ascending order.
    pub fn edges(&self) -> impl Iterator<Item = (Value, Value)> + '_ {
        let values = (0..self.0.node_count()).map(Value::new);
        values.flat_map(|a| self.neighbors(a).filter(move |&b| a < b).map(move |b| (a, b)))
    }
}
