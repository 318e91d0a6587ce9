//! Removes tests whose outcome the `if` just before them has already decided.

use genlab_semantics::{FALSE, TRUE};

use super::{Shaper, yields};
use crate::optimise::cost::region_cost;
use crate::optimise::edit::{Mention, each_inst, each_mention, instantiate};
use crate::{If, Inst, InstKind, Node, Operand, Region, Value};

/// The largest arm that is copied to several places.
const MAX_COPIED: u32 = 2;
/// The most results of an `if` that another joins. Each use in the second is looked up among them.
const MAX_JOINED_RESULTS: usize = 64;

/// Values from after an `if`, and what each is for lanes on one path through it.
type Bindings = Vec<(Value, Operand)>;

/// A condition: an operand as it is, or one instruction on the results of an `if`.
struct Test<'a> {
    condition: Operand,
    definition: Option<&'a Inst>,
}

impl Shaper<'_> {
    /// Joins `if c {..} else {..}` to an `if` on the same condition just before it. All arms must yield.
    pub(super) fn join_previous(&mut self, nodes: &mut [Node], second: &mut If) -> bool {
        let Some(Node::If(first)) = nodes.last_mut() else { return false };
        let arms = [&first.then, &first.otherwise, &second.then, &second.otherwise];
        if self.replaced.resolve(first.condition) != self.replaced.resolve(second.condition)
            || !arms.into_iter().all(yields)
            || first.results.len() > MAX_JOINED_RESULTS
        {
            return false;
        }
        for (arm, next) in [(&mut first.then, &mut second.then), (&mut first.otherwise, &mut second.otherwise)] {
            each_mention(next, &mut |mention| {
                if let Mention::Use(operand) = mention {
                    let used = self.replaced.resolve(*operand);
                    let position = first.results.iter().position(|&result| Operand::Value(result) == used);
                    *operand = position.map_or(used, |position| arm.exit.operands[position]);
                }
            });
            arm.nodes.append(&mut next.nodes);
            arm.exit.operands.append(&mut next.exit.operands);
        }
        first.results.append(&mut second.results);
        self.changed = true;
        true
    }

    /// Moves the arm of `if flag { ..; break }` to where the `if` before it sets the flag.
    /// Returns whether no path is left on which the test can hold.
    pub(super) fn thread_exit(&mut self, nodes: &mut [Node], exit: &mut If) -> bool {
        let condition = self.replaced.resolve(exit.condition);
        let (source, definition) = match nodes {
            [.., Node::If(source)] => (source, None),
            [.., Node::If(source), Node::Inst(inst)]
                if matches!(inst.kind, InstKind::Arith(_)) && Operand::Value(inst.results[0]) == condition =>
            {
                (source, Some(&*inst))
            }
            _ => return false,
        };
        let test = Test { condition, definition };
        let results: Bindings = source.results.iter().map(|&result| (result, Operand::Value(result))).collect();

        let (mut taken, mut undecided) = (0, 0);
        self.each_path(source, &results, &test, &mut |_, _, _, outcome| match outcome {
            Some(holds) => taken += u32::from(holds),
            None => undecided += 1,
        });
        if taken == 0 {
            return false;
        }
        let mut convergent = false;
        each_inst(&exit.then, &mut |inst| convergent |= inst.effects(&self.shader.interface).convergent);
        if convergent || (taken + undecided > 1 && region_cost(&exit.then) > MAX_COPIED) {
            return false;
        }

        self.replaced.apply(&mut exit.then);
        self.each_path(source, &results, &test, &mut |this, arm, mut bindings, outcome| {
            if outcome == Some(true) {
                if let Operand::Value(condition) = condition {
                    bindings.push((condition, Operand::Const(TRUE)));
                }
                let copy = instantiate(this.shader, &exit.then, bindings);
                this.append(arm, &[], copy);
            }
        });
        self.changed = true;
        undecided == 0
    }

    /// Visits the yielding arms of an `if` with the test's outcome there. Where that is open and an
    /// arm ends in another `if`, visits that one's arms instead.
    fn each_path(
        &mut self,
        branch: &mut If,
        outer: &Bindings,
        test: &Test,
        visit: &mut impl FnMut(&mut Self, &mut Region, Bindings, Option<bool>),
    ) {
        for arm in [&mut branch.then, &mut branch.otherwise].into_iter().filter(|arm| yields(arm)) {
            let through = |operand| {
                let position = branch.results.iter().position(|&result| Operand::Value(result) == operand);
                position.map_or(operand, |position| self.replaced.resolve(arm.exit.operands[position]))
            };
            let bindings: Bindings = outer.iter().map(|&(value, operand)| (value, through(operand))).collect();
            match (self.outcome(test, &bindings), arm.nodes.last_mut()) {
                (None, Some(Node::If(inner))) => self.each_path(inner, &bindings, test, visit),
                (outcome, _) => visit(self, arm, bindings, outcome),
            }
        }
    }

    fn outcome(&self, test: &Test, bindings: &Bindings) -> Option<bool> {
        let constant = |operand| {
            let operand = self.replaced.resolve(operand);
            let bound = bindings.iter().find(|&&(value, _)| Operand::Value(value) == operand);
            match bound.map_or(operand, |&(_, bound)| bound) {
                Operand::Const(bits) => Some(bits),
                Operand::Value(_) => None,
            }
        };
        let bits = match test.definition {
            Some(Inst { kind: InstKind::Arith(op), operands, .. }) => {
                let operand = |index: usize| operands.get(index).map_or(Some(0), |&operand| constant(operand));
                op.eval(operand(0)?, operand(1)?, operand(2)?)
            }
            _ => constant(test.condition)?,
        };
        Some(bits != FALSE)
    }
}
