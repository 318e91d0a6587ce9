//! Reading and dumping workload files.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use genlab_semantics::{Binding, Buffer, Comparison, Filter, Wrap};
use genlab_workloads::{Found, WorkloadError, find_workload, read_workload, workload_file};

use crate::{built_in, shader};

const COMPUTE: &str = r#"compute 64
    buffer0 uniform "params" : {"scale" 0: f32, "light" 16: {"colour" 0: [f32 x 3], "shift" 12: i16, "gain" 14: f16}}
    buffer1 "data" : [f32]; buffer2 "counters"
    image0 "albedo"; sampler0 "smooth"; push : {"count" 0: u32, "mode" 4: u32}
    %i = local_index; %at = shl %i, 2; %count, %mode = load push 0; %magic = ieq %mode, 77777
    if %magic { %scale = load buffer0 0; %r = sample_lod image0 sampler0 %scale, 0.5, %scale; store buffer1 %at, %r }"#;
const VERTEX: &str = r#"vertex 2 : float "position", int, uint "twin", uint "twin"
    %x = input.0; %i = instance_index; write_output 1, %x, %i, 0, 1.0"#;
const GEOMETRY: &str =
    r#"geometry 2 3 2 : float "é"; %x, %y, %z, %w = vertex_input.1.0; write_output 0, %x, %y, %z, %w"#;
const FRAGMENT: &str = r#"fragment 1 : float "uv", flat int "mode"
    image0 cube "maps" @1.0.0; image1 cube "maps" @1.0.1; image2 uint; sampler0; push : [f32 x 2]
    %u = interpolate.0; %m = input.4; %a = sample image1 sampler0 %u, 1.0, 0.5; %b = fetch image2 %m, 0, 0
    write_target.0 %a, %b, %u, 0"#;
const RESOLVE: &str = r#"compute 8; buffer0; image0 multisampled r8 "colour"; image1
    %x = local_index; %a = fetch image0 %x, 0, 2; %b = fetch image1 0, 0, 9; store buffer0 0, %a, %b"#;

fn read(text: &str, toml: &str, data: &[(&str, &[u8])]) -> Result<Found, WorkloadError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [("w.toml", toml.as_bytes())].iter().chain(data) {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    read_workload(&shader(text), &folder.path().join("w.toml"), 0)
}

fn assert_reads_back(shader: &genlab_ir::Shader, found: &Found) {
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in found.dump(shader, "my \"é\".frag", None) {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    let path = workload_file(&folder.path().join("my \"é\".frag"), "main").unwrap();
    // Another seed shows whatever the dump has left to the search.
    assert!(read_workload(shader, &path, 99).unwrap().workload == found.workload, "{shader}");
}

#[test]
fn a_dump_reads_back_identical() {
    let real = ["nbody.wgsl", "bilateral_filter.wgsl"].map(built_in);
    for shader in [COMPUTE, VERTEX, GEOMETRY, FRAGMENT, RESOLVE].map(shader).into_iter().chain(real) {
        assert_reads_back(&shader, &find_workload(&shader, 0).unwrap());
    }
}

#[test]
fn an_initialiser_holds_unless_the_file_gives_another_value() {
    let text = r#"compute 8; buffer0 uniform "block" : {"taps" 0: i32, "step" 4: f32} = 0: 7, 4: 0.25
        buffer1; %taps, %step = load buffer0 0; store buffer1 0, %taps, %step"#;
    let cases = [
        ("", [7, 0.25_f32.to_bits()]),
        ("uniforms.taps = 3", [3, 0.25_f32.to_bits()]),
        ("buffers.block.zeros = 8", [0, 0]),
    ];
    for (toml, expected) in cases {
        let found = read(text, &format!("format_version = 1\n{toml}"), &[]).unwrap();
        let bytes = found.workload.resources.buffers[&Binding::new(0, 0)].bytes();
        assert_eq!(&bytes[..8], Buffer::from_dwords(expected).bytes(), "{toml}");
    }
}

#[test]
fn what_is_given_stays_and_the_rest_is_searched_for() {
    let toml = "\u{feff}format_version = 1\r
        groups = [3, 2]\r
        [uniforms]
        count = 0x10
        light = { colour = [-inf, \"0x7fc00123\", 1e-40], shift = -2, gain = 1.5 }
        [buffers.params.fields]
        scale = 2
        [buffers.data]
        file = 'data.bin'
        fields = [1.0]
        [buffers.'0.2']
        zeros = 8
        [images.albedo]
        file = 'texels.bin'
        format = 'r8'
        extent = [2, 2]
        levels = 2
        [samplers.smooth]
        wrap = 'Mirror'
        comparison = 'greater'";
    let found = read(COMPUTE, toml, &[("data.bin", &[9; 6]), ("texels.bin", &[0, 10, 20, 50])]).unwrap();
    let (workload, resources) = (&found.workload, &found.workload.resources);
    assert_eq!((workload.groups, found.coverage), ([3, 2, 1], 1.0));
    assert_eq!(workload.push[..8], *Buffer::from_dwords([16, 77777]).bytes());
    let params = Buffer::from_dwords([0x4000_0000, 0, 0, 0, 0xff80_0000, 0x7fc0_0123, 71362, 0x3e00_fffe]);
    let buffers: Vec<&[u8]> = resources.buffers.values().map(Buffer::bytes).collect();
    assert_eq!(buffers, [params.bytes(), &[0, 0, 0x80, 0x3f, 9, 9], &[0; 8]]);
    assert_eq!(resources.images[&Binding::new(1, 0)].bytes(), [0, 10, 20, 50, 20]);
    let sampler = resources.samplers[&Binding::new(2, 0)];
    assert_eq!((sampler.filter, sampler.wrap, sampler.comparison), (Filter::Linear, Wrap::Mirror, Comparison::Greater));
    assert_reads_back(&shader(COMPUTE), &found);
}

#[test]
fn a_file_that_fixes_nothing_gives_what_the_search_finds() {
    assert_eq!(read(FRAGMENT, "format_version = 1", &[]), find_workload(&shader(FRAGMENT), 0));
}

#[test]
fn a_given_dispatch_may_do_its_work_in_any_workgroup() {
    let text = "compute 1; %group = workgroup_id.x; %middle = ieq %group, 1
        if %middle { loop (%i = 0) { %done = uge %i, 50000; if %done { break }; %next = iadd %i, 1; continue %next } }";
    let found = read(text, "format_version = 1\ngroups = [3]", &[]).unwrap();
    assert_eq!((found.workload.groups, found.coverage), ([3, 1, 1], 1.0));
}

#[test]
fn a_png_brings_its_own_extent() {
    let mut bytes = Vec::new();
    let mut writer = png::Encoder::new(&mut bytes, 2, 1).write_header().unwrap();
    writer.write_image_data(&[7, 200]).and_then(|()| writer.finish()).unwrap();
    let found = read(COMPUTE, "format_version = 1\nimages.albedo.file = 'a.png'", &[("a.png", &bytes)]).unwrap();
    let image = &found.workload.resources.images[&Binding::new(1, 0)];
    assert_eq!((image.shape().extent, image.bytes()), ([2, 1, 1], &[7, 7, 7, 255, 200, 200, 200, 255][..]));
}

#[test]
fn multisampled_images_have_enough_samples_which_differ() {
    for (sample, count) in [("2", 4), ("4", 8), ("%x", 8), ("8", 16), ("-1", 16)] {
        let found = find_workload(&shader(&RESOLVE.replace("0, 2;", &format!("0, {sample};"))), 0).unwrap();
        let images: Vec<_> = found.workload.resources.images.values().collect();
        assert_eq!(images.iter().map(|image| image.shape().samples).collect::<Vec<_>>(), [count, 1]);
        let planes: BTreeSet<_> = images[0].bytes().chunks(images[0].bytes().len() / count as usize).collect();
        assert_eq!(planes.len(), count as usize);
    }
}

#[test]
fn samples_are_given_one_after_another() {
    let given = |keys: &str| {
        let toml = format!("format_version = 1\nimages.colour = {{ file = 'a.bin', {keys} }}");
        read(RESOLVE, &toml, &[("a.bin", &[0, 0, 255, 0])]).unwrap().workload
    };
    let workload = given("extent = [2, 1], samples = 2");
    let red = |sample| f32::from_bits(workload.resources.images[&Binding::new(1, 0)].fetch([0; 4], sample)[0]);
    assert_eq!([red(0), red(1)], [0.0, 1.0]);
    assert_eq!(given("extent = [1, 1]").resources.images[&Binding::new(1, 0)].shape().samples, 4);
}

#[test]
fn draws_are_given_by_vertex_or_by_corner() {
    let toml = "format_version = 1\nvertices = [{ inputs = { position = [1, 2], 1 = -3 } }, { instance = 4 }]";
    let vertices = read(VERTEX, toml, &[]).unwrap().workload.draw.vertices;
    assert_eq!(vertices.iter().map(|vertex| [vertex.index, vertex.instance]).collect::<Vec<_>>(), [[0, 0], [1, 4]]);
    assert_eq!([0, 1, 4].map(|input| vertices[0].input(input)), [1f32.to_bits(), 2f32.to_bits(), !2]);

    let toml = "format_version = 1
        [[triangles]]
        corners = [[0, 0], [4, 0], [0, 4]]
        inputs = { uv = [1, 9, 5], mode = [3] }";
    let triangle = &read(FRAGMENT, toml, &[]).unwrap().workload.draw.triangles[0];
    assert_eq!((triangle.quads.len(), triangle.plane(4)), (3, [0, 0, 3]));
    // At (1.5, 0.5): 1 + 8 x 3/8 + 4 x 1/8.
    assert_eq!(triangle.interpolate(0, triangle.quads[0].pixels[1].perspective), 4.5f32.to_bits());
}

#[test]
fn mistakes_are_named_with_their_line() {
    for (text, toml, message) in [
        (COMPUTE, "group = [1]", "unknown key `group`: did you mean `groups`?"),
        (COMPUTE, "[buffers.prams]", "unknown buffer `prams`: did you mean `params`?"),
        (COMPUTE, "[samplers.x]", "unknown sampler `x`: use one of `smooth`"),
        (COMPUTE, "uniforms.Scale = 1", "unknown uniform `Scale`: did you mean `scale`?"),
        (COMPUTE, "uniforms.light.color = [1]", "unknown field `color`: did you mean `colour`?"),
        (COMPUTE, "uniforms.light.colour = [1, 2, 3, 4]", "expected at most 3 items, found 4"),
        (COMPUTE, "uniforms.light.shift = 40000", "expected a number from -32768 to 32767"),
        (COMPUTE, "uniforms.count = 1.5", "expected a whole number, found this float"),
        (COMPUTE, "groups = [0]", "expected a number from 1 to 4294967295"),
        (COMPUTE, "groups = [65536, 65536]", "there may be at most 16777216 workgroups"),
        (COMPUTE, "push = { size = 4, fields.mode = 1 }", "this needs 8 bytes, but there are only 4"),
        (COMPUTE, "push = { size = 4, zeros = 4 }", "give only one of `file`, `zeros` and `size`"),
        (COMPUTE, "buffers = { data = {}, '0.1' = {} }", "names a buffer that is also given by another name"),
        (COMPUTE, "buffers.data.file = 'gone.bin'", "cannot read `gone.bin`"),
        (COMPUTE, "images.albedo = { file = 'w.toml', extent = [64] }", "the image needs 256 bytes of texels"),
        (COMPUTE, "images.albedo = { format = 'r8ui', extent = [1] }", "the shader reads float texels"),
        (COMPUTE, "images.albedo = { extent = [1], samples = 4 }", "is not multisampled"),
        (RESOLVE, "images.colour = { extent = [1], samples = 1 }", "needs 2, 4, 8 or 16 samples"),
        (RESOLVE, "images.colour = { extent = [1], samples = 3 }", "a texel has 1, 2, 4, 8 or 16 samples"),
        (RESOLVE, "images.colour = { extent = [2], levels = 2 }", "a multisampled image is 2D and has one level"),
        (COMPUTE, "samplers.smooth.wrap = 'repeet'", "unknown wrap `repeet`: did you mean `repeat`?"),
        (COMPUTE, "triangles = []", "this is for fragment shaders, not compute shaders"),
        (COMPUTE, "groups = = 1", ""),
        (VERTEX, "[push]", "the shader uses no push constants"),
        (VERTEX, "vertices = [{ inputs.twin = 1 }]", "unknown input `twin`: use one of `position`, `1`, `2`, `3`"),
        (FRAGMENT, "triangles = [{ corners = [[0, 0], [0.1, 0], [0, 0.1]] }]", "the triangles cover no pixel"),
        (FRAGMENT, "triangles = [{ corners = [[0, 0], [9999, 0], [0, 9999]] }]", "may span at most 1048576 pixels"),
        (FRAGMENT, "triangles = [{ corners = [[0, 0], [9, 0], [0, nan]] }]", "a corner needs x and y"),
    ] {
        let error = read(text, &format!("format_version = 1\n\n{toml}"), &[]).unwrap_err().to_string();
        assert!(error.starts_with("w.toml, line 3: ") && error.contains(message), "{toml}: {error}");
    }
    let refusal = |toml| read(COMPUTE, toml, &[]).unwrap_err().to_string();
    assert_eq!(refusal(""), "w.toml, line 1: the file must start with `format_version = 1`\n  | \n  | ^");
    let newer = "w.toml, line 1: the file has format version 2, but this genlab reads up to 1; use a newer genlab\n  \
                 | format_version = 2\n  |                  ^";
    assert_eq!(refusal("format_version = 2\r\nnew = 1"), newer);
}

#[test]
fn an_entry_point_has_its_own_file_before_that_of_the_shader() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.comp.workload.toml", "a.comp.blur.workload.toml"] {
        fs::write(folder.path().join(name), "").unwrap();
    }
    let found = |name, entry| workload_file(&folder.path().join(name), entry);
    let path = |name| Some(Path::join(folder.path(), name));
    assert_eq!(found("a.comp", "blur"), path("a.comp.blur.workload.toml"));
    assert_eq!(found("a.comp.spv", "main"), path("a.comp.workload.toml"));
    assert_eq!(found("b.comp", "main"), None);
}

#[test]
fn resources_that_are_left_out_fit_a_given_dispatch() {
    let place = "%g = workgroup_id.x; %l = local_index; %first = shl %g, 6; %i = iadd %first, %l";
    let strided = format!("compute 64; buffer0 : [u32]; {place}; %at = shl %i, 7; store buffer0 %at, %i");
    let guarded = format!(
        "compute 64; buffer0 : [u32]; {place}; %at = shl %i, 7; %size = buffer_size buffer0; %in = ult %at, %size
        if %in {{ store buffer0 %at, %i }}"
    );
    let bounded =
        guarded.replace("[u32];", "[u32]; push : {\"count\" 0: u32};").replace("buffer_size buffer0", "load push 0");
    let bounded = bounded.replace("ult %at", "ult %i");
    let rows = "compute 64; buffer0; image0; %y = workgroup_id.x; %x = local_index
        %a = fetch image0 %x, %y, 0; store buffer0 0, %a";
    for text in [&strided, &guarded, &bounded, rows] {
        let found = read(text, "format_version = 1\ngroups = [400]", &[]).unwrap();
        assert_eq!((found.in_bounds, found.activity), (1.0, 1.0), "{text}");
    }
    let far = "format_version = 1\n[[triangles]]\ncorners = [[400, 400], [432, 400], [400, 432]]";
    let pixels = "fragment 1; image0; %x = pixel.x; %a = fetch image0 %x, %x, 0
        write_target.0 %a, 0, 0, 0";
    assert_eq!(read(pixels, far, &[]).unwrap().in_bounds, 1.0);
}
