//! Poison, and every other way in which a run ends early.

use genlab_isa::Condition::{Eq, Lt};
use genlab_isa::Opcode::*;
use genlab_isa::{Descriptor, Destination, Flag, GEN9, Instruction, Message, SendFields, Simd, Source, Type};
use genlab_semantics::Binding;
use genlab_simulator::Cause;

use crate::harness::*;

/// A register that nothing writes.
const UNWRITTEN: u8 = 50;

fn poisoned(code: &[Instruction]) -> (&'static str, u32) {
    match Test::new(code).cause() {
        Cause::Poison { what, lane } => (what, lane),
        other => panic!("{other}"),
    }
}

fn first_five() -> Instruction {
    compare(ud(LANE), Lt, Source::ud(5))
}

#[test]
fn poison_faults_where_it_is_observed() {
    let tainted = op(Mul, 20, ud(UNWRITTEN), Source::ud(0));
    assert_eq!(poisoned(&[tainted, set(OUT, ud(20))]), ("stored data", 0));
    assert_eq!(poisoned(&[tainted, load(0, OUT, 20)]), ("an address", 0));
    let branch = [compare(ud(UNWRITTEN), Eq, ud(LANE)), when(Instruction::branch(If, 16, 2, 2))];
    assert_eq!(poisoned(&branch), ("a branch's condition", 0));
    assert_eq!(poisoned(&[when(load(0, OUT, OFFSET))]), ("a message's predicate", 0));
    assert_eq!(poisoned(&[set(OUT, ud(LANE)), when(set(OUT, ud(OFFSET)))]), ("stored data", 0));
    assert_eq!(poisoned(&[first_five(), when(set(OUT, ud(LANE)))]), ("stored data", 5));
    assert_eq!(poisoned(&[first_five(), when(load(0, OUT, OFFSET))]), ("stored data", 5));
    let low_words = Instruction::mov(16, Destination::strided(OUT, 0, Type::UW, 2), ud(LANE));
    assert_eq!(poisoned(&[low_words]), ("stored data", 0));
}

#[test]
fn poison_passes_through_scratch() {
    assert_eq!(poisoned(&[spill(0, UNWRITTEN), fill(OUT, 0)]), ("stored data", 0));
    assert_eq!(poisoned(&[first_five(), when(spill(0, LANE)), fill(OUT, 0)]), ("stored data", 5));
    assert_eq!(poisoned(&[spill(0, LANE), fill(OUT, 1)]), ("stored data", 8));
}

#[test]
fn poison_that_cannot_matter_is_harmless() {
    let pick = when(op(Sel, OUT, ud(LANE), ud(UNWRITTEN)));
    assert_eq!(poisoned(&[first_five(), pick]), ("stored data", 5));
    assert_eq!(Test::new(&[first_five(), pick]).invocations(5).output()[..5], [0, 1, 2, 3, 4]);
    let masked = op(And, OUT, Source::flag(Flag::F0_0, Type::UW), Source::ud(0x1f));
    assert_eq!(Test::new(&[first_five(), masked]).invocations(5).output()[..5], [0x1f; 5]);
    let mut lenient = Test::new(&[op(Add, OUT, ud(UNWRITTEN), ud(LANE))]);
    lenient.options.poison = false;
    assert_eq!(lenient.output(), per_lane(|lane| lane));
}

#[test]
fn registers_and_scratch_do_not_survive_into_the_next_workgroup() {
    for (write, read) in [(set(20, ud(LANE)), set(OUT, ud(20))), (spill(0, LANE), fill(OUT, 0))] {
        let first_group = compare(Source::scalar(0, 1, Type::UD), Eq, Source::ud(0));
        let mut test = Test::new(&[first_group, when(write), read]);
        test.workload.groups = [2, 1, 1];
        let fault = test.run().unwrap_err();
        assert_eq!((fault.workgroup, fault.thread), (Some([1, 0, 0]), Some(0)));
    }
}

#[test]
fn an_overwritten_r0_is_noticed() {
    let clobber = Instruction::mov(8, to(0), ud(LANE)).no_mask();
    for (user, dword) in [(spill(0, LANE), 3), (barrier()[0], 2), (Instruction::nop(), 0)] {
        assert!(matches!(Test::bare(&[clobber, user]).cause(), Cause::Header { dword: found, .. } if found == dword));
    }
}

#[test]
fn an_endless_loop_reaches_the_limit() {
    let mut test = Test::bare(&[Instruction::nop(), Instruction::branch(While, 16, 0, 0)]);
    test.options.instruction_limit = 1000;
    let fault = test.run().unwrap_err();
    assert!(fault.is_limit());
    assert!(fault.to_string().starts_with("at code byte 0, thread 0 of workgroup 0,0,0: the limit of 1000"), "{fault}");
    test.options.instruction_limit = u64::MAX;
    let unlimited = genlab_simulator::simulate(&test.kernel, &test.workload, &test.device, &test.options);
    assert_eq!(unlimited.unwrap_err().cause, Cause::TraceLimit);
}

#[test]
fn a_threads_own_limit_counts_across_barriers_and_starts_again_for_each_thread() {
    let [signal, wait] = barrier();
    let mut test = Test::bare(&[signal, wait, signal, wait]).invocations(32);
    test.workload.groups = [3, 1, 1];
    test.options.thread_limit = 6;
    assert_eq!(test.stats().executed_instructions, 3 * 2 * 6);
    test.options.thread_limit = 5;
    let fault = test.run().unwrap_err();
    assert!(fault.cause == Cause::ThreadLimit(5) && fault.is_limit(), "{fault}");
}

#[test]
fn barriers_that_cannot_fill() {
    let [signal, wait] = barrier();
    let second_thread = compare(Source::scalar(1, 0, Type::UD), Eq, Source::ud(1));
    let skipped = [second_thread, when(Instruction::branch(Jmpi, 1, 4, 0)), signal, wait];
    for code in [&skipped[..], &[wait], &[signal, signal]] {
        let fault = Test::bare(code).invocations(32).run().unwrap_err();
        assert!(matches!(fault.cause, Cause::Barrier(_)) && !fault.is_limit(), "{fault}");
    }
}

#[test]
fn bad_code_names_its_address() {
    let start = set(20, ud(LANE));
    let address = genlab_isa::encode(&[start], &GEN9).unwrap().len() as u32;
    let cause = |bad: Instruction| {
        let fault = Test::bare(&[start, bad]).run().unwrap_err();
        assert_eq!(fault.address, Some(address), "{fault}");
        fault.cause
    };
    let good = load(0, OUT, 20);
    let described = |bits| Instruction {
        send: good.send.map(|send| SendFields { descriptor: Descriptor::Immediate(bits), ..send }),
        ..good
    };
    assert!(matches!(cause(Instruction::new(Illegal, 1)), Cause::Illegal(_)));
    assert!(matches!(cause(set(127, ud(LANE))), Cause::Illegal(_)));
    assert!(matches!(cause(load(0, 127, 20)), Cause::Illegal(_)));
    assert!(matches!(cause(Instruction::branch(Endif, 8, 2, 0)), Cause::Illegal(_)));
    assert!(matches!(cause(described(0x0427_de00)), Cause::UnknownMessage(_)));
    assert!(matches!(cause(described(0x0220_5e00)), Cause::Illegal(_)));
    assert!(matches!(cause(op(Cmpn, OUT, ud(20), ud(20))), Cause::Unsupported(_)));
    assert_eq!(cause(spill(31, 20)), Cause::ScratchRange { offset: 1024, size: 1024 });
    assert_eq!(cause(load(7, OUT, 20)), Cause::Surface(7));
    let far = send(Message::A64UntypedRead { simd: Simd::X8, components: 1 }, Some(OUT), (20, 2), None);
    assert_eq!(cause(far), Cause::Unmapped(1 << 32));
}

#[test]
fn code_must_end_with_every_lane() {
    let mut test = Test::bare(&[]);
    test.kernel.code = genlab_isa::encode(&[Instruction::nop()], &GEN9).unwrap();
    assert_eq!(test.cause(), Cause::EndOfCode);
    test.kernel.code.pop();
    assert!(matches!(test.cause(), Cause::Illegal(_)));
    let nop = Instruction::nop();
    let stranded = [first_five(), when(Instruction::branch(If, 16, 3, 3)), Instruction::branch(Jmpi, 1, 4, 0), nop];
    assert_eq!(Test::bare(&stranded).cause(), Cause::ParkedLanes(0xffe0));
}

#[test]
fn dispatches_that_cannot_start() {
    assert!(matches!(Test::bare(&[]).invocations(57 * 16).cause(), Cause::Setup(_)));
    assert!(matches!(Test::bare(&[]).preset(127, [0; 9]).cause(), Cause::Setup(_)));
    let mut test = Test::new(&[set(OUT, ud(LANE))]);
    test.workload.resources.buffers.clear();
    assert_eq!(test.cause(), Cause::Unbound { kind: "buffer", binding: Binding::new(0, 0) });
    test.device.rate.samples_per_cycle = 0;
    assert!(matches!(test.cause(), Cause::Setup(_)));
}
