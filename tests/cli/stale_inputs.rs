//! Inputs that are not what the user takes them for.

use crate::{Desk, ONE, scale};

#[test]
fn a_workload_file_that_serves_no_shader_stops_the_run() {
    let desk = Desk::new();
    let served = ["a.wgsl.main.workload.toml", "b.wgsl.workload.toml", "workloads.toml"];
    let stray =
        ["a.workload.toml", "a.wgsl.mian.workload.toml", "c.wgsl.workload.toml", "a.wgsl.toml", "a_workload.toml.txt"];
    for name in served.iter().chain(&stray) {
        desk.write(&format!("s/{name}"), "format_version = 1");
    }
    desk.write("s/a.wgsl", scale(16, 2));
    desk.write("s/b.wgsl", scale(16, 3));
    let reply = desk.genlab(&format!("run s/a.wgsl {ONE}")).exits(2);
    assert!(reply.stderr.lines().count() == stray.len() && !desk.path("results").exists(), "{}", reply.stderr);
    stray.iter().fold(reply, |reply, name| reply.says(&format!("{name} serves no shader")));
    desk.genlab("compile s/a.wgsl").exits(0);

    desk.genlab(&format!("run s/a.wgsl {ONE} --allow-unused")).exits(0);
    assert!(desk.read("results/report.html").contains("a.workload.toml serves no shader"));
}

#[test]
fn a_cell_replays_though_its_shader_lacks_a_constant_of_the_run() {
    let desk = Desk::new();
    desk.write("s/a.wgsl", "@compute @workgroup_size(1) fn main() {}");
    desk.write("s/b.wgsl", scale(16, 3));
    desk.genlab(&format!("run s {ONE} --spec factor=5")).exits(0);
    let replays = desk.read("results/tables/replay.csv");
    desk.genlab(&replays.lines().nth(1).unwrap().replace("ok,genlab ", "").replace('\'', "")).exits(0);
    assert_eq!(desk.rows("genlab-replay"), desk.rows("results")[..1]);
}

#[cfg(feature = "glsl")]
#[test]
fn a_binary_stands_for_its_source_only_while_they_are_the_same_code() {
    use std::time::{Duration, SystemTime};

    if !genlab_test_support::tool_available("glslangValidator") {
        return;
    }
    let desk = Desk::new();
    let write_source = |factor: &str, age: i32| {
        let body = format!("void main() {{ v[gl_GlobalInvocationID.x] *= {factor}; }}");
        desk.write("s/a.comp", format!("#version 450\nlayout(binding = 0) buffer B {{ uint v[]; }};\n{body}"));
        let hour = Duration::from_secs(3600);
        let time = if age > 0 { SystemTime::now() - hour } else { SystemTime::now() + hour };
        std::fs::File::options().write(true).open(desk.path("s/a.comp")).unwrap().set_modified(time).unwrap();
    };
    let shaders = |paths: &str| {
        desk.genlab(&format!("run {paths} {ONE} --shard 0/1 --overwrite")).exits(0);
        desk.rows("results").iter().map(|row| row.key.shader.to_string()).collect::<Vec<_>>().join(" ")
    };
    let (older, newer) = (1, -1);
    write_source("3", newer);
    assert!(
        desk.command("glslangValidator")
            .args(["-V", "s/a.comp", "-o", "s/a.comp.spv"])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(shaders("s"), "a.comp.spv");
    assert_eq!(shaders("s s/a.comp"), "a.comp");
    assert_eq!(shaders("s/a.comp s/a.comp.spv"), "a.comp.spv");
    write_source("5", newer);
    assert_eq!(shaders("s"), "a.comp");
    assert!(desk.read("results/manifest.json").contains("s/a.comp.spv is left out"));
    assert_eq!(shaders("s/a.comp s/a.comp.spv"), "a.comp a.comp.spv");
    write_source("5", older);
    assert_eq!(shaders("s"), "a.comp a.comp.spv");
    assert_eq!(shaders("s --exclude a.comp.spv"), "a.comp");
    write_source("FROM_THE_BUILD", older);
    assert_eq!(shaders("s"), "a.comp.spv");
}

/// A source with two entry points, and a binary of one of them, as in the fetched corpus.
fn desk_with_binary() -> Desk {
    let desk = Desk::new();
    desk.write("s/a.comp.wgsl", scale(16, 2) + "@compute @workgroup_size(8) fn other() { output[0] = 1u; }");
    desk.genlab("compile s/a.comp.wgsl --entry main --emit spirv -o s/a.comp.spv").exits(0);
    desk
}

#[test]
fn a_binary_of_one_entry_point_counts_once_and_can_be_excluded() {
    let desk = desk_with_binary();
    desk.write("s/b.wgsl", scale(16, 3));
    for (flags, count) in [("", 2), ("--exclude s/a.comp.spv", 1)] {
        let reply = desk.genlab(&format!("run s {ONE} --dry-run {flags}")).exits(0);
        assert_eq!(reply.says(&format!("Shaders: {count}\n")).stderr, "");
    }
}

#[test]
fn a_workload_file_of_a_source_that_gives_way_stops_the_run() {
    let desk = desk_with_binary();
    desk.write("s/a.comp.wgsl.workload.toml", "format_version = 1");
    desk.genlab(&format!("run s {ONE} --dry-run")).exits(2).says("a.comp.wgsl.workload.toml serves no shader");
    desk.genlab(&format!("run s/a.comp.wgsl {ONE} --dry-run")).exits(0);
}
