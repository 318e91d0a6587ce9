//! Handles of images, and the accesses that need no sampler.

use std::rc::Rc;

use genlab_ir::semantics::{Dimension, Numeric};
use genlab_ir::{ImageId, ImageInfo, InstKind, Operand, SystemValue};
use spirv::{ImageOperands, Op};

use super::resources::Resources;
use crate::binary::{Id, Instruction};
use crate::builder::ZERO;
use crate::error::{Result, invalid, require, unsupported};
use crate::import::stage::fragment;
use crate::import::types::{Class, Kind};
use crate::import::values::{Address, Context, Handle, Indexed, Object, Pointer, Sharing, Storage};

/// The optional operands of an access.
#[derive(Default)]
pub struct OptionalOperands {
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

impl OptionalOperands {
    /// Reads the mask at `index` and the operands that follow it, for an access to `image`.
    pub fn read(inst: &Instruction, index: usize, image: &ImageInfo) -> Result<OptionalOperands> {
        let mut mask = ImageOperands::from_bits_retain(inst.operands.get(index).copied().unwrap_or(0));
        let mut optional =
            OptionalOperands { sharing: Sharing::of_image_operands(mask), ..OptionalOperands::default() };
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
                ImageOperands::BIAS => optional.bias = next()?,
                ImageOperands::LOD => optional.level = next()?,
                ImageOperands::GRAD => optional.gradients = next()?.zip(next()?).map(<[Id; 2]>::from),
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => optional.offset = next()?,
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => optional.offsets = next()?,
                ImageOperands::SAMPLE => optional.sample = next()?,
                ImageOperands::MIN_LOD => optional.least_level = next()?,
                ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND => {
                    return Err(unsupported("SignExtend and ZeroExtend on images of the other signedness"));
                }
                other => return Err(unsupported(format!("the image operand {:#x}", other.bits()))),
            }
        }
        let gathers = matches!(inst.op, Op::ImageGather | Op::ImageDrefGather);
        require(gathers || optional.offsets.is_none(), "only a gather takes four offsets")?;
        let filters = optional.bias.or(optional.least_level).is_some() || optional.gradients.is_some();
        let is_direct = matches!(inst.op, Op::ImageFetch | Op::ImageRead | Op::ImageWrite);
        require(!(filters && is_direct), "only a sample takes a bias, gradients or a least level")?;
        if image.multisampled {
            require(
                optional.sample.is_some() && optional.level.is_none(),
                "a multisampled image takes a sample and no level",
            )?;
        } else {
            require(optional.sample.is_none(), "only a multisampled image has samples")?;
        }
        Ok(optional)
    }
}

pub fn operand<'r>(cx: &Context, resources: &'r Resources, id: Id) -> Result<(Indexed<ImageId>, &'r ImageInfo)> {
    let image = cx.handle(id)?.image.ok_or_else(|| invalid(format!("%{id} is not an image")))?;
    let info = resources.image(image.first());
    Ok((image, info))
}

/// Whether an access to a storage image is volatile.
fn is_volatile_texel(cx: &Context, image: Id, optional: &OptionalOperands) -> Result<bool> {
    Ok(cx.handle(image)?.sharing.max(optional.sharing) == Sharing::Volatile)
}

/// As many components of a vector of integers as the image has coordinates.
fn coordinates(cx: &Context, id: Id, info: &ImageInfo) -> Result<Vec<Operand>> {
    let given = cx.vector(id, Class::Signed)?;
    given.get(..info.coordinates()).map(<[_]>::to_vec).ok_or_else(|| invalid("too few coordinates"))
}

/// The instructions that combine, split or point into images.
pub fn derive_handle(cx: &Context, resources: &mut Resources, inst: &Instruction) -> Result<Object> {
    if inst.op != Op::ImageTexelPointer {
        let sampler = if inst.op == Op::SampledImage { cx.handle(inst.word(1)?)?.sampler } else { None };
        return Ok(Object::Handle(Handle { sampler, ..cx.handle(inst.word(0)?)? }));
    }
    let Some(Handle { image: Some(image), .. }) = resources.bind_handle(cx, &cx.pointer(inst.word(0)?)?)? else {
        return Err(invalid("the pointer is not to an image"));
    };
    let (info, ty) = (resources.image(image.first()), Rc::clone(cx.ty(inst.result_type)?.pointee()?));
    require(info.storage && matches!(ty.kind, Kind::Number(_)), "the pointer is not to a storage image's texel")?;
    let coordinates = coordinates(cx, inst.word(1)?, info)?.into();
    Ok(Object::Pointer(Pointer { ty, storage: Storage::Texel { image, coordinates }, address: Address::default() }))
}

/// As many of four results as the type of `inst` has.
pub fn texel(cx: &Context, inst: &Instruction, mut results: Vec<Operand>) -> Result<Vec<Operand>> {
    let ty = cx.ty(inst.result_type)?;
    require(matches!(ty.class(), Some(Class::Int | Class::Float)), "the result is not made of numbers")?;
    results.truncate(ty.size()?);
    cx.narrow_result(inst, results)
}

pub fn read(cx: &Context, resources: &Resources, inst: &Instruction) -> Result<Vec<Operand>> {
    let (image, info) = operand(cx, resources, inst.word(0)?)?;
    let optional = OptionalOperands::read(inst, 2, info)?;
    let (b, is_attachment) = (cx.builder, cx.handle(inst.word(0)?)?.is_attachment);
    require((info.storage || is_attachment) == (inst.op == Op::ImageRead), "the image is of the wrong kind")?;
    require(info.storage || info.dimension != Dimension::Cube, "a cube cannot be fetched from")?;
    let offset = match optional.offset {
        _ if is_attachment => {
            fragment::require_fragment(cx)?;
            [SystemValue::PixelX, SystemValue::PixelY].map(|pixel| b.system(pixel)).into()
        }
        Some(offset) => cx.vector(offset, Class::Signed)?.to_vec(),
        None => Vec::new(),
    };
    let mut operands = coordinates(cx, inst.word(1)?, info)?;
    operands.iter_mut().zip(offset).for_each(|(coordinate, offset)| *coordinate = b.iadd(*coordinate, offset));
    let kind = match optional.level.or(optional.sample) {
        Some(_) if info.storage => return Err(unsupported("levels of storage images")),
        None if info.storage => InstKind::ImageLoad,
        plane => {
            operands.push(plane.map_or(Ok(ZERO), |plane| cx.scalar(plane, Class::Int))?);
            InstKind::Fetch
        }
    };
    let volatile = info.storage && is_volatile_texel(cx, inst.word(0)?, &optional)?;
    texel(cx, inst, image.access(b, &mut |image| Ok(b.access(kind(image), &operands, 4, volatile)))?)
}

pub fn write(cx: &Context, resources: &Resources, inst: &Instruction) -> Result<()> {
    let (image, info) = operand(cx, resources, inst.word(0)?)?;
    let optional = OptionalOperands::read(inst, 3, info)?;
    require(info.storage, "the image is not a storage image")?;
    if optional.level.or(optional.offset).is_some() {
        return Err(unsupported("levels of storage images"));
    }
    let class = match info.numeric {
        Numeric::Float => Class::Float,
        Numeric::Signed => Class::Signed,
        Numeric::Unsigned => Class::Int,
    };
    let (coordinates, texel) = (coordinates(cx, inst.word(1)?, info)?, cx.vector(inst.word(2)?, class)?);
    store_texel(cx, &image, &coordinates, &texel, is_volatile_texel(cx, inst.word(0)?, &optional)?)
}

pub fn store_texel(
    cx: &Context,
    image: &Indexed<ImageId>,
    coordinates: &[Operand],
    texel: &[Operand],
    volatile: bool,
) -> Result<()> {
    let (b, mut operands) = (cx.builder, [coordinates, texel].concat());
    operands.resize(coordinates.len() + 4, ZERO);
    let store = &mut |image| Ok(b.access(InstKind::ImageStore(image), &operands, 0, volatile));
    fragment::side_effect(cx, || image.access(b, store)).map(drop)
}

pub fn query(cx: &Context, resources: &Resources, inst: &Instruction) -> Result<Vec<Operand>> {
    cx.expect_result(inst, Class::Int)?;
    let (b, image) = (cx.builder, operand(cx, resources, inst.word(0)?)?.0);
    let level = if inst.op == Op::ImageQuerySizeLod { cx.scalar(inst.word(1)?, Class::Int)? } else { ZERO };
    let mut sizes = image.access(b, &mut |image| Ok(b.emit(InstKind::ImageSize(image), &[level], 4)))?;
    texel(cx, inst, if inst.op == Op::ImageQueryLevels { sizes.split_off(3) } else { sizes })
}

pub fn sample_count(cx: &Context, resources: &Resources, inst: &Instruction) -> Result<Vec<Operand>> {
    cx.expect_result(inst, Class::Int)?;
    let (b, (image, info)) = (cx.builder, operand(cx, resources, inst.word(0)?)?);
    require(info.multisampled, "only a multisampled image has samples")?;
    cx.narrow_result(inst, image.access(b, &mut |image| Ok(b.emit(InstKind::SampleCount(image), &[], 1)))?)
}
