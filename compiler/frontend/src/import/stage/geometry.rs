//! What is particular to the geometry stage: counting vertices and marking the ends of strips.
//!
//! The count and the cut bits are variables, so that a count which is static folds away like any
//! other constant. Cut bit `n` says that a strip ends with vertex `n`.

use std::ops::Range;

use genlab_ir::{InstKind, Operand, Outputs, Variable};
use spirv::ExecutionMode;

use super::record::Record;
use crate::binary::{Binary, Id};
use crate::builder::{Builder, ZERO, int};
use crate::error::{Result, invalid, require, within};
use crate::limits;

#[derive(Clone, Copy)]
pub struct Geometry {
    /// In an input primitive.
    pub vertices: u32,
    pub invocations: u32,
    max_vertices: u32,
    /// None for points, which are not joined in strips.
    cut_dwords: u32,
    count: Variable,
    /// Made by the first `EndPrimitive`.
    cuts: Option<Variable>,
}

fn vertex_slots(record: &Record) -> u32 {
    record.slots.next_multiple_of(2)
}

impl Geometry {
    /// As the execution modes of the entry point describe it.
    pub fn declare(b: &Builder, binary: &Binary, entry: Id) -> Result<Geometry> {
        let (mut vertices, mut max_vertices, mut strips, mut invocations) = (None, None, None, 1);
        for (mode, operands) in binary.modes(entry)? {
            match (mode, operands) {
                (ExecutionMode::InputPoints, _) => vertices = Some(1),
                (ExecutionMode::InputLines, _) => vertices = Some(2),
                (ExecutionMode::Triangles, _) => vertices = Some(3),
                (ExecutionMode::InputLinesAdjacency, _) => vertices = Some(4),
                (ExecutionMode::InputTrianglesAdjacency, _) => vertices = Some(6),
                (ExecutionMode::OutputPoints, _) => strips = Some(false),
                (ExecutionMode::OutputLineStrip | ExecutionMode::OutputTriangleStrip, _) => strips = Some(true),
                (ExecutionMode::OutputVertices, &[count]) => max_vertices = Some(count),
                (ExecutionMode::Invocations, &[count]) => invocations = count,
                _ => {}
            }
        }
        let (Some(vertices), Some(max_vertices), Some(strips)) = (vertices, max_vertices, strips) else {
            return Err(invalid("a geometry shader must declare its input, its output and its most vertices"));
        };
        require(invocations > 0, "a geometry shader has no invocations")?;
        within(invocations, limits::GEOMETRY_INVOCATIONS, "invocations for one primitive")?;
        within(max_vertices, limits::GEOMETRY_SLOTS, "slots of output from one invocation")?;
        let cut_dwords = if strips { max_vertices.div_ceil(32) } else { 0 };
        Ok(Geometry { vertices, invocations, max_vertices, cut_dwords, count: b.variable(1), cuts: None })
    }

    fn first_vertex_slot(self) -> u32 {
        Outputs::CUT_BITS_SLOT + self.cut_dwords.div_ceil(4).next_multiple_of(2)
    }

    pub fn first_vertex(self, record: &Record) -> Range<u32> {
        self.first_vertex_slot()..self.first_vertex_slot() + vertex_slots(record)
    }

    pub fn emit_vertex(self, b: &Builder, record: &Record) -> Result<()> {
        let count = b.load(self.count, ZERO);
        let emitted = b.only_if(b.ult(count, int(self.max_vertices)), || {
            record.write(b, b.iadd(b.imul(count, int(vertex_slots(record))), int(self.first_vertex_slot())));
            b.store(self.count, ZERO, b.iadd(count, int(1)));
            Ok(Vec::new())
        });
        emitted.map(drop)
    }

    pub fn end_strip(&mut self, b: &Builder) {
        if self.cut_dwords == 0 {
            return;
        }
        let cuts = *self.cuts.get_or_insert_with(|| b.variable(self.cut_dwords));
        let count = b.load(self.count, ZERO);
        let last = b.isub(count, int(1));
        let bit = b.and(b.shl(int(1), last), b.ine(count, ZERO));
        let dword = if self.cut_dwords == 1 { ZERO } else { b.shr(last, int(5)) };
        b.store(cuts, dword, b.or(b.load(cuts, dword), bit));
    }

    /// Writes the cut bits and the count, and gives the number of slots in the record.
    pub fn finish(self, b: &Builder, record: &Record) -> Result<u32> {
        let output_slots = self.first_vertex_slot() + self.max_vertices * vertex_slots(record);
        within(output_slots, limits::GEOMETRY_SLOTS, "slots of output from one invocation")?;
        if let Some(cuts) = self.cuts {
            let mut dwords: Vec<Operand> = (0..self.cut_dwords).map(|dword| b.load(cuts, int(dword))).collect();
            dwords.resize(dwords.len().next_multiple_of(4), ZERO);
            for (slot, data) in (Outputs::CUT_BITS_SLOT..).step_by(2).zip(dwords.chunks(8)) {
                b.emit(InstKind::WriteOutput, &[&[int(slot)], data].concat(), 0);
            }
        }
        b.emit(InstKind::WriteOutput, &[ZERO, b.load(self.count, ZERO), ZERO, ZERO, ZERO], 0);
        Ok(output_slots)
    }
}
