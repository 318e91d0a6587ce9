//! Images for a workload.
//!
//! Arrays have four layers, and each level is the mean of the one above. Unless the shader declares a format, a picture
//! is rgba8, a depth texture r32f, and an integer texture has 32-bit channels. In the graphics stages, a texture whose
//! fetched texels decide a branch is a table: it is rgba32f, and is searched like a buffer. A shader's multisampled
//! images have 4 samples, 8 if it computes a sample's number, or as many as its constant numbers need, up to 16.

use genlab_ir::{ImageId, ImageInfo, Inst, InstKind, Operand, SampleMode, Shader};
use genlab_semantics::{Dimension, Filter, Format, Image, ImageError, ImageShape, Numeric, SampleRequest, Sampler};

use crate::rng::Rng;

pub const INITIAL_SIDE: u32 = 64;
const LAYERS: u32 = 4;
/// The samples of a multisampled texel: as many as every Vulkan device offers, as many as a computed
/// sample number is taken to reach, and as many as Gen9 has.
const LEAST_SAMPLES: u32 = 4;
const COMPUTED_SAMPLES: u32 = 8;
const MOST_SAMPLES: u32 = 16;

/// An image, and what the shader's use of it calls for.
pub struct Texture {
    pub info: ImageInfo,
    pub format: Format,
    pub samples: u32,
    mipmapped: bool,
}

impl Texture {
    /// `holds_data` asks for whole floats where a picture would do with bytes.
    pub fn new(shader: &Shader, id: ImageId, holds_data: bool) -> Self {
        let info = shader.interface.images[id].clone();
        let (mut mipmapped, mut depth) = (false, false);
        for inst in shader.body.instructions() {
            let level_is_chosen = inst.operands.last() != Some(&Operand::Const(0));
            match inst.kind {
                InstKind::Fetch(image) if image == id => mipmapped |= level_is_chosen,
                InstKind::Sample { image, mode, compare, .. } if image == id => {
                    depth |= compare;
                    mipmapped |= match mode {
                        SampleMode::Gather(_) | SampleMode::GatherOffset(_) => false,
                        SampleMode::Lod => level_is_chosen,
                        _ => true,
                    };
                }
                _ => {}
            }
        }
        let format = info.format.unwrap_or(match info.numeric {
            Numeric::Float if depth => Format::R32F,
            Numeric::Float if holds_data => Format::Rgba32F,
            Numeric::Float => Format::Rgba8,
            Numeric::Signed => Format::Rgba32I,
            Numeric::Unsigned => Format::Rgba32Ui,
        });
        let mipmapped = mipmapped && info.dimension != Dimension::Buffer && !info.multisampled;
        let samples = if info.multisampled { sample_count(shader) } else { 1 };
        Texture { info, format, samples, mipmapped }
    }

    /// Whether it has a texel at these coordinates when it is painted with this side.
    pub fn holds(&self, side: u32, texel: [u32; 3]) -> bool {
        texel.iter().zip(self.shape(side).extent).all(|(&along, size)| along < size)
    }

    /// The shape with about as many texels as a square of this side.
    fn shape(&self, side: u32) -> ImageShape {
        let ImageInfo { dimension, arrayed, .. } = self.info;
        let (extent, faces) = match dimension {
            Dimension::Buffer | Dimension::D1 => ([side * side / 4, 1, 1], 1),
            Dimension::D2 => ([side, side, 1], 1),
            Dimension::D3 => ([side / 4; 3], 1),
            Dimension::Cube => ([side / 2, side / 2, 1], 6),
        };
        let layers = if arrayed { faces * LAYERS } else { faces };
        let levels = if self.mipmapped { 1 + extent[0].ilog2() } else { 1 };
        ImageShape { dimension, arrayed, extent, layers, levels, samples: self.samples, format: self.format }
    }
}

/// Enough samples for every fetch. All multisampled images get one count, as a framebuffer's attachments have.
fn sample_count(shader: &Shader) -> u32 {
    let needed = |inst: &Inst| match (inst.kind, inst.operands.last()?) {
        (InstKind::Fetch(image), sample) if shader.interface.images[image].multisampled => Some(match *sample {
            Operand::Const(sample) => sample.min(MOST_SAMPLES - 1) + 1,
            Operand::Value(_) => COMPUTED_SAMPLES,
        }),
        _ => None,
    };
    shader.body.instructions().into_iter().filter_map(needed).fold(LEAST_SAMPLES, u32::max).next_power_of_two()
}

/// The size of all these images together.
pub fn bytes(textures: &[Texture], side: u32) -> Result<u64, ImageError> {
    textures.iter().map(|texture| Ok(texture.shape(side).bytes()? as u64)).sum()
}

pub fn random(texture: &Texture, side: u32, rng: &mut Rng) -> Image {
    paint(texture.shape(side), rng).expect("its size has been checked")
}

/// An image whose rows are runs of one colour with noise on top. Runs and noise vary between images.
pub fn paint(shape: ImageShape, rng: &mut Rng) -> Result<Image, ImageError> {
    let mut image = Image::zeroed(ImageShape { levels: 1, ..shape })?;
    let format = image.shape().format;
    let (run, noise) = (rng.choose([1, 4, 64, 512]), rng.choose([1.0, 1.0, 0.25, 1.0 / 32.0]));
    let (opaque, integer_limit) = (rng.one_in(4), rng.choose([4.0, 32.0, 256.0]));
    for texels in image.bytes_mut().chunks_mut(run * format.bytes()) {
        let colour = [(); 4].map(|()| rng.fraction() * (1.0 - noise));
        for texel in texels.chunks_mut(format.bytes()) {
            let mut channels = colour.map(|base| base + noise * rng.fraction());
            if opaque {
                channels[3] = 1.0;
            }
            let is_float = format.numeric() == Numeric::Float;
            format.pack(
                channels.map(|value| if is_float { value.to_bits() } else { (value * integer_limit) as u32 }),
                texel,
            );
        }
    }
    with_levels(image, shape.levels)
}

/// Sends each channel of a float image to 0 or 1, as in a mask or a map of edges. `threshold` parts them.
pub fn sharpen(image: &mut Image, threshold: f32) {
    let format = image.shape().format;
    if format.numeric() == Numeric::Float {
        for texel in image.bytes_mut().chunks_mut(format.bytes()) {
            let channels = format.unpack(texel).map(|bits| f32::from(f32::from_bits(bits) >= threshold).to_bits());
            format.pack(channels, texel);
        }
    }
}

/// Gives an image of one level more, each filtered from the one above.
pub fn with_levels(image: Image, levels: u32) -> Result<Image, ImageError> {
    let whole = ImageShape { levels, ..*image.shape() };
    let mut bytes = Vec::with_capacity(whole.bytes()?);
    bytes.extend(image.bytes());
    // The faces of a cube are filtered apart, as the layers of an array.
    let (dimension, axes) = (whole.dimension, whole.dimension.axes());
    let dimension = if dimension == Dimension::Cube { Dimension::D2 } else { dimension };
    let flat = ImageShape { dimension, arrayed: whole.layers > 1, ..*image.shape() };
    let mut above = Image::new(flat, bytes.clone())?;
    let sampler = Sampler { filter: Filter::Linear, ..Sampler::default() };
    for _ in 1..levels {
        let extent = above.shape().extent.map(|size| (size / 2).max(1));
        let mut level = Image::zeroed(ImageShape { extent, ..flat })?;
        for (mut rest, texel) in (0u32..).zip(level.bytes_mut().chunks_mut(flat.format.bytes())) {
            let mut centre = [0.0; 4];
            for (along, size) in centre.iter_mut().zip(extent).take(axes) {
                *along = ((rest % size) as f32 + 0.5) / size as f32;
                rest /= size;
            }
            centre[axes] = rest as f32;
            flat.format.pack(above.sample(&sampler, &SampleRequest::at_lod(centre.map(f32::to_bits), 0)), texel);
        }
        bytes.extend(level.bytes());
        above = level;
    }
    Image::new(whole, bytes)
}
