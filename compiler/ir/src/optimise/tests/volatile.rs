//! Volatile accesses happen as written, and loops that wait for other threads stay.

use insta::assert_snapshot;

use super::optimised;

#[test]
fn volatile_accesses_are_not_reused_merged_trimmed_or_dropped() {
    let text = "buffer1 readonly; image0 storage; shared 8
        %a = volatile load buffer0 0; %b = volatile load buffer0 0; %c, %d, %e = volatile load buffer0 4
        %r = volatile load buffer1 0; %s = volatile load buffer1 0
        %t0, %t1, %t2, %t3 = volatile image_load image0 0, 0
        volatile store shared 0, %b; volatile store shared 4, %d; volatile store shared 0, %s
        %back = load shared 0; store buffer0 0, %back";
    assert_snapshot!(optimised(text), @r#"
    image0 2d float storage
    shared 8
    %0 = volatile load buffer0 0
    %1 = volatile load buffer0 0
    %2, %3, %4 = volatile load buffer0 4
    %5 = volatile load buffer1 0
    %6 = volatile load buffer1 0
    %7, %8, %9, %10 = volatile image_load image0 0, 0
    volatile store shared 0, %1
    volatile store shared 4, %3
    volatile store shared 0, %6
    %11 = load shared 0
    store buffer0 0, %11
    "#);
}

#[test]
fn a_loop_stays_if_another_thread_can_end_it() {
    let stays = |load: &str, tested: &str| {
        let text = format!(
            "buffer1 readonly; shared 4; %n = load buffer1 4; store buffer0 0, 0; store shared 0, 0
            loop (%i = 0) {{
                %flag = {load} 0; %done = ieq {tested}, %n; if %done {{ break }}
                %next = iadd %i, 1; continue %next
            }}"
        );
        optimised(&text).contains(&format!("= {load} 0"))
    };
    for load in ["volatile load buffer0", "volatile load buffer1", "load buffer0", "load shared"] {
        assert!(stays(load, "%flag"), "{load}");
    }
    assert!(!stays("load buffer1", "%flag"));
    assert!(!stays("load buffer0", "%i"));
}
