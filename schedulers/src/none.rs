//! `none`: the order in which instructions were selected.

use genlab_model::schedule::{DependenceGraph, Node};
use genlab_model::strategy::{Context, Scheduler, Strategy};

pub(crate) fn strategy() -> Strategy<dyn Scheduler> {
    Strategy::<dyn Scheduler>::new("none", "Keeps the given order", Vec::new(), |_| Box::new(Unscheduled))
}

struct Unscheduled;

impl Scheduler for Unscheduled {
    fn schedule(&self, graph: &DependenceGraph, _: &Context) -> Vec<Node> {
        graph.nodes.keys().collect()
    }
}
