//! The outputs of the graphics stages against lavapipe's, by `tools/peers/compare-draws`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::tools::{Folder, GENLAB};

const COMPARE_DRAWS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/peers/compare-draws");

/// The exit status and the output of a comparison in which `genlab exec` alone also gets these flags.
fn compare(folder: &Folder, paths: &str, flags: &str) -> (Option<i32>, String) {
    let script = format!("[ \"$1\" = exec ] && set -- \"$@\" {flags}\nexec '{GENLAB}' \"$@\"");
    folder.write("genlab", format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(folder.path("genlab"), fs::Permissions::from_mode(0o755)).unwrap();
    let output = folder.attempt(COMPARE_DRAWS, &format!("--genlab ./genlab {paths}"));
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_built_in_shader_of_each_stage_agrees() {
    let Some(folder) = Folder::with_mesa() else { return };
    let shaders = ["instanced_foliage.vert", "cube_layers.geom", "gbuffer_alpha_test.frag"];
    let (status, printed) = compare(&folder, &shaders.map(|name| format!("builtin:graphics/{name}")).join(" "), "");
    assert_eq!(status, Some(0), "{printed}");
    // The fragment shader packs floats into an integer, whose last bit may hang on rounding.
    assert!(printed.contains("agrees: 3,") || printed.contains("agrees: 2, rounding: 1,"), "{printed}");
}

#[test]
fn rasterisation_and_interpolation_agree() {
    let Some(folder) = Folder::with_mesa() else { return };
    let shader = "#version 450
        layout(location = 0) in vec2 uv;
        layout(location = 2) noperspective in float straight;
        layout(location = 3) flat in int id;
        layout(location = 0) out vec4 place;
        layout(location = 0, index = 1) out vec4 slopes;
        layout(location = 2) out ivec2 facts;
        layout(location = 3) out vec4 rest;
        void main() {
            float curved = 16.0 * uv.x * uv.y;
            place = gl_FragCoord;
            slopes = vec4(dFdx(curved), dFdyCoarse(curved), dFdxFine(curved), fwidth(curved));
            facts = ivec2(id + gl_PrimitiveID, gl_FrontFacing);
            rest = vec4(straight, gl_PointCoord.y, interpolateAtOffset(straight, vec2(0.25, -0.125)), 1.0);
            gl_FragDepth = uv.x;
        }";
    folder.write("a.frag", shader);
    let (status, printed) = compare(&folder, "a.frag", "");
    assert!(status == Some(0) && printed.contains("agrees: 1,"), "{printed}");
}

#[test]
fn rounding_is_told_from_a_fault() {
    let Some(folder) = Folder::with_mesa() else { return };
    let shader = "#version 450
        layout(location = 0) in float u;
        layout(location = 0) out vec2 colour;
        void main() {
            colour = vec2(fract(sin(u * 12.9898) * 43758.5453), 1.0 + u);
        #if FAULT == 1
            colour.y *= 1.002;
        #elif FAULT == 2
            if (gl_FragCoord.xy == vec2(1.5, 2.5)) discard;
        #endif
        }";
    folder.write("a.frag", shader);
    let triangle = "{ corners = [[0, 0, 0.5, 1], [9, 0, 0.5, 3], [0, 7, 0.5, 2]], inputs.u = [0.1, 0.9, 0.4] }";
    folder.write("a.frag.workload.toml", format!("format_version = 1\ntriangles = [{triangle}]"));
    for (fault, exit, words) in [(0, 0, "rounding: 1,"), (1, 1, "colour.y is"), (2, 1, "(1, 2) is missing")] {
        let (status, printed) = compare(&folder, "a.frag", &format!("-DFAULT={fault}"));
        assert!(status == Some(exit) && printed.contains(words), "{printed}");
    }
}

#[test]
fn a_shader_that_is_not_run_is_no_success() {
    let Some(folder) = Folder::with_mesa() else { return };
    folder.write("a.wgsl", "@vertex fn main(");
    let (status, printed) = compare(&folder, "a.wgsl", "");
    assert!(status == Some(2) && printed.contains("not run: 1"), "{printed}");
}
