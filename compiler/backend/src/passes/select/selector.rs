//! The state of selection, and the ways to add an instruction that every family of them uses.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use genlab_ir::{self as ir, BufferId, DeviceAccess, Divergence, ImageId, InstKind, Operand, Shader, Space};
use genlab_isa::{Device, Features, Opcode, Simd, Type};
use rustc_hash::FxHashMap;

use super::alignments::Alignments;
use super::definitions::Definitions;
use super::ranges::Ranges;
use super::resources::Resources;
use crate::Error;
use crate::mir::{Alu, BlockData, Class, Function, Inst, Op, Reg, Src};
use crate::problem::Block;

pub(super) struct Selector<'a> {
    pub shader: &'a Shader,
    /// The buffers that stand for the format of an image.
    pub formats: FxHashMap<BufferId, ImageId>,
    /// The values from this number on were added by expansion.
    pub given_values: u32,
    pub divergence: Divergence,
    pub definitions: Definitions<'a>,
    /// Where integers multiply by words.
    pub ranges: Option<Ranges>,
    /// Where messages heed every bit of an address.
    pub alignments: Option<Alignments>,
    /// The thread must not halt past a fence at its end.
    pub needs_final_fence: bool,
    /// The uniform factors that each block has shifted up by a word.
    pub shifted_uniforms: FxHashMap<(Block, Operand), Src>,
    pub split_sends: bool,
    /// The last message may leave from any register.
    pub ends_anywhere: bool,
    pub resources: Resources,
    pub function: Function,
    /// Where each IR value can be read.
    pub sources: SecondaryMap<ir::Value, Option<Src>>,
    pub current: Block,
    /// What is computed once, at the start of the entry block.
    pub preamble: Vec<Inst>,
    pub shared: SharedValues,
    /// For the coordinates of a multisampled texel that a block has fetched from, the parameters that find its samples.
    pub located_texels: BTreeMap<(Block, ImageId, Vec<Operand>), Vec<Src>>,
    /// The unsigned bytes and words of which IR values are the zero extension.
    pub narrow: SecondaryMap<ir::Value, Option<Src>>,
    /// Some instruction reads lanes of other quads, and would notice if they had halted.
    pub crosses_quads: bool,
    /// Lanes were demoted since quads last halted.
    pub may_halt: bool,
    /// Of the instruction that is being selected.
    pub line: ir::LineTag,
}

/// The thread values that are made once for many instructions.
#[derive(Default)]
pub(super) struct SharedValues {
    pub lane_numbers: Option<Reg>,
    pub lane_offsets: Option<Reg>,
    pub scratch_header: Option<Reg>,
    /// The blocks of push constants that the thread loads when it starts, by their offsets.
    pub constants: BTreeMap<u32, Reg>,
    /// The linear u and v as lane values, and then those with perspective.
    pub barycentrics: [Option<[Src; 2]>; 2],
    /// The block loads in the regions around the current one.
    pub blocks: Vec<(Op, Reg)>,
}

impl SharedValues {
    pub(super) fn enter_scope(&self) -> usize {
        self.blocks.len()
    }

    pub(super) fn leave_scope(&mut self, scope: usize) {
        self.blocks.truncate(scope);
    }
}

impl<'a> Selector<'a> {
    /// Fails if the device cannot run the shader at this width.
    pub(super) fn new(
        shader: &'a Shader,
        formats: FxHashMap<BufferId, ImageId>,
        device: &Device,
        simd: Simd,
    ) -> Result<Self, Error> {
        let (resources, features) = (Resources::new(shader, device, simd)?, device.target.features);
        Ok(Selector {
            shader,
            formats,
            given_values: shader.value_count,
            divergence: Divergence::analyse(shader),
            definitions: Definitions::of(shader),
            ranges: (features.align1_ternary || !features.dword_multiply).then(|| Ranges::of(shader)),
            alignments: features.lsc.then(|| Alignments::of(shader)),
            needs_final_fence: needs_final_fence(shader, &features),
            shifted_uniforms: FxHashMap::default(),
            split_sends: device.split_sends,
            ends_anywhere: features.gathering_sends && device.first_eot_grf == 0,
            function: Function::new(device.target, resources.kernel().clone()),
            resources,
            sources: SecondaryMap::with_capacity(shader.value_count as usize),
            current: Block::from_u32(Function::ENTRY),
            preamble: Vec::new(),
            shared: SharedValues::default(),
            located_texels: BTreeMap::new(),
            narrow: SecondaryMap::new(),
            crosses_quads: shader.body.instructions().iter().any(|inst| crosses_quads(inst.kind)),
            may_halt: false,
            line: ir::LineTag::default(),
        })
    }

    pub(super) fn block(&mut self) -> &mut BlockData {
        &mut self.function.blocks[self.current]
    }

    pub(super) fn push(&mut self, inst: Inst) {
        let line = self.line;
        self.block().insts.push(Inst { line, ..inst });
    }

    /// Emits an instruction that needs `grfs` whole registers for itself.
    pub(super) fn push_with_temp(&mut self, inst: Inst, grfs: u8) {
        let temp = Some(self.function.classes.push(Class::Grfs(grfs)));
        self.push(Inst { temp, ..inst });
    }

    /// A new register for an IR value: a scalar, for now, if the value is uniform.
    pub(super) fn define(&mut self, value: ir::Value) -> Reg {
        let divergent = self.divergence.is_divergent(Operand::Value(value));
        let reg = self.function.classes.push(if divergent { Class::Lane } else { Class::Scalar });
        self.sources[value] = Some(Src::of(reg));
        reg
    }

    pub(super) fn define_all(&mut self, values: &[ir::Value]) -> Vec<Reg> {
        values.iter().map(|&value| self.define(value)).collect()
    }

    /// Emits an operation whose result is a thread value of whole GRFs.
    pub(super) fn compute_grfs(&mut self, op: Op, grfs: u8, srcs: impl IntoIterator<Item = Src>) -> Reg {
        let reg = self.function.classes.push(Class::Grfs(grfs));
        self.push(Inst::new(op, [reg], srcs));
        reg
    }

    /// The zero extension of an unsigned byte or word, as which `value` can also be read.
    pub(super) fn widen(&mut self, item: Src, value: ir::Value) -> Src {
        self.narrow[value] = Some(item);
        self.compute(Op::Alu(Alu::new(Opcode::Mov, Type::UD)), [item])
    }

    /// Emits an operation whose result no IR value names. It is a scalar if its sources allow.
    pub(super) fn compute(&mut self, op: Op, srcs: impl IntoIterator<Item = Src>) -> Src {
        let reg = self.function.classes.push(Class::Scalar);
        self.push(Inst::new(op, [reg], srcs));
        Src::of(reg)
    }
}

fn crosses_quads(kind: InstKind) -> bool {
    matches!(kind, InstKind::Ballot | InstKind::Shuffle | InstKind::Scan { .. } | InstKind::Reduce { .. })
}

/// Whether the shader has a write that must be fenced before the thread ends: one that passes the L1 by, and gets no reply.
fn needs_final_fence(shader: &Shader, features: &Features) -> bool {
    let is_unanswered = |inst: &&ir::Inst| match inst.kind {
        InstKind::Store { space: Space::Buffer(_), .. } | InstKind::Device { access: DeviceAccess::Store(_), .. } => {
            inst.volatile
        }
        InstKind::Atomic { space: Space::Buffer(_), .. } | InstKind::Device { .. } => inst.results.is_empty(),
        _ => false,
    };
    features.uncached_write_hazard && shader.body.instructions().iter().any(is_unanswered)
}
