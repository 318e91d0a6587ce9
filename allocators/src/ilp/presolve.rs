//! Makes the model smaller before a solver sees it: gaps that are tied together, gaps that can be kept
//! for nothing, and components that are independent.

use cranelift_entity::{EntityRef, SecondaryMap};
use genlab_model::problem::{Block, Problem};
use petgraph::unionfind::UnionFind;

use super::gap::{Choice, Crossing, Gap};
use super::model::Model;

/// For each point and for the end, how many points before it cannot keep all their gaps.
struct ExcessPoints(Vec<u32>);

impl ExcessPoints {
    fn new(model: &Model) -> Self {
        let mut counts = vec![0];
        for slack in model.slack(&Choice::with_default(true)) {
            counts.push(counts[counts.len() - 1] + u32::from(slack < 0));
        }
        ExcessPoints(counts)
    }

    /// The numbers of the points of excess pressure in a gap.
    fn within(&self, model: &Model, gap: Gap) -> std::ops::Range<u32> {
        let points = &model.gaps[gap].points;
        self.0[points.start as usize]..self.0[points.end as usize]
    }
}

impl Model {
    /// Ties a gap that starts a block to those before it, where a change on the way in can as well wait
    /// for the way out: that costs no more, and the gap has room. It has room if it meets no excess
    /// pressure, or if its block only repeats the last point of the one before. A jump's argument cannot wait: it
    /// may need a store for the parameter that it would not need from memory.
    ///
    /// `price` is that of a fill on the edge from the first block to the second.
    pub(super) fn presolve(mut self, problem: &Problem, price: impl Fn(Block, Block) -> f64) -> Self {
        let excess = ExcessPoints::new(&self);
        // A loop header is left out: the gap that comes over its back edge has no leader yet.
        let can_wait = problem.blocks.iter().map(|(block, info)| {
            let way_in: f64 = info.predecessors.iter().map(|&source| price(source, block)).sum();
            let way_out: f64 = info.successors.iter().map(|&target| price(block, target)).sum();
            (block, info.predecessors.iter().all(|&source| source < block) && way_out.max(info.frequency) <= way_in)
        });
        let can_wait: SecondaryMap<Block, bool> = can_wait.collect();
        let mut incoming: Vec<&Crossing> = self.crossings.iter().filter(|crossing| !crossing.is_param).collect();
        incoming.sort_by_key(|crossing| crossing.to);
        // In layout order, so the leaders of all sources are final, and a chain of blocks ends up with one leader.
        for sources in incoming.chunk_by(|a, b| a.to == b.to) {
            let (gap, leader) = (sources[0].to, self.gaps[sources[0].from].leader);
            let block = self.gaps[gap].block;
            let (info, args) = (&problem.blocks[block], problem.jump_args(block));
            let is_empty = info.range.len() == 2 && info.params.is_empty() && args.is_empty();
            if can_wait[block]
                && !args.contains(&self.gaps[gap].value)
                && (is_empty && info.predecessors.len() == 1 || excess.within(&self, gap).is_empty())
                && sources.iter().all(|source| self.gaps[source.from].leader == leader)
            {
                debug_assert!(leader < gap && self.gaps[leader].leader == leader, "a leader follows no other gap");
                let info = &mut self.gaps[gap];
                (info.leader, info.points.end) = (leader, info.points.start);
            }
        }
        self.find_open();
        self
    }

    /// Gaps joined by edges form webs. A web that never meets excess pressure can be kept whole at no cost.
    fn find_open(&mut self) {
        let excess = ExcessPoints::new(self);
        let mut webs = UnionFind::<usize>::new(self.gaps.len());
        for crossing in &self.crossings {
            webs.union(crossing.from.index(), crossing.to.index());
        }
        let (webs, mut is_open) = (webs.into_labeling(), vec![false; self.gaps.len()]);
        for gap in self.gaps.keys() {
            is_open[webs[gap.index()]] |= !excess.within(self, gap).is_empty();
        }
        self.open =
            self.gaps.keys().filter(|&gap| is_open[webs[gap.index()]] && self.gaps[gap].leader == gap).collect();
    }

    /// The open gaps, in components that share no cost and no point of excess pressure, and so have their own optima.
    pub(super) fn components(&self) -> Vec<Vec<Gap>> {
        let excess = ExcessPoints::new(self);
        let mut components = UnionFind::<usize>::new(self.gaps.len());
        for cost in &self.costs {
            let gaps = cost.terms.iter().chain(&cost.valid_inequalities).flat_map(|term| &term.when);
            let mut open = gaps.map(|(gap, _)| gap).filter(|gap| self.open.binary_search(gap).is_ok());
            if let Some(first) = open.next() {
                open.for_each(|gap| _ = components.union(first.index(), gap.index()));
            }
        }
        // Gaps compete where their spans of such points overlap. A sweep joins each to the span that reaches furthest.
        let mut spans: Vec<_> = self.open.iter().map(|&gap| (excess.within(self, gap), gap)).collect();
        spans.retain(|(span, _)| !span.is_empty());
        spans.sort_by_key(|(span, _)| span.start);
        let mut furthest = (0, Gap::new(0));
        for (span, gap) in spans {
            if span.start < furthest.0 {
                components.union(furthest.1.index(), gap.index());
            }
            furthest = furthest.max((span.end, gap));
        }
        let (labels, mut open) = (components.into_labeling(), self.open.clone());
        open.sort_by_key(|gap| labels[gap.index()]);
        open.chunk_by(|a, b| labels[a.index()] == labels[b.index()]).map(<[Gap]>::to_vec).collect()
    }
}
