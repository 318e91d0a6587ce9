//! `brw`: the policy of Mesa 22.3 (`brw_fs_reg_allocate.cpp`, `util/register_allocate.c`), on the
//! mechanism of [`coloring`](super).
//!
//! Coalescing comes first and is aggressive; what it leaves are Mesa's virtual registers. Each has one
//! interval over the layout order, for all its slots. Selection stops at the first node that finds no
//! colour, one of those seen so far is spilled everywhere, and all starts again. That takes quadratic
//! time, so later rounds spill in batches, and past a limit on the work they spill for every node that fails.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use genlab_model::analysis::{Affinity, Interference, LiveRanges, Point, inst_at, read_point};
use genlab_model::problem::{Allocation, InstKind, Problem, Value};
use genlab_model::strategy::{AllocationError, Allocator, Context, Parameter, Setting, Strategy};
use log::debug;

use super::cost::mesa_cost;
use super::decisions::Decisions;
use super::references::Reference;
use super::rewrite::{Rewritten, Step};
use super::select::Coloring;
use super::simplify::{Stack, simplify};
use super::webs::{Web, Webs};
use crate::parameters::loop_weight;
use crate::switches::Switches;

pub(crate) fn strategy() -> Strategy<dyn Allocator> {
    let mut parameters = Switches::parameters();
    // Mesa rematerialises nothing.
    let remat = parameters.iter_mut().filter(|parameter| parameter.name == "remat");
    remat.for_each(|parameter| parameter.default = Setting::Switch(false));
    parameters.extend([
        loop_weight(),
        Parameter::real("if-weight", "How much a reference counts per `if` around it", 0.5, 0.01..=1.0),
        Parameter::integer("single-rounds", "Rounds that spill one value, as all of Mesa's do", 64, 0..=1_000_000),
        Parameter::real("batch-share", "Later rounds spill this share of the number so far", 0.1, 0.0..=1.0),
        Parameter::integer(
            "edges",
            "Millions of edges built, after which rounds spill for every failure",
            50,
            0..=1_000_000,
        ),
    ]);
    let summary = "Mesa 22.3's policy: colours whole intervals, and spills everywhere, one value a round";
    Strategy::<dyn Allocator>::new("brw", summary, parameters, |settings| {
        Box::new(Brw {
            switches: Switches::new(settings),
            loop_weight: settings.real("loop-weight"),
            if_weight: settings.real("if-weight"),
            single_rounds: settings.integer("single-rounds") as usize,
            batch_share: settings.real("batch-share"),
            edges: (settings.integer("edges") as usize).saturating_mul(1_000_000),
        })
    })
}

struct Brw {
    switches: Switches,
    loop_weight: f64,
    if_weight: f64,
    single_rounds: usize,
    batch_share: f64,
    edges: usize,
}

type Intervals = SecondaryMap<Web, Option<Range<Point>>>;

impl Allocator for Brw {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        let mut decisions = Decisions::new(problem, self.switches);
        let (mut spilled, mut edges_built) = (0, 0);
        loop {
            let code = Rewritten::new(&decisions);
            let mut webs = Webs::new(&code);
            if self.switches.coalesce {
                let copies = Affinity::of_copies(&code.problem).chain(code.edges.iter().copied()).collect();
                webs.coalesce(&code, copies, |webs, merge| webs.tuples_in(merge) < 2 && webs.keeps_most_colors(merge));
            }
            // Mesa knows no lifetime holes, so its coarser graph replaces the exact one that coalescing used.
            let intervals = intervals(&code, &webs);
            webs.graph = overlaps(&webs, &intervals);
            edges_built += code.problem.values.keys().map(|value| webs.graph.neighbors(value).len()).sum::<usize>() / 2;
            // Its optimistic push takes the lowest degree, and leaves spill costs until selection has failed.
            // So these ranks are an order of colouring, and their ties keep program order under every seed.
            let stack = simplify(&code, &mut webs, Vec::new(), |_, _, degree| degree as f64, &Context::new(0));
            let mut coloring = Coloring::new(&code, &webs, &[], self.switches, context);
            let mut selected = stack.webs.iter().enumerate();
            let Some(failed) = selected.position(|(at, &web)| !coloring.try_color(webs.members(web), at < stack.tight))
            else {
                return Ok(code.allocation(&decisions, |value| coloring.slot(value)));
            };

            // The best spill has the least cost for the share of the file that it frees for its neighbours.
            let (gaps, references) = (gaps(&decisions, &code, &webs), self.references(&code, &webs));
            let ranks = webs.iter().filter(|&web| !gaps[web].is_empty()).map(|web| {
                let length = intervals[web].as_ref().map_or(0, |span| (span.end - span.start) / 2);
                let cost = mesa_cost(references[web], length) * webs.colors(web).len() as f64;
                (web, Some(((cost / (stack.degrees[web] + 1) as f64).to_bits(), context.tie_break(web.index()))))
            });
            let chooser = Victims::new(&webs, &stack, ranks.collect());
            let batch = if spilled < self.single_rounds { 1 } else { (spilled as f64 * self.batch_share) as usize };
            let (victims, failures) = match edges_built > self.edges {
                true => chooser.clear_the_way(failed, &mut coloring),
                false => (chooser.best_seen(failed, batch.max(1)), vec![failed]),
            };
            debug!("node {failed} of {} finds no colour: spills {} after {spilled}", stack.webs.len(), victims.len());
            // Where no spill can help, the node is an instruction's own operands, and Mesa would give up.
            for failed in failures.into_iter().filter(|&failed| chooser.is_stuck(failed)) {
                let temporaries = webs.members(stack.webs[failed]);
                temporaries.iter().try_for_each(|&temporary| decisions.pin(code.served_by(temporary)))?;
            }
            spilled += victims.len();
            victims.into_iter().flat_map(|web| &gaps[web]).for_each(|&gap| decisions.cut(gap));
        }
    }
}

impl Brw {
    /// The slots that each web reads and writes, weighted by nesting. Coalesced copies are not there.
    fn references(&self, code: &Rewritten, webs: &Webs) -> SecondaryMap<Web, f64> {
        let problem = &code.problem;
        let mut references = SecondaryMap::new();
        for (block, info) in &problem.blocks {
            let guards = std::iter::successors(info.guard, |&guard| problem.blocks[guard].guard);
            let factors =
                guards.map(|_| self.if_weight).chain((0..problem.loop_depth(block)).map(|_| self.loop_weight));
            let weight: f64 = factors.product();
            for inst in info.insts().map(|inst| &problem.insts[inst]) {
                let touched = || inst.used().chain(inst.defined()).map(|value| webs.of(value));
                if inst.kind != InstKind::Copy || touched().next() != touched().last() {
                    touched().for_each(|web| references[web] += weight);
                }
            }
        }
        references
    }
}

fn intervals(code: &Rewritten, webs: &Webs) -> Intervals {
    let (problem, ranges) = (&code.problem, LiveRanges::new(&code.problem));
    let hull = |&value: &Value| {
        let hull = ranges.hull(value);
        let def = inst_at(hull.start);
        // Mesa keeps a destination that is wider than one GRF apart from the sources.
        let is_early = problem.insts[def].early_clobber || (problem.simd > 8 && code.steps[def].1 == Step::Original);
        if is_early { read_point(def)..hull.end } else { hull }
    };
    let mut intervals = Intervals::new();
    for web in webs.iter() {
        intervals[web] = webs.members(web).iter().map(hull).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    }
    intervals
}

/// The interval graph. One member stands for each slot of a web.
fn overlaps(webs: &Webs, intervals: &Intervals) -> Interference {
    let mut spans: Vec<_> = intervals.iter().filter_map(|(web, span)| Some((span.clone()?, web))).collect();
    spans.sort_by_key(|(span, _)| span.start);
    let (mut edges, mut active) = (Vec::new(), Vec::<(Point, Value)>::new());
    for (span, web) in spans {
        let mut parts = webs.members(web).to_vec();
        parts.sort_by_key(|&member| webs.offset(member));
        parts.dedup_by_key(|member| webs.offset(*member));
        active.retain(|&(end, _)| end > span.start);
        edges.extend(parts.iter().flat_map(|&part| active.iter().map(move |&(_, other)| (part, other))));
        active.extend(parts.into_iter().map(|part| (span.end, part)));
    }
    Interference::from_edges(webs.limit(), &edges)
}

/// What spilling each web cuts. Mesa has coalesced its copies away by now, so a copy hands its result
/// to its user directly, unless there is nothing else to cut.
fn gaps(decisions: &Decisions, code: &Rewritten, webs: &Webs) -> SecondaryMap<Web, Vec<Reference>> {
    let mut gaps: SecondaryMap<Web, Vec<Reference>> = SecondaryMap::new();
    for reference in decisions.references.keys().filter(|&reference| decisions.is_kept(reference)) {
        code.pieces[reference].into_iter().for_each(|piece| gaps[webs.of(piece)].push(reference));
    }
    let follows_copy = |&gap: &Reference| {
        decisions.problem.insts[decisions.problem.values[decisions.references[gap].value].def].kind == InstKind::Copy
    };
    for gaps in gaps.values_mut().filter(|gaps| !gaps.iter().all(follows_copy)) {
        gaps.retain(|gap| !follows_copy(gap));
    }
    gaps
}

/// Chooses what to spill for nodes that found no colour, which it knows by their position on the stack.
struct Victims<'a> {
    webs: &'a Webs,
    stack: &'a Stack,
    positions: SecondaryMap<Web, usize>,
    /// The lowest is spilled first. What cannot be spilled has none.
    ranks: SecondaryMap<Web, Option<(u64, u64)>>,
}

impl<'a> Victims<'a> {
    fn new(webs: &'a Webs, stack: &'a Stack, ranks: SecondaryMap<Web, Option<(u64, u64)>>) -> Self {
        Victims { webs, stack, ranks, positions: stack.webs.iter().copied().zip(0..).collect() }
    }

    /// The node and its earlier neighbours, as far as spilling them can help it. They repeat.
    fn candidates(&self, failed: usize) -> impl Iterator<Item = Web> + '_ {
        let web = self.stack.webs[failed];
        let members = self.webs.members(web).iter().filter(move |_| !self.webs.colors(web).is_empty());
        let neighbors = members.flat_map(|&member| self.webs.graph.neighbors(member)).map(|other| self.webs.of(other));
        neighbors.chain([web]).filter(move |&other| self.positions[other] <= failed && self.ranks[other].is_some())
    }

    fn is_stuck(&self, failed: usize) -> bool {
        self.candidates(failed).next().is_none()
    }

    /// Mesa's rule: the best of the nodes coloured so far and the one that failed.
    fn best_seen(&self, failed: usize, count: usize) -> Vec<Web> {
        // If no neighbour can be spilled, spilling any other node is no use.
        let is_alone = self.candidates(failed).all(|web| web == self.stack.webs[failed]);
        let mut seen = self.stack.webs[if is_alone { failed } else { 0 }..=failed].to_vec();
        seen.retain(|&web| self.ranks[web].is_some());
        seen.sort_by_key(|&web| self.ranks[web]);
        seen.truncate(count);
        seen
    }

    /// Goes on selecting. A node that fails takes the colours of its best candidates, until it fits or is the
    /// best itself. Gives those that are to be spilled, and the nodes that are left without a colour.
    fn clear_the_way(&self, failed: usize, coloring: &mut Coloring) -> (Vec<Web>, Vec<usize>) {
        let (mut victims, mut failures) = (EntitySet::new(), Vec::new());
        for (at, &web) in self.stack.webs.iter().enumerate().skip(failed) {
            while !coloring.try_color(self.webs.members(web), at < self.stack.tight) {
                let best = self.candidates(at).filter(|&web| !victims.contains(web)).min_by_key(|&web| self.ranks[web]);
                victims.extend(best);
                match best {
                    Some(other) if other != web => coloring.clear(self.webs.members(other)),
                    _ => {
                        failures.push(at);
                        break;
                    }
                }
            }
        }
        (victims.iter().collect(), failures)
    }
}
