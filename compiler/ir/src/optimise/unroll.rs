//! Unrolls, completely, loops that are known to end after a few iterations.
//!
//! The count is found by running the part of the body that depends on constants alone, so any kind
//! of counter will do. The copies go into a loop that never continues, where other `break`s keep
//! their meaning; the control-flow pass then turns that into `if`s or into nothing.

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_semantics::{FALSE, Op, TRUE};

use super::OptimiseOptions;
use super::cost::region_cost;
use super::edit::{children_mut, each_inst, each_node, has_exit, instantiate};
use crate::{ExitKind, Inst, InstKind, Loop, Node, Operand, Region, Shader, Value};

/// Returns whether a loop was unrolled. `growth` is the cost that may still be added to the shader.
pub fn run(shader: &mut Shader, options: &OptimiseOptions, growth: &mut u32) -> bool {
    let mut body = std::mem::take(&mut shader.body);
    let changed = Unroller { shader, options, growth, known: SecondaryMap::new() }.region(&mut body);
    shader.body = body;
    changed
}

struct Unroller<'a> {
    shader: &'a mut Shader,
    options: &'a OptimiseOptions,
    growth: &'a mut u32,
    /// The values of the iteration being tried, where they are constant.
    known: SecondaryMap<Value, Option<u32>>,
}

/// Where a loop is certain to have ended.
struct End {
    /// How many times the whole body runs before that.
    iterations: u32,
    /// The position in the body of the `if` that breaks.
    position: usize,
}

impl Unroller<'_> {
    fn region(&mut self, region: &mut Region) -> bool {
        let mut changed = false;
        for node in &mut region.nodes {
            let inner_changed = children_mut(node).fold(false, |changed, child| self.region(child) | changed);
            // The size of a loop around one just unrolled is known only after that is simplified.
            changed |= match node {
                Node::Loop(repeat) if !inner_changed => self.try_unroll(repeat),
                _ => inner_changed,
            };
        }
        changed
    }

    fn try_unroll(&mut self, repeat: &mut Loop) -> bool {
        let body = &repeat.body;
        if repeat.unroll == Some(false)
            || body.exit.kind != ExitKind::Continue
            || body.nodes.iter().any(|node| has_exit(node, ExitKind::Continue))
        {
            return false;
        }
        let cost = region_cost(body).max(1);
        let options = self.options;
        let mut nested = false;
        each_node(body, &mut |node| nested |= matches!(node, Node::Loop(_)));
        let limit = if repeat.unroll == Some(true) {
            options.forced_unroll_cost / cost
        } else if fixes_array_index(repeat) {
            options.unroll_iterations.min(options.forced_unroll_cost / cost)
        } else if nested {
            1
        } else {
            options.unroll_iterations.min(options.unroll_cost / cost).max(1)
        };
        let Some(end) = self.find_end(repeat, limit.min(*self.growth / cost)) else { return false };
        *self.growth -= end.iterations * cost;
        self.expand(repeat, &end);
        true
    }

    fn find_end(&mut self, repeat: &Loop, limit: u32) -> Option<End> {
        self.known.clear();
        let mut params: Vec<Option<u32>> = repeat.initial.iter().map(|&initial| self.constant(initial)).collect();
        for iterations in 0..=limit {
            if params.iter().all(Option::is_none) {
                break;
            }
            repeat.params.iter().zip(&params).for_each(|(&param, &bits)| self.known[param] = bits);
            let mut any_test_known = false;
            for (position, node) in repeat.body.nodes.iter().enumerate() {
                match node {
                    Node::Inst(inst @ Inst { kind: InstKind::Arith(op), .. }) => {
                        self.known[inst.results[0]] = self.evaluate(*op, &inst.operands);
                    }
                    Node::If(branch) if branch.then.exit.kind == ExitKind::Break => {
                        if self.constant(branch.condition) == Some(TRUE) {
                            return Some(End { iterations, position });
                        }
                        any_test_known = true;
                    }
                    _ => {}
                }
            }
            if !any_test_known {
                break;
            }
            params = repeat.body.exit.operands.iter().map(|&next| self.constant(next)).collect();
        }
        None
    }

    fn constant(&self, operand: Operand) -> Option<u32> {
        match operand {
            Operand::Value(value) => self.known[value],
            Operand::Const(bits) => Some(bits),
        }
    }

    fn evaluate(&self, op: Op, operands: &[Operand]) -> Option<u32> {
        let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or(Some(0), |&operand| self.constant(operand)));
        match op {
            Op::And if [a, b].contains(&Some(FALSE)) => Some(FALSE),
            Op::Or if [a, b].contains(&Some(TRUE)) => Some(TRUE),
            _ => Some(op.eval(a?, b?, c?)),
        }
    }

    fn expand(&mut self, repeat: &mut Loop, end: &End) {
        let params = std::mem::take(&mut repeat.params);
        let mut arguments = std::mem::take(&mut repeat.initial);
        let mut body = std::mem::take(&mut repeat.body);
        for iteration in 0..=end.iterations {
            if iteration == end.iterations {
                body.nodes.truncate(end.position + 1);
                let Some(Node::If(last)) = body.nodes.pop() else { unreachable!("the loop ends at an `if`") };
                body.nodes.extend(last.then.nodes);
                body.exit = last.then.exit;
            }
            let copy = instantiate(self.shader, &body, params.iter().copied().zip(arguments));
            arguments = copy.exit.operands.clone();
            repeat.body.nodes.extend(copy.nodes);
            repeat.body.exit = copy.exit;
        }
    }
}

/// Whether some index of a private array depends only on parameters that start as constants.
fn fixes_array_index(repeat: &Loop) -> bool {
    let mut counted = EntitySet::new();
    let is_counted = |counted: &EntitySet<Value>, operand: &Operand| match *operand {
        Operand::Value(value) => counted.contains(value),
        Operand::Const(_) => true,
    };
    let add_counters = |counted: &mut EntitySet<Value>, repeat: &Loop| {
        for (&param, initial) in repeat.params.iter().zip(&repeat.initial) {
            if is_counted(counted, initial) {
                counted.insert(param);
            }
        }
    };
    add_counters(&mut counted, repeat);
    let mut fixes = false;
    each_inst(&repeat.body, &mut |inst| match inst.kind {
        InstKind::Arith(_) if inst.operands.iter().all(|operand| is_counted(&counted, operand)) => {
            counted.insert(inst.results[0]);
        }
        InstKind::LoadVariable(_) | InstKind::StoreVariable(_) => {
            fixes |= matches!(inst.operands[0], Operand::Value(index) if counted.contains(index));
        }
        _ => {}
    });
    fixes
}
