//! A block's dependence graph as JSON, and the order that answers it.

use cranelift_entity::EntityRef;
use serde::Deserialize;
use serde_json::json;

use super::{FORMAT_VERSION, ReadError, parse, print};
use crate::schedule::{DependenceGraph, Edge, Node, NodeInfo, Register, RegisterInfo};
use crate::strategy::Context;

/// What an external scheduler reads.
pub fn write_block(graph: &DependenceGraph, context: &Context) -> String {
    let edges = |edges: &[Edge]| {
        Vec::from_iter(edges.iter().map(|edge| json!({ "node": edge.node.index(), "latency": edge.latency })))
    };
    let numbers = |registers: &[Register]| Vec::from_iter(registers.iter().map(|register| register.index()));
    let node = |info: &NodeInfo| {
        json!({
            "unit": info.unit,
            "issue": info.issue,
            "busy": info.busy,
            "latency": info.latency,
            "predecessors": edges(&info.predecessors),
            "successors": edges(&info.successors),
            "uses": numbers(&info.uses),
            "defs": numbers(&info.defs),
        })
    };
    let register = |info: &RegisterInfo| json!({ "bytes": info.bytes, "live_out": info.live_out });
    print(&json!({
        "format_version": FORMAT_VERSION,
        "seed": context.seed,
        "attempt": context.attempt,
        "live_in_bytes": graph.live_in_bytes,
        "budget_bytes": graph.budget_bytes,
        "nodes": Vec::from_iter(graph.nodes.values().map(node)),
        "registers": Vec::from_iter(graph.registers.values().map(register)),
    }))
}

/// Reads an external scheduler's answer. Whether it is a schedule is for [`DependenceGraph::check_order`] to say.
pub fn read_order(json: &[u8]) -> Result<Vec<Node>, ReadError> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Document {
        #[serde(rename = "format_version")]
        _version: u32,
        order: Vec<u32>,
    }
    let Document { order, .. } = parse(json)?;
    // The index types keep the highest number for themselves.
    if order.contains(&u32::MAX) {
        return Err(ReadError::Malformed(format!("{} is too large a number", u32::MAX)));
    }
    Ok(order.into_iter().map(Node::from_u32).collect())
}
