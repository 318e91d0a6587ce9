//! `brw`: the policy of Mesa 22.3 (`brw_fs_reg_allocate.cpp`, `util/register_allocate.c`), on the
//! mechanism of [`coloring`](crate::coloring).
//!
//! Coalescing comes first and is aggressive; what it leaves are Mesa's virtual registers. Each has one
//! interval over the layout order, for all its slots. Selection stops at the first node that finds no
//! colour, one of those seen so far is spilled everywhere, and all starts again.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use genlab_backend::analysis::{Affinity, Interference, LiveRanges, Point, Switches, inst_at, read_point};
use genlab_backend::problem::{Allocation, InstKind, Problem, Value};
use genlab_backend::strategy::{AllocationError, Allocator, Context, Parameter, Setting, Strategy};

use crate::coloring::code::{Code, Step};
use crate::coloring::cost::mesa_cost;
use crate::coloring::plan::Plan;
use crate::coloring::references::Reference;
use crate::coloring::select::Coloring;
use crate::coloring::simplify::{Stack, simplify};
use crate::coloring::webs::{Web, Webs};

pub(crate) fn strategy() -> Strategy<dyn Allocator> {
    let mut parameters = Switches::parameters();
    let remat = parameters.iter_mut().filter(|parameter| parameter.name == "remat");
    remat.for_each(|parameter| parameter.default = Setting::Switch(false));
    parameters.extend([
        Parameter::real("loop-weight", "How much more a reference counts per loop", 10.0, 1.0..=100.0),
        Parameter::real("if-weight", "How much a reference counts per `if` around it", 0.5, 0.01..=1.0),
        Parameter::integer("single-rounds", "Rounds that spill one value, as all of Mesa's do", 64, 0..=1_000_000),
        Parameter::real("batch-share", "Later rounds spill this share of the number so far", 0.1, 0.0..=1.0),
    ]);
    let summary = "Mesa 22.3's policy: colours whole intervals, and spills everywhere, one value a round";
    Strategy::<dyn Allocator>::new("brw", summary, parameters, |settings| {
        Box::new(Brw {
            switches: Switches::new(settings),
            loop_weight: settings.real("loop-weight"),
            if_weight: settings.real("if-weight"),
            single_rounds: settings.integer("single-rounds") as usize,
            batch_share: settings.real("batch-share"),
        })
    })
}

struct Brw {
    switches: Switches,
    loop_weight: f64,
    if_weight: f64,
    single_rounds: usize,
    batch_share: f64,
}

type Intervals = SecondaryMap<Web, Option<Range<Point>>>;

impl Allocator for Brw {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        let mut plan = Plan::new(problem, self.switches);
        let mut spilled = 0;
        loop {
            let code = Code::new(&plan);
            let mut webs = Webs::new(&code);
            if self.switches.coalesce {
                let copies = Affinity::of_copies(&code.problem).chain(code.edges.iter().copied()).collect();
                webs.coalesce(&code, copies, |webs, merge| webs.tuples_in(merge) < 2 && webs.keeps_most_colors(merge));
            }
            let intervals = intervals(&code, &webs);
            webs.graph = overlaps(&webs, &intervals);
            let stack = simplify(&code, &mut webs, Vec::new(), |_, _, degree| degree as f64, context);
            let mut coloring = Coloring::new(&code, &webs, &[], self.switches);
            let mut selected = stack.webs.iter().enumerate();
            let Some(failed) = selected.position(|(at, &web)| !coloring.try_color(webs.members(web), at < stack.tight))
            else {
                return Ok(code.allocation(&plan, |value| coloring.slot(value)));
            };

            let gaps = gaps(&plan, &code, &webs);
            let mut victims = candidates(&webs, &stack, failed, |web| !gaps[web].is_empty());
            if victims.is_empty() {
                let temporaries = webs.members(stack.webs[failed]);
                temporaries.iter().try_for_each(|&temporary| plan.pin(code.served_by(temporary)))?;
            }
            let references = self.references(&code, &webs);
            let figure = |web: Web| {
                let length = intervals[web].as_ref().map_or(0, |span| (span.end - span.start) / 2);
                mesa_cost(references[web], length) * webs.colors(web).len() as f64 / (stack.degrees[web] + 1) as f64
            };
            let tie = |web: Web| context.tie_break(web.as_u32() as usize);
            victims.sort_by_cached_key(|&web| (figure(web).to_bits(), tie(web)));
            let batch = if spilled < self.single_rounds { 1 } else { (spilled as f64 * self.batch_share) as usize };
            victims.truncate(batch.max(1));
            spilled += victims.len();
            victims.into_iter().flat_map(|web| &gaps[web]).for_each(|&gap| plan.cut(gap));
        }
    }
}

impl Brw {
    /// The slots that each web reads and writes, weighted by nesting. Coalesced copies are not there.
    fn references(&self, code: &Code, webs: &Webs) -> SecondaryMap<Web, f64> {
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

fn intervals(code: &Code, webs: &Webs) -> Intervals {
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
fn gaps(plan: &Plan, code: &Code, webs: &Webs) -> SecondaryMap<Web, Vec<Reference>> {
    let mut gaps: SecondaryMap<Web, Vec<Reference>> = SecondaryMap::new();
    for reference in plan.references.keys().filter(|&reference| plan.is_kept(reference)) {
        code.pieces[reference].into_iter().for_each(|piece| gaps[webs.of(piece)].push(reference));
    }
    let follows_copy = |&gap: &Reference| {
        plan.problem.insts[plan.problem.values[plan.references[gap].value].def].kind == InstKind::Copy
    };
    for gaps in gaps.values_mut().filter(|gaps| !gaps.iter().all(follows_copy)) {
        gaps.retain(|gap| !follows_copy(gap));
    }
    gaps
}

/// The nodes coloured so far and the one that failed, if spilling any of them could help it.
fn candidates(webs: &Webs, stack: &Stack, failed: usize, can_spill: impl Fn(Web) -> bool) -> Vec<Web> {
    let web = stack.webs[failed];
    let seen: Vec<Web> = stack.webs[..=failed].iter().copied().filter(|&web| can_spill(web)).collect();
    let mut neighbors = webs.members(web).iter().flat_map(|&member| webs.graph.neighbors(member));
    if !webs.colors(web).is_empty()
        && neighbors.any(|other| can_spill(webs.of(other)) && seen.contains(&webs.of(other)))
    {
        seen
    } else {
        Vec::from_iter(can_spill(web).then_some(web))
    }
}
