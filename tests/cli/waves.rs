//! `--waves`, and the steady state of searched workloads.

use genlab_reports::{Metric, Row};
use itertools::Itertools;

use crate::{Desk, ONE, crowded, scale};

fn figure(row: &Row, metric: Metric) -> f64 {
    row.metrics.get(metric).unwrap()
}

/// A chain of loads from a table, which only more threads can speed up.
const CHASE: &str = "@group(0) @binding(0) var<storage, read> table: array<u32, 16>;
    @group(0) @binding(1) var<storage, read_write> output: array<u32>;
    @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
        var at = id.x;
        for (var i = 0; i < 16; i++) { at = table[at & 15u]; }
        output[id.x] = at;
    }";

#[test]
fn one_workload_fills_every_device_at_every_width() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", CHASE);
    desk.write("e.toml", "format_version = 1\nwaves = 3\ndevices.few.threads_per_eu = 2\ndevices.few.max_threads_per_workgroup = 16\ndevices.many.threads_per_eu = 14");
    desk.genlab(&format!("run s -e e.toml {ONE} --simd 8,32")).exits(0);
    let rows = desk.rows("results");
    assert!(rows.len() == 6 && rows.iter().map(|row| &row.workload_hash).all_equal());
    assert!(rows.iter().all(|row| figure(row, Metric::Invocations) == f64::from(3 * 8 * 14 * 32)));
    let cycles = |device: &str| {
        let row = rows.iter().find(|row| &*row.key.configuration.device == device && row.simd == Some(8));
        figure(row.unwrap(), Metric::Cycles)
    };
    assert!(cycles("few") > 3.0 * cycles("gen9") && cycles("gen9") > 1.5 * cycles("many"));

    // Its replay has the one device, and must get the same workload.
    let replay = desk.read("results/tables/replay.csv");
    let command =
        replay.lines().find(|line| line.contains("--device gen9")).unwrap().split_once("genlab run").unwrap().1;
    desk.genlab(&format!("run {command}")).exits(0);
    assert!(rows.contains(&desk.rows("genlab-replay")[0]));
    desk.genlab("explain s/a.wgsl --waves 6").exits(0);
    assert!(desk.read("explain.html").contains(&*rows[0].workload_hash));
    desk.genlab("workload s/a.wgsl --waves 6 --out out").exits(0).says(&rows[0].workload_hash);
}

#[test]
fn the_default_costs_what_the_workgroups_of_a_long_dispatch_do() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", crowded());
    let run = |flags: &str| {
        desk.genlab(&format!("run s --allocator ssa --scheduler none --grf 32 --overwrite {flags}")).exits(0);
        let row = desk.rows("results").remove(0);
        assert!(figure(&row, Metric::ExecutedFills) > 0.0);
        [Metric::Cycles, Metric::Invocations].map(|metric| figure(&row, metric))
    };
    let given = |groups: u32| {
        desk.write(
            "s/a.wgsl.workload.toml",
            format!("format_version = 1\ngroups = [{groups}]\nbuffers.data.zeros = 65536"),
        );
        let figures = run("--waves 7");
        assert_eq!(figures[1], f64::from(32 * groups), "a given dispatch runs as given");
        figures
    };
    desk.write("s/a.wgsl.workload.toml", "format_version = 1\nbuffers.data.zeros = 65536");
    let (steady, short, long) = (run(""), given(112), given(448));
    let ratio = steady[0] / steady[1] / ((long[0] - short[0]) / (long[1] - short[1]));
    assert!((ratio - 1.0).abs() < 0.05, "{ratio}");
}

#[test]
fn the_number_of_waves_is_checked() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(64, 3));
    desk.genlab("run a.wgsl --waves 0").exits(2).says("1..=1024");
    desk.write("e.toml", "format_version = 1\nwaves = 5000");
    desk.genlab("run a.wgsl -e e.toml").exits(2).says("line 2: expected a number from 1 to 1024");
}

#[test]
fn a_written_workload_gives_its_row_again_in_run_and_in_exec() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", scale(64, 3));
    desk.genlab(&format!("run s {ONE} --waves 3 --out searched")).exits(0);
    desk.genlab("workload s/a.wgsl --waves 3 --out s").exits(0);
    desk.genlab(&format!("run s {ONE} --out pinned")).exits(0);
    assert_eq!(desk.read("pinned/results.csv"), desk.read("searched/results.csv"));

    desk.genlab(&format!("exec s/a.wgsl {ONE} --workload s/a.wgsl.workload.toml --out out")).exits(0);
    let stats: serde_json::Value = serde_json::from_str(&desk.read("out/stats.json")).unwrap();
    let row = desk.rows("searched").remove(0);
    for (name, metric) in [("cycles", Metric::Cycles), ("invocations", Metric::Invocations)] {
        assert_eq!(stats[name].as_f64(), row.metrics.get(metric), "{name}");
    }
}

#[test]
fn compare_says_how_to_give_a_larger_device_the_same_workload() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", scale(64, 3));
    desk.write("e.toml", "format_version = 1\ndevices.many.threads_per_eu = 14");
    desk.genlab(&format!("run s -e e.toml {ONE} --device many --out large")).exits(0);
    desk.genlab(&format!("run s {ONE} --out usual")).exits(0);
    desk.genlab("compare usual large").exits(0).says("cycles are not compared").says("--wave-threads");
    desk.genlab(&format!("run s {ONE} --wave-threads 112 --out sized")).exits(0);
    let reply = desk.genlab("compare sized large").exits(0).says("total cycles");
    assert!(!reply.stdout.contains("for equal workloads"));
}
