//! Mesa 26.1's calling convention, in each stage.

use genlab_isa::Device;
use genlab_reports::{Metric, Row, Status, read_results};
use serde_json::Value;

use crate::tools::{CURRENT_MESA, Folder, GENLAB, OTHER_DEVICES, narrowest};

const RUN: &str = "run shaders --mesa-dumps dumps --allocator coloring --scheduler pressure --grf 128 --waves 1";
const EQUAL: &str = "against the reference: no difference";

// No product feeds a sum in these shaders, so two compilers cannot round them differently.
const COMPUTE: &str = "#version 450
    layout(local_size_x = 8, local_size_y = 5) in;
    layout(binding = 0) buffer Out { uvec4 dst[]; };
    layout(binding = 1) uniform Block { uint words[4]; };
    layout(push_constant) uniform Push { layout(offset = 96) uint late; };
    const uint table[40] = uint[](2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71,
        73, 79, 83, 89, 97, 101, 103, 107, 109, 113, 127, 131, 137, 139, 149, 151, 157, 163, 167, 173);
    void main() {
        uint i = gl_LocalInvocationIndex;
        dst[40 * gl_WorkGroupID.x + i] = uvec4(table[i], late, words[i & 3] ^ words[2], gl_NumWorkGroups.x);
    }";
/// What Mesa finds through descriptors in memory, with more push constants than inline data has room for, and with
/// local IDs in tiles. Gen8 reads neither image in its own format.
const DESCRIPTORS: &str = "#version 450
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 0) buffer Out { uvec4 dst[]; };
    layout(set = 1, binding = 0, rgba32ui) uniform uimage2D wide;
    layout(set = 1, binding = 1, rg32i) uniform iimage3D deep;
    layout(set = 1, binding = 2) buffer In { uint words[]; } sources[2];
    layout(push_constant) uniform Push { uvec4 a, b, c; };
    void main() {
        ivec2 at = ivec2(gl_GlobalInvocationID.xy);
        uint word = sources[nonuniformEXT(at.x & 1)].words[at.y];
        uvec4 sizes = uvec4(sources[1].words.length(), imageSize(deep).z, imageSize(wide).x, gl_NumWorkGroups.x);
        imageStore(wide, at, imageLoad(wide, at).yzwx ^ a ^ b ^ c ^ word);
        dst[8 * at.x + at.y] = sizes + uvec4(imageLoad(deep, ivec3(at, 1)).xy, word, 0);
    }";
const VERTEX: &str = "#version 450
    layout(location = 1) in vec4 place;
    layout(location = 5) in ivec4 sparse;
    layout(location = 2) out vec2 scaled;
    layout(location = 7) out ivec3 numbers;
    layout(binding = 0) uniform Block { vec4 unused[9]; vec4 scale; };
    layout(push_constant) uniform Push { int added; };
    void main() {
        gl_Position = place;
        gl_PointSize = place.y;
        gl_ClipDistance[0] = -place.z;
        scaled = place.wx * scale.yz;
        numbers = ivec3(sparse.y + added, sparse.w ^ gl_VertexIndex, gl_InstanceIndex);
    }";
const FRAGMENT: &str = "#version 450
    layout(location = 1) in vec2 uv;
    layout(location = 4) noperspective in float straight;
    layout(location = 6) flat in int id;
    layout(location = 0) out vec4 place;
    layout(location = 2) out ivec4 facts;
    layout(location = 3) out vec4 rest;
    layout(binding = 0) uniform sampler2D image;
    layout(binding = 1) uniform Block { float scale; };
    void main() {
        rest = vec4(texture(image, uv).xy, straight * scale, dFdxFine(uv.y));
        if ((int(gl_FragCoord.x) & 3) == 1) discard;
        place = gl_FragCoord;
        facts = ivec4(id, gl_PrimitiveID, gl_FrontFacing, 7);
        gl_FragDepth = uv.x;
    }";

fn add_shader(folder: &Folder, name: &str, source: &str) {
    folder.write(name, source);
    std::fs::create_dir_all(folder.path("shaders")).unwrap();
    folder.run("glslangValidator", &format!("-V {name} -o shaders/{name}.spv"));
}

fn folder_with(name: &str, source: &str) -> Option<Folder> {
    Folder::with_current_mesa().inspect(|folder| add_shader(folder, name, source))
}

fn mesas_rows(folder: &Folder, flags: &str) -> Vec<Row> {
    folder.run(GENLAB, &format!("{RUN} --overwrite {flags}"));
    let mut rows = read_results(&folder.path("results")).unwrap();
    rows.retain(|row| &*row.key.configuration.allocator == "mesa");
    rows
}

/// The only row of Mesa's.
fn run(folder: &Folder, flags: &str) -> Row {
    let mut rows = mesas_rows(folder, flags);
    assert_eq!(rows.len(), 1);
    rows.remove(0)
}

/// Whether only floats differ, and by less than 1e-4.
fn is_rounding(detail: &str) -> bool {
    let largest =
        detail.strip_prefix("against the reference: largest float difference ").and_then(|it| it.split_once(','));
    !detail.contains(';') && largest.is_some_and(|(number, _)| number.parse::<f64>().is_ok_and(|it| it < 1e-4))
}

fn edit(folder: &Folder, dump: &str, change: impl FnOnce(&mut Value)) {
    let mut json = serde_json::from_slice(&folder.read(dump)).unwrap();
    change(&mut json);
    folder.write(dump, json.to_string());
}

#[test]
fn a_compute_shader_gets_its_constants_and_counts() {
    let Some(folder) = folder_with("a.comp", COMPUTE) else { return };
    folder.mesa_compile(&format!("shaders {CURRENT_MESA} --simd 16"));
    assert_eq!(&*run(&folder, "").detail, EQUAL);

    folder.mesa_compile(&format!("shaders {CURRENT_MESA} --simd 16 --device icl"));
    let row = run(&folder, "");
    assert!(row.status == Status::InvalidInput && row.detail.contains("for gen11, not for gen9"), "{}", row.detail);
}

#[test]
fn a_vertex_shader_gets_its_attributes_and_its_outputs_are_compared() {
    let Some(folder) = folder_with("a.vert", VERTEX) else { return };
    folder.mesa_compile(&format!("shaders {CURRENT_MESA}"));
    // Mesa sends anything for the components that the shader lacks, which the detail goes on to note.
    assert_eq!(run(&folder, "").detail.split(';').next(), Some(EQUAL));

    edit(&folder, "dumps/a.vert.simd8.json", |dump| dump["outputs"]["7"] = 1.into());
    let detail = run(&folder, "").detail;
    assert!(detail.contains("integer difference") && detail.contains("(numbers."), "{detail}");

    edit(&folder, "dumps/a.vert.simd8.json", |dump| {
        dump["payload"][0] = serde_json::json!({"at": 32, "kind": "unknown", "what": "a novelty"});
    });
    let row = run(&folder, "");
    assert!(row.status == Status::Unsupported && row.detail.contains("needs a novelty"), "{}", row.detail);
}

#[test]
fn a_fragment_shader_runs_at_each_width() {
    for simd in [8, 16, 32] {
        let Some(folder) = folder_with("a.frag", FRAGMENT) else { return };
        folder.mesa_compile(&format!("shaders {CURRENT_MESA} --simd {simd}"));
        let row = run(&folder, &format!("--simd {simd}"));
        assert_eq!((row.simd, &*row.detail), (Some(simd), EQUAL));
    }
}

#[test]
fn mesas_choice_for_a_fragment_shader_is_the_widest_that_it_keeps() {
    let Some(folder) = folder_with("a.frag", FRAGMENT) else { return };
    // Mesa 22.3's dumps of graphics shaders do not run, and are passed over.
    folder.mesa_compile("shaders");
    assert!(!folder.run(GENLAB, &format!("{RUN} --strict")).contains("external"));

    std::fs::remove_dir_all(folder.path("dumps")).unwrap();
    let figures = folder.mesa_compile(&format!("shaders {CURRENT_MESA}"));
    let widths: Vec<u32> =
        figures.lines().skip(1).map(|line| line.split(',').nth(2).unwrap().parse().unwrap()).collect();
    assert!(widths.len() > 1);
    assert_eq!(run(&folder, "--simd auto").simd, widths.into_iter().max());
}

#[test]
fn each_stage_gives_the_references_bytes_on_every_device() {
    let Some(folder) = folder_with("a.comp", COMPUTE) else { return };
    for (name, source) in [("b.comp", DESCRIPTORS), ("a.vert", VERTEX), ("a.frag", FRAGMENT)] {
        add_shader(&folder, name, source);
    }
    for device in OTHER_DEVICES.into_iter().chain(["gen9"]) {
        for simd in [narrowest(device), 32] {
            folder.mesa_compile(&format!("shaders {CURRENT_MESA} --device {device} --simd {simd}"));
        }
        let rows = mesas_rows(&folder, &format!("--device {device}"));
        assert_eq!(rows.len(), 7, "a vertex shader has one width, and the others two");
        for Row { key, simd, detail, .. } in rows {
            // Only a vertex has outputs that the shader leaves undefined.
            let detail = if key.shader.contains("vert") { detail.split(';').next().unwrap() } else { &*detail };
            // Without `pln`, Mesa adds the two terms of an interpolation in the other order.
            let may_round = key.shader.contains("frag") && !Device::builtin(device).unwrap().target.features.planes;
            assert!(
                detail == EQUAL || (may_round && is_rounding(detail)),
                "{} on {device}, {simd:?}: {detail}",
                key.shader
            );
        }
        std::fs::remove_dir_all(folder.path("dumps")).unwrap();
    }
}

#[test]
fn a_kernel_for_xe3_has_the_threads_of_the_registers_that_its_driver_asks_for() {
    let Some(folder) = folder_with("a.comp", COMPUTE) else { return };
    let figures = folder.mesa_compile(&format!("shaders {CURRENT_MESA} --device xe3 --simd 16"));
    let row = run(&folder, "--device xe3");
    // The scoreboard's `sync` counts on both sides.
    let printed = figures.lines().nth(1).unwrap().split(',').nth(3).unwrap().parse().ok();
    assert_eq!(row.metrics.get(Metric::Instructions), printed);
    assert_eq!(row.metrics.get(Metric::GrfAllotted), Some(96.0));
    edit(&folder, "dumps/a.comp.simd16.json", |dump| dump["registers"] = 130.into());
    assert_eq!(run(&folder, "--device xe3").metrics.get(Metric::GrfAllotted), Some(160.0));
}
