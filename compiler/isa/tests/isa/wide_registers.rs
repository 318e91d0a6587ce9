//! The messages and hazards of the targets with registers of 64 bytes.

use genlab_isa::{
    Descriptor, Destination, Envelope, Footprint, GEN9, GrfList, Instruction, Lsc, LscOp, LscPort, LscShape,
    LscSurface, Message, Opcode, RenderTargetLayout, SamplerOp, Simd, Source, Target, Type, XE2, XE3, decode, encode,
};

fn sized(message: Message, first: u8, second: u8) -> Envelope {
    Envelope::sized(message, first, second, XE2.grf_bytes)
}

fn send(envelope: Envelope, lanes: u8, target: &Target) -> Instruction {
    target.send(
        lanes,
        envelope,
        (envelope.response_length > 0).then_some(2),
        112,
        (envelope.second_length > 0).then_some(124),
    )
}

fn vertex_write(offset: i32) -> Message {
    let store = Lsc::new(LscPort::Urb, LscOp::Store, LscSurface::Flat, LscShape::Vector(8), 16);
    Message::Lsc(Lsc { offset, cache: Lsc::UNCACHED, ..store })
}

#[test]
fn graphics_messages_have_the_descriptors_that_mesa_gives_them() {
    let sample = |surface, sampler, op| Message::Sample { surface, sampler, op, simd: Simd::X32 };
    let write = |surface, layout, last| Message::RenderTargetWrite { surface, layout, upper: false, last };
    for (envelope, lanes, descriptor, extended) in [
        (sized(sample(4, 2, SamplerOp::SampleLod), 2, 6), 32, 0x0484_2204, 0),
        (sized(sample(3, 1, SamplerOp::Gather4Compare), 1, 8).with_header(), 32, 0x028d_0103, 0),
        (sized(write(0, RenderTargetLayout::Simd16, true), 3, 1), 16, 0x0603_1000, 0),
        (sized(write(1, RenderTargetLayout::Simd32, true), 8, 2), 32, 0x1003_1101, 0x0020_2000),
        (sized(vertex_write(64), 9, 0), 16, 0x1202_4504, 0x0004_0000),
    ] {
        let instruction = send(envelope, lanes, &XE2);
        let fields = instruction.send.unwrap();
        assert_eq!([fields.descriptor, fields.extended], [descriptor, extended].map(Descriptor::Immediate));
        assert_eq!(XE2.envelope(&instruction), Some(envelope));
        assert!(envelope.is_consistent(XE2.grf_bytes), "{envelope:?}");
    }
}

#[test]
fn messages_of_the_other_size_of_register_are_refused() {
    let sample = |simd| Message::Sample { surface: 0, sampler: 0, op: SamplerOp::Sample, simd };
    let write = |layout| Message::RenderTargetWrite { surface: 0, layout, upper: false, last: true };
    let old_write = Message::UrbWrite { offset: 0, per_lane_offsets: false, channel_masks: false };
    for (target, message) in [
        (&XE2, sample(Simd::X8)),
        (&XE2, write(RenderTargetLayout::Simd8)),
        (&XE2, old_write),
        (&GEN9, sample(Simd::X32)),
        (&GEN9, write(RenderTargetLayout::Simd32)),
    ] {
        assert!(encode(&[send(sized(message, 4, 0), 16, target)], target).is_err(), "{message:?} on {target:?}");
    }
}

#[test]
fn a_gathering_send_reads_the_registers_that_the_moves_before_it_list() {
    let grfs = [1, 200, 7, 7, 30, 31, 32, 0, 255];
    let code = GrfList::new(&grfs).unwrap().send(send(sized(vertex_write(0), 9, 0), 16, &XE3), 1);
    let last = |code: &[Instruction]| *decode(&encode(code, &XE3).unwrap(), &XE3).unwrap().instructions.last().unwrap();
    assert_eq!((code.len(), last(&code).gathered.as_slice()), (3, &grfs[..]));
    let reads = Footprint::of(&last(&code), &XE3).reads;
    assert_eq!((reads.grfs.iter().collect::<Vec<_>>(), reads.scalar), (vec![0, 1, 7, 30, 31, 32, 200, 255], 0b1100));
    // Without one of the moves, it may read any.
    assert_eq!(Footprint::of(&last(&code[1..]), &XE3).reads.grfs.count(), 256);
}

#[test]
fn a_move_parts_a_high_product_from_another_reader_of_its_factor() {
    let with =
        |opcode, second| Instruction::alu(opcode, 16, Destination::grf(9, Type::D), &[Source::grf(2, Type::D), second]);
    let (factor, word) = (Source::grf(3, Type::D), Source::strided(3, 0, Type::UW, 2));
    let length =
        |target: &Target, first| target.family.resolve_hazards(target, &[first, with(Opcode::Mach, factor)]).len();
    assert_eq!(length(&XE2, with(Opcode::Add, factor)), 3);
    assert_eq!(length(&XE2, with(Opcode::Mul, word)), 2);
    assert_eq!(length(&XE2, with(Opcode::Add, Source::grf(4, Type::D))), 2);
    assert_eq!(length(&GEN9, with(Opcode::Add, factor)), 2);
}
