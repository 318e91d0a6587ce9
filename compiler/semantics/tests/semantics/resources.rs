//! Buffers, formats and sampling, against values worked out from the Vulkan specification.

use genlab_semantics::*;

pub fn floats<const N: usize>(values: [f32; N]) -> [u32; N] {
    values.map(f32::to_bits)
}

fn packed(format: Format, texel: [u32; 4]) -> Vec<u8> {
    let mut bytes = vec![0; format.bytes()];
    format.pack(texel, &mut bytes);
    bytes
}

pub fn shape(dimension: Dimension, extent: [u32; 3], layers: u32, levels: u32) -> ImageShape {
    let arrayed = layers != if dimension == Dimension::Cube { 6 } else { 1 };
    ImageShape { dimension, arrayed, extent, layers, levels, format: Format::R32F }
}

/// An image whose texels count up from 0 in memory order.
pub fn ramp(shape: ImageShape) -> Image {
    let texels = 0..shape.bytes().unwrap() / 4;
    Image::new(shape, texels.flat_map(|index| (index as f32).to_le_bytes()).collect()).unwrap()
}

fn red(image: &Image, sampler: Sampler, coordinates: [f32; 4], lod: f32) -> f32 {
    f32::from_bits(image.sample(&sampler, &SampleRequest::at_lod(floats(coordinates), lod.to_bits()))[0])
}

pub const NEAREST: Sampler = Sampler {
    filter: Filter::Nearest,
    mip_filter: Filter::Nearest,
    wrap: Wrap::Clamp,
    comparison: Comparison::LessOrEqual,
};
pub const LINEAR: Sampler = Sampler { filter: Filter::Linear, mip_filter: Filter::Linear, ..NEAREST };

#[test]
fn buffer_items_are_aligned_and_bounded() {
    let mut buffer = Buffer::from(vec![1, 2, 3, 4, 5, 6]);
    assert_eq!([buffer.load(3, 4), buffer.load(5, 2), buffer.load(5, 1)], [0x0403_0201, 0x0605, 6]);
    assert_eq!([buffer.load(4, 4), buffer.load(u32::MAX, 1)], [0, 0]);
    buffer.store(4, 4, !0);
    buffer.store(3, 2, 0xaabb_ccdd);
    assert_eq!(buffer.bytes(), [1, 2, 0xdd, 0xcc, 5, 6]);
    assert_eq!(Buffer::component_address(0xffff_fffc, 2), 4);
}

#[test]
fn formats_convert_as_specified() {
    assert_eq!(packed(Format::Rgba8, floats([0.5, 2.0, f32::NAN, 0.2])), [128, 255, 0, 51]);
    assert_eq!(packed(Format::Rgba8Snorm, floats([-3.0, 1.0, f32::NAN, -0.5])), [0x81, 0x7f, 0, 0xc0]);
    assert_eq!(packed(Format::Rg8I, [200, -200i32 as u32, 0, 0]), [0x7f, 0x80]);
    assert_eq!(packed(Format::Rgb10A2Ui, [1, 2, 5000, 1]), 0x7ff0_0801u32.to_le_bytes());
    assert_eq!(packed(Format::R11FG11FB10F, floats([1.0, 1e9, -1.0, 0.0])), (0x3c0u32 | 0x7bf << 11).to_le_bytes());
    assert_eq!(Format::Rg8Snorm.unpack(&[0x80, 0x7f]), floats([-1.0, 1.0, 0.0, 1.0]));
    assert_eq!(Format::R16F.unpack(&[0x00, 0xc1]), floats([-2.5, 0.0, 0.0, 1.0]));
    assert_eq!(Format::R16I.unpack(&[0xfe, 0xff]), [-2i32 as u32, 0, 0, 1]);
}

#[test]
fn every_format_round_trips_its_name_and_its_texels() {
    for &format in Format::ALL {
        assert_eq!(format.to_string().to_uppercase().parse(), Ok(format));
        // These bytes make no NaN and no -128, the values with several encodings.
        for byte in [0x00, 0x01, 0x35, 0x9b, 0xc2] {
            let bytes = vec![byte; format.bytes()];
            assert_eq!(packed(format, format.unpack(&bytes)), bytes, "{format}");
        }
    }
    assert!("rgb7".parse::<Format>().unwrap_err().to_string().contains("rgba8"));
}

#[test]
fn impossible_images_are_refused() {
    for bad in [
        shape(Dimension::D2, [0, 4, 1], 1, 1),
        shape(Dimension::D1, [4, 4, 1], 1, 1),
        shape(Dimension::D2, [4, 4, 1], 1, 4),
        shape(Dimension::D3, [4, 4, 4], 2, 1),
        shape(Dimension::Cube, [4, 2, 1], 6, 1),
        shape(Dimension::D2, [!0, !0, 1], !0, 32),
    ] {
        assert!(matches!(Image::zeroed(bad), Err(ImageError::Shape(_))), "{bad:?}");
    }
    let short = Image::new(ImageShape::plain(2, 2, Format::Rg8), vec![0; 7]);
    assert_eq!(short, Err(ImageError::Length { needed: 8, given: 7 }));
}

#[test]
fn texels_are_found_by_layer_and_level() {
    let mut image = ramp(shape(Dimension::D2, [4, 2, 1], 3, 2));
    assert_eq!(image.fetch([1, 1, 2, 0], 0), floats([21.0, 0.0, 0.0, 1.0]));
    assert_eq!(image.fetch([1, 0, 1, 0], 1)[0], 27f32.to_bits());
    for (coordinates, level) in [([4, 0, 0, 0], 0), ([0, 1, 0, 0], 1), ([0, 0, 3, 0], 0), ([0; 4], 2), ([!0; 4], 0)] {
        assert_eq!(image.fetch(coordinates, level), [0; 4]);
    }
    assert_eq!(image.atomic([0; 4], AtomicOp::Exchange, 7, 0), 0);
    assert_eq!(image.load([0; 4])[0], 7);
    assert_eq!([image.query(1), image.query(2)], [[2, 1, 3, 2], [0, 0, 0, 2]]);
    assert_eq!(ramp(shape(Dimension::D1, [8, 1, 1], 5, 1)).query(0), [8, 5, 0, 1]);
    assert_eq!(ramp(shape(Dimension::Cube, [2, 2, 1], 12, 1)).query(0), [2, 2, 2, 1]);
}

#[test]
fn wrap_modes() {
    let image = ramp(shape(Dimension::D1, [4, 1, 1], 1, 1));
    for (wrap, expected) in [(Wrap::Repeat, [2.0, 1.0]), (Wrap::Mirror, [1.0, 2.0]), (Wrap::Clamp, [0.0, 3.0])] {
        assert_eq!([-0.3, 1.3].map(|u| red(&image, Sampler { wrap, ..NEAREST }, [u, 0.0, 0.0, 0.0], 0.0)), expected);
    }
    assert_eq!(red(&image, Sampler { wrap: Wrap::Repeat, ..LINEAR }, [0.0; 4], 0.0), 1.5);
}

#[test]
fn filters_and_levels() {
    let volume = ramp(shape(Dimension::D3, [2, 2, 2], 1, 2));
    let point = [0.375, 0.5, 0.625, 0.0];
    assert_eq!(red(&volume, LINEAR, point, 0.0), 0.25 + 0.5 * 2.0 + 0.75 * 4.0);
    assert_eq!(red(&volume, LINEAR, point, 0.25), 0.75 * 4.25 + 0.25 * 8.0);
    assert_eq!([0.5, 0.51, 9.0].map(|lod| red(&volume, NEAREST, point, lod)), [6.0, 8.0, 8.0]);
    let array = ramp(shape(Dimension::D2, [1, 1, 1], 4, 1));
    assert_eq!(
        [-1.0, 1.5, 2.5, 9.0].map(|layer| red(&array, LINEAR, [0.5, 0.5, layer, 0.0], 0.0)),
        [0.0, 2.0, 2.0, 3.0]
    );
}

#[test]
fn cubes_pick_faces_and_filter_across_edges() {
    let cubes = ramp(shape(Dimension::Cube, [2, 2, 1], 12, 1));
    assert_eq!(red(&cubes, NEAREST, [1.0, 0.5, -0.5, 0.0], 0.0), 1.0);
    assert_eq!(red(&cubes, NEAREST, [0.5, -1.0, -0.5, 1.0], 0.0), 24.0 + 15.0);
    // The top right texel of +z meets the top left one of +x, and at the corner the last one of +y.
    assert_eq!(red(&cubes, LINEAR, [1.0, 0.5, 1.0, 0.0], 0.0), 17.0 / 2.0);
    assert!((red(&cubes, LINEAR, [1.0, 1.0, 1.0, 0.0], 0.0) - (17.0 + 11.0) / 3.0).abs() < 1e-5);
}

#[test]
fn sampling_any_bits_stays_within_the_texels() {
    let odd = [f32::NAN, f32::INFINITY, -f32::MAX, 0.0, 3e9];
    for image in [shape(Dimension::D3, [3, 2, 5], 1, 3), shape(Dimension::Cube, [3, 3, 1], 12, 2)].map(ramp) {
        for sampler in [NEAREST, LINEAR, Sampler { wrap: Wrap::Mirror, ..LINEAR }] {
            for index in 0..odd.len().pow(3) {
                let [a, b, c] = [1, 5, 25].map(|step| odd[index / step % 5]);
                let value = red(&image, sampler, [a, b, c, a], b);
                assert!((0.0..(image.bytes().len() / 4) as f32).contains(&value));
            }
        }
    }
}

#[test]
fn differences_are_named() {
    let with = |binding, dwords: &[u32]| Resources {
        buffers: [(binding, Buffer::from_dwords(dwords.iter().copied()))].into(),
        ..Resources::default()
    };
    let binding = Binding::new(0, 1);
    let ours = with(binding, &[1, 2]);
    let words = |other| ours.first_difference(&other);
    assert_eq!(words(ours.clone()), None);
    assert_eq!(words(with(binding, &[1, 3])).unwrap(), "buffer 0.1 at byte 4: 0x00000002 against 0x00000003");
    assert_eq!(words(with(binding, &[1])).unwrap(), "buffer 0.1 has 8 bytes against 4");
    let element = Binding { binding: 0, element: 2, ..binding };
    assert_eq!(words(with(element, &[])).unwrap(), "buffer 0.0[2] is bound on one side only");
}
