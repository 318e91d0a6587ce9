//! What a scheduler sees of one basic block, and the check of its answer.

pub(crate) mod after;
pub(crate) mod before;
mod graph;
mod hazards;

pub use graph::{DependenceGraph, Edge, Node, NodeInfo, OrderError, Register, RegisterInfo, Unit};

use genlab_isa::Cost;

use crate::strategy::{Context, Scheduler};

/// A node for `repeats` machine instructions of one cost.
fn node_costing(cost: Cost, repeats: u32) -> NodeInfo {
    let unit = match cost.unit {
        genlab_isa::Unit::Math => Unit::Math,
        genlab_isa::Unit::Send => Unit::Send,
        genlab_isa::Unit::Fpu | genlab_isa::Unit::Branch => Unit::Alu,
    };
    let issue = cost.issue * repeats;
    NodeInfo { unit, issue, busy: cost.busy * repeats, latency: issue + cost.latency, ..NodeInfo::default() }
}

/// The scheduler's order, checked.
fn checked_order(
    scheduler: &dyn Scheduler,
    graph: &DependenceGraph,
    context: &Context,
) -> Result<Vec<Node>, OrderError> {
    let order = if graph.nodes.len() < 2 { graph.nodes.keys().collect() } else { scheduler.schedule(graph, context) };
    graph.check_order(&order).map(|()| order)
}
