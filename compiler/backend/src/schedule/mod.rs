//! What a scheduler sees of one basic block, and the check of its answer.

mod graph;

pub use graph::{DependenceGraph, Edge, Node, NodeInfo, OrderError, Register, RegisterInfo, Unit};
