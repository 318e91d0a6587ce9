//! `adaptive`: hides latency as far as the registers allow.
//!
//! The aim is Goodman and Hsu's (*Code scheduling and register allocation in large basic blocks*,
//! 1988), but they turn to saving registers once few are left, which can be too late. Here a block
//! whose `latency` order does not fit starts from the best order of `pressure`, and instructions run
//! ahead of their place in it only where the rest of that order still fits afterwards.
//!
//! If no order fits, the one with the least spill traffic under Belady's policy is the start, as
//! the peak says little about what spilling costs.
//!
//! Each retry leaves a wider margin, and then comes the tight order itself. The last attempt is the one
//! that a shader gets if it spills in any order, so it goes back to the widest margin: blocks that have
//! room still hide their latency.

mod headroom;
mod hoist;

use genlab_backend::schedule::{DependenceGraph, Node};
use genlab_backend::strategy::{Context, Parameter, Scheduler, Strategy};

use crate::latency::Latency;
use crate::list::{self, Registers};
use crate::pressure::Pressure;

pub(crate) fn strategy() -> Strategy<dyn Scheduler> {
    let mut parameters = vec![
        Parameter::real("margin", "Share of the budget that the first attempt leaves unused", 0.08, 0.0..=1.0),
        Parameter::real("margin-step", "What each retry adds to the margin", 0.17, 0.0..=1.0),
        Parameter::integer("retries", "Attempts with a wider margin before the tight order", 1, 0..=8),
        Parameter::integer("lookahead", "Instructions that may be refused for lack of room in one step", 8, 1..=256),
    ];
    parameters.extend(Pressure::parameters());
    let summary = "Hides latency while pressure allows, and retries with tighter orders before spilling";
    Strategy::<dyn Scheduler>::new("adaptive", summary, parameters, |settings| {
        Box::new(Adaptive {
            margin: settings.real("margin"),
            margin_step: settings.real("margin-step"),
            retries: settings.integer("retries") as u32,
            lookahead: settings.integer("lookahead") as usize,
            pressure: Pressure::new(settings),
        })
    })
}

struct Adaptive {
    margin: f64,
    margin_step: f64,
    retries: u32,
    lookahead: usize,
    pressure: Pressure,
}

impl Adaptive {
    /// The tight order that spills least, and its traffic.
    fn tightest(&self, registers: &Registers, capacity: i64, context: &Context) -> (i64, Vec<Node>) {
        let costed = self.pressure.candidates(registers, context).map(|order| {
            let peak = registers.peak(&order);
            (if peak > capacity { registers.spill_traffic(&order, capacity) } else { 0 }, peak, order)
        });
        let best = costed.into_iter().min_by_key(|&(traffic, peak, _)| (traffic, peak));
        best.map(|(traffic, _, order)| (traffic, order)).unwrap_or_default()
    }
}

impl Scheduler for Adaptive {
    fn schedule(&self, graph: &DependenceGraph, context: &Context) -> Vec<Node> {
        let registers = Registers::new(graph);
        let less = |margin: f64| (f64::from(graph.budget_bytes) * (1.0 - margin).max(0.0)) as i64;
        let capacity = less(self.margin);
        if context.attempt == self.retries + 1 {
            return self.tightest(&registers, capacity, context).1;
        }
        let limit = less(self.margin + self.margin_step * f64::from(context.attempt.min(self.retries)));
        let fastest = Latency.schedule(graph, context);
        if registers.peak(&fastest) <= limit {
            return fastest;
        }
        let (traffic, tight) = self.tightest(&registers, capacity, context);
        // What only passes through and has to be spilled anyway leaves its room to the whole block.
        let vacated = (registers.peak(&tight) - limit).clamp(0, registers.passing());
        let hoisted = hoist::hoist(&registers, &tight, limit + vacated, self.lookahead, context);
        let spills_no_more = traffic == 0 || registers.spill_traffic(&hoisted, capacity) <= traffic;
        if spills_no_more && list::cycles(graph, &hoisted) < list::cycles(graph, &tight) { hoisted } else { tight }
    }

    fn attempts(&self) -> u32 {
        self.retries + 3
    }
}
