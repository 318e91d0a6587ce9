//! Finds how many low bits of each value are sure to be zero.

use cranelift_entity::SecondaryMap;
use genlab_ir::semantics::Op;
use genlab_ir::{self as ir, ExitKind, InstKind, Node, Operand, Region, Shader};

/// No address needs more.
const MOST: u32 = 2;

/// It starts from the best case and lowers what an operation or an edge contradicts, so it sees through loops.
pub(super) struct Alignments {
    zeros: SecondaryMap<ir::Value, u32>,
    changed: bool,
}

/// Where the exits of the regions of a loop lead.
#[derive(Clone, Copy, Default)]
struct LoopEdges<'a> {
    params: &'a [ir::Value],
    results: &'a [ir::Value],
}

impl Alignments {
    pub(super) fn of(shader: &Shader) -> Self {
        let mut this = Alignments { zeros: SecondaryMap::with_default(MOST), changed: true };
        while std::mem::take(&mut this.changed) {
            this.region(&shader.body, &[], LoopEdges::default());
        }
        this
    }

    pub(super) fn zeros(&self, operand: Operand) -> u32 {
        match operand {
            Operand::Value(value) => self.zeros[value],
            Operand::Const(bits) => bits.trailing_zeros().min(MOST),
        }
    }

    fn region(&mut self, region: &Region, results: &[ir::Value], around: LoopEdges) {
        for node in &region.nodes {
            match node {
                Node::Inst(inst) => {
                    let zeros =
                        if let InstKind::Arith(op) = inst.kind { self.of_arithmetic(op, &inst.operands) } else { 0 };
                    inst.results.iter().for_each(|&result| self.lower(result, zeros));
                }
                Node::If(branch) => {
                    self.region(&branch.then, &branch.results, around);
                    self.region(&branch.otherwise, &branch.results, around);
                }
                Node::Loop(repeat) => {
                    self.pass(&repeat.initial, &repeat.params);
                    self.region(
                        &repeat.body,
                        &repeat.params,
                        LoopEdges { params: &repeat.params, results: &repeat.results },
                    );
                }
            }
        }
        let targets = match region.exit.kind {
            ExitKind::Break => around.results,
            ExitKind::Continue => around.params,
            _ => results,
        };
        self.pass(&region.exit.operands, targets);
    }

    fn pass(&mut self, operands: &[Operand], targets: &[ir::Value]) {
        for (&operand, &target) in operands.iter().zip(targets) {
            self.lower(target, self.zeros(operand));
        }
    }

    fn lower(&mut self, value: ir::Value, zeros: u32) {
        self.changed |= zeros < self.zeros[value];
        self.zeros[value] = self.zeros[value].min(zeros);
    }

    fn of_arithmetic(&self, op: Op, operands: &[Operand]) -> u32 {
        let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or(0, |&operand| self.zeros(operand)));
        match (op, operands) {
            (Op::Shl, &[_, Operand::Const(count)]) => a + count % 32,
            (Op::Shl | Op::INeg | Op::IAbs, _) => a,
            (Op::IMul, _) => a + b,
            (Op::And, _) => a.max(b),
            (Op::IAdd | Op::ISub | Op::Or | Op::Xor | Op::UMin | Op::UMax | Op::SMin | Op::SMax, _) => a.min(b),
            (Op::Select, _) => b.min(c),
            _ => 0,
        }
    }
}
