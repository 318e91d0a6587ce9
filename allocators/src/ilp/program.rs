//! Solves the model for some gaps as an integer linear program, while all others stay as they are.
//!
//! A variable is 1 if its gap is dropped. All prices are then positive at the origin, which is where
//! the dual simplex method likes to start.

use good_lp::{Expression, ProblemVariables, SolverModel, Variable, constraint, microlp, variable};
use rustc_hash::FxHashMap;

use super::capacity::Row;
use super::costs::Cost;
use super::model::{Choice, Gap};

/// What the solver found.
#[derive(Default)]
pub(super) struct Outcome {
    /// For each of the gaps, whether it is kept.
    pub kept: Option<Vec<bool>>,
    pub is_proven: bool,
    /// A lower bound on the sum of the costs that were given.
    pub bound: Option<f64>,
}

/// Minimises `costs` over `gaps`, starting from `choice`, which must satisfy `rows`.
pub(super) fn solve<'a>(
    gaps: &[Gap],
    rows: &[Row],
    costs: impl Iterator<Item = &'a Cost>,
    choice: &Choice,
    nodes: u64,
) -> Outcome {
    let mut program = Program::default();
    for &gap in gaps {
        let dropped = program.variables.add(variable().binary());
        program.dropped.insert(gap, dropped);
    }
    costs.for_each(|cost| program.add_cost(cost, choice));
    for row in rows {
        let dropped: Expression = row.gaps.iter().map(|gap| program.dropped[gap]).sum();
        program.rows.push(constraint!(dropped >= row.excess));
    }
    let offset = good_lp::IntoAffineExpression::constant(&program.objective);
    let model = program.variables.minimise(program.objective).using(microlp).with_all(program.rows);

    // good_lp hides node limits, bounds and its solver's variables, which are only numbers in order of creation.
    let mut numbering = ::microlp::Problem::new(::microlp::OptimizationDirection::Minimize);
    let start: Vec<_> = gaps.iter().map(|&gap| (numbering.add_binary_var(0.0), f64::from(!choice[gap]))).collect();
    let mut options = ::microlp::SolveOptions::default();
    (options.node_limit, options.warm_start) = (Some(nodes), Some(start.clone()));
    let Ok(outcome) = model.as_inner().solve_with(options) else { return Outcome::default() };
    Outcome {
        kept: outcome.solution().map(|solution| start.iter().map(|&(var, _)| solution.var_value(var) < 0.5).collect()),
        is_proven: outcome.is_optimal(),
        bound: outcome.stats().best_bound.map(|bound| bound + offset),
    }
}

#[derive(Default)]
struct Program {
    variables: ProblemVariables,
    dropped: FxHashMap<Gap, Variable>,
    objective: Expression,
    rows: Vec<good_lp::Constraint>,
}

impl Program {
    fn add_cost(&mut self, cost: &Cost, choice: &Choice) {
        // What is due whatever the variables are, and for each other term a sum that is 1 if it is due and else at most 0.
        let (mut certain, mut open) = (0.0, Vec::new());
        for term in &cost.terms {
            if term.when.iter().any(|&(gap, kept)| !self.dropped.contains_key(&gap) && choice[gap] != kept) {
                continue;
            }
            let literals = term.when.iter().filter_map(|(gap, kept)| Some((*self.dropped.get(gap)?, *kept)));
            let (count, due) = literals.fold((0, Expression::from(1)), |(count, sum), (dropped, kept)| {
                (count + 1, if kept { sum - dropped } else { sum + dropped - 1 })
            });
            if count == 0 { certain += term.price } else { open.push((term.price, due, count)) }
        }
        self.objective += certain.min(cost.cap);
        let cap = cost.cap - certain;
        if cap <= 0.0 {
            return;
        }
        let is_capped = open.iter().map(|&(price, ..)| price.min(cap)).sum::<f64>() > cap;
        let stored = is_capped.then(|| self.priced(cap));
        for (price, due, count) in open {
            match stored {
                Some(stored) if price >= cap => self.rows.push(constraint!(stored >= due)),
                None if count == 1 => self.objective += price.min(cap) * due,
                _ => {
                    let paid = self.priced(price.min(cap)) + stored.map_or(Expression::default(), Expression::from);
                    self.rows.push(constraint!(paid >= due));
                }
            }
        }
    }

    /// It need not be an integer: once the gaps are chosen, its best value is one.
    fn priced(&mut self, price: f64) -> Variable {
        let paid = self.variables.add(variable().clamp(0, 1));
        self.objective += price * paid;
        paid
    }
}
