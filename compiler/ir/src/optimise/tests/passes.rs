//! What the passes make of small shaders. `cargo insta review` refreshes the expected text.

use insta::assert_snapshot;

use super::parse;
use crate::optimise::edit::each_node;
use crate::optimise::{promote, renumber};
use crate::{Node, OptimiseOptions, Shader, optimise, verify};

/// The statements of a shader with one writable buffer, after `passes`.
fn after(passes: impl FnOnce(&mut Shader), text: &str) -> String {
    let mut shader = parse(&format!("buffer0; {text}"));
    passes(&mut shader);
    verify(&shader).unwrap();
    renumber::run(&mut shader);
    let is_declaration = |line: &&str| ["compute", "buffer", "shared"].iter().any(|word| line.starts_with(word));
    shader.to_string().lines().skip_while(is_declaration).collect::<Vec<_>>().join("\n")
}

fn optimised(text: &str) -> String {
    after(|shader| optimise(shader, &OptimiseOptions::default()), text)
}

#[test]
fn variables_become_parameters_and_results_only_where_live() {
    let text = "var0 1; var1 2; %n = local_index
        loop {
            %i = load var0 0; %done = uge %i, %n
            if %done { break }
            store var1 0, %i; %t = load var1 0; %next = iadd %t, 1
            store var0 0, %next; store var1 7, %t
            continue
        }
        %last = load var1 1; store buffer0 0, %last";
    assert_snapshot!(after(|shader| assert!(promote::run(shader)), text), @"
    %0 = local_index
    %5 = loop (%1 = 0, %2 = 0) {
      %3 = uge %1, %0
      if %3 { break %2 }
      %4 = iadd %1, 1
      continue %4, %1
    }
    store buffer0 0, %5
    ");
}

#[test]
fn small_arrays_become_selects_and_large_ones_forward_their_stores() {
    let text = "var0 3; var1 40; %i = load buffer0 0
        store var0 0, 5; store var0 2, 7; %a = load var0 %i
        store var1 %i, %a; %b = load var1 %i; %c = load var1 3
        store buffer0 0, %b, %c";
    assert_snapshot!(optimised(text), @"
    var0 40
    %0 = load buffer0 0
    %1 = ieq %0, 1
    %2 = select %1, 0, 7
    %3 = ieq %0, 0
    %4 = select %3, 5, %2
    store var0 %0, %4
    %5 = load var0 3
    store buffer0 0, %4, %5
    ");
}

#[test]
fn conditions_are_known_in_their_arms_and_after_an_exit() {
    let text = "%x = load buffer0 0
        loop no_unroll {
            %y = atomic.add buffer0 4, %x; %big = uge %y, 16
            if %big { if %big { store buffer0 8, 1 } else { store buffer0 8, 2 }; break }
            %clamped = umin %y, 15; store buffer0 8, %clamped
            continue
        }";
    assert_snapshot!(optimised(text), @"
    %0 = load buffer0 0
    loop no_unroll {
      %1 = atomic.add buffer0 4, %0
      %2 = uge %1, 16
      if %2 {
        store buffer0 8, 1
        break
      }
      store buffer0 8, %1
      continue
    }
    ");
}

#[test]
fn the_local_index_is_below_the_workgroup_size() {
    let text = "%i = local_index; %x = urem %i, 32; %y = udiv %i, 32; store buffer0 0, %x, %y";
    assert_snapshot!(optimised(text), @"
    %0 = local_index
    store buffer0 0, %0, 0
    ");
}

#[test]
fn loads_are_reused_until_their_memory_may_change() {
    let text = "buffer1 readonly; buffer2; shared 4
        %a = load buffer0 0; %r = load buffer1 0
        store shared 0, %a
        %b = load buffer0 0
        store buffer2 0, %b
        %c = load buffer0 0
        barrier
        %d = load buffer0 0; %s = load buffer1 0
        store buffer2 16, %c, %d, %r, %s";
    assert_snapshot!(optimised(text), @"
    %0 = load buffer0 0
    %1 = load buffer1 0
    store shared 0, %0
    store buffer2 0, %0
    %2 = load buffer0 0
    barrier
    %3 = load buffer0 0
    store buffer2 16, %2, %3, %1, %1
    ");
}

#[test]
fn dead_cycles_loops_and_parts_of_results_go() {
    let text = "%n = local_index; %a, %b, %c, %d = load buffer0 %n
        %kept, %unused = loop (%i = 0, %sum = 0) {
            %old = atomic.add buffer0 0, %b; %done = uge %i, %n
            if %done { break %i, %sum }
            %next = iadd %i, %c; %more = iadd %sum, %old
            continue %next, %more
        }
        loop (%j = 0) { %end = uge %j, %n; if %end { break }; %k = iadd %j, 1; continue %k }
        store buffer0 4, %kept";
    assert_snapshot!(optimised(text), @"
    %0 = local_index
    %1 = iadd %0, 4
    %2, %3 = load buffer0 %1
    %7 = loop (%4 = 0) {
      atomic.add buffer0 0, %2
      %5 = uge %4, %0
      if %5 { break %4 }
      %6 = iadd %4, %3
      continue %6
    }
    store buffer0 4, %7
    ");
}

#[test]
fn early_returns_become_nested_ifs() {
    let text = "%x = local_index; %p = ieq %x, 1; %q = ieq %x, 2
        loop {
            if %p { break }
            store buffer0 0, 1
            if %q { store buffer0 4, 2; break }
            store buffer0 8, 3
            break
        }";
    assert_snapshot!(optimised(text), @"
    %0 = local_index
    %1 = ieq %0, 2
    %2 = ine %0, 1
    if %2 {
      store buffer0 0, 1
      if %1 {
        store buffer0 4, 2
      } else {
        store buffer0 8, 3
      }
    }
    ");
}

#[test]
fn exit_flags_are_threaded_and_continues_gathered() {
    let text = "loop (%i = 0) {
            %x = load buffer0 %i; %next = iadd %i, 4; %p = ieq %x, 1; %q = ieq %x, 2; %r = ieq %x, 3
            %stop = loop {
                if %p { store buffer0 0, 1; break true }
                store buffer0 4, 2
                if %q { break false }
                store buffer0 8, 3
                break false
            }
            if %stop { break }
            if %r { continue %next }
            store buffer0 12, 4
            continue %next
        }";
    assert_snapshot!(optimised(text), @"
    loop (%0 = 0) {
      %1 = load buffer0 %0
      %2 = iadd %0, 4
      %3 = ieq %1, 1
      if %3 {
        store buffer0 0, 1
        break
      }
      store buffer0 4, 2
      %4 = ine %1, 2
      if %4 {
        store buffer0 8, 3
      }
      %5 = ine %1, 3
      if %5 {
        store buffer0 12, 4
      }
      continue %2
    }
    ");
}

#[test]
fn a_loop_tested_at_its_end_breaks_from_the_first_arm() {
    let text =
        "loop { %x = atomic.add buffer0 0, 1; %again = ult %x, 9; if %again { continue } else { break }; break }";
    assert_snapshot!(optimised(text), @"
    loop {
      %0 = atomic.add buffer0 0, 1
      %1 = uge %0, 9
      if %1 { break }
      continue
    }
    ");
}

#[test]
fn cheap_arms_become_selects_and_nested_tests_one_test() {
    let text = "%x = local_index; %p = ult %x, 9
        %y = if %p { %t = imul %x, %x; yield %t } else { yield 3 }
        if %p { %q = ine %y, 4; if %q { store buffer0 0, %y } }";
    assert_snapshot!(optimised(text), @"
    %0 = local_index
    %1 = ult %0, 9
    %2 = imul %0, %0
    %3 = select %1, %2, 3
    %4 = ine %3, 4
    %5 = and %1, %4
    if %5 {
      store buffer0 0, %3
    }
    ");
}

#[test]
fn ifs_on_one_condition_are_joined() {
    let text = "%x = local_index; %p = ult %x, 9
        %y = if %p { %t = load buffer0 0; yield %t } else { yield 3 }
        if %p { store buffer0 4, %y } else { store buffer0 8, %y }";
    assert_snapshot!(optimised(text), @"
    %0 = local_index
    %1 = ult %0, 9
    if %1 {
      %2 = load buffer0 0
      store buffer0 4, %2
    } else {
      store buffer0 8, 3
    }
    ");
}

#[test]
fn a_counted_loop_is_unrolled_with_its_other_exit() {
    let text = "%found = loop (%i = 0) {
            %more = slt %i, 2
            if %more {} else { break -1 }
            %at = shl %i, 2; %x = load buffer0 %at; %hit = ieq %x, 7
            if %hit { break %i }
            %next = iadd %i, 1
            continue %next
        }
        store buffer0 0, %found";
    assert_snapshot!(optimised(text), @"
    %0 = load buffer0 0
    %1 = ine %0, 7
    %5 = if %1 {
      %2 = load buffer0 4
      %3 = ieq %2, 7
      %4 = select %3, 1, -1
      yield %4
    } else { yield 0 }
    store buffer0 0, %5
    ");
}

#[test]
fn invariant_arithmetic_leaves_the_loop_but_not_an_arm() {
    let text = "%x = local_index
        loop {
            %square = imul %x, %x; %old = atomic.add buffer0 0, %square; %done = uge %old, 99
            if %done { %cube = imul %square, %x; store buffer0 4, %cube; break }
            continue
        }";
    assert_snapshot!(optimised(text), @"
    %0 = local_index
    %1 = imul %0, %0
    loop {
      %2 = atomic.add buffer0 0, %1
      %3 = uge %2, 99
      if %3 {
        %4 = imul %1, %0
        store buffer0 4, %4
        break
      }
      continue
    }
    ");
}

#[test]
fn products_with_other_uses_or_lone_constants_are_not_fused() {
    let text = "%x, %y = load buffer0 0
        %kept = fmul %x, %y; %a = fadd %kept, %x
        %scaled = fmul %x, 3.0; %b = fadd %scaled, 5.0
        %shared = fmul %y, %y; %c = fadd %shared, %a; %minus = fneg %shared; %d = fadd %minus, %b
        store buffer0 0, %kept, %c, %d";
    assert_snapshot!(optimised(text), @"
    %0, %1 = load buffer0 0
    %2 = fmul %0, %1
    %3 = fadd %2, %0
    %4 = fmul %0, 3.0
    %5 = fadd %4, 5.0
    %6 = fmad %1, %1, %3
    %7 = fneg %1
    %8 = fmad %7, %1, %5
    store buffer0 0, %2, %6, %8
    ");
}

#[test]
fn neighbours_merge_however_their_addresses_are_written() {
    let text = "buffer1 readonly; %i = load buffer0 0; %j = iadd %i, 1; %k = iadd %i, 3
        %p = imul %i, 4; %q = imul %j, 4; %r = imul %k, 4
        %b = load buffer1 %q; store buffer0 %q, %b
        %a = load buffer1 %p; store buffer0 %p, %a
        %c = load buffer1 %r; store buffer0 %r, %c";
    assert_snapshot!(optimised(text), @"
    %0 = load buffer0 0
    %1 = iadd %0, 1
    %2 = shl %1, 2
    %3 = iadd %2, -4
    %4, %5, %6, %7 = load buffer1 %3
    store buffer0 %3, %4, %5
    %8 = iadd %2, 8
    store buffer0 %8, %7
    ");
}

#[test]
fn accesses_that_may_alias_and_pushed_loads_do_not_merge() {
    let text = "buffer1; buffer2 uniform
        %a = load buffer0 0; %u = load buffer2 0; store buffer1 0, %a, %u
        %b = load buffer0 4; %v = load buffer2 4; store buffer1 8, %b, %v";
    assert_snapshot!(optimised(text), @"
    %0 = load buffer0 0
    %1 = load buffer2 0
    store buffer1 0, %0, %1
    %2 = load buffer0 4
    %3 = load buffer2 4
    store buffer1 8, %2, %3
    ");
}

#[test]
fn fences_with_nothing_to_order_go() {
    let text = "shared 4; store shared 0, 1; fence.shared; fence.global; fence.shared; barrier; fence.global
        store shared 0, 2; fence.shared; barrier; fence.global";
    assert_snapshot!(optimised(text), @"
    store shared 0, 1
    fence.global
    barrier
    store shared 0, 2
    fence.shared
    barrier
    fence.global
    ");
}

#[test]
fn unrolling_follows_hints_and_limits() {
    let stays = |hint: &str, count: u32, statement: &str, options: &OptimiseOptions| {
        let mut shader = parse(&format!(
            "buffer0; var0 64
            loop {hint} (%i = 0) {{
                %done = uge %i, {count}; if %done {{ break }}
                {statement}
                %next = iadd %i, 1; continue %next
            }}"
        ));
        optimise(&mut shader, options);
        let mut loops = 0;
        each_node(&shader.body, &mut |node| loops += usize::from(matches!(node, Node::Loop(_))));
        loops > 0
    };
    let options = OptimiseOptions::default();
    let small = "atomic.add buffer0 0, %i";
    let large = [small; 40].join(";");
    let indexing = format!("{large}; %x = load var0 %i; store buffer0 0, %x; store var0 9, %i");
    assert!(!stays("", 32, small, &options));
    assert!(stays("", 33, small, &options));
    assert!(stays("no_unroll", 2, small, &options));
    assert!(!stays("unroll", 500, small, &options));
    assert!(stays("unroll", 1 << 30, small, &options));
    assert!(stays("", 32, &large, &options));
    assert!(!stays("", 32, &indexing, &options));
    assert!(stays("unroll", 32, small, &OptimiseOptions { unroll_growth: 50, ..options }));
}

#[test]
fn a_count_that_is_one_of_two_reasons_to_stop_bounds_the_loop() {
    let text = "%n = load buffer0 0
        loop (%i = 0) {
            %below = ult %i, 3; %wanted = flt %i, %n; %more = and %below, %wanted
            if %more {} else { break }
            atomic.add buffer0 0, %i; %next = iadd %i, 1; continue %next
        }";
    let unrolled = optimised(text);
    assert_eq!((unrolled.matches("atomic").count(), unrolled.matches("loop").count()), (3, 0));
}

#[test]
fn halving_and_outer_loops_are_unrolled_only_eagerly() {
    let halving = "loop unroll (%s = 8) {
        %done = ieq %s, 0; if %done { break }
        atomic.add buffer0 0, %s; %next = shr %s, 1; continue %next
    }";
    let triangle = "loop unroll (%i = 0) {
        %done = uge %i, 3; if %done { break }
        loop (%j = 0) { %end = uge %j, %i; if %end { break }; atomic.add buffer0 0, %j; %k = iadd %j, 1; continue %k }
        %next = iadd %i, 1; continue %next
    }";
    let eager = OptimiseOptions { unroll_eagerly: true, ..OptimiseOptions::default() };
    for (text, atomics) in [(halving, 4), (triangle, 3)] {
        assert_eq!(optimised(text).matches("atomic").count(), 1);
        let unrolled = after(|shader| optimise(shader, &eager), text);
        assert_eq!((unrolled.matches("atomic").count(), unrolled.matches("loop").count()), (atomics, 0));
    }
}

#[test]
fn an_or_that_is_a_sum_inside_an_arm_is_not_one_after_it() {
    let text = "%x = load buffer0 0; %joined = or %x, 16; %small = ult %x, 16
        if %small { store buffer0 %joined, 1 }
        store buffer0 %x, 2";
    assert!(optimised(text).ends_with("store buffer0 %0, 2"));
}

#[test]
fn long_chains_and_many_exits_do_not_exhaust_the_stack() {
    let links = (0..20_000).map(|i| format!("%s{i} = shl %a0, {}; %a{} = or %a{i}, %s{i}\n", 8 + i % 20, i + 1));
    let text =
        format!("%a0 = load buffer0 0; {} %low = and %a20000, 255; store buffer0 0, %low", String::from_iter(links));
    assert!(optimised(&text).contains("255"));

    let exits = (0..5000).map(|i| format!("%c{i} = ieq %x, {}; if %c{i} {{ store buffer0 0, {i}; break }}\n", 3 * i));
    let text = format!("%x = load buffer0 0; loop {{ {} break }}", String::from_iter(exits));
    assert_eq!(optimised(&text).matches("store").count(), 5000);
}
