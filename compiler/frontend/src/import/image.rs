//! Images and samplers.

use std::rc::Rc;

use genlab_ir::{ImageId, ImageInfo, InstKind, Operand, SampleMode, SamplerId};
use genlab_semantics::{Binding, Dimension, Format, Numeric};
use spirv::{Dim, ImageOperands, Op};

use super::Importer;
use super::address::Address;
use super::items::Item;
use super::pointer::{Place, Pointer};
use super::types::{Class, Kind, Type};
use crate::binary::{Id, Instruction};
use crate::builder::ZERO;
use crate::error::{Result, invalid, require, unsupported};

/// SPIR-V's image formats from 1 on, by number.
const FORMATS: [Format; 39] = {
    use Format::*;
    [
        Rgba32F,
        Rgba16F,
        R32F,
        Rgba8,
        Rgba8Snorm,
        Rg32F,
        Rg16F,
        R11FG11FB10F,
        R16F,
        Rgba16,
        Rgb10A2,
        Rg16,
        Rg8,
        R16,
        R8,
        Rgba16Snorm,
        Rg16Snorm,
        Rg8Snorm,
        R16Snorm,
        R8Snorm,
        Rgba32I,
        Rgba16I,
        Rgba8I,
        R32I,
        Rg32I,
        Rg16I,
        Rg8I,
        R16I,
        R8I,
        Rgba32Ui,
        Rgba16Ui,
        Rgba8Ui,
        R32Ui,
        Rgb10A2Ui,
        Rg32Ui,
        Rg16Ui,
        Rg8Ui,
        R16Ui,
        R8Ui,
    ]
};

#[derive(Clone, Copy, Debug)]
pub struct ImageType {
    dimension: Dimension,
    arrayed: bool,
    numeric: Numeric,
    storage: bool,
    format: Option<Format>,
}

impl ImageType {
    pub fn declare(inst: &Instruction, texel: &Type) -> Result<ImageType> {
        texel.size()?;
        let Kind::Number { numeric, .. } = texel.kind else { return Err(invalid("texels are not numbers")) };
        let dimension = match inst.choice(1, Dim::from_u32)? {
            _ if inst.word(4)? != 0 => return Err(unsupported("multisampled images")),
            Dim::Dim1D => Dimension::D1,
            Dim::Dim2D => Dimension::D2,
            Dim::Dim3D => Dimension::D3,
            Dim::DimCube => Dimension::Cube,
            Dim::DimBuffer => Dimension::Buffer,
            other => return Err(unsupported(format!("images of the kind {other:?}"))),
        };
        let arrayed = inst.word(3)? != 0;
        require(!(arrayed && matches!(dimension, Dimension::D3 | Dimension::Buffer)), "this image cannot be an array")?;
        let format = inst.word(6)?.checked_sub(1).map(|index| FORMATS.get(index as usize).copied());
        let format = format.map(|format| format.ok_or_else(|| invalid("the format is not one of 32-bit texels")));
        Ok(ImageType { dimension, arrayed, numeric, storage: inst.word(5)? == 2, format: format.transpose()? })
    }

    pub fn describe(self, name: String, binding: Binding) -> ImageInfo {
        let ImageType { dimension, arrayed, numeric, storage, format } = self;
        ImageInfo { name, binding, dimension, arrayed, numeric, storage, format }
    }
}

/// The optional operands of an access.
#[derive(Default)]
struct Extras {
    level: Option<Id>,
    offset: Option<Id>,
}

impl Extras {
    /// Reads the mask at `index` and the operands that follow it.
    fn read(inst: &Instruction, index: usize) -> Result<Extras> {
        let mut mask = ImageOperands::from_bits_retain(inst.operands.get(index).copied().unwrap_or(0));
        // These say nothing that changes an access here, and their operands come last.
        mask -=
            ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE | ImageOperands::NON_PRIVATE_TEXEL;
        mask -= ImageOperands::VOLATILE_TEXEL | ImageOperands::NONTEMPORAL;
        mask -= ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND;
        let mut extras = Extras::default();
        for (index, operand) in (index + 1..).zip(mask.iter()) {
            match operand {
                ImageOperands::LOD => extras.level = Some(inst.word(index)?),
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => extras.offset = Some(inst.word(index)?),
                ImageOperands::GRAD => return Err(unsupported("sampling with explicit gradients")),
                other => return Err(unsupported(format!("the image operand {other:?}"))),
            }
        }
        Ok(extras)
    }
}

impl Importer<'_> {
    fn handle(&self, id: Id) -> Result<(Option<ImageId>, Option<SamplerId>)> {
        match self.item(id)? {
            Item::Handle { image, sampler } => Ok((image, sampler)),
            _ => Err(invalid(format!("%{id} is not an image or sampler"))),
        }
    }

    fn image(&self, id: Id) -> Result<(ImageId, &ImageInfo)> {
        let image = self.handle(id)?.0.ok_or_else(|| invalid(format!("%{id} is not an image")))?;
        Ok((image, self.resources.image(image)))
    }

    /// As many components of a vector as the image has coordinates.
    fn coordinates(&self, id: Id, class: Class, info: &ImageInfo) -> Result<Vec<Operand>> {
        let given = self.vector(id, class)?;
        given.get(..info.coordinates()).map(<[_]>::to_vec).ok_or_else(|| invalid("too few coordinates"))
    }

    /// The instructions that combine, split or point into images.
    pub(super) fn image_handle(&mut self, inst: &Instruction) -> Result<Item> {
        if inst.op != Op::ImageTexelPointer {
            let sampler = if inst.op == Op::SampledImage { self.handle(inst.word(1)?)?.1 } else { None };
            return Ok(Item::Handle { image: Some(self.image(inst.word(0)?)?.0), sampler });
        }
        let Some(Item::Handle { image: Some(image), .. }) = self.bind_handle(&self.pointer(inst.word(0)?)?)? else {
            return Err(invalid("the pointer is not to an image"));
        };
        let (info, ty) = (self.resources.image(image), Rc::clone(self.ty(inst.result_type)?.pointee()?));
        require(
            info.storage && matches!(ty.kind, Kind::Number { .. }),
            "the pointer is not to a storage image's texel",
        )?;
        let coordinates = self.coordinates(inst.word(1)?, Class::Int, info)?.into();
        Ok(Item::Pointer(Pointer { ty, place: Place::Texel { image, coordinates }, address: Address::default() }))
    }

    /// An instruction with four results, of which `inst` keeps as many as its type has.
    fn texel(&self, inst: &Instruction, kind: InstKind, operands: &[Operand]) -> Result<Vec<Operand>> {
        let ty = self.ty(inst.result_type)?;
        require(matches!(ty.class(), Some(Class::Int | Class::Float)), "the result is not made of numbers")?;
        Ok(self.builder.emit(kind, operands, 4)[..ty.size()?].to_vec())
    }

    pub(super) fn image_read(&self, inst: &Instruction) -> Result<Vec<Operand>> {
        let ((image, info), extras) = (self.image(inst.word(0)?)?, Extras::read(inst, 2)?);
        require(info.storage == (inst.op == Op::ImageRead), "the image is of the wrong kind")?;
        require(info.storage || info.dimension != Dimension::Cube, "a cube cannot be fetched from")?;
        let mut operands = self.coordinates(inst.word(1)?, Class::Int, info)?;
        if let Some(offset) = extras.offset {
            for (coordinate, &offset) in operands.iter_mut().zip(&*self.vector(offset, Class::Int)?) {
                *coordinate = self.builder.iadd(*coordinate, offset);
            }
        }
        if info.storage {
            return match extras.level {
                Some(_) => Err(unsupported("levels of storage images")),
                None => self.texel(inst, InstKind::ImageLoad(image), &operands),
            };
        }
        operands.push(extras.level.map_or(Ok(ZERO), |level| self.scalar(level, Class::Int))?);
        self.texel(inst, InstKind::Fetch(image), &operands)
    }

    pub(super) fn image_write(&self, inst: &Instruction) -> Result<()> {
        let ((image, info), extras) = (self.image(inst.word(0)?)?, Extras::read(inst, 3)?);
        require(info.storage, "the image is not a storage image")?;
        if extras.level.or(extras.offset).is_some() {
            return Err(unsupported("levels of storage images"));
        }
        let class = if info.numeric == Numeric::Float { Class::Float } else { Class::Int };
        let mut operands = self.coordinates(inst.word(1)?, Class::Int, info)?;
        operands.extend(self.vector(inst.word(2)?, class)?.iter().chain(&[ZERO; 3]).take(4));
        self.builder.emit(InstKind::ImageStore(image), &operands, 0);
        Ok(())
    }

    pub(super) fn image_sample(&self, inst: &Instruction) -> Result<Vec<Operand>> {
        let ((image, info), extras) = (self.image(inst.word(0)?)?, Extras::read(inst, 2)?);
        let sampler = self.handle(inst.word(0)?)?.1.ok_or_else(|| invalid("the image has no sampler"))?;
        require(!info.storage && info.dimension != Dimension::Buffer, "the image cannot be sampled")?;
        if extras.offset.is_some() {
            return Err(unsupported("sampling with texel offsets"));
        }
        let mut operands = self.coordinates(inst.word(1)?, Class::Float, info)?;
        if inst.op == Op::ImageSampleProjExplicitLod {
            let divisor = self.vector(inst.word(1)?, Class::Float)?.get(operands.len()).copied();
            let scale = self.builder.rcp(divisor.ok_or_else(|| invalid("too few coordinates"))?);
            operands.iter_mut().for_each(|coordinate| *coordinate = self.builder.fmul(*coordinate, scale));
        }
        operands.push(self.scalar(extras.level.ok_or_else(|| invalid("no level of detail is given"))?, Class::Float)?);
        self.texel(
            inst,
            InstKind::Sample { image, sampler, mode: SampleMode::Lod, compare: false, offset: [0; 3] },
            &operands,
        )
    }

    pub(super) fn image_query(&self, inst: &Instruction) -> Result<Vec<Operand>> {
        self.gives(inst, Class::Int)?;
        let kind = InstKind::ImageSize(self.image(inst.word(0)?)?.0);
        match inst.op {
            Op::ImageQueryLevels => Ok(self.builder.emit(kind, &[ZERO], 4).split_off(3)),
            Op::ImageQuerySizeLod => self.texel(inst, kind, &[self.scalar(inst.word(1)?, Class::Int)?]),
            _ => self.texel(inst, kind, &[ZERO]),
        }
    }
}
