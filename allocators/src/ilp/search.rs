//! Improves a choice, one independent component at a time: at once if that is small, and otherwise window by window.
//!
//! Each step solves the relaxation, keeps what that decides, and searches only the gaps that it leaves
//! fractional (Berthold's RENS). Branch and bound over the whole component then tries for a proof.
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
    /// The most gaps for which a component is solved whole.
    pub whole: usize,
    /// The gaps in a window.
    pub window: usize,
    /// The gaps of all components and windows together. It counts as `whole` if that is more.
    pub total: usize,
    /// The branch-and-bound nodes of one rounding, times its gaps.
    pub effort: u64,
    /// The nodes of the search for a proof.
    pub nodes: u64,
}

pub(super) struct Incumbent {
    pub choice: Choice,
    pub is_optimal: bool,
}

/// `start` must fit. A choice that costs only `lower_bound` is known to be best.
pub(super) fn improve(
    model: &Model,
    start: &Choice,
    budget: Budget,
    solver: Solver,
    lower_bound: f64,
) -> Result<Incumbent, AllocationError> {
    let mut choice = Choice::with_default(true);
    model.open.iter().for_each(|&gap| choice[gap] = start[gap]);
    let (slack, costs_of) = (model.slack(&choice), SecondaryMap::new());
    let mut search = Search { model, solver, slack, choice, costs_of, effort: budget.effort };
    debug_assert!(search.fits(), "the start keeps more gaps than there is room for");
    for (index, cost) in model.costs.iter().enumerate() {
        cost.terms.iter().flat_map(|term| &term.when).for_each(|&(gap, _)| search.costs_of[gap].push(index as u32));
    }
    let (steps, mut is_optimal) = search.steps(budget);
    let meets_bound = |search: &Search| model.cost(&search.choice) <= lower_bound + 2.0 * TOLERANCE;
    // Rounding gains the most for its time, so every step gets it before any gets a proof.
    let (mut left, mut unproven) = (budget.total.max(budget.whole), Vec::new());
    if !meets_bound(&search) {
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
        is_optimal &= meets_bound(&search) || (budget.nodes > 0 && search.branch(&gaps, budget.nodes)?);
    }
    debug_assert_eq!(search.slack, model.slack(&search.choice), "the slack follows the choice");
    debug_assert!(search.fits(), "the search keeps more gaps than there is room for");
    Ok(Incumbent { is_optimal: is_optimal || meets_bound(&search), choice: search.choice })
}

/// Windows that overlap by half.
fn windows(model: &Model, mut rest: &[Gap], size: usize) -> Vec<Vec<Gap>> {
    let (mut windows, mut earlier) = (Vec::new(), Vec::<Gap>::new());
    while let Some(&first) = rest.first() {
        // Gaps that began earlier and still reach this stretch compete in it, and get up to half of the window.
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

/// Gaps that are solved together: a whole component, or a window of one.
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
    /// The steps that can gain something, the costliest first, and whether no component exceeds `whole`.
    fn steps(&self, budget: Budget) -> (Vec<Step>, bool) {
        let (mut steps, mut all_are_whole) = (Vec::new(), true);
        for component in
            self.model.components().into_iter().filter(|component| self.price(&self.costs(component)) > 0.0)
        {
            if component.len() <= budget.whole {
                steps.push(Step { gaps: component, is_whole: true });
            } else {
                all_are_whole = false;
                let windows = windows(self.model, &component, budget.window);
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
        // A window that pays nothing can gain nothing. A whole component is kept, as the proof needs it.
        steps.retain(|step| step.is_whole || weight(step) > 0.0);
        steps.sort_by_cached_key(|step| Reverse(weight(step).to_bits()));
        (steps, all_are_whole)
    }

    /// Solves the relaxation and rounds it. Says whether these gaps are now proven best.
    fn round(&mut self, gaps: &[Gap]) -> Result<bool, AllocationError> {
        let costs = self.costs(gaps);
        let Ok(Encoding { program, dropped }) = self.encode(gaps, &costs) else { return Ok(false) };
        let Some(answer) = self.solver.relax(&program)? else { return Ok(false) };
        // No whole solution costs less than this, so one that reaches it is proven without branching.
        let target = program.round_up(answer.objective) + 2.0 * TOLERANCE;
        if self.price(&costs) <= target {
            return Ok(true);
        }
        let share = |gap: &Gap| answer.values[&dropped[gap]];
        let before = self.snapshot(gaps, &costs);
        // Dropping all that the relaxation drops even in part is sure to fit. Then the fractional gaps that it
        // favours are kept again where there is room, which gives branch and bound a good incumbent.
        self.set(gaps, gaps.iter().map(|gap| share(gap) < TOLERANCE));
        let mut fractional = gaps.to_vec();
        fractional.retain(|gap| (TOLERANCE..1.0 - TOLERANCE).contains(&share(gap)));
        fractional.sort_by(|a, b| share(a).total_cmp(&share(b)));
        for &gap in fractional.iter().take_while(|gap| share(gap) <= 0.5 + TOLERANCE) {
            let points = &self.model.gaps[gap].points;
            let fits = self.slack[points.start as usize..points.end as usize].iter().all(|&slack| slack > 0);
            self.set(&[gap], [fits]);
        }
        if self.price(&costs) > target {
            self.branch(&fractional, self.effort.div_ceil(fractional.len().max(1) as u64))?;
        }
        self.undo_unless_cheaper(gaps, &costs, before);
        Ok(self.price(&costs) <= target)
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

    fn fits(&self) -> bool {
        self.slack.iter().all(|&slack| slack >= 0)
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
        self.add_slack(gaps, 1);
        // The capacity rows need the room that the other gaps leave, so these give theirs back meanwhile.
        let encoding = Encoding::new(self.model, gaps, &self.slack);
        self.add_slack(gaps, -1);
        Ok(encoding?.with_costs(costs.iter().copied(), &self.choice))
    }

    fn set(&mut self, gaps: &[Gap], kept: impl IntoIterator<Item = bool>) {
        self.add_slack(gaps, 1);
        gaps.iter().zip(kept).for_each(|(&gap, kept)| self.choice[gap] = kept);
        self.add_slack(gaps, -1);
    }

    /// Adds to the slack wherever one of the gaps is kept.
    fn add_slack(&mut self, gaps: &[Gap], change: i32) {
        for &gap in gaps.iter().filter(|&&gap| self.choice[gap]) {
            let points = &self.model.gaps[gap].points;
            self.slack[points.start as usize..points.end as usize].iter_mut().for_each(|slack| *slack += change);
        }
    }
}
