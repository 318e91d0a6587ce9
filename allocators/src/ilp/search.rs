//! Improves a choice: for the whole model at once if that is small, and otherwise window by window.
//!
//! Each step solves the relaxation, keeps what that decides, and searches only the gaps that it leaves
//! fractional (Berthold's RENS). Branch and bound over the whole model then tries for a proof.
//! A window frees the gaps that overlap a stretch of the program. Its answer is taken only if it is
//! cheaper, so the cost never rises. Windows prove nothing about the whole.

use cranelift_entity::SecondaryMap;

use super::costs::Cost;
use super::model::{Choice, Gap, Model};
use super::{capacity, program};

/// Below this, a difference is the solver's rounding.
const TOLERANCE: f64 = 1e-6;

/// Limits in sizes and nodes, never in time, so that results repeat.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// The most open gaps for which the whole model is solved.
    pub whole: usize,
    /// The gaps in a window.
    pub window: usize,
    /// The gaps of all windows together.
    pub total: usize,
    /// The branch-and-bound nodes of one solve, times its gaps.
    pub effort: u64,
}

pub(super) struct Solution {
    pub choice: Choice,
    pub is_optimal: bool,
    pub bound: Option<f64>,
}

/// `start` must fit.
pub(super) fn improve(model: &Model, start: &Choice, budget: Budget) -> Solution {
    let mut choice = Choice::with_default(true);
    model.open.iter().for_each(|&gap| choice[gap] = start[gap]);
    let mut search =
        Search { model, slack: model.slack(&choice), choice, costs_of: SecondaryMap::new(), effort: budget.effort };
    for (index, cost) in model.costs.iter().enumerate() {
        cost.terms.iter().flat_map(|term| &term.when).for_each(|&(gap, _)| search.costs_of[gap].push(index as u32));
    }
    if model.open.len() <= budget.whole {
        // The costs that no open gap touches are 0, so a bound on the others is one on all.
        let mut bound = search.round(&model.open);
        let mut is_optimal = bound.is_some_and(|bound| model.cost(&search.choice) <= bound + TOLERANCE);
        if !is_optimal {
            let outcome = search.branch(&model.open);
            is_optimal = outcome.is_proven;
            bound = bound.into_iter().chain(outcome.bound).reduce(f64::max);
        }
        return Solution { choice: search.choice, is_optimal, bound };
    }
    let mut left = budget.total;
    for window in windows(model, &search.choice, budget.window) {
        let Some(rest) = left.checked_sub(window.len()) else { break };
        search.round(&window);
        left = rest;
    }
    Solution { choice: search.choice, is_optimal: false, bound: None }
}

/// Windows that overlap by half, those with the most frequent spill code first.
fn windows(model: &Model, choice: &Choice, size: usize) -> Vec<Vec<Gap>> {
    let mut due: SecondaryMap<Gap, f64> = SecondaryMap::new();
    for cost in model.costs.iter().filter(|cost| !cost.terms.is_empty()) {
        due[cost.terms[0].when[0].0] += cost.of(choice);
    }
    let (mut windows, mut earlier, mut rest) = (Vec::new(), Vec::<Gap>::new(), model.open.as_slice());
    while let Some(&first) = rest.first() {
        earlier.retain(|&gap| model.gaps[gap].points.end > model.gaps[first].points.start);
        let carried = &earlier[earlier.len().saturating_sub(size / 2)..];
        let fresh = (size - carried.len()).min(rest.len());
        windows.push([carried, &rest[..fresh]].concat());
        let (passed, ahead) = rest.split_at(if fresh == rest.len() { fresh } else { fresh.div_ceil(2) });
        earlier.extend(passed);
        rest = ahead;
    }
    let weight = |window: &Vec<Gap>| window.iter().fold(0.0, |sum, &gap| sum + due[gap]);
    windows.retain(|window| weight(window) > 0.0);
    windows.sort_by_cached_key(|window| std::cmp::Reverse(weight(window).to_bits()));
    windows
}

struct Search<'a> {
    model: &'a Model,
    choice: Choice,
    slack: Vec<i32>,
    /// The indices of the costs that depend on each gap.
    costs_of: SecondaryMap<Gap, Vec<u32>>,
    effort: u64,
}

impl<'a> Search<'a> {
    /// Solves the relaxation and rounds it. Returns its bound on the costs that depend on the gaps.
    fn round(&mut self, gaps: &[Gap]) -> Option<f64> {
        let costs = self.costs(gaps);
        let (dropped, bound) = program::relax(gaps, &self.rows(gaps), &costs, &self.choice)?;
        if bound + TOLERANCE >= self.price(&costs) {
            return Some(bound);
        }
        self.attempt(gaps, &costs, |search| {
            search.set(gaps, dropped.iter().map(|&share| share < TOLERANCE));
            let shares = gaps.iter().copied().zip(dropped.iter().copied());
            let mut undecided: Vec<_> =
                shares.filter(|(_, share)| (TOLERANCE..1.0 - TOLERANCE).contains(share)).collect();
            undecided.sort_by(|a, b| a.1.total_cmp(&b.1));
            for &(gap, _) in undecided.iter().take_while(|&&(_, share)| share <= 0.5 + TOLERANCE) {
                let points = &search.model.gaps[gap].points;
                let fits = search.slack[points.start as usize..points.end as usize].iter().all(|&slack| slack > 0);
                search.set(&[gap], [fits]);
            }
            if !undecided.is_empty() {
                search.branch(&undecided.iter().map(|&(gap, _)| gap).collect::<Vec<_>>());
            }
        });
        Some(bound)
    }

    fn branch(&mut self, gaps: &[Gap]) -> program::Outcome {
        let costs = self.costs(gaps);
        let outcome = program::solve(
            gaps,
            &self.rows(gaps),
            &costs,
            &self.choice,
            self.effort.div_ceil(gaps.len().max(1) as u64),
        );
        if let Some(kept) = &outcome.kept {
            self.attempt(gaps, &costs, |search| search.set(gaps, kept.iter().copied()));
        }
        outcome
    }

    /// Makes a change to some gaps, and undoes it unless it is cheaper.
    fn attempt(&mut self, gaps: &[Gap], costs: &[&Cost], change: impl FnOnce(&mut Self)) {
        let (before, price) = (gaps.iter().map(|&gap| self.choice[gap]).collect::<Vec<_>>(), self.price(costs));
        change(self);
        if self.price(costs) >= price {
            self.set(gaps, before);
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

    fn rows(&mut self, gaps: &[Gap]) -> Vec<capacity::Row> {
        self.book(gaps, 1);
        let rows = capacity::rows(self.model, gaps, &self.slack);
        self.book(gaps, -1);
        rows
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
