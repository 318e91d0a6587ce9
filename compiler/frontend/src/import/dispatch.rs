//! Hands each instruction to its family.

use genlab_ir::FloatMode;
use spirv::Op;

use super::importer::Importer;
use super::items::Item;
use super::types::Class;
use super::{atomic, fragment, sample, subgroup};
use crate::binary::Instruction;
use crate::error::{Fault, Result, unsupported};

impl Importer<'_> {
    /// Imports an instruction of a block, and defines its result.
    pub(super) fn instruction(&mut self, inst: &Instruction) -> Result<()> {
        self.binary.check_decorations(inst.result)?;
        self.builder.float_mode.set(self.float_mode(inst)?);
        if let Some(lines) = self.lines {
            self.builder.set_line(lines.of(inst));
        }
        if let Some(item) = self.evaluate(inst).map_err(|fault| fault.at(inst))? {
            self.name(inst.result, &item);
            self.frame.items.insert(inst.result, item);
        }
        self.builder.float_mode.set(FloatMode::Fast);
        self.spend(1)
    }

    fn evaluate(&mut self, inst: &Instruction) -> Result<Option<Item>> {
        use Op::*;
        let scalars = match inst.op {
            Variable => return self.local_variable(inst).map(Some),
            AccessChain | InBoundsAccessChain | PtrAccessChain => return self.access_chain(inst).map(Some),
            Load => return self.load_instruction(inst).map(Some),
            Store | CopyMemory => return self.store_instruction(inst).map(|()| None),
            // An expected value and an assumption are hints.
            CopyObject | ExpectKHR => return self.item(inst.word(0)?).map(Some),
            AssumeTrueKHR => return Ok(None),
            FunctionCall => return self.call(inst),
            SampledImage | Image | ImageTexelPointer => return self.image_handle(inst).map(Some),
            ImageWrite => return self.image_write(inst).map(|()| None),
            ControlBarrier | MemoryBarrier => return self.barrier(inst).map(|()| None),
            AtomicStore => return self.atomic_store(inst).map(|()| None),
            EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive => {
                return self.emission(inst).map(|()| None);
            }
            DemoteToHelperInvocation => return self.demote().map(|()| None),
            IsHelperInvocationEXT => {
                self.require_fragment().and(self.gives(inst, Class::Bool))?;
                vec![fragment::is_helper(self.builder)]
            }
            AtomicLoad => self.atomic_load(inst)?,
            ArrayLength => vec![self.array_length(inst)?],
            PtrEqual | PtrNotEqual | PtrDiff => self.compare_pointers(inst)?,
            ExtInst => self.extended(inst).and_then(|scalars| self.fit(inst, scalars))?,
            ImageFetch | ImageRead => self.image_read(inst)?,
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels => self.image_query(inst)?,
            ImageQuerySamples => self.sample_count(inst)?,
            op if subgroup::is_subgroup_operation(op) => self.subgroup(inst)?,
            op => match (atomic::operation(op), sample::form(op), fragment::derivative_kind(op)) {
                (Some(op), ..) => self.atomic(inst, op)?,
                (_, Some(form), _) => self.sample(inst, form)?,
                (.., Some(kind)) => self.fit(inst, self.derivative(inst, kind)?)?,
                _ => return self.pure(inst).map(Some),
            },
        };
        self.result(inst, scalars).map(Some)
    }

    /// An instruction that only computes, as those in specialization constants do.
    pub(super) fn pure(&mut self, inst: &Instruction) -> Result<Item> {
        let moved = [Self::composite, Self::cast].iter().find_map(|family| family(self, inst).transpose());
        let scalars = moved.unwrap_or_else(|| {
            let computed = [Self::arithmetic, Self::linear, Self::dot_product]
                .iter()
                .find_map(|family| family(self, inst).transpose());
            self.fit(inst, computed.unwrap_or_else(|| Err(unknown(inst.op)))?)
        })?;
        self.result(inst, scalars)
    }
}

/// Names the feature of an instruction that no family takes.
fn unknown(op: Op) -> Fault {
    let name = format!("Op{op:?}");
    let features = [
        ("OpGroup", "group operations of extensions"),
        ("OpSubgroup", "group operations of extensions"),
        ("OpRayQuery", "ray queries"),
        ("OpCooperative", "cooperative matrices"),
        ("OpAtomicF", "floating-point atomics"),
        ("OpImageSparse", "sparse images"),
        ("OpBeginInvocationInterlock", "fragment shader interlock"),
    ];
    match features.iter().find(|(prefix, _)| name.starts_with(prefix)) {
        Some((_, feature)) => unsupported(format!("{feature} ({name})")),
        None => unsupported(name),
    }
}
