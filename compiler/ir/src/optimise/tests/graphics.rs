//! What the passes make of the instructions of the graphics stages and of subgroups.

use insta::assert_snapshot;

use super::parse;
use crate::{OptimiseOptions, optimise, verify};

/// The statements of a fragment shader in which `%x` is an input and `%c` a condition on it.
fn optimised(text: &str) -> String {
    let mut shader =
        parse(&format!("fragment 1 : float; image0; sampler0; %x = interpolate.0; %c = flt %x, 0.5; {text}"));
    optimise(&mut shader, &OptimiseOptions::default());
    verify(&shader).unwrap();
    shader.to_string().lines().skip(3).collect::<Vec<_>>().join("\n")
}

#[test]
fn inputs_and_samples_are_merged_dropped_and_trimmed() {
    let text = "%y = interpolate.0; %dead = ddx %y
        %r, %g, %b, %a = sample image0 sampler0 %x, %x
        %r2, %g2, %b2, %a2 = sample image0 sampler0 %y, %y
        %t0, %t1, %t2, %t3 = gather.g image0 sampler0 %x, %y
        write_target.0 %r, %g2, %t0, 1.0";
    assert_snapshot!(optimised(text), @"
    %0 = interpolate.0
    %1, %2 = sample image0 sampler0 %0, %0
    %3, %4, %5, %6 = gather.g image0 sampler0 %0, %0
    write_target.0 %1, %2, %3, 1.0
    ");
}

#[test]
fn a_derivative_stays_under_its_branch_and_is_reused_after_it() {
    let text = "%before = ddx %x
        %inside = if %c { %d = ddx %x; yield %d } else { yield 0 }
        %after = ddx %x; write_target.0 %before, %inside, %after, 0";
    assert_snapshot!(optimised(text), @"
    %0 = interpolate.0
    %1 = flt %0, 0.5
    %2 = ddx %0
    %4 = if %1 {
      %3 = ddx %0
      yield %3
    } else { yield 0 }
    write_target.0 %2, %4, %2, 0
    ");
}

#[test]
fn a_ballot_is_taken_again_once_lanes_have_left() {
    let text = "%r = loop (%i = 0) {
            %all = ballot true; %done = uge %i, %all; %leave = or %done, %c
            if %leave { break %i }
            %rest = ballot true; %next = iadd %i, %rest
            continue %next
        }
        write_target.0 %r, 0, 0, 0";
    assert_eq!(optimised(text).matches("  %").count(), 5);
    assert_eq!(optimised(text).matches("ballot").count(), 2);
}

#[test]
fn a_demote_takes_in_the_condition_of_its_branch() {
    let text = "%early = is_helper; demote false
        if %c { demote true }
        %late = is_helper; %again = is_helper; write_target.0 %early, %late, %again, 0";
    assert_snapshot!(optimised(text), @"
    %0 = interpolate.0
    %1 = flt %0, 0.5
    %2 = is_helper
    demote %1
    %3 = is_helper
    write_target.0 %2, %3, %3, 0
    ");
}

#[test]
fn the_ranges_of_lane_and_pixel_numbers_are_known() {
    let text = "%lane = lane_index; %same = and %lane, 31; %low = and %lane, 15
        %column = pixel.x; %none = shr %column, 16; write_target.0 %same, %low, %none, 0";
    assert_snapshot!(optimised(text), @"
    %0 = lane_index
    %1 = and %0, 15
    write_target.0 %0, %1, 0, 0
    ");
}

#[test]
fn discarded_lanes_stay_in_a_loop_only_to_help_or_if_it_must_end() {
    let tests = |bound: &str, after: &str| {
        let text = optimised(&format!(
            "demote %c; %n = pixel.x
            %r = loop no_unroll (%i = 0) {{
                %stop = stranded %c; if %stop {{ break %i }}
                %done = uge %i, {bound}; if %done {{ break %i }}
                %next = iadd %i, 3; continue %next
            }}
            %out = {after} %r; write_target.0 %out, 0, 0, 0"
        ));
        (text.matches("stranded").count(), text.matches("break").count())
    };
    assert_eq!(tests("%n", "ddx"), (1, 2));
    assert_eq!(tests("%n", "utof"), (0, 2));
    assert_eq!(tests("100", "ddx"), (0, 1));
}
