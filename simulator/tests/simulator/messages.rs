//! Messages of compute threads: the data port, scratch, shared memory, barriers and images.

use genlab_isa::Opcode::*;
use genlab_isa::{
    Arf, AtomicOp, Condition, Destination, Envelope, GEN9, Instruction, Message, Resource, SURFACE_SCRATCH,
    SURFACE_SHARED, SamplerOp, Simd, Source, Type,
};
use genlab_semantics::{Binding, Buffer, Filter, Format, Image, ImageShape, Sampler};
use genlab_simulator::Cause;

use crate::harness::*;

const SIMD: Simd = Simd::X16;

/// Surface 1 is 32 dwords that count from 100.
fn with_input(code: &[Instruction]) -> Test {
    Test::new(code).buffer(Buffer::from_dwords(100..132))
}

/// Surface 1 is a 4 x 4 image whose texels count from 0, and r20 and r22 hold each lane's x and y.
fn with_image(code: &[Instruction]) -> Test {
    let mut test = Test::new(code).preset(20, [per_lane(|lane| lane % 4), per_lane(|lane| lane / 4)].concat());
    let texels = (0..16u8).flat_map(|texel| f32::from(texel).to_le_bytes()).collect();
    test.kernel.surfaces.push(Resource::Image(binding(1)).into());
    test.kernel.samplers.push(binding(1));
    let resources = &mut test.workload.resources;
    resources.images.insert(Binding::new(0, 1), Image::new(ImageShape::plain(4, 4, Format::R32F), texels).unwrap());
    resources.samplers.insert(Binding::new(0, 1), Sampler { filter: Filter::Linear, ..Sampler::default() });
    test
}

fn sampler(op: SamplerOp, payload: (u8, u8)) -> Instruction {
    send(Message::Sample { surface: 1, sampler: 0, op, simd: SIMD }, Some(OUT), payload, None)
}

fn floats(value: impl Fn(u32) -> f32) -> Vec<u32> {
    per_lane(|lane| value(lane).to_bits())
}

#[test]
fn untyped_reads_pack_their_components_and_stop_at_the_end() {
    // The response overwrites the addresses.
    let read = send(Message::UntypedRead { surface: 1, simd: SIMD, components: 0b1010 }, Some(8), (8, 2), None);
    let test = with_input(&[op(Shl, 8, ud(LANE), Source::ud(3)), read]);
    assert_eq!(test.output(), per_lane(|lane| if lane < 15 { 103 + 2 * lane } else { 0 }));
}

#[test]
fn a_uniform_load_writes_one_lane() {
    let envelope = Envelope::new(Message::UntypedRead { surface: 1, simd: Simd::X8, components: 1 }, 1, 0);
    let address = Instruction::mov(1, to(20), Source::ud(8)).no_mask();
    let test = with_input(&[set(OUT, ud(LANE)), address, GEN9.send(1, envelope, Some(OUT), 20, None).no_mask()]);
    assert_eq!(test.output(), per_lane(|lane| if lane == 0 { 102 } else { lane }));
}

#[test]
fn a_descriptor_may_come_from_a0() {
    let read = load(1, OUT, OFFSET);
    let bits = read.send.unwrap().descriptor.immediate().unwrap();
    let describe = Instruction::mov(1, Destination::arf(Arf::Address, 0, Type::UD), Source::ud(bits)).no_mask();
    assert_eq!(with_input(&[describe, read.descriptor_in_a0()]).output(), per_lane(|lane| 100 + lane));
}

#[test]
fn atomics_go_in_lane_order_and_then_thread_order() {
    let atomic = |op, operands| {
        let message = Message::UntypedAtomic { surface: 1, simd: SIMD, op, returns: true };
        with_input(&[set(20, Source::ud(4)), send(message, Some(OUT), (20, 2), operands)])
    };
    assert_eq!(atomic(AtomicOp::Increment, None).invocations(32).output(), (101..133).collect::<Vec<_>>());
    let swap = atomic(AtomicOp::CompareExchange, Some((30, 4))).preset(30, (99..115).chain(200..216));
    assert_eq!(swap.output(), per_lane(|lane| if lane <= 2 { 101 } else { 202 }));
}

#[test]
fn byte_scattered_reads_leave_the_upper_bytes_undefined() {
    let read = send(Message::ByteScatteredRead { surface: 1, simd: SIMD, bytes: 2 }, Some(OUT), (LANE, 2), None);
    let run = |code: &[Instruction]| Test::new(code).buffer((1..=32).collect::<Vec<u8>>().into());
    assert!(matches!(run(&[read]).cause(), Cause::Poison { .. }));
    let widened = run(&[read, set(OUT, Source::strided(OUT, 0, Type::UW, 2))]);
    assert_eq!(widened.output(), per_lane(|lane| (lane + 2) << 8 | (lane + 1)));
    let write =
        send(Message::ByteScatteredWrite { surface: 0, simd: SIMD, bytes: 1 }, None, (LANE, 2), Some((LANE, 2)));
    assert_eq!(Test::bare(&[write]).output()[..5], [0x0302_0100, 0x0706_0504, 0x0b0a_0908, 0x0f0e_0d0c, 0]);
}

#[test]
fn constant_blocks_and_flat_addresses() {
    let block = send(Message::ConstantBlockRead { surface: 1, owords: 4 }, Some(OUT), (20, 1), None).no_mask();
    let offset = dword(20, 2, 3);
    assert_eq!(with_input(&[offset, block]).output(), per_lane(|lane| 112 + lane));
    let flat = send(Message::A64UntypedRead { simd: SIMD, components: 1 }, Some(OUT), (20, 4), None);
    let mut test = with_input(&[flat]).preset(20, (0..16).flat_map(|lane| [8 * lane, 7]));
    test.kernel.surfaces[1].address = Some(7 << 32);
    assert_eq!(test.output(), per_lane(|lane| 100 + 2 * lane));
}

#[test]
fn fills_honour_the_mask_unless_no_mask() {
    let low = compare(ud(LANE), Condition::Lt, Source::ud(5));
    let in_branch = |fill| {
        let enter = when(Instruction::branch(If, 16, 5, 5));
        Test::new(&[spill(4, OFFSET), set(OUT, ud(LANE)), low, enter, fill, Instruction::branch(Endif, 16, 6, 0)])
    };
    assert_eq!(in_branch(fill(OUT, 4)).output(), per_lane(|lane| if lane < 5 { 4 * lane } else { lane }));
    assert_eq!(in_branch(fill(OUT, 4).no_mask()).output(), per_lane(|lane| 4 * lane));
    let stats = in_branch(fill(OUT, 4)).invocations(48).stats();
    assert_eq!((stats.executed_spills, stats.executed_fills), (3, 3));
}

#[test]
fn private_arrays_start_as_zeros_and_are_no_spills() {
    let private = |message, response, grfs| {
        let header = Envelope::new(message, 1, grfs).with_header();
        GEN9.send(16, header, response, 30, Some(20))
    };
    let mut test = Test::new(&[
        // r0 itself will not do as the header, whose dword 2 is added to every offset.
        Instruction::mov(8, to(30), ud(0)).no_mask(),
        dword(30, 2, 0),
        private(Message::DwordScatteredWrite { surface: SURFACE_SCRATCH, simd: SIMD }, None, 4),
        op(Add, 20, ud(20), Source::ud(8)),
        private(Message::DwordScatteredRead { surface: SURFACE_SCRATCH, simd: SIMD }, Some(OUT), 2),
    ])
    .preset(20, (0..16).chain(50..66));
    test.kernel.private_bytes = 96;
    assert_eq!(test.output(), per_lane(|lane| if lane < 8 { 58 + lane } else { 0 }));
    assert_eq!((test.stats().executed_spills, test.stats().executed_fills), (0, 0));
}

#[test]
fn a_barrier_orders_shared_memory_which_is_fresh_for_each_group() {
    let [signal, wait] = barrier();
    let fence = send(Message::Fence { commit: true }, Some(30), (0, 1), None).no_mask();
    let mut test = Test::new(&[
        load(SURFACE_SHARED, 20, OFFSET),
        op(Add, 20, ud(20), ud(OFFSET)),
        store(SURFACE_SHARED, OFFSET, 20),
        fence,
        signal,
        wait,
        op(Xor, 22, ud(OFFSET), Source::ud(64)),
        load(SURFACE_SHARED, OUT, 22),
    ])
    .invocations(32);
    test.workload.groups = [2, 3, 2];
    assert_eq!(test.output(), (0..32).map(|index| 4 * (index ^ 16)).collect::<Vec<_>>());
    assert_eq!(test.stats().invocations, 12 * 32);
}

#[test]
fn the_sampler_loads_filters_and_measures() {
    assert_eq!(with_image(&[sampler(SamplerOp::LoadLz, (20, 4))]).output(), floats(|lane| lane as f32));
    let levels = with_image(&[sampler(SamplerOp::Load, (20, 6))]).preset(24, per_lane(|lane| lane % 2));
    assert_eq!(levels.output(), floats(|lane| if lane % 2 == 0 { lane as f32 } else { 0.0 }));
    let between = [floats(|_| 0.0), floats(|lane| 0.125 + lane as f32 / 32.0), floats(|_| 0.5)].concat();
    for sample in [sampler(SamplerOp::SampleLod, (30, 6)), sampler(SamplerOp::SampleLz, (32, 4))] {
        assert_eq!(with_image(&[sample]).preset(30, between.clone()).output(), floats(|lane| 6.0 + lane as f32 / 8.0));
    }
    let measure = [set(30, Source::ud(0)), sampler(SamplerOp::ResInfo, (30, 2))];
    assert_eq!(with_image(&measure).output(), [4; 16]);
    assert_eq!(with_input(&measure).output(), [128; 16]);
}

#[test]
fn typed_messages_take_eight_lanes_and_ignore_missing_channels() {
    let typed = |message, response, half: u8, data: Option<(u8, u8)>| {
        let coordinates = [0, 1].map(|axis| Instruction::mov(8, to(30 + axis), ud(20 + 2 * axis + half)));
        let send = Instruction { exec_size: 8, ..send(message, response, (30, 2), data) };
        [coordinates[0], coordinates[1], send].map(|it| it.channel_offset(8 * half))
    };
    let exchange = Message::TypedAtomic { surface: 1, high: false, op: AtomicOp::Exchange, returns: true };
    let code = [
        // Only red is defined.
        typed(Message::TypedWrite { surface: 1, high: true, components: 15 }, None, 1, Some((40, 4))),
        typed(exchange, Some(OUT), 0, Some((40, 1))),
        typed(Message::TypedRead { surface: 1, high: true, components: 1 }, Some(OUT + 1), 1, None),
    ];
    let test = with_image(code.as_flattened()).preset(40, 70..78);
    assert_eq!(test.output(), per_lane(|lane| if lane < 8 { (lane as f32).to_bits() } else { 62 + lane }));
    let image = &test.run().unwrap().resources.images[&Binding::new(0, 1)];
    assert_eq!(dwords(image.bytes()), per_lane(|lane| 70 + lane % 8));
}
