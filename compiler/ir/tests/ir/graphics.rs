//! The graphics stages, against values worked out from the Vulkan specification's formulas.

use genlab_ir::interpret;
use genlab_semantics::{
    Binding, Draw, Filter, Format, Image, ImageShape, Pixel, Primitive, Quad, Sampler, TRUE, Triangle, Vertex, Workload,
};

use crate::shader;

fn floats<const N: usize>(values: [f32; N]) -> [u32; N] {
    values.map(f32::to_bits)
}

/// The output slots of a draw. The texture is 8 by 8 with four levels: texel (x, y) of level 0 holds
/// `x + 8y`, and every texel of another holds 100 times the level.
fn slots(text: &str, draw: Draw, width: u32) -> Vec<[u32; 4]> {
    let mut workload = Workload { draw, ..Workload::default() };
    let texels = (0..64).chain([100; 16]).chain([200; 4]).chain([300]).flat_map(|texel| (texel as f32).to_le_bytes());
    let image = Image::new(ImageShape { levels: 4, ..ImageShape::plain(8, 8, Format::R32F) }, texels.collect());
    workload.resources.images.insert(Binding::new(1, 0), image.unwrap());
    workload
        .resources
        .samplers
        .insert(Binding::new(2, 0), Sampler { mip_filter: Filter::Linear, ..Sampler::default() });
    let outputs = interpret(&shader(text), &workload, width, 1000).unwrap().resources.outputs;
    (0..outputs.size()).step_by(16).map(|slot| [0, 4, 8, 12].map(|byte| outputs.load(slot + byte, 4))).collect()
}

/// Quads in which input 0 is 1, 3, 7 and 15 with perspective, and 1, 2, 3 and 4 without.
fn quads(covered: &[u8]) -> Draw {
    let pixel = |perspective, linear| Pixel {
        perspective: floats(perspective),
        linear: floats(linear),
        depth: 0.25f32.to_bits(),
        w: 2f32.to_bits(),
    };
    let pixels = [
        pixel([0.0, 0.0], [0.0, 0.0]),
        pixel([0.25, 0.0], [0.125, 0.0]),
        pixel([0.25, 0.25], [0.0, 0.125]),
        pixel([0.25, 0.75], [0.125, 0.125]),
    ];
    let quads = covered.iter().map(|&covered| Quad { x: 10, y: 20, covered, pixels }).collect();
    let planes = vec![floats([8.0, 16.0, 1.0]), [0, 0, 77]];
    Draw { triangles: vec![Triangle { front_facing: true, planes, quads }], ..Draw::default() }
}

/// `%r` at the four pixels of a quad, where `%x` is input 0, and `%u` and `%v` move two texels a pixel.
fn in_quad(statements: &str) -> [f32; 4] {
    let text = format!(
        "fragment 1 : float; image0; sampler0; %x = interpolate.0; %lane = lane_index
        %i = and %lane, 1; %j = shr %lane, 1; %fi = utof %i; %fj = utof %j; %u = fmul %fi, 0.25; %v = fmul %fj, 0.25
        {statements}; write_target.0 %r, 0, 0, 0"
    );
    let slots = slots(&text, quads(&[0xf]), 8);
    [1, 3, 5, 7].map(|slot| f32::from_bits(slots[slot][0]))
}

#[test]
fn inputs_are_planes_and_derivatives_are_differences() {
    for (statements, expected) in [
        ("%r = interpolate.0", [1.0, 3.0, 7.0, 15.0]),
        ("%r = interpolate.linear.0", [1.0, 2.0, 3.0, 4.0]),
        ("%r = input.0", [1.0; 4]),
        ("%r = interpolate.3", [0.0; 4]),
        ("%r = ddx %x", [2.0; 4]),
        ("%r = ddy %x", [6.0; 4]),
        ("%r = ddx.fine %x", [2.0, 2.0, 8.0, 8.0]),
        ("%r = ddy.fine %x", [6.0, 12.0, 6.0, 12.0]),
        ("%in = ine %lane, 1; %r = if %in { %d = ddx.fine %x; yield %d } else { yield 0 }", [-1.0, 0.0, 8.0, 8.0]),
    ] {
        assert_eq!(in_quad(statements), expected, "{statements}");
    }
}

#[test]
fn each_sample_mode_reads_its_operands() {
    for (statements, expected) in [
        ("%r = sample image0 sampler0 %u, %v", [100.0; 4]),
        ("%r = sample_bias image0 sampler0 %u, %v, %fj", [100.0, 100.0, 200.0, 200.0]),
        ("%r = sample_bias image0 sampler0 offset(1, 2, 0) %u, %v, -1.0", [17.0, 19.0, 33.0, 35.0]),
        ("%r = sample_lod image0 sampler0 %u, %v, 2.5", [250.0; 4]),
        ("%r = sample_lod image0 sampler0 compare %u, %v, 2.0, 0", [0.0, 1.0, 1.0, 1.0]),
        ("%r = sample_gradients image0 sampler0 0, 0, %u, 0, 0, %fj", [0.0, 100.0, 300.0, 300.0]),
        ("%r = query_lod image0 sampler0 %u, %fj", [3.0; 4]),
        ("%a, %b, %c, %r = gather.r image0 sampler0 0.5, 0.5", [27.0; 4]),
        ("%a, %b, %c, %r = gather_offset.r image0 sampler0 0.5, 0.5, %i, 63", [19.0, 20.0, 19.0, 20.0]),
    ] {
        assert_eq!(in_quad(statements), expected, "{statements}");
    }
}

#[test]
fn the_sampler_zeroes_a_derivative_that_involves_an_inactive_lane() {
    let without = |lane| {
        in_quad(&format!(
            "%in = ine %lane, {lane}; %r = if %in {{ %s = sample image0 sampler0 %u, %fj; yield %s }} else {{ yield 0 }}"
        ))
    };
    assert_eq!(without(3), [300.0, 300.0, 300.0, 0.0]);
    assert_eq!(without(2), [100.0, 100.0, 0.0, 100.0]);
    assert_eq!(without(0), [0.0, 2.0, 56.0, 58.0]);
}

#[test]
fn helpers_run_but_write_nothing() {
    let text = "fragment 2 : float; %lane = lane_index; %odd = and %lane, 3; %second = ieq %odd, 1
        if %second { demote true }
        %helper = is_helper; %helpers = ballot %helper; %x = interpolate.0; %slope = ddx %x
        %px = pixel.x; %py = pixel.y; %w = pixel.w; %z = pixel.depth; %front = front_facing; %flat = input.1
        write_target.1 %px, %py, %w, %front, %z
        write_target.0 %helpers, %slope, %flat, 0, %z";
    for (width, helpers) in [(8, 0b10), (16, 0b0010_0010_0011)] {
        let slots = slots(text, quads(&[0b1110, 0xf, 0xf]), width);
        let [depth, two] = floats([0.25, 2.0]);
        assert_eq!(slots.len(), 3 * 12);
        assert_eq!(slots[..6], [[0; 4]; 6]);
        assert_eq!(slots[33..], [[3, depth, 0, 0], [helpers, two, 77, 0], [11, 21, two, TRUE]]);
    }
}

#[test]
fn each_vertex_fills_its_own_record() {
    let text = "vertex 2 : uint; %v = vertex_index; %i = instance_index; %a = input.0; %b = input.1; %n = subgroup_size
        write_output 1, %v, %i, %a, %b, 9, 9, 9, 9
        write_output 0, %n, 0, 0, 0";
    for (asked, lanes) in [(8, 8), (16, 16), (32, 8)] {
        let vertices = (0..19).map(|index| Vertex { index, instance: 5, inputs: vec![10 * index] }).collect();
        let expected: Vec<_> = (0..19).flat_map(|index| [[lanes, 0, 0, 0], [index, 5, 10 * index, 0]]).collect();
        assert_eq!(slots(text, Draw { vertices, ..Draw::default() }, asked), expected);
    }
}

#[test]
fn geometry_records_go_by_primitive_and_then_invocation() {
    let text = "geometry 2 2 3 : uint, uint; %p = primitive_id; %i = invocation_id; %slot = iadd %i, 1
        %a, %b, %c, %d = vertex_input.1.1
        write_output %slot, %a, %b, 0, 0
        write_output 0, %p, %i, 0, 0";
    let primitives = (0..9).map(|id| Primitive { id, vertices: vec![vec![], vec![0, 0, 0, 0, 100 + id]] }).collect();
    let records = |id| [[id, 0, 0, 0], [100 + id, 0, 0, 0], [0; 4], [id, 1, 0, 0], [0; 4], [100 + id, 0, 0, 0]];
    assert_eq!(slots(text, Draw { primitives, ..Draw::default() }, 8), (0..9).flat_map(records).collect::<Vec<_>>());
}
