//! Instruction selection: IR to machine IR at one SIMD width.
//!
//! Every IR instruction is selected by itself, and its users look through it where a source
//! modifier or a flag can do its work. What that leaves unused is then swept away. Selection is
//! exact: the machine code computes the same bits as the IR.

mod arithmetic;
mod control;
mod images;
mod memory;
mod resources;
mod scalars;
mod sources;
mod sweep;
mod system;

use std::fmt;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use genlab_ir::{self as ir, Divergence, InstKind, Shader};
use genlab_isa::{Device, Kernel, Simd};

use crate::Error;
use crate::mir::{BlockData, Class, Function, Inst, Op, Reg, Src};
use crate::problem::Block;
use resources::Resources;
pub(crate) use resources::index_in;
use sources::Definitions;

/// A shader whose instructions are selected: in SSA form, with messages lowered and register
/// classes chosen. It serves any budget and any strategy, and displays as machine IR.
#[derive(Clone, Debug)]
pub struct Selected {
    pub(crate) function: Function,
    /// All of the kernel that allocation does not change.
    pub(crate) kernel: Kernel,
}

impl fmt::Display for Selected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.function.fmt(f)
    }
}

/// Selects instructions for a verified shader.
pub fn select(shader: &Shader, device: &Device, simd: Simd) -> Result<Selected, Error> {
    let mut classes = PrimaryMap::new();
    let header = classes.push(Class::Grfs(1));
    let function = Function {
        simd,
        blocks: PrimaryMap::new(),
        loops: PrimaryMap::new(),
        flow: Vec::new(),
        classes,
        header,
        payload: Vec::new(),
    };
    let mut selector = Selector {
        shader,
        divergence: Divergence::analyse(shader),
        definitions: Definitions::of(shader),
        resources: Resources::new(shader, device, simd)?,
        function,
        sources: SecondaryMap::with_capacity(shader.value_count as usize),
        current: Block::from_u32(Function::ENTRY),
        preamble: Vec::new(),
        shared: Default::default(),
    };
    selector.body()?;

    let Selector { mut function, resources, preamble, .. } = selector;
    function.entry_mut().splice(1..1, preamble);
    sweep::remove_unused(&mut function);
    scalars::choose_classes(&mut function);
    Ok(Selected { function, kernel: resources.into_kernel()? })
}

struct Selector<'a> {
    shader: &'a Shader,
    divergence: Divergence,
    definitions: Definitions<'a>,
    resources: Resources,
    function: Function,
    /// Where each IR value can be read.
    sources: SecondaryMap<ir::Value, Option<Src>>,
    current: Block,
    /// What is computed once, at the start of the entry block.
    preamble: Vec<Inst>,
    shared: system::SharedValues,
}

impl Selector<'_> {
    fn inst(&mut self, inst: &ir::Inst) {
        match inst.kind {
            InstKind::Arith(op) => self.arithmetic(op, inst),
            InstKind::System(value) => self.system_value(value, inst.results[0]),
            InstKind::Load { space, width } => self.load(space, width, inst),
            InstKind::Store { space, width } => self.store(space, width, inst),
            InstKind::Atomic { space, op } => self.atomic(space, op, inst),
            InstKind::BufferSize(buffer) => self.buffer_size(buffer, inst),
            InstKind::LoadVariable(variable) | InstKind::StoreVariable(variable) => self.private(variable, inst),
            InstKind::Fetch(image) => self.fetch(image, inst),
            InstKind::Sample { image, sampler, .. } => self.sample_lod(image, sampler, inst),
            InstKind::ImageSize(image) => self.image_size(image, inst),
            InstKind::ImageLoad(image) => self.image_load(image, inst),
            InstKind::ImageStore(image) => self.image_store(image, inst),
            InstKind::ImageAtomic { image, op } => self.image_atomic(image, op, inst),
            InstKind::Barrier => self.barrier(),
            InstKind::Fence { global } => self.fence(global),
            kind => unreachable!("`{kind}` was refused"),
        }
    }

    fn block(&mut self) -> &mut BlockData {
        &mut self.function.blocks[self.current]
    }

    fn push(&mut self, inst: Inst) {
        self.block().insts.push(inst);
    }

    /// Emits an instruction that needs `grfs` whole registers for itself.
    fn push_with_temp(&mut self, inst: Inst, grfs: u8) {
        let temp = Some(self.function.classes.push(Class::Grfs(grfs)));
        self.push(Inst { temp, ..inst });
    }

    /// A new register for an IR value: a scalar, for now, if the value is uniform.
    fn define(&mut self, value: ir::Value) -> Reg {
        let divergent = self.divergence.is_divergent(ir::Operand::Value(value));
        let reg = self.function.classes.push(if divergent { Class::Lane } else { Class::Scalar });
        self.sources[value] = Some(Src::of(reg));
        reg
    }

    fn define_all(&mut self, values: &[ir::Value]) -> Vec<Reg> {
        values.iter().map(|&value| self.define(value)).collect()
    }

    /// Emits an operation whose result no IR value names. It is a scalar if its sources allow.
    fn compute(&mut self, op: Op, srcs: impl IntoIterator<Item = Src>) -> Src {
        let reg = self.function.classes.push(Class::Scalar);
        self.push(Inst::new(op, [reg], srcs));
        Src::of(reg)
    }
}
