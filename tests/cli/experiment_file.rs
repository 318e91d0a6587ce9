//! Experiment files, filters and limits.

use std::fs;

use genlab_reports::{Metric, Status, Study};

use crate::{Desk, ONE, crowded, scale};

const STUDY: &str = r#"format_version = 1
title = "Mine"
baseline = "plain"
paths = ["shaders"]

[filter]
exclude = "skip*"

[import]
spec = { 4 = 9 }

[matrix]
scheduler = "pressure"
grf = 40

[[configuration]]
name = "slow"
allocator = "linear-scan"
device = "slow-l3"

[[configuration]]
name = "plain"
allocator = "linear-scan"

[devices.slow-l3]
latency.l3 = 200
rate.data_port_bytes_per_cycle = 16
"#;

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("my study/shaders/a.wgsl", crowded());
    desk.write("my study/shaders/skipped.wgsl", "broken");
    desk.write("my study/e.toml", format!("\u{feff}{}", STUDY.replace('\n', "\r\n")));
    desk
}

#[test]
fn a_file_names_configurations_and_devices_and_its_paths_are_relative_to_it() {
    let desk = desk();
    desk.genlab("run -e my~study/e.toml --dry-run").exits(0).says("Shaders: 1\nCells: 2\n");
    assert!(!desk.path("results").exists());
    desk.genlab("run --experiment my~study/e.toml").exits(0).says("2 ok");
    let (rows, study) = (desk.rows("results"), Study::read(&desk.path("results")).unwrap());
    assert!(rows[0].metrics.get(Metric::Cycles) > rows[1].metrics.get(Metric::Cycles));
    let named =
        [("slow", &rows[0]), ("plain", &rows[1])].map(|(name, row)| (name.into(), row.key.configuration.clone()));
    assert_eq!(study.configurations, named);
    assert_eq!([study.title.unwrap(), study.baseline.unwrap()], ["Mine", "plain"]);
    assert_eq!(study.import_flags, ["--spec", "4=9"]);

    // What the manifest keeps is enough to get the row again from flags.
    let [source, device] =
        [&study.sources["shaders"]["a.wgsl"], &study.devices["slow-l3"]].map(|it| it.replace(' ', "~"));
    let flags = "--allocator linear-scan --scheduler pressure --grf 40 --spec 4=0x9 --allow-unused --out again";
    desk.genlab(&format!("run {source} --device {device} {flags}")).exits(0);
    assert_eq!(desk.rows("again")[0], rows[0]);
}

#[test]
fn flags_override_the_file_and_a_changed_configuration_loses_its_name() {
    let desk = desk();
    desk.write("other/b.wgsl", scale(64, 3));
    desk.genlab("run other -e my~study/e.toml --grf 128,96 --dry-run").exits(0).says("Cells: 4\n");
    desk.genlab("run other -e my~study/e.toml --allocator ssa").exits(0).says("leave out the file's baseline `plain`");
    let rows = desk.rows("results");
    assert!(
        rows.len() == 2
            && rows.iter().all(|row| &*row.key.configuration.allocator == "ssa" && &*row.key.suite == "other")
    );
    assert_eq!(Study::read(&desk.path("results")).unwrap().configurations, []);
}

#[test]
fn a_mistake_is_reported_with_its_line_and_a_suggestion() {
    let desk = desk();
    for (right, wrong, line, advice) in [
        ("format_version = 1", "", 1, "must start with `format_version = 1`"),
        ("format_version = 1", "format_version = 2\nnovel = 1", 1, "use a newer genlab"),
        ("title", "titel", 2, "did you mean `title`?"),
        ("\"Mine\"", "\"Mine", 2, ""),
        ("baseline = \"plain\"", "baseline = \"plan\"", 3, "plain"),
        ("[\"shaders\"]", "[\"fetched:gmml\"]", 4, "ggml"),
        ("[\"shaders\"]", "[\"pressure:gpui\"]", 4, "no suite `gpui` has shaders that spill"),
        ("[\"shaders\"]", "[\"builtin:kernel\"]", 4, "kernels"),
        ("exclude = \"skip*\"", "stage = [\"fragmnet\"]", 7, "did you mean `fragment`?"),
        ("4 = 9", "4 = inf", 10, "expected a finite number"),
        ("scheduler = \"pressure\"", "scheduler = \"presure\"", 13, "did you mean `pressure`?"),
        ("scheduler = \"pressure\"", "scheduler = \"pressure:sweeps=99\"", 13, "takes an integer"),
        ("grf = 40", "grf = [\n40,\n257]", 16, "from 1 to 256"),
        ("grf = 40", "grf = []", 14, "needs a value"),
        ("grf = 40", "simd = 12", 14, "`8`, `16`, `32`, `auto`"),
        ("grf = 40", "allocator = \"ssa\"", 12, "unused"),
        ("name = \"slow\"", "grf = [32, 48]", 17, "lists belong in [matrix]"),
        ("name = \"slow\"", "name = \"plain\"", 21, "named `plain` too"),
        ("device = \"slow-l3\"", "device = \"slow-13\"", 19, "did you mean `slow-l3`?"),
        ("latency.l3 = 200", "latency.samplr = 200", 26, "did you mean `sampler`?"),
        ("latency.l3 = 200", "threads_per_eu = 99", 26, "from 1 to 16"),
        ("latency.l3 = 200", "fills = \"masket\"", 26, "unmasked"),
    ] {
        desk.write("my study/e.toml", STUDY.replacen(right, wrong, 1));
        desk.genlab("run -e my~study/e.toml --dry-run").exits(2).says(&format!("e.toml, line {line}: ")).says(advice);
    }
    desk.write("my study/e.toml", STUDY.replace("device = \"slow-l3\"", "device = \"gen9\""));
    desk.genlab("run -e my~study/e.toml").exits(2).says("`slow` and `plain` are the same");
}

#[test]
fn every_shipped_experiment_is_valid() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(64, 3));
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/experiments").replace(' ', "~");
    let sizes = [
        ("allocators", 20),
        ("search", 6),
        ("schedulers", 12),
        ("budget", 27),
        ("simd", 4),
        ("ablation", 14),
        ("ilp-gap", 12),
        ("sensitivity", 304),
        ("controls", 3),
    ];
    for (name, cells) in sizes {
        let reply = desk.genlab(&format!("run a.wgsl --dry-run -e {folder}/{name}.toml")).exits(0);
        assert_eq!(reply.says(&format!("Cells: {cells}\n")).stderr, "");
    }
    if cfg!(target_os = "linux") {
        let cache = [("XDG_CACHE_HOME", desk.path("cache"))];
        let spilling = format!("run -e {folder}/allocators.toml --suite bcn --dry-run");
        desk.genlab_with(&cache, &spilling).exits(0).says("first: bcn, with 3 shaders");
        desk.genlab_with(&cache, "run pressure:bcn fetched:bcn --dry-run").exits(0).says("first: bcn, with 7 shaders");
        let command = format!("run -e {folder}/schedulers.toml --suite bcn,gpui");
        desk.genlab_with(&cache, &format!("{command} --dry-run")).exits(0).says("first: bcn, gpui, with 17 shaders");
        // A file in the suite's place stops the fetch before any download.
        desk.write("cache/genlab/corpus/bcn/mine.txt", "");
        desk.genlab_with(&cache, &command).exits(2).says("Fetching bcn").says("cannot fetch bcn");
    }
}

#[test]
fn filters_pick_shaders_and_one_that_picks_none_is_refused() {
    let desk = Desk::new();
    desk.write("one/a.comp.wgsl", scale(64, 3));
    desk.write("one/b.wgsl", scale(64, 3) + "@vertex fn corner() -> @builtin(position) vec4f { return vec4f(); }");
    desk.write("two/a.wgsl", scale(64, 3));
    let count = |flags: &str| desk.genlab(&format!("run one two {ONE} --simd 8,16 --dry-run {flags}"));
    for (flags, cells) in [
        ("", 7),
        ("--suite T*", 2),
        ("--shader a", 4),
        ("--shader one/a.comp", 2),
        ("--exclude two,b", 2),
        ("--stage vertex", 1),
    ] {
        count(flags).exits(0).says(&format!("Cells: {cells}\n"));
    }
    count("--suite one,tow").exits(2).says("no suite matches `tow`; there are one, two");
    count("--shader c").exits(2).says("no shader matches `c`");
    count("--exclude twoo").exits(0).says("nothing to exclude matches `twoo`");
    count("--exclude *").exits(2).says("leave no shader");
}

#[test]
fn a_limit_costs_only_the_cells_that_exceed_it() {
    let desk = Desk::new();
    desk.write("s/large.wgsl", crowded());
    desk.write("s/small.wgsl", scale(64, 3));
    let (ok, limit) = (Status::Ok, Status::Limit);
    for (limits, exit, statuses) in [
        ("instructions = 40", 0, [limit, limit, ok, ok]),
        ("instructions_for.ssa = 40", 0, [ok, limit, ok, ok]),
        ("steps = 1", 2, [limit; 4]),
    ] {
        desk.write("e.toml", format!("format_version = 1\n[limits]\n{limits}"));
        desk.genlab(&format!("run s -e e.toml {ONE} --allocator ssa --overwrite")).exits(exit);
        assert_eq!(desk.statuses("results"), statuses, "{limits}");
    }
}

#[cfg(unix)]
#[test]
fn a_file_starts_a_program_only_when_the_command_line_allows_it() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(64, 3));
    desk.write("my study/mark.sh", "echo > started");
    for place in ["[matrix]", "[[configuration]]"] {
        desk.write(
            "my study/e.toml",
            format!("format_version = 1\n{place}\nallocator = ' External :command=sh mark.sh'"),
        );
        for command in ["run", "slurm --shards 1", "tune --trials 1"] {
            desk.genlab(&format!("{command} a.wgsl -e my~study/e.toml -o out"))
                .exits(2)
                .says("line 3")
                .says("--allow-external");
        }
    }
    desk.write("crossed.toml", "format_version = 1\n[matrix]\nallocator = 'External + coloring:command=touch started'");
    desk.genlab("run a.wgsl -e crossed.toml -o out").exits(2).says("--allow-external");
    assert!(!desk.path("started").exists());
    let command = "a.wgsl -e my~study/e.toml --grf 128 --scheduler none --allow-external";
    desk.genlab(&format!("run {command}")).exits(1).says("wrote no answer");
    fs::remove_file(desk.path("started")).unwrap();
}
