//! Messages to the load/store cache, with registers of both sizes.

use genlab_isa::LscOp::{Atomic, Load, Store};
use genlab_isa::LscPort::{Global, Shared};
use genlab_isa::LscShape::{Channels, Transposed, Vector};
use genlab_isa::LscSurface::{Bindless, Flat, IndirectTable, Table};
use genlab_isa::{
    Arf, AtomicOp, Destination, Device, Distance, DistancePipe, Envelope, Instruction, Lsc, LscElement, LscSurface,
    Message, Opcode, PayloadContent, PayloadEntry, Source, Token, TokenMode, Type, encode,
};
use genlab_semantics::Buffer;
use genlab_simulator::{Cause, Stall};

use crate::harness::{LANE, OFFSET, OUT, Test, dword, op, per_lane, set, to, ud};

const ADDRESSES: u8 = 40;
const INPUT: Lsc = Lsc::new(Global, Load, Table(1), Vector(1), 16);

/// A step of a kernel. A message has its addresses in [`ADDRESSES`], and its data and response in [`OUT`].
#[derive(Clone, Copy)]
enum Step {
    Run(Instruction),
    Send(Lsc),
}

use Step::{Run, Send};

/// One SIMD16 thread, whose second buffer holds the bytes 0 to 255. Each instruction waits for all before it.
fn test(device: &str, steps: &[Step]) -> Test {
    let device = Device::builtin(device).unwrap();
    let target = device.target;
    let message = |message: Lsc, addresses| {
        let envelope = message.envelope(target.grf_bytes);
        let [response, data] = [envelope.response_length, envelope.second_length].map(|grfs| (grfs > 0).then_some(OUT));
        Instruction { no_mask: message.lanes == 1, ..target.send(message.lanes, envelope, response, addresses, data) }
    };
    let mut code = vec![op(Opcode::Shl, OFFSET, ud(LANE), Source::ud(2))];
    code.extend(steps.iter().map(|&step| match step {
        Run(instruction) => instruction,
        Send(lsc) => message(lsc, ADDRESSES),
    }));
    code.push(message(Lsc::new(Global, Store, Table(0), Vector(1), 16), OFFSET));
    code.push(Instruction::mov(8, to(127), ud(0)).no_mask());
    code.push(target.send(8, Envelope::new(Message::EndOfThread, 1, 0), None, 127, None).no_mask());
    let in_order = code.into_iter().flat_map(|mut it| {
        let mut waits = [Instruction::new(Opcode::SyncNop, 1).no_mask(); 2];
        waits[0].swsb.distance = Some(Distance { pipe: DistancePipe::All, back: 1 });
        waits[1].swsb.token = Some(Token { id: 0, mode: TokenMode::Destination });
        it.swsb.token = (it.send.is_some() && !it.ends_thread()).then_some(Token { id: 0, mode: TokenMode::Take });
        waits.into_iter().chain([it])
    });
    let mut test = Test::bare(&[]).buffer(Buffer::from((0..=255).collect::<Vec<u8>>()));
    test.kernel.code = encode(&in_order.collect::<Vec<_>>(), target).unwrap();
    let lanes = PayloadContent::Bytes((0..16u32).flat_map(u32::to_le_bytes).collect());
    test.kernel.payload = vec![PayloadEntry { at: u32::from(LANE) * target.grf_bytes as u32, content: lanes }];
    Test { device, ..test }
}

/// The address `first + step * lane`.
fn addresses(first: u32, step: u16) -> [Step; 2] {
    [
        op(Opcode::Mul, ADDRESSES, ud(LANE), Source::uw(step)),
        op(Opcode::Add, ADDRESSES, ud(ADDRESSES), Source::ud(first)),
    ]
    .map(Run)
}

fn set_a0(dword: u8, opcode: Opcode, sources: &[Source]) -> Step {
    Run(Instruction::alu(opcode, 1, Destination::arf(Arf::Address, dword, Type::UD), sources).no_mask())
}

/// The `count` bytes of the input from `address` on.
fn bytes(address: u32, count: u32) -> u32 {
    (0..count).filter(|byte| address + byte < 256).map(|byte| (address + byte) << (8 * byte)).sum()
}

#[test]
fn loads_take_any_element_alignment_and_surface() {
    for device in ["xe-hpg", "xe2"] {
        let load = |first, step, message| {
            let surfaces = [set_a0(0, Opcode::Mov, &[Source::ud(64)]), set_a0(1, Opcode::Mov, &[Source::ud(1 << 24)])];
            test(device, &[&addresses(first, step)[..], &surfaces, &[Send(message)]].concat()).output()
        };
        for surface in [Table(1), Bindless(0), IndirectTable(1)] {
            assert_eq!(load(200, 4, Lsc { surface, ..INPUT }), per_lane(|lane| bytes(200 + 4 * lane, 4)));
        }
        assert_eq!(load(240, 1, INPUT), per_lane(|lane| bytes(240 + lane, 4)));
        assert_eq!(load(0, 3, Lsc { element: LscElement::D8U32, ..INPUT }), per_lane(|lane| 3 * lane));
        assert_eq!(load(2, 6, Lsc { element: LscElement::D16U32, ..INPUT }), per_lane(|lane| bytes(2 + 6 * lane, 2)));
        assert_eq!(load(0, 4, Lsc { shape: Channels(0b1100), ..INPUT }), per_lane(|lane| bytes(8 + 4 * lane, 4)));
        assert_eq!(
            load(12, 0, Lsc { shape: Transposed(16), lanes: 1, ..INPUT }),
            per_lane(|lane| bytes(12 + 4 * lane, 4))
        );
    }
    let offset = [&addresses(64, 4)[..], &[Send(Lsc { offset: -8, ..INPUT })]].concat();
    assert_eq!(test("xe2", &offset).output(), per_lane(|lane| bytes(56 + 4 * lane, 4)));
}

#[test]
fn atomics_take_the_lanes_in_order() {
    let add = Lsc::new(Shared, Atomic { op: AtomicOp::Add, returns: true }, Flat, Vector(1), 16);
    for device in ["xe-hpg", "xe2"] {
        let steps = [&addresses(8, 0)[..], &[Run(set(OUT, Source::ud(3))), Send(add)]].concat();
        assert_eq!(test(device, &steps).output(), per_lane(|lane| 3 * lane));
    }
}

#[test]
fn scratch_is_found_only_by_its_state_in_a0() {
    let [spill, fill] = [Store, Load].map(|op| Lsc::new(Global, op, LscSurface::SPILLS, Vector(1), 16));
    let round_trip = |device, shift, fill| {
        let state = [
            set_a0(2, Opcode::And, &[Source::scalar(0, 5, Type::UD), Source::ud(!0x3ff)]),
            set_a0(2, Opcode::Shr, &[Source::arf(Arf::Address, 2, Type::UD), Source::ud(shift)]),
        ];
        let moves = [Run(set(OUT, ud(LANE))), Send(spill), Run(dword(OUT, 3, 99)), Send(fill)];
        test(device, &[&state[..], &addresses(128, 4), &moves].concat())
    };
    for device in ["xe-hpg", "xe2"] {
        for fill in [fill, Lsc { shape: Transposed(16), lanes: 1, ..fill }] {
            assert_eq!(round_trip(device, 4, fill).output(), per_lane(|lane| lane));
        }
        assert!(matches!(round_trip(device, 0, fill).cause(), Cause::Illegal(_)));
    }
}

#[test]
fn a_second_load_hits_in_l1_unless_its_policy_passes_that_by() {
    let latency = Device::builtin("xe2").unwrap().latency;
    let waited = |loads: &[Step]| test("xe2", &[&addresses(0, 4), loads].concat()).stats().stalls[Stall::Memory];
    for (cache, expected) in [(0, latency.l1.unwrap()), (Lsc::COHERENT, latency.l3)] {
        // One cycle of the wait goes to issuing a `sync`.
        let second = waited(&[Send(INPUT), Send(Lsc { cache, ..INPUT })]) - waited(&[Send(INPUT)]);
        assert_eq!(second + 1, u64::from(expected));
    }
}
