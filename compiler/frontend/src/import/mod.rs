//! One entry point of a SPIR-V module to the IR.
//!
//! The importer runs through the entry point in program order, inlining calls as it meets them,
//! and maps each id to an [`Item`]: scalars, a pointer or a resource. Each family of instructions
//! has a file. A global that cannot be imported keeps its fault until something uses it, so a
//! shader is judged by what its entry point needs.

mod address;
mod arithmetic;
mod atomic;
mod calls;
mod composite;
mod compute;
mod extended;
mod flow;
mod globals;
mod image;
mod items;
mod layout;
mod linear;
mod math;
mod memory;
mod packing;
mod pointer;
mod resources;
mod tables;
mod types;

use std::rc::Rc;

use genlab_ir::Shader;
use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use crate::binary::{Binary, Id, Instruction};
use crate::builder::Builder;
use crate::control::Step;
use crate::error::{Fault, Result, invalid, unsupported, within};
use crate::{Specialization, Stage, limits};
use flow::Frame;
use items::Item;
use resources::Resources;
use tables::Tables;
use types::Type;

struct Importer<'a> {
    binary: &'a Binary<'a>,
    builder: &'a Builder,
    types: FxHashMap<Id, Result<Rc<Type>>>,
    globals: FxHashMap<Id, Result<Item>>,
    /// The control flow of each function that the entry point can call.
    bodies: FxHashMap<Id, Rc<[Step]>>,
    /// The call that is being inlined.
    frame: Frame,
    /// How many loops are around the current instruction.
    loops: usize,
    resources: Resources,
    tables: Tables,
    workgroup_size: [u32; 3],
    /// Scalars handled so far, which bounds the work on large values that emits no code.
    scalars: usize,
}

pub fn import(binary: &Binary, entry: &str, specialization: &Specialization) -> Result<Shader> {
    // Entry points of different stages may share a name.
    let entry = binary.entries.iter().filter(|other| other.point.name == entry).min_by_key(|entry| entry.point.stage);
    let entry = entry.ok_or_else(|| invalid("the entry point is missing"))?;
    if entry.point.stage != Stage::Compute {
        return Err(unsupported(format!("{} shaders", entry.point.stage)));
    }
    let builder = Builder::default();
    let mut importer = Importer {
        binary,
        builder: &builder,
        types: FxHashMap::default(),
        globals: FxHashMap::default(),
        bodies: calls::reachable_bodies(binary, entry.function)?,
        frame: Frame::default(),
        loops: 0,
        resources: Resources::default(),
        tables: Tables::find(binary),
        workgroup_size: [1; 3],
        scalars: 0,
    };
    importer.declare_globals(specialization)?;
    importer.workgroup_size = importer.workgroup_size(entry.function)?;
    importer.inline(entry.function, Vec::new(), None)?;
    let Importer { resources, tables, workgroup_size, .. } = importer;
    let (interface, renaming) = resources.finish(genlab_ir::Stage::Compute { workgroup_size });
    Ok(builder.finish(interface, tables.into_words(), &|kind| renaming.apply(kind)))
}

impl Importer<'_> {
    /// Imports an instruction of a block, and defines its result.
    fn instruction(&mut self, inst: &Instruction) -> Result<()> {
        self.builder.exact.set(self.binary.decoration(inst.result, None, Decoration::NoContraction).is_some());
        if let Some(item) = self.evaluate(inst).map_err(|fault| fault.at(inst))? {
            self.frame.define(inst.result, item);
        }
        self.spend(1)
    }

    fn evaluate(&mut self, inst: &Instruction) -> Result<Option<Item>> {
        use Op::*;
        let scalars = match inst.op {
            Variable => return self.local_variable(inst).map(Some),
            AccessChain | InBoundsAccessChain => return self.access_chain(inst).map(Some),
            Load => return self.load_instruction(inst).map(Some),
            Store | CopyMemory => return self.store_instruction(inst).map(|()| None),
            CopyObject => return self.item(inst.word(0)?).map(Some),
            FunctionCall => return self.call(inst),
            SampledImage | Image | ImageTexelPointer => return self.image_handle(inst).map(Some),
            ImageWrite => return self.image_write(inst).map(|()| None),
            ControlBarrier | MemoryBarrier => return self.barrier(inst).map(|()| None),
            AtomicStore => return self.atomic_store(inst).map(|()| None),
            AtomicLoad => self.atomic_load(inst)?,
            ArrayLength => vec![self.array_length(inst)?],
            ExtInst => self.extended(inst)?,

            ImageFetch | ImageRead => self.image_read(inst)?,
            ImageSampleExplicitLod | ImageSampleProjExplicitLod => self.image_sample(inst)?,
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels => self.image_query(inst)?,
            op => match atomic::operation(op) {
                Some(op) => self.atomic(inst, op)?,
                None => return self.pure(inst).map(Some),
            },
        };
        self.result(inst, scalars).map(Some)
    }

    /// An instruction that only computes, as those in specialization constants do.
    fn pure(&mut self, inst: &Instruction) -> Result<Item> {
        let families = [Self::arithmetic, Self::composite, Self::linear];
        let scalars = families.iter().find_map(|family| family(self, inst).transpose());
        let scalars = scalars.unwrap_or_else(|| Err(unknown(inst.op)))?;
        self.result(inst, scalars)
    }

    /// Accounts for work on `scalars` values, and checks the limits on size.
    fn spend(&mut self, scalars: usize) -> Result<()> {
        self.scalars += scalars;
        within(self.scalars, limits::TOTAL_SCALARS, "scalars in all values after inlining")?;
        self.builder.check_size()
    }
}

/// Names the feature of an instruction that no family takes.
fn unknown(op: Op) -> Fault {
    let name = format!("Op{op:?}");
    let features = [
        ("OpGroup", "subgroup operations"),
        ("OpSubgroup", "subgroup operations"),
        ("OpRayQuery", "ray queries"),
        ("OpCooperative", "cooperative matrices"),
        ("OpAtomicF", "floating-point atomics"),
        ("OpPtr", "variable pointers"),
        ("OpImageGather", "texture gathers"),
        ("OpImageDrefGather", "texture gathers"),
        ("OpImageSampleDref", "depth comparisons"),
        ("OpImageSampleProjDref", "depth comparisons"),
        ("OpImageSparse", "sparse images"),
        ("OpDPd", "derivatives"),
        ("OpFwidth", "derivatives"),
    ];
    match features.iter().find(|(prefix, _)| name.starts_with(prefix)) {
        Some((_, feature)) => unsupported(format!("{feature} ({name})")),
        None => unsupported(name),
    }
}
