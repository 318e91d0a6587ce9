//! The built-in inputs that take no slot.
//!
//! There is one device, one view, one layer and one viewport, a pixel has one sample, and a draw
//! starts at vertex 0 of instance 0. What says otherwise in general is a constant here.

use genlab_ir::semantics::Op;
use genlab_ir::{Operand, SystemValue};
use spirv::{BuiltIn, Decoration, ExecutionMode};

use super::fragment;
use crate::builder::{ZERO, float, int};
use crate::error::{Result, invalid, require, unsupported, within};
use crate::import::alu::LaneMask;
use crate::import::types::Class;
use crate::import::values::Context;
use crate::{Stage, limits};

/// What the execution modes say about them.
#[derive(Default)]
pub struct BuiltIns {
    pub workgroup_size: [u32; 3],
    integer_pixel_centres: bool,
}

impl BuiltIns {
    pub fn declare(cx: &Context) -> Result<BuiltIns> {
        let modes = cx.binary.modes(cx.entry.function)?;
        Ok(BuiltIns {
            workgroup_size: if cx.stage == Stage::Compute { workgroup_size(cx)? } else { [1; 3] },
            integer_pixel_centres: modes.iter().any(|&(mode, _)| mode == ExecutionMode::PixelCenterInteger),
        })
    }

    /// One scalar of a built-in variable.
    pub fn value(&self, cx: &Context, built_in: BuiltIn, scalar: u32) -> Result<Operand> {
        use BuiltIn::*;
        use Stage::{Compute, Fragment, Geometry, Vertex};
        let b = cx.builder;
        let axis = scalar.min(2) as u8;
        let size = int(self.workgroup_size[usize::from(axis)]);
        let mask = |mask: LaneMask| if scalar == 0 { mask.bits(b) } else { ZERO };
        Ok(match (cx.stage, built_in) {
            (_, DeviceIndex | ViewIndex) => ZERO,
            (_, SubgroupSize) => b.system(SystemValue::SubgroupSize),
            (_, SubgroupLocalInvocationId) => b.system(SystemValue::LaneIndex),
            (_, SubgroupEqMask) => mask(LaneMask::Own),
            (_, SubgroupLtMask) => mask(LaneMask::Below),
            (_, SubgroupLeMask) => mask(LaneMask::UpToOwn),
            (_, SubgroupGtMask) => mask(LaneMask::Above),
            (_, SubgroupGeMask) => mask(LaneMask::FromOwn),

            (Compute, SubgroupId) => b.system(SystemValue::ThreadIndex),
            (Compute, NumSubgroups) => b.system(SystemValue::ThreadCount),
            (Compute, LocalInvocationIndex) => b.system(SystemValue::LocalIndex),
            (Compute, LocalInvocationId) => self.local_id(cx, axis),
            (Compute, WorkgroupId) => b.system(SystemValue::WorkgroupId(axis)),
            (Compute, NumWorkgroups) => b.system(SystemValue::WorkgroupCount(axis)),
            (Compute, WorkgroupSize) => size,
            (Compute, GlobalInvocationId) => {
                b.iadd(b.imul(b.system(SystemValue::WorkgroupId(axis)), size), self.local_id(cx, axis))
            }

            (Vertex, VertexIndex | VertexId) => b.system(SystemValue::VertexIndex),
            (Vertex, InstanceIndex | InstanceId) => b.system(SystemValue::InstanceIndex),
            (Vertex, BaseVertex | BaseInstance | DrawIndex) => ZERO,

            (Geometry, PrimitiveId) => b.system(SystemValue::PrimitiveId),
            (Geometry, InvocationId) => b.system(SystemValue::InvocationId),

            (Fragment, FragCoord) => self.frag_coord(cx, scalar)?,
            (Fragment, FrontFacing) => b.system(SystemValue::FrontFacing),
            (Fragment, HelperInvocation) => fragment::is_helper(b),
            (Fragment, SampleMask) if scalar == 0 => b.select(fragment::is_helper(b), ZERO, int(1)),
            (Fragment, SampleMask | SampleId | Layer | ViewportIndex) => ZERO,
            (Fragment, SamplePosition) => float(0.5),

            (stage, other) => return Err(unsupported(format!("the built-in variable {other:?} in a {stage} shader"))),
        })
    }

    fn local_id(&self, cx: &Context, axis: u8) -> Operand {
        let (faster, rest) = self.workgroup_size.split_at(axis.into());
        if rest[0] == 1 {
            return ZERO;
        }
        let rows = cx.builder.op(Op::UDiv, &[cx.builder.system(SystemValue::LocalIndex), int(faster.iter().product())]);
        if rest[1..].iter().all(|&slower| slower == 1) { rows } else { cx.builder.op(Op::URem, &[rows, int(rest[0])]) }
    }

    fn frag_coord(&self, cx: &Context, axis: u32) -> Result<Operand> {
        let b = cx.builder;

        let position = |pixel| {
            let corner = b.op(Op::UToF, &[b.system(pixel)]);
            if self.integer_pixel_centres { corner } else { b.fadd(corner, float(0.5)) }
        };
        Ok(match axis {
            0 => position(SystemValue::PixelX),
            1 => position(SystemValue::PixelY),
            2 => b.system(SystemValue::Depth),
            _ => b.rcp(b.system(SystemValue::W)),
        })
    }
}

fn workgroup_size(cx: &Context) -> Result<[u32; 3]> {
    let mut size = None;
    for mode in cx.binary.modes(cx.entry.function)? {
        match mode {
            (ExecutionMode::LocalSize, &[x, y, z]) => size = Some([x, y, z]),
            (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                size = Some([cx.constant(x)?, cx.constant(y)?, cx.constant(z)?]);
            }
            _ => {}
        }
    }
    // A constant that is decorated as the size overrides the execution modes.
    for inst in cx.binary.globals.iter().filter(|inst| inst.op != spirv::Op::Variable) {
        if cx.binary.decoration(inst.result, None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32) {
            let [Operand::Const(x), Operand::Const(y), Operand::Const(z)] = *cx.vector(inst.result, Class::Int)? else {
                return Err(invalid("WorkgroupSize is not three integers"));
            };
            size = Some([x, y, z]);
        }
    }
    let size = size.ok_or_else(|| invalid("the entry point has no workgroup size"))?;
    require(!size.contains(&0), "the workgroup's size is zero")?;
    within(size.into_iter().fold(1, u32::saturating_mul), limits::WORKGROUP_INVOCATIONS, "invocations in a workgroup")?;
    Ok(size)
}
