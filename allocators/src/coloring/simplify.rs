//! The order of colouring, by iterated register coalescing (George and Appel, 1996).
//!
//! A web with fewer collisions than colours is sure of one, and leaves the graph. When there is none,
//! copies are coalesced if that cannot make colouring harder; then a copy is given up; and at last a
//! web leaves that may find no colour (Briggs, Cooper and Torczon, 1994).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, PrimaryMap};
use genlab_model::analysis::Affinity;
use genlab_model::strategy::Context;
use log::trace;

use super::rewrite::Rewritten;
use super::webs::{Collisions, Merge, Web, Webs};

/// The webs in the order in which to colour them.
pub(super) struct Stack {
    pub(super) webs: Vec<Web>,
    /// How many at the start can decide whether another finds a colour.
    pub(super) tight: usize,
    /// The collisions of each web at the start.
    pub(super) degrees: PrimaryMap<Web, usize>,
}

/// `risk` ranks the webs that may find no colour, given their present degree: the lowest leaves first.
/// It must not be negative.
pub(super) fn simplify(
    code: &Rewritten,
    webs: &mut Webs,
    mut copies: Vec<Affinity>,
    risk: impl Fn(&Webs, Web, usize) -> f64,
    context: &Context,
) -> Stack {
    copies.retain(|copy| webs.of(copy.from) != webs.of(copy.to));
    copies.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
    let mut graph = Graph::new(code, webs, copies);
    let degrees = graph.nodes.values().map(|node| node.degree).collect();
    let rank = |graph: &Graph, web: Web| {
        Reverse((risk(graph.webs, web, graph.nodes[web].degree).to_bits(), context.tie_break(web.index()), web))
    };
    let mut candidates: Option<BinaryHeap<_>> = None;
    // How many webs had left when the first did that may find no colour.
    let mut sure = None;
    loop {
        // The paper's four steps, the most harmless first: simplify, coalesce, freeze, and a potential spill.
        if let Some(web) = graph.simple.pop() {
            graph.remove_if_low(web);
        } else if let Some(Reverse(copy)) = graph.untried.pop() {
            graph.try_coalescing(copy);
        } else if let Some(web) = graph.to_freeze.pop() {
            graph.remove_if_low(web);
        } else {
            let present = graph.webs.iter().filter(|&web| graph.nodes[web].present);
            let candidates = candidates.get_or_insert_with(|| present.map(|web| rank(&graph, web)).collect());
            let Some(queued @ Reverse((.., web))) = candidates.pop() else { break };
            if !graph.nodes[web].present || graph.is_precolored(web) {
                continue;
            }
            // Ranks go stale as degrees fall, so one is trusted only if it is still what was queued.
            if rank(&graph, web) == queued {
                trace!(
                    "the web of {:?} may find no colour, at degree {}",
                    graph.webs.members(web),
                    graph.nodes[web].degree
                );
                sure.get_or_insert(graph.removed.len());
                graph.remove(web);
            } else {
                candidates.push(rank(&graph, web));
            }
        }
    }
    // Only webs of one colour are left. Pinned ones go first, since they cannot give way.
    let mut order: Vec<Web> = graph.webs.iter().filter(|&web| graph.nodes[web].present).collect();
    order.sort_by_key(|&web| code.pinned[graph.webs.members(web)[0]].is_none());
    order.extend(graph.removed.iter().rev());
    debug_assert_eq!(order.len(), graph.webs.iter().count(), "every web is coloured once");
    Stack { tight: sure.map_or(0, |sure| order.len() - sure), webs: order, degrees }
}

#[derive(Default)]
struct Node {
    present: bool,
    /// Its collisions with the webs that are present.
    degree: usize,
    colors: usize,
    /// The copies that name it, decided or not.
    copies: Vec<usize>,
    open_copies: usize,
    /// The copies that were refused, until its degree has fallen to `retry_at`.
    refused: Vec<usize>,
    retry_at: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Untried,
    Refused,
    Decided,
}

struct Graph<'a> {
    code: &'a Rewritten,
    webs: &'a mut Webs,
    nodes: PrimaryMap<Web, Node>,
    /// The most frequent first.
    copies: Vec<(Affinity, Status)>,
    untried: BinaryHeap<Reverse<usize>>,
    /// Webs of low degree without and with open copies. The last in the code leave first, so that
    /// colouring follows the code under every seed: only then does round-robin put off the reuse of a slot.
    simple: BinaryHeap<Web>,
    to_freeze: BinaryHeap<Web>,
    removed: Vec<Web>,
    seen: Collisions,
    neighbors: Vec<Web>,
}

impl<'a> Graph<'a> {
    fn new(code: &'a Rewritten, webs: &'a mut Webs, copies: Vec<Affinity>) -> Self {
        let mut seen = Collisions::new(webs.limit());
        let nodes = (0..webs.limit()).map(Web::new).map(|web| {
            seen.clear();
            let degree = webs.collisions(web).filter(|&collision| seen.insert(collision)).count();
            Node { present: !webs.members(web).is_empty(), degree, colors: webs.colors(web).len(), ..Node::default() }
        });
        let mut nodes: PrimaryMap<Web, Node> = nodes.collect();
        for (index, copy) in copies.iter().enumerate() {
            for end in [copy.from, copy.to] {
                nodes[webs.of(end)].copies.push(index);
                nodes[webs.of(end)].open_copies += 1;
            }
        }
        let untried = (0..copies.len()).map(Reverse).collect();
        let copies = copies.into_iter().map(|copy| (copy, Status::Untried)).collect();
        let (simple, to_freeze, removed, neighbors) = Default::default();
        let mut graph = Graph { code, webs, nodes, copies, untried, simple, to_freeze, removed, seen, neighbors };
        graph.nodes.keys().for_each(|web| graph.queue_if_low(web));
        graph
    }

    /// A web with one colour stays to the end, and so is coloured first.
    fn is_precolored(&self, web: Web) -> bool {
        self.nodes[web].colors == 1
    }

    fn is_low(&self, web: Web) -> bool {
        let node = &self.nodes[web];
        node.present && node.degree < node.colors && !self.is_precolored(web)
    }

    fn queue_if_low(&mut self, web: Web) {
        if self.is_low(web) {
            let list = if self.nodes[web].open_copies == 0 { &mut self.simple } else { &mut self.to_freeze };
            list.push(web);
        }
    }

    fn remove_if_low(&mut self, web: Web) {
        if self.is_low(web) {
            self.remove(web);
        }
    }

    fn remove(&mut self, web: Web) {
        self.nodes[web].present = false;
        self.removed.push(web);
        std::mem::take(&mut self.nodes[web].copies).into_iter().for_each(|copy| self.decide(copy));
        self.seen.clear();
        let present = self.webs.collisions(web).filter(|&(other, _)| self.nodes[other].present);
        present.filter(|&collision| self.seen.insert(collision)).for_each(|(other, _)| self.neighbors.push(other));
        self.relieve_neighbors();
    }

    /// Takes one collision from each entry of `neighbors`.
    fn relieve_neighbors(&mut self) {
        while let Some(web) = self.neighbors.pop() {
            let node = &mut self.nodes[web];
            node.degree -= 1;
            while let Some(copy) = node.refused.pop_if(|_| node.degree <= node.retry_at) {
                if self.copies[copy].1 == Status::Refused {
                    self.copies[copy].1 = Status::Untried;
                    self.untried.push(Reverse(copy));
                }
            }
            // It has just become sure of a colour.
            if node.degree + 1 == node.colors {
                self.queue_if_low(web);
            }
        }
    }

    fn decide(&mut self, copy: usize) {
        let (Affinity { from, to, .. }, status) = self.copies[copy];
        if status != Status::Decided {
            self.copies[copy].1 = Status::Decided;
            for web in [from, to].map(|end| self.webs.of(end)) {
                self.nodes[web].open_copies -= 1;
                self.queue_if_low(web);
            }
        }
    }

    fn try_coalescing(&mut self, copy: usize) {
        let (affinity, Status::Untried) = self.copies[copy] else { return };
        match self.webs.coalescing(self.code, affinity) {
            Some(merge) if !self.is_safe(merge) => {
                trace!("coalescing {} and {} is not yet safe", affinity.from, affinity.to);
                self.copies[copy].1 = Status::Refused;
                for web in [merge.large, merge.small] {
                    // A test after each neighbour that leaves would take quadratic time in a crowded graph.
                    let node = &mut self.nodes[web];
                    node.retry_at = (node.degree + node.degree.min(node.colors)) / 2;
                    node.refused.push(copy);
                }
                return;
            }
            Some(merge) => self.merge(merge),
            None => {}
        }
        self.decide(copy);
    }

    /// Briggs's test: the merged web has fewer significant collisions than colours. Or George's: it has
    /// the colours and the significant collisions of one side.
    fn is_safe(&mut self, merge: Merge) -> bool {
        let colors = self.webs.merged_colors(merge).len();
        let mut sides = [0; 2];
        let is_significant = |other: Web| {
            let node = &self.nodes[other];
            node.present && node.degree >= node.colors && other != merge.large && other != merge.small
        };
        let significant = |web: Web, offset: i32| {
            let collisions = self.webs.collisions(web).filter(|&(other, _)| is_significant(other));
            collisions.map(move |(other, distance)| (other, distance + offset))
        };
        for (side, (web, offset)) in [(merge.small, merge.offset), (merge.large, 0)].into_iter().enumerate() {
            self.seen.clear();
            sides[side] = significant(web, offset).filter(|&collision| self.seen.insert(collision)).count();
        }
        let together =
            sides[1] + significant(merge.small, merge.offset).filter(|&collision| self.seen.insert(collision)).count();
        let absorbs = |side: usize, web: Web| together == sides[side] && colors == self.nodes[web].colors;
        together < colors || absorbs(0, merge.small) || absorbs(1, merge.large)
    }

    fn merge(&mut self, merge: Merge) {
        let mut degree = 0;
        self.seen.clear();
        let mut own = Vec::new();
        for (web, offset) in [(merge.large, 0), (merge.small, merge.offset)] {
            let outside =
                |&(other, _): &(Web, i32)| self.nodes[other].present && other != merge.large && other != merge.small;
            own.extend(self.webs.collisions(web).filter(outside));
            own.sort_unstable();
            own.dedup();
            for (other, distance) in own.drain(..) {
                // A neighbour that collided with both sides at one distance now collides once.
                if self.seen.insert((other, distance + offset)) {
                    degree += 1;
                } else {
                    self.neighbors.push(other);
                }
            }
        }
        self.webs.merge(merge);
        let small = std::mem::take(&mut self.nodes[merge.small]);
        let large = &mut self.nodes[merge.large];
        (large.degree, large.colors) = (degree, self.webs.colors(merge.large).len());
        large.open_copies += small.open_copies;
        large.copies.extend(small.copies);
        large.refused.extend(small.refused);
        large.retry_at = degree;
        self.relieve_neighbors();
    }
}
