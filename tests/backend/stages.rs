//! The inputs, outputs and sampling of the graphics stages give the interpreter's bits.

use std::fmt::Write;

use genlab_isa::{GEN9, Opcode, Simd, decode};
use genlab_semantics::{
    Binding, Dimension, Draw, Format, Image, ImageShape, Pixel, Primitive, Quad, Sampler, Triangle, Vertex, Workload,
};

use crate::harness::{Cell, noise, run_everywhere, workload};

fn fraction(seed: u32) -> u32 {
    ((seed.wrapping_mul(0x9e37_79b9) >> 24) as f32 / 256.0).to_bits()
}

pub fn drawing() -> Workload {
    let inputs = |seed: u32| (0..48).map(|input| fraction(48 * seed + input)).collect::<Vec<_>>();
    let pixel = |seed: u32| Pixel {
        perspective: [fraction(seed), fraction(seed + 500)],
        linear: [fraction(seed + 1000), fraction(seed + 1500)],
        depth: fraction(seed + 2000),
        w: fraction(seed + 2500),
    };
    let quad = |n: u16| Quad {
        x: 2 * n,
        y: 40 - 2 * n,
        covered: [15, 9, 2][usize::from(n % 3)],
        pixels: [0, 1, 2, 3].map(|i| pixel(4 * u32::from(n) + i)),
    };
    let triangle = |n: u32| Triangle {
        front_facing: n == 0,
        planes: (0..12).map(|input| [0, 1, 2].map(|term| fraction(100 * n + 3 * input + term))).collect(),
        quads: (0..11 + 2 * n as u16).map(quad).collect(),
    };
    let draw = Draw {
        vertices: (0..19).map(|n| Vertex { index: 3 * n, instance: n / 7, inputs: inputs(n) }).collect(),
        primitives: (0..11)
            .map(|n| Primitive { id: 5 * n, vertices: (0..3).map(|v| inputs(3 * n + v)).collect() })
            .collect(),
        triangles: (0..2).map(triangle).collect(),
    };
    Workload { draw, ..workload([noise(1, 1024), noise(2, 64)]) }
}

#[test]
fn a_vertex_shader_reads_attributes_and_pushed_uniforms() {
    let text = "vertex 4 : float, uint; buffer0 uniform
        %a = input.0; %b = input.3; %c = input.5; %v = vertex_index; %i = instance_index; %u0, %u1 = load buffer0 28
        %m = fmad %a, %u0, %b; %high = shr %c, 16; %f = utof %high; %odd = and %v, 1; %p = ine %odd, 0; %s = select %p, %u1, %a
        write_output 0, 0, %i, 0, 1.0, %m, %m, %a, %f
        write_output 2, %v, %s, %b, %c, %u0, %u1, 0, %high";
    run_everywhere(text, &drawing());
}

#[test]
fn a_last_message_that_must_leave_from_the_top_gathers_no_attributes() {
    let text = "vertex 1 : float; %a = input.0; %b = input.1; write_output 0, %a, %b, %b, %a";
    let shader = text.parse().unwrap();
    let mut cell = Cell::new(Simd::X16, 128, "ssa", "pressure").on("xe3", &shader);
    cell.device.first_eot_grf = cell.device.grf_count - 16;
    cell.run(&shader, &drawing()).unwrap();
}

#[test]
fn a_vertex_shader_with_more_inputs_than_a_small_budget_leaves_room_for() {
    let mut text = format!("vertex 2 : {}; buffer0 uniform; %sum0 = input.0\n", ["float"; 5].join(", "));
    for step in 0..100 {
        let (input, next, at) = (step % 20, step + 1, 36 * step);
        writeln!(
            text,
            "%in{step} = input.{input}; %u{step} = load buffer0 {at}; %x{step} = fadd %in{step}, %sum{step}"
        )
        .unwrap();
        writeln!(text, "%bits{step} = and %u{step}, 0xffff; %sum{next} = xor %x{step}, %bits{step}").unwrap();
    }
    text += "write_output 0, %x0, %x1, %x2, %x3, %x4, %x5, %x6, %sum100";
    let (shader, workload) = (text.parse().unwrap(), drawing());
    for grf in [128, 64, 36] {
        Cell::new(Simd::X8, grf, "linear-scan", "none").run(&shader, &workload).unwrap();
    }
}

#[test]
fn a_geometry_shader_emits_a_number_of_vertices_that_differs_by_lane() {
    let text = "geometry 3 2 10 : float, float
        %a0, %a1, %a2, %a3 = vertex_input.2.1; %b0, %b1, %b2, %b3 = vertex_input.0.0; %p = primitive_id; %n = invocation_id
        %sum = iadd %p, %n; %limit = and %sum, 3
        %count = loop (%i = 0) {
            %done = uge %i, %limit; if %done { break %i }
            %skew = iadd %i, %n; %twice = shl %skew, 1; %slot = iadd %twice, 2
            write_output %slot, %a0, %a1, %a2, %i, %b0, %b1, %p, %n
            %next = iadd %i, 1; continue %next
        }
        write_output 0, %count, 0, 0, 0";
    run_everywhere(text, &drawing());
}

const FRAGMENT: &str = "fragment 3 : float, float, flat uint; buffer0; buffer1 uniform
    %a = interpolate.0; %b = interpolate.linear.5; %c = interpolate.3; %flat = input.9; %x = pixel.x; %y = pixel.y\n";

#[test]
fn a_fragment_shader_reads_its_payload_and_writes_targets_and_depth() {
    let text = "%z = pixel.depth; %w = pixel.w; %front = front_facing; %fx = utof %x; %u = load buffer1 8; %h = is_helper
        %s = select %front, %a, %w; %d = fmul %z, %c
        write_target.2 %x, %y, %fx, %front, %d; write_target.1 %flat, %u, %h, 1.0, %d; write_target.0 %a, %b, %s, %z, %d";
    run_everywhere(&format!("{FRAGMENT}{text}"), &drawing());
}

#[test]
fn derivatives_count_inactive_lanes_as_zero() {
    let text = "%d0 = ddx %a; %d1 = ddy %a; %d2 = ddx.fine %b; %d3 = ddy.fine %b; %low = flt %c, 0.9
        %e0, %e1, %e2, %e3 = if %low {
            %f0 = ddx %c; %f1 = ddy %flat; %f2 = ddx.fine %a; %f3 = ddy.fine %c; yield %f0, %f1, %f2, %f3
        } else { yield 1, 2, 3, 4 }
        write_target.1 %e0, %e1, %e2, %e3; write_target.0 %d0, %d1, %d2, %d3";
    run_everywhere(&format!("{FRAGMENT}{text}"), &drawing());
}

#[test]
fn demoted_lanes_help_but_write_nothing_and_dead_quads_halt() {
    let text = "%left = ult %x, 17; demote %left; %low = flt %c, 0.9
        if %low { %lower = flt %a, 0.7; %kept = not %lower; demote %kept }
        %sum = loop (%i = 0, %acc = %a) {
            %far = flt 1.4, %acc; demote %far; %slope = ddx %acc; %more = fadd %acc, %slope; %next = iadd %i, 1
            %done = uge %next, 3; if %done { break %more }
            continue %next, %more
        }
        %helper = is_helper; if %helper {} else { %at = shl %x, 2; store buffer0 %at, %sum }
        write_target.1 %b, %b, %b, %b; write_target.0 %sum, %a, %helper, 1.0";
    let text = format!("{FRAGMENT}{text}");
    run_everywhere(&text, &drawing());
    let kernel = Cell::new(Simd::X16, 128, "linear-scan", "none").compile(&text.parse().unwrap()).unwrap().kernel;
    assert!(
        decode(&kernel.code, &GEN9).unwrap().instructions.iter().any(|instruction| instruction.opcode == Opcode::Halt)
    );
}

#[test]
fn every_form_of_sampling_on_every_shape() {
    let shapes =
        [(Dimension::D1, "1d", 1), (Dimension::D2, "2d", 2), (Dimension::D3, "3d", 3), (Dimension::Cube, "cube", 3)];
    for (dimension, name, spatial) in shapes {
        let arrayed = dimension != Dimension::D3;
        let mut text = format!("fragment 1 : float, float; image0 {name} {}\n", if arrayed { "array" } else { "" });
        (0..18).for_each(|sampler| writeln!(text, "sampler{sampler}").unwrap());
        text += "%a = interpolate.0; %b = interpolate.1; %c = interpolate.2; %d = interpolate.4; %x = pixel.x; %sum0 = fmul %a, %d\n";
        let coordinates = ["%a", "%b", "%c", "%d"][..spatial + usize::from(arrayed)].join(", ");
        let gradients = [", %d", ", 0.1", ", %c", ", 0", ", %b", ", 0.25"][..2 * spatial].concat();
        let mut modes = vec![
            ("sample", ""),
            ("sample_bias", ", %d"),
            ("sample_lod", ", %c"),
            ("sample_lod", ", 0"),
            ("sample_gradients", &gradients),
        ];
        modes.extend([("gather.r", ""), ("gather.b", "")].into_iter().filter(|_| matches!(name, "2d" | "cube")));
        modes.extend((name == "2d").then_some(("gather_offset.g", ", %x, -3")));
        let offset = if name == "2d" { "offset(-8, 7, 0)" } else { "" };
        let forms = modes.iter().flat_map(|&(mode, rest)| {
            let offset = if mode.starts_with("gather_offset") { "" } else { offset };
            [("", "", ""), (offset, "", ""), ("", "compare", ", %d")].map(|(offset, compare, reference)| {
                format!("{mode} image0 sampler# {compare} {offset} {coordinates}{reference}{rest}")
            })
        });
        let mut count = 0;
        for form in forms.chain([format!("query_lod image0 sampler# {coordinates}")]) {
            let (form, n) = (form.replace('#', &(count % 18).to_string()), count);
            count += 1;
            writeln!(text, "%r{n}, %g{n} = {form}; %both{n} = imul %r{n}, 3; %mix{n} = xor %both{n}, %g{n}; %sum{count} = iadd %sum{n}, %mix{n}").unwrap();
        }
        writeln!(text, "write_target.0 %sum{count}, %sum1, %sum2, %sum3").unwrap();

        let mut workload = drawing();
        let mut shape = ImageShape { dimension, arrayed, levels: 3, ..ImageShape::plain(8, 8, Format::Rgba8) };
        (shape.extent, shape.layers) = match dimension {
            Dimension::D1 => ([8, 1, 1], 2),
            Dimension::D3 => ([8, 8, 4], 1),
            Dimension::Cube => ([8, 8, 1], 12),
            _ => ([8, 8, 1], 2),
        };
        let texels = noise(7, shape.bytes().unwrap() as u32 / 4).bytes().to_vec();
        workload
            .resources
            .images
            .insert(Binding { set: 1, binding: 0, element: 0 }, Image::new(shape, texels).unwrap());
        workload
            .resources
            .samplers
            .extend((0..18).map(|binding| (Binding { set: 2, binding, element: 0 }, Sampler::default())));
        run_everywhere(&text, &workload);
    }
}

#[test]
fn discarded_lanes_leave_a_loop_once_no_live_one_is_in_it() {
    let text = "%stride = and %x, 3; %stuck = ieq %stride, 0; %left = ult %x, 7; %gone = or %stuck, %left; demote %gone
        %sum = loop (%i = 0, %acc = %a) {
            %stop = stranded %gone; if %stop { break %acc }
            %done = uge %i, 12; if %done { break %acc }
            %slope = ddx.fine %acc; %more = fadd %slope, %b; %next = iadd %i, %stride; continue %next, %more
        }
        %last = ddx.fine %sum; write_target.0 %sum, %last, 0, 1.0";
    run_everywhere(&format!("{FRAGMENT}{text}"), &drawing());
}

#[test]
fn at_simd32_the_payload_is_charged_once() {
    // 21 registers of payload, 16 for the last message, and one slot to work in.
    let text = "fragment 1 : float; %x = pixel.x; %y = pixel.y; %z = pixel.depth; %w = pixel.w
        %a = interpolate.0; %r = imul %a, %x; %b = interpolate.1; %g = imul %b, %y
        %c = interpolate.2; %s = fmul %c, %z; %d = interpolate.3; %t = fmul %d, %w; write_target.0 %r, %g, %s, %t";
    for grf in (44..=72).step_by(4) {
        let (compiled, _) =
            Cell::new(Simd::X32, grf, "ssa", "adaptive").run(&text.parse().unwrap(), &drawing()).unwrap();
        assert_eq!(compiled.metrics.spills, 0, "{grf}");
    }

    // 32 registers of uniforms last through a stretch with 18 lane values of 4 registers each.
    let mut text = "fragment 1 : float; buffer0 uniform; %x = pixel.x; %sum0 = iadd %x, 1\n".to_owned();
    (0..18).for_each(|n| writeln!(text, "%v{n} = imul %x, {}", 2 * n + 3).unwrap());
    for n in 0..32 {
        writeln!(text, "%u{n} = load buffer0 {}; %t{n} = xor %sum{n}, %u{n}", 32 * n).unwrap();
        writeln!(text, "%sum{} = iadd %t{n}, %v{}", n + 1, n % 18).unwrap();
    }
    text += "write_target.0 %sum32, 0, 0, 0";
    let (compiled, _) = Cell::new(Simd::X32, 128, "ssa", "none").run(&text.parse().unwrap(), &drawing()).unwrap();
    assert_eq!(compiled.metrics.spills, 0);
}
