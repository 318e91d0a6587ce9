//! Workloads for the graphics stages.

use std::collections::BTreeSet;

use genlab_ir::interpret;
use genlab_semantics::{Binding, Buffer, Format};
use genlab_workloads::{STEP_LIMIT, workload_hash};

use crate::{find, shader};

#[test]
fn each_stage_gets_896_invocations() {
    for text in [
        "vertex 2 : float; %x = input.0; write_output 1, %x, 0, 0, 1.0",
        "geometry 3 2 2 : float; %x, %y, %z, %w = vertex_input.2.0; write_output 0, %x, %y, %z, %w",
        "fragment 1 : float; %x = interpolate.0; write_target.0 %x, 0, 0, 1.0",
    ] {
        let (found, stage) = (find(text), shader(text).interface.stage.draw().unwrap());
        assert_eq!((found.workload.draw.invocations(stage), found.finite_outputs), (896, Some(1.0)), "{text}");
    }
}

#[test]
fn triangles_have_edges_and_reach_several_levels_of_a_texture() {
    let text = "fragment 1 : float; image0; sampler0; %u = interpolate.0; %v = interpolate.1
        %level = query_lod image0 sampler0 %u, %v; %whole = ftou %level; write_target.0 %whole, %u, 0, 0";
    let workload = find(text).workload;
    let quads = || workload.draw.triangles.iter().flat_map(|triangle| &triangle.quads);
    let covered: u32 = quads().map(|quad| quad.covered.count_ones()).sum();
    assert!((500..800).contains(&covered) && quads().all(|quad| quad.covered != 0), "{covered}");
    let outputs = interpret(&shader(text), &workload, 16, STEP_LIMIT).unwrap().resources.outputs;
    let levels: BTreeSet<u32> = (16..outputs.size()).step_by(32).map(|at| outputs.load(at, 4)).collect();
    assert!(levels.len() >= 3, "{levels:?}");
}

#[test]
fn textures_get_the_levels_and_formats_that_their_use_calls_for() {
    let found = find(
        "fragment 1 : float; image0 1d array; image1 3d @1.1.0; image2 3d @1.1.1; image3 cube; image4; sampler0
         %u = interpolate.0
         %a = sample image0 sampler0 %u, 1.0; %b = sample_lod image1 sampler0 %u, %u, %u, %u
         %c = sample_lod image2 sampler0 %u, %u, %u, 0; %d = sample image3 sampler0 %u, %u, 1.0
         %e = sample_lod image4 sampler0 compare %u, %u, %u, 0; write_target.0 %a, %b, %c, %d, %e",
    );
    let images = &found.workload.resources.images;
    assert_eq!(
        images.values().map(|image| image.shape().levels > 1).collect::<Vec<_>>(),
        [true, true, false, true, false]
    );
    assert_eq!(images[&Binding::new(1, 4)].shape().format, Format::R32F);
    // A texel of level 1 is the mean of those above it.
    let red = |x, level| f32::from_bits(images[&Binding::new(1, 0)].fetch([x, 2, 0, 0], level)[0]);
    assert!((0..64).all(|x| (red(x, 1) - (red(2 * x, 0) + red(2 * x + 1, 0)) / 2.0).abs() < 1.0 / 255.0));
}

#[test]
fn triangles_take_different_cases_of_a_flat_input() {
    let case = |mode| {
        format!("%is{mode} = ieq %mode, {mode}; if %is{mode} {{ %d{mode} = ddx %x; store buffer0 0, %d{mode} }}")
    };
    let cases = [1001, 2002, 3003, 4004, 5005].map(case).join("; ");
    let text = format!(
        "fragment 1 : float, flat int; buffer0; %x = interpolate.0; %mode = input.5; {cases}; write_target.0 %x, 0, 0, 0"
    );
    assert_eq!(find(&text).coverage, 1.0);
}

#[test]
fn a_table_in_a_texture_is_searched_through_the_attribute_that_indexes_it() {
    let found = find(
        "vertex 2 : int; image0; %at = input.0; %r, %kind = fetch image0 %at, 0, 0; %magic = feq %kind, 1234.5
         %y = if %magic { %a = sqrt %r; %b = sin %a; %c = fabs %b; yield %r } else { yield 0 }
         write_output 1, %r, %y, 0, 1.0",
    );
    assert_eq!((found.coverage, found.in_bounds), (1.0, 1.0));
}

#[test]
fn most_pixels_survive_an_alpha_test() {
    let found = find(
        "fragment 1 : float; push : {0: f32}; %x = interpolate.0; %bias = load push 0; %alpha = fadd %x, %bias
         %clear = flt %alpha, 20.0; demote %clear; write_target.0 %x, 0, 0, %alpha",
    );
    assert!(found.finite_outputs.unwrap() > 0.9, "{:?}", found.finite_outputs);
}

#[test]
fn uniforms_start_plausible() {
    let found = find(
        r#"vertex 2 : float; push : {"model" 0: [[f32 x 2] x 2], "u_Resolution" 16: f32}
           %x = input.0; write_output 1, %x, 0, 0, 1.0"#,
    );
    let push = Buffer::from(found.workload.push);
    let [a, b, c, d, resolution] = [0, 4, 8, 12, 16].map(|at| f32::from_bits(push.load(at, 4)));
    assert!(a * d - b * c > 0.5 && resolution == 64.0, "{a} {b} {c} {d} {resolution}");
}

#[test]
fn the_hash_covers_the_draw() {
    let mut workload = find("fragment 1 : float; %x = interpolate.0; write_target.0 %x, 0, 0, 0").workload;
    // The same on every machine. It changes only with the search.
    assert_eq!(workload_hash(&workload, None), "3fe1711cb1ad913f");
    let before = workload_hash(&workload, None);
    workload.draw.triangles[3].quads[2].pixels[1].w ^= 1;
    assert_ne!(workload_hash(&workload, None), before);
}
