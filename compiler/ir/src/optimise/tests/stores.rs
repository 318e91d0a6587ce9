//! Which updates of an element stay in a register.

use super::optimised_alike;

const MEMORY: &str = "buffer0; buffer1 readonly; buffer2; buffer3 restrict @0.2; buffer4 @0.0; shared 96";

/// The loads and the stores of `space` that are left of four sums into it at `%to`, with `between` after each.
/// A `#` there stands for the number of the step.
fn accesses(space: &str, to: &str, between: &str) -> (usize, usize) {
    let step = |step: u32| {
        let text = format!("%old# = load {space} %to; %new# = iadd %old#, %in; store {space} %to, %new#; {between}\n");
        text.replace('#', &step.to_string())
    };
    let steps: String = (0..4).map(step).collect();
    let text = optimised_alike(MEMORY, &format!("%in = load buffer1 %at; %to = {to}; {steps}"));
    (text.matches(&format!("load {space}")).count(), text.matches(&format!("store {space}")).count())
}

#[test]
fn repeated_updates_take_one_load_and_one_store() {
    for space in ["buffer0", "shared"] {
        assert_eq!(accesses(space, "shl %id, 2", ""), (1, 1));
        assert_eq!(accesses(space, "shl %id, 5", ""), (1, 1), "partly out of bounds");
    }
}

#[test]
fn a_value_read_back_out_of_bounds_is_zero() {
    let publish = "%p# = imul %id, 16; %q# = imul #, 4; %r# = iadd %p#, %q#; store buffer3 %r#, %old#";
    for space in ["buffer0", "shared"] {
        assert_eq!(accesses(space, "shl %id, 5", publish), (1, 1));
    }
}

#[test]
fn what_may_see_or_change_the_element_keeps_its_accesses() {
    for (between, expected) in [
        ("barrier", (4, 4)),
        ("fence.global", (4, 4)),
        ("atomic.add buffer4 %at, 1", (4, 4)),
        ("%v# = volatile load buffer2 0", (4, 4)),
        ("store.byte buffer4 %at, #", (4, 4)),
        ("store buffer4 %at, #", (4, 4)),
        ("store buffer2 %at, #", (4, 4)),
        ("store buffer3 %at, #", (1, 1)),
        ("%s# = iadd %at, 4; store buffer4 %s#, #", (4, 4)),
        ("%c# = ult %id, #; if %c# { store buffer4 %at, 9 }", (3, 3)),
        ("%s# = iadd %at, 4; %n# = load buffer4 %s#; atomic.add shared %at, %n#", (1, 4)),
        ("%n# = load buffer3 %at; atomic.add shared %at, %n#", (1, 1)),
    ] {
        assert_eq!(accesses("buffer0", "shl %id, 2", between), expected, "{between}");
    }
}

#[test]
fn other_members_and_other_arrays_do_not_disturb_an_element() {
    let bump =
        |at: &str| format!("%p# = iadd %to, {at}; %x# = load shared %p#; %y# = iadd %x#, %new#; store shared %p#, %y#");
    assert_eq!(accesses("shared", "shl %id, 2", &bump("32")), (2, 2));
    assert_eq!(accesses("shared", "imul %id, 12", &bump("8")), (1, 2));
    assert_eq!(accesses("shared", "shl %id, 2", &bump("28")), (8, 8));
}

#[test]
fn a_store_stays_for_the_lanes_that_leave_before_the_next() {
    let text = "loop no_unroll (%i = 0) {
            store buffer0 %at, %i; %done = uge %i, %id; if %done { break }
            store buffer0 %at, 99; %next = iadd %i, 1; continue %next
        }";
    assert_eq!(optimised_alike(MEMORY, text).matches("store").count(), 2);
}
