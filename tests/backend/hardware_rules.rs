//! For each rule of the hardware that selection or emission must mind: the code keeps it, and the code of a compiler
//! that does not know it is refused, or gives other bytes than the reference.

use std::fmt::Write;

use genlab_ir::{Shader, interpret};
use genlab_isa::legality::{self, Rule};
use genlab_isa::{Device, Features, Instruction, Kernel, Opcode, PayloadContent, Simd, decode};
use genlab_semantics::{Binding, Dimension, Format, Image, ImageShape, Numeric, Sampler, Workload};
use genlab_simulator::{Options, simulate};
use genlab_workloads::STEP_LIMIT;

use crate::harness::{Cell, OTHER_DEVICES, noise, run_everywhere, workload};
use crate::stages::drawing;

const FRAGMENT: &str = "fragment 2 : float; buffer0; buffer1 uniform\n";
const INPUTS: &str = "%a = interpolate.0; %b = interpolate.1; %c = interpolate.2; %x = pixel.x\n";

fn compiled(text: &str, change: impl FnOnce(&mut Features)) -> (Kernel, Vec<Instruction>) {
    compiled_for("gen9", text, change)
}

fn compiled_for(device: &str, text: &str, change: impl FnOnce(&mut Features)) -> (Kernel, Vec<Instruction>) {
    let shader: Shader = text.parse().unwrap();
    let mut cell = Cell::new(Simd::X16, 128, "linear-scan", "none").on(device, &shader);
    let target = Box::leak(Box::new(*cell.device.target));
    change(&mut target.features);
    cell.device.target = target;
    let kernel = cell.compile(&shader).unwrap().kernel;
    let code = decode(&kernel.code, cell.device.target).unwrap().instructions;
    (kernel, code)
}

fn count(text: &str, opcode: Opcode) -> usize {
    compiled(text, |_| {}).1.iter().filter(|it| it.opcode == opcode).count()
}

/// Checks the shader, and gives what Gen9 has against its code once the compiler has forgotten a feature.
fn objection(text: &str, workload: &Workload, forget: impl FnOnce(&mut Features)) -> String {
    objection_of("gen9", text, workload, forget)
}

fn objection_of(device: &str, text: &str, workload: &Workload, forget: impl FnOnce(&mut Features)) -> String {
    run_everywhere(text, workload);
    let ((kernel, code), device) = (compiled_for(device, text, forget), Device::builtin(device).unwrap());
    let broken = legality::check(&code, &device).map_err(|violation| violation.rule);
    if let Err(rule) = broken.and(legality::check_kernel(&kernel, &code, device.target)) {
        return rule.to_string();
    }
    let expected = interpret(&text.parse::<Shader>().unwrap(), workload, 16, STEP_LIMIT).unwrap().resources;
    match simulate(&kernel, workload, &device, &Options::default()) {
        Ok(run) => run.resources.first_difference(&expected).map(|_| "other bytes".into()).expect("it goes unnoticed"),
        Err(fault) => fault.cause.to_string(),
    }
}

fn with_image(mut workload: Workload, image: Image) -> Workload {
    workload.resources.images.insert(Binding::new(1, 0), image);
    workload.resources.samplers.insert(Binding::new(2, 0), Sampler::default());
    workload
}

fn textured(dimension: Dimension, layers: u32) -> Workload {
    let shape = ImageShape { dimension, layers, levels: 4, ..ImageShape::plain(8, 8, Format::Rgba8) };
    let texels = noise(7, shape.bytes().unwrap() as u32 / 4).bytes().to_vec();
    with_image(drawing(), Image::new(shape, texels).unwrap())
}

#[test]
fn flags_are_read_before_the_end_only_where_one_is_unread() {
    let start = "compute 16; buffer0; %id = local_index; %small = ult %id, 3\n";
    let (unread, read) =
        (format!("{start}store buffer0 0, %small"), format!("{start}if %small {{ store buffer0 0, 1 }}"));
    let forget = |it: &mut Features| it.unread_flag_hazard = false;
    assert_eq!(objection(&unread, &workload([noise(1, 4)]), forget), Rule::UnreadFlag.to_string());
    let added = |text| compiled(text, |_| {}).1.len() - compiled(text, forget).1.len();
    assert_eq!([added(&unread), added(&read)], [1, 0]);
}

#[test]
fn an_else_after_an_arm_that_lanes_leave_joins_at_a_nop() {
    let looping = |first_arm: &str| {
        format!(
            "compute 16; buffer0; %id = local_index; %at = shl %id, 2
            loop (%i = 0) {{
                %odd = and %id, 1; %first = ine %odd, 0; %done = uge %i, %id; %next = iadd %i, 1
                if %first {{ store buffer0 %at, %i; {first_arm} }} else {{ if %done {{ break }}; store buffer0 %at, 7 }}
                continue %next
            }}"
        )
    };
    let (some_leave, all_leave, workload) = (looping("if %done { break }"), looping("break"), workload([noise(1, 16)]));
    assert_eq!(objection(&some_leave, &workload, |it| it.else_hazard = false), Rule::ElseAfterExit.to_string());
    run_everywhere(&all_leave, &workload);
    assert_eq!([Opcode::Else, Opcode::Nop].map(|opcode| count(&all_leave, opcode)), [0, 0]);
}

#[test]
fn directions_into_a_cube_are_divided_once_and_gradients_become_a_level() {
    let sampling = |samples: &str| {
        format!("{FRAGMENT}image0 cube; sampler0; {INPUTS}%d = fneg %c; {samples}; write_target.0 %r, %g, 0, 0")
    };
    let twice = sampling("%r = sample image0 sampler0 %a, %b, %d; %g = sample_lod image0 sampler0 %a, %b, %d, 1.0");
    let sloped = sampling("%r, %g = sample_gradients image0 sampler0 %a, %b, %d, %b, 0, %c, 0.1, %a, 0");
    for (text, cause) in [(&twice, "is not divided"), (&sloped, "with gradients")] {
        let found = objection(text, &textured(Dimension::Cube, 6), |it| it.divided_cube_directions = false);
        assert!(found.contains(cause), "{found}");
    }
    assert_eq!(count(&twice, Opcode::MathInv), 1);
    let still = sampling("%r = sample image0 sampler0 0, 0, 0; %g = sample image0 sampler0 0x7f800000, %a, 2.0");
    run_everywhere(&still, &textured(Dimension::Cube, 6));
}

#[test]
fn a_sampler_header_enables_the_channels_of_the_response_and_a_gather_keeps_all() {
    let workload = textured(Dimension::D2, 1);
    let sampling = |sample: &str| format!("{FRAGMENT}image0; sampler0; {INPUTS}{sample}; write_target.0 %r, 0, 0, 0");
    for results in ["%r", "%r, %g, %unread"] {
        let text = sampling(&format!("{results} = sample image0 sampler0 offset(1, 0, 0) %a, %b"));
        assert!(objection(&text, &workload, |it| it.header_picks_channels = false).contains("as many channels"));
        run_everywhere(&sampling(&format!("{results} = gather.g image0 sampler0 %a, %b")), &workload);
    }
}

#[test]
fn a_render_target_header_has_the_pixels_that_are_live_and_active() {
    for writes in ["demote %left; write_target.1 %a, %b, %c, 0", "if %left { write_target.1 1, 2, 3, 4 }"] {
        let text = format!(
            "{FRAGMENT}{INPUTS}%low = and %x, 3; %left = ieq %low, 0; %v = shl %x, 1; {writes}; write_target.0 %v, 0, 0, 0"
        );
        let found = objection(&text, &drawing(), |it| it.header_picks_pixels = false);
        assert!(found == "other bytes" || found.contains("a colour"), "{found}");
    }
}

#[test]
fn the_mask_of_a_render_target_header_stays_a_scalar_when_no_other_does() {
    let text = format!(
        "{FRAGMENT}%x = pixel.x; %low = and %x, 3; %second = ieq %low, 1
        if %second {{ write_target.1 1, 2, 3, 4 }}; write_target.0 %x, 0, 0, 0"
    );
    let (shader, cell): (Shader, _) = (text.parse().unwrap(), Cell::new(Simd::X16, 128, "linear-scan", "none"));
    let mut config = cell.config();
    config.thresholds.scalar_share = 0.0;
    let kernel = genlab_backend::compile(&cell.select(&shader), &config).unwrap().kernel;
    let expected = interpret(&shader, &drawing(), 16, STEP_LIMIT).unwrap().resources;
    let run = simulate(&kernel, &drawing(), &cell.device, &Options::default()).unwrap();
    assert_eq!(run.resources.first_difference(&expected), None);
}

#[test]
fn near_ranges_of_uniforms_are_joined_and_far_ones_loaded() {
    for (step, pushed, loads) in [(64, 12, 0), (800, 4, 4)] {
        let mut text = format!("{FRAGMENT}%sum0 = interpolate.0\n");
        for n in 0..8 {
            writeln!(text, "%u{n} = load buffer1 {}; %sum{} = xor %sum{n}, %u{n}", step * n, n + 1).unwrap();
        }
        text += "write_target.0 %sum8, 0, 0, 0";
        let mut workload = drawing();
        workload.resources.buffers.insert(Binding::new(0, 1), noise(3, 1600));
        assert_eq!(objection(&text, &workload, |it| it.push_limits = None), Rule::PushedRanges.to_string());
        let payload = compiled(&text, |_| {}).0.payload;
        let found = payload.iter().filter(|it| matches!(it.content, PayloadContent::SurfaceBytes { .. })).count();
        assert_eq!((found, count(&text, Opcode::Send)), (pushed, loads));
    }
}

#[test]
fn a_fragment_shader_that_reads_nothing_still_has_data_in_its_payload() {
    let found = objection("fragment 1; write_target.0 1, 2, 3, 4", &drawing(), |it| it.bare_payload_hazard = false);
    assert_eq!(found, Rule::BarePayload.to_string());
}

#[test]
fn a_geometry_shader_gets_the_handles_of_vertices_that_it_does_not_read() {
    let text = "geometry 3 1 1 : float; %x, %y, %z, %w = vertex_input.2.0; write_output 0, %x, %y, %z, %w";
    assert_eq!(objection(text, &drawing(), |it| it.all_vertex_handles = false), Rule::VertexHandles.to_string());
}

#[test]
fn kept_denormals_are_asked_for_in_the_control_register() {
    let text = "compute 16; buffer0; keep_denormals 32; %v = load buffer0 0; %w = fmul %v, 0.5; store buffer0 0, %w";
    let workload = workload([noise(1, 4)]);
    assert_eq!(objection(text, &workload, |it| it.flushes_denormals = false), Rule::DenormalMode.to_string());
    assert_eq!(objection(text, &workload, |it| it.control_hazard = false), Rule::ControlSwitch.to_string());
    assert_eq!(compiled(text, |_| {}).1[0].src[1], genlab_isa::Source::ud(1 << 7));
}

#[test]
fn gen8_is_sent_only_the_sampler_messages_that_it_has() {
    let sampling = |sample| format!("{FRAGMENT}image0; sampler0; {INPUTS}%r = {sample}; write_target.0 %r, 0, 0, 0");
    let objection = |sample| {
        objection_of("gen8", &sampling(sample), &textured(Dimension::D2, 1), |it| it.level_zero_sampling = true)
    };
    assert_eq!(objection("sample_lod image0 sampler0 %a, %b, 0"), Rule::UnknownMessage.to_string());
    assert_eq!(objection("fetch image0 %x, 2, 1"), "other bytes");
}

#[test]
fn the_headers_of_gen11_have_its_barrier_id_and_no_stray_flags() {
    let text = "compute 64; buffer0; shared 256; %id = local_index; %at = shl %id, 2; store shared %at, %id
        fence.shared; barrier; %last = load shared 252; store buffer0 %at, %last";
    let found = objection_of("gen11", text, &workload([noise(1, 64)]), |it| it.barrier_id = 0x8f00_0000);
    assert!(found.contains("is not what the thread was given"), "{found}");
    let length = |fences| compiled_for("gen11", text, |it| it.shared_fence = fences).1.len();
    assert_eq!(length(true), length(false) + 2);

    // The size of scratch is in the low bits of r0.3.
    let text = format!(
        "{FRAGMENT}image0; sampler0; var0 64; {INPUTS}store var0 %x, %a; %u = load var0 3
        %r = sample image0 sampler0 offset(1, 0, 0) %u, %b; write_target.0 %r, 0, 0, 0"
    );
    let found = objection_of("gen11", &text, &textured(Dimension::D2, 1), |it| it.sampler_header_flags = false);
    assert!(found.contains("has flags set"), "{found}");
}

#[test]
fn xe_lp_finds_the_face_in_the_pixel_header_and_clears_the_accumulator() {
    let text = format!("{FRAGMENT}{INPUTS}%f = front_facing; %h = umulhigh %a, %b; write_target.0 %f, %h, 0, 0");
    assert_eq!(objection_of("xe-lp", &text, &drawing(), |it| it.face_in_pixel_header = false), "other bytes");
    let found = objection_of("xe-lp", &text, &drawing(), |it| it.accumulator_hazard = false);
    assert_eq!(found, Rule::UnclearedAccumulator.to_string());
}

/// A shader that copies a row of texels to a buffer, and a row in which each channel takes all the values that fit.
fn copying(format: Format, declared: bool, texels: u32) -> (String, Workload) {
    let numeric = match format.numeric() {
        Numeric::Float => "float",
        Numeric::Signed => "int",
        Numeric::Unsigned => "uint",
    };
    let text = format!(
        "compute 64; buffer0; image0 2d {numeric} storage {}
        %id = local_index; %group = workgroup_id.x; %first = shl %group, 6; %x = iadd %first, %id; %at = shl %x, 4
        %r, %g, %b, %a = image_load image0 %x, 0; store buffer0 %at, %r, %g, %b, %a",
        if declared { format.name() } else { "" }
    );
    let texel = |x: u32| {
        let widths = format.layout().1.iter().zip(0..);
        let channel =
            |bits: u32, index: u32| u128::from(x.wrapping_mul(0x9e37_79b9 + 2 * index) & u32::MAX >> (32 - bits));
        widths.fold((0, 0), |(all, first), (&bits, index)| (all | channel(bits, index) << first, first + bits)).0
    };
    let bytes = (0..texels).flat_map(|x| texel(x).to_le_bytes().into_iter().take(format.bytes())).collect();
    let image = Image::new(ImageShape::plain(texels, 1, format), bytes).unwrap();
    (text, Workload { groups: [texels / 64, 1, 1], ..with_image(workload([noise(1, 4 * texels)]), image) })
}

#[test]
fn every_value_of_every_format_is_read_exactly_from_a_storage_image() {
    let cell = Cell::new(Simd::X16, 128, "linear-scan", "none");
    for &format in Format::ALL {
        let all = if matches!(format, Format::R16 | Format::R16Snorm) { 1 << 16 } else { 1 << 11 };
        for (text, workload) in [copying(format, true, all), copying(format, false, 64)] {
            cell.run(&text.parse().unwrap(), &workload).unwrap_or_else(|error| panic!("{format}: {error}"));
        }
    }
    for (device, format) in OTHER_DEVICES.iter().flat_map(|device| Format::ALL.iter().map(move |&it| (device, it))) {
        let (text, workload) = copying(format, true, 64);
        let shader = text.parse().unwrap();
        let cell = Cell::new(Simd::X16, 128, "linear-scan", "none").on(device, &shader);
        cell.run(&shader, &workload).unwrap_or_else(|error| panic!("{format}: {error}"));
    }
    let (text, workload) = copying(Format::Rg16F, false, 64);
    assert_eq!(objection_of("gen8", &text, &workload, |it| it.raw_narrow_reads = false), "other bytes");
    assert_eq!(objection_of("gen8", &text, &workload, |it| it.typed_headers = false), Rule::UnknownMessage.to_string());
    for declared in [true, false] {
        let (text, workload) = copying(Format::Rgba8, declared, 64);
        assert_eq!(objection(&text, &workload, |it| it.raw_normalised_reads = false), "other bytes");
    }
    let (text, workload) = copying(Format::R11FG11FB10F, true, 64);
    assert_eq!(objection(&text, &workload, |it| it.raw_packed_reads = false), "other bytes");
}
