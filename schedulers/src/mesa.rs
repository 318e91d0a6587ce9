//! The orders that Mesa 22.3 tries before allocation (`brw_schedule_instructions.cpp`), and `mesa`,
//! which offers them in turn as its `allocate_registers` does.
//!
//! All are top-down, and take every latency to be 1. An instruction is then unblocked as soon as its
//! last predecessor has issued, so "unblocked earliest" is first in, first out. Mesa's preference for
//! the path to a `halt` has no counterpart, as a `halt` ends its block here.

use std::cmp::Reverse;

use cranelift_entity::EntityRef;
use genlab_model::schedule::{DependenceGraph, Node, Unit};
use genlab_model::strategy::{Context, Parameter, Scheduler, Strategy};

use crate::list::{self, Candidate, Direction, Registers};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    TopDown,
    NonLifo,
    Unscheduled,
    Lifo,
}

const STRATEGIES: [(&str, &str, &[Mode]); 4] = [
    ("top-down", "Mesa's first order: what was unblocked earliest", &[Mode::TopDown]),
    ("non-lifo", "Mesa's second order: what frees registers, then the longest path", &[Mode::NonLifo]),
    ("lifo", "Mesa's last order: what frees registers, then what became ready last", &[Mode::Lifo]),
    (
        "mesa",
        "Tries top-down, non-lifo, the given order and lifo until one does not spill",
        &[Mode::TopDown, Mode::NonLifo, Mode::Unscheduled, Mode::Lifo],
    ),
];

pub(crate) fn strategies() -> [Strategy<dyn Scheduler>; 4] {
    STRATEGIES.map(|(name, summary, modes)| {
        let barriers = Parameter::switch("barriers", "Move nothing across a message that has no response", true);
        Strategy::<dyn Scheduler>::new(name, summary, vec![barriers], move |settings| {
            Box::new(Mesa { modes, barriers: settings.switch("barriers") })
        })
    })
}

struct Mesa {
    modes: &'static [Mode],
    barriers: bool,
}

impl Scheduler for Mesa {
    fn schedule(&self, graph: &DependenceGraph, context: &Context) -> Vec<Node> {
        let mode = self.modes[(context.attempt as usize).min(self.modes.len() - 1)];
        order(&Registers::new(graph), mode, self.barriers)
    }

    fn attempts(&self) -> u32 {
        self.modes.len() as u32
    }
}

/// The order of the scheduler `lifo:barriers=false`.
pub fn lifo_order(registers: &Registers) -> Vec<Node> {
    order(registers, Mode::Lifo, false)
}

fn order(registers: &Registers, mode: Mode, barriers: bool) -> Vec<Node> {
    let graph = registers.graph;
    if mode == Mode::Unscheduled {
        return graph.nodes.keys().collect();
    }
    // A barrier is a region by itself, and regions keep their order.
    let mut passed = 0;
    let regions = graph.nodes.values().map(|info| {
        let is_barrier = u32::from(barriers && info.unit == Unit::Send && info.defs.is_empty());
        passed += 2 * is_barrier;
        Reverse(passed - is_barrier)
    });
    let regions: Vec<Reverse<u32>> = regions.collect();
    let delays = list::longest_paths(graph, |_| 1, |node| graph.nodes[node].issue.into());
    list::greedy(registers, Direction::TopDown, |Candidate { node, gain, generation }| {
        let (generation, delay) = (i64::from(generation), delays[node] as i64);
        // Mesa keeps the newest candidates at the head of its list, so they win its ties.
        let rank = match mode {
            Mode::NonLifo => (gain.max(0), delay, generation),
            Mode::Lifo => (gain.max(0), generation, delay),
            Mode::TopDown | Mode::Unscheduled => (0, -generation, 0),
        };
        // The last ties go by program order, which is most of what `top-down` is. So no seed varies them.
        (regions[node.index()], rank, Reverse(node))
    })
}
