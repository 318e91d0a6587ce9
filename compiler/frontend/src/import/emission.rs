//! Completing vertices: the outputs are collected, and written as a record.

use genlab_ir::{InstKind, Operand, Variable};
use spirv::Op;

use super::importer::Importer;
use super::ports::ports;
use super::record::{Output, Record};
use crate::binary::Instruction;
use crate::builder::ZERO;
use crate::error::{Result, invalid, unsupported};

impl Importer<'_> {
    /// The scalars of output variables that the stores seen so far can reach.
    pub(super) fn stored_outputs(&mut self) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        for (id, pointer) in self.outputs.variables.clone() {
            self.spend(pointer.ty.size()?)?;
            let cells = self.cells(&pointer);
            let is_stored = |&(variable, index): &(Variable, Operand)| self.outputs.stores.reach(variable, index);
            if cells.iter().any(is_stored) {
                let ports = ports(self.binary, id, &pointer.ty, false).map_err(|fault| fault.at(format!("%{id}")))?;
                let stored = ports.into_iter().zip(cells).filter(|(_, cell)| is_stored(cell));
                outputs.extend(stored.map(|(port, (variable, index))| Output { port, variable, index }));
            }
        }
        Ok(outputs)
    }

    pub(super) fn vertex_record(&mut self) -> Result<Record> {
        Record::vertex(self.stored_outputs()?)
    }

    /// Ends a vertex shader, and gives the number of slots in its record.
    pub(super) fn finish_vertex(&mut self) -> Result<u32> {
        let record = self.vertex_record()?;
        record.write(self.builder, ZERO);
        self.outputs.layout.scalars = record.scalars(0).collect();
        // It takes a write to end the thread.
        if record.is_empty() {
            self.builder.emit(InstKind::WriteOutput, &[ZERO; 5], 0);
        }
        Ok(record.slots)
    }

    /// The instructions with which a geometry shader ends a vertex or a strip.
    pub(super) fn emission(&mut self, inst: &Instruction) -> Result<()> {
        let mut geometry = self.geometry.ok_or_else(|| invalid("only a geometry shader has primitives"))?;
        if let Some(&stream) = inst.operands.first()
            && self.constant(stream)? != 0
        {
            return Err(unsupported("vertex streams of transform feedback"));
        }
        if matches!(inst.op, Op::EmitVertex | Op::EmitStreamVertex) {
            return geometry.emit_vertex(self.builder, &self.vertex_record()?);
        }
        geometry.end_strip(self.builder);
        self.geometry = Some(geometry);
        Ok(())
    }
}
