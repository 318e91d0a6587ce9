//! Builds arithmetic: folds it, tries the rules of its family, and else reuses or appends an instruction.

use genlab_semantics::Op;

use super::facts::Facts;
use super::state::{Expression, Simplifier, UNUSED, ValueInfo};
use crate::Operand::{self, Const};
use crate::optimise::edit::arith;
use crate::{Inst, Node, Value};

/// How many rules may be applied within each other. Some would follow a chain of any length.
const MAX_RULE_DEPTH: u32 = 12;

impl Simplifier<'_> {
    /// The simplest operand that equals an expression. If it takes a new instruction, that defines `name`.
    pub(super) fn build(&mut self, (op, mut operands): Expression, name: Option<Value>) -> Operand {
        if let [Const(a), Const(b), Const(c)] = operands {
            return Const(op.eval(a, b, c));
        }
        let commutes = op.is_commutative();
        if commutes && matches!(operands[0], Const(_)) {
            operands.swap(0, 1);
        }
        let facts = Facts::of(op, operands.map(|operand| self.facts(operand)));
        if let Some(constant) = facts.constant() {
            return Const(constant);
        }
        let [a, b, c] = operands;
        let swappable = commutes && !matches!(b, Const(_));
        if self.rule_depth < MAX_RULE_DEPTH {
            self.rule_depth += 1;
            let simpler = self.rewrite(op, a, b, c).or_else(|| swappable.then(|| self.rewrite(op, b, a, c))?);
            self.rule_depth -= 1;
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
        let key = ((op, if commutes && b < a { [b, a, c] } else { operands }), self.float_mode);
        if let Some(&earlier) = self.expressions.get(&key)
            && self.is_visible(Operand::Value(earlier))
        {
            return self.resolve(Operand::Value(earlier));
        }
        let facts = if op == Op::ISub { self.remainder_facts(a, b).unwrap_or(facts) } else { facts };
        let result = name.unwrap_or_else(|| self.shader.new_value());
        self.expressions.insert(key, result);
        if matches!(op, Op::ULt | Op::UGe | Op::SLt | Op::SGe) {
            self.compared.insert(result, [self.facts(a), self.facts(b)]);
        }
        self.values[result] =
            ValueInfo { definition: Some((op, operands)), float_mode: self.float_mode, facts, scope: self.scope };
        let inst = arith(op, &operands[..op.arity()], result);
        self.nodes.push(Node::Inst(Inst { float_mode: self.float_mode, line: self.line, ..inst }));
        Operand::Value(result)
    }

    /// Applies the first rule that fits. Commutative operations come here in both orders, unless one
    /// operand is a constant, which then is `b`.
    fn rewrite(&mut self, op: Op, a: Operand, b: Operand, c: Operand) -> Option<Operand> {
        use Op::*;
        if let Some(chosen) = self.fold_into_select(op, a, b) {
            return Some(chosen);
        }
        match op {
            INeg | IAbs | IAdd | ISub | IMul | UMulHigh | UMin | UMax | SMin | SMax => self.integer_rule(op, a, b),
            UDiv | URem | SDiv | SRem => self.division_rule(op, a, b),
            Not | And | Or | Xor | Shl | Shr | Sar => self.bit_rule(op, a, b),
            IEq | INe | ULt | UGe | SLt | SGe | FEq | FNe | FLt | FGe => self.comparison_rule(op, a, b),
            Select => self.select_rule(a, b, c),
            _ => self.float_rule(op, a, b, c),
        }
    }

    pub(super) fn unary(&mut self, op: Op, a: Operand) -> Operand {
        self.build((op, [a, UNUSED, UNUSED]), None)
    }

    pub(super) fn binary(&mut self, op: Op, a: Operand, b: Operand) -> Operand {
        self.build((op, [a, b, UNUSED]), None)
    }

    pub(super) fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        self.build((Op::Select, [condition, then, otherwise]), None)
    }
}
