//! What is particular to the compute stage: the workgroup's size and the built-in variables.

use genlab_ir::{InstKind, Operand, SystemValue};
use genlab_semantics::Op;
use spirv::{BuiltIn, Decoration, ExecutionMode};

use super::Importer;
use super::types::Class;
use crate::binary::Id;
use crate::builder::{ZERO, int};
use crate::error::{Result, invalid, require, unsupported, within};
use crate::limits;

impl Importer<'_> {
    pub(super) fn workgroup_size(&self, entry: Id) -> Result<[u32; 3]> {
        let mut size = None;
        for mode in self.binary.execution_modes.iter().filter(|mode| mode.operands.first() == Some(&entry)) {
            match (mode.choice(1, ExecutionMode::from_u32)?, mode.rest(2)) {
                (ExecutionMode::LocalSize, &[x, y, z]) => size = Some([x, y, z]),
                (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                    size = Some([self.constant(x)?, self.constant(y)?, self.constant(z)?]);
                }
                (ExecutionMode::RoundingModeRTZ | ExecutionMode::DenormFlushToZero, [32]) => {
                    return Err(unsupported("float controls other than rounding to nearest and keeping denormals"));
                }
                _ => {}
            }
        }
        // A constant that is decorated as the size overrides the execution modes.
        for inst in self.binary.globals.iter().filter(|inst| inst.op != spirv::Op::Variable) {
            if self.binary.decoration(inst.result, None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) {
                let [Operand::Const(x), Operand::Const(y), Operand::Const(z)] =
                    *self.vector(inst.result, Class::Int)?
                else {
                    return Err(invalid("WorkgroupSize is not three integers"));
                };
                size = Some([x, y, z]);
            }
        }
        let size = size.ok_or_else(|| invalid("the entry point has no workgroup size"))?;
        require(!size.contains(&0), "the workgroup's size is zero")?;
        within(
            size.into_iter().fold(1, u32::saturating_mul),
            limits::WORKGROUP_INVOCATIONS,
            "invocations in a workgroup",
        )?;
        Ok(size)
    }

    pub(super) fn built_in(&self, built_in: BuiltIn) -> Result<Vec<Operand>> {
        let b = self.builder;
        let axes = |component: &dyn Fn(u8) -> Operand| Ok((0..3).map(component).collect());
        let size = |axis| int(self.workgroup_size[usize::from(axis)]);
        match built_in {
            BuiltIn::LocalInvocationIndex => Ok(vec![self.system(SystemValue::LocalIndex)]),
            BuiltIn::LocalInvocationId => axes(&|axis| self.local_id(axis)),
            BuiltIn::WorkgroupId => axes(&|axis| self.system(SystemValue::WorkgroupId(axis))),
            BuiltIn::NumWorkgroups => axes(&|axis| self.system(SystemValue::WorkgroupCount(axis))),
            BuiltIn::WorkgroupSize => axes(&size),
            BuiltIn::GlobalInvocationId => axes(&|axis| {
                b.iadd(b.imul(self.system(SystemValue::WorkgroupId(axis)), size(axis)), self.local_id(axis))
            }),
            // There is one device.
            BuiltIn::DeviceIndex => Ok(vec![ZERO]),
            other if format!("{other:?}").contains("Subgroup") => {
                Err(unsupported(format!("subgroup operations ({other:?})")))
            }
            other => Err(unsupported(format!("the built-in variable {other:?}"))),
        }
    }

    fn system(&self, value: SystemValue) -> Operand {
        self.builder.emit(InstKind::System(value), &[], 1)[0]
    }

    fn local_id(&self, axis: u8) -> Operand {
        let (faster, rest) = self.workgroup_size.split_at(axis.into());
        if rest[0] == 1 {
            return ZERO;
        }
        let rows = self.builder.op(Op::UDiv, &[self.system(SystemValue::LocalIndex), int(faster.iter().product())]);
        if rest[1..].iter().all(|&slower| slower == 1) {
            rows
        } else {
            self.builder.op(Op::URem, &[rows, int(rest[0])])
        }
    }
}
