//! Spells out the float operations that a target has no instruction or message for, and the bits that its sampler drops.
//!
//! The steps round differently from the instruction, as they would on the hardware. So this is IR to IR, and the
//! reference interprets the same shader that selection gets. All later lowering keeps every bit.

use std::borrow::Cow;

use genlab_ir::Operand::{self, Const};
use genlab_ir::semantics::{Arithmetic, Dimension, Evaluate, Op, cube};
use genlab_ir::{FloatMode, ImageId, Inst, InstKind, Node, Region, SampleMode, Shader};
use genlab_isa::{SamplerOp, Target};
use rustc_hash::FxHashMap;

const ONE: u32 = 1f32.to_bits();

/// Which of a shader's operations a target computes in several steps. Targets that agree on it give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rounding {
    lerp: bool,
    pow: bool,
    /// A level in an array of cubes loses its low bits.
    cube_level: bool,
    volume_gradients: bool,
    gather_offsets: bool,
}

impl Rounding {
    /// That of a shader on a target.
    pub fn of(shader: &Shader, target: &Target) -> Self {
        let has = |op| shader.body.instructions().iter().any(|inst| inst.kind == InstKind::Arith(op));
        let cube_level = target.features.packed_sampler_parameters
            && shader.body.instructions().iter().any(|inst| has_cube_level(inst, shader));
        let samples = |is_such: fn(&Shader, InstKind) -> bool| {
            shader.body.instructions().iter().any(|inst| is_such(shader, inst.kind))
        };
        Rounding {
            lerp: !target.features.planes && has(Op::FLerp),
            pow: !target.features.pow && has(Op::Pow),
            volume_gradients: target.features.planar_gradients && samples(has_volume_gradients),
            gather_offsets: !target.features.gather_offsets
                && samples(|_, kind| matches!(kind, InstKind::Sample { mode: SampleMode::GatherOffset(_), .. })),
            cube_level,
        }
    }

    /// The shader as the target computes it, with the same control flow and resources.
    pub fn lower(self, shader: &Shader) -> Cow<'_, Shader> {
        if self == Rounding::default() {
            return Cow::Borrowed(shader);
        }
        let mut shader = shader.clone();
        let mut body = std::mem::take(&mut shader.body);
        self.region(&mut body, &mut shader);
        Cow::Owned(Shader { body, ..shader })
    }

    fn region(self, region: &mut Region, shader: &mut Shader) {
        let mut computed = FxHashMap::default();
        for mut node in std::mem::take(&mut region.nodes) {
            match &mut node {
                Node::Inst(inst) if self.cube_level && has_cube_level(inst, shader) => {
                    *inst = Steps { shader, nodes: &mut region.nodes, computed: &mut computed, of: inst }.cube_level();
                }
                Node::Inst(inst) if matches!(inst.kind, InstKind::Sample { .. }) => {
                    let mut steps = Steps { shader, nodes: &mut region.nodes, computed: &mut computed, of: inst };
                    if let Some((lowered, operands)) = steps.sample(self) {
                        (inst.kind, inst.operands) = (lowered, operands.into());
                    }
                }
                Node::Inst(inst) => {
                    let mut steps = Steps { shader, nodes: &mut region.nodes, computed: &mut computed, of: inst };
                    let last = match inst.kind {
                        InstKind::Arith(Op::FLerp) if self.lerp => Some(steps.lerp()),
                        InstKind::Arith(Op::Pow) if self.pow => Some(steps.pow()),
                        _ => None,
                    };
                    if let Some((op, operands)) = last {
                        (inst.kind, inst.operands) = (InstKind::Arith(op), operands.into());
                    }
                }
                Node::If(branch) => {
                    self.region(&mut branch.then, shader);
                    self.region(&mut branch.otherwise, shader);
                }
                Node::Loop(repeat) => self.region(&mut repeat.body, shader),
            }
            region.nodes.push(node);
        }
    }
}

/// Whether it samples an array of cubes with a level or a bias, or with gradients, which become a level.
fn has_cube_level(inst: &Inst, shader: &Shader) -> bool {
    let InstKind::Sample { image, mode: SampleMode::Lod | SampleMode::Bias | SampleMode::Gradients, .. } = inst.kind
    else {
        return false;
    };
    let image = &shader.interface.images[image];
    image.dimension == Dimension::Cube && image.arrayed
}

fn has_volume_gradients(shader: &Shader, kind: InstKind) -> bool {
    let InstKind::Sample { image, mode: SampleMode::Gradients, .. } = kind else { return false };
    shader.interface.images[image].dimension == Dimension::D3
}

type Step = (Op, Vec<Operand>);

/// Adds all steps of an instruction but the last, which takes its place.
struct Steps<'a> {
    shader: &'a mut Shader,
    nodes: &'a mut Vec<Node>,
    /// The region's steps so far, which the components of a vector share.
    computed: &'a mut FxHashMap<Step, Operand>,
    of: &'a Inst,
}

impl Steps<'_> {
    /// Every form gives finite ends themselves at the weights 0 and 1.
    fn lerp(&mut self) -> Step {
        let [from, to, weight] = [0, 1, 2].map(|index| self.of.operands[index]);
        let may_round = self.of.float_mode == FloatMode::Fast;
        if let (Const(start), Const(end), true) = (from, to, may_round) {
            let span = (f32::from_bits(end) - f32::from_bits(start)).to_bits();
            if Op::FAdd.eval(start, span, 0) == end {
                return (Op::FMad, vec![weight, Const(span), from]);
            }
        }
        let rest = if may_round && from != Const(ONE) && !matches!(weight, Const(_)) {
            let rest = vec![self.add(Op::FNeg, &[from]), weight, from];
            if to == Const(0) {
                return (Op::FMad, rest);
            }
            self.add(Op::FMad, &rest)
        } else {
            // These are the steps of `lrp` itself.
            let negated = self.add(Op::FNeg, &[weight]);
            let complement = self.add(Op::FAdd, &[negated, Const(ONE)]);
            if from == Const(ONE) { complement } else { self.add(Op::FMul, &[complement, from]) }
        };
        (Op::FMad, vec![weight, to, rest])
    }

    fn pow(&mut self) -> Step {
        let logarithm = self.add(Op::Log2, &[self.of.operands[0]]);
        (Op::Exp2, vec![self.add(Op::FMul, &[logarithm, self.of.operands[1]])])
    }

    /// The sample, with the low bits of its level cleared.
    fn cube_level(&mut self) -> Inst {
        let mut sample = self.of.clone();
        if let InstKind::Sample { image, mode: mode @ SampleMode::Gradients, .. } = &mut sample.kind {
            let (size, first) = (self.shader.new_value(), sample.operands.len() - 6);
            self.nodes.push(Node::Inst(Inst::new(
                InstKind::ImageSize(*image),
                [Const(0)][..].into(),
                [size][..].into(),
            )));
            let [direction, dx, dy] = [0, first, first + 3].map(|at| [0, 1, 2].map(|axis| sample.operands[at + axis]));
            sample.operands.truncate(first);
            sample.operands.push(cube::level(self, direction, [dx, dy], Operand::Value(size)));
            *mode = SampleMode::Lod;
        }
        let level = sample.operands.last_mut().expect("the level comes last");
        *level = self.add(Op::And, &[*level, Const(!0 << SamplerOp::CUBE_BITS)]);
        sample
    }

    /// A sample with a level in place of three gradients, or a gather at moved coordinates in place of an offset.
    fn sample(&mut self, rounding: Rounding) -> Option<(InstKind, Vec<Operand>)> {
        let InstKind::Sample { image, sampler, mode, compare, offset } = self.of.kind else { return None };
        let mut operands = self.of.operands.to_vec();
        let mode = match mode {
            SampleMode::Gradients if rounding.volume_gradients && has_volume_gradients(self.shader, self.of.kind) => {
                let (gradients, size) = (operands.split_off(operands.len() - 6), self.size::<3>(image));
                let squares = [0, 3].map(|first| {
                    let [x, y, z] = [0, 1, 2].map(|axis| self.add(Op::FMul, &[gradients[first + axis], size[axis]]));
                    let square = self.add(Op::FMul, &[x, x]);
                    [y, z].into_iter().fold(square, |sum, texels| self.add(Op::FMad, &[texels, texels, sum]))
                });
                let longest = self.add(Op::FMax, &squares);
                let logarithm = self.add(Op::Log2, &[longest]);
                operands.push(self.add(Op::FMul, &[logarithm, Const(0.5f32.to_bits())]));
                SampleMode::Lod
            }
            SampleMode::GatherOffset(component) if rounding.gather_offsets => {
                let (texels, size) = (operands.split_off(operands.len() - 2), self.size::<2>(image));
                for axis in 0..2 {
                    let (steps, step) = (self.add(Op::SToF, &[texels[axis]]), self.add(Op::Rcp, &[size[axis]]));
                    operands[axis] = self.add(Op::FMad, &[steps, step, operands[axis]]);
                }
                SampleMode::Gather(component)
            }
            _ => return None,
        };
        Some((InstKind::Sample { image, sampler, mode, compare, offset }, operands))
    }

    /// The texels of an image's first level along its first axes, as floats.
    fn size<const AXES: usize>(&mut self, image: ImageId) -> [Operand; AXES] {
        let results = [(); 4].map(|()| self.shader.new_value());
        let query = Inst::new(InstKind::ImageSize(image), [Const(0)][..].into(), results[..].into());
        self.nodes.push(Node::Inst(Inst { line: self.of.line, ..query }));
        std::array::from_fn(|axis| self.add(Op::UToF, &[Operand::Value(results[axis])]))
    }

    fn add(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let constants = operands.iter().map(|&operand| if let Const(bits) = operand { Some(bits) } else { None });
        if let Some(constants) = constants.collect::<Option<Vec<u32>>>() {
            return Const(Evaluate.apply(op, &constants));
        }
        *self.computed.entry((op, operands.to_vec())).or_insert_with(|| {
            let (kind, result) = (InstKind::Arith(op), self.shader.new_value());
            let step = Inst { kind, operands: operands.into(), results: [result][..].into(), ..self.of.clone() };
            self.nodes.push(Node::Inst(step));
            Operand::Value(result)
        })
    }
}

impl Arithmetic for Steps<'_> {
    type Value = Operand;

    fn constant(&self, bits: u32) -> Operand {
        Const(bits)
    }

    fn apply(&mut self, op: Op, operands: &[Operand]) -> Operand {
        self.add(op, operands)
    }
}
