//! `genlab slurm`, on a real one-node Slurm.

use crate::{Desk, GENLAB, ONE, Reply, crowded, scale};

const WITH_SLURM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/slurm/with-slurm");
const UNAVAILABLE: i32 = 77;

const EXPERIMENT: &str = "format_version = 1
paths = ['shaders']
import.spec = { 4 = 9 }
devices.slow.latency.l3 = 200
[[configuration]]
name = 'mine'
allocator = 'ssa'";

#[test]
fn an_array_and_its_merge_give_the_results_of_a_local_run() {
    let desk = Desk::new();
    let folder = "it's \"$(echo>ran)\" 100%a";
    desk.write(&format!("{folder}/shaders/a.wgsl"), crowded());
    desk.write(&format!("{folder}/shaders/b.wgsl"), scale(64, 3));
    desk.write(&format!("{folder}/e.toml"), EXPERIMENT);
    let flags = ["-e", &format!("{folder}/e.toml"), "--scheduler", "pressure", "--grf", "40"];
    Reply::from(desk.command(GENLAB).arg("run").args(flags).output().unwrap()).exits(0).says("4 ok");

    let outs = [format!("{folder}/out"), r"back\slash".to_owned()];
    for out in &outs {
        let options = ["--shards", "2", "--sbatch=--comment=a 'b' $c", "--out", out];
        Reply::from(desk.command(GENLAB).arg("slurm").args(flags).args(options).output().unwrap())
            .exits(0)
            .says("Cells: 4,");
    }
    // The jobs have their own copy of the experiment.
    desk.write(&format!("{folder}/e.toml"), "edited since");
    let submit = ["sh", "-c", r#"sh "$0/slurm/submit.sh" && sh "$1/slurm/submit.sh""#];
    let reply = Reply::from(desk.command(WITH_SLURM).args(submit).args(&outs).output().unwrap());
    if reply.status == UNAVAILABLE {
        return genlab_test_support::skip(reply.stderr);
    }
    reply.exits(0).says("Submitted the shards as job 1");
    for out in &outs {
        assert!(desk.read(&format!("{out}/slurm/merge.log")).contains("4 ok"));
        assert_eq!(desk.read(&format!("{out}/results.csv")), desk.read("results/results.csv"));
    }
    assert!(desk.read(&format!("{}/slurm/shard-1.log", outs[0])).contains("Shard 1/2: 2 ran"));
    assert!(!desk.path("ran").exists());
}

#[test]
fn many_shards_are_split_into_arrays_that_slurm_takes() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(64, 3));
    desk.genlab(&format!("slurm a.wgsl {ONE} --shards 2001 --out out")).exits(0);
    let script = r#"sbatch() { echo "$*" >> calls; grep -c . calls; }; . out/slurm/submit.sh
        SLURM_ARRAY_TASK_ID=7 sh shard.sh 1000"#;
    Reply::from(desk.command("sh").args(["-c", script]).output().unwrap()).exits(0).says("Shard 1007/2001");
    let expected = [
        ["--array=0-999 ", "shard-%a.log shard.sh 0"],
        ["--array=0-999 ", "shard-1%3a.log shard.sh 1000"],
        ["--array=0-0 ", "shard-2%3a.log shard.sh 2000"],
        ["--dependency=afterany:1:2:3 ", "merge.sh"],
    ];
    let calls = desk.read("out/slurm/calls");
    assert_eq!(calls.lines().count(), expected.len());
    assert!(
        calls.lines().zip(expected).all(|(call, [part, end])| call.contains(part) && call.ends_with(end)),
        "{calls}"
    );
}

#[test]
fn the_scripts_allow_a_program_only_if_the_command_line_did() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(64, 3));
    for (flags, allowed) in [("", false), ("--allow-external", false), ("--allocator external:command=true", true)] {
        desk.genlab(&format!("slurm a.wgsl {ONE} {flags} --shards 1 --out out --overwrite")).exits(0);
        assert_eq!(desk.read("out/slurm/shard.sh").contains("--allow-external"), allowed);
    }
    desk.genlab(&format!("slurm a.wgsl {ONE} --shards 1 --out out")).exits(2).says("holds a different run");
}

#[test]
fn a_run_keeps_to_the_processors_that_slurm_allows() {
    let desk = Desk::new();
    desk.write("a.wgsl", scale(64, 3));
    // The allocator is a child of genlab, and lists its threads.
    desk.write("threads.sh", "cat /proc/$PPID/task/*/comm > threads");
    let line =
        "run a.wgsl --allocator external:command=sh~threads.sh --scheduler none --grf 128 --shard 0/1 --overwrite";
    for (flags, workers) in [("", 1), ("--jobs 3", 3)] {
        desk.genlab_with(&[("SLURM_CPUS_PER_TASK", "1".into())], &format!("{line} {flags}")).exits(1);
        let threads = desk.read("threads");
        let names: std::collections::BTreeSet<&str> =
            threads.lines().filter(|name| name.starts_with("genlab-")).collect();
        assert_eq!(names.len(), workers, "{threads}");
    }
}
