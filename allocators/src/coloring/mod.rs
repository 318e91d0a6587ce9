//! `coloring`: optimistic graph colouring (Briggs, Cooper and Torczon, *Improvements to graph coloring
//! register allocation*, 1994) with iterated coalescing.
//!
//! A round builds the interference graph, merges parameters with their arguments into live ranges,
//! simplifies and selects. Whatever is left without a colour is spilled, all in one batch, and the next
//! round starts on the code with the spills in it. Every round that fails adds to the [`Plan`].

pub(crate) mod code;
pub(crate) mod cost;
pub(crate) mod plan;
pub(crate) mod references;
mod repair;
pub(crate) mod select;
pub(crate) mod simplify;
mod spill;
pub(crate) mod webs;

use cranelift_entity::EntitySet;
use genlab_model::analysis::Affinity;
use genlab_model::problem::{Allocation, Problem, Value};
use genlab_model::strategy::{AllocationError, Allocator, Context, Parameter, Settings, Strategy};

use crate::parameters::{loop_weight, remat_cost};
use crate::switches::Switches;
use code::Code;
use cost::SpillCost;
use plan::Plan;
use select::Coloring;
use spill::{Rules, Spills};
use webs::{Web, Webs};

/// Puts spills that gain next to nothing behind all others.
const LAST_RESORT: f64 = 1e30;

pub(crate) fn strategy() -> Strategy<dyn Allocator> {
    let ranking =
        Parameter::choice("spill-cost", "How candidates for spilling are ranked", "chaitin", SpillCost::NAMES);
    let summary = "Chaitin-Briggs optimistic colouring with iterated coalescing";
    ranking_by("coloring", summary, vec![ranking], |settings| SpillCost::named(settings.text("spill-cost")))
}

/// `coloring` under any name, with `parameters` before its own and the spill cost that they give.
pub(crate) fn ranking_by(
    name: &'static str,
    summary: &'static str,
    mut parameters: Vec<Parameter>,
    spill_cost: impl Fn(&Settings) -> SpillCost + Send + Sync + 'static,
) -> Strategy<dyn Allocator> {
    parameters.extend(Switches::parameters());
    parameters.extend([
        loop_weight(),
        remat_cost(0.1),
        Parameter::switch("split", "Spill only around the loops and stretches that lack slots", true),
        Parameter::integer("reuse-distance", "Instructions across which a spilled value keeps its slot", 0, 0..=64),
        Parameter::real("gap-share", "A round cuts the gaps that gain this share of a value's best", 0.25, 0.0..=1.0),
        Parameter::integer("split-rounds", "Rounds after which values are spilled everywhere", 24, 1..=1000),
    ]);
    Strategy::<dyn Allocator>::new(name, summary, parameters, move |settings| {
        Box::new(ChaitinBriggs {
            switches: Switches::new(settings),
            spill_cost: spill_cost(settings),
            split_rounds: settings.integer("split-rounds"),
            rules: Rules {
                split: settings.switch("split"),
                reuse_distance: settings.integer("reuse-distance") as u32,
                gap_share: settings.real("gap-share"),
                loop_weight: settings.real("loop-weight"),
                remat_cost: settings.real("remat-cost"),
            },
        })
    })
}

struct ChaitinBriggs {
    switches: Switches,
    spill_cost: SpillCost,
    split_rounds: i64,
    rules: Rules,
}

impl Allocator for ChaitinBriggs {
    fn allocate(&self, problem: &Problem, context: &Context) -> Result<Allocation, AllocationError> {
        let mut plan = Plan::new(problem, self.switches);
        let (mut rules, mut rounds) = (self.rules, 0);
        loop {
            if let Some(allocation) = self.round(&mut plan, rules, context)? {
                return Ok(allocation);
            }
            plan.settle_edges();
            rounds += 1;
            rules.split &= rounds < self.split_rounds;
        }
    }
}

impl ChaitinBriggs {
    /// Gives the allocation if all is coloured, and otherwise adds to the plan.
    fn round(&self, plan: &mut Plan, rules: Rules, context: &Context) -> Result<Option<Allocation>, AllocationError> {
        let code = Code::new(plan);
        let spills = Spills::new(plan, &code, rules);
        let mut webs = Webs::new(&code);
        let mut copies = Vec::new();
        if self.switches.coalesce {
            webs.coalesce(&code, code.edges.clone(), |webs, merge| {
                webs.tuples_in(merge) == 0 && webs.keeps_most_colors(merge)
            });
            copies.extend(Affinity::of_copies(&code.problem).chain(code.edges.iter().copied()));
        }
        let risk = |webs: &Webs, web: Web, degree: usize| {
            let pieces = webs.members(web).iter().map(|&member| &spills.pieces[member]);
            let mut worthwhile = pieces.filter(|spill| !spill.gaps.is_empty() && !spill.last_resort).peekable();
            if worthwhile.peek().is_none() { f64::INFINITY } else { self.spill_cost.of(worthwhile, 0.0, degree) }
        };
        let stack = simplify::simplify(&code, &mut webs, copies.clone(), risk, context);

        let price = |value: Value| {
            let spill = &spills.pieces[value];
            let price = self.spill_cost.of([spill].into_iter(), spill.edge_cost, webs.graph.neighbors(value).len());
            if spill.gaps.is_empty() {
                f64::INFINITY
            } else {
                price * if spill.last_resort { LAST_RESORT } else { 1.0 }
            }
        };
        let mut coloring = Coloring::new(&code, &webs, &copies, self.switches);
        let mut failures = repair::color(&mut coloring, &stack, price);
        if failures.is_empty() {
            return Ok(Some(code.allocation(plan, |value| coloring.slot(value))));
        }

        let original = |piece: Value| plan.references[spills.pieces[piece].gaps[0]].value;
        let (moved_before, to_move): (Vec<Value>, Vec<Value>) =
            failures.misplaced.iter().partition(|&&piece| plan.is_isolated(original(piece)));
        let to_move: Vec<Value> = to_move.into_iter().map(original).collect();
        failures.crowded_out.extend(moved_before);
        failures.crowded_out.sort_by(|&a, &b| price(a).total_cmp(&price(b)));
        to_move.into_iter().for_each(|value| plan.isolate(value));
        let pieces = with_their_webs(&failures.crowded_out, &webs, &spills);
        spills.apply(plan, &pieces);
        failures.stuck.into_iter().try_for_each(|temporary| plan.pin(code.served_by(temporary)))?;
        Ok(None)
    }
}

/// Each piece, followed by the crowded ones that are coalesced with it. Spilled one a round, a chain of
/// parameters would take as many rounds as it has links.
fn with_their_webs(pieces: &[Value], webs: &Webs, spills: &Spills) -> Vec<Value> {
    let mut seen = EntitySet::new();
    let linked = pieces.iter().flat_map(|&piece| {
        let members = webs.members(webs.of(piece)).iter().copied();
        let crowded = members.filter(move |&member| {
            let spill = &spills.pieces[member];
            webs.offset(member) == webs.offset(piece) && spill.relieves && !spill.last_resort
        });
        std::iter::once(piece).chain(crowded)
    });
    linked.filter(|&piece| seen.insert(piece)).collect()
}
