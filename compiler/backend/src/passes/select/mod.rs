//! Instruction selection: IR to machine IR at one SIMD width.
//!
//! Every IR instruction is selected by itself, and its users look through it where a source
//! modifier or a flag can do its work. What that leaves unused is for `remove_dead_code`. Selection is
//! exact: the machine code computes the same bits as the IR, once that has the target's [`Rounding`].

mod alignments;
mod arithmetic;
mod control;
mod cross_lane;
mod definitions;
mod doubles;
mod expand;
mod images;
mod integers;
mod lsc;
mod memory;
mod messages;
mod packed_parameters;
mod payload;
mod ranges;
mod resources;
mod sampling;
mod selector;
mod sources;
mod stage_io;
mod system;
mod ternaries;

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use genlab_ir::{self as ir, InstKind, Shader};
use genlab_isa::{Device, Simd};

use crate::mir::{Function, Op, Reg, Src};
use crate::{Error, Rounding};
pub(crate) use payload::{entries as payload_entries, pixel_header_byte, sort as sort_payload};
pub(crate) use resources::index_in;
use selector::Selector;

pub(crate) fn run(shader: &Shader, device: &Device, simd: Simd) -> Result<Function, Error> {
    let shader = &*Rounding::of(shader, device.target).lower(shader);
    let given_values = shader.value_count;
    let expand::Expanded { shader, formats } = expand::run(shader, &device.target.features);
    let mut selector = Selector::new(&shader, formats, device, simd)?;
    selector.given_values = given_values;
    selector.body()?;
    selector.fence_last_writes();

    let Selector { mut function, resources, preamble, sources, .. } = selector;
    let mut names = SecondaryMap::<Reg, Option<Arc<str>>>::new();
    for (value, name) in shader.origins.values.iter() {
        if let (Some(reg), Some(name)) = (sources[value].and_then(Src::plain), name) {
            names[reg].get_or_insert_with(|| name.clone());
        }
    }
    function.entry_mut().splice(1..1, preamble);
    // Lanes that have halted are parked until the last message.
    if function.insts().any(|inst| inst.op == Op::Halt) {
        function.blocks.values_mut().for_each(|block| block.converged = false);
    }
    payload::sort(&mut function);
    Ok(Function { kernel: resources.into_kernel()?, names: names.into(), ..function })
}

impl Selector<'_> {
    fn inst(&mut self, inst: &ir::Inst) {
        self.line = inst.line;
        match inst.kind {
            InstKind::Arith(op) => self.arithmetic(op, inst),
            InstKind::Double(op) => self.double(op, inst),
            InstKind::Device { access, .. } => self.device_access(access, inst),
            InstKind::Window(buffer) => self.window(buffer, inst.results[0]),
            InstKind::System(value) => self.system_value(value, inst.results[0]),
            InstKind::Load { space, width } => self.load(space, width, inst),
            InstKind::Store { space, width } => self.store(space, width, inst),
            InstKind::Atomic { space, op } => self.atomic(space, op, inst),
            InstKind::BufferSize(buffer) => self.buffer_size(buffer, inst),
            InstKind::LoadVariable(variable) | InstKind::StoreVariable(variable) => self.private(variable, inst),
            InstKind::Fetch(image) if self.shader.interface.images[image].multisampled => {
                self.fetch_sample(image, inst)
            }
            InstKind::Fetch(image) => self.fetch(image, inst),
            InstKind::Sample { .. } => self.sample(inst),
            InstKind::ImageSize(image) => self.image_size(image, inst),
            InstKind::SampleCount(image) => self.sample_count(image, inst),
            InstKind::ImageLoad(image) => self.image_load(image, inst),
            InstKind::ImageStore(image) => self.image_store(image, inst),
            InstKind::ImageAtomic { image, op } => self.image_atomic(image, op, inst),
            InstKind::Barrier => self.barrier(),
            InstKind::Fence { global } => self.fence(global),
            InstKind::Input(input) => self.input(input, inst.results[0]),
            InstKind::Interpolate { input, perspective } => self.interpolate(input, perspective, inst.results[0]),
            InstKind::VertexInput { vertex, slot } => self.vertex_input(vertex, slot, inst),
            InstKind::WriteOutput => self.write_output(inst),
            InstKind::WriteTarget(target) => self.write_target(target, inst),
            InstKind::Demote => self.demote(inst.operands[0]),
            InstKind::IsHelper => self.is_helper(inst.results[0]),
            InstKind::Stranded => self.stranded(inst),
            InstKind::Derivative { y, fine } => self.derivative(y, fine, inst),
            InstKind::Ballot => self.ballot(inst),
            InstKind::Shuffle => self.shuffle(inst),
            InstKind::Scan { op, exclusive } => self.scan(op, exclusive, inst),
            InstKind::Reduce { op, cluster } => self.reduce(op, cluster, inst),
        }
        self.line = Default::default();
    }
}
