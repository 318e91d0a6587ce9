//! Reading input variables.
//!
//! An input is read where its value is used, not where the source loads it. A dynamic index reads
//! every element and selects.

use std::rc::Rc;

use genlab_ir::semantics::TRUE;
use genlab_ir::{InstKind, Operand, SystemValue, Varying};
use spirv::{BuiltIn, Decoration, GlslStd450Op as Glsl};

use super::built_ins::BuiltIns;
use super::fragment::{self, Derivative, Granularity};
use super::input_slots::{InputSlots, SlotNumbers};
use crate::Stage;
use crate::binary::{Id, Instruction};
use crate::builder::{Builder, ZERO, int};
use crate::error::{Result, invalid, require};
use crate::import::types::{Class, IoScalar, Type, locations};
use crate::import::values::{Context, InputPart, Storage};

/// The built-in variables that one stage writes for each vertex and the next reads.
const PER_VERTEX: [BuiltIn; 4] = [BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];
/// The built-in variables that reach a fragment shader as its other inputs do.
const RASTERISED: [BuiltIn; 4] =
    [BuiltIn::PointCoord, BuiltIn::PrimitiveId, BuiltIn::ClipDistance, BuiltIn::CullDistance];

#[derive(Default)]
pub struct Inputs {
    slots: InputSlots,
    built_ins: BuiltIns,
    /// In a geometry shader, those of a primitive.
    vertices: Option<u32>,
}

impl Inputs {
    /// Comes after the globals, whose constants the execution modes may name, and before any input is read.
    pub fn declare(cx: &Context, vertices: Option<u32>) -> Result<Inputs> {
        Ok(Inputs { slots: InputSlots::default(), built_ins: BuiltIns::declare(cx)?, vertices })
    }

    pub fn workgroup_size(&self) -> [u32; 3] {
        self.built_ins.workgroup_size
    }

    /// The slots that are read, and their final numbers.
    pub fn finish(self, b: &Builder) -> Result<(Vec<Varying>, SlotNumbers)> {
        self.slots.finish(&b.used_deferred())
    }

    /// The first `size` scalars of a part.
    pub fn load(&mut self, cx: &Context, part: &InputPart, size: usize) -> Result<Vec<Operand>> {
        self.read_each(cx, part, size, |inputs, io| inputs.read_scalar(cx, io))
    }

    /// A pixel has one sample, at its centre, so only an offset changes anything.
    pub fn interpolate_at(&mut self, cx: &Context, inst: &Instruction, function: Glsl) -> Result<Vec<Operand>> {
        fragment::require_fragment(cx)?;
        let pointer = cx.pointer(inst.word(2)?)?;
        cx.ty(inst.result_type)?.expect(&pointer.ty)?;
        let Storage::Input(part) = &pointer.storage else { return Err(invalid("only an input can be interpolated")) };
        if function != Glsl::InterpolateAtOffset {
            return self.load(cx, part, pointer.ty.size()?);
        }
        let [x, y] = *cx.vector(inst.word(3)?, Class::Float)? else {
            return Err(invalid("the offset is not two floats"));
        };
        self.read_each(cx, part, pointer.ty.size()?, |inputs, io| inputs.at_offset(cx, io, [x, y]))
    }

    /// Steps along what is linear on the screen: the input, or with perspective the input over w, and 1 over w.
    fn at_offset(&mut self, cx: &Context, io: &IoScalar, [x, y]: [Operand; 2]) -> Result<Operand> {
        let b = cx.builder;
        if io.flat {
            return self.read_scalar(cx, io);
        }
        // The slopes need the whole quad, whereas the shader may ask under any control flow.
        let step = |centre: Operand| {
            let slopes = || {
                [Derivative::AlongX, Derivative::AlongY]
                    .map(|kind| fragment::derivative(b, centre, kind, Granularity::Fine))
            };
            let [across, down] = b.at_top_level(slopes);
            b.fmad(down, y, b.fmad(across, x, centre))
        };
        let centre = b.at_top_level(|| self.read_scalar(cx, io))?;
        if !io.perspective {
            return Ok(step(centre));
        }
        let weight = b.at_top_level(|| b.rcp(b.system(SystemValue::W)));
        Ok(b.fdiv(step(b.at_top_level(|| b.fmul(centre, weight))), step(weight)))
    }

    /// The first `size` scalars of a part, each as `read` gives it.
    fn read_each(
        &mut self,
        cx: &Context,
        part: &InputPart,
        size: usize,
        read: impl Fn(&mut Self, &IoScalar) -> Result<Operand>,
    ) -> Result<Vec<Operand>> {
        cx.charge(size * part.starts.len())?;
        let mut scalars = vec![ZERO; size];
        for (candidate, &(start, condition)) in part.starts.iter().enumerate() {
            for (scalar, io) in scalars.iter_mut().zip(&part.io_scalars[start as usize..]) {
                let value = io.number.narrow(cx.builder, read(self, io)?);
                *scalar = if candidate == 0 { value } else { cx.builder.select(condition, value, *scalar) };
            }
        }
        Ok(scalars)
    }

    /// The value of a scalar, at 32 bits.
    fn read_scalar(&mut self, cx: &Context, io: &IoScalar) -> Result<Operand> {
        let has_slot = |which| match cx.stage {
            Stage::Geometry => PER_VERTEX.contains(&which),
            stage => stage == Stage::Fragment && RASTERISED.contains(&which),
        };
        if let Some(built_in) = io.built_in.filter(|&which| !has_slot(which)) {
            return self.built_ins.value(cx, built_in, io.scalar());
        }
        require(cx.stage != Stage::Compute, "an input of a compute shader is not built in")?;
        let (b, slot) = (cx.builder, self.slots.slot(io, io.flat && cx.stage == Stage::Fragment));
        let input = slot * 4 + io.component;
        if let Some(vertices) = self.vertices {
            require(io.vertex < vertices, "an input has more vertices than the primitive")?;
            return Ok(b.deferred(InstKind::VertexInput { vertex: io.vertex, slot }, io.component, 4));
        }
        Ok(match cx.stage {
            Stage::Fragment if !io.flat => {
                b.deferred(InstKind::Interpolate { input, perspective: io.perspective }, 0, 1)
            }
            _ => b.deferred(InstKind::Input(input), 0, 1),
        })
    }
}

pub fn input_variable(cx: &Context, variable: Id, ty: &Type) -> Result<InputPart> {
    cx.charge(ty.size()?)?;
    let built_in = cx.binary.decoration(variable, None, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
    let per_vertex = cx.stage == Stage::Geometry && built_in.is_none_or(|which| PER_VERTEX.contains(&which));
    Ok(InputPart {
        io_scalars: locations::io_scalars(cx.binary, variable, ty, per_vertex)?.into(),
        starts: Rc::new([(0, int(TRUE))]),
    })
}
