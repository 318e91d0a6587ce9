//! Output variables, which are private variables until a vertex or a pixel is complete.
//!
//! Only the slots that some store can reach are in a record, and only those are written.

use std::collections::{BTreeMap, BTreeSet};

use genlab_ir::{InstKind, Operand, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::BuiltIn;

use super::Importer;
use super::pointer::{Place, Pointer};
use super::ports::{Port, SlotKey};
use crate::binary::Id;
use crate::builder::{Builder, ZERO, int};
use crate::error::{Result, unsupported, within};
use crate::limits;

/// The header and the position come before all else in a vertex.
const FIXED_SLOTS: u32 = 2;

/// For each IR variable of an output, the indices that are stored to; `None` is a dynamic one.
#[derive(Default)]
pub struct Stores(FxHashMap<Variable, FxHashSet<Option<u32>>>);

impl Stores {
    pub fn note(&mut self, variable: Variable, index: Operand) {
        if let Some(indices) = self.0.get_mut(&variable) {
            indices.insert(if let Operand::Const(index) = index { Some(index) } else { None });
        }
    }

    fn reach(&self, variable: Variable, index: Operand) -> bool {
        self.0[&variable].iter().any(|stored| stored.is_none_or(|stored| int(stored) == index))
    }
}

#[derive(Default)]
pub struct Outputs {
    variables: Vec<(Id, Pointer)>,
    pub stores: Stores,
}

impl Outputs {
    pub fn new(stores: Stores) -> Outputs {
        Outputs { variables: Vec::new(), stores }
    }

    pub fn declare(&mut self, variable: Id, pointer: &Pointer) {
        if let Place::Private { leaves, .. } = &pointer.place {
            for &leaf in leaves.iter() {
                self.stores.0.entry(leaf).or_default();
            }
        }
        self.variables.push((variable, pointer.clone()));
    }
}

/// A scalar that the shader may have stored.
pub struct Output {
    pub port: Port,
    variable: Variable,
    index: Operand,
}

impl Output {
    pub fn value(&self, b: &Builder) -> Operand {
        self.port.number.widen(b, b.emit(InstKind::LoadVariable(self.variable), &[self.index], 1)[0])
    }
}

/// Outputs by dword.
pub struct Record {
    outputs: BTreeMap<u32, Output>,
    pub slots: u32,
}

impl Record {
    /// Gives the slots of `outputs` the numbers from `self.slots` on, in the order of their keys.
    fn append(&mut self, outputs: Vec<Output>) -> Result<()> {
        let keys: BTreeSet<SlotKey> = outputs.iter().map(|output| output.port.key()).collect();
        within(keys.len(), limits::VARYING_SLOTS, "output locations")?;
        for output in outputs {
            let slot = self.slots + keys.range(..output.port.key()).count() as u32;
            self.outputs.insert(slot * 4 + output.port.component, output);
        }
        self.slots += keys.len() as u32;
        Ok(())
    }

    pub fn compact(outputs: Vec<Output>) -> Result<Record> {
        let mut record = Record { outputs: BTreeMap::new(), slots: 0 };
        record.append(outputs).map(|()| record)
    }

    pub fn vertex(outputs: Vec<Output>) -> Result<Record> {
        let clipping = outputs.iter().filter(|output| output.port.built_in == Some(BuiltIn::ClipDistance));
        let clip_distances = clipping.map(|output| output.port.scalar() + 1).max().unwrap_or(0);
        let mut record = Record { outputs: BTreeMap::new(), slots: FIXED_SLOTS };
        let mut varyings = Vec::new();
        for output in outputs {
            let dword = match output.port.built_in {
                Some(BuiltIn::Layer) => 1,
                Some(BuiltIn::ViewportIndex) => 2,
                Some(BuiltIn::PointSize) => 3,
                Some(BuiltIn::Position) => 4 + output.port.component,
                Some(BuiltIn::ClipDistance) => 4 * FIXED_SLOTS + output.port.scalar(),
                Some(BuiltIn::CullDistance) => 4 * FIXED_SLOTS + clip_distances + output.port.scalar(),
                Some(BuiltIn::PrimitiveId) | None => {
                    varyings.push(output);
                    continue;
                }
                Some(other) => return Err(unsupported(format!("the built-in output {other:?}"))),
            };
            record.slots = record.slots.max(dword / 4 + 1);
            record.outputs.insert(dword, output);
        }
        within(record.slots, limits::VARYING_SLOTS, "output locations")?;
        record.append(varyings).map(|()| record)
    }

    /// The four dwords of a slot, with zeros where nothing is stored.
    pub fn slot(&self, b: &Builder, slot: u32) -> [Operand; 4] {
        [0, 1, 2, 3].map(|component| self.outputs.get(&(slot * 4 + component)).map_or(ZERO, |output| output.value(b)))
    }

    /// Writes the slots that have outputs, two at a time where they are neighbours, from `first` on.
    pub fn write(&self, b: &Builder, first: Operand) {
        let mut slots =
            (0..self.slots).filter(|slot| self.outputs.range(slot * 4..slot * 4 + 4).count() > 0).peekable();
        while let Some(slot) = slots.next() {
            let mut operands = vec![b.iadd(first, int(slot))];
            operands.extend(self.slot(b, slot));
            operands.extend(slots.next_if_eq(&(slot + 1)).into_iter().flat_map(|next| self.slot(b, next)));
            b.emit(InstKind::WriteOutput, &operands, 0);
        }
    }
}

impl Importer<'_> {
    /// The scalars of output variables that the stores seen so far can reach.
    pub(super) fn stored_outputs(&mut self) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        for (id, pointer) in self.outputs.variables.clone() {
            self.spend(pointer.ty.size()?)?;
            let cells = self.cells(&pointer);
            let is_stored = |&(variable, index): &(Variable, Operand)| self.outputs.stores.reach(variable, index);
            if cells.iter().any(is_stored) {
                let ports = self.ports(id, &pointer.ty, false).map_err(|fault| fault.at(format!("%{id}")))?;
                let stored = ports.into_iter().zip(cells).filter(|(_, cell)| is_stored(cell));
                outputs.extend(stored.map(|(port, (variable, index))| Output { port, variable, index }));
            }
        }
        Ok(outputs)
    }

    /// Ends a vertex shader, and gives the number of slots in its record.
    pub(super) fn finish_vertex(&mut self) -> Result<u32> {
        let record = Record::vertex(self.stored_outputs()?)?;
        record.write(self.builder, ZERO);
        // It takes a write to end the thread.
        if record.outputs.is_empty() {
            self.builder.emit(InstKind::WriteOutput, &[ZERO; 5], 0);
        }
        Ok(record.slots)
    }
}
