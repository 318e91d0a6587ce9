//! What each stage may do, and how it must end.

use super::Checked;
use crate::{InstKind, Node, Operand, Region, Space, Stage, SystemValue};

/// A fragment's record has a bit for each.
const MAX_TARGETS: u32 = 32;

fn require(holds: bool, problem: &str) -> Checked {
    if holds { Ok(()) } else { Err(problem.into()) }
}

pub fn declaration(stage: &Stage) -> Checked {
    match *stage {
        Stage::Compute { workgroup_size } => require(!workgroup_size.contains(&0), "the workgroup is empty"),
        Stage::Vertex { .. } => Ok(()),
        Stage::Geometry { vertices, invocations, .. } => {
            require(vertices > 0 && invocations > 0, "needs a vertex and an invocation")
        }
        Stage::Fragment { targets, .. } => require((1..=MAX_TARGETS).contains(&targets), "needs 1 to 32 targets"),
    }
}

/// The last node of a graphics shader is the write that ends its thread.
pub fn ending(stage: &Stage, body: &Region) -> Checked {
    let last = match body.nodes.last() {
        Some(Node::Inst(inst)) => Some((inst.kind, inst.operands.first())),
        _ => None,
    };
    match stage {
        Stage::Compute { .. } => Ok(()),
        Stage::Vertex { .. } | Stage::Geometry { .. } => require(
            matches!(last, Some((InstKind::WriteOutput, Some(Operand::Const(_))))),
            "must end in `write_output` with a constant slot",
        ),
        Stage::Fragment { .. } => {
            require(matches!(last, Some((InstKind::WriteTarget(0), _))), "must end in `write_target.0`")
        }
    }
}

pub fn allows(stage: &Stage, kind: InstKind) -> Checked {
    let compute = matches!(stage, Stage::Compute { .. });
    let vertex = matches!(stage, Stage::Vertex { .. });
    let geometry = matches!(stage, Stage::Geometry { .. });
    let fragment = matches!(stage, Stage::Fragment { .. });
    let allowed = match kind {
        InstKind::System(value) => {
            use SystemValue::*;
            match value {
                LocalIndex | WorkgroupId(_) | WorkgroupCount(_) | ThreadIndex | ThreadCount => compute,
                LaneIndex | SubgroupSize => true,
                VertexIndex | InstanceIndex => vertex,
                PrimitiveId | InvocationId => geometry,
                PixelX | PixelY | Depth | W | FrontFacing => fragment,
            }
        }
        InstKind::Barrier => compute,
        InstKind::Load { space, .. } | InstKind::Store { space, .. } | InstKind::Atomic { space, .. } => {
            compute || space != Space::Shared
        }
        InstKind::Input(_) => vertex || fragment,
        InstKind::VertexInput { .. } => geometry,
        InstKind::WriteOutput => vertex || geometry,
        InstKind::Sample { mode, .. } => fragment || !mode.takes_derivatives(),
        InstKind::Interpolate { .. }
        | InstKind::WriteTarget(_)
        | InstKind::Demote
        | InstKind::IsHelper
        | InstKind::Stranded
        | InstKind::Derivative { .. } => fragment,
        _ => true,
    };
    if !allowed {
        return Err(format!("is not for {} shaders", stage.name()));
    }
    let is_declared = |slot: u32| (slot as usize) < stage.inputs().len();
    match (kind, stage) {
        (InstKind::Input(input) | InstKind::Interpolate { input, .. }, _) => {
            require(is_declared(input / 4), "the input is not declared")
        }
        (InstKind::VertexInput { vertex, slot }, Stage::Geometry { vertices, .. }) => {
            require(is_declared(slot) && vertex < *vertices, "the input is not declared")
        }
        (InstKind::WriteTarget(target), Stage::Fragment { targets, .. }) => {
            require(target < *targets, "the target is not declared")
        }
        _ => Ok(()),
    }
}
