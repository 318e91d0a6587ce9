//! One forward walk that folds constants, applies algebraic rules and numbers values.
//!
//! The shader is rebuilt node by node. An operand is always simplified before its users, so rules
//! see final definitions, and what a rule builds goes through the rules again. Tables remember the
//! region that an entry came from, and the entry counts only while that region is open. What an
//! `if` says about its condition holds in its arms, and after it when one arm leaves.
//!
//! What becomes unused is left for dead-code removal.

mod accesses;
mod addresses;
mod assume;
mod bits;
mod build;
mod compare;
mod division;
mod facts;
mod findings;
mod float;
mod integer;
mod memory;
mod select;
mod state;

use genlab_semantics::{FALSE, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::facts::Facts;
pub use self::findings::Findings;
use self::state::{Simplifier, UNUSED};
use super::OptimiseOptions;
use super::cost::region_cost;
use super::edit::{each_exit, retain_positions};
use crate::Operand::{self, Const};
use crate::{Exit, ExitKind, If, Inst, InstKind, Loop, Node, Region, Shader, Value};

pub fn run(shader: &mut Shader, options: &OptimiseOptions) -> Findings {
    let body = std::mem::take(&mut shader.body);
    let mut simplifier = Simplifier::new(shader, options, region_cost(&body) as usize);
    simplifier.shader.body = simplifier.region(body, None);
    let Simplifier { values, compared, spacing, .. } = simplifier;
    Findings { values, compared, spacing }
}

impl Simplifier<'_> {
    /// Rebuilds a region that runs only where the given condition has the given truth.
    fn region(&mut self, region: Region, guard: Option<(Operand, bool)>) -> Region {
        let outer_nodes = std::mem::replace(&mut self.nodes, Vec::with_capacity(region.nodes.len()));
        let outer_scope = std::mem::replace(&mut self.scope, self.open.len() as u32);
        self.open.push(true);
        let mark = self.assumptions.len();
        if let Some((condition, holds)) = guard {
            self.assume(condition, holds);
        }
        let exit = self.splice(region);
        self.departures += u32::from(exit.kind != ExitKind::Yield);
        for (value, facts) in self.assumptions.drain(mark..).rev() {
            self.values[value].facts = facts;
        }
        self.open[self.scope as usize] = false;
        self.scope = outer_scope;
        Region { nodes: std::mem::replace(&mut self.nodes, outer_nodes), exit }
    }

    /// Appends a region's nodes to the current one, and returns the exit that they reach.
    fn splice(&mut self, region: Region) -> Exit {
        for node in region.nodes {
            match node {
                Node::Inst(inst) => self.inst(inst),
                Node::Loop(repeat) => self.repeat(repeat),
                Node::If(branch) => {
                    if let Some(exit) = self.branch(branch) {
                        return exit;
                    }
                }
            }
        }
        // Assumed constants are not put in: they would hide that two exits pass the same value.
        let mut exit = region.exit;
        exit.operands.iter_mut().for_each(|operand| *operand = self.replaced.resolve(*operand));
        exit
    }

    fn inst(&mut self, mut inst: Inst) {
        inst.operands.iter_mut().for_each(|operand| *operand = self.resolve(*operand));
        (self.float_mode, self.line) = (inst.float_mode, inst.line);
        let InstKind::Arith(op) = inst.kind else { return self.access(inst) };
        let operands = std::array::from_fn(|index| inst.operands.get(index).copied().unwrap_or(UNUSED));
        let result = inst.results[0];
        let simplified = self.build((op, operands), Some(result));
        if simplified != Operand::Value(result) {
            self.replaced.set(result, simplified);
            self.shader.origins.inherit(result, simplified);
        }
    }

    /// Returns an exit if the rest of the current region cannot be reached.
    fn branch(&mut self, mut branch: Box<If>) -> Option<Exit> {
        let condition = self.resolve(branch.condition);
        if let Const(truth) = condition {
            let exit = self.splice(if truth == FALSE { branch.otherwise } else { branch.then });
            if exit.kind != ExitKind::Yield {
                return Some(exit);
            }
            self.replaced.set_all(&branch.results, &exit.operands);
            return None;
        }
        branch.condition = condition;
        branch.then = self.region(std::mem::take(&mut branch.then), Some((condition, true)));
        branch.otherwise = self.region(std::mem::take(&mut branch.otherwise), Some((condition, false)));
        if let Some((Op::Not, [inverse, ..])) = self.definition(condition)
            && branch.then.exit.kind == ExitKind::Yield
            && !branch.otherwise.nodes.is_empty()
        {
            branch.condition = inverse;
            std::mem::swap(&mut branch.then, &mut branch.otherwise);
        }

        let If { condition, then, otherwise, results } = &mut *branch;
        match (then.exit.kind == ExitKind::Yield, otherwise.exit.kind == ExitKind::Yield) {
            (true, false) => self.assume(*condition, true),
            (false, true) => self.assume(*condition, false),
            _ => {}
        }
        let mut yields: Vec<&mut Exit> = vec![&mut then.exit, &mut otherwise.exit];
        yields.retain(|exit| exit.kind == ExitKind::Yield);
        let edges: Vec<&[Operand]> = yields.iter().map(|exit| &exit.operands[..]).collect();
        let keep = self.merge(results, &edges);
        yields.into_iter().for_each(|exit| retain_positions(&mut exit.operands, &keep));
        self.nodes.push(Node::If(branch));
        None
    }

    fn repeat(&mut self, mut repeat: Box<Loop>) {
        repeat.initial.iter_mut().for_each(|operand| *operand = self.resolve(*operand));
        self.drop_unchanging_params(&mut repeat);
        let (outer_loop, departures) = (self.accesses.enter_loop(), self.departures);
        // The parameters belong to the body, which is the next region to open.
        repeat.params.iter().for_each(|&param| self.values[param].scope = self.open.len() as u32);
        repeat.body = self.region(std::mem::take(&mut repeat.body), None);
        self.accesses.leave_loop(outer_loop);
        self.departures = departures;

        let mut breaks = Vec::new();
        each_exit(&mut repeat.body, ExitKind::Break, &mut |exit| breaks.push(exit.operands.clone()));
        let keep = self.merge(&mut repeat.results, &breaks.iter().map(Vec::as_slice).collect::<Vec<_>>());
        each_exit(&mut repeat.body, ExitKind::Break, &mut |exit| retain_positions(&mut exit.operands, &keep));
        self.nodes.push(Node::Loop(repeat));
    }

    fn drop_unchanging_params(&mut self, repeat: &mut Loop) {
        let mut changes = vec![false; repeat.params.len()];
        each_exit(&mut repeat.body, ExitKind::Continue, &mut |exit| {
            for (index, &next) in exit.operands.iter().enumerate() {
                changes[index] |= next != Operand::Value(repeat.params[index])
                    && self.replaced.resolve(next) != repeat.initial[index];
            }
        });
        for index in (0..changes.len()).filter(|&index| !changes[index]) {
            self.replaced.set(repeat.params[index], repeat.initial[index]);
        }
        retain_positions(&mut repeat.params, &changes);
        retain_positions(&mut repeat.initial, &changes);
        each_exit(&mut repeat.body, ExitKind::Continue, &mut |exit| retain_positions(&mut exit.operands, &changes));
    }

    /// Defines results from the exits that reach them, dropping those that are always one visible
    /// operand or that repeat another. Returns which positions stay.
    fn merge(&mut self, results: &mut Vec<Value>, edges: &[&[Operand]]) -> Vec<bool> {
        let mut seen: FxHashMap<SmallVec<[Operand; 2]>, Value> = FxHashMap::default();
        let mut keep = vec![false; results.len()];
        for (index, &result) in results.iter().enumerate() {
            let sources: SmallVec<[Operand; 2]> = edges.iter().map(|edge| edge[index]).collect();
            let first = sources.first().copied().unwrap_or(Const(0));
            if sources.iter().all(|&source| source == first) && self.is_visible(first) {
                self.replaced.set(result, first);
                continue;
            }
            let facts = sources.iter().fold(self.facts(first), |facts, &source| facts.or(self.facts(source)));
            let twin = *seen.entry(sources).or_insert(result);
            keep[index] = twin == result;
            if keep[index] {
                self.define(result, facts);
            } else {
                self.replaced.set(result, Operand::Value(twin));
            }
        }
        retain_positions(results, &keep);
        keep
    }
}
