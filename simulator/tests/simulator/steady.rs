//! Repeats in a steady state, against what each further workgroup adds to a long dispatch.

use std::num::NonZeroU32;

use genlab_isa::Opcode::{Add, Shl};
use genlab_isa::{Instruction, Source, Type};
use genlab_semantics::Buffer;
use genlab_simulator::{Cause, Stats};

use crate::harness::*;

/// Each workgroup of one thread has a line of surface 1 at [`OFFSET`]. The caches are small, so that they soon fill.
fn streaming(groups: u32, body: &[Instruction]) -> Test {
    let address = [
        op(Shl, OFFSET, Source::scalar(0, 1, Type::UD), Source::ud(6)),
        op(Shl, 8, ud(LANE), Source::ud(2)),
        op(Add, OFFSET, ud(OFFSET), ud(8)),
    ];
    let mut test = Test::bare(&[&address, body].concat()).buffer(Buffer::zeroed(64 * groups as usize));
    (test.device.cache.l3_bytes, test.device.cache.llc_bytes) = (3 << 12, 3 << 13);
    test.workload.groups = [groups, 1, 1];
    test
}

fn repeated(mut test: Test, repeats: u32) -> Test {
    test.options.repeats = NonZeroU32::new(repeats);
    test
}

fn per_group(stats: &Stats) -> f64 {
    16.0 * stats.cycles as f64 / stats.invocations as f64
}

#[test]
fn a_few_repeated_workgroups_cost_what_they_do_in_a_long_dispatch() {
    let user = op(Add, 30, ud(OUT), ud(OUT));
    // Bound by the latency of DRAM, by write-backs, and by a line that all workgroups read.
    for body in [&[load(1, OUT, OFFSET), user][..], &[store(1, OFFSET, LANE)], &[load(1, OUT, 8), user]] {
        let cycles = |groups| streaming(groups, body).stats().cycles as f64;
        let marginal = (cycles(2240) - cycles(1120)) / 1120.0;
        let steady = per_group(&repeated(streaming(7, body), 32).stats());
        assert!((steady / marginal - 1.0).abs() < 0.05, "{steady} against {marginal} for {body:?}");
    }
}

#[test]
fn repeats_change_no_output_and_count_only_their_own_threads() {
    let body =
        [load(1, OUT, OFFSET), op(Add, OUT, ud(OUT), ud(LANE)), spill(0, OUT), fill(30, 0), store(1, OFFSET, 30)];
    let [once, often] = [0, 5].map(|repeats| repeated(streaming(3, &body), repeats).run().unwrap());
    assert_eq!(once.resources, often.resources);
    let counts = |it: &Stats| [it.invocations, it.executed_instructions, it.executed_spills, it.executed_fills];
    assert_eq!(counts(&often.stats), counts(&once.stats).map(|count| 5 * count));
}

#[test]
fn more_threads_hide_more_latency() {
    let cost = |threads_per_eu| {
        let mut test = repeated(streaming(7, &[load(1, OUT, 8), op(Add, 30, ud(OUT), ud(OUT))]), 64);
        (test.device.threads_per_eu, test.device.max_threads_per_workgroup) = (threads_per_eu, 8);
        per_group(&test.stats())
    };
    assert!((cost(2) / cost(4) - 2.0).abs() < 0.1, "{} against {}", cost(2), cost(4));
}

#[test]
fn too_many_repeats_are_refused_at_once() {
    assert_eq!(repeated(streaming(7, &[]), u32::MAX).cause(), Cause::RepeatLimit(u32::MAX.into()));
}
