//! Output variables. They are private variables until a vertex or a pixel is complete, and are then written as a record.

use genlab_ir::{InstKind, Operand, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, Op};

use super::geometry::Geometry;
use super::record::{Output, Record};
use crate::binary::{Binary, Id, Instruction};
use crate::builder::{ZERO, int};
use crate::error::{Result, invalid, unsupported, within};
use crate::import::types::{Kind, Type, locations};
use crate::import::values::{Context, Pointer, Storage};
use crate::{Stage, limits};

/// Where `DrawStage::write_target` puts these in a pixel's record.
const DEPTH_DWORD: u32 = 1;
const FIRST_TARGET_DWORD: u32 = 4;

/// For each IR variable of an output, the indices that are stored to; `None` is a dynamic one.
#[derive(Default)]
pub struct Stores(FxHashMap<Variable, FxHashSet<Option<u32>>>);

impl Stores {
    pub fn note(&mut self, variable: Variable, index: Operand) {
        if let Some(indices) = self.0.get_mut(&variable) {
            indices.insert(if let Operand::Const(index) = index { Some(index) } else { None });
        }
    }

    pub fn reach(&self, variable: Variable, index: Operand) -> bool {
        self.0[&variable].iter().any(|stored| stored.is_none_or(|stored| int(stored) == index))
    }
}

#[derive(Default)]
pub struct Outputs {
    variables: Vec<(Id, Pointer)>,
    pub stores: Stores,
    geometry: Option<Geometry>,
    /// Known once the stage is finished.
    pub layout: genlab_ir::Outputs,
}

impl Outputs {
    /// The stores in `known` count from the start.
    pub fn new(known: Stores) -> Self {
        Outputs { stores: known, ..Outputs::default() }
    }

    /// Sets up the counters of a geometry shader, and gives the vertices of its input primitive.
    pub fn declare_geometry(&mut self, cx: &Context) -> Result<u32> {
        Ok(self.geometry.insert(Geometry::declare(cx.builder, cx.binary, cx.entry.function)?).vertices)
    }

    pub fn declare(&mut self, variable: Id, pointer: &Pointer) {
        if let Storage::Private { leaves, .. } = &pointer.storage {
            for &leaf in leaves.iter() {
                self.stores.0.entry(leaf).or_default();
            }
        }
        self.variables.push((variable, pointer.clone()));
    }

    /// The IR variables of the outputs, and of their members, that are `invariant`.
    pub fn invariant(&self, binary: &Binary) -> Vec<Variable> {
        let mut found = Vec::new();
        for (id, pointer) in &self.variables {
            match &pointer.storage {
                Storage::Private { leaves, .. } if binary.is_decorated(*id, None, Decoration::Invariant) => {
                    found.extend_from_slice(leaves);
                }
                Storage::Private { leaves, .. } => add_invariant_members(binary, &pointer.ty, leaves, &mut found),
                _ => {}
            }
        }
        found
    }

    /// Writes the outputs, and describes a graphics stage but for its inputs.
    pub fn finish(&mut self, cx: &Context) -> Result<Option<genlab_ir::Stage>> {
        let inputs = Vec::new();
        Ok(Some(match (cx.stage, self.geometry) {
            (_, Some(geometry @ Geometry { vertices, invocations, .. })) => {
                let record = self.vertex_record(cx)?;
                let output_slots = geometry.finish(cx.builder, &record)?;
                self.layout.scalars = record.scalars(0).collect();
                self.layout.first_vertex = geometry.first_vertex(&record);
                genlab_ir::Stage::Geometry { inputs, vertices, invocations, output_slots }
            }
            (Stage::Vertex, _) => genlab_ir::Stage::Vertex { inputs, output_slots: self.finish_vertex(cx)? },
            (Stage::Fragment, _) => genlab_ir::Stage::Fragment { inputs, targets: self.finish_fragment(cx)? },
            _ => return Ok(None),
        }))
    }

    /// The scalars of output variables that the stores seen so far can reach.
    fn stored_outputs(&self, cx: &Context) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        for (id, pointer) in &self.variables {
            cx.charge(pointer.ty.size()?)?;
            let elements = pointer.variable_elements(cx.builder);
            let is_stored = |&(variable, index): &(Variable, Operand)| self.stores.reach(variable, index);
            if elements.iter().any(is_stored) {
                let io_scalars = locations::io_scalars(cx.binary, *id, &pointer.ty, false)
                    .map_err(|fault| fault.at(format!("%{id}")))?;
                let stored = io_scalars.into_iter().zip(elements).filter(|(_, element)| is_stored(element));
                outputs.extend(stored.map(|(io, (variable, index))| Output { io, variable, index }));
            }
        }
        Ok(outputs)
    }

    fn vertex_record(&self, cx: &Context) -> Result<Record> {
        Record::vertex(self.stored_outputs(cx)?)
    }

    /// Ends a vertex shader, and gives the number of slots in its record.
    fn finish_vertex(&mut self, cx: &Context) -> Result<u32> {
        let record = self.vertex_record(cx)?;
        record.write(cx.builder, ZERO);
        self.layout.scalars = record.scalars(0).collect();
        // It takes a write to end the thread.
        if record.is_empty() {
            cx.builder.emit(InstKind::WriteOutput, &[ZERO; 5], 0);
        }
        Ok(record.slots)
    }

    /// The instructions with which a geometry shader ends a vertex or a strip.
    pub fn emit(&mut self, cx: &Context, inst: &Instruction) -> Result<()> {
        let mut geometry = self.geometry.ok_or_else(|| invalid("only a geometry shader has primitives"))?;
        if let Some(&stream) = inst.operands.first()
            && cx.constant(stream)? != 0
        {
            return Err(unsupported("vertex streams of transform feedback"));
        }
        if matches!(inst.op, Op::EmitVertex | Op::EmitStreamVertex) {
            return geometry.emit_vertex(cx.builder, &self.vertex_record(cx)?);
        }
        geometry.end_strip(cx.builder);
        self.geometry = Some(geometry);
        Ok(())
    }

    /// Writes the render targets, and gives their number.
    fn finish_fragment(&mut self, cx: &Context) -> Result<u32> {
        let (b, mut colours, mut depth) = (cx.builder, Vec::new(), None);
        for output in self.stored_outputs(cx)? {
            match output.io.built_in {
                None => colours.push(output),
                Some(BuiltIn::FragDepth) => {
                    depth = Some(output.value(b));
                    self.layout.scalars.push(output.at(DEPTH_DWORD));
                }
                // Without its only sample, the pixel is not covered.
                Some(BuiltIn::SampleMask) if output.io.scalar() == 0 => {
                    b.emit(InstKind::Demote, &[b.ieq(b.and(output.value(b), int(1)), ZERO)], 0);
                }
                Some(BuiltIn::SampleMask) => {}
                Some(other) => return Err(unsupported(format!("the built-in output {other:?}"))),
            }
        }
        let colours = Record::compact(colours)?;
        within(colours.slots, limits::RENDER_TARGETS, "render targets")?;
        self.layout.scalars.extend(colours.scalars(FIRST_TARGET_DWORD));
        let targets = colours.slots.max(1);
        for target in (0..targets).rev() {
            let operands: Vec<Operand> = colours.slot(b, target).into_iter().chain(depth).collect();
            b.emit(InstKind::WriteTarget(target), &operands, 0);
        }
        Ok(targets)
    }
}

fn add_invariant_members(binary: &Binary, ty: &Type, leaves: &[Variable], found: &mut Vec<Variable>) {
    match &ty.kind {
        Kind::Array(element, _) => add_invariant_members(binary, element, leaves, found),
        Kind::Struct(fields) => {
            for (index, field) in (0..).zip(fields) {
                let leaves = &leaves[field.first_leaf as usize..][..field.ty.leaves as usize];
                if binary.is_decorated(ty.id, Some(index), Decoration::Invariant) {
                    found.extend_from_slice(leaves);
                } else {
                    add_invariant_members(binary, &field.ty, leaves, found);
                }
            }
        }
        _ => {}
    }
}
