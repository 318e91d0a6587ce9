//! The load/store cache's descriptors, against those that Mesa emits.

use genlab_isa::LscOp::{Atomic, Load, Store};
use genlab_isa::LscPort::{Global, Shared, Typed};
use genlab_isa::LscShape::{Channels, Transposed, Vector};
use genlab_isa::LscSurface::{Flat, Table};
use genlab_isa::{
    AtomicOp, Class, Counts, Descriptor, Envelope, Instruction, Lsc, LscElement, LscSurface, Message, Opcode, Sfid,
    Target, XE_HPG, XE_LP, XE2, decode, encode,
};

fn send(target: &Target, message: Lsc) -> Instruction {
    let envelope = message.envelope(target.grf_bytes);
    let (response, data) = ((envelope.response_length > 0).then_some(10), (envelope.second_length > 0).then_some(30));
    target.send(message.lanes, envelope, response, 20, data)
}

#[test]
fn descriptors_are_those_of_mesa_and_read_back() {
    let load = Lsc::new(Global, Load, Table(0), Vector(1), 16);
    let exchange = Atomic { op: AtomicOp::CompareExchange, returns: true };
    let examples = [
        (&XE_HPG, load, 0x6420_0500, 0),
        (&XE2, load, 0x6210_0500, 0),
        (&XE2, Lsc { lanes: 32, shape: Vector(4), offset: -4, ..load }, 0x6480_3500, 0),
        (&XE_HPG, Lsc { element: LscElement::D16U32, cache: Lsc::COHERENT, ..load }, 0x6424_0b00, 0),
        (&XE_HPG, Lsc { surface: Flat, address_bytes: 8, ..load }, 0x0820_0580, 0),
        (&XE_HPG, Lsc::new(Global, Store, LscSurface::SPILLS, Vector(1), 16), 0x4400_0504, 2),
        (&XE2, Lsc { offset: 0xfffc, ..Lsc::new(Global, Store, LscSurface::SPILLS, Vector(1), 16) }, 0x4200_0504, 1),
        (&XE_HPG, Lsc::new(Global, Load, LscSurface::SPILLS, Transposed(16), 1), 0x4220_d500, 0),
        (&XE_HPG, Lsc::new(Shared, exchange, Flat, Vector(1), 16), 0x0420_0512, 4),
        (&XE_HPG, Lsc::new(Typed, Store, Table(3), Channels(15), 8), 0x6200_f506, 4),
    ];
    for (target, message, descriptor, data) in examples {
        let [decoded] = decode(&encode(&[send(target, message)], target).unwrap(), target).unwrap().instructions[..]
        else {
            panic!("{message:?} is not one instruction");
        };
        let (fields, envelope) = (decoded.send.unwrap(), target.envelope(&decoded).unwrap());
        assert_eq!((fields.descriptor, fields.second_length), (Descriptor::Immediate(descriptor), data), "{message:?}");
        assert_eq!(envelope.message, Message::Lsc(message));
        assert!(envelope.is_consistent(target.grf_bytes), "{message:?}");
    }
}

#[test]
fn a_message_that_the_target_lacks_is_not_encoded() {
    let load = Lsc::new(Global, Load, Table(0), Vector(1), 16);
    for (target, message) in [
        (&XE_LP, load),
        (&XE_HPG, Lsc { offset: 4, ..load }),
        (&XE2, Lsc { offset: 2048, ..load }),
        (&XE_HPG, Lsc { lanes: 32, ..load }),
        (&XE_HPG, Lsc { shape: Transposed(8), ..load }),
        (&XE_HPG, Lsc { port: Typed, shape: Channels(1), ..load }),
        (&XE_HPG, Lsc { port: Shared, ..load }),
    ] {
        assert!(encode(&[send(target, message)], target).is_err(), "{target:?} took {message:?}");
    }
}

#[test]
fn spills_are_counted_apart_from_private_arrays() {
    let access = |op, surface| send(&XE_HPG, Lsc::new(Global, op, surface, Vector(1), 16));
    let (spills, private) = (LscSurface::SPILLS, LscSurface::PRIVATE);
    let counts = Counts::of(
        &[access(Store, spills), access(Load, spills), access(Load, spills), access(Load, private)],
        &XE_HPG,
    );
    assert_eq!((counts.scratch_writes, counts.scratch_reads, counts.sends), (1, 2, 1));
    assert_eq!(Class::of(&send(&XE_HPG, Lsc::new(Shared, Load, Flat, Vector(1), 16)), &XE_HPG), Class::Shared);
}

#[test]
fn a_compute_thread_ends_at_the_gateway() {
    let end =
        |target: &Target| target.send(8, Envelope::new(Message::EndOfThread, 1, 0), None, 127, None).send.unwrap();
    assert_eq!((end(&XE_LP).sfid, end(&XE_HPG).sfid), (Sfid::SPAWNER, Sfid::GATEWAY));
    assert!(end(&XE_HPG).end_of_thread && XE_HPG.read_message(&end(&XE_LP), 1 << 25, 8).is_err());
}

#[test]
fn a_thread_starts_with_an_instruction_that_has_a_lane() {
    let start = |target: &Target, channel_offset| {
        let first = crate::float(Opcode::Mov, 16, 4, &[6]).channel_offset(channel_offset);
        target.family.resolve_hazards(target, &[first])[0].1.no_mask
    };
    assert_eq!([start(&XE_HPG, 0), start(&XE_HPG, 16), start(&XE_LP, 16), start(&XE2, 16)], [false, true, true, false]);
}
