//! What the two scheduling passes share: the costs of nodes, and the edges that keep accesses in order.

mod costs;
mod edges;

pub(crate) use costs::{estimate, node_costing};
pub(crate) use edges::{History, MemoryOrder, Wait};
