//! Microbenchmarks of what came after Gen9: annotations, pipes, fused pairs and L1.

use std::num::NonZeroU32;

use genlab_isa::Opcode::*;
use genlab_isa::TokenMode::{Destination as Written, Source as Read, Take};
use genlab_isa::{
    Condition, Destination, Device, Distance, DistancePipe, Envelope, Instruction, Message, Opcode, Source, Swsb,
    Token, TokenMode, Type, XE_LP, encode,
};
use genlab_semantics::Buffer;
use genlab_simulator::{Stall, Stats};

use crate::harness::{Test, compare, to, ud, when};

fn after(pipe: DistancePipe, back: u8, it: Instruction) -> Instruction {
    Instruction { swsb: Swsb { distance: Some(Distance { pipe, back }), ..it.swsb }, ..it }
}

fn with(id: u8, mode: TokenMode, it: Instruction) -> Instruction {
    Instruction { swsb: Swsb { token: Some(Token { id, mode }), ..it.swsb }, ..it }
}

/// On eight lanes, from registers that nothing writes.
fn add(ty: Type, dst: usize) -> Instruction {
    let sources = [20, 23].map(|reg| Source::grf(reg, ty));
    Instruction::alu(Add, 8, Destination::grf(40 + (dst % 40) as u8, ty), &sources)
}

fn sync(opcode: Opcode) -> Instruction {
    Instruction::sync(opcode, None)
}

fn spill(offset: u16, reg: u8) -> Instruction {
    let message = Message::ScratchWrite { offset, grfs: 2, dword_mode: true };
    XE_LP.send(16, Envelope::new(message, 1, 2), None, 0, Some(reg))
}

fn fill(reg: u8, offset: u16) -> Instruction {
    XE_LP.send(16, Envelope::new(Message::ScratchRead { offset, grfs: 2, dword_mode: true }, 1, 0), Some(reg), 0, None)
}

/// So many SIMD16 threads of one workgroup, on two EUs.
fn on(name: &str, threads: u32, code: &[Instruction]) -> Test {
    let mut test = Test::bare(&[]).invocations(16 * threads).buffer(Buffer::zeroed(64));
    test.device = Device::builtin(name).unwrap();
    (test.device.eus_per_subslice, test.device.max_threads_per_workgroup) = (2, 14);
    let target = test.device.target;
    let mut end = vec![
        Instruction::mov(8, to(127), ud(0)).no_mask(),
        target.send(8, Envelope::new(Message::EndOfThread, 1, 0), None, 127, None).no_mask().end_of_thread(),
    ];
    if let Some(scoreboard) = target.scoreboard {
        let all = if scoreboard.pipes.len() == 1 { DistancePipe::Implied } else { DistancePipe::All };
        end = vec![sync(SyncAllWr), end[0], after(all, 1, end[1])];
    }
    test.kernel.code = encode(&[code, &end].concat(), target).unwrap();
    test.options.poison = false;
    test
}

/// The cycles that each further instruction adds.
fn marginal(name: &str, threads: u32, make: impl Fn(usize) -> Instruction) -> f64 {
    let cycles = |count| on(name, threads, &(0..count).map(&make).collect::<Vec<_>>()).stats().cycles as f64;
    ((cycles(400) - cycles(200)) / 200.0 * 10.0).round() / 10.0
}

/// What the instruction at `index` waits for, which must be one thing at most.
fn wait(stats: &Stats, index: usize) -> Option<(Stall, u64)> {
    let stalls = stats.instructions[index].stalls;
    let causes: Vec<_> = Stall::ALL.into_iter().filter(|&cause| stalls[cause] > 0).collect();
    assert!(causes.len() <= 1, "{stalls:?}");
    causes.first().map(|&cause| (cause, stalls[cause]))
}

#[test]
fn a_thread_waits_for_its_distances_whether_it_needs_to_or_not() {
    use DistancePipe::{All, Float, Implied, Integer};
    assert_eq!(marginal("xe-lp", 1, |index| add(Type::F, index)), 1.0);
    for (back, cycles) in [(1, 10.0), (2, 5.0), (5, 2.0)] {
        assert_eq!(marginal("xe-lp", 1, |index| after(Implied, back, add(Type::F, index))), cycles);
    }
    // A pipe counts only its own instructions.
    for (pipe, back, cycles) in [(Float, 1, 7), (Integer, 1, 9), (Integer, 2, 8), (All, 2, 8), (Float, 2, 0)] {
        let code = [add(Type::F, 0), add(Type::D, 1), add(Type::D, 2), after(pipe, back, add(Type::F, 3))];
        let expected = (cycles > 0).then_some((Stall::Dependence, cycles));
        assert_eq!(wait(&on("xe-hpg", 1, &code).stats(), 3), expected, "{pipe:?}@{back}");
    }
}

#[test]
fn a_token_is_waited_for_when_it_is_named_or_taken_again() {
    let latency = Device::builtin("xe-lp").unwrap().latency;
    let (hit, release) = (u64::from(latency.l1.unwrap()), u64::from(latency.payload_release));
    let last = |code: &[Instruction]| {
        let code = [&[with(9, Take, spill(0, 20)), sync(SyncAllWr)], code].concat();
        wait(&on("xe-lp", 1, &code).stats(), code.len() - 1)
    };
    let (filled, spilled) = (with(0, Take, fill(30, 0)), with(0, Take, spill(2, 20)));
    assert_eq!(last(&[filled, with(0, Written, add(Type::F, 0))]), Some((Stall::Scratch, hit)));
    assert_eq!(last(&[filled, sync(SyncAllWr)]), Some((Stall::Scratch, hit)));
    assert_eq!(last(&[filled, with(0, Read, sync(SyncNop))]), Some((Stall::FalseDependence, release)));
    assert_eq!(last(&[filled, with(1, Take, fill(32, 0))]), None);
    assert_eq!(last(&[filled, with(0, Take, fill(32, 0))]), Some((Stall::FalseDependence, hit)));
    assert_eq!(last(&[filled, with(0, Take, spill(4, 30))]), Some((Stall::Scratch, hit)));
    assert_eq!(last(&[spilled, with(0, Take, fill(32, 0))]), Some((Stall::FalseDependence, release)));
    let sine = Instruction::alu(MathSin, 8, Destination::grf(30, Type::F), &[Source::grf(20, Type::F)]);
    assert_eq!(last(&[with(0, Take, sine), with(0, Written, add(Type::F, 0))]), Some((Stall::Dependence, 15)));
}

#[test]
fn floats_and_integers_share_units_or_not_by_device() {
    // Four threads on each EU.
    for (name, floats, integers, mixed) in
        [("gen11", 4.0, 8.0, 4.0), ("xe-lp", 4.0, 4.0, 4.0), ("xe-hpg", 4.0, 4.0, 2.0)]
    {
        let cycles = |types: [Type; 2]| marginal(name, 8, |index| add(types[index % 2], index));
        let found = [[Type::F; 2], [Type::D; 2], [Type::F, Type::D]].map(cycles);
        let is_near = |(found, expected): (&f64, f64)| (found / expected - 1.0).abs() < 0.2;
        assert!(found.iter().zip([floats, integers, mixed]).all(is_near), "{name}: {found:?}");
    }
}

/// Thread 0 runs `first` and every other thread `second`.
fn either(threads: u32, first: &[Instruction], second: &[Instruction]) -> Test {
    let (middle, end) = (3 + first.len() as u32, 3 + (first.len() + second.len()) as u32);
    let not_first = compare(Source::scalar(1, 0, Type::UD), Condition::Ne, Source::ud(0));
    let jump = |target| Instruction::branch(Jmpi, 1, target, 0);
    on("xe-lp", threads, &[&[not_first, when(jump(middle))], first, &[jump(end)], second].concat())
}

#[test]
fn a_fused_pair_issues_the_paths_of_both_threads_and_sends_only_their_own_messages() {
    let (first, second) = ([add(Type::F, 0), with(0, Take, spill(0, 20))], [add(Type::F, 1)]);
    for (threads, fused, expected) in
        [(2, false, [1, 1]), (2, true, [2, 2]), (3, true, [2, 3]), (4, true, [2, 4]), (1, true, [1, 0])]
    {
        let mut test = either(threads, &first, &second);
        test.device.execution.fused = fused;
        let stats = test.stats();
        assert_eq!([2, 5].map(|index| stats.instructions[index].executions), expected, "{threads} threads");
    }
    let arm: Vec<_> = (0..100).map(|index| add(Type::F, index)).collect();
    let [apart, fused] = [false, true].map(|fused| {
        let mut test = either(2, &arm, &arm);
        test.device.execution.fused = fused;
        test.stats().cycles
    });
    assert!((90..110).contains(&(fused - apart)), "{apart} and {fused}");
}

#[test]
fn a_pair_whose_threads_reach_a_barrier_in_different_places_goes_on() {
    let signal = XE_LP.send(8, Envelope::new(Message::Barrier, 1, 0), None, 0, None).no_mask();
    let barrier = [with(0, Take, signal), sync(SyncBar)];
    let stats = either(5, &barrier, &barrier).stats();
    assert_eq!(stats.instructions.last().unwrap().executions, 5);
    assert!(stats.stalls[Stall::Barrier] >= 5 * 30);
}

#[test]
fn workgroups_of_one_thread_are_paired_and_each_is_counted_once() {
    let code: Vec<_> = (0..100).map(|index| add(Type::F, index)).collect();
    for (groups, repeats) in [(7, None), (7, NonZeroU32::new(3)), (1, NonZeroU32::new(1))] {
        let mut test = on("xe-lp", 1, &code);
        (test.workload.groups, test.options.repeats) = ([groups, 1, 1], repeats);
        let (stats, threads) = (test.stats(), u64::from(groups * repeats.map_or(1, NonZeroU32::get)));
        assert_eq!(stats.instructions[0].executions, threads);
        // Both EUs are busy all the time.
        assert!((50 * threads..70 * threads).contains(&stats.cycles), "{} for {threads}", stats.cycles);
    }
}

#[test]
fn fills_hit_in_l1_while_the_spills_fit() {
    const SLOTS: u16 = 64;
    let waited = |l1_bytes, l1_writes_through| {
        let spills = (0..SLOTS).map(|slot| with(0, Take, spill(2 * slot, 20)));
        let fills = (0..SLOTS).flat_map(|slot| [with(0, Take, fill(30, 2 * slot)), with(0, Written, sync(SyncNop))]);
        let mut test = on("xe-lp", 1, &spills.chain(fills).collect::<Vec<_>>());
        test.kernel.scratch_bytes = 4096;
        (test.device.cache.l1_bytes, test.device.cache.l1_writes_through) = (l1_bytes, l1_writes_through);
        test.stats().stalls[Stall::Scratch] / u64::from(SLOTS)
    };
    let latency = Device::builtin("xe-lp").unwrap().latency;
    let (l1, l3) = (u64::from(latency.l1.unwrap()), u64::from(latency.l3));
    for writes_through in [false, true] {
        assert_eq!([65536, 1024, 0].map(|bytes| waited(bytes, writes_through)), [l1, l3, l3]);
    }
}
