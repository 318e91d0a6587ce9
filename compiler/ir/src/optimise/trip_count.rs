//! Finds the iteration by which a loop has ended.
//!
//! It runs the part of the body that depends on constants alone, so any kind of counter will do.

use genlab_semantics::{FALSE, Op, TRUE};
use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::each_inst;
use super::simplify::{Facts, Findings};
use crate::{ExitKind, Inst, InstKind, Loop, Node, Operand, Region, Value};

/// Where a loop is certain to have ended.
pub struct End {
    /// How many times the whole body runs before that.
    pub iterations: u32,
    /// The position in the body of the `if` that breaks.
    pub position: usize,
}

/// Whether it repeats only from the end of its body.
pub fn has_one_continue(repeat: &Loop) -> bool {
    let body = &repeat.body;
    body.exit.kind == ExitKind::Continue && !body.nodes.iter().any(|node| node.has_exit(ExitKind::Continue))
}

/// The end of a loop with one `continue`, if it comes within `limit` iterations. A counter may be compared
/// with a value of which `findings` know only a bound.
pub fn find_end(repeat: &Loop, limit: u32, findings: &Findings) -> Option<End> {
    let mut iteration = Iteration { known: FxHashMap::default(), findings };
    let mut params: Vec<Option<u32>> = repeat.initial.iter().map(|&initial| iteration.constant(initial)).collect();
    for iterations in 0..=limit {
        if params.iter().all(Option::is_none) {
            break;
        }
        iteration.known.extend(repeat.params.iter().copied().zip(params));
        for (position, node) in repeat.body.nodes.iter().enumerate() {
            match node {
                Node::Inst(inst @ Inst { kind: InstKind::Arith(op), .. }) => {
                    iteration.known.insert(inst.results[0], iteration.evaluate(*op, inst));
                }
                Node::If(branch)
                    if branch.then.exit.kind == ExitKind::Break
                        && iteration.constant(branch.condition) == Some(TRUE) =>
                {
                    return Some(End { iterations, position });
                }
                _ => {}
            }
        }
        params = repeat.body.exit.operands.iter().map(|&next| iteration.constant(next)).collect();
    }
    None
}

struct Iteration<'a> {
    /// Its values, where they are constant.
    known: FxHashMap<Value, Option<u32>>,
    findings: &'a Findings,
}

impl Iteration<'_> {
    fn constant(&self, operand: Operand) -> Option<u32> {
        match operand {
            Operand::Value(value) => self.known.get(&value).copied().flatten(),
            Operand::Const(bits) => Some(bits),
        }
    }

    fn evaluate(&self, op: Op, inst: &Inst) -> Option<u32> {
        let operand = |index: usize| inst.operands.get(index).map_or(Some(0), |&operand| self.constant(operand));
        match (op, [0, 1, 2].map(operand)) {
            (_, [Some(a), Some(b), Some(c)]) => Some(op.eval(a, b, c)),
            (Op::And, [a, b, _]) if [a, b].contains(&Some(FALSE)) => Some(FALSE),
            (Op::Or, [a, b, _]) if [a, b].contains(&Some(TRUE)) => Some(TRUE),
            (_, [a, b, _]) => {
                let &[left, right] = self.findings.compared.get(&inst.results[0])?;
                Facts::decide(op, a.map_or(left, Facts::exactly), b.map_or(right, Facts::exactly))
            }
        }
    }
}

/// The values in a loop that its counters, the parameters that start as constants, can decide. They may
/// draw on the values in `given` too.
pub fn counted_values(repeat: &Loop, given: &FxHashSet<Operand>) -> FxHashSet<Operand> {
    let counters = repeat.params.iter().zip(&repeat.initial).filter(|(_, first)| matches!(first, Operand::Const(_)));
    let mut counted: FxHashSet<Operand> = counters.map(|(&param, _)| Operand::Value(param)).collect();
    each_inst(&repeat.body, &mut |inst| {
        let is_known =
            |operand| matches!(operand, &Operand::Const(_)) || counted.contains(operand) || given.contains(operand);
        let counts = matches!(inst.kind, InstKind::Arith(_)) && inst.operands.iter().all(is_known);
        if counts && !given.contains(&Operand::Value(inst.results[0])) {
            counted.insert(Operand::Value(inst.results[0]));
        }
    });
    counted
}

/// Whether the counters alone can make lanes break, perhaps as one of several reasons.
pub fn has_counted_exit(body: &Region, counted: &FxHashSet<Operand>) -> bool {
    let mut partly_counted = FxHashSet::default();
    body.nodes.iter().any(|node| {
        let decides = |operand| counted.contains(operand) || partly_counted.contains(operand);
        match node {
            Node::If(branch) => branch.then.exit.kind == ExitKind::Break && decides(&branch.condition),
            Node::Inst(Inst { kind: InstKind::Arith(Op::And | Op::Or | Op::Not), operands, results, .. }) => {
                if operands.iter().any(decides) {
                    partly_counted.insert(Operand::Value(results[0]));
                }
                false
            }
            _ => false,
        }
    })
}
