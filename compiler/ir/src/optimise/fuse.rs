//! Fuses a product and a sum into a multiply-add, which rounds once and so is inexact.
//!
//! A product is fused only if all its uses are sums, perhaps through a negation; otherwise the
//! multiplication would stay and its operands would live longer for nothing.

use cranelift_entity::SecondaryMap;
use genlab_semantics::Op;
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::OptimiseOptions;
use super::edit::{count_uses, each_inst, each_region, push_arith};
use crate::{FloatMode, Inst, InstKind, Node, Operand, Shader, Value};

/// A value that is a product or the negation of one.
#[derive(Clone, Copy)]
struct Product {
    factors: [Operand; 2],
    negated: bool,
    /// The result of the multiplication itself.
    origin: Value,
    mode: FloatMode,
}

struct Products {
    products: SecondaryMap<Value, Option<Product>>,
    /// By origin: the uses, its negations' included, that are neither sums nor negations.
    other_uses: SecondaryMap<Value, u32>,
    constant_uses: FxHashMap<u32, u32>,
}

pub fn run(shader: &mut Shader, options: &OptimiseOptions) {
    if !options.inexact {
        return;
    }
    let products = Products::find(shader);
    let mut body = std::mem::take(&mut shader.body);
    each_region(&mut body, &mut |region| {
        let nodes = Vec::with_capacity(region.nodes.len());
        for mut node in std::mem::replace(&mut region.nodes, nodes) {
            if let Node::Inst(inst) = &mut node
                && let Some((product, addend)) = products.fusable(inst)
            {
                let [mut a, mut b] = product.factors;
                if product.negated {
                    let factor = if matches!(b, Operand::Const(_)) { &mut b } else { &mut a };
                    *factor = push_arith(shader, &mut region.nodes, Op::FNeg, &[*factor]);
                }
                (inst.kind, inst.operands) = (InstKind::Arith(Op::FMad), smallvec![a, b, addend]);
                inst.float_mode = inst.float_mode.max(product.mode);
            }
            region.nodes.push(node);
        }
    });
    shader.body = body;
}

impl Products {
    fn find(shader: &mut Shader) -> Products {
        let other_uses = count_uses(shader);
        let mut this = Products { products: SecondaryMap::new(), other_uses, constant_uses: FxHashMap::default() };
        each_inst(&shader.body, &mut |inst| {
            let (InstKind::Arith(op), mode @ (FloatMode::Fast | FloatMode::Contract)) = (inst.kind, inst.float_mode)
            else {
                return;
            };
            let result = inst.results[0];
            if let (Op::FMul | Op::FAdd, Some(&Operand::Const(bits))) = (op, inst.operands.last()) {
                *this.constant_uses.entry(bits).or_default() += 1;
            }
            match op {
                Op::FMul => {
                    let factors = [inst.operands[0], inst.operands[1]];
                    this.products[result] = Some(Product { factors, negated: false, origin: result, mode });
                }
                Op::FNeg => {
                    if let Some(product) = this.product(inst.operands[0]) {
                        this.products[result] = Some(Product { negated: !product.negated, ..product });
                        this.other_uses[product.origin] += this.other_uses[result];
                        this.other_uses[product.origin] -= 1;
                    }
                }
                Op::FAdd if inst.operands[0] != inst.operands[1] => {
                    for &operand in &inst.operands {
                        if let Some(product) = this.product(operand) {
                            this.other_uses[product.origin] -= 1;
                        }
                    }
                }
                _ => {}
            }
        });
        this
    }

    fn product(&self, operand: Operand) -> Option<Product> {
        match operand {
            Operand::Value(value) => self.products[value],
            Operand::Const(_) => None,
        }
    }

    /// The product and the addend, if this is a sum to fuse.
    fn fusable(&self, inst: &Inst) -> Option<(Product, Operand)> {
        if inst.kind != InstKind::Arith(Op::FAdd) || inst.float_mode == FloatMode::Exact {
            return None;
        }
        // A multiply-add takes no immediates, so two constants of its own cost more than it saves.
        let is_lone_constant =
            |operand| matches!(operand, Operand::Const(bits) if self.constant_uses.get(&bits) == Some(&1));
        let (a, b) = (inst.operands[0], inst.operands[1]);
        [(b, a), (a, b)].into_iter().find_map(|(operand, addend)| {
            let product = self.product(operand).filter(|product| self.other_uses[product.origin] == 0)?;
            (!(is_lone_constant(product.factors[1]) && is_lone_constant(addend))).then_some((product, addend))
        })
    }
}
