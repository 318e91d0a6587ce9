//! The solvers. Both are limited by nodes and never by time, so that results repeat.

use cranelift_entity::PrimaryMap;
use genlab_model::strategy::AllocationError;
use microlp::{ComparisonOp, OptimizationDirection, SolveOptions};

use super::cbc;
use super::linear::{Answer, Goal, Kind, Program, Values, Var};

#[derive(Clone, Copy)]
pub(super) enum Solver {
    Microlp,
    Cbc,
}

impl Solver {
    /// There is no answer if the nodes run out first, or the solver gives up on the numbers.
    pub(super) fn solve(self, program: &Program, goal: Goal) -> Result<Option<Answer>, AllocationError> {
        match self {
            _ if program.variables.is_empty() => {
                Ok(Some(Answer { values: Values::new(), objective: program.offset, is_optimal: true }))
            }
            Solver::Microlp => Ok(microlp(program, goal)),
            Solver::Cbc => cbc::solve(program, goal).map_err(AllocationError::Failed),
        }
    }

    /// The optimum of the relaxation.
    pub(super) fn relax(self, program: &Program) -> Result<Option<Answer>, AllocationError> {
        Ok(self.solve(program, Goal::Relaxation)?.filter(|answer| answer.is_optimal))
    }
}

fn microlp(program: &Program, goal: Goal) -> Option<Answer> {
    let mut problem = microlp::Problem::new(OptimizationDirection::Minimize);
    let columns = program.variables.values().map(|info| match (info.kind, goal) {
        (Kind::Real, _) => problem.add_var(info.price, (0.0, f64::INFINITY)),
        (Kind::Binary, Goal::Relaxation) => problem.add_var(info.price, (0.0, 1.0)),
        (Kind::Binary, Goal::Integers { .. }) => problem.add_binary_var(info.price),
    });
    let columns: PrimaryMap<Var, microlp::Variable> = columns.collect();
    let translate = |&(var, number): &(Var, f64)| (columns[var], number);
    for constraint in &program.constraints {
        let comparison = if constraint.is_exact { ComparisonOp::Eq } else { ComparisonOp::Ge };
        problem.add_constraint(constraint.terms.iter().map(translate), comparison, constraint.limit);
    }
    let mut options = SolveOptions::default();
    if let Goal::Integers { nodes, start } = goal {
        options.node_limit = Some(nodes);
        options.warm_start = (!start.is_empty()).then(|| start.iter().map(translate).collect());
    }
    let outcome = problem.solve_with(options).ok()?;
    let solution = outcome.solution()?;
    let mut values = Values::new();
    columns.iter().for_each(|(var, &column)| values[var] = solution.var_value(column));
    Some(Answer { values, objective: solution.objective() + program.offset, is_optimal: outcome.is_optimal() })
}
