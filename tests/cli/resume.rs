//! What a second run does with the folder of a first.

use std::fs::{self, File};

use genlab_reports::Metric;

use crate::{Desk, ONE, scale};

const JOURNAL: &str = "results/.genlab/journal.jsonl";

/// A desk with a finished run of two cells, and its command.
fn finished() -> (Desk, String) {
    let desk = Desk::new();
    desk.write("s/a.wgsl", scale(64, 3));
    desk.write("s/b.wgsl", scale(32, 5));
    desk.write("device.toml", desk.genlab("list --device-file").stdout);
    let command = format!("run s {ONE} --device device.toml");
    desk.genlab(&command).exits(0).says("2 ok");
    (desk, command)
}

#[test]
fn an_interrupted_run_keeps_its_whole_rows() {
    let (desk, command) = finished();
    let (results, journal) = (desk.read("results/results.csv"), desk.read(JOURNAL));
    desk.write(JOURNAL, &journal[..journal.len() - 10]);
    fs::remove_file(desk.path("results/results.csv")).unwrap();
    desk.genlab(&command).exits(0).says("Resumed: 1 of 2");
    assert_eq!(desk.read("results/results.csv"), results);
    desk.genlab(&command).exits(0).says("Resumed: 2 of 2");
    assert_eq!(desk.read("results/results.csv"), results);
    assert!(!desk.path("results/previous").exists());
}

#[test]
fn a_changed_row_of_the_journal_is_made_again() {
    let (desk, command) = finished();
    let (results, cycles) =
        (desk.read("results/results.csv"), desk.rows("results")[0].metrics.get(Metric::Cycles).unwrap());
    desk.write(JOURNAL, desk.read(JOURNAL).replacen(&format!("\"{cycles}\""), &format!("\"{}\"", cycles + 1.0), 1));
    desk.genlab(&command).exits(0).says("Resumed: 1 of 2");
    assert_eq!(desk.read("results/results.csv"), results);
}

#[test]
fn a_changed_shader_runs_again_and_the_old_results_are_kept() {
    let (desk, command) = finished();
    let before = desk.rows("results");
    desk.write("s/b.wgsl", scale(32, 123_457));
    desk.genlab(&command).exits(0).says("Resumed: 1 of 2").says("previous");
    assert_ne!(desk.rows("results")[1].shader_hash, before[1].shader_hash);
    assert_eq!(desk.rows("results/previous"), before);
}

#[test]
fn a_changed_device_or_program_reuses_nothing() {
    let (desk, command) = finished();
    desk.write(JOURNAL, desk.read(JOURNAL).replacen("\"build\":\"", "\"build\":\"another", 1));
    assert!(!desk.genlab(&command).exits(0).stderr.contains("Resumed"));
    desk.write("device.toml", desk.read("device.toml").replace("shared_memory_bytes = ", "shared_memory_bytes = 1"));
    assert!(!desk.genlab(&command).exits(0).says("previous").stderr.contains("Resumed"));
}

#[cfg(feature = "glsl")]
#[test]
fn a_changed_include_runs_again() {
    let desk = Desk::new();
    let source = "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"k.h\"
        layout(local_size_x = SIZE) in; layout(binding = 0) buffer B { uint v[]; };
        void main() { v[gl_GlobalInvocationID.x] *= K; }";
    desk.write("a.comp", source);
    let run = |header: &str| {
        desk.write("headers/k.h", header);
        desk.genlab(&format!("run a.comp {ONE} -I headers -D SIZE=32")).exits(0).stderr.contains("Resumed")
    };
    assert_eq!(["#define K 3\n", "#define K 3\n", "#define K 5\n"].map(run), [false, true, false]);
}

#[test]
fn another_run_is_replaced_only_on_request() {
    let (desk, command) = finished();
    let results = desk.read("results/results.csv");
    for other in ["--seed 1", "--grf 64", "--spec 4=9", "s/a.wgsl"] {
        desk.genlab(&format!("{command} {other}")).exits(2).says("holds a different run").says("--overwrite");
    }
    assert_eq!(desk.read("results/results.csv"), results);
    desk.genlab(&format!("{command} --grf 64 --overwrite")).exits(0).says("4 ok");

    let manifest: serde_json::Value = serde_json::from_str(&desk.read("results/manifest.json")).unwrap();
    assert_eq!(manifest["experiment"]["matrix"]["grf"], serde_json::json!([128, 64]));
    assert_eq!(manifest["genlab"]["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(manifest["resolved"]["devices"][0]["threads_per_eu"], 7);

    desk.write("mine/results.csv", "precious");
    desk.genlab(&format!("{command} --out mine")).exits(2).says("no manifest.json");
    assert_eq!(desk.read("mine/results.csv"), "precious");
    for (folder, file) in ["report.tex", "report.pdf", "plots/cycles.svg", "tables/spills.md"].iter().enumerate() {
        desk.write(&format!("{folder}/{file}"), "precious");
        desk.genlab(&format!("{command} --out {folder}")).exits(2).says(&format!("holds a {file} with no manifest"));
        assert_eq!(desk.read(&format!("{folder}/{file}")), "precious");
    }
    desk.genlab(&format!("{command} --out 0 --overwrite")).exits(0);
}

#[test]
fn two_runs_do_not_share_a_folder() {
    let (desk, command) = finished();
    let lock = File::create(desk.path("results/.genlab/lock")).unwrap();
    lock.lock().unwrap();
    desk.genlab(&command).exits(2).says("another genlab is writing to results");
}
