//! Handles of images, and the accesses that need no sampler.

use std::rc::Rc;

use genlab_ir::semantics::{Dimension, Numeric};
use genlab_ir::{ImageId, ImageInfo, InstKind, Operand, SystemValue};
use spirv::{ImageOperands, Op};

use super::address::Address;
use super::choice::Choice;
use super::importer::Importer;
use super::items::{Handle, Item};
use super::pointer::{Place, Pointer};
use super::sharing::Sharing;
use super::types::{Class, Kind};
use crate::binary::{Id, Instruction};
use crate::builder::ZERO;
use crate::error::{Result, invalid, require, unsupported};

/// The optional operands of an access.
#[derive(Default)]
pub struct Extras {
    pub bias: Option<Id>,
    pub level: Option<Id>,
    pub least_level: Option<Id>,
    pub gradients: Option<[Id; 2]>,
    pub offset: Option<Id>,
    /// One for each texel of a gather.
    pub offsets: Option<Id>,
    pub sample: Option<Id>,
    sharing: Sharing,
}

impl Extras {
    /// Reads the mask at `index` and the operands that follow it, for an access to `image`.
    pub fn read(inst: &Instruction, index: usize, image: &ImageInfo) -> Result<Extras> {
        let mut mask = ImageOperands::from_bits_retain(inst.operands.get(index).copied().unwrap_or(0));
        let mut extras = Extras { sharing: Sharing::of_image_operands(mask), ..Extras::default() };
        // These say nothing more that changes an access here, and their operands come last.
        mask -=
            ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE | ImageOperands::NON_PRIVATE_TEXEL;
        mask -= ImageOperands::VOLATILE_TEXEL | ImageOperands::NONTEMPORAL;
        // A texel is extended as its format says, which these may only confirm.
        mask -= match image.format.map_or(image.numeric, |format| format.numeric()) {
            Numeric::Signed => ImageOperands::SIGN_EXTEND,
            Numeric::Unsigned => ImageOperands::ZERO_EXTEND,
            Numeric::Float => ImageOperands::NONE,
        };
        let mut words = (index + 1..).map(|index| inst.word(index));
        let mut next = || words.next().transpose();
        for operand in mask.iter() {
            match operand {
                ImageOperands::BIAS => extras.bias = next()?,
                ImageOperands::LOD => extras.level = next()?,
                ImageOperands::GRAD => extras.gradients = next()?.zip(next()?).map(<[Id; 2]>::from),
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => extras.offset = next()?,
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => extras.offsets = next()?,
                ImageOperands::SAMPLE => extras.sample = next()?,
                ImageOperands::MIN_LOD => extras.least_level = next()?,
                ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND => {
                    return Err(unsupported("SignExtend and ZeroExtend on images of the other signedness"));
                }
                other => return Err(unsupported(format!("the image operand {:#x}", other.bits()))),
            }
        }
        let gathers = matches!(inst.op, Op::ImageGather | Op::ImageDrefGather);
        require(gathers || extras.offsets.is_none(), "only a gather takes four offsets")?;
        let filters = extras.bias.or(extras.least_level).is_some() || extras.gradients.is_some();
        let is_direct = matches!(inst.op, Op::ImageFetch | Op::ImageRead | Op::ImageWrite);
        require(!(filters && is_direct), "only a sample takes a bias, gradients or a least level")?;
        if image.multisampled {
            require(
                extras.sample.is_some() && extras.level.is_none(),
                "a multisampled image takes a sample and no level",
            )?;
        } else {
            require(extras.sample.is_none(), "only a multisampled image has samples")?;
        }
        Ok(extras)
    }
}

impl Importer<'_> {
    pub(super) fn image(&self, id: Id) -> Result<(Choice<ImageId>, &ImageInfo)> {
        let image = self.handle(id)?.image.ok_or_else(|| invalid(format!("%{id} is not an image")))?;
        let info = self.resources.image(image.first());
        Ok((image, info))
    }

    /// Whether an access to a storage image is volatile.
    fn is_volatile_texel(&self, image: Id, extras: &Extras) -> Result<bool> {
        Ok(self.handle(image)?.sharing.max(extras.sharing) == Sharing::Volatile)
    }

    /// As many components of a vector of integers as the image has coordinates.
    fn coordinates(&self, id: Id, info: &ImageInfo) -> Result<Vec<Operand>> {
        let given = self.vector(id, Class::Signed)?;
        given.get(..info.coordinates()).map(<[_]>::to_vec).ok_or_else(|| invalid("too few coordinates"))
    }

    /// The instructions that combine, split or point into images.
    pub(super) fn image_handle(&mut self, inst: &Instruction) -> Result<Item> {
        if inst.op != Op::ImageTexelPointer {
            let sampler = if inst.op == Op::SampledImage { self.handle(inst.word(1)?)?.sampler } else { None };
            return Ok(Item::Handle(Handle { sampler, ..self.handle(inst.word(0)?)? }));
        }
        let Some(Handle { image: Some(image), .. }) = self.bind_handle(&self.pointer(inst.word(0)?)?)? else {
            return Err(invalid("the pointer is not to an image"));
        };
        let (info, ty) = (self.resources.image(image.first()), Rc::clone(self.ty(inst.result_type)?.pointee()?));
        require(info.storage && matches!(ty.kind, Kind::Number(_)), "the pointer is not to a storage image's texel")?;
        let coordinates = self.coordinates(inst.word(1)?, info)?.into();
        Ok(Item::Pointer(Pointer { ty, place: Place::Texel { image, coordinates }, address: Address::default() }))
    }

    /// As many of four results as the type of `inst` has.
    pub(super) fn texel(&self, inst: &Instruction, mut results: Vec<Operand>) -> Result<Vec<Operand>> {
        let ty = self.ty(inst.result_type)?;
        require(matches!(ty.class(), Some(Class::Int | Class::Float)), "the result is not made of numbers")?;
        results.truncate(ty.size()?);
        self.fit(inst, results)
    }

    pub(super) fn image_read(&self, inst: &Instruction) -> Result<Vec<Operand>> {
        let (image, info) = self.image(inst.word(0)?)?;
        let extras = Extras::read(inst, 2, info)?;
        let (b, is_attachment) = (self.builder, self.handle(inst.word(0)?)?.is_attachment);
        require((info.storage || is_attachment) == (inst.op == Op::ImageRead), "the image is of the wrong kind")?;
        require(info.storage || info.dimension != Dimension::Cube, "a cube cannot be fetched from")?;
        let offset = match extras.offset {
            _ if is_attachment => {
                self.require_fragment()?;
                [SystemValue::PixelX, SystemValue::PixelY].map(|pixel| b.system(pixel)).into()
            }
            Some(offset) => self.vector(offset, Class::Signed)?.to_vec(),
            None => Vec::new(),
        };
        let mut operands = self.coordinates(inst.word(1)?, info)?;
        operands.iter_mut().zip(offset).for_each(|(coordinate, offset)| *coordinate = b.iadd(*coordinate, offset));
        let kind = match extras.level.or(extras.sample) {
            Some(_) if info.storage => return Err(unsupported("levels of storage images")),
            None if info.storage => InstKind::ImageLoad,
            plane => {
                operands.push(plane.map_or(Ok(ZERO), |plane| self.scalar(plane, Class::Int))?);
                InstKind::Fetch
            }
        };
        let volatile = info.storage && self.is_volatile_texel(inst.word(0)?, &extras)?;
        self.texel(inst, image.access(b, &mut |image| Ok(b.access(kind(image), &operands, 4, volatile)))?)
    }

    pub(super) fn image_write(&self, inst: &Instruction) -> Result<()> {
        let (image, info) = self.image(inst.word(0)?)?;
        let extras = Extras::read(inst, 3, info)?;
        require(info.storage, "the image is not a storage image")?;
        if extras.level.or(extras.offset).is_some() {
            return Err(unsupported("levels of storage images"));
        }
        let class = match info.numeric {
            Numeric::Float => Class::Float,
            Numeric::Signed => Class::Signed,
            Numeric::Unsigned => Class::Int,
        };
        let (coordinates, texel) = (self.coordinates(inst.word(1)?, info)?, self.vector(inst.word(2)?, class)?);
        self.store_texel(&image, &coordinates, &texel, self.is_volatile_texel(inst.word(0)?, &extras)?)
    }

    pub(super) fn store_texel(
        &self,
        image: &Choice<ImageId>,
        coordinates: &[Operand],
        texel: &[Operand],
        volatile: bool,
    ) -> Result<()> {
        let (b, mut operands) = (self.builder, [coordinates, texel].concat());
        operands.resize(coordinates.len() + 4, ZERO);
        let store = &mut |image| Ok(b.access(InstKind::ImageStore(image), &operands, 0, volatile));
        self.side_effect(|| image.access(b, store)).map(drop)
    }

    pub(super) fn image_query(&self, inst: &Instruction) -> Result<Vec<Operand>> {
        self.gives(inst, Class::Int)?;
        let (b, image) = (self.builder, self.image(inst.word(0)?)?.0);
        let level = if inst.op == Op::ImageQuerySizeLod { self.scalar(inst.word(1)?, Class::Int)? } else { ZERO };
        let mut sizes = image.access(b, &mut |image| Ok(b.emit(InstKind::ImageSize(image), &[level], 4)))?;
        self.texel(inst, if inst.op == Op::ImageQueryLevels { sizes.split_off(3) } else { sizes })
    }

    pub(super) fn sample_count(&self, inst: &Instruction) -> Result<Vec<Operand>> {
        self.gives(inst, Class::Int)?;
        let (b, (image, info)) = (self.builder, self.image(inst.word(0)?)?);
        require(info.multisampled, "only a multisampled image has samples")?;
        self.fit(inst, image.access(b, &mut |image| Ok(b.emit(InstKind::SampleCount(image), &[], 1)))?)
    }
}
