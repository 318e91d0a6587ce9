//! Runs that succeed, but whose figures are not what a reader would take them for.

use crate::{Desk, ONE, scale};

#[test]
fn a_report_says_when_its_rows_are_not_the_whole_run() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", scale(16, 2));
    desk.write("s/b.wgsl", scale(16, 3));
    for shard in 0..2 {
        desk.genlab(&format!("run s {ONE} --shard {shard}/2 --out part{shard}")).exits(0);
    }
    desk.genlab("report part1").exits(0).says("Warning: This is only shard 1/2 of a run.");
    assert!(!desk.genlab("merge part0 part1 --out all").exits(0).stdout.contains("Warning"));

    let results = desk.read("all/results.csv");
    desk.write("all/results.csv", results.split_inclusive('\n').take(2).collect::<String>());
    let words = "The run wrote 2 rows, but results.csv now has 1.";
    desk.genlab("report all").exits(0).says(words);
    assert!(desk.read("all/report.html").contains(words));
}

#[test]
fn shaders_of_one_width_are_left_out_where_widths_are_compared() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", scale(16, 2));
    desk.write("s/b.wgsl", "@vertex fn main(@location(0) at: vec4f) -> @builtin(position) vec4f { return at; }");
    desk.genlab(&format!("run s {ONE} --simd 8,16 --out both"))
        .exits(0)
        .says("Excluded for having only SIMD8, 1 shader: s/b.wgsl");
    desk.genlab("compare both both --before simd=8 --after simd=16").exits(0).says("having only SIMD8: 1 program");
    assert!(!desk.genlab(&format!("run s {ONE} --out one")).exits(0).stdout.contains("only SIMD8"));
    assert!(!desk.genlab("compare one one").exits(0).stdout.contains("only SIMD8"));
}

#[test]
fn a_shader_that_runs_out_of_bounds_is_excluded() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", scale(16, 2));
    desk.write("s/a.wgsl.workload.toml", "format_version = 1\ngroups = [8]\nbuffers.input.size = 64");
    desk.genlab(&format!("run s {ONE}"))
        .exits(0)
        .says("out of bounds in over a tenth of the accesses, 1 shader: s/a.wgsl");
    assert!(desk.read("results/tables/excluded.csv").contains("s/a.wgsl,out of bounds: in_bounds is 0.56"));
    // Every store is in bounds, and the loads of one workgroup in eight.
    assert_eq!(desk.rows("results")[0].metrics.get(genlab_reports::Metric::InBounds), Some(9.0 / 16.0));
    desk.genlab("exec s/a.wgsl --groups 8 --buffer 0.0=zero:64 --buffer 0.1=zero:512 --out out").exits(0);
    assert!(desk.read("out/stats.json").contains("\"in_bounds\": 0.5625"));
}
