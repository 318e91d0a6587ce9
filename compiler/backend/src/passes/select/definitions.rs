//! Lets the user of an IR value look through it: what computes it, and what else reads it.

use cranelift_entity::SecondaryMap;
use genlab_ir::semantics::{DoubleOp, Op};
use genlab_ir::{self as ir, InstKind, Node, Operand, Region, Shader};

/// What defines each IR value, and how it is used.
pub(super) struct Definitions<'a>(SecondaryMap<ir::Value, Definition<'a>>);

#[derive(Clone, Default)]
struct Definition<'a> {
    arithmetic: Option<(Op, &'a [Operand])>,
    /// The negation or absolute value of a double, of which this is the high dword.
    sign_change: Option<&'a ir::Inst>,
    /// Tells apart the runs of code without a branch in them, for the results of arithmetic.
    run: u32,
    uses: u32,
    /// Its uses as the condition of a branch or a select.
    tests: u32,
    /// Its uses as the operand of a saturation.
    saturations: u32,
}

impl<'a> Definitions<'a> {
    pub(super) fn of(shader: &'a Shader) -> Self {
        let mut this = Definitions(SecondaryMap::with_capacity(shader.value_count as usize));
        this.scan(&shader.body, &mut 0);
        this
    }

    fn scan(&mut self, region: &'a Region, run: &mut u32) {
        *run += 1;
        for node in &region.nodes {
            match node {
                Node::Inst(inst) => {
                    self.count(&inst.operands, |definition| &mut definition.uses);
                    if let InstKind::Double(DoubleOp::Neg | DoubleOp::Abs) = inst.kind {
                        self.0[inst.results[1]].sign_change = Some(inst);
                    }
                    let InstKind::Arith(op) = inst.kind else { continue };
                    self.0[inst.results[0]].arithmetic = Some((op, &inst.operands));
                    self.0[inst.results[0]].run = *run;
                    match op {
                        Op::Select => self.count(&inst.operands[..1], |definition| &mut definition.tests),
                        Op::FSat => self.count(&inst.operands, |definition| &mut definition.saturations),
                        _ => {}
                    }
                }
                Node::If(branch) => {
                    self.count(&[branch.condition], |definition| &mut definition.uses);
                    self.count(&[branch.condition], |definition| &mut definition.tests);
                    self.scan(&branch.then, run);
                    self.scan(&branch.otherwise, run);
                }
                Node::Loop(repeat) => {
                    self.count(&repeat.initial, |definition| &mut definition.uses);
                    self.scan(&repeat.body, run);
                }
            }
        }
        self.count(&region.exit.operands, |definition| &mut definition.uses);
        *run += 1;
    }

    fn count(&mut self, operands: &[Operand], counter: for<'b> fn(&'b mut Definition<'a>) -> &'b mut u32) {
        for &operand in operands {
            if let Operand::Value(value) = operand {
                *counter(&mut self.0[value]) += 1;
            }
        }
    }

    fn get(&self, operand: Operand) -> Option<&Definition<'a>> {
        if let Operand::Value(value) = operand { Some(&self.0[value]) } else { None }
    }

    /// The operation that gives an operand, unless its first operand is a constant, which can take
    /// neither modifiers nor regions.
    pub(super) fn arithmetic(&self, operand: Operand) -> Option<(Op, &'a [Operand])> {
        self.operation(operand).filter(|(_, operands)| matches!(operands[0], Operand::Value(_)))
    }

    /// Likewise, whatever its operands.
    pub(super) fn operation(&self, operand: Operand) -> Option<(Op, &'a [Operand])> {
        self.get(operand)?.arithmetic
    }

    /// The [`Self::arithmetic`] of an operand with one use, if the instruction that gives `result` can do that work
    /// without moving it past a branch.
    pub(super) fn absorbed(&self, operand: Operand, result: Operand) -> Option<(Op, &'a [Operand])> {
        let (own, user) = (self.get(operand)?, self.get(result)?);
        self.arithmetic(operand).filter(|_| own.uses == 1 && own.run == user.run)
    }

    /// The negation or absolute value that gives a double, and its operand.
    pub(super) fn sign_change(&self, [low, high]: [Operand; 2]) -> Option<(DoubleOp, [Operand; 2])> {
        let inst = self.get(high)?.sign_change.filter(|inst| Operand::Value(inst.results[0]) == low)?;
        let InstKind::Double(op) = inst.kind else { return None };
        Some((op, [inst.operands[0], inst.operands[1]]))
    }

    /// Whether the instruction that gives an operand saturates it, as nothing else reads it.
    pub(super) fn is_saturated_at_birth(&self, operand: Operand) -> bool {
        self.get(operand).is_some_and(|definition| {
            definition.arithmetic.is_some_and(|(op, _)| can_saturate(op)) && definition.uses == definition.saturations
        })
    }

    /// Whether the operand serves only as the condition of branches and selects.
    pub(super) fn is_only_tested(&self, operand: Operand) -> bool {
        self.get(operand).is_some_and(|definition| definition.uses == definition.tests)
    }
}

/// Whether the operation's instruction takes the saturation modifier.
fn can_saturate(op: Op) -> bool {
    use Op::*;
    matches!(op, FAdd | FMul | FMad | FLerp | FMin | FMax | Floor | Ceil | Trunc | RoundEven)
        || matches!(op, Rcp | Sqrt | Rsq | Exp2 | Log2 | Sin | Cos | Pow | SToF | UToF)
}
