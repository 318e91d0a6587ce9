//! COIN-OR's CBC, as an outside program that reads an LP file and writes a solution file.
//!
//! After a stop CBC still writes values, which may be those of the relaxation. So they are checked
//! against the program, and only a search that ran to its end counts as a proof.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use genlab_model::cpu;
use rustc_hash::FxHashMap;

use super::linear::{Answer, Goal, Kind, Program, Values};
use super::lp_file::LpFile;

/// CBC writes eight digits of each value.
const PRECISION: f64 = 1e-5;

pub(super) fn solve(program: &Program, goal: Goal) -> Result<Option<Answer>, String> {
    let is_relaxed = matches!(goal, Goal::Relaxation);
    let folder = tempfile::tempdir().map_err(|error| format!("cannot make a folder for cbc: {error}"))?;
    fs::write(folder.path().join("model.lp"), LpFile { program, is_relaxed }.to_string())
        .map_err(|error| format!("cannot write the model for cbc: {error}"))?;
    let mut command = Command::new("cbc");
    command.current_dir(folder.path()).stdin(Stdio::null()).arg("model.lp");
    if let Goal::Integers { nodes, .. } = goal {
        command.args(["maxNodes", &nodes.min(i32::MAX as u64).to_string()]);
    }
    let log = folder.path().join("log.txt");
    command.stdout(File::create(&log).map_err(|error| format!("cannot make a log for cbc: {error}"))?);
    command.stderr(Stdio::null()).args(["solve", "solution", "answer.txt"]);
    let status = command.spawn().and_then(cpu::wait).map_err(|error| {
        format!("cannot run `cbc`: {error}; install it (Debian's package is coinor-cbc), or use solver=microlp")
    })?;
    match fs::read_to_string(folder.path().join("answer.txt")) {
        Ok(text) if status.success() => read(program, &text, is_relaxed),
        _ => {
            let log = fs::read_to_string(log).unwrap_or_default();
            Err(format!("cbc gave no solution file ({status}): {}", log.trim().lines().last().unwrap_or("")))
        }
    }
}

/// The first line is the status. Each other has a column's number, name, value and price.
pub(super) fn read(program: &Program, text: &str, is_relaxed: bool) -> Result<Option<Answer>, String> {
    let mut lines = text.lines();
    let optimum = lines.next().and_then(|status| status.strip_prefix("Optimal - objective value"));
    let by_name: FxHashMap<&str, _> = program.variables.iter().map(|(var, info)| (info.name.as_str(), var)).collect();
    let number = |word: &str| word.trim().parse::<f64>().map_err(|_| format!("cbc wrote `{word}` for a number"));
    let mut values = Values::new();
    for line in lines {
        if let [.., name, value, _] = line.split_whitespace().collect::<Vec<_>>()[..]
            && let Some(&var) = by_name.get(name)
        {
            values[var] = number(value)?;
        }
    }
    let objective = program.variables.iter().fold(program.offset, |sum, (var, info)| sum + info.price * values[var]);
    match (is_solution(program, &values, is_relaxed), optimum) {
        (true, Some(optimum)) => Ok(Some(Answer { values, objective: number(optimum)?, is_optimal: true })),
        (true, None) => Ok(Some(Answer { values, objective, is_optimal: false })),
        (false, Some(_)) => Err("cbc calls an answer optimal that breaks the model's constraints".to_owned()),
        (false, None) => Ok(None),
    }
}

fn is_solution(program: &Program, values: &Values, is_relaxed: bool) -> bool {
    let mut binaries = program.variables.iter().filter(|(_, info)| info.kind == Kind::Binary && !is_relaxed);
    binaries.all(|(var, _)| values[var].abs().min((values[var] - 1.0).abs()) < PRECISION)
        && program.constraints.iter().all(|constraint| {
            let spare = constraint.terms.iter().fold(-constraint.limit, |sum, &(var, by)| sum + by * values[var]);
            spare > -PRECISION && (spare < PRECISION || !constraint.is_exact)
        })
}
