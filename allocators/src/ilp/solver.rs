//! The back ends of good_lp. All are limited by nodes and never by time, so that results repeat.

use genlab_model::strategy::AllocationError;
use good_lp::IntoAffineExpression;
use microlp::{OptimizationDirection, SolveOptions};
use rustc_hash::FxHashMap;

use super::cbc;
use super::program::{Answer, Goal, Program, Values};

#[derive(Clone, Copy)]
pub(super) enum Solver {
    Microlp,
    Cbc,
    #[cfg(feature = "highs")]
    Highs,
}

impl Solver {
    /// Those of this build.
    pub(super) const NAMES: &[&str] = &[
        "microlp",
        "cbc",
        #[cfg(feature = "highs")]
        "highs",
    ];

    pub(super) fn named(name: &str) -> Self {
        match name {
            "cbc" => Solver::Cbc,
            #[cfg(feature = "highs")]
            "highs" => Solver::Highs,
            _ => Solver::Microlp,
        }
    }

    /// There is no answer if the nodes run out first, or the solver gives up on the numbers.
    pub(super) fn solve(self, program: &Program, goal: Goal) -> Result<Option<Answer>, AllocationError> {
        // Back ends differ on a program with no variable, and on a row with none, which can only be false.
        if program.variables.is_empty() {
            return Ok(Some(Answer {
                values: Values::new(),
                objective: program.objective.constant(),
                is_optimal: true,
            }));
        }
        if program.constraints.iter().any(|row| row.expression().linear_coefficients().next().is_none()) {
            return Ok(None);
        }
        match self {
            // It checks each of its answers itself.
            Solver::Microlp => Ok(microlp(program, goal)),
            Solver::Cbc => checked("cbc", program, goal, cbc::solve(program, goal).map_err(AllocationError::Failed)?),
            #[cfg(feature = "highs")]
            Solver::Highs => checked("HiGHS", program, goal, highs(program, goal)?),
        }
    }

    /// The optimum of the relaxation.
    pub(super) fn relax(self, program: &Program) -> Result<Option<Answer>, AllocationError> {
        Ok(self.solve(program, Goal::Relaxation)?.filter(|answer| answer.is_optimal))
    }
}

/// A solver that stops early may leave the values of a relaxation, which are no answer. A false optimum is a fault.
pub(super) fn checked(
    solver: &str,
    program: &Program,
    goal: Goal,
    answer: Option<Answer>,
) -> Result<Option<Answer>, AllocationError> {
    match answer {
        Some(answer) if program.accepts(&answer, goal) => Ok(Some(answer)),
        Some(Answer { is_optimal: true, .. }) => Err(AllocationError::Failed(format!(
            "{solver} calls an answer optimal that breaks the model's constraints, or has another cost"
        ))),
        _ => Ok(None),
    }
}

/// good_lp has no node limit, so the model that it builds is solved with microlp's own options.
fn microlp(program: &Program, goal: Goal) -> Option<Answer> {
    let mut options = SolveOptions::default();
    if let Goal::Integers { nodes, warm_start } = goal {
        // good_lp hides microlp's handles. They are positions, so those of any problem of this size will do.
        let mut blank = microlp::Problem::new(OptimizationDirection::Minimize);
        let variables = program.variables.iter_variables_with_def();
        let columns: FxHashMap<_, _> =
            variables.map(|(variable, _)| (variable, blank.add_var(0.0, (0.0, 0.0)))).collect();
        let start = warm_start.iter().map(|(variable, value)| (columns[variable], *value));
        options.node_limit = Some(nodes);
        options.warm_start = (!warm_start.is_empty()).then(|| start.collect());
    }
    let outcome = program.using(good_lp::microlp, goal).as_inner().solve_with(options).ok()?;
    let solution = outcome.solution()?;
    Some(Answer {
        values: program.values(solution.iter().map(|(_, value)| value)),
        objective: solution.objective() + program.objective.constant(),
        is_optimal: outcome.is_optimal(),
    })
}

/// It gets no warm start, since good_lp would complete that with zeros, which pay for no store.
#[cfg(feature = "highs")]
fn highs(program: &Program, goal: Goal) -> Result<Option<Answer>, AllocationError> {
    use good_lp::{ResolutionError, SolutionStatus, SolverModel};

    // By default it calls a solution optimal that is within 0.01% of its bound.
    let mut model = program.using(good_lp::highs, goal).set_threads(1).set_option("mip_rel_gap", 0.0);
    if let Goal::Integers { nodes, .. } = goal {
        model = model.set_option("mip_max_nodes", i32::try_from(nodes).unwrap_or(i32::MAX));
    }
    match model.solve() {
        // good_lp calls every stop a time limit, and even a gap of rounding errors a gap limit.
        Ok(solution) => {
            let is_optimal = !matches!(good_lp::Solution::status(&solution), SolutionStatus::TimeLimit);
            Ok(Some(program.answer(&solution, is_optimal)))
        }
        Err(ResolutionError::Str(why)) => Err(AllocationError::Failed(why)),
        Err(_) => Ok(None),
    }
}
