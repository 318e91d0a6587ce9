//! Before selection, spells out in IR the work that the target's sampler, data port and math unit leave to the shader.
//!
//! Selection then folds modifiers and byte regions into that arithmetic, as into any other.

mod division;
mod texels;

use std::borrow::Cow;

use genlab_ir::semantics::{Arithmetic, Dimension, Evaluate, Op, cube};
use genlab_ir::{BufferId, ImageId, Inst, InstKind, LineTag, Node, Operand, Region, SampleMode, Shader, Value};
use genlab_isa::Features;
use rustc_hash::FxHashMap;

pub(super) struct Expanded<'a> {
    pub shader: Cow<'a, Shader>,
    /// The buffers that were added, each of which holds the format of an image.
    pub formats: FxHashMap<BufferId, ImageId>,
}

pub(super) fn run<'a>(shader: &'a Shader, features: &Features) -> Expanded<'a> {
    let divides = |dimension| features.divided_cube_directions && dimension == Dimension::Cube;
    let is_division = |inst: &&Inst| matches!(inst.kind, InstKind::Arith(op) if division::is_division(op));
    let lacks_divide = !features.integer_divide && shader.body.instructions().iter().any(is_division);
    let mut images = shader.interface.images.values();
    if !lacks_divide
        && !images
            .any(|it| if it.storage { !texels::raw_formats(it, features).is_empty() } else { divides(it.dimension) })
    {
        return Expanded { shader: Cow::Borrowed(shader), formats: FxHashMap::default() };
    }
    let mut shader = shader.clone();
    let mut body = std::mem::take(&mut shader.body);
    let mut expander = Expander {
        shader,
        features,
        formats: FxHashMap::default(),
        replaced: FxHashMap::default(),
        open: OpenRegion::default(),
        line: LineTag::default(),
    };
    expander.region(&mut body);
    Expanded { shader: Cow::Owned(Shader { body, ..expander.shader }), formats: expander.formats }
}

struct Expander<'a> {
    /// Without its body.
    shader: Shader,
    features: &'a Features,
    formats: FxHashMap<BufferId, ImageId>,
    /// What stands for the results of instructions that are gone.
    replaced: FxHashMap<Value, Operand>,
    open: OpenRegion,
    line: LineTag,
}

#[derive(Default)]
struct OpenRegion {
    nodes: Vec<Node>,
    /// The arithmetic that was added, so that samples in one direction share it.
    computed: FxHashMap<(Op, Vec<Operand>), Operand>,
}

impl Expander<'_> {
    fn region(&mut self, region: &mut Region) {
        let outer = std::mem::take(&mut self.open);
        for mut node in std::mem::take(&mut region.nodes) {
            match &mut node {
                Node::Inst(inst) => {
                    self.rename(&mut inst.operands);
                    self.line = inst.line;
                    match inst.kind {
                        InstKind::Sample { image, .. } => self.divide_direction(image, inst),
                        InstKind::Arith(op) if division::is_division(op) && !self.features.integer_divide => {
                            let result = division::divide(self, op, inst.operands[0], inst.operands[1]);
                            self.replaced.insert(inst.results[0], result);
                            continue;
                        }
                        InstKind::ImageLoad(image) if self.converts(image) => {
                            self.load_and_convert(image, inst);
                            continue;
                        }
                        _ => {}
                    }
                }
                Node::If(branch) => {
                    self.rename(std::slice::from_mut(&mut branch.condition));
                    self.region(&mut branch.then);
                    self.region(&mut branch.otherwise);
                }
                Node::Loop(repeat) => {
                    self.rename(&mut repeat.initial);
                    self.region(&mut repeat.body);
                }
            }
            self.open.nodes.push(node);
        }
        self.rename(&mut region.exit.operands);
        region.nodes = std::mem::replace(&mut self.open, outer).nodes;
    }

    fn rename(&self, operands: &mut [Operand]) {
        for operand in operands {
            if let Operand::Value(value) = *operand {
                *operand = self.replaced.get(&value).copied().unwrap_or(*operand);
            }
        }
    }

    /// A sample with gradients becomes one with a level.
    fn divide_direction(&mut self, image: ImageId, inst: &mut Inst) {
        if !self.features.divided_cube_directions || self.shader.interface.images[image].dimension != Dimension::Cube {
            return;
        }
        let vector = |operands: &[Operand], first: usize| [0, 1, 2].map(|axis| operands[first + axis]);
        let direction = vector(&inst.operands, 0);
        if let InstKind::Sample { mode: mode @ SampleMode::Gradients, .. } = &mut inst.kind {
            let first = inst.operands.len() - 6;
            let gradients = [first, first + 3].map(|first| vector(&inst.operands, first));
            let size = self.emit(InstKind::ImageSize(image), &[Operand::Const(0)], 1)[0];
            inst.operands.truncate(first);
            inst.operands.push(cube::level(self, direction, gradients, size));
            *mode = SampleMode::Lod;
        }
        inst.operands[..3].copy_from_slice(&cube::divide(self, direction));
    }

    fn new_values(&mut self, count: usize) -> Vec<Value> {
        (0..count).map(|_| self.shader.new_value()).collect()
    }

    fn emit(&mut self, kind: InstKind, operands: &[Operand], count: usize) -> Vec<Operand> {
        self.emit_like(&Inst::new(kind, operands.into(), Default::default()), count)
    }

    /// Adds a copy of an instruction, with `count` new results.
    fn emit_like(&mut self, inst: &Inst, count: usize) -> Vec<Operand> {
        let results = self.new_values(count);
        self.open.nodes.push(Node::Inst(Inst { results: results[..].into(), line: self.line, ..inst.clone() }));
        results.into_iter().map(Operand::Value).collect()
    }
}

impl Arithmetic for Expander<'_> {
    type Value = Operand;

    fn constant(&self, bits: u32) -> Operand {
        Operand::Const(bits)
    }

    fn apply(&mut self, op: Op, operands: &[Operand]) -> Operand {
        let constant = |operand: &Operand| if let &Operand::Const(bits) = operand { Some(bits) } else { None };
        if let Some(constants) = operands.iter().map(constant).collect::<Option<Vec<u32>>>() {
            return Operand::Const(Evaluate.apply(op, &constants));
        }
        let key = (op, operands.to_vec());
        self.open.computed.get(&key).copied().unwrap_or_else(|| {
            let result = self.emit(InstKind::Arith(op), operands, 1)[0];
            self.open.computed.insert(key, result);
            result
        })
    }
}
