//! Fetches from multisampled images give values worked out by hand, by the messages that Mesa sends.

use genlab_experiments::Executor;
use genlab_ir::{Shader, interpret};
use genlab_isa::{GEN9, Message, SamplerOp, Simd, decode};
use genlab_model::strategy::Strategy;
use genlab_reports::Status;
use genlab_semantics::{Binding, Buffer, Format, Image, ImageShape, Workload};

use crate::harness::{Cell, run_everywhere, workload};

/// Lane i reads texel (i % 4, i / 16), and in the array layer i % 2. The computed sample runs from -1 to 18.
const SHADER: &str = "compute 32; buffer0; image0 multisampled uint; image1 array multisampled uint
    %i = local_index; %x = and %i, 3; %y = shr %i, 4; %layer = and %i, 1; %at = shl %i, 5
    %bounded = umin %i, 19; %sample = iadd %bounded, -1
    %computed = fetch image0 %x, %y, %sample
    %second = fetch image0 %x, %y, 1
    %layered = fetch image1 %x, %y, %layer, %sample
    %count = sample_count image1
    store buffer0 %at, %computed, %second, %layered, %count
    %branched = if %layer { %inner = fetch image0 %x, %y, 0; yield %inner } else { yield 7 }
    %uniform = fetch image1 2, 0, 0, 1
    %outside = fetch image0 4, %y, 1
    %after = fetch image0 %x, %y, 0
    %further = iadd %at, 16
    store buffer0 %further, %branched, %uniform, %outside, %after";

/// A sample holds 1000 (sample + 1) + 100 layer + 10 y + x.
fn inputs(samples: u32) -> Workload {
    let mut workload = workload([Buffer::zeroed(32 * 32)]);
    for (binding, layers) in [(0, 1), (1, 2)] {
        let shape = ImageShape { arrayed: layers > 1, layers, samples, ..ImageShape::plain(4, 2, Format::R32Ui) };
        let value = |at: u32| 1000 * (at / 8 / layers + 1) + 100 * (at / 8 % layers) + 10 * (at / 4 % 2) + at % 4;
        let texels = (0..8 * layers * samples).map(value).flat_map(u32::to_le_bytes).collect();
        workload.resources.images.insert(Binding::new(1, binding), Image::new(shape, texels).unwrap());
    }
    workload
}

#[test]
fn each_lane_gets_its_sample_or_zero() {
    let shader: Shader = SHADER.parse().unwrap();
    for samples in [2, 4, 8, 16] {
        let expected = (0..32).flat_map(|lane| {
            let (texel, layer) = (10 * (lane / 16) + lane % 4, lane % 2);
            let computed = |layer| if (1..=samples).contains(&lane) { 1000 * lane + 100 * layer + texel } else { 0 };
            let branched = if layer == 1 { 1000 + texel } else { 7 };
            [computed(0), 2000 + texel, computed(layer), samples, branched, 2002, 0, 1000 + texel]
        });
        let reference = interpret(&shader, &inputs(samples), 8, 10_000).unwrap().resources;
        assert_eq!(reference.buffers[&Binding::new(0, 0)], Buffer::from_dwords(expected), "{samples} samples");
        run_everywhere(SHADER, &inputs(samples));
    }
}

/// The operation, width, and GRFs of the two payloads and the response, of each sampler message at SIMD16.
fn messages(image: &str, coordinates: &str) -> Vec<(SamplerOp, Simd, [u8; 3])> {
    let text = format!(
        "buffer0; image0 {image}; %x = local_index; %y = shr %x, 1; %z = shr %x, 2
        %a = fetch image0 {coordinates}, 0; %b = fetch image0 {coordinates}, 1; %count = sample_count image0
        store buffer0 %x, %a, %b, %count"
    );
    let mut cell = Cell::new(Simd::X16, 128, "ssa", "none");
    cell.post_scheduler = Strategy::resolve(&genlab_schedulers::builtin_post(), "none").unwrap();
    let code = decode(&cell.compile(&text.parse().unwrap()).unwrap().kernel.code, &GEN9).unwrap();
    let sent = code.instructions.iter().filter_map(|instruction| GEN9.envelope(instruction));
    sent.filter_map(|it| match it.message {
        Message::Sample { op, simd, .. } => Some((op, simd, [it.payload_length, it.second_length, it.response_length])),
        _ => None,
    })
    .collect()
}

#[test]
fn fetches_from_one_texel_share_its_control_words() {
    use SamplerOp::{LoadMcs, LoadMultisampleWide, SampleInfo};
    let count = (SampleInfo, Simd::X16, [1, 0, 2]);
    let whole = (LoadMultisampleWide, Simd::X16, [2, 8, 2]);
    assert_eq!(messages("multisampled", "%x, %y"), [(LoadMcs, Simd::X16, [2, 2, 8]), whole, whole, count]);
    // With a layer there are six parameters, which fit only for 8 lanes.
    let half = (LoadMultisampleWide, Simd::X8, [6, 0, 1]);
    let layered = [(LoadMcs, Simd::X16, [4, 2, 8]), half, half, half, half, count];
    assert_eq!(messages("array multisampled", "%x, %y, %z"), layered);
}

#[test]
fn a_workload_with_more_samples_than_gen8_has_is_unsupported_there() {
    let shader: Shader = SHADER.parse().unwrap();
    let cell = Cell::new(Simd::X16, 128, "ssa", "none").on("gen8", &shader);
    let kernel = cell.compile(&shader).unwrap().kernel;
    let status =
        |samples| Executor::new(&shader, inputs(samples)).execute(&kernel, &cell.device).err().map(|it| it.status);
    assert_eq!([8, 16].map(status), [None, Some(Status::Unsupported)]);
}
