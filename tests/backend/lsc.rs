//! What came with Xe-HPG: the load/store cache and its fences, `add3` and `bfn`, and samples that the shader must prepare.

use genlab_backend::Rounding;
use genlab_ir::{Shader, interpret};
use genlab_isa::{Instruction, LscPort, Message, Opcode, PayloadContent, Simd, XE_HPG, decode};
use genlab_semantics::{Binding, Buffer, Dimension, Format, Image, ImageShape, Sampler};

use crate::harness::{Cell, noise, workload};
use crate::lowering::{code, count};
use crate::operations::arithmetic;

/// The code of a shader that gave the reference's bytes.
fn run(device: &str, allocator: &str, text: &str) -> Vec<Instruction> {
    let shader = text.parse().unwrap();
    let cell = Cell::new(Simd::X16, 128, allocator, "none").on(device, &shader);
    let (compiled, _) = cell.run(&shader, &workload([noise(1, 256)])).unwrap();
    decode(&compiled.kernel.code, cell.device.target).unwrap().instructions
}

#[test]
fn sums_and_logic_of_three_are_exact() {
    let operands = ["%b", "%t", "7", "0x8000", "0xffff8000", "0xffff0001", "0x12345678"];
    let pairs = |ops: &'static [&str]| ops.iter().flat_map(move |inner| ops.iter().map(move |outer| (inner, outer)));
    let nested = pairs(&["iadd", "isub"]).chain(pairs(&["and", "or", "xor"])).flat_map(|(inner, outer)| {
        operands.into_iter().flat_map(move |it| {
            [
                format!("%x = {inner} %a, {it}; %r = {outer} %s, %x"),
                format!("%xn = not %b; %xi = {inner} %a, %xn; %x = not %xi; %r = {outer} %x, {it}"),
            ]
        })
    });
    let majority = "%x1 = and %a, %b; %x2 = and %a, %id; %x3 = and %b, %id; %x4 = xor %x1, %x2; %r = xor %x4, %x3";
    arithmetic(nested.chain([majority.to_owned()]));
    assert_eq!(count(&code("xe-hpg", majority), &[Opcode::Bfn, Opcode::And, Opcode::Xor]), 1);
    assert_eq!(count(&code("xe-hpg", "%x = isub %a, %b; %r = isub %c, %x"), &[Opcode::Add3]), 1);
    assert_eq!(count(&code("xe-hpg", "%x = iadd %a, %b; %y = iadd %x, %c; %r = xor %x, %y"), &[Opcode::Add3]), 0);
}

#[test]
fn an_address_is_masked_only_if_it_may_be_misaligned() {
    let masks = |step: u32| {
        let text = format!(
            "compute 16; buffer0; %id = local_index; %first = shl %id, 4
            %last = loop (%at = %first) {{ %done = uge %at, 300; if %done {{ break %at }}; %next = iadd %at, {step}; continue %next }}
            %a = load buffer0 %last; store buffer0 %first, %a"
        );
        count(&run("xe-hpg", "ssa", &text), &[Opcode::And])
    };
    assert_eq!([masks(64), masks(66)], [0, 1]);
}

#[test]
fn a_thread_ends_with_the_fences_that_its_writes_need() {
    let fences = |body: &str| {
        let text = format!("compute 32; shared 128; buffer0; %id = local_index; %at = shl %id, 2; {body}");
        let ports = run("xe-hpg", "ssa", &text).into_iter().filter_map(|it| match XE_HPG.envelope(&it)?.message {
            Message::LscFence { port, .. } => Some(port),
            _ => None,
        });
        ports.collect::<Vec<_>>()
    };
    assert_eq!(fences("store buffer0 %at, %id"), []);
    assert_eq!(fences("atomic.add buffer0 %at, %id"), [LscPort::Global]);
    assert_eq!(fences("store shared %at, %id"), [LscPort::Shared]);
    assert_eq!(fences("store shared %at, %id; fence.shared; barrier"), [LscPort::Shared]);
}

#[test]
fn only_a_kernel_that_spills_sets_up_scratch_and_a_shuffle_leaves_it_so() {
    let text = "compute 16; buffer0; %id = local_index; %at = shl %id, 2; %a = load buffer0 %at
        %b = shuffle %a, %a; %c = xor %a, %b; store buffer0 %at, %c";
    let writes_of_state = |allocator| count(&run("xe-hpg", allocator, text), &[Opcode::Shr]);
    assert_eq!([writes_of_state("ssa"), writes_of_state("spill-all")], [0, 2]);
}

#[test]
fn a_compute_thread_has_only_its_inline_data_pushed() {
    let text = "compute 16; buffer0; push : [u32]; %a = load push 28; %b = load push 32; %c = load push 100
        store buffer0 0, %a, %b, %c";
    let (shader, mut workload) = (text.parse().unwrap(), workload([noise(1, 4)]));
    workload.push = noise(2, 32).bytes().to_vec();
    let (compiled, _) = Cell::new(Simd::X16, 128, "ssa", "none").on("xe-hpg", &shader).run(&shader, &workload).unwrap();
    let payload: Vec<_> = compiled.kernel.payload.into_iter().map(|entry| entry.content).collect();
    assert_eq!(payload, [PayloadContent::PushConstants { offset: 0, length: 32 }]);
}

/// Both sides of a cell see the lowered shader, so only this compares it with the sampler's own work. No lane is near
/// the edge of a texel or a level, where rounding could tip it.
#[test]
fn prepared_samples_read_the_texels_that_the_sampler_would() {
    let volume = ImageShape { dimension: Dimension::D3, extent: [16, 8, 4], ..ImageShape::plain(16, 8, Format::Rgba8) };
    let samples = [
        ("3d", volume, "sample_gradients image0 sampler0 0.4, 0.6, 0.3, 0.01, %slope, 0, 0, 0.02, 0.03"),
        ("3d", volume, "sample_gradients image0 sampler0 0.4, 0.6, 0.3, 0.01, 0, 0, 0, 0.02, %slope"),
        ("2d", ImageShape::plain(16, 8, Format::Rgba8), "gather_offset.g image0 sampler0 0.13, 0.77, %id, -3"),
    ];
    for (name, shape, sample) in samples {
        let text = format!(
            "compute 8; buffer0; image0 {name}; sampler0; %id = local_index; %at = shl %id, 4; %f = utof %id
            %slope = fmul %f, 0.137; %r, %g, %b, %a = {sample}; store buffer0 %at, %r, %g, %b, %a"
        );
        let (shader, mut workload): (Shader, _) = (text.parse().unwrap(), workload([Buffer::zeroed(128)]));
        let shape = ImageShape { levels: 3, ..shape };
        let texels = noise(7, shape.bytes().unwrap() as u32 / 4).bytes().to_vec();
        workload.resources.images.insert(Binding::new(1, 0), Image::new(shape, texels).unwrap());
        workload.resources.samplers.insert(Binding::new(2, 0), Sampler::default());
        let lowered = Rounding::of(&shader, &XE_HPG).lower(&shader);
        assert!(*lowered != shader && genlab_ir::verify(&lowered).is_ok(), "{sample}");
        let [exact, prepared] = [&shader, &lowered].map(|it| interpret(it, &workload, 8, 1000).unwrap().resources);
        let dwords = |it: &Buffer| (0..32).map(|dword| f32::from_bits(it.load(4 * dword, 4))).collect::<Vec<_>>();
        let [exact, prepared] = [exact, prepared].map(|it| dwords(&it.buffers[&Binding::new(0, 0)]));
        assert!(exact.iter().zip(&prepared).all(|(a, b)| (a - b).abs() < 1e-4), "{sample}: {exact:?} {prepared:?}");
        assert_ne!(exact[..4], exact[28..], "{sample}");
    }
}

#[test]
fn spills_go_on_where_a_message_cannot_add_their_place() {
    const VALUES: usize = 520;
    let values = (0..VALUES).map(|n| format!("%v{n} = iadd %a, {n}; "));
    let sums = (0..VALUES).map(|n| format!("%m{n} = imul %s{n}, 3; %s{} = xor %m{n}, %v{n}; ", n + 1));
    let body: String = values.chain(sums).collect();
    let text = format!(
        "compute 32; buffer0; %id = local_index; %at = shl %id, 2; %a, %s0 = load buffer0 %at
        {body}store buffer0 %at, %s{VALUES}"
    );
    let shader = text.parse().unwrap();
    let cell = Cell::new(Simd::X32, 128, "spill-all", "none").on("xe2", &shader);
    let (compiled, _) = cell.run(&shader, &workload([noise(1, 64)])).unwrap();
    assert!(compiled.kernel.scratch_bytes > 1 << 16);
}
