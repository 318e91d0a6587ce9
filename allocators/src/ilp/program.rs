//! A mixed integer linear program, stated with good_lp. It is always minimised, and no variable is negative.
//!
//! good_lp takes constraints only once the solver is chosen. They are kept here, so that one program can be
//! relaxed, solved and exported, and so that an answer can be checked against it.

use std::collections::HashMap;

use good_lp::{
    Constraint, Expression, IntoAffineExpression, ProblemVariables, Solution, Solver, SolverModel, Variable,
    VariableDefinition, constraint, variable,
};

/// Below this, a difference is the solver's rounding.
pub(super) const TOLERANCE: f64 = 1e-6;
/// How far a value that is checked may be off, as a share of its size. CBC's arrive in single precision.
const PRECISION: f64 = 1e-6;

pub(super) type Values = HashMap<Variable, f64>;

pub(super) fn binary() -> VariableDefinition {
    variable().binary()
}

pub(super) fn continuous() -> VariableDefinition {
    variable().min(0)
}

/// What a solver is asked for.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    /// Binary variables may take fractions.
    Relaxation,
    /// The warm start is part of a solution, or empty.
    Integers { nodes: u64, warm_start: &'a [(Variable, f64)] },
}

/// The best solution that a solver found.
pub(super) struct Answer {
    pub values: Values,
    pub objective: f64,
    pub is_optimal: bool,
}

#[derive(Default)]
pub(super) struct Program {
    pub variables: ProblemVariables,
    /// It names every variable, if only with a price of 0, since readers of LP files warn of any other.
    pub objective: Expression,
    /// None of them holds whatever the values are.
    pub constraints: Vec<Constraint>,
}

impl Program {
    /// `name` must be unique.
    pub(super) fn named(&mut self, name: String, domain: VariableDefinition) -> Variable {
        let added = self.variables.add(domain.name(name));
        self.objective.add_mul(0.0, added);
        added
    }

    /// A variable whose name is `role` and a number.
    pub(super) fn auxiliary(&mut self, role: &str, domain: VariableDefinition, price: f64) -> Variable {
        let added = self.named(format!("{role}{}", self.variables.len()), domain);
        self.objective.add_mul(price, added);
        added
    }

    pub(super) fn at_least(&mut self, greater: impl IntoAffineExpression, less: impl IntoAffineExpression) {
        let spare = difference(greater, less);
        // No variable is negative, so many of the joint model's rows for single slots say nothing.
        if spare.constant() < 0.0 || (&spare).linear_coefficients().any(|(_, factor)| factor < 0.0) {
            self.constraints.push(constraint!(spare >= 0.0));
        }
    }

    pub(super) fn equal(&mut self, left: impl IntoAffineExpression, right: impl IntoAffineExpression) {
        let difference = difference(left, right);
        if difference != Expression::default() {
            self.constraints.push(constraint!(difference == 0.0));
        }
    }

    /// An expression that is at least the highest price whose condition is 1. It climbs in steps from each price to
    /// the next, which gives a tighter relaxation than one variable above all the prices would.
    pub(super) fn maximum(&mut self, mut cases: Vec<(f64, Expression)>) -> Expression {
        cases.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut sum, mut reached, mut lower) = (Expression::default(), 0.0, None);
        for level in cases.chunk_by(|a, b| a.0 == b.0) {
            let step = self.auxiliary("step", continuous(), 0.0);
            level.iter().for_each(|(_, condition)| self.at_least(step, condition));
            // Whoever takes a step has taken those below it.
            lower.replace(step).into_iter().for_each(|lower| self.at_least(lower, step));
            sum.add_mul(level[0].0 - reached, step);
            reached = level[0].0;
        }
        sum
    }

    /// The program as a solver's own model. A solver never sees the constant of the objective.
    pub(super) fn using<S: Solver>(&self, solver: S, goal: Goal) -> S::Model {
        // good_lp's variables are positions, so the expressions hold for a copy with other domains too.
        let mut variables = ProblemVariables::new();
        for (_, domain) in self.variables.iter_variables_with_def() {
            variables.add(match goal {
                Goal::Relaxation => variable().clamp(domain.get_min(), domain.get_max()),
                Goal::Integers { .. } => domain.clone(),
            });
        }
        variables.minimise(&self.objective).using(solver).with_all(self.constraints.iter().cloned())
    }

    /// The value of each variable, from a list in the order of their creation.
    pub(super) fn values(&self, in_order: impl IntoIterator<Item = f64>) -> Values {
        self.variables.iter_variables_with_def().map(|(variable, _)| variable).zip(in_order).collect()
    }

    /// A solver's solution, with the objective that its values give.
    pub(super) fn answer(&self, solution: &impl Solution, is_optimal: bool) -> Answer {
        let values =
            self.values(self.variables.iter_variables_with_def().map(|(variable, _)| solution.value(variable)));
        Answer { values, objective: solution.eval(&self.objective), is_optimal }
    }

    /// Whether the values lie in their domains, meet every constraint, and cost what the answer says.
    pub(super) fn accepts(&self, Answer { values, objective, .. }: &Answer, goal: Goal) -> bool {
        // Solvers allow themselves an absolute error too, in each row and from each whole number.
        let margin = |size: f64| 10.0 * TOLERANCE + PRECISION * size;
        let margin_of = |sum: &Expression| {
            margin(sum.linear_coefficients().map(|(variable, factor)| (factor * values[&variable]).abs()).sum())
        };
        let is_in_domain = |(variable, domain): (Variable, &VariableDefinition)| {
            let (value, is_whole) = (values[&variable], domain.is_integer() && !matches!(goal, Goal::Relaxation));
            let nearest = if is_whole { value.round() } else { value }.clamp(domain.get_min(), domain.get_max());
            (value - nearest).abs() <= margin(nearest)
        };
        // good_lp keeps each row as `expression <= 0` or `expression == 0`.
        let holds = |row: &Constraint| {
            let excess = row.expression().eval_with(values);
            (if row.is_equality() { excess.abs() } else { excess }) <= margin_of(row.expression())
        };
        self.variables.iter_variables_with_def().all(is_in_domain)
            && self.constraints.iter().all(holds)
            && (values.eval(&self.objective) - objective).abs() <= margin_of(&self.objective)
    }

    /// The least objective that whole values can give, if fractions give no less than `bound`.
    /// All that has a price is whole in some optimum. Frequencies are products of tens and halves, so
    /// prices are multiples of some power of a half.
    pub(super) fn round_up(&self, bound: f64) -> f64 {
        let prices =
            || (&self.objective).linear_coefficients().map(|(_, price)| price).chain([self.objective.constant()]);
        let mut steps = std::iter::successors(Some(1.0), |step| Some(step / 2.0)).take(12);
        match steps.find(|step| prices().all(|price| price % step == 0.0)) {
            // Adding zero turns -0 into 0.
            Some(step) => ((bound - TOLERANCE) / step).ceil() * step + 0.0,
            None => bound - TOLERANCE,
        }
    }
}

/// Without the terms that cancel, which good_lp would pass on to the solver.
fn difference(left: impl IntoAffineExpression, right: impl IntoAffineExpression) -> Expression {
    let all = left.into_expression() - right;
    let mut rest = Expression::from(all.constant());
    all.linear_coefficients()
        .filter(|term| term.1 != 0.0)
        .for_each(|(variable, factor)| rest.add_mul(factor, variable));
    rest
}
