//! Any scheduler, with a hook that picks the next instruction.
//!
//! Schedulers work in several passes and in either direction, so the hook gets a pass of its own, from the top, with the
//! scheduler's order as its guide. The first instruction of that order which is not yet placed is always ready, and is
//! the first candidate. Always taking it gives that very order.

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::decision::{Example, Hook, ReadyInstruction};
use genlab_model::schedule::{DependenceGraph, Node, Unit};
use genlab_model::strategy::{Context, Motion, Orders, Scheduler, Strategy};

use crate::list::{self, Clock, Direction, Gains, ReadyList, Registers};

/// The scheduler in which `hook` picks each instruction, under the hook's name. It has the parameters of both.
pub fn with_scheduling(
    base: &Strategy<dyn Scheduler>,
    hook: &Strategy<Hook<ReadyInstruction>>,
) -> Strategy<dyn Scheduler> {
    hook.zip::<_, dyn Scheduler>(base, hook.name(), hook.summary(), |hook, base| Box::new(Hooked { base, hook: *hook }))
}

/// The picks that make `order`, as a hook over a scheduler whose own order is `guide` would be offered them.
pub fn picks_of(
    graph: &DependenceGraph,
    guide: &[Node],
    attempt: u32,
    order: &[Node],
) -> Vec<Example<ReadyInstruction>> {
    let mut examples = Vec::new();
    follow(graph, guide, attempt, |candidates| {
        let next = order[order.len() - candidates[0].remaining as usize];
        let example = Example::new(candidates, |candidate| candidate.node as usize == next.index());
        let chosen = example.chosen;
        examples.extend((candidates.len() > 1).then_some(example));
        chosen
    });
    examples
}

struct Hooked {
    base: Box<dyn Scheduler>,
    hook: Hook<ReadyInstruction>,
}

impl Scheduler for Hooked {
    fn schedule(&self, graph: &DependenceGraph, context: &Context) -> Vec<Node> {
        self.orders(graph, context)(context.attempt)
    }

    fn attempts(&self) -> u32 {
        self.base.attempts()
    }

    fn alternatives(&self) -> u32 {
        self.base.alternatives()
    }

    fn orders<'a>(&'a self, graph: &'a DependenceGraph, context: &Context) -> Orders<'a> {
        let mut guides = self.base.orders(graph, context);
        Box::new(move |attempt| {
            let (guide, mut chooser) = (guides(attempt), self.hook.start());
            // A wrong order goes on as it is, so that the pipeline's check blames it.
            match graph.check_order(&guide) {
                Ok(()) => follow(graph, &guide, attempt, |candidates| chooser.choose(candidates)),
                Err(_) => guide,
            }
        })
    }

    fn motion(&self) -> Motion {
        self.base.motion()
    }

    fn renames(&self) -> bool {
        self.base.renames()
    }
}

fn follow(
    graph: &DependenceGraph,
    guide: &[Node],
    attempt: u32,
    choose: impl FnMut(&[ReadyInstruction]) -> usize,
) -> Vec<Node> {
    let registers = Registers::new(graph);
    let ready = Guided {
        graph,
        attempt,
        choose,
        positions: list::positions(guide),
        heights: list::heights(graph),
        clock: Clock::new(graph),
        gains: Gains::new(&registers, Direction::TopDown),
        live: graph.live_in_bytes.into(),
        placed: 0,
        ready: Vec::new(),
        candidates: Vec::new(),
    };
    list::schedule(graph, Direction::TopDown, ready)
}

struct Guided<'a, F> {
    graph: &'a DependenceGraph,
    attempt: u32,
    choose: F,
    positions: SecondaryMap<Node, usize>,
    heights: SecondaryMap<Node, u64>,
    clock: Clock<'a>,
    gains: Gains<'a>,
    live: i64,
    placed: usize,
    /// In the guide's order, each with the number of nodes that were placed before it became ready.
    ready: Vec<(Node, usize)>,
    candidates: Vec<ReadyInstruction>,
}

impl<F: FnMut(&[ReadyInstruction]) -> usize> ReadyList for Guided<'_, F> {
    fn release(&mut self, node: Node) {
        let at = self.ready.partition_point(|&(other, _)| self.positions[other] < self.positions[node]);
        self.ready.insert(at, (node, self.placed));
    }

    fn pick(&mut self) -> Node {
        self.candidates.clear();
        for &(node, since) in &self.ready {
            let (info, mut candidate) = (&self.graph.nodes[node], ReadyInstruction::default());
            candidate.node = node.index() as i64;
            candidate.delay = (self.positions[node] - self.positions[self.ready[0].0]) as i64;
            candidate.height = self.heights[node] as i64;
            candidate.stall = self.clock.stall(node) as i64;
            candidate.latency = info.latency.into();
            candidate.growth = -self.gains.gain(node);
            candidate.successors = info.successors.len() as i64;
            candidate.waited = (self.placed - since) as i64;
            candidate.is_send = info.unit == Unit::Send;
            candidate.is_math = info.unit == Unit::Math;
            candidate.live = self.live;
            candidate.budget = self.graph.budget_bytes.into();
            candidate.remaining = (self.graph.nodes.len() - self.placed) as i64;
            candidate.attempt = self.attempt.into();
            self.candidates.push(candidate);
        }
        let (node, _) = self.ready.remove((self.choose)(&self.candidates));
        self.placed += 1;
        self.live -= self.gains.gain(node);
        self.gains.place(node, |_| {});
        self.clock.issue(node);
        node
    }
}
