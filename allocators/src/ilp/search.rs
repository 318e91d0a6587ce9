//! Improves a choice: for the whole model at once if that is small, and otherwise window by window.
//!
//! A window frees the gaps that overlap a stretch of the program. Its answer is taken only if it is
//! cheaper, so the cost never rises. Windows prove nothing about the whole.

use cranelift_entity::SecondaryMap;

use super::model::{Choice, Gap, Model};
use super::{capacity, program};

/// Limits in sizes and nodes, never in time, so that results repeat.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// The most open gaps for which the whole model is solved.
    pub whole: usize,
    /// The gaps in a window.
    pub window: usize,
    /// The gaps of all windows together.
    pub total: usize,
    /// The branch-and-bound nodes of one solve.
    pub nodes: u64,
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
        Search { model, slack: model.slack(&choice), choice, costs_of: SecondaryMap::new(), nodes: budget.nodes };
    for (index, cost) in model.costs.iter().enumerate() {
        cost.terms.iter().flat_map(|term| &term.when).for_each(|&(gap, _)| search.costs_of[gap].push(index as u32));
    }
    if model.open.len() <= budget.whole {
        // The costs that no open gap touches are 0, so a bound on the others is one on all.
        let outcome = search.solve(&model.open);
        return Solution { choice: search.choice, is_optimal: outcome.is_proven, bound: outcome.bound };
    }
    let mut left = budget.total;
    for window in windows(model, &search.choice, budget.window) {
        let Some(rest) = left.checked_sub(window.len()) else { break };
        search.solve(&window);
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
    nodes: u64,
}

impl Search<'_> {
    fn solve(&mut self, gaps: &[Gap]) -> program::Outcome {
        let model = self.model;
        let mut indices: Vec<u32> = gaps.iter().flat_map(|&gap| &self.costs_of[gap]).copied().collect();
        indices.sort_unstable();
        indices.dedup();
        let costs = || indices.iter().map(|&index| &model.costs[index as usize]);
        let price = |choice: &Choice| costs().fold(0.0, |sum, cost| sum + cost.of(choice));
        let (before, old_price) = (gaps.iter().map(|&gap| self.choice[gap]).collect::<Vec<_>>(), price(&self.choice));

        self.book(gaps, 1);
        let rows = capacity::rows(model, gaps, &self.slack);
        let outcome = program::solve(gaps, &rows, costs(), &self.choice, self.nodes);
        if let Some(kept) = &outcome.kept {
            gaps.iter().zip(kept).for_each(|(&gap, &kept)| self.choice[gap] = kept);
            if price(&self.choice) >= old_price {
                gaps.iter().zip(before).for_each(|(&gap, kept)| self.choice[gap] = kept);
            }
        }
        self.book(gaps, -1);
        outcome
    }

    /// Adds to the slack wherever one of the gaps is kept.
    fn book(&mut self, gaps: &[Gap], change: i32) {
        for &gap in gaps.iter().filter(|&&gap| self.choice[gap]) {
            let points = &self.model.gaps[gap].points;
            self.slack[points.start as usize..points.end as usize].iter_mut().for_each(|slack| *slack += change);
        }
    }
}
