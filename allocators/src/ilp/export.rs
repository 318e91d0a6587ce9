//! A program in the LP format of CPLEX, which CBC, HiGHS, GLPK, SCIP and Gurobi also read.
//!
//! `lp-solvers` writes it. good_lp's own way there would strip the numbers from the names, and the
//! constant from the objective.

use std::cmp::Ordering;

use good_lp::{Expression, IntoAffineExpression};
use lp_solvers::lp_format::{Constraint, LpObjective, LpProblem};
use lp_solvers::problem::{Problem, StrExpression, Variable};
use rustc_hash::FxHashMap;

use super::program::Program;

/// Some readers limit the length of a line.
const TERMS_PER_LINE: usize = 6;

pub(super) fn lp_text(program: &Program) -> String {
    let declared = || program.variables.iter_variables_with_def();
    let columns: FxHashMap<_, _> =
        declared().enumerate().map(|(column, (variable, domain))| (variable, (column, domain.get_name()))).collect();
    // Readers differ on constants and on empty sums, so the variable `one` stands in every such place.
    let text = |sum: &Expression, constant: f64| {
        let mut terms: Vec<_> =
            sum.linear_coefficients().map(|(variable, factor)| (columns[&variable], factor)).collect();
        terms.sort_by_key(|&(column, _)| column);
        let mut words: Vec<_> = terms.into_iter().map(|((_, name), factor)| format!("{factor:+} {name}")).collect();
        if constant != 0.0 || words.is_empty() {
            words.push(format!("{constant:+} one"));
        }
        StrExpression(words.chunks(TERMS_PER_LINE).map(|line| line.join(" ")).collect::<Vec<_>>().join("\n    "))
    };
    // good_lp keeps an inequality as `expression <= 0`, which reads better the way that it was stated.
    let rows = program.constraints.iter().map(|row| {
        let (sum, operator) = match row.is_equality() {
            true => (row.expression().clone(), Ordering::Equal),
            false => (-row.expression().clone(), Ordering::Greater),
        };
        // Negating would make a limit of -0, and the file would show its sign.
        Constraint { lhs: text(&sum, 0.0), operator, rhs: 0.0 - sum.constant() }
    });
    let variables = declared().map(|(_, domain)| Variable {
        name: domain.get_name().to_owned(),
        is_integer: domain.is_integer(),
        lower_bound: domain.get_min(),
        upper_bound: domain.get_max(),
    });
    let one = Variable { name: "one".to_owned(), is_integer: false, lower_bound: 1.0, upper_bound: 1.0 };
    let defines_one = Constraint { lhs: StrExpression("one".to_owned()), operator: Ordering::Equal, rhs: 1.0 };
    let problem = Problem {
        name: "genlab's ilp".to_owned(),
        sense: LpObjective::Minimize,
        objective: text(&program.objective, program.objective.constant()),
        variables: variables.chain([one]).collect(),
        constraints: rows.chain([defines_one]).collect(),
    };
    problem.display_lp().to_string()
}
