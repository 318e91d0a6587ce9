//! Improves a choice, one independent part at a time: at once if that is small, and otherwise window by window.
//!
//! Each step solves the relaxation, keeps what that decides, and searches only the gaps that it leaves
//! fractional (Berthold's RENS). Branch and bound over the whole part then tries for a proof.
//! A window frees the gaps that overlap a stretch of the program. Its answer is taken only if it is
//! cheaper, so the cost never rises. Windows prove nothing about the whole.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use genlab_model::strategy::AllocationError;

use super::cost::Cost;
use super::encoding::Encoding;
use super::gap::{Choice, Gap};
use super::limit::TooLarge;
use super::model::Model;
use super::program::{Goal, TOLERANCE};
use super::solver::Solver;

/// Limits in sizes and nodes, never in time, so that results repeat.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// The most gaps for which a part is solved whole.
    pub whole: usize,
    /// The gaps in a window.
    pub window: usize,
    /// The gaps of all parts and windows together. It counts as `whole` if that is more.
    pub total: usize,
    /// The branch-and-bound nodes of one rounding, times its gaps.
    pub effort: u64,
    /// The nodes of the search for a proof.
    pub nodes: u64,
}

pub(super) struct Solution {
    pub choice: Choice,
    pub is_optimal: bool,
}

/// `start` must fit. A choice that costs only `floor` is known to be best.
pub(super) fn improve(
    model: &Model,
    start: &Choice,
    budget: Budget,
    solver: Solver,
    floor: f64,
) -> Result<Solution, AllocationError> {
    let mut choice = Choice::with_default(true);
    model.open.iter().for_each(|&gap| choice[gap] = start[gap]);
    let (slack, costs_of) = (model.slack(&choice), SecondaryMap::new());
    let mut search = Search { model, solver, slack, choice, costs_of, effort: budget.effort };
    for (index, cost) in model.costs.iter().enumerate() {
        cost.terms.iter().flat_map(|term| &term.when).for_each(|&(gap, _)| search.costs_of[gap].push(index as u32));
    }
    let (steps, mut is_optimal) = search.steps(budget);
    let is_at_floor = |search: &Search| model.cost(&search.choice) <= floor + 2.0 * TOLERANCE;
    let (mut left, mut unproven) = (budget.total.max(budget.whole), Vec::new());
    if !is_at_floor(&search) {
        for Step { gaps, is_whole } in steps {
            let Some(rest) = left.checked_sub(gaps.len()) else {
                is_optimal = false;
                break;
            };
            left = rest;
            if !search.round(&gaps)? && is_whole {
                unproven.push(gaps);
            }
        }
    }
    for gaps in unproven {
        is_optimal &= is_at_floor(&search) || (budget.nodes > 0 && search.branch(&gaps, budget.nodes)?);
    }
    Ok(Solution { is_optimal: is_optimal || is_at_floor(&search), choice: search.choice })
}

/// Windows that overlap by half.
fn windows(model: &Model, mut rest: &[Gap], size: usize) -> Vec<Vec<Gap>> {
    let (mut windows, mut earlier) = (Vec::new(), Vec::<Gap>::new());
    while let Some(&first) = rest.first() {
        earlier.retain(|&gap| model.gaps[gap].points.end > model.gaps[first].points.start);
        let carried = &earlier[earlier.len().saturating_sub(size / 2)..];
        let fresh = (size - carried.len()).min(rest.len());
        windows.push([carried, &rest[..fresh]].concat());
        let (passed, ahead) = rest.split_at(if fresh == rest.len() { fresh } else { fresh.div_ceil(2) });
        earlier.extend(passed);
        rest = ahead;
    }
    windows
}

/// Gaps that are solved together: a whole part, or a window of one.
struct Step {
    gaps: Vec<Gap>,
    is_whole: bool,
}

struct Search<'a> {
    model: &'a Model,
    solver: Solver,
    choice: Choice,
    slack: Vec<i32>,
    /// The indices of the costs that depend on each gap.
    costs_of: SecondaryMap<Gap, Vec<u32>>,
    effort: u64,
}

impl<'a> Search<'a> {
    /// The steps that can gain something, the costliest first, and whether no part is too large to be solved whole.
    fn steps(&self, budget: Budget) -> (Vec<Step>, bool) {
        let (mut steps, mut all_are_whole) = (Vec::new(), true);
        for part in self.model.parts().into_iter().filter(|part| self.price(&self.costs(part)) > 0.0) {
            if part.len() <= budget.whole {
                steps.push(Step { gaps: part, is_whole: true });
            } else {
                all_are_whole = false;
                let windows = windows(self.model, &part, budget.window);
                steps.extend(windows.into_iter().map(|gaps| Step { gaps, is_whole: false }));
            }
        }
        // Each cost is put down to the first of its gaps that is dropped.
        let mut due: SecondaryMap<Gap, f64> = SecondaryMap::new();
        for cost in &self.model.costs {
            let mut gaps = cost.terms.iter().flat_map(|term| &term.when).map(|&(gap, _)| gap);
            if let Some(gap) = gaps.find(|&gap| !self.choice[gap]) {
                due[gap] += cost.of(&self.choice);
            }
        }
        let weight = |step: &Step| step.gaps.iter().fold(0.0, |sum, &gap| sum + due[gap]);
        steps.retain(|step| step.is_whole || weight(step) > 0.0);
        steps.sort_by_cached_key(|step| Reverse(weight(step).to_bits()));
        (steps, all_are_whole)
    }

    /// Solves the relaxation and rounds it. Says whether these gaps are now proven best.
    fn round(&mut self, gaps: &[Gap]) -> Result<bool, AllocationError> {
        let costs = self.costs(gaps);
        let Ok(Encoding { program, dropped }) = self.encode(gaps, &costs) else { return Ok(false) };
        let Some(answer) = self.solver.relax(&program)? else { return Ok(false) };
        let goal = program.round_up(answer.objective) + 2.0 * TOLERANCE;
        if self.price(&costs) <= goal {
            return Ok(true);
        }
        let share = |gap: &Gap| answer.values[&dropped[gap]];
        let before = self.snapshot(gaps, &costs);
        self.set(gaps, gaps.iter().map(|gap| share(gap) < TOLERANCE));
        let mut undecided = gaps.to_vec();
        undecided.retain(|gap| (TOLERANCE..1.0 - TOLERANCE).contains(&share(gap)));
        undecided.sort_by(|a, b| share(a).total_cmp(&share(b)));
        for &gap in undecided.iter().take_while(|gap| share(gap) <= 0.5 + TOLERANCE) {
            let points = &self.model.gaps[gap].points;
            let fits = self.slack[points.start as usize..points.end as usize].iter().all(|&slack| slack > 0);
            self.set(&[gap], [fits]);
        }
        if self.price(&costs) > goal {
            self.branch(&undecided, self.effort.div_ceil(undecided.len().max(1) as u64))?;
        }
        self.undo_unless_cheaper(gaps, &costs, before);
        Ok(self.price(&costs) <= goal)
    }

    /// Branch and bound. Says whether these gaps are now proven best.
    fn branch(&mut self, gaps: &[Gap], nodes: u64) -> Result<bool, AllocationError> {
        let costs = self.costs(gaps);
        let Ok(Encoding { program, dropped }) = self.encode(gaps, &costs) else { return Ok(false) };
        let start: Vec<_> = gaps.iter().map(|&gap| (dropped[&gap], f64::from(!self.choice[gap]))).collect();
        let goal = Goal::Integers { nodes, warm_start: &start };
        let Some(answer) = self.solver.solve(&program, goal)? else { return Ok(false) };
        let before = self.snapshot(gaps, &costs);
        self.set(gaps, start.iter().map(|(variable, _)| answer.values[variable] < 0.5));
        self.undo_unless_cheaper(gaps, &costs, before);
        // A solver whose optimum is not what the model charges has proven nothing.
        let error = (self.price(&costs) - answer.objective).abs();
        Ok(answer.is_optimal && error <= TOLERANCE * answer.objective.max(1.0))
    }

    fn snapshot(&self, gaps: &[Gap], costs: &[&Cost]) -> (Vec<bool>, f64) {
        (gaps.iter().map(|&gap| self.choice[gap]).collect(), self.price(costs))
    }

    fn undo_unless_cheaper(&mut self, gaps: &[Gap], costs: &[&Cost], (kept, price): (Vec<bool>, f64)) {
        if self.price(costs) >= price {
            self.set(gaps, kept);
        }
    }

    fn costs(&self, gaps: &[Gap]) -> Vec<&'a Cost> {
        let mut indices: Vec<u32> = gaps.iter().flat_map(|&gap| &self.costs_of[gap]).copied().collect();
        indices.sort_unstable();
        indices.dedup();
        indices.into_iter().map(|index| &self.model.costs[index as usize]).collect()
    }

    fn price(&self, costs: &[&Cost]) -> f64 {
        costs.iter().fold(0.0, |sum, cost| sum + cost.of(&self.choice))
    }

    fn encode(&mut self, gaps: &[Gap], costs: &[&Cost]) -> Result<Encoding, TooLarge> {
        self.book(gaps, 1);
        let encoding = Encoding::new(self.model, gaps, &self.slack);
        self.book(gaps, -1);
        Ok(encoding?.with_costs(costs.iter().copied(), &self.choice))
    }

    fn set(&mut self, gaps: &[Gap], kept: impl IntoIterator<Item = bool>) {
        self.book(gaps, 1);
        gaps.iter().zip(kept).for_each(|(&gap, kept)| self.choice[gap] = kept);
        self.book(gaps, -1);
    }

    /// Adds to the slack wherever one of the gaps is kept.
    fn book(&mut self, gaps: &[Gap], change: i32) {
        for &gap in gaps.iter().filter(|&&gap| self.choice[gap]) {
            let points = &self.model.gaps[gap].points;
            self.slack[points.start as usize..points.end as usize].iter_mut().for_each(|slack| *slack += change);
        }
    }
}
