//! Fragment shaders: interpolation, derivatives, helper lanes and outputs.

use genlab_frontend::Stage;
use genlab_ir::semantics::{Binding, Buffer};

use crate::forms::{CORNER_PLANES, CORNERS, Forms, bits, quad, slots};
use crate::support::output;

/// A shader with the pixel's column and row in `at`, and one target.
fn shader(text: &str) -> Forms {
    let header = "layout(location = 0) in vec2 at; layout(location = 0) out vec4 colour;";
    Forms::glsl(Stage::Fragment, &format!("{header}\n{text}"))
}

/// The records of a quad with one target, in which the pixels that are `None` write nothing.
fn records(colours: [Option<[f32; 4]>; 4]) -> Vec<[u32; 4]> {
    colours.iter().flat_map(|colour| colour.map_or([[0; 4]; 2], |colour| [[1, 0, 0, 0], bits(colour)])).collect()
}

#[test]
fn qualifiers_and_built_in_inputs() {
    let forms = Forms::glsl(
        Stage::Fragment,
        "layout(location = 1) in Given { sample float curved; noperspective centroid float straight; } given;
        layout(location = 4) flat in float level;
        layout(location = 1) out vec4 inputs;
        layout(location = 3) out vec4 position;
        layout(location = 4) out vec4 never;
        layout(location = 6) out vec4 others[2];
        void main() {
            inputs = vec4(given.curved, given.straight, level, gl_PointCoord.y);
            position = gl_FragCoord;
            others[0] = vec4(gl_FrontFacing, gl_SampleID + gl_Layer, gl_SamplePosition.x, gl_SampleMaskIn[0]);
            others[1].xy = vec2(interpolateAtCentroid(given.curved), interpolateAtSample(given.straight, 0));
        }",
    );
    assert_eq!(forms.input_names(), ["given.curved", "given.straight", "level", "PointCoord"]);
    let flat: Vec<bool> = forms.imported().interface.stage.inputs().iter().map(|input| input.flat).collect();
    assert_eq!(flat, [false, false, true, false]);
    let planes: Vec<[f32; 3]> = (0..16).map(|input| [1.0, 10.0, 100.0 * input as f32]).collect();
    let expected = CORNERS.map(|(x, y)| {
        let (curved, straight) = (x + 10.0 * y, 2.0 * (x + 10.0 * y));
        vec![
            [curved, 400.0 + straight, 800.0, 1300.0 + straight],
            [2.5 + x, 4.5 + y, 0.25, 0.5],
            [1.0, 0.0, 0.5, 1.0],
            [curved, 400.0 + straight, 0.0, 0.0],
        ]
    });
    forms.expect_colours(&quad(0b1111, &planes), &expected);
}

#[test]
fn interpolation_at_an_offset_is_correct_for_perspective_and_in_one_lane() {
    let forms = shader(
        "void main() { if (gl_FragCoord.x + gl_FragCoord.y > 8.5) colour.x = interpolateAtOffset(at.x, vec2(0.25, -0.5)); }",
    );
    // Vulkan's formula, for a triangle whose corners have w = 1, 2 and 4 and whose input is 1 at the second.
    let weights = |x: f32, y: f32| [1.0 - x / 4.0 - y / 4.0, x / 4.0 / 2.0, y / 4.0 / 4.0];
    let value = |x, y| weights(x, y)[1] / weights(x, y).iter().sum::<f32>();
    let mut workload = quad(0b1111, &CORNER_PLANES);
    for (pixel, (x, y)) in workload.draw.triangles[0].quads[0].pixels.iter_mut().zip(CORNERS) {
        (pixel.perspective[0], pixel.w) = (value(x, y).to_bits(), weights(x, y).iter().sum::<f32>().recip().to_bits());
    }
    forms.expect_colours(&workload, &[0.0, 0.0, 0.0, value(1.25, 0.5)].map(|x| vec![[x, 0.0, 0.0, 0.0]]));
}

#[test]
fn derivatives() {
    let forms = shader(
        "layout(location = 1) out vec4 fine;
        void main() {
            float f = 2 * at.x - 3 * at.y + 10 * at.x * at.y;
            colour = vec4(dFdxCoarse(f), dFdy(f), fwidth(f), 0);
            fine = vec4(dFdxFine(f), dFdyFine(f), fwidthFine(f), 0);
        }",
    );
    let expected = CORNERS.map(|(x, y)| {
        let (across, down) = (2.0 + 10.0 * y, 10.0 * x - 3.0);
        vec![[2.0, -3.0, 5.0, 0.0], [across, down, across + down.abs(), 0.0]]
    });
    forms.expect_colours(&quad(0b1111, &CORNER_PLANES), &expected);
}

#[test]
fn helpers_serve_derivatives_but_write_nothing() {
    for leave in ["discard", "demote"] {
        let forms = shader(&format!(
            "layout(binding = 1) buffer B {{ uint count; uint seen[4]; }};
            void main() {{
                uint pixel = uint(at.x + 2 * at.y);
                if (pixel == 0) {leave};
                seen[pixel] = 1 + atomicAdd(count, 1);
                colour = vec4(dFdxFine(at.x * 3 + 1), dFdyFine(at.y * 5 + 1), 0, 0);
            }}"
        ));
        let mut workload = quad(0b0111, &CORNER_PLANES);
        workload.resources.buffers.insert(Binding::new(0, 1), Buffer::zeroed(20));
        let live = Some([3.0, 5.0, 0.0, 0.0]);
        forms.check(&workload, 8, |form, resources| {
            assert_eq!(slots(&resources), records([None, live, live, None]), "{form}, {leave}");
            assert_eq!(output(&resources), [2, 0, 1, 2, 0], "{form}, {leave}");
        });
    }
}

#[test]
fn a_discard_ends_the_loops_around_it_and_leaves_the_subgroup() {
    let forms = shader(
        "void test(float x) { if (x > 20) discard; }
        void main() {
            float steps = 0;
            while (at.x > 0.5 && at.y < 0.5) { if (++steps > 5) discard; }
            while (at.x < 0.5 && at.y > 0.5) test(++steps);
            colour = vec4(subgroupBallot(true).x, helperInvocationEXT(), at);
        }",
    );
    let live = |corner| Some([9.0, 0.0, corner, corner]);
    forms.expect(&quad(0b1111, &CORNER_PLANES), &records([live(0.0), None, None, live(1.0)]));
}

#[test]
fn a_discarded_lane_helps_in_later_loops_but_does_not_keep_them_going() {
    for leave in ["discard", "leave()"] {
        let forms = shader(&format!(
            "void leave() {{ discard; }}
            void main() {{
                int stride = at.x + at.y > 0.5 ? 2 : 0;
                if (stride == 0) {leave};
                for (int i = 0; i < 6; i += stride) colour.x += dFdxFine(at.x * 3 + 1);
                for (int i = 0; i < 6; i += stride) colour.y += 1;
            }}"
        ));
        let live = Some([9.0, 3.0, 0.0, 0.0]);
        forms.expect(&quad(0b1111, &CORNER_PLANES), &records([None, live, live, live]));
    }
}

#[test]
fn depth_and_sample_mask_without_a_colour() {
    let forms = shader("void main() { gl_FragDepth = at.x / 2; gl_SampleMask[0] = at.y > 0.5 ? 2 : 3; }");
    let mut expected = [[0; 4]; 8];
    (expected[0], expected[2]) = ([1, 0, 0, 0], [1, 0.5_f32.to_bits(), 0, 0]);
    forms.expect(&quad(0b1111, &CORNER_PLANES), &expected);
}
