//! The scheduler that asks a program.

use genlab_model::exchange::{read_order, write_block};
use genlab_model::schedule::{DependenceGraph, Node};
use genlab_model::strategy::{AllocationError, Context, Parameter, Scheduler, Strategy, abandon};

use crate::program::{self, Program};

/// `--post-scheduler external`, or with `attempts` `--scheduler external`.
pub fn scheduler(has_attempts: bool) -> Strategy<dyn Scheduler> {
    let summary = "Asks another program: a block as JSON on its standard input, the order on its output";
    let attempts = Parameter::integer("attempts", "Orders that it offers, until one needs no spill", 1, 1..=16);
    let parameters = Vec::from_iter(has_attempts.then(|| attempts.untuned()));
    let attempts = Strategy::new("", "", parameters, move |settings| {
        Box::new(if has_attempts { settings.integer("attempts") as u32 } else { 1 })
    });
    let program = program::strategy(summary);
    program.zip::<_, dyn Scheduler>(&attempts, program.name(), summary, |program, attempts| {
        Box::new(External { program: *program, attempts: *attempts })
    })
}

struct External {
    program: Program,
    attempts: u32,
}

impl Scheduler for External {
    fn schedule(&self, graph: &DependenceGraph, context: &Context) -> Vec<Node> {
        use AllocationError::Wrong;
        let order = self.program.ask(write_block(graph, context), |answer| {
            let order = read_order(answer).map_err(|why| Wrong(format!("the program's answer is no order: {why}")))?;
            graph.check_order(&order).map_err(|error| Wrong(format!("wrong schedule: {error}")))?;
            Ok(order)
        });
        order.unwrap_or_else(|error| abandon(error))
    }

    fn attempts(&self) -> u32 {
        self.attempts
    }
}
