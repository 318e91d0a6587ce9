//! What is particular to the fragment stage: derivatives, helper lanes and render targets.
//!
//! A lane that is discarded stays in its quad as a helper. Helpers must change no memory, so each
//! store and atomic is under a test.

use genlab_ir::semantics::TRUE;
use genlab_ir::{InstKind, Operand, SystemValue};
use spirv::{BuiltIn, GlslStd450Op as Glsl, Op};

use super::importer::Importer;
use super::pointer::Place;
use super::ports::Port;
use super::record::Record;
use super::types::Class;
use crate::binary::Instruction;
use crate::builder::{Builder, ZERO, float, int};
use crate::error::{Result, invalid, require, unsupported, within};
use crate::{Stage, limits};

/// Where `DrawStage::write_target` puts these in a pixel's record.
const DEPTH_DWORD: u32 = 1;
const FIRST_TARGET_DWORD: u32 = 4;

#[derive(Clone, Copy)]
pub enum Slope {
    AlongX,
    AlongY,
    /// The sum of the magnitudes of both.
    Width,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Grain {
    Coarse,
    Fine,
}

/// Where the shader leaves the choice open it gets a coarse derivative, as from Intel's Vulkan driver.
pub fn derivative_kind(op: Op) -> Option<(Slope, Grain)> {
    Some(match op {
        Op::DPdx | Op::DPdxCoarse => (Slope::AlongX, Grain::Coarse),
        Op::DPdy | Op::DPdyCoarse => (Slope::AlongY, Grain::Coarse),
        Op::Fwidth | Op::FwidthCoarse => (Slope::Width, Grain::Coarse),
        Op::DPdxFine => (Slope::AlongX, Grain::Fine),
        Op::DPdyFine => (Slope::AlongY, Grain::Fine),
        Op::FwidthFine => (Slope::Width, Grain::Fine),
        _ => return None,
    })
}

fn derivative(b: &Builder, value: Operand, slope: Slope, grain: Grain) -> Operand {
    let along = |y| b.emit(InstKind::Derivative { y, fine: grain == Grain::Fine }, &[value], 1)[0];
    match slope {
        Slope::AlongX => along(false),
        Slope::AlongY => along(true),
        Slope::Width => b.fadd(b.fabs(along(false)), b.fabs(along(true))),
    }
}

pub fn is_helper(b: &Builder) -> Operand {
    b.emit(InstKind::IsHelper, &[], 1)[0]
}

impl Importer<'_> {
    pub(super) fn require_fragment(&self) -> Result<()> {
        require(self.stage == Stage::Fragment, "this is only for fragment shaders")
    }

    pub(super) fn derivative(&self, inst: &Instruction, (slope, grain): (Slope, Grain)) -> Result<Vec<Operand>> {
        if self.stage != Stage::Fragment {
            return Err(unsupported("derivatives outside fragment shaders"));
        }
        self.gives(inst, Class::Float)?;
        self.map(inst.operands, Class::Float, |[value]| derivative(self.builder, value, slope, grain))
    }

    pub(super) fn demote(&self) -> Result<()> {
        self.require_fragment().map(|()| drop(self.builder.emit(InstKind::Demote, &[int(TRUE)], 0)))
    }

    pub(super) fn kill(&mut self) -> Result<()> {
        self.demote().map_err(|fault| fault.at("OpKill"))?;
        self.kills.add(self.builder);
        Ok(())
    }

    /// Emits changes to memory. Their results are zero in helper lanes.
    pub(super) fn side_effect(&self, emit: impl FnOnce() -> Result<Vec<Operand>>) -> Result<Vec<Operand>> {
        let b = self.builder;
        if self.stage == Stage::Fragment { b.only_if(b.not(is_helper(b)), emit) } else { emit() }
    }

    /// A pixel has one sample, at its centre, so only an offset changes anything.
    pub(super) fn interpolate_at(&mut self, inst: &Instruction, function: Glsl) -> Result<Vec<Operand>> {
        self.require_fragment()?;
        let pointer = self.pointer(inst.word(2)?)?;
        self.ty(inst.result_type)?.expect(&pointer.ty)?;
        let Place::Input(part) = &pointer.place else { return Err(invalid("only an input can be interpolated")) };
        if function != Glsl::InterpolateAtOffset {
            return self.load(&pointer);
        }
        let [x, y] = *self.vector(inst.word(3)?, Class::Float)? else {
            return Err(invalid("the offset is not two floats"));
        };
        self.read_input(part, pointer.ty.size()?, |importer, port| importer.at_offset(port, [x, y]))
    }

    /// Steps along what is linear on the screen: the input, or with perspective the input over w, and 1 over w.
    fn at_offset(&mut self, port: &Port, [x, y]: [Operand; 2]) -> Result<Operand> {
        let b = self.builder;
        if port.flat {
            return self.port_value(port);
        }
        // The slopes need the whole quad, whereas the shader may ask under any control flow.
        let step = |centre: Operand| {
            let slopes = || [Slope::AlongX, Slope::AlongY].map(|slope| derivative(b, centre, slope, Grain::Fine));
            let [across, down] = b.at_top_level(slopes);
            b.fmad(down, y, b.fmad(across, x, centre))
        };
        let centre = b.at_top_level(|| self.port_value(port))?;
        if !port.perspective {
            return Ok(step(centre));
        }
        let weight = b.at_top_level(|| b.rcp(b.system(SystemValue::W)));
        Ok(b.fdiv(step(b.at_top_level(|| b.fmul(centre, weight))), step(weight)))
    }

    pub(super) fn frag_coord(&self, axis: u32) -> Result<Operand> {
        let b = self.builder;
        let modes = self.binary.modes(self.entry.function)?;
        let integer = modes.iter().any(|&(mode, _)| mode == spirv::ExecutionMode::PixelCenterInteger);
        let position = |pixel| {
            let corner = b.op(genlab_ir::semantics::Op::UToF, &[b.system(pixel)]);
            if integer { corner } else { b.fadd(corner, float(0.5)) }
        };
        Ok(match axis {
            0 => position(SystemValue::PixelX),
            1 => position(SystemValue::PixelY),
            2 => b.system(SystemValue::Depth),
            _ => b.rcp(b.system(SystemValue::W)),
        })
    }

    /// Writes the render targets, and gives their number.
    pub(super) fn finish_fragment(&mut self) -> Result<u32> {
        let (b, mut colours, mut depth) = (self.builder, Vec::new(), None);
        for output in self.stored_outputs()? {
            match output.port.built_in {
                None => colours.push(output),
                Some(BuiltIn::FragDepth) => {
                    depth = Some(output.value(b));
                    self.outputs.layout.scalars.push(output.at(DEPTH_DWORD));
                }
                // Without its only sample, the pixel is not covered.
                Some(BuiltIn::SampleMask) if output.port.scalar() == 0 => {
                    b.emit(InstKind::Demote, &[b.ieq(b.and(output.value(b), int(1)), ZERO)], 0);
                }
                Some(BuiltIn::SampleMask) => {}
                Some(other) => return Err(unsupported(format!("the built-in output {other:?}"))),
            }
        }
        let colours = Record::compact(colours)?;
        within(colours.slots, limits::RENDER_TARGETS, "render targets")?;
        self.outputs.layout.scalars.extend(colours.scalars(FIRST_TARGET_DWORD));
        let targets = colours.slots.max(1);
        for target in (0..targets).rev() {
            let operands: Vec<Operand> = colours.slot(b, target).into_iter().chain(depth).collect();
            b.emit(InstKind::WriteTarget(target), &operands, 0);
        }
        Ok(targets)
    }
}
