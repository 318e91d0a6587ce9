//! An import from start to end: the globals, the execution modes, the body, and then the outputs and the interface.

use std::rc::Rc;

use genlab_ir::{LineTag, Shader, Stage as IrStage};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::alu::FloatControls;
use super::frame::Frame;
use super::kills::Kills;
use super::memory::Memory;
use super::names::Names;
use super::stage::{Inputs, Outputs, Stores, execution_modes, invariance};
use super::values::Context;
use super::{calls, globals};
use crate::binary::{Binary, Id};
use crate::builder::Builder;
use crate::control::Step;
use crate::error::{Result, invalid, unsupported};
use crate::lines::Lines;
use crate::notes::SourceNotes;
use crate::{Specialization, Stage};

/// Inlines the entry point. `flow` walks its control flow, and `dispatch` its instructions.
pub struct Importer<'a> {
    pub cx: Context<'a>,
    pub memory: Memory,
    pub names: Names<'a>,
    pub float_controls: FloatControls,
    /// The control flow of each function that the entry point can call.
    pub bodies: FxHashMap<Id, Rc<[Step]>>,
    /// The call that is being inlined.
    pub frame: Frame,
    /// How many loops are around the current instruction.
    pub loops: usize,
    pub kills: Kills,
}

pub fn import(
    binary: &Binary,
    notes: &SourceNotes,
    entry: &str,
    specialization: &Specialization,
    lines: Option<&Lines>,
) -> Result<Shader> {
    let entry = binary.entries.iter().find(|other| other.point.name == entry);
    let entry = entry.ok_or_else(|| invalid("the entry point is missing"))?;
    let stage = entry.point.stage;
    if !matches!(stage, Stage::Compute | Stage::Vertex | Stage::Fragment | Stage::Geometry) {
        return Err(unsupported(format!("{stage} shaders")));
    }
    // Gives the shader and its stores to outputs, of which those in `known` count from the start.
    let pass = |known: Stores| {
        let builder = Builder::default();
        let cx = Context::new(binary, notes, entry, &builder);
        let mut importer =
            Importer::new(cx, Memory::new(binary, Outputs::new(known)), Names::new(lines), specialization)?;
        importer.inline(entry.function, Vec::new(), None)?;
        let Importer { cx, memory: Memory { resources, inputs, mut outputs, tables }, names, .. } = importer;
        builder.set_line(LineTag::default());
        let mut stage = outputs.finish(&cx)?.unwrap_or(IrStage::Compute { workgroup_size: inputs.workgroup_size() });
        let (varyings, slots) = inputs.finish(&builder)?;
        let (invariant, origins) = (outputs.invariant(binary), names.finish());
        if let IrStage::Vertex { inputs, .. } | IrStage::Geometry { inputs, .. } | IrStage::Fragment { inputs, .. } =
            &mut stage
        {
            *inputs = varyings;
        }
        let (interface, renumbering) = resources.finish(stage, outputs.layout);
        let mut shader = builder.finish(interface, tables.into_words(), &|kind| slots.apply(renumbering.apply(kind)));
        invariance::propagate(&mut shader.body, &invariant);
        Ok((Shader { origins, ..shader }, outputs.stores))
    };
    let (shader, stores) = pass(Stores::default())?;
    // The layout of the first vertex that is emitted depends on the stores that come after it.
    if stage == Stage::Geometry { pass(stores).map(|(shader, _)| shader) } else { Ok(shader) }
}

impl<'a> Importer<'a> {
    /// Declares the globals and reads the execution modes.
    fn new(
        mut cx: Context<'a>,
        mut memory: Memory,
        mut names: Names<'a>,
        specialization: &Specialization,
    ) -> Result<Self> {
        let bodies = calls::reachable_bodies(cx.binary, cx.entry.function)?;
        globals::declare(&mut cx, &mut memory, specialization)?;
        for variable in cx.binary.globals.iter().filter(|inst| inst.op == Op::Variable) {
            if let Ok(object) = cx.object(variable.result) {
                names.record(&cx, variable.result, &object);
            }
        }
        for (mode, operands) in cx.binary.modes(cx.entry.function)? {
            execution_modes::check(mode, operands)?;
        }
        let float_controls = FloatControls::read(&cx)?;
        let vertices = (cx.stage == Stage::Geometry).then(|| memory.outputs.declare_geometry(&cx)).transpose()?;
        memory.inputs = Inputs::declare(&cx, vertices)?;
        Ok(Importer {
            cx,
            memory,
            names,
            float_controls,
            bodies,
            frame: Frame::default(),
            loops: 0,
            kills: Kills::default(),
        })
    }
}
