//! The thresholds of the shared passes, which an allocator's or a scheduler's specification sets.

use genlab_backend::Thresholds;
use genlab_reports::Status;

use crate::Desk;

#[test]
fn a_threshold_shows_in_the_rows_unless_it_is_at_its_default() {
    let desk = Desk::new();
    desk.write("a.wgsl", crate::crowded());
    let allocators = "linear-scan:scalar-share=0.25,linear-scan:scalar-share=0";
    desk.genlab(&format!("run a.wgsl --allocator {allocators} --scheduler none --grf 64 --out out")).exits(0);
    let [default, changed] = &desk.rows("out")[..] else { panic!("there are two rows") };
    let names = [default, changed].map(|row| &*row.key.configuration.allocator);
    assert_eq!(names, ["linear-scan", "linear-scan:scalar-share=0"]);
    assert_eq!([default.status, changed.status], [Status::Ok; 2]);
    assert!(default.config_hash != changed.config_hash && default.metrics != changed.metrics);

    desk.genlab("list").says("scalar-share=0.25");
    desk.genlab("compile a.wgsl --allocator ssa:scalar-share=2").exits(2).says("takes a number from 0 to 1");
}

#[test]
fn the_token_policy_is_a_parameter_of_every_post_scheduler() {
    let desk = Desk::new();
    desk.write("a.wgsl", crate::crowded());
    let policies = "none:tokens=earliest-free,none:tokens=rotation";
    let flags = "--device xe-lp --grf 128 --allocator spill-all --scheduler none --waves 1 --out out";
    desk.genlab(&format!("run a.wgsl --post-scheduler {policies} {flags}")).exits(0);
    let [default, rotated] = &desk.rows("out")[..] else { panic!("there are two rows") };
    assert_eq!([default, rotated].map(|row| &*row.key.configuration.post_scheduler), ["none", "none:tokens=rotation"]);
    assert_eq!([default.status, rotated.status], [Status::Ok; 2]);
    assert!(default.metrics != rotated.metrics);
    desk.genlab("compile a.wgsl --post-scheduler latency:tokens=best").exits(2).says("earliest-free, rotation");
}

#[test]
fn every_threshold_changes_some_code() {
    let cases = [
        ("motion", "--scheduler none:motion=hoist", &["hoist-share=0", "hoist-slice=0"][..]),
        ("pushed_data", "--simd 8 --grf 8 --allocator ssa", &["push-share-max=0.25", "payload-share=0.25"]),
        ("pushed_data", "--simd 8 --grf 8 --allocator ssa:push-share-max=1:payload-share=1", &["push-share=0.75"]),
        ("many_scalars", "--scheduler none --simd 8 --grf 6 --allocator ssa", &["scalar-share=1"]),
        ("constants", "--allocator ssa:constant-reach=0", &["thread-share=0"]),
        ("constants", "--allocator ssa:thread-share=0", &["constant-reach=0", "reach-per-grf=0"]),
        (
            "constants",
            "--simd 8 --grf 3 --allocator ssa:thread-share=1:constant-reach=0:scalar-share=1",
            &["thread-dwords=0"],
        ),
        ("motion", "--allocator ssa:thread-share=0", &["load-reach=0"]),
    ];
    let desk = Desk::new();
    for (file, flags, changes) in cases {
        let path = format!("{}/tests/backend/files/{file}.ir", env!("CARGO_MANIFEST_DIR"));
        desk.write("a.ir", std::fs::read(path).unwrap());
        let code = |change: &str| {
            desk.genlab(&format!("compile a.ir --emit after:demote_scalars {flags}{change}")).exits(0).stdout
        };
        changes.iter().for_each(|change| assert_ne!(code(""), code(&format!(":{change}")), "{change}"));
    }
    // Those on register steps are tried with the devices that have steps, and gathering in a file test.
    let changed = cases.iter().flat_map(|case| case.2).chain(&["least-step", "spill-steps", "gather-saving"]).count();
    assert_eq!(changed, Thresholds::of_allocators().len() + Thresholds::of_schedulers().len());
}
