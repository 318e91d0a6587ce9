//! An import from start to end: the globals, the execution modes, the body, and then the outputs and the interface.

use genlab_ir::{LineTag, Shader, Stage as IrStage};
use spirv::Op;

use super::geometry::Geometry;
use super::importer::Importer;
use super::outputs::Stores;
use super::{execution_modes, invariance};
use crate::binary::Binary;
use crate::builder::Builder;
use crate::error::{Result, invalid, unsupported};
use crate::lines::Lines;
use crate::notes::SourceNotes;
use crate::{Specialization, Stage};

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
        let mut importer = Importer::new(binary, notes, entry, &builder, lines)?;
        importer.outputs.stores = known;
        let mut stage = importer.run(specialization)?;
        let invariant = importer.outputs.invariant(binary);
        let Importer { resources, tables, inputs, outputs, origins, .. } = importer;
        let (varyings, slots) = inputs.finish(&builder.used_deferred())?;
        if let IrStage::Vertex { inputs, .. } | IrStage::Geometry { inputs, .. } | IrStage::Fragment { inputs, .. } =
            &mut stage
        {
            *inputs = varyings;
        }
        let (interface, renaming) = resources.finish(stage, outputs.layout);
        let mut shader = builder.finish(interface, tables.into_words(), &|kind| slots.apply(renaming.apply(kind)));
        invariance::propagate(&mut shader.body, &invariant);
        Ok((Shader { origins, ..shader }, outputs.stores))
    };
    let (shader, stores) = pass(Stores::default())?;
    // The layout of the first vertex that is emitted depends on the stores that come after it.
    if stage == Stage::Geometry { pass(stores).map(|(shader, _)| shader) } else { Ok(shader) }
}

impl Importer<'_> {
    /// Emits all the code, and describes the stage but for its inputs.
    fn run(&mut self, specialization: &Specialization) -> Result<IrStage> {
        self.declare_globals(specialization)?;
        for variable in self.binary.globals.iter().filter(|inst| inst.op == Op::Variable) {
            if let Ok(item) = self.item(variable.result) {
                self.name(variable.result, &item);
            }
        }
        self.read_modes()?;
        self.inline(self.entry.function, Vec::new(), None)?;
        self.finish_stage()
    }

    fn read_modes(&mut self) -> Result<()> {
        let entry = self.entry.function;
        for (mode, operands) in self.binary.modes(entry)? {
            execution_modes::check(mode, operands)?;
        }
        self.float_controls = self.read_float_controls()?;
        match self.stage {
            Stage::Compute => self.workgroup_size = self.workgroup_size(entry)?,
            Stage::Geometry => self.geometry = Some(Geometry::declare(self.builder, self.binary, entry)?),
            _ => {}
        }
        Ok(())
    }

    /// Writes the outputs.
    fn finish_stage(&mut self) -> Result<IrStage> {
        self.builder.set_line(LineTag::default());
        let inputs = Vec::new();
        Ok(match (self.stage, self.geometry) {
            (_, Some(geometry @ Geometry { vertices, invocations, .. })) => {
                let record = self.vertex_record()?;
                let output_slots = geometry.finish(self.builder, &record)?;
                self.outputs.layout.scalars = record.scalars(0).collect();
                self.outputs.layout.first_vertex = geometry.first_vertex(&record);
                IrStage::Geometry { inputs, vertices, invocations, output_slots }
            }
            (Stage::Vertex, _) => IrStage::Vertex { inputs, output_slots: self.finish_vertex()? },
            (Stage::Fragment, _) => IrStage::Fragment { inputs, targets: self.finish_fragment()? },
            _ => IrStage::Compute { workgroup_size: self.workgroup_size },
        })
    }
}
