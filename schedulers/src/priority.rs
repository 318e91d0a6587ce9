//! Top-down list scheduling by an outside crate's priority function.
//!
//! The function may depend on the clock and on pressure in any way, so it is asked about every ready
//! node at every step. That is quadratic in the width of a block, unlike the built-in policies.

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::schedule::{DependenceGraph, Node};
use genlab_model::strategy::{Context, Parameter, Scheduler, Settings, Strategy};

use crate::list::{self, Clock, Direction, Gains, ReadyList, Registers};

/// An instruction that could come next.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReadyNode<'a> {
    /// The block, with the budget and each node's unit, latency and edges.
    pub graph: &'a DependenceGraph,
    /// The instruction. Its number is its position in the given order.
    pub node: Node,
    /// The cycles on the longest path from its start to the end of the block.
    pub height: f64,
    /// The cycles that the thread would wait before it could start.
    pub stall: f64,
    /// The bytes that it makes live, less those that it frees. After allocation it is 0.
    pub growth: f64,
    /// The bytes that are live before it, to be compared with [`DependenceGraph::budget_bytes`].
    pub live: f64,
}

/// A list scheduler that always places the ready instruction of the highest priority. The seed breaks ties.
///
/// `build` gets the values of `parameters` and returns the priority function, which must not give NaN.
pub fn with_priority<F: Fn(&ReadyNode) -> f64 + Send + Sync + 'static>(
    name: &'static str,
    summary: &'static str,
    parameters: Vec<Parameter>,
    build: impl Fn(&Settings) -> F + Send + Sync + 'static,
) -> Strategy<dyn Scheduler> {
    Strategy::<dyn Scheduler>::new(name, summary, parameters, move |settings| Box::new(ByPriority(build(settings))))
}

struct ByPriority<F>(F);

impl<F: Fn(&ReadyNode) -> f64 + Send + Sync> Scheduler for ByPriority<F> {
    fn schedule(&self, graph: &DependenceGraph, context: &Context) -> Vec<Node> {
        let registers = Registers::new(graph);
        let ready = Ready {
            graph,
            context,
            priority: &self.0,
            heights: list::heights(graph),
            clock: Clock::new(graph),
            gains: Gains::new(&registers, Direction::TopDown),
            live: graph.live_in_bytes.into(),
            nodes: Vec::new(),
        };
        list::schedule(graph, Direction::TopDown, ready)
    }
}

struct Ready<'a, F> {
    graph: &'a DependenceGraph,
    context: &'a Context,
    priority: &'a F,
    heights: SecondaryMap<Node, u64>,
    clock: Clock<'a>,
    gains: Gains<'a>,
    live: i64,
    nodes: Vec<Node>,
}

impl<F: Fn(&ReadyNode) -> f64> ReadyList for Ready<'_, F> {
    fn release(&mut self, node: Node) {
        self.nodes.push(node);
    }

    fn pick(&mut self) -> Node {
        let rank = |(at, &node): (usize, &Node)| {
            let priority = (self.priority)(&ReadyNode {
                graph: self.graph,
                node,
                height: self.heights[node] as f64,
                stall: self.clock.stall(node) as f64,
                growth: -self.gains.gain(node) as f64,
                live: self.live as f64,
            });
            ((-priority, self.context.tie_break(node.index())), at)
        };
        let ranked = self.nodes.iter().enumerate().map(rank);
        let best = ranked.min_by(|a, b| a.partial_cmp(b).expect("the priority function gave NaN"));
        let node = self.nodes.swap_remove(best.expect("a node is ready").1);
        self.live -= self.gains.gain(node);
        self.gains.place(node, |_| {});
        self.clock.issue(node);
        node
    }
}
