//! `pressure`: the fewest live bytes that it can find.
//!
//! No greedy rule is good on every graph, so it starts from three orders: the given one,
//! Sethi and Ullman's from the bottom, and last-in-first-out from the top. It tightens each by list
//! scheduling in both directions, with the order as the priority, except that an instruction that
//! makes nothing more live goes first (the code scheduling for registers of Goodman and Hsu, *Code
//! scheduling and register allocation in large basic blocks*, 1988). Such a move raises pressure
//! nowhere, so the result never peaks above the given order.

use std::cmp::Reverse;

use genlab_model::schedule::{DependenceGraph, Node};
use genlab_model::strategy::{Context, Parameter, Scheduler, Settings, Strategy};

use crate::list::{self, Candidate, Direction, Registers};
use crate::mesa::lifo_order;
use crate::sethi_ullman::sethi_ullman_order;

pub(crate) fn strategy() -> Strategy<dyn Scheduler> {
    let summary = "Minimises live bytes, blind to latency";
    Strategy::<dyn Scheduler>::new("pressure", summary, LeastPressure::parameters(), |settings| {
        Box::new(LeastPressure::new(settings))
    })
}

/// The scheduler `pressure`, for one that starts from its orders.
pub struct LeastPressure {
    sweeps: i64,
}

impl LeastPressure {
    /// `sweeps`.
    pub fn parameters() -> Vec<Parameter> {
        vec![Parameter::integer("sweeps", "Passes, down and up again, that tighten each starting order", 1, 0..=8)]
    }

    /// Reads what [`LeastPressure::parameters`] declared.
    pub fn new(settings: &Settings) -> Self {
        LeastPressure { sweeps: settings.integer("sweeps") }
    }

    /// Orders of low pressure, the closest to the given one first.
    pub fn candidates(&self, registers: &Registers) -> [Vec<Node>; 3] {
        let starts = [registers.graph.nodes.keys().collect(), sethi_ullman_order(registers), lifo_order(registers)];
        starts.map(|start| (0..self.sweeps).fold(start, |order, _| tighten(registers, &order)))
    }
}

impl Scheduler for LeastPressure {
    fn schedule(&self, graph: &DependenceGraph, _: &Context) -> Vec<Node> {
        let registers = Registers::new(graph);
        let peak_and_sum =
            |order: &Vec<Node>| registers.profile(order).fold((0, 0), |(peak, sum), live| (live.max(peak), sum + live));
        self.candidates(&registers).into_iter().min_by_key(peak_and_sum).unwrap_or_default()
    }
}

/// Hoists what frees as much as it defines, then sinks what defines as much as it keeps alive.
fn tighten(registers: &Registers, order: &[Node]) -> Vec<Node> {
    let positions = list::positions(order);
    let hoisted = list::greedy(registers, Direction::TopDown, |Candidate { node, gain, .. }| {
        (gain >= 0, Reverse(positions[node]))
    });
    let positions = list::positions(&hoisted);
    list::greedy(registers, Direction::BottomUp, |Candidate { node, gain, .. }| (gain >= 0, positions[node]))
}
