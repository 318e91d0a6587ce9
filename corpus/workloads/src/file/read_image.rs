//! Reads the images of a workload file.

use std::path::Path;

use genlab_diagnostics::document::{Located, Read, Spanned, optional};
use genlab_ir::{ImageId, ImageInfo, Shader};
use genlab_semantics::{Dimension, Format, Image, ImageShape};
use png::{ColorType, Decoder, Transformations};

use super::data::{MAX_GIVEN_BYTES, file};
use super::schema::{self, sizes};
use crate::images::{Texture, paint, with_levels};
use crate::rng::Rng;

const PNG_SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

pub fn image(table: &Spanned<schema::Image>, shader: &Shader, id: ImageId, folder: &Path) -> Read<Image> {
    let schema::Image { file: contents, format, extent, layers, levels, samples } = table.get_ref();
    let Texture { info, format: usual, samples: usual_samples, .. } = Texture::new(shader, id, false);
    let mut bytes = contents.as_ref().map(|contents| file(contents, folder)).transpose()?;
    let mut extent = extent.as_ref().map(sizes).transpose()?;
    let mut format =
        format.as_ref().map(|format| format.get_ref().parse().map_err(|error| format.problem(error))).transpose()?;
    if let Some(png) = bytes.take_if(|bytes| bytes.starts_with(PNG_SIGNATURE)) {
        let (size, texels) = decode(&png).map_err(|error| table.problem(format!("cannot decode the PNG: {error}")))?;
        if *format.get_or_insert(Format::Rgba8) != Format::Rgba8 {
            return Err(table.problem("a PNG is always read as rgba8"));
        }
        (extent, bytes) = (extent.or(Some(size)), Some(texels));
    }

    let count = |number| optional(number, 1..=u32::MAX);
    let shape = ImageShape {
        dimension: info.dimension,
        arrayed: info.arrayed,
        extent: extent.ok_or_else(|| table.problem("an image needs an `extent`, unless its file is a PNG"))?,
        layers: count(layers)?.unwrap_or(if info.dimension == Dimension::Cube { 6 } else { 1 }),
        levels: count(levels)?.unwrap_or(1),
        samples: count(samples)?.unwrap_or(usual_samples),
        format: format.unwrap_or(usual),
    };
    match (info.multisampled, shape.samples) {
        (true, 1) => return Err(table.problem("the shader's image is multisampled, so it needs 2, 4, 8 or 16 samples")),
        (false, 2..) => return Err(table.problem("the shader's image is not multisampled, so it has one sample")),
        _ => {}
    }
    check_format(table, &info, shape.format)?;
    let whole = shape.bytes().map_err(|error| table.problem(error))?;
    if whole > MAX_GIVEN_BYTES as usize {
        return Err(table.problem(format!("the image takes {whole} bytes, above the limit of {MAX_GIVEN_BYTES}")));
    }
    let image = match bytes {
        None => paint(shape, &mut Rng::new(id.as_u32().into())),
        Some(bytes) if bytes.len() == whole => Image::new(shape, bytes),
        Some(bytes) => {
            Image::new(ImageShape { levels: 1, ..shape }, bytes).and_then(|top| with_levels(top, shape.levels))
        }
    };
    image.map_err(|error| table.problem(error))
}

fn check_format(table: &impl Located, info: &ImageInfo, format: Format) -> Read<()> {
    match info.format {
        Some(declared) if declared != format => {
            Err(table.problem(format!("the shader declares the format {}, not {}", declared.name(), format.name())))
        }
        _ if format.numeric() != info.numeric => {
            let numbers = format!("{:?}", info.numeric).to_lowercase();
            Err(table.problem(format!("the shader reads {numbers} texels, which {} does not hold", format.name())))
        }
        _ => Ok(()),
    }
}

/// The extent of a PNG, and its texels as `rgba8`.
fn decode(png: &[u8]) -> Result<([u32; 3], Vec<u8>), png::DecodingError> {
    let mut decoder = Decoder::new(png);
    decoder.set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    if reader.output_buffer_size() > MAX_GIVEN_BYTES as usize {
        return Err(png::DecodingError::LimitsExceeded);
    }
    let mut texels = vec![0; reader.output_buffer_size()];
    let frame = reader.next_frame(&mut texels)?;
    if frame.color_type == ColorType::GrayscaleAlpha {
        texels = texels.as_chunks().0.iter().flat_map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect();
    }
    Ok(([frame.width, frame.height, 1], texels))
}
