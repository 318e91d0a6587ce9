//! `latency`: top-down, cycle-driven list scheduling by critical path (Gibbons and Muchnick,
//! *Efficient instruction scheduling for a pipelined architecture*, 1986).
//!
//! Of the instructions that can start soonest, it takes the one with the longest path of latencies
//! to the end of the block. It is blind to pressure, so it serves after allocation as well.

use genlab_model::schedule::{DependenceGraph, Node};
use genlab_model::strategy::{Context, Scheduler, Strategy};

use crate::list::{self, Direction, TimedQueue};

pub(crate) fn strategy() -> Strategy<dyn Scheduler> {
    let summary = "Top-down list scheduling by critical path, blind to pressure";
    Strategy::<dyn Scheduler>::new("latency", summary, Vec::new(), |_| Box::new(Latency))
}

struct Latency;

impl Scheduler for Latency {
    fn schedule(&self, graph: &DependenceGraph, context: &Context) -> Vec<Node> {
        latency_order(graph, context)
    }
}

/// The order of the scheduler `latency`.
pub fn latency_order(graph: &DependenceGraph, context: &Context) -> Vec<Node> {
    list::schedule(graph, Direction::TopDown, TimedQueue::new(graph, list::heights(graph), context))
}
