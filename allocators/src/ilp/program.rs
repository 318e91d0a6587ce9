//! Solves the model for some gaps as an integer linear program, while all others stay as they are.
//!
//! A variable is 1 if its gap is dropped. Keeping everything then costs nothing, and the dual simplex
//! method can start there.

use good_lp::{
    Expression, ProblemVariables, Solution, SolverModel, Variable, VariableDefinition, constraint, microlp, variable,
};
use rustc_hash::FxHashMap;

use super::capacity::Row;
use super::costs::{Cost, Term};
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

/// How much of each gap the linear relaxation drops, and its objective, which is a lower bound.
pub(super) fn relax(gaps: &[Gap], rows: &[Row], costs: &[&Cost], choice: &Choice) -> Option<(Vec<f64>, f64)> {
    let program = Program::new(gaps, &variable().clamp(0, 1), rows, costs, choice);
    let model = program.variables.minimise(&program.objective).using(microlp);
    let solution = model.with_all(program.rows).solve().ok()?;
    Some((gaps.iter().map(|gap| solution.value(program.dropped[gap])).collect(), solution.eval(&program.objective)))
}

/// Minimises `costs` over `gaps`, starting from `choice`, which must satisfy `rows`.
pub(super) fn solve(gaps: &[Gap], rows: &[Row], costs: &[&Cost], choice: &Choice, nodes: u64) -> Outcome {
    let program = Program::new(gaps, &variable().binary(), rows, costs, choice);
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
    fn new(gaps: &[Gap], domain: &VariableDefinition, rows: &[Row], costs: &[&Cost], choice: &Choice) -> Self {
        let mut this = Program::default();
        this.dropped = gaps.iter().map(|&gap| (gap, this.variables.add(domain.clone()))).collect();
        costs.iter().for_each(|cost| this.add_cost(cost, choice));
        for row in rows {
            let dropped: Expression = row.gaps.iter().map(|gap| this.dropped[gap]).sum();
            this.rows.push(constraint!(dropped >= row.excess));
        }
        this
    }

    /// A sum that is 1 if a term is due and otherwise at most 0, and how many variables it has.
    /// There is none if the gaps that stay as they are rule the term out.
    fn condition(&self, term: &Term, choice: &Choice) -> Option<(Expression, usize)> {
        term.when.iter().try_fold((Expression::from(1), 0), |(sum, count), &(gap, kept)| match self.dropped.get(&gap) {
            Some(&dropped) => Some((if kept { sum - dropped } else { sum + dropped - 1 }, count + 1)),
            None => (choice[gap] == kept).then_some((sum, count)),
        })
    }

    fn add_cost(&mut self, cost: &Cost, choice: &Choice) {
        let cases = |terms: &[Term]| terms.iter().filter_map(|term| self.condition(term, choice)).collect::<Vec<_>>();
        let sites = cost.sites().map(|terms| (terms[0].price, cases(terms))).filter(|(_, cases)| !cases.is_empty());
        let (certain, open): (Vec<_>, Vec<_>) =
            sites.partition(|(_, cases)| cases.iter().any(|&(_, count)| count == 0));
        let sunk = certain.iter().fold(0.0, |sum, (price, _)| sum + price).min(cost.cap);
        self.objective += sunk;
        let cap = cost.cap - sunk;
        if cap <= 0.0 {
            return;
        }
        let is_capped = open.iter().map(|&(price, _)| price.min(cap)).sum::<f64>() > cap;
        let at_definition = if is_capped { self.priced(cap).into() } else { Expression::default() };
        let mut anywhere = at_definition.clone();
        for (price, cases) in open {
            if let (false, [(due, 1)]) = (is_capped, cases.as_slice()) {
                self.objective.add_mul(price.min(cap), due);
                continue;
            }
            let here =
                if is_capped && price >= cap { Expression::default() } else { self.priced(price.min(cap)).into() };
            anywhere += &here;
            let paid = here + &at_definition;
            self.rows.extend(cases.into_iter().map(|(due, _)| constraint!(paid.clone() >= due)));
        }
        if is_capped && certain.is_empty() && !cost.witnesses.is_empty() {
            let spilled = self.priced(0.0);
            self.rows.push(constraint!(anywhere >= spilled));
            let mut witnesses: Vec<_> = cost.witnesses.iter().filter_map(|term| self.condition(term, choice)).collect();
            witnesses.retain(|&(_, count)| count > 0);
            self.rows.extend(witnesses.into_iter().map(|(due, _)| constraint!(spilled >= due)));
        }
    }

    /// It need not be an integer: once the gaps are chosen, its best value is one.
    fn priced(&mut self, price: f64) -> Variable {
        let paid = self.variables.add(variable().clamp(0, 1));
        self.objective += price * paid;
        paid
    }
}
