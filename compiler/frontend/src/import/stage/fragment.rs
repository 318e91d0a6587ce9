//! What is particular to the fragment stage: derivatives and helper lanes.
//!
//! A lane that is discarded stays in its quad as a helper. Helpers must change no memory, so each
//! store and atomic is under a test.

use genlab_ir::semantics::TRUE;
use genlab_ir::{InstKind, Operand};
use spirv::Op;

use crate::Stage;
use crate::binary::Instruction;
use crate::builder::{Builder, int};
use crate::error::{Result, require, unsupported};
use crate::import::types::Class;
use crate::import::values::Context;

#[derive(Clone, Copy)]
pub enum Derivative {
    AlongX,
    AlongY,
    /// The sum of the magnitudes of both.
    Width,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Granularity {
    Coarse,
    Fine,
}

/// Where the shader leaves the choice open it gets a coarse derivative, as from Intel's Vulkan driver.
pub fn derivative_kind(op: Op) -> Option<(Derivative, Granularity)> {
    Some(match op {
        Op::DPdx | Op::DPdxCoarse => (Derivative::AlongX, Granularity::Coarse),
        Op::DPdy | Op::DPdyCoarse => (Derivative::AlongY, Granularity::Coarse),
        Op::Fwidth | Op::FwidthCoarse => (Derivative::Width, Granularity::Coarse),
        Op::DPdxFine => (Derivative::AlongX, Granularity::Fine),
        Op::DPdyFine => (Derivative::AlongY, Granularity::Fine),
        Op::FwidthFine => (Derivative::Width, Granularity::Fine),
        _ => return None,
    })
}

pub fn derivative(b: &Builder, value: Operand, kind: Derivative, granularity: Granularity) -> Operand {
    let along = |y| b.emit(InstKind::Derivative { y, fine: granularity == Granularity::Fine }, &[value], 1)[0];
    match kind {
        Derivative::AlongX => along(false),
        Derivative::AlongY => along(true),
        Derivative::Width => b.fadd(b.fabs(along(false)), b.fabs(along(true))),
    }
}

pub fn is_helper(b: &Builder) -> Operand {
    b.emit(InstKind::IsHelper, &[], 1)[0]
}

pub fn require_fragment(cx: &Context) -> Result<()> {
    require(cx.stage == Stage::Fragment, "this is only for fragment shaders")
}

pub fn lower_derivative(
    cx: &Context,
    inst: &Instruction,
    (kind, granularity): (Derivative, Granularity),
) -> Result<Vec<Operand>> {
    if cx.stage != Stage::Fragment {
        return Err(unsupported("derivatives outside fragment shaders"));
    }
    cx.expect_result(inst, Class::Float)?;
    cx.map(inst.operands, Class::Float, |[value]| derivative(cx.builder, value, kind, granularity))
}

pub fn demote(cx: &Context) -> Result<()> {
    require_fragment(cx).map(|()| drop(cx.builder.emit(InstKind::Demote, &[int(TRUE)], 0)))
}

/// Emits changes to memory. Their results are zero in helper lanes.
pub fn side_effect(cx: &Context, emit: impl FnOnce() -> Result<Vec<Operand>>) -> Result<Vec<Operand>> {
    let b = cx.builder;
    if cx.stage == Stage::Fragment { b.only_if(b.not(is_helper(b)), emit) } else { emit() }
}
