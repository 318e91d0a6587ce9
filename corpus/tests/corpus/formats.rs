//! Workload files of each format version, which every later genlab must open. The samples use every key between them,
//! and are never rewritten.

use std::path::Path;

use genlab_corpus::discover;
use genlab_semantics::{Binding, Buffer, Comparison, Filter, Format, Sampler, Workload, Wrap};
use genlab_workloads::{read_workload, workload_file};

fn version_1(shader: &str) -> Workload {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/formats/1/workloads").join(shader);
    let shader = crate::optimised(&discover([&path]).unwrap()[0]);
    read_workload(&shader, &workload_file(&path, "main").unwrap(), 0).unwrap().workload
}

fn floats<const N: usize>(values: [f32; N]) -> [u32; N] {
    values.map(f32::to_bits)
}

#[test]
fn a_dispatch_of_version_1_opens() {
    let Workload { groups, push, resources, .. } = version_1("sample.comp");
    assert_eq!(groups, [3, 2, 1]);
    assert_eq!(push[..8], *Buffer::from_dwords([1, -2i32 as u32]).bytes());
    let buffer = |binding| &resources.buffers[&Binding::new(0, binding)];
    assert_eq!([0, 16, 20, 24].map(|at| buffer(0).load(at, 4)), [0x7fc0_0001, 0x3f80_0000, 0x3f00_0000, 0x3e80_0000]);
    assert_eq!([32, 36, 48, 52].map(|at| buffer(0).load(at, 4)), floats([1.0, 2.0, 3.0, 4.0]));
    assert_eq!(buffer(1).bytes(), b"\x07\0\0\0efgh");
    assert_eq!((buffer(2).bytes(), buffer(3).size()), (&[0; 12][..], 64));

    let [picture, layered] = [4, 5].map(|binding| &resources.images[&Binding::new(0, binding)]);
    assert_eq!((picture.shape().extent, picture.bytes()), ([2, 1, 1], &[1, 2, 3, 4, 5, 6, 7, 8][..]));
    let shape = layered.shape();
    assert_eq!((shape.format, shape.extent, shape.layers, shape.levels), (Format::R8, [2, 2, 1], 2, 2));
    assert_eq!(layered.bytes(), b"aaccddffbe");
    let sampler = Sampler {
        filter: Filter::Nearest,
        mip_filter: Filter::Nearest,
        wrap: Wrap::Clamp,
        comparison: Comparison::NotEqual,
    };
    assert_eq!(resources.samplers[&Binding::new(0, 4)], sampler);
}

#[test]
fn draws_of_version_1_open() {
    let vertices = version_1("sample.vert").draw.vertices;
    assert_eq!(vertices.iter().map(|vertex| [vertex.index, vertex.instance]).collect::<Vec<_>>(), [[5, 2], [1, 0]]);
    assert_eq!(vertices[0].inputs, floats([1.0, 2.0, 3.0, 4.0]));

    let primitive = &version_1("sample.geom").draw.primitives[0];
    assert_eq!((primitive.id, [0, 1].map(|vertex| primitive.vertices[vertex][0])), (9, floats([1.5, 2.5])));

    let triangle = &version_1("sample.frag").draw.triangles[0];
    assert_eq!((triangle.front_facing, triangle.quads.len()), (false, 3));
    assert_eq!([triangle.plane(0), triangle.plane(4)], [floats([8.0, 4.0, 1.0]), [0, 0, 3]]);
    let pixel = triangle.quads[0].pixels[0];
    assert_eq!([pixel.depth, pixel.w], floats([0.25, 2.0]));
}
