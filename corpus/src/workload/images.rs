//! Images for a workload.

use genlab_ir::ImageInfo;
use genlab_semantics::{Dimension, Format, Image, ImageError, ImageShape, Numeric};

use super::dice::Dice;

pub const INITIAL_SIDE: u32 = 64;
const LAYERS: u32 = 4;

/// The size of all these images together.
pub fn bytes(images: &[ImageInfo], side: u32) -> Result<u64, ImageError> {
    images.iter().map(|info| Ok(shape(info, side).bytes()? as u64)).sum()
}

/// The shape with about as many texels as a square of this side.
fn shape(info: &ImageInfo, side: u32) -> ImageShape {
    let (extent, faces) = match info.dimension {
        Dimension::Buffer | Dimension::D1 => ([side * side / 4, 1, 1], 1),
        Dimension::D2 => ([side, side, 1], 1),
        Dimension::D3 => ([side / 4; 3], 1),
        Dimension::Cube => ([side / 2, side / 2, 1], 6),
    };
    let format = info.format.unwrap_or(match info.numeric {
        Numeric::Float => Format::Rgba8,
        Numeric::Signed => Format::Rgba32I,
        Numeric::Unsigned => Format::Rgba32Ui,
    });
    let layers = if info.arrayed { faces * LAYERS } else { faces };
    ImageShape { dimension: info.dimension, arrayed: info.arrayed, extent, layers, levels: 1, format }
}

/// An image whose rows are runs of one colour with noise on top. Runs and noise vary between images.
pub fn random(info: &ImageInfo, side: u32, dice: &mut Dice) -> Image {
    let mut image = Image::zeroed(shape(info, side)).expect("its size has been checked");
    let format = image.shape().format;
    let (run, noise) = (dice.of([1, 4, 64, 512]), dice.of([1.0, 1.0, 0.25, 1.0 / 32.0]));
    let (opaque, integer_limit) = (dice.one_in(4), dice.of([4.0, 32.0, 256.0]));
    for texels in image.bytes_mut().chunks_mut(run * format.bytes()) {
        let colour = [(); 4].map(|()| dice.fraction() * (1.0 - noise));
        for texel in texels.chunks_mut(format.bytes()) {
            let mut channels = colour.map(|base| base + noise * dice.fraction());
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
    image
}
