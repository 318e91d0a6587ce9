//! COIN-OR's CBC, as the program `cbc`. good_lp's back end `lp-solvers` writes its input and reads its values.
//!
//! It is started here, since that back end has no node limit and would lose its CPU time. And good_lp calls every
//! solution optimal, even after a stop, so the proof and the exact objective come from the solution file's first line.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use genlab_model::cpu;
use good_lp::solvers::lp_solvers::{CbcSolver, Solution, SolverProgram, SolverTrait, SolverWithSolutionParsing};
use good_lp::{IntoAffineExpression, LpSolver, ResolutionError, SolverModel};
use lp_solvers::lp_format::LpProblem;

use super::program::{Answer, Goal, Program};

const SOLUTION: &str = "solution.txt";

/// The values are not checked yet.
pub(super) fn solve(program: &Program, goal: Goal) -> Result<Option<Answer>, String> {
    let folder = tempfile::tempdir().map_err(|error| format!("cannot make a folder for cbc: {error}"))?;
    let nodes = if let Goal::Integers { nodes, .. } = goal { nodes } else { u64::MAX };
    let cbc = Cbc { nodes: i32::try_from(nodes).unwrap_or(i32::MAX), folder: folder.path() };
    let found = match program.using(LpSolver(cbc), goal).solve() {
        Ok(solution) => program.answer(&solution, false),
        Err(ResolutionError::Str(why)) => return Err(why),
        Err(_) => return Ok(None),
    };
    let text = fs::read_to_string(folder.path().join(SOLUTION));
    Ok(Some(match proven_optimum(&text.map_err(|error| format!("cannot read cbc's solution: {error}"))?) {
        Some(optimum) => Answer { objective: optimum + program.objective.constant(), is_optimal: true, ..found },
        None => found,
    }))
}

/// There is none unless the search ran to its end.
pub(super) fn proven_optimum(solution_file: &str) -> Option<f64> {
    solution_file.lines().next()?.strip_prefix("Optimal - objective value")?.trim().parse().ok()
}

#[derive(Clone)]
struct Cbc<'a> {
    nodes: i32,
    folder: &'a Path,
}

impl SolverTrait for Cbc<'_> {
    fn run<'a, P: LpProblem<'a>>(&self, problem: &'a P) -> Result<Solution, String> {
        let (driver, solution, log) = (CbcSolver::new(), self.folder.join(SOLUTION), self.folder.join("log.txt"));
        let input = problem.to_tmp_file().map_err(|error| format!("cannot write the model for cbc: {error}"))?;
        let mut arguments = driver.arguments(input.path(), &solution);
        // CBC acts on its arguments in order, so the limit goes between the model and `solve`.
        arguments.splice(1..1, ["maxNodes".into(), self.nodes.to_string().into()]);
        let mut command = Command::new("cbc");
        command.args(arguments).stdin(Stdio::null()).stderr(Stdio::null());
        command.stdout(File::create(&log).map_err(|error| format!("cannot make a log for cbc: {error}"))?);
        let status = command.spawn().and_then(cpu::wait).map_err(|error| {
            format!("cannot run `cbc`: {error}; install it (Debian's package is coinor-cbc), or use solver=microlp")
        })?;
        if !status.success() || !solution.exists() {
            let log = fs::read_to_string(log).unwrap_or_default();
            return Err(format!("cbc gave no solution file ({status}): {}", log.trim().lines().last().unwrap_or("")));
        }
        driver
            .read_solution_from_path(&solution, Some(problem))
            .map_err(|why| format!("cannot read cbc's solution: {why}"))
    }
}
