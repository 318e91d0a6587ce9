//! OpenGL's and OpenGL ES's versions of GLSL.

use genlab_frontend::{Language, Stage};
use genlab_ir::semantics::{Binding, Buffer, Format, Image, ImageShape, Primitive, Sampler, Vertex, Workload};

use crate::forms::{CORNER_PLANES, CORNERS, Forms, bits, compile, quad};
use crate::support::{bytes, read};

/// Each samples a texel of (1, 2, 3, 4), scales it by a uniform, and adds the pixel's place and 10 if it sees its version.
const FRAGMENT_SHADERS: [&str; 5] = [
    "#ifdef GL_ES
    precision mediump float;
    #define SEEN 10.0
    #endif
    uniform sampler2D texture; uniform float sample; varying vec2 at;
    float round(float x) { return floor(x + 0.5); }
    void main() { gl_FragColor = texture2D(texture, at) * round(sample) + vec4(at, SEEN, 0.0); }",
    "#version 100
    #extension GL_EXT_draw_buffers : require
    #extension GL_EXT_shader_texture_lod : require
    precision highp float;
    uniform sampler2D sampler; uniform float scale; varying vec2 at;
    void main() { gl_FragData[2] = texture2DLodEXT(sampler, at, 0.0) * scale + vec4(at, __VERSION__ / 10, 0); }",
    "// A comment may come first.
    #version 120
    uniform sampler2D picture; uniform float scale; varying vec2 at;
    void main() { gl_FragColor = texture2DProj(picture, vec3(at, 1)) * scale + vec4(at, __VERSION__ - 110, 0); }",
    "#version 300 es
    #define varying in
    precision highp float;
    uniform sampler2D buffer; uniform float scale; varying vec2 at; out vec4 colour;
    void main() { colour = texture(buffer, at) * scale + vec4(at, GL_ES * 10, 0); }",
    "#version 330 compatibility
    uniform sampler2D sampler; uniform float scale; in Block { vec2 at; }; out vec4 colour;
    void main() { colour = texture(sampler, at) * scale + vec4(at, __VERSION__ / 33, 0); }",
];

#[test]
fn fragment_shaders_of_every_age() {
    for text in FRAGMENT_SHADERS {
        let forms = Forms::of(&compile(Stage::Fragment, text));
        let (interface, mut workload) = (&forms.imported().interface, quad(0b1111, &CORNER_PLANES));
        let texel = Image::new(ImageShape::plain(1, 1, Format::Rgba32F), bytes(&bits([1.0, 2.0, 3.0, 4.0]))).unwrap();
        let resources = &mut workload.resources;
        resources.images.insert(Binding::new(0, 0), texel);
        resources.samplers.insert(Binding::new(0, 0), Sampler::default());
        resources
            .buffers
            .extend(interface.buffers.values().map(|info| (info.binding, Buffer::from_dwords([2_f32.to_bits()]))));
        forms.expect_colours(&workload, &CORNERS.map(|(x, y)| vec![[2.0 + x, 4.0 + y, 16.0, 8.0]]));
    }
}

#[test]
fn locations_follow_the_declarations() {
    for (version, input, output) in [("130", "attribute", "varying"), ("300 es", "in", "out"), ("450", "in", "out")] {
        let text = format!(
            "#version {version}
            float twice(in float late) {{ return 2.0 * late; }}
            {input} mat2 early; {input} float middle, late;
            {output} float first[2]; {output} float second;
            void main() {{ second = twice(late); first[1] = middle + early[1].x; gl_Position = vec4(gl_VertexID, gl_InstanceID, 0, 0); }}"
        );
        let forms = Forms::of(&compile(Stage::Vertex, &text));
        assert_eq!(forms.input_names(), ["early[1]", "middle", "late"]);
        let mut workload = Workload::default();
        workload.draw.vertices.push(Vertex {
            index: 5,
            instance: 6,
            inputs: (0..12).map(|n| (n as f32).to_bits()).collect(),
        });
        forms.expect(
            &workload,
            &[[0.0; 4], [5.0, 6.0, 0.0, 0.0], [4.0, 0.0, 0.0, 0.0], [16.0, 0.0, 0.0, 0.0]].map(bits),
        );
    }
}

#[test]
fn a_geometry_shader_without_locations() {
    let text = "#version 150
        layout(lines) in; layout(points, max_vertices = 1) out;
        in float a[]; in Block { float b; } block[];
        void main() { gl_Position = vec4(block[1].b, a[0], 0, 0); EmitVertex(); }";
    let mut workload = Workload::default();
    workload
        .draw
        .primitives
        .push(Primitive { id: 0, vertices: vec![(0..8).map(|n| 10 + n).collect(), (20..28).collect()] });
    Forms::of(&compile(Stage::Geometry, text)).expect(&workload, &[[1, 0, 0, 0], [0; 4], [0; 4], [24, 10, 0, 0]]);
}

#[test]
fn errors_keep_their_lines() {
    for first in ["// No version.", "#version 100", "#version 150", "#version 300 es"] {
        let text = format!("{first}\nvoid main() {{\n gl_FragColor = missing;\n}}");
        let error = read(Language::Glsl(Stage::Fragment), text.as_bytes()).unwrap_err().detail;
        assert!(error.contains("at test:3\n  |  gl_FragColor = missing;"), "{error}");
    }
}

#[test]
fn an_early_fragment_shader_may_repeat_invariant() {
    let text = "precision highp float; invariant varying vec2 at; varying float more; invariant more;
        invariant gl_FragCoord; void main() { gl_FragColor = vec4(at, more, 1.0); }";
    assert_eq!(Forms::of(&compile(Stage::Fragment, text)).input_names(), ["at", "more"]);
}
