//! Vertex, geometry and fragment threads.

use genlab_isa::Opcode::*;
use genlab_isa::PayloadContent::{self, *};
use genlab_isa::{
    Arf, Condition, Destination, Device, Envelope, Flag, GEN9, Instruction, Kernel, Message, PayloadEntry,
    PredicateMode, Region, RenderTargetLayout, Simd, Source, Stage, Type, encode,
};
use genlab_semantics::{Draw, Pixel, Primitive, Quad, Triangle, Vertex, Workload};
use genlab_simulator::{Cause, Options, Stall};

use crate::harness::*;

/// Where the last message's payload starts.
const LAST: u8 = 112;

fn drawn(code: &[Instruction], simd: Simd, stage: Stage, payload: &[(u8, PayloadContent)], draw: Draw) -> Test {
    let entry =
        |(reg, content): &(u8, PayloadContent)| PayloadEntry { at: 32 * u32::from(*reg), content: content.clone() };
    let kernel = Kernel {
        payload: payload.iter().map(entry).collect(),
        ..Kernel::new(encode(code, &GEN9).unwrap(), simd, stage)
    };
    Test {
        kernel,
        workload: Workload { draw, ..Workload::default() },
        device: Device::gen9(),
        options: Options::default(),
    }
}

fn slots(test: &Test) -> Vec<[u32; 4]> {
    dwords(test.run().unwrap().resources.outputs.bytes()).as_chunks().0.to_vec()
}

fn copy(reg: u8, from: u8) -> Instruction {
    Instruction::mov(8, to(reg), ud(from))
}

fn urb_write(offset: u16, per_lane_offsets: bool, first: (u8, u8), second: Option<(u8, u8)>) -> Instruction {
    let message = Message::UrbWrite { offset, per_lane_offsets, channel_masks: false };
    Instruction { exec_size: 8, ..send(message, None, first, second) }
}

/// r1 has the handles, r2 and r3 the indices, and r4 to r7 inputs 1 to 4, of which the last is missing.
fn vertex_test(code: &[Instruction], count: u32) -> Test {
    let vertex = |at| Vertex { index: 100 + at, instance: at / 4, inputs: vec![0, at, 2 * at, 3 * at] };
    let attributes = (1..5).map(|input| (3 + input as u8, Attribute { input }));
    let payload: Vec<_> =
        [(1, UrbHandles), (2, VertexIndex), (3, InstanceIndex)].into_iter().chain(attributes).collect();
    let draw = Draw { vertices: (0..count).map(vertex).collect(), ..Draw::default() };
    drawn(code, Simd::X8, Stage::Vertex { output_slots: 3 }, &payload, draw)
}

#[test]
fn vertices_fill_their_records_and_slots_beyond_are_dropped() {
    // The second slot of the last write is poison.
    let test = vertex_test(
        &[urb_write(0, false, (1, 5), None), urb_write(2, false, (1, 1), Some((4, 8))).end_of_thread()],
        11,
    );
    let record = |at| [[100 + at, at / 4, at, 2 * at], [0; 4], [at, 2 * at, 3 * at, 0]];
    assert_eq!(slots(&test), (0..11).flat_map(record).collect::<Vec<_>>());
    assert_eq!((test.stats().invocations, test.stats().executed_instructions), (11, 4));
}

#[test]
fn channel_masks_pick_the_dwords_of_a_urb_write() {
    let message = Message::UrbWrite { offset: 0, per_lane_offsets: false, channel_masks: true };
    let masks = Instruction::mov(8, to(2), Source::ud(0b1_0110 << 16));
    let write = Instruction { exec_size: 8, ..send(message, None, (1, 2), Some((3, 5))) };
    assert_eq!(slots(&vertex_test(&[masks, write.end_of_thread()], 6))[15..], [[0, 5, 10, 0], [0; 4], [0; 4]]);
}

#[test]
fn urb_messages_need_their_handles_and_defined_data() {
    let cause = |code: &[Instruction]| vertex_test(code, 11).cause();
    let last = urb_write(0, false, (1, 5), None).end_of_thread();
    assert_eq!(cause(&[copy(1, 2), last]), Cause::Handle { lane: 0 });
    assert_eq!(cause(&[copy(1, 50), last]), Cause::Poison { what: "a URB handle", lane: 0 });
    assert_eq!(cause(&[copy(3, 50), last]), Cause::Poison { what: "an output", lane: 0 });
    let fault = vertex_test(&[last.no_mask()], 11).run().unwrap_err();
    assert!(fault.to_string().starts_with("at code byte 0, thread 1: a URB handle in lane 3"), "{fault}");
    assert!(matches!(cause(&end()), Cause::Illegal(_)));
    assert!(matches!(Test::bare(&[last]).cause(), Cause::Illegal(_)));
    let mut test = vertex_test(&[last], 1);
    test.kernel.payload.push(PayloadEntry { at: 320, content: PrimitiveId });
    assert!(matches!(test.cause(), Cause::Setup(_)));
}

#[test]
fn geometry_threads_read_vertices_and_write_at_their_own_offsets() {
    let read = Envelope::new(Message::UrbRead { offset: 1, per_lane_offsets: false }, 1, 0).with_response_length(4);
    let code =
        [GEN9.send(8, read, Some(10), 4, None), copy(13, 3), urb_write(1, true, (1, 2), Some((10, 4))).end_of_thread()];
    let primitive = |at| Primitive { id: 50 + at, vertices: vec![vec![9; 8], vec![9, 9, 9, 9, at, 2 * at]] };
    let draw = Draw { primitives: (0..9).map(primitive).collect(), ..Draw::default() };
    let payload = [(1, UrbHandles), (2, InvocationId), (3, PrimitiveId), (4, VertexHandles { vertex: 1 })];
    let test = drawn(&code, Simd::X8, Stage::Geometry { invocations: 2, output_slots: 3 }, &payload, draw);
    let records = |at| {
        let data = [at, 2 * at, 0, 50 + at];
        [[0; 4], data, [0; 4], [0; 4], [0; 4], data]
    };
    assert_eq!(slots(&test), (0..9).flat_map(records).collect::<Vec<_>>());
    assert_eq!(test.stats().invocations, 18);
}

fn float(value: u32) -> u32 {
    (value as f32).to_bits()
}

/// Pixel p has (u, v) = (p, p^2), half of that without perspective, and depth 100 + p. Input 1 is 2u + 3v + 5.
fn triangle(coverage: &[u8], front_facing: bool) -> Triangle {
    let pixel = |at: u32| Pixel {
        perspective: [at, at * at].map(float),
        linear: [at, at * at].map(|whole| (whole as f32 / 2.0).to_bits()),
        depth: 100 + at,
        w: 200 + at,
    };
    let quad = |(at, &covered): (u16, &u8)| Quad {
        x: 2 * at,
        y: 40,
        covered,
        pixels: std::array::from_fn(|corner| pixel(4 * u32::from(at) + corner as u32)),
    };
    Triangle {
        front_facing,
        planes: vec![[0; 3], [2, 3, 5].map(float)],
        quads: (0..).zip(coverage).map(quad).collect(),
    }
}

/// For each half h: the header is in r1 + h, and from r20 + 12h on are both barycentric sets, depth and W.
fn fragment_test(code: &[Instruction], simd: Simd, targets: u32, triangles: Vec<Triangle>) -> Test {
    let of_half = |half| {
        let first = 20 + 12 * half;
        [
            (1 + half, PixelHeader { half }),
            (first, Barycentrics { perspective: true, half }),
            (first + 4, Barycentrics { perspective: false, half }),
            (first + 8, Depth { half }),
            (first + 10, W { half }),
        ]
    };
    let planes = (3, Planes { first_input: 0 });
    let payload: Vec<_> = (0..simd.lanes().div_ceil(16)).flat_map(of_half).chain([planes]).collect();
    drawn(code, simd, Stage::Fragment { targets }, &payload, Draw { triangles, ..Draw::default() })
}

fn target_message(surface: u8, lanes: u8, upper: bool) -> Message {
    let layout = if lanes == 8 { RenderTargetLayout::Simd8 } else { RenderTargetLayout::Simd16 };
    Message::RenderTargetWrite { surface, layout, upper, last: surface == 0 }
}

/// A SIMD16 write of target 0 from [`LAST`], which ends the thread.
fn last_write() -> Instruction {
    send(target_message(0, 16, false), None, (LAST, 8), None).end_of_thread()
}

fn interpolate(lanes: u8, reg: u8, set: u8) -> Instruction {
    let sources = [Source::scalar(3, 4, Type::F), Source::grf(set, Type::F)];
    Instruction::alu(Pln, lanes, Destination::grf(reg, Type::F), &sources)
}

#[test]
fn covered_pixels_get_their_interpolated_colour_and_depth_at_every_width() {
    const COVERAGE: [u8; 9] = [15, 1, 6, 8, 15, 3, 12, 15, 9];
    for simd in Simd::ALL {
        let (lanes, halves) = (simd.lanes().min(16), simd.lanes().div_ceil(16));
        let half = |half: u8| {
            let (first, channel) = (20 + 12 * half, |index| LAST + index * lanes / 8);
            let face = [Source::scalar(0, 0, Type::UD), Source::ud(0x8000)];
            let write = send(target_message(0, lanes, half == 1), None, (LAST, 5 * lanes / 8), None);
            let write = Instruction { exec_size: lanes, ..write };
            let code = [
                interpolate(lanes, channel(0), first),
                interpolate(lanes, channel(1), first + 4),
                Instruction::mov(lanes, to(channel(2)), ud(first + 10)),
                Instruction::alu(And, lanes, to(channel(3)), &face),
                Instruction::mov(lanes, to(channel(4)), ud(first + 8)),
                if half + 1 == halves { write.end_of_thread() } else { write },
            ];
            code.map(|instruction| instruction.channel_offset(16 * half))
        };
        let code: Vec<_> = (0..halves).flat_map(half).collect();
        let test = fragment_test(&code, simd, 1, vec![triangle(&COVERAGE, true), triangle(&COVERAGE[..1], false)]);
        let record = |at: u32, face| {
            let linear = ((2 * at + 3 * at * at) as f32 / 2.0 + 5.0).to_bits();
            let written = [[1, 100 + at, 0, 0], [float(2 * at + 3 * at * at + 5), linear, 200 + at, face]];
            if COVERAGE[at as usize / 4] >> (at % 4) & 1 == 1 { written } else { [[0; 4]; 2] }
        };
        let expected = (0..36).flat_map(|at| record(at, 0)).chain((0..4).flat_map(|at| record(at, 0x8000)));
        assert_eq!(slots(&test), expected.collect::<Vec<_>>(), "SIMD{simd}");
        assert_eq!(test.stats().invocations, 40);
    }
}

#[test]
fn derivatives_see_helper_lanes_and_positions_come_from_the_header() {
    let values = |element, region| Source::scalar(10, element, Type::F).region(region);
    let difference = |reg, element, region| {
        let sources = [values(element, region), values(0, region).negated()];
        Instruction::alu(Add, 16, Destination::grf(reg, Type::F), &sources)
    };
    let position = |reg, word| set(reg, Source::scalar(1, word, Type::UW).region(Region::new(2, 4, 0)));
    let code = [
        interpolate(16, 10, 20),
        difference(LAST, 1, Region::new(2, 2, 0)),
        difference(LAST + 2, 2, Region::new(4, 4, 0)),
        position(LAST + 4, 4),
        position(LAST + 6, 5),
        last_write(),
    ];
    let found = slots(&fragment_test(&code, Simd::X16, 1, vec![triangle(&[4; 4], true)]));
    let value = |at: u32| 2 * at + 3 * at * at;
    for (quad, first) in (0..4).map(|quad| (quad, 4 * quad)) {
        let [fine_x, coarse_y] = [value(first + 3) - value(first + 2), value(first + 2) - value(first)].map(float);
        assert_eq!(found[2 * (first as usize + 2) + 1], [fine_x, coarse_y, 2 * quad, 40]);
    }
}

#[test]
fn a_pln_reads_all_its_coordinates_before_it_writes() {
    let red = |reg| {
        let code = [interpolate(16, reg, 20), set(LAST, ud(reg)), last_write()];
        slots(&fragment_test(&code, Simd::X16, 1, vec![triangle(&[15; 4], true)]).preset(LAST, [0; 64]))[2 * 8 + 1][0]
    };
    assert_eq!(red(20), float(2 * 8 + 3 * 64 + 5));
    // The first half's result replaces the second half's u.
    assert_eq!(red(22), red(20));
}

#[test]
fn further_targets_need_a_true_header() {
    let test = |damage: Instruction, has_header: bool| {
        let message = target_message(1, 16, false);
        let write = if has_header {
            GEN9.send(16, Envelope::new(message, 2, 8).with_header(), None, 10, Some(LAST))
        } else {
            send(message, None, (LAST, 8), None)
        };
        let code = [set(10, ud(0)).no_mask(), dword(10, 2, 1), damage, write, last_write()];
        fragment_test(&code, Simd::X16, 2, vec![triangle(&[3], true)]).preset(LAST, [7; 64])
    };
    let (both, one, none) = ([[3, 0, 0, 0], [7; 4], [7; 4]], [[1, 0, 0, 0], [7; 4], [0; 4]], [[0; 4]; 3]);
    assert_eq!(slots(&test(Instruction::nop(), true)), [both, both, none, none].concat());
    assert_eq!(slots(&test(dword(11, 7, 0b1110), true)), [one, both, none, none].concat());
    for (damage, has_header, at) in
        [(dword(10, 2, 0), true, 2), (dword(11, 2, 9), true, 10), (dword(10, 2, 1), false, 2)]
    {
        assert!(matches!(test(damage, has_header).cause(), Cause::Header { dword, .. } if dword == at));
    }
}

#[test]
fn a_render_target_write_is_checked() {
    let cause = |write| fragment_test(&[write], Simd::X16, 1, vec![triangle(&[4], true)]).cause();
    let write = |message| send(message, None, (LAST, 8), None);
    assert_eq!(cause(last_write()), Cause::Poison { what: "a colour", lane: 2 });
    assert_eq!(cause(write(target_message(1, 16, false))), Cause::Surface(1));
    assert!(matches!(cause(write(target_message(0, 16, true))), Cause::Illegal(_)));
    assert!(matches!(cause(write(target_message(1, 16, false)).end_of_thread()), Cause::Illegal(_)));
}

#[test]
fn whole_quads_halt_and_wake_for_the_last_write() {
    const LIVE: Flag = Flag(2);
    let run = |least_depth: u32| {
        let keep = Instruction::alu(Cmp, 16, Destination::NULL, &[ud(28), Source::ud(least_depth)]);
        let mut code = vec![
            Instruction::mov(1, Destination::flag(LIVE, Type::UW), Source::scalar(1, 14, Type::UW)).no_mask(),
            keep.condition(Condition::Ge, LIVE).predicated(LIVE, false),
            Instruction::branch(Halt, 16, 8, 9).predicated_by(LIVE, PredicateMode::Any(4), true),
            Instruction::mov(1, to(10), Source::arf(Arf::ChannelEnable, 0, Type::UD)).no_mask(),
        ];
        code.extend((0..4).map(|channel| set(LAST + 2 * channel, Source::scalar(10, 0, Type::UD))));
        code.extend([Instruction::branch(Halt, 16, 9, 9), last_write().predicated(LIVE, false)]);
        let test = fragment_test(&code, Simd::X16, 1, vec![triangle(&[15, 7, 1], true)]);
        (slots(&test).chunks(2).map(|record| record[1][0]).collect::<Vec<_>>(), test.stats().executed_instructions)
    };
    // The first quad has halted, and the demoted lanes of the second run on.
    assert_eq!(run(106), (vec![0, 0, 0, 0, 0, 0, 0xff0, 0, 0xff0, 0, 0, 0], 10));
    assert_eq!(run(200), (vec![0; 12], 5));
}

#[test]
fn outputs_take_their_latency_and_their_rate() {
    let device = Device::gen9();
    let vertices = |count| vertex_test(&[urb_write(0, false, (1, 5), None).end_of_thread()], count).stats();
    // Two cycles to issue, and 128 bytes hold the URB for two.
    assert_eq!(vertices(8).cycles, 2 + 1 + u64::from(device.latency.urb));
    assert_eq!(vertices(8 * 400).cycles - vertices(8 * 200).cycles, 200 * 2);
    let pixels = |quads| {
        fragment_test(&[last_write()], Simd::X16, 1, vec![triangle(&vec![7; quads], true)])
            .preset(LAST, [0; 64])
            .stats()
    };
    assert_eq!(pixels(1).cycles, 2 + u64::from(device.latency.render_target));
    assert_eq!(pixels(1600).cycles - pixels(800).cycles, 800 * 3 / u64::from(device.rate.pixels_per_cycle));
    assert!(pixels(800).stalls[Stall::Memory] > 0);
}
