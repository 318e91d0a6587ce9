//! Removes branches around a few pure instructions, which are cheaper to run for every lane.
//!
//! A `demote` among them goes too, since it can take the branch's condition into its own.

use genlab_semantics::Op;

use super::{Shaper, is_empty};
use crate::optimise::cost::speculation_cost;
use crate::optimise::edit::{arith, push_arith};
use crate::{ExitKind, If, Inst, InstKind, Node, Operand};

fn is_demote(node: &Node) -> bool {
    matches!(node, Node::Inst(Inst { kind: InstKind::Demote, .. }))
}

impl Shaper<'_> {
    fn is_cheap<'n>(&self, nodes: impl IntoIterator<Item = &'n Node>) -> bool {
        let spend = |left: u32, node| left.checked_sub(speculation_cost(node, &self.shader.interface)?);
        nodes.into_iter().try_fold(self.options.select_cost, spend).is_some()
    }

    /// Appends both arms of an `if` and selects its results, if they are cheap. Both must yield.
    pub(super) fn convert_to_selects(&mut self, nodes: &mut Vec<Node>, branch: &mut If) -> bool {
        if !self.is_cheap(branch.then.nodes.iter().chain(&branch.otherwise.nodes).filter(|node| !is_demote(node))) {
            return false;
        }
        self.lift(nodes, &mut branch.then.nodes, branch.condition, true);
        self.lift(nodes, &mut branch.otherwise.nodes, branch.condition, false);
        for (index, &result) in branch.results.iter().enumerate() {
            let [then, otherwise] = [&branch.then, &branch.otherwise].map(|arm| arm.exit.operands[index]);
            nodes.push(Node::Inst(arith(Op::Select, &[branch.condition, then, otherwise], result)));
        }
        self.changed = true;
        true
    }

    /// Turns `if c { demote d; break }` into `demote c & d; if c { break }`.
    pub(super) fn lift_demote(&mut self, nodes: &mut Vec<Node>, branch: &mut If) {
        if matches!(&branch.then.nodes[..], [only] if is_demote(only)) {
            self.lift(nodes, &mut branch.then.nodes, branch.condition, true);
            self.changed = true;
        }
    }

    /// Moves the nodes of the arm that runs where `condition` has the given truth out of their `if`.
    fn lift(&mut self, nodes: &mut Vec<Node>, arm: &mut Vec<Node>, condition: Operand, holds: bool) {
        for mut node in arm.drain(..) {
            if let Node::Inst(Inst { kind: InstKind::Demote, operands, .. }) = &mut node {
                let guard = if holds { condition } else { push_arith(self.shader, nodes, Op::Not, &[condition]) };
                operands[0] = push_arith(self.shader, nodes, Op::And, &[guard, operands[0]]);
            }
            nodes.push(node);
        }
    }

    /// Turns `if a { cheap; if b { x } }` into `cheap; if a & b { x }`.
    pub(super) fn join_nested_conditions(&mut self, nodes: &mut Vec<Node>, outer: &mut If) {
        let Some((Node::If(inner), before)) = outer.then.nodes.split_last() else { return };
        if !is_empty(&outer.otherwise) || !is_empty(&inner.otherwise) || !self.is_cheap(before) {
            return;
        }
        // Lanes that fail either test must end up with the same results.
        let inner_position = |operand| inner.results.iter().position(|&result| Operand::Value(result) == operand);
        let agree = outer.then.exit.operands.iter().zip(&outer.otherwise.exit.operands).all(|(&taken, &skipped)| {
            let taken = self.replaced.resolve(taken);
            let half_taken = inner_position(taken).map_or(taken, |index| inner.otherwise.exit.operands[index]);
            self.replaced.resolve(half_taken) == self.replaced.resolve(skipped)
        });
        if !agree {
            return;
        }
        let Some(Node::If(inner)) = outer.then.nodes.pop() else { unreachable!("matched above") };
        nodes.append(&mut outer.then.nodes);
        outer.condition = push_arith(self.shader, nodes, Op::And, &[outer.condition, inner.condition]);
        outer.then.nodes = inner.then.nodes;
        match inner.then.exit.kind {
            ExitKind::Yield => self.replaced.set_all(&inner.results, &inner.then.exit.operands),
            ExitKind::Break | ExitKind::Continue => outer.then.exit = inner.then.exit,
        }
        self.changed = true;
    }
}
